//! The models that a process has loaded. A command has a host of its own; the server and Python
//! keep one from call to call.

use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use generica::models::{DownloadEvent, Models, Role};
use serde::Serialize;

use crate::model_args::ComputeArgs;
use crate::{Usage, locked, progress};

/// Loads each model once.
#[derive(Default)]
pub struct Host {
    loaded: Mutex<Vec<(ComputeArgs, Arc<Models>)>>,
    /// The only models that may be loaded, if there is such a limit.
    permitted: Option<Vec<String>>,
    download: Mutex<Option<Download>>,
}

/// A download that is under way.
#[derive(Clone, Serialize)]
pub(crate) struct Download {
    name: String,
    share: f64,
}

impl Host {
    pub(crate) fn limited_to(self, specs: Vec<String>) -> Self {
        Self {
            permitted: Some(specs),
            ..self
        }
    }

    /// The set of models that runs on `hardware`.
    pub(crate) fn models(
        &self,
        hardware: &ComputeArgs,
        make: impl FnOnce() -> Result<Models>,
    ) -> Result<Arc<Models>> {
        let mut loaded = locked(&self.loaded);
        if let Some((_, models)) = loaded.iter().find(|(known, _)| known == hardware) {
            return Ok(models.clone());
        }
        let models = Arc::new(make()?);
        loaded.push((hardware.clone(), models.clone()));
        Ok(models)
    }

    /// Checks that each of the `needed` models may be used and can do its job, and says how much
    /// there is to download. It comes before any is loaded.
    pub(crate) fn announce(
        &self,
        models: &Models,
        needed: &[(&str, Role)],
        offer_small: bool,
    ) -> Result<()> {
        for &(spec, role) in needed {
            if (self.permitted.as_ref()).is_some_and(|specs| !specs.iter().any(|each| each == spec))
            {
                let flag = match role {
                    Role::Infill => "--mlm-model",
                    Role::Nli => "--nli-model",
                    Role::Rank => "--rank-model",
                    _ => "--model",
                };
                bail!(Usage(format!(
                    "this needs the model {spec}, which the server was not started with; start it with {flag} {spec}"
                )));
            }
        }
        Ok(progress::announce_downloads(models, needed, offer_small)?)
    }

    /// Shows downloads on standard error, and keeps [`Self::download`] up to date until it is dropped.
    pub(crate) fn download_reporter(&self) -> impl FnMut(DownloadEvent) {
        struct Shown<'a>(&'a Mutex<Option<Download>>);
        impl Drop for Shown<'_> {
            fn drop(&mut self) {
                *locked(self.0) = None;
            }
        }
        let (mut show, mut shown, mut total) = (progress::download_reporter(), None, 1.0);
        move |event| {
            match &event {
                DownloadEvent::Started {
                    name, total_bytes, ..
                } => {
                    shown.get_or_insert_with(|| Shown(&self.download));
                    total = (*total_bytes).max(1) as f64;
                    let name = name.clone();
                    *locked(&self.download) = Some(Download { name, share: 0.0 });
                }
                DownloadEvent::Progress { done_bytes } => {
                    if let Some(download) = &mut *locked(&self.download) {
                        download.share = *done_bytes as f64 / total;
                    }
                }
                DownloadEvent::Finished => shown = None,
                _ => {}
            }
            show(event);
        }
    }

    pub(crate) fn download(&self) -> Option<Download> {
        locked(&self.download).clone()
    }
}
