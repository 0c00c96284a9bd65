//! GGUF, llama.cpp's format, which holds a model's settings, tokenizer and weights together.
//!
//! Each is translated into what `transformers` would have written, so that the architectures know
//! only one format. Weights stay mapped, and quantised.

mod header;
mod settings;
mod tensors;
#[cfg(test)]
pub(crate) mod tests;
mod vocabulary;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use self::header::Header;
use crate::Result;
use crate::checkpoint::{Entry, Mapped};
use crate::config::Config;

/// One model, in one file or several.
pub(crate) struct Gguf {
    metadata: Config,
    tensors: HashMap<String, Entry>,
    path: PathBuf,
}

impl Gguf {
    /// Opens the file with the metadata, and the `others` that its tensors are split over.
    pub fn open(model: &str, path: &Path, others: &[PathBuf]) -> Result<Self> {
        let Header {
            metadata,
            mut tensors,
        } = Header::read(&Mapped::open(path)?)?;
        for other in others.iter().filter(|other| *other != path) {
            tensors.extend(Header::read(&Mapped::open(other)?)?.tensors);
        }
        let metadata = Config::new(model, path, metadata);
        let stated = metadata
            .get("split.tensors.count")
            .and_then(|count| count.as_u64());
        if let Some(stated) = stated.filter(|&stated| stated != tensors.len() as u64) {
            return Err(metadata.bad(format!(
                "it is split over several files, and only {} of its {stated} tensors were found; keep the parts together, under their own names",
                tensors.len()
            )));
        }
        Ok(Self {
            metadata,
            tensors,
            path: path.into(),
        })
    }

    /// Its text, and the names of the special tokens that it may use.
    pub fn chat_template(&self) -> Option<(String, Map<String, Value>)> {
        let name = |(name, key): (&str, &str)| {
            let id = (self.metadata).token(&format!("tokenizer.ggml.{key}_token_id"))?;
            let piece = self.list("tokens").ok()?.get(id as usize)?;
            Some((format!("{name}_token"), piece.clone()))
        };
        let keys = [
            ("bos", "bos"),
            ("eos", "eos"),
            ("pad", "padding"),
            ("unk", "unknown"),
        ];
        let text = self.text("tokenizer.chat_template").ok()?;
        Some((text.into(), keys.into_iter().filter_map(name).collect()))
    }

    fn text(&self, key: &str) -> Result<&str> {
        let text = self.metadata.get(key).and_then(|value| value.as_str());
        text.ok_or_else(|| self.metadata.bad(format!("it has no {key}")))
    }

    fn architecture(&self) -> Result<&str> {
        self.text("general.architecture")
    }

    /// The full name of a key that belongs to the architecture.
    fn key(&self, name: &str) -> Result<String> {
        Ok(format!("{}.{name}", self.architecture()?))
    }

    fn size(&self, name: &str) -> Result<usize> {
        self.metadata.size(&self.key(name)?)
    }

    fn size_or(&self, name: &str, default: usize) -> Result<usize> {
        self.metadata.size_or(&self.key(name)?, default)
    }

    fn head_size(&self) -> Result<usize> {
        let share = self.size("embedding_length")? / self.size("attention.head_count")?;
        self.size_or("attention.key_length", share)
    }
}
