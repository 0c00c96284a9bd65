//! `discriminator.json`, the versioned file that makes a folder a discriminator.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::head::Head;
use super::{JudgeError, Task};

pub(crate) const FILE: &str = "discriminator.json";
/// What an unfinished fine-tuning leaves in its folder.
pub(crate) const CHECKPOINT: &str = "checkpoint.safetensors";
/// The classes of a fine-tuned model, the same for every task so that one can start from another.
pub(crate) const LABELS: [&str; 2] = ["rejected", "accepted"];
pub(crate) const ACCEPTED: usize = 1;
const VERSION: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    version: u64,
    pub task: Task,
    #[serde(flatten)]
    pub method: Method,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "method", rename_all = "kebab-case")]
pub(crate) enum Method {
    Head(Head),
    /// The folder is a Hugging Face model with the classes [`LABELS`].
    FineTune,
}

impl Manifest {
    pub fn new(task: Task, method: Method) -> Self {
        Self {
            version: VERSION,
            task,
            method,
        }
    }

    pub fn read(folder: &Path) -> Result<Self, JudgeError> {
        let path = folder.join(FILE);
        let bad = |cause: String| JudgeError::bad_discriminator(&path, cause);
        let text = std::fs::read_to_string(&path).map_err(|cause| bad(cause.to_string()))?;
        Self::parse(&text).map_err(bad)
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        generica_tables::stored::parse(text, VERSION)
    }
}
