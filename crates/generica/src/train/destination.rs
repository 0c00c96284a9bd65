//! The folder that training writes to. Each file appears whole or not at all.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{ProbeReport, TrainError, TrainingReport};
use crate::judge::manifest::{self, Manifest, Method};
use crate::knowledge::{Probe, probe};

const REPORT: &str = "training.json";
const PARTIAL: &str = ".partial";
/// The weights of the best trial so far, while a fine-tuning is unfinished.
pub(super) const BEST: &str = "checkpoint-best.safetensors";
pub(super) const MODEL_FILES: [&str; 3] = ["model.safetensors", "config.json", "tokenizer.json"];

/// What to do when the folder already holds something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Existing {
    /// Stop with an error.
    #[default]
    Refuse,
    /// Replace the model once the new one is ready. Unrelated files are left alone.
    Replace,
    /// Continue from the checkpoint of an interrupted fine-tuning, if there is one.
    Resume,
}

/// A folder that may be written to.
#[derive(Clone, Debug)]
pub struct ModelFolder {
    pub(super) folder: PathBuf,
    pub(super) existing: Existing,
}

impl ModelFolder {
    /// Checks `folder` now, so that a refusal comes before the work. Nothing is written yet.
    pub fn new(folder: &Path, existing: Existing) -> Result<Self, TrainError> {
        // A run that was killed in its first write has left nothing worth keeping.
        let is_finished =
            |entry: fs::DirEntry| !entry.file_name().to_string_lossy().ends_with(PARTIAL);
        let is_occupied = match fs::read_dir(folder) {
            Ok(entries) => entries.flatten().any(is_finished),
            Err(cause) if cause.kind() == ErrorKind::NotFound => false,
            Err(cause) => return Err(TrainError::write(folder, cause)),
        };
        let destination = Self {
            folder: folder.to_owned(),
            existing,
        };
        let advice = match (destination.existing, destination.checkpoint().exists()) {
            (Existing::Replace, _) | (Existing::Resume, true) => None,
            (Existing::Refuse, true) => {
                Some("--resume continues its interrupted training, and --force starts afresh")
            }
            (Existing::Resume, false) => {
                Some("it has no checkpoint to resume from, and --force replaces the model in it")
            }
            (Existing::Refuse, false) => Some("--force replaces the model in it"),
        };
        match advice.filter(|_| is_occupied) {
            Some(advice) => Err(TrainError::Occupied {
                folder: destination.folder,
                advice,
            }),
            None => Ok(destination),
        }
    }

    pub(super) fn checkpoint(&self) -> PathBuf {
        self.folder.join(manifest::CHECKPOINT)
    }

    pub(super) fn create(&self) -> Result<(), TrainError> {
        fs::create_dir_all(&self.folder).map_err(|cause| TrainError::write(&self.folder, cause))
    }

    /// Has `write` fill a temporary file, and renames that to `name` once it is on disk.
    pub(super) fn write<E: ToString>(
        &self,
        name: &str,
        write: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<(), TrainError> {
        let path = self.folder.join(name);
        let partial = self.folder.join(format!("{name}{PARTIAL}"));
        let commit = || -> io::Result<()> {
            fs::File::options().write(true).open(&partial)?.sync_all()?;
            fs::rename(&partial, &path)
        };
        let written = write(&partial).map_err(|cause| cause.to_string());
        let committed = written.and_then(|()| commit().map_err(|cause| cause.to_string()));
        committed.map_err(|cause| {
            // The first error is the one to report.
            let _ = fs::remove_file(&partial);
            TrainError::write(&path, cause)
        })
    }

    pub(super) fn remove(&self, name: &str) -> Result<(), TrainError> {
        let path = self.folder.join(name);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                Err(TrainError::write(&path, cause))
            }
            _ => Ok(()),
        }
    }

    /// Writes the manifest, which makes the folder usable, and clears what it supersedes.
    pub(super) fn finish(&self, method: Method, report: &TrainingReport) -> Result<(), TrainError> {
        let earlier = Manifest::read(&self.folder).map(|manifest| manifest.method);
        let drops_model = matches!((earlier, &method), (Ok(Method::FineTune), Method::Head(_)));
        let manifest = Manifest::new(report.task, method);
        self.write_model(manifest::FILE, &manifest, report)?;
        if drops_model {
            MODEL_FILES.iter().try_for_each(|name| self.remove(name))?;
        }
        self.remove(manifest::CHECKPOINT)?;
        self.remove(BEST)
    }

    pub(super) fn finish_probe(
        &self,
        probe: &Probe,
        report: &ProbeReport,
    ) -> Result<(), TrainError> {
        self.write_model(probe::FILE, probe, report)
    }

    fn write_model(
        &self,
        name: &str,
        model: &impl Serialize,
        report: &impl Serialize,
    ) -> Result<(), TrainError> {
        self.write(REPORT, |path| {
            fs::write(path, serde_json::to_string_pretty(report)? + "\n")
        })?;
        self.write(name, |path| {
            fs::write(path, serde_json::to_string(model)? + "\n")
        })
    }
}
