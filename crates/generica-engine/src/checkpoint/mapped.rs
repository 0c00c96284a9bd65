//! Files of weights, mapped into memory and watched for changes.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use memmap2::Mmap;

use crate::{EngineError, Result};

/// A read-only map of a file, and never of anonymous memory.
pub(crate) struct Mapped {
    path: PathBuf,
    /// Held open, since `path` may come to name another file, which does the map no harm.
    file: File,
    stamp: Stamp,
    /// Comes before `bytes`, so that it is dropped first.
    #[cfg(unix)]
    guard: super::bus_error::Guard,
    bytes: Arc<Mmap>,
}

/// What a write to a file changes.
#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
        })
    }
}

impl Mapped {
    pub fn open(path: &Path) -> Result<Arc<Self>> {
        let open = || -> io::Result<Self> {
            let file = File::open(path)?;
            let stamp = Stamp::of(&file)?;
            // SAFETY: this is sound only while no program writes to the file, which we cannot
            // prevent. A write changes the bytes under us, and a shortened file's map turns to
            // zeros. We take that risk so as not to copy gigabytes at every start, and
            // `MappedFiles::while_unchanged` discards whatever was computed during a write.
            let bytes = Arc::new(unsafe { Mmap::map(&file) }?);
            Ok(Self {
                path: path.into(),
                file,
                stamp,
                #[cfg(unix)]
                guard: super::bus_error::Guard::new(&bytes),
                bytes,
            })
        };
        open()
            .map(Arc::new)
            .map_err(|cause| EngineError::bad_file(path, cause))
    }

    pub fn bytes(&self) -> &Arc<Mmap> {
        &self.bytes
    }

    pub fn bad(&self, cause: impl ToString) -> EngineError {
        EngineError::bad_file(&self.path, cause)
    }

    /// Frees the memory that holds these bytes, until they are next read.
    #[cfg(unix)]
    pub fn release(&self, bytes: Range<usize>) {
        let advice = memmap2::UncheckedAdvice::DontNeed;
        // SAFETY: a file's pages are read again on demand. Anonymous ones would turn to zeros,
        // but only `open` makes a `Mapped`.
        let _ = unsafe {
            self.bytes
                .unchecked_advise_range(advice, bytes.start, bytes.len())
        };
    }

    #[cfg(not(unix))]
    pub fn release(&self, _bytes: Range<usize>) {}

    fn check_unchanged(&self) -> Result<()> {
        match Stamp::of(&self.file) {
            Ok(stamp) if stamp != self.stamp => {
                Err(self.bad("it was overwritten while the model was in use; start again"))
            }
            #[cfg(unix)]
            Ok(_) if self.guard.is_lost() => {
                Err(self.bad("it could not be read while the model was in use; start again"))
            }
            Ok(_) => Ok(()),
            Err(cause) => Err(self.bad(cause)),
        }
    }
}

/// The files of one model.
pub(crate) struct MappedFiles(Vec<Arc<Mapped>>);

impl MappedFiles {
    /// The result of `work`, unless a file was written to before it ended.
    pub fn while_unchanged<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let check = || self.0.iter().try_for_each(|file| file.check_unchanged());
        check()?;
        let result = work();
        check()?;
        result
    }
}

impl<'a> FromIterator<&'a Arc<Mapped>> for MappedFiles {
    fn from_iter<I: IntoIterator<Item = &'a Arc<Mapped>>>(files: I) -> Self {
        let mut files: Vec<_> = files.into_iter().cloned().collect();
        files.sort_by_key(Arc::as_ptr);
        files.dedup_by(|one, other| Arc::ptr_eq(one, other));
        Self(files)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn what_was_computed_during_a_write_is_discarded() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "old").unwrap();
        file.as_file().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let files: MappedFiles = [&Mapped::open(file.path()).unwrap()].into_iter().collect();
        assert_eq!(files.while_unchanged(|| Ok(7)).unwrap(), 7);
        let written = files.while_unchanged(|| {
            std::fs::write(&file, "new").unwrap();
            Ok(7)
        });
        assert!(matches!(written, Err(EngineError::BadFile { path, .. }) if path == file.path()));
    }

    #[test]
    fn a_file_that_is_shortened_while_it_is_read_is_named_and_kills_nobody() {
        const LENGTH: u64 = 1 << 20;
        for is_restored in [false, true] {
            let file = tempfile::NamedTempFile::new().unwrap();
            let fill = || {
                std::fs::write(&file, vec![1; LENGTH as usize]).unwrap();
                file.as_file().set_modified(SystemTime::UNIX_EPOCH).unwrap();
            };
            fill();
            let mapped = Mapped::open(file.path()).unwrap();
            let files: MappedFiles = [&mapped].into_iter().collect();
            let sum = || mapped.bytes().iter().copied().map(u64::from).sum::<u64>();
            let outcome = files.while_unchanged(|| {
                file.as_file().set_len(0).unwrap();
                let sums = std::thread::scope(|scope| {
                    [scope.spawn(sum), scope.spawn(sum)].map(|it| it.join().unwrap())
                });
                assert_eq!(sums, [0, 0]);
                // Only the guard can tell of this, as of a disk that failed for a moment.
                is_restored.then(fill);
                Ok(())
            });
            assert!(
                matches!(outcome, Err(EngineError::BadFile { path, .. }) if path == file.path())
            );
        }
    }
}
