//! The table of data sets, and installing and removing them.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use generica_engine::hub::{DownloadEvent, Hub};

use super::{DataError, conceptnet, index};

/// Turns a published file, which messages call by the given name, into the bytes to install.
type Import = fn(&Path, &str, &mut dyn FnMut(InstallEvent)) -> Result<Vec<u8>, DataError>;

/// A public data set.
#[derive(Debug)]
pub struct DataSet {
    /// What users call it.
    pub name: &'static str,
    /// What it is and what it is for, in a line.
    pub description: &'static str,
    /// Who made it.
    pub credit: &'static str,
    /// Its licence.
    pub licence: &'static str,
    /// Where it is published.
    pub url: &'static str,
    installed_file: &'static str,
    import: Import,
}

pub(super) const CONCEPTNET: DataSet = DataSet {
    name: "conceptnet",
    description: "ConceptNet 5.7: subtypes and synonyms of English words",
    credit: "Robyn Speer, Joshua Chin, Catherine Havasi and the contributors to ConceptNet, https://conceptnet.io",
    licence: "CC BY-SA 4.0",
    url: "https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz",
    installed_file: "subtypes.index",
    import: |dump, name, on_event| Ok(index::encode(conceptnet::entries(dump, name, on_event)?)),
};

impl DataSet {
    /// Every data set that can be installed.
    pub const ALL: &[DataSet] = &[CONCEPTNET];

    /// The data set called `name`, in any letter case.
    pub fn named(name: &str) -> Result<&'static DataSet, DataError> {
        let found = Self::ALL
            .iter()
            .find(|set| set.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| DataError::Unknown {
            name: name.to_owned(),
            known: Vec::from_iter(Self::ALL.iter().map(|set| set.name)).join(", "),
        })
    }
}

/// A step in an installation.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstallEvent {
    /// The published file is being downloaded.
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
}

impl DataStore {
    /// `data` under `GENERICA_HOME`, or else under `generica` in the platform's cache folder.
    pub fn from_env() -> Result<Self, DataError> {
        let home = generica_home(env::consts::OS, env::home_dir(), |name| env::var_os(name));
        Ok(Self::new(home.ok_or(DataError::NoFolder)?.join("data")))
    }

    /// A store in any folder, which is created when something is installed.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self { folder }
    }

    /// The folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The size of a data set on disk; `None` if it is not installed.
    pub fn installed_bytes(&self, set: &DataSet) -> Option<u64> {
        fs::metadata(self.installed_file(set))
            .ok()
            .map(|metadata| metadata.len())
    }

    /// Installs a data set from `source`, a file or an address, or else from where it is
    /// published. Returns its size. An earlier installation stays until the new one is whole.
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
        let source = source.unwrap_or(set.url);
        let content = if source.contains("://") {
            // Named for its address, so that no leftover from another source is taken for it.
            let download = work.join(format!("{:08x}", index::checksum(source.as_bytes())));
            hub.download(source, &download, &mut |event| {
                on_event(InstallEvent::Download(event))
            })?;
            let name = source
                .split('?')
                .next()
                .and_then(|url| url.rsplit('/').next());
            let name = format!("the download {}", name.unwrap_or_default());
            (set.import)(&download, &name, on_event).inspect_err(|error| {
                if matches!(error, DataError::BadDump { .. }) {
                    let _ = fs::remove_file(&download);
                }
            })?
        } else {
            (set.import)(Path::new(source), source, on_event)?
        };

        let (temporary, installed) = (work.join(set.installed_file), self.installed_file(set));
        File::create(&temporary)
            .and_then(|mut file| file.write_all(&content).and_then(|()| file.sync_all()))
            .and_then(|()| fs::rename(&temporary, &installed))
            .map_err(DataError::at(&installed))?;
        fs::remove_dir_all(&work).map_err(DataError::at(&work))?;
        Ok(content.len() as u64)
    }

    /// Deletes a data set and any unfinished download of it. Returns the bytes that they took.
    pub fn remove(&self, set: &DataSet) -> Result<u64, DataError> {
        let (installed, work) = (self.installed_file(set), self.work_folder(set));
        if !installed.exists() && !work.exists() {
            let folder = self.folder.clone();
            return Err(DataError::NotInstalled {
                name: set.name,
                folder,
            });
        }
        let _lock = self.lock(set)?;
        let unfinished = fs::read_dir(&work).into_iter().flatten().flatten();
        let sizes = unfinished.filter_map(|entry| Some(entry.metadata().ok()?.len()));
        let bytes = sizes.chain(self.installed_bytes(set)).sum();
        // Only our own files go, in case the user keeps others in the folder.
        for (path, result) in [
            (&installed, fs::remove_file(&installed)),
            (&work, fs::remove_dir_all(&work)),
        ] {
            match result {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                other => other.map_err(DataError::at(path))?,
            }
        }
        Ok(bytes)
    }

    pub(super) fn installed_file(&self, set: &DataSet) -> PathBuf {
        self.folder.join(set.name).join(set.installed_file)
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

fn generica_home(
    system: &str,
    home: Option<PathBuf>,
    variable: impl Fn(&str) -> Option<OsString>,
) -> Option<PathBuf> {
    let path = |name| {
        variable(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    path("GENERICA_HOME").or_else(|| {
        let caches = match system {
            "windows" => path("LOCALAPPDATA"),
            "macos" => home.map(|home| home.join("Library/Caches")),
            _ => path("XDG_CACHE_HOME").or(home.map(|home| home.join(".cache"))),
        };
        Some(caches?.join("generica"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_follows_the_platform_unless_it_is_set() {
        for (system, home, variable, expected) in [
            ("linux", None, "GENERICA_HOME", Some("/set")),
            (
                "linux",
                Some("/me"),
                "XDG_CACHE_HOME",
                Some("/set/generica"),
            ),
            ("linux", Some("/me"), "", Some("/me/.cache/generica")),
            (
                "macos",
                Some("/me"),
                "",
                Some("/me/Library/Caches/generica"),
            ),
            ("windows", None, "LOCALAPPDATA", Some("/set/generica")),
            ("linux", None, "", None),
        ] {
            let variables = |name: &str| (name == variable).then(|| "/set".into());
            let folder = generica_home(system, home.map(PathBuf::from), variables);
            assert_eq!(folder, expected.map(PathBuf::from));
        }
    }
}
