//! The discriminator of each task: the user's own, or else the embedded head.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use generica_engine::hub::ModelFiles;
use generica_engine::{Encoder, RobertaEncoder, Runtime};

use super::head::Head;
use super::manifest::{self, Manifest, Method};
use super::{JudgeError, Task};

#[derive(Clone)]
pub(super) enum Discriminator {
    Head(Head),
    FineTuned(Arc<dyn Encoder>),
}

static EMBEDDED: LazyLock<HashMap<Task, Discriminator>> = LazyLock::new(|| {
    let files = [
        include_str!("../../assets/discriminators/exception.json"),
        include_str!("../../assets/discriminators/instantiation.json"),
        include_str!("../../assets/discriminators/viability.json"),
    ];
    // Lenient, so that the task that rebuilds these files runs while they are out of date.
    let head = |text| match Manifest::parse(text).ok()? {
        Manifest {
            task,
            method: Method::Head(head),
            ..
        } => Some((task, Discriminator::Head(head))),
        _ => None,
    };
    files.into_iter().filter_map(head).collect()
});

/// One discriminator for each [`Task`].
#[derive(Clone, Default)]
pub struct Discriminators {
    loaded: HashMap<Task, (PathBuf, Discriminator)>,
}

impl Discriminators {
    /// The embedded heads, which need [`NLI_MODEL`](super::NLI_MODEL).
    pub fn embedded() -> Self {
        Self::default()
    }

    /// What [`crate::train`] wrote to `folder`, or to the folders directly inside it. A task that
    /// is in neither keeps its embedded head.
    pub fn load(folder: &Path, runtime: &Runtime) -> Result<Self, JudgeError> {
        let mut loaded = HashMap::new();
        for path in trained_folders(folder)? {
            let Manifest { task, method, .. } = Manifest::read(&path)?;
            let discriminator = match method {
                Method::Head(head) => Discriminator::Head(head),
                Method::FineTune => Discriminator::FineTuned(load_fine_tuned(&path, runtime)?),
            };
            if let Some((other, _)) = loaded.insert(task, (path.clone(), discriminator)) {
                let first = other.display();
                let second = path.display();
                let cause = format!("{first} and {second} both rate {task}; name one of them");
                return Err(JudgeError::bad_discriminator(folder, cause));
            }
        }
        Ok(Self { loaded })
    }

    /// Where the discriminator of `task` came from; `None` for the embedded head.
    pub fn folder(&self, task: Task) -> Option<&Path> {
        self.loaded.get(&task).map(|(folder, _)| folder.as_path())
    }

    /// The encoder that `task` needs, as a folder or `ID@REVISION`; `None` if any will do.
    pub fn encoder(&self, task: Task) -> Option<String> {
        match self.get(task).ok()? {
            Discriminator::Head(head) => Some(head.encoder.spec()),
            Discriminator::FineTuned(_) => None,
        }
    }

    pub(super) fn get(&self, task: Task) -> Result<&Discriminator, JudgeError> {
        let own = self.loaded.get(&task).map(|(_, own)| own);
        own.or_else(|| EMBEDDED.get(&task)).ok_or_else(|| {
            let asset = format!("assets/discriminators/{task}.json");
            JudgeError::bad_discriminator(asset.as_ref(), "run `cargo xtask discriminators`")
        })
    }
}

/// `folder` itself if it was trained, or else its subfolders that were.
fn trained_folders(folder: &Path) -> Result<Vec<PathBuf>, JudgeError> {
    let bad = |cause: String| JudgeError::bad_discriminator(folder, cause);
    let is_trained = |folder: &Path| folder.join(manifest::FILE).exists();
    if is_trained(folder) {
        return Ok(vec![folder.to_owned()]);
    }
    let entries = std::fs::read_dir(folder).map_err(|cause| bad(cause.to_string()))?;
    let mut folders: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    folders.retain(|folder| is_trained(folder));
    folders.sort();
    if !folders.is_empty() {
        Ok(folders)
    } else if folder.join(manifest::CHECKPOINT).exists() {
        Err(bad(
            "its training was interrupted; run the same `generica train` with --resume".into(),
        ))
    } else {
        Err(bad(format!(
            "it has no {}, which `generica train` writes",
            manifest::FILE
        )))
    }
}

fn load_fine_tuned(folder: &Path, runtime: &Runtime) -> Result<Arc<dyn Encoder>, JudgeError> {
    let files = ModelFiles {
        name: folder.display().to_string(),
        revision: None,
        config: folder.join("config.json"),
        tokenizer: folder.join("tokenizer.json"),
        weights: vec![folder.join("model.safetensors")],
    };
    let model = RobertaEncoder::load(&files, runtime)?;
    if model.labels() != manifest::LABELS {
        let actual = model.labels();
        let expected = manifest::LABELS;
        let cause = format!("its classes are {actual:?}, not {expected:?}");
        return Err(JudgeError::bad_discriminator(folder, cause));
    }
    Ok(Arc::new(model))
}
