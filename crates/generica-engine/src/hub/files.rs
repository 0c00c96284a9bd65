//! The files that make up a model.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub(crate) const GGUF_MAGIC: &[u8; 4] = b"GGUF";
pub(super) const CONFIG: &str = "config.json";
pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(crate) const CHAT_TEMPLATE: &str = "chat_template.jinja";
/// Fetched with the tokenizer if the model has them, and then found beside it.
pub(super) const TOKENIZER_EXTRAS: [&str; 2] = [TOKENIZER_CONFIG, CHAT_TEMPLATE];
pub(super) const WEIGHTS: &str = "model.safetensors";
pub(super) const WEIGHTS_INDEX: &str = "model.safetensors.index.json";

/// Where the files of one model are on this computer. A GGUF file is all three.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModelFiles {
    /// The model's id without its revision, or the path as it was given.
    pub name: String,
    /// The commit that the files belong to; `None` for a path.
    pub revision: Option<String>,
    /// `config.json`.
    pub config: PathBuf,
    /// `tokenizer.json`.
    pub tokenizer: PathBuf,
    /// `model.safetensors`, or the shards that its index names.
    pub weights: Vec<PathBuf>,
}

/// How much of a model is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parts {
    Tokenizer,
    All,
}

/// Whether `path` is named as GGUF or begins as it does; Ollama's files have no extension.
pub(crate) fn is_gguf_file(path: &Path) -> bool {
    let mut start = [0; GGUF_MAGIC.len()];
    has_gguf_name(&path.to_string_lossy())
        || File::open(path)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok()
            && &start == GGUF_MAGIC
}

pub(super) fn has_gguf_name(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".gguf")
}

pub(super) fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

pub(super) fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or(path.as_os_str());
    name.to_string_lossy().into_owned()
}
