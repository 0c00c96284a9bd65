//! Reads a model's name, and checks every name that becomes part of a path in the cache.

use std::fmt;
use std::path::{Path, PathBuf};

use super::error::HubError;
use super::files::{has_gguf_name, is_gguf_file};

pub(super) const DEFAULT_REVISION: &str = "main";
pub(super) const SHA1_DIGITS: usize = 40;
/// File systems allow 255 bytes, and a suffix may be added.
const LONGEST_NAME: usize = 200;

/// What a user means by a model's name.
pub(super) enum Spec {
    Folder(PathBuf),
    Gguf { folder: PathBuf, file: String },
    Hub(ModelId),
}

/// A model on the Hub, at a branch, tag or commit.
pub(super) struct ModelId {
    pub name: String,
    pub revision: String,
    /// The one file of the repository that is meant, if any.
    pub gguf: Option<String>,
}

impl Spec {
    /// A folder that exists wins over a model of the same name, as in `transformers`.
    pub fn parse(spec: &str) -> Result<Self, HubError> {
        let path = PathBuf::from(spec);
        if path.is_dir() {
            return Ok(Self::Folder(path));
        }
        if let Some(file) = path
            .file_name()
            .filter(|_| path.is_file() && is_gguf_file(&path))
        {
            let folder = path
                .parent()
                .filter(|folder| !folder.as_os_str().is_empty());
            return Ok(Self::Gguf {
                file: file.to_string_lossy().into(),
                folder: folder.unwrap_or(Path::new(".")).into(),
            });
        }
        if path.exists() {
            return Err(HubError::NotAFolder { path });
        }
        if spec.contains("://") {
            return Err(invalid(spec, "give the id, not the address of its page"));
        }
        let (name, revision) = spec.split_once('@').unwrap_or((spec, DEFAULT_REVISION));
        let (name, gguf) = match name.match_indices('/').nth(1) {
            Some((at, _)) if has_gguf_name(name) && is_safe_path(name) => {
                (&name[..at], Some(name[at + 1..].to_owned()))
            }
            _ => (name, None),
        };
        if looks_like_path(name) || has_gguf_name(name) {
            return Err(HubError::NoSuchFolder { path });
        }
        check_name(name)?;
        if !is_safe_path(revision) {
            return Err(invalid(spec, "a branch, tag or commit must follow the @"));
        }
        Ok(Self::Hub(ModelId {
            name: name.to_owned(),
            revision: revision.to_owned(),
            gguf,
        }))
    }
}

impl fmt::Display for ModelId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.revision.as_str() {
            DEFAULT_REVISION => f.write_str(&self.name),
            revision => write!(f, "{}@{revision}", self.name),
        }
    }
}

fn looks_like_path(name: &str) -> bool {
    Path::new(name).is_absolute()
        || name.starts_with(['.', '~', '/'])
        || name.ends_with('/')
        || name.contains('\\')
        || name.matches('/').count() > 1
}

pub(super) fn check_name(name: &str) -> Result<(), HubError> {
    if name.is_empty() {
        Err(invalid(name, "it is empty"))
    } else if !is_safe_path(name) || name.matches('/').count() > 1 {
        let cause = "an id is NAME or OWNER/NAME, of letters, digits, '-', '_' and '.'";
        Err(invalid(name, cause))
    } else if name.contains("--") {
        // The cache spells "/" as "--", so two ids would share one folder.
        Err(invalid(name, "an id cannot hold \"--\""))
    } else {
        Ok(())
    }
}

fn invalid(spec: &str, cause: &'static str) -> HubError {
    let spec = spec.to_owned();
    HubError::InvalidName { spec, cause }
}

/// Whether `name` is one plain file name on every system, and needs no escaping in an address.
pub(super) fn is_safe_name(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.+".contains(&byte);
    (1..=LONGEST_NAME).contains(&name.len()) && !name.starts_with('.') && name.bytes().all(is_plain)
}

/// Whether `path` stays inside any folder that it is joined to.
pub(super) fn is_safe_path(path: &str) -> bool {
    path.split('/').all(is_safe_name)
}

pub(super) fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn is_commit(revision: &str) -> bool {
    is_hex(revision, SHA1_DIGITS)
}
