//! Why a probe cannot be used.

use std::path::PathBuf;

use generica_engine::EngineError;

/// Why a probe cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum ProbeError {
    #[error("cannot use the probe {}: {cause}", path.display())]
    BadProbe { path: PathBuf, cause: String },

    #[error("the probe was fitted on {expected}, and cannot read {actual}")]
    WrongModel { expected: String, actual: String },

    #[error(
        "no probe is built in for {model}; `generica train --as knowledge` fits one, and --probe uses it"
    )]
    NotEmbedded { model: String },

    #[error("a probe cannot read {model}: {cause}")]
    Unreadable { model: String, cause: EngineError },
}
