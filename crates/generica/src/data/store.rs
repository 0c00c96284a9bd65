//! Installs and removes data sets.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use generica_engine::hub::{DownloadEvent, Hub, HubSettings};

use super::sets::Part;
use super::{DataError, DataSet, index};

/// A step in an installation.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstallEvent {
    /// A published file is being downloaded.
    Download(DownloadEvent),
    /// It is being read.
    Indexing {
        /// How much of the file, as it is stored, has been read.
        done_bytes: u64,
        /// The size of the file.
        total_bytes: u64,
    },
}

/// The folder that data sets are installed in.
#[derive(Debug, Clone)]
pub struct DataStore {
    folder: PathBuf,
    /// The Hugging Face Hub, or a mirror of it.
    endpoint: String,
}

impl DataStore {
    /// `data` under `GENERICA_HOME`, or else under `generica` in the platform's cache folder.
    /// Data sets on the Hugging Face Hub come from `HF_ENDPOINT`, if that is set.
    pub fn from_env() -> Result<Self, DataError> {
        let home = crate::home::folder();
        Ok(Self {
            folder: home.ok_or(DataError::NoFolder)?.join("data"),
            endpoint: HubSettings::from_env().endpoint,
        })
    }

    /// A store in any folder, which is created when something is installed.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            endpoint: HubSettings::default().endpoint,
        }
    }

    /// The folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where a data set's files are, once it is installed.
    pub fn files(&self, set: &DataSet) -> Vec<PathBuf> {
        set.parts.iter().map(|part| self.file(set, part)).collect()
    }

    /// A command that uses an installed data set, ready for a shell.
    pub fn example(&self, set: &DataSet) -> String {
        let word = |word: &str| {
            let Some(file) = word.strip_prefix("./") else {
                return word.to_owned();
            };
            let path = self.folder.join(set.name).join(file).display().to_string();
            if path
                .chars()
                .all(|c| c.is_alphanumeric() || "/._-".contains(c))
            {
                path
            } else if cfg!(windows) {
                format!("\"{path}\"")
            } else {
                format!("'{}'", path.replace('\'', r"'\''"))
            }
        };
        set.example
            .split(' ')
            .map(word)
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The size of a data set on disk; `None` unless all of it is installed.
    pub fn installed_bytes(&self, set: &DataSet) -> Option<u64> {
        self.files(set).iter().map(|file| size(file)).sum()
    }

    /// Installs a data set from where it is published, or else from `source`: a folder or an
    /// address with the same files, or the file itself if there is just one. Returns its size.
    /// An earlier installation stays until the new one is whole.
    pub fn install(
        &self,
        set: &DataSet,
        source: Option<&str>,
        hub: &Hub,
        on_event: &mut dyn FnMut(InstallEvent),
    ) -> Result<u64, DataError> {
        let _lock = self.lock(set)?;
        let work = self.work_folder(set);
        fs::create_dir_all(&work).map_err(DataError::at(&work))?;
        let endpoint = self.endpoint.trim_end_matches('/');
        let official = set
            .url
            .replacen(&HubSettings::default().endpoint, endpoint, 1);
        let staged = |place: usize| work.join(format!("{place}.staged"));
        for (place, part) in set.parts.iter().enumerate() {
            let source = locate(set, part, source.unwrap_or(&official))?;
            if source.contains("://") {
                // Named for its address, so that no leftover from another source is taken for it.
                let download = work.join(format!("{:08x}", index::checksum(source.as_bytes())));
                hub.download(&source, &download, &mut |event| {
                    on_event(InstallEvent::Download(event))
                })?;
                let name = source
                    .split('?')
                    .next()
                    .and_then(|url| url.rsplit('/').next());
                let name = format!("the download {}", name.unwrap_or_default());
                part.import(&download, &name, &staged(place), on_event)
                    .inspect_err(|error| {
                        if matches!(error, DataError::BadDump { .. } | DataError::BadFile { .. }) {
                            let _ = fs::remove_file(&download);
                        }
                    })?;
            } else {
                part.import(Path::new(&source), &source, &staged(place), on_event)?;
            }
        }

        for (place, installed) in self.files(set).iter().enumerate() {
            (installed.parent().map_or(Ok(()), fs::create_dir_all))
                .and_then(|()| {
                    OpenOptions::new()
                        .write(true)
                        .open(staged(place))?
                        .sync_all()
                })
                .and_then(|()| fs::rename(staged(place), installed))
                .map_err(DataError::at(installed))?;
        }
        fs::remove_dir_all(&work).map_err(DataError::at(&work))?;
        Ok(self.installed_bytes(set).unwrap_or_default())
    }

    /// Deletes a data set and any unfinished download of it. Returns the bytes that they took.
    pub fn remove(&self, set: &DataSet) -> Result<u64, DataError> {
        let installed = self.files(set);
        let work = self.work_folder(set);
        if !installed.iter().any(|file| file.exists()) && !work.exists() {
            let folder = self.folder.clone();
            return Err(DataError::NotInstalled {
                name: set.name,
                folder,
            });
        }
        let _lock = self.lock(set)?;
        let unfinished = fs::read_dir(&work).into_iter().flatten().flatten();
        let files = unfinished
            .map(|entry| entry.path())
            .chain(installed.clone());
        let bytes = files.filter_map(|file| size(&file)).sum();
        // Only our own files go, in case the user keeps others in the folder.
        let removals = installed.iter().map(|file| (file, fs::remove_file(file)));
        for (path, result) in removals.chain([(&work, fs::remove_dir_all(&work))]) {
            match result {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                other => other.map_err(DataError::at(path))?,
            }
        }
        let folders = installed
            .iter()
            .flat_map(|file| file.ancestors().skip(1).take(2));
        for folder in folders.filter(|folder| folder.starts_with(self.folder.join(set.name))) {
            // This fails, as it should, on a folder that is not empty.
            let _ = fs::remove_dir(folder);
        }
        Ok(bytes)
    }

    pub(super) fn file(&self, set: &DataSet, part: &Part) -> PathBuf {
        self.folder.join(set.name).join(part.installed)
    }

    fn work_folder(&self, set: &DataSet) -> PathBuf {
        self.folder.join(set.name).join(".unfinished")
    }

    fn lock(&self, set: &DataSet) -> Result<File, DataError> {
        let path = self.folder.join(format!(".{}.lock", set.name));
        let file = fs::create_dir_all(&self.folder)
            .and_then(|()| File::create(&path))
            .map_err(DataError::at(&path))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(DataError::Busy { name: set.name }),
            // A file system without locks is no reason to refuse.
            _ => Ok(file),
        }
    }
}

fn size(file: &Path) -> Option<u64> {
    Some(fs::metadata(file).ok()?.len())
}

/// The address or path of one file of a data set that is at `source`.
fn locate(set: &DataSet, part: &Part, source: &str) -> Result<String, DataError> {
    let is_alone = set.parts.len() == 1;
    if source.contains("://") {
        return Ok(if is_alone && !source.ends_with('/') {
            source.to_owned()
        } else {
            format!("{}/{}", source.trim_end_matches('/'), part.published)
        });
    }
    let folder = Path::new(source);
    if is_alone && !folder.is_dir() {
        return Ok(source.to_owned());
    }
    // A folder may be a copy of the published one, or of an installation.
    let places = [part.published, part.installed].map(|name| folder.join(name));
    let found = places.iter().find(|place| place.is_file());
    found
        .map(|place| place.display().to_string())
        .ok_or_else(|| DataError::MissingFile {
            source_folder: folder.to_owned(),
            name: set.name,
            file: part.published,
        })
}
