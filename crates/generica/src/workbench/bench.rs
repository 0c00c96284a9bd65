//! The workbench, which owns the models.

use std::sync::{Arc, Mutex, PoisonError};

use super::progress::Progress;
use super::resources::{Hardware, Resources};
use crate::Result;
use crate::models::{Models, Precision};

/// Runs requests. It fetches and loads each model when it is first needed, and its clones share them.
#[derive(Clone)]
pub struct Workbench {
    resources: Resources,
    precision: Precision,
    loaded: Arc<Mutex<Vec<Loaded>>>,
    /// The only models that may be loaded, if there is such a limit.
    pub(super) permitted: Option<Arc<[String]>>,
    pub(super) on_warning: fn(&str),
    pub(super) on_progress: Arc<dyn Fn(&Progress<'_>) + Send + Sync>,
}

struct Loaded {
    hardware: Hardware,
    models: Arc<Models>,
}

impl Default for Workbench {
    /// The default models, at [`Precision::Auto`]. It says nothing while it works.
    fn default() -> Self {
        Self {
            resources: Resources::default(),
            precision: Precision::Auto,
            loaded: Arc::default(),
            permitted: None,
            on_warning: |_| {},
            on_progress: Arc::new(|_| {}),
        }
    }
}

impl Workbench {
    /// The same workbench on other `resources`.
    #[must_use]
    pub fn using(self, resources: Resources) -> Self {
        Self { resources, ..self }
    }

    /// The same workbench at another `precision`.
    #[must_use]
    pub fn at(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// The same workbench, telling `on_warning` what it assumes or leaves out.
    #[must_use]
    pub fn warning(self, on_warning: fn(&str)) -> Self {
        Self { on_warning, ..self }
    }

    /// The same workbench, telling `on_progress` too what it is doing.
    #[must_use]
    pub fn reporting(self, on_progress: impl Fn(&Progress<'_>) + Send + Sync + 'static) -> Self {
        let earlier = self.on_progress.clone();
        Self {
            on_progress: Arc::new(move |progress| {
                earlier(progress);
                on_progress(progress);
            }),
            ..self
        }
    }

    /// What it runs on.
    pub fn resources(&self) -> &Resources {
        &self.resources
    }

    /// The precision that it asks its models for.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Its models. With an endpoint, language models are the server's.
    pub fn models(&self) -> Result<Arc<Models>> {
        self.models_on(&self.resources.hardware)
    }

    /// Its models on this machine, whatever the endpoint.
    pub(super) fn local_models(&self) -> Result<Arc<Models>> {
        self.models_on(&self.resources.hardware.local())
    }

    fn models_on(&self, hardware: &Hardware) -> Result<Arc<Models>> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = loaded.iter().find(|each| each.hardware == *hardware) {
            return Ok(known.models.clone());
        }
        let mut models = Models::new(hardware.threads)?.on(hardware.device)?;
        if let Some(endpoint) = hardware.server.connect(self.on_warning)? {
            models = models.served_by(endpoint);
        }
        let models = Arc::new(models);
        loaded.push(Loaded {
            hardware: hardware.clone(),
            models: models.clone(),
        });
        Ok(models)
    }
}

impl std::fmt::Debug for Workbench {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Workbench")
            .field("resources", &self.resources)
            .finish_non_exhaustive()
    }
}
