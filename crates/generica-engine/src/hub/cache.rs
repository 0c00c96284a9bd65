//! The standard cache: content in `blobs`, a folder of links for each commit, and `refs`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::error::HubError;
use super::files::{CONFIG, ModelFiles, Parts, has_gguf_name, parent};
use super::folder;
use super::spec::{self, ModelId};

const PREFIX: &str = "models--";
/// Beside `refs`, and unknown to Python: the commits that each ref has named, newest first.
const HISTORY: &str = ".ref-history";

/// A model in the cache.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CachedModel {
    /// Its id.
    pub name: String,
    /// The commit of `main` if that is cached, or else of another cached revision.
    pub revision: Option<String>,
    /// The size of all its revisions and partial downloads.
    pub bytes: u64,
    /// Whether that revision has every file that loading needs.
    pub complete: bool,
}

/// One model's part of the cache.
pub(super) struct ModelCache {
    name: String,
    folder: PathBuf,
    locks: PathBuf,
}

impl ModelCache {
    pub fn new(cache: &Path, name: &str) -> Self {
        let folder_name = format!("{PREFIX}{}", name.replace('/', "--"));
        Self {
            name: name.to_owned(),
            folder: cache.join(&folder_name),
            locks: cache.join(".locks").join(folder_name),
        }
    }

    pub fn blob(&self, etag: &str) -> PathBuf {
        self.folder.join("blobs").join(etag)
    }

    pub fn lock(&self, etag: &str) -> PathBuf {
        self.locks.join(format!("{etag}.lock"))
    }

    pub fn snapshot(&self, commit: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit)
    }

    /// Where Python too leaves an empty file to say that `commit` has no such `file`.
    fn absence(&self, commit: &str, file: &str) -> PathBuf {
        self.folder.join(".no_exist").join(commit).join(file)
    }

    pub fn note_absence(&self, commit: &str, file: &str) -> Result<(), HubError> {
        self.replace(&self.absence(commit, file), |temporary| {
            fs::write(temporary, "")
        })
    }

    /// Whether `file` is cached, or known not to exist.
    pub fn knows(&self, commit: &str, file: &str) -> bool {
        self.snapshot(commit).join(file).is_file() || self.absence(commit, file).is_file()
    }

    pub fn files(&self, id: &ModelId, parts: Parts) -> Result<ModelFiles, HubError> {
        self.find(&id.revision, |commit| {
            let snapshot = self.snapshot(commit);
            let files = match &id.gguf {
                Some(file) => {
                    folder::gguf_files(&format!("{}/{file}", self.name), &snapshot, file)?
                }
                None => folder::model_files(&self.name, &snapshot, parts)?,
            };
            let revision = Some(commit.to_owned());
            Ok(ModelFiles { revision, ..files })
        })
    }

    pub fn config(&self, revision: &str) -> Result<PathBuf, HubError> {
        self.find(revision, |commit| {
            folder::required_file(&self.name, &self.snapshot(commit), CONFIG)
        })
    }

    /// What `look` finds at the newest commit of `revision` that has it. A download after a push
    /// moves the ref, but the files that came before it stay at their own commit.
    fn find<T>(
        &self,
        revision: &str,
        look: impl Fn(&str) -> Result<T, HubError>,
    ) -> Result<T, HubError> {
        let newest = self.commit(revision).ok_or_else(|| HubError::MissingFile {
            model: self.name.clone(),
            file: CONFIG.to_owned(),
            folder: self.folder.clone(),
        })?;
        look(&newest).or_else(|missing| {
            let history = self.history(revision);
            history
                .iter()
                .find_map(|commit| look(commit).ok())
                .ok_or(missing)
        })
    }

    /// A damaged ref counts as none, so that the next download mends it.
    fn commit(&self, revision: &str) -> Option<String> {
        if spec::is_commit(revision) {
            return Some(revision.to_ascii_lowercase());
        }
        commits_in(&self.folder.join("refs").join(revision)).pop()
    }

    fn history(&self, revision: &str) -> Vec<String> {
        commits_in(&self.folder.join(HISTORY).join(revision))
    }

    pub fn set_commit(&self, revision: &str, commit: &str) -> Result<(), HubError> {
        let known = self.commit(revision);
        if known.as_deref() == Some(commit) {
            return Ok(());
        }
        // Python may have set the known commit, and may move the ref again.
        let mut history = vec![commit.to_owned()];
        history.extend(known);
        history.extend(self.history(revision));
        history.dedup();
        let write = |folder: &str, text: &str| {
            self.replace(&self.folder.join(folder).join(revision), |temporary| {
                fs::write(temporary, text)
            })
        };
        write(HISTORY, &history.join("\n"))?;
        write("refs", commit)
    }

    /// Makes a blob appear as `file` in a snapshot.
    pub fn link(&self, commit: &str, file: &str, etag: &str) -> Result<(), HubError> {
        // Relative, so that the cache can be moved or mounted elsewhere.
        let mut target: PathBuf = file.split('/').map(|_| "..").collect();
        target.extend(["..", "blobs", etag]);
        let blob = self.blob(etag);
        self.replace(&self.snapshot(commit).join(file), |temporary| {
            // Windows without developer mode, and some file systems, have no symbolic links.
            symlink(&target, temporary)
                .or_else(|_| fs::hard_link(&blob, temporary))
                .or_else(|_| fs::copy(&blob, temporary).map(drop))
        })
    }

    /// Creates a file under a name of its own, then renames it, so that none is seen half made.
    fn replace(
        &self,
        path: &Path,
        create: impl FnMut(&Path) -> io::Result<()>,
    ) -> Result<(), HubError> {
        fs::create_dir_all(parent(path))
            .and_then(|()| tempfile::Builder::new().make_in(&self.folder, create))
            .and_then(|temporary| Ok(temporary.persist(path)?))
            .map_err(HubError::at(path))
    }

    pub fn remove(&self) -> Result<u64, HubError> {
        if !self.folder.is_dir() {
            return Err(HubError::NotCached {
                model: self.name.clone(),
                folder: parent(&self.folder).to_owned(),
            });
        }
        let bytes = self.bytes();
        fs::remove_dir_all(&self.folder).map_err(HubError::at(&self.folder))?;
        Ok(bytes)
    }

    fn bytes(&self) -> u64 {
        // Python links blobs into a store shared between models, so links among blobs are
        // followed; without symbolic links it moves the content into the snapshots.
        let blobs = entries(&self.folder.join("blobs"))
            .filter_map(|blob| fs::metadata(blob).ok())
            .map(|metadata| metadata.len());
        plain_file_bytes(&self.folder.join("snapshots")).max(blobs.sum())
    }

    fn describe(self) -> CachedModel {
        let is_complete = |commit: &str| {
            let snapshot = self.snapshot(commit);
            let is_gguf = |file: PathBuf| file.to_str().is_some_and(has_gguf_name);
            folder::model_files(&self.name, &snapshot, Parts::All).is_ok()
                || entries(&snapshot).any(is_gguf)
        };
        let revision = self.commit(spec::DEFAULT_REVISION).or_else(|| {
            entries(&self.folder.join("snapshots"))
                .filter_map(|snapshot| Some(snapshot.file_name()?.to_str()?.to_owned()))
                .filter(|name| spec::is_commit(name))
                .max_by_key(|commit| (is_complete(commit), commit.clone()))
        });
        CachedModel {
            complete: revision.as_deref().is_some_and(is_complete),
            bytes: self.bytes(),
            revision,
            name: self.name,
        }
    }
}

pub(super) fn list(cache: &Path) -> Result<Vec<CachedModel>, HubError> {
    let folders = match fs::read_dir(cache) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.map_err(HubError::at(cache))?,
    };
    let mut models: Vec<CachedModel> = folders
        .flatten()
        .filter(|entry| entry.path().is_dir())
        .filter_map(|entry| {
            let folder_name = entry.file_name().into_string().ok()?;
            let name = folder_name.strip_prefix(PREFIX)?.replace("--", "/");
            Some(ModelCache::new(cache, &name).describe())
        })
        .collect();
    models.sort_by_key(|model| model.name.to_lowercase());
    Ok(models)
}

fn commits_in(file: &Path) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap_or_default();
    let commits = text.split_whitespace().filter(|word| spec::is_commit(word));
    commits.map(str::to_owned).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

fn plain_file_bytes(path: &Path) -> u64 {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => entries(path).map(|p| plain_file_bytes(&p)).sum(),
        Ok(metadata) if metadata.is_file() => metadata.len(),
        _ => 0,
    }
}

#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
