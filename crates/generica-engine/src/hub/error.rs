//! Why a model or file could not be found or fetched, and what to do about it.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::files::{CONFIG, TOKENIZER, WEIGHTS};
use crate::interrupt::Interrupted;

/// A server that asks for a longer wait ends the run. The Hub counts requests over five minutes.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// A failure to find or download a model or file. No message holds a token or password.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum HubError {
    #[error("{spec:?} is not a model id such as openai-community/gpt2: {cause}")]
    InvalidName { spec: String, cause: &'static str },

    #[error("the download was interrupted; the next goes on where it stopped")]
    Interrupted,

    #[error("the model {} does not exist", path.display())]
    NoSuchFolder { path: PathBuf },

    #[error(
        "{} is a file, but not GGUF; give the folder that holds config.json, tokenizer.json and model.safetensors",
        path.display()
    )]
    NotAFolder { path: PathBuf },

    #[error("model {model} has no {file} in {}{}", folder.display(), advice(file))]
    MissingFile {
        model: String,
        file: String,
        folder: PathBuf,
    },

    #[error("model {model} on {host} has no {file}{}", advice(file))]
    NotPublished {
        model: String,
        file: String,
        host: String,
    },

    #[error("{} is not a usable index of weight shards: {cause}", path.display())]
    InvalidIndex { path: PathBuf, cause: String },

    #[error(
        "there is no model {model} on {host}, and no folder of that name; check the spelling, \
         or set HF_TOKEN to a valid token if the model is private"
    )]
    UnknownModel { model: String, host: String },

    #[error("model {model} on {host} has no branch, tag or commit {revision:?}")]
    UnknownRevision {
        model: String,
        revision: String,
        host: String,
    },

    #[error(
        "model {model} is gated: accept its terms at {page}, then set HF_TOKEN to a token of \
         that account (from https://huggingface.co/settings/tokens)"
    )]
    Gated { model: String, page: String },

    #[error(
        "{host} refused access to model {model} (HTTP 403); check the spelling, and set \
         HF_TOKEN if the model is private or gated"
    )]
    Forbidden { model: String, host: String },

    #[error(
        "{host} refused the token in HF_TOKEN or its file (HTTP 401), and does not give model \
         {model} without one; replace the token if it has expired, or check the spelling"
    )]
    TokenRefused { model: String, host: String },

    #[error(
        "cannot fetch {what} from {host}: {cause}; check the network and HTTPS_PROXY, then run \
         the command again to continue"
    )]
    Network {
        what: String,
        /// The host, and the proxy if one was used.
        host: String,
        cause: String,
    },

    #[error(
        "cannot fetch {what}: no secure connection to {host}: {cause}; if your network has its \
         own certificate authority, add it to the system's certificates or set SSL_CERT_FILE"
    )]
    Tls {
        what: String,
        host: String,
        cause: String,
    },

    #[error("cannot fetch {what}: {host} answered with HTTP status {status}")]
    Status {
        what: String,
        host: String,
        status: u16,
    },

    #[error(
        "cannot fetch {what}: {host} answered with HTTP status {status}, and asks for a wait of {} s",
        wait.as_secs_f32().ceil()
    )]
    Busy {
        what: String,
        host: String,
        status: u16,
        wait: Duration,
    },

    #[error("cannot fetch {what}: {host} {cause}")]
    BadResponse {
        what: String,
        host: String,
        cause: String,
    },

    #[error(
        "{what} needs {file}, which is not in {}, and HF_HUB_OFFLINE forbids downloading it",
        folder.display()
    )]
    Offline {
        what: String,
        file: String,
        folder: PathBuf,
    },

    #[error(
        "{what} needs {} MB in {}, but only {} MB are free; make room, or choose another disk \
         (HF_HOME for models)",
        needed.div_ceil(1_000_000), folder.display(), available / 1_000_000
    )]
    NotEnoughSpace {
        what: String,
        folder: PathBuf,
        needed: u64,
        available: u64,
    },

    #[error(
        "the disk is full: cannot write {}; make room and run the command again to continue",
        path.display()
    )]
    DiskFull { path: PathBuf },

    #[error("{what} from {host} arrived corrupt and was discarded ({cause}); try again")]
    Corrupt {
        what: String,
        host: String,
        cause: String,
    },

    #[error("model {model} is not in the cache at {}", folder.display())]
    NotCached { model: String, folder: PathBuf },

    #[error("there is no home folder to keep models in; set HF_HOME to a folder")]
    NoCacheFolder,

    #[error("{setting} is not usable: {cause}")]
    InvalidSetting { setting: String, cause: String },

    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl HubError {
    /// For `map_err`: names the path that an operation failed on.
    pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self + '_ {
        move |cause| {
            let path = path.to_owned();
            match cause.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    Self::DiskFull { path }
                }
                _ => Self::Io { path, cause },
            }
        }
    }

    /// Whether the same request may succeed a moment later.
    pub(super) fn is_transient(&self) -> bool {
        match self {
            Self::Network { .. } => true,
            Self::Status { status, .. } => is_transient_status(*status),
            Self::Busy { wait, .. } => *wait <= LONGEST_WAIT,
            _ => false,
        }
    }
}

impl From<Interrupted> for HubError {
    fn from(_: Interrupted) -> Self {
        Self::Interrupted
    }
}

pub(super) fn is_transient_status(status: u16) -> bool {
    matches!(status, 408 | 429 | 500 | 502..=504)
}

fn advice(file: &str) -> &'static str {
    match file {
        WEIGHTS => "; safetensors and GGUF weights can be read, but not pytorch_model.bin",
        CONFIG => "; for GGUF, name the file too, as in OWNER/NAME/FILE.gguf or FOLDER/FILE.gguf",
        TOKENIZER => "; in Python, AutoTokenizer's save_pretrained writes one",
        _ => "",
    }
}
