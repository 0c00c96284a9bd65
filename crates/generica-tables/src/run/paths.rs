//! An output's place: the files beside it, and the lock that keeps a second run out.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::{NamedTempFile, TempPath};

use super::RunError;

/// An output, and the files that belong to it.
pub(super) struct Paths {
    /// As the user named it.
    pub output: PathBuf,
    /// The file that this name leads to, if it is a link.
    pub target: PathBuf,
    pub manifest: PathBuf,
    /// Where rows wait to be packed.
    pub spool: PathBuf,
    draft: PathBuf,
    lock: PathBuf,
}

impl Paths {
    pub fn of(output: &Path) -> Self {
        let target = output.is_symlink().then(|| output.canonicalize().ok());
        let target = target.flatten().unwrap_or_else(|| output.to_owned());
        let beside = |extension| target.with_added_extension(extension);
        Self {
            output: output.to_owned(),
            manifest: beside("run.json"),
            spool: beside("run.rows"),
            draft: beside("run.tmp"),
            lock: beside("run.lock"),
            target,
        }
    }

    pub fn all(&self) -> [&Path; 5] {
        [
            &self.output,
            &self.manifest,
            &self.spool,
            &self.draft,
            &self.lock,
        ]
    }

    /// Gives `path` the content that `write` makes, whole or not at all.
    pub fn replace(
        &self,
        path: &Path,
        write: impl FnOnce(&File) -> io::Result<()>,
    ) -> Result<(), RunError> {
        // Under the lock the draft needs no random name, so kills leave no heap of them.
        let replaced = File::create(&self.draft).and_then(|file| {
            let draft = NamedTempFile::from_parts(file, TempPath::try_from_path(&self.draft)?);
            write(draft.as_file())?;
            draft.as_file().sync_data()?;
            Ok(draft.into_temp_path().persist(path)?)
        });
        replaced.map_err(RunError::writing(path))
    }

    pub fn lock(&self) -> Result<Lock, RunError> {
        let unwritable = RunError::writing(&self.output);
        loop {
            // Windows locks no file that is open only for appending.
            let mut options = File::options();
            let file = options
                .write(true)
                .create(true)
                .truncate(false)
                .open(&self.lock);
            let file = file.map_err(&unwritable)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Err(RunError::Busy(self.output.clone())),
                Err(TryLockError::Error(error))
                    if error.kind() == io::ErrorKind::PermissionDenied =>
                {
                    return Err(unwritable(error));
                }
                // On a file system that has no locks, a run is better unguarded than refused.
                _ => {}
            }
            // The run before may have removed the file between our opening and locking it.
            let handle = Handle::from_file(file).map_err(&unwritable)?;
            match Handle::from_path(&self.lock) {
                Ok(current) if current == handle => {
                    return Ok(Lock {
                        path: self.lock.clone(),
                        handle,
                    });
                }
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(unwritable(error));
                }
                _ => {}
            }
        }
    }

    pub fn cannot_resume(&self, cause: impl ToString) -> RunError {
        RunError::CannotResume {
            output: self.output.clone(),
            cause: cause.to_string(),
        }
    }
}

/// The system releases it when the process dies, so a file left by a killed run stops nobody.
pub(super) struct Lock {
    path: PathBuf,
    handle: Handle,
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        // A child process that is being started may share the open file for a moment.
        let _ = self.handle.as_file().unlock();
    }
}

/// Whether `path` is the output of a run, or one of the files that belong to one.
pub fn is_output(path: &Path) -> bool {
    let output = Paths::of(&path.with_extension("").with_extension(""));
    output.all()[1..].contains(&path) || Paths::of(path).manifest.exists()
}

pub(super) fn remove_if_there(path: &Path) -> Result<(), RunError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(RunError::writing(path)(error))
        }
        _ => Ok(()),
    }
}
