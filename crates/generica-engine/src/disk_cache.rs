//! What was computed from a model and is worth keeping between processes.
//!
//! An entry is a file, named by the hash of its key, that ends in a checksum. It appears by a rename
//! and is never written again, so no locks are needed. Whatever goes wrong, the entry is computed anew.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use memmap2::{Mmap, MmapOptions};
use rayon::prelude::*;
use twox_hash::XxHash3_64;

use crate::hub::ModelFiles;

/// Bytes that one thread hashes at a time.
const CHUNK: usize = 1 << 20;

/// Of every entry. No other file is counted or deleted.
const SUFFIX: &str = ".generica";

/// A folder of bounded size, with a subfolder for each model.
#[derive(Clone, Debug)]
pub struct DiskCache {
    folder: PathBuf,
    most_bytes: u64,
    /// Entries that were used since are not evicted, or a model that does not fit would evict itself.
    opened: SystemTime,
}

struct Entry {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

impl DiskCache {
    /// The `folder` is created when something is kept.
    pub fn new(folder: PathBuf, most_bytes: u64) -> Self {
        Self {
            folder,
            most_bytes,
            opened: SystemTime::now(),
        }
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Its size.
    pub fn bytes(&self) -> u64 {
        self.entries().map(|entry| entry.bytes).sum()
    }

    /// Deletes what was computed from the model of this Hub id, or else from any. Returns its size.
    pub fn clear(&self, model: Option<&str>) -> io::Result<u64> {
        let within = model.map_or(self.folder.clone(), |name| self.folder_of(name));
        let own = self.entries().filter(|it| it.path.starts_with(&within));
        own.map(|entry| match fs::remove_file(entry.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(0),
            removed => removed.map(|()| entry.bytes),
        })
        .sum()
    }

    /// The part for one model. Only a Hub commit says which weights it has, so a path gets none.
    pub(crate) fn shelf(&self, files: &ModelFiles, arithmetic: &str) -> Option<Shelf> {
        let stamp = |path: &PathBuf| {
            let metadata = path.metadata().ok()?;
            Some((
                path.file_name()?.to_owned(),
                metadata.len(),
                metadata.modified().ok()?,
            ))
        };
        let stamps = files.weights.iter().chain([&files.config]).map(stamp);
        let stamps = stamps.collect::<Option<Vec<_>>>()?;
        let revision = files.revision.as_ref()?;
        (self.most_bytes > 0).then(|| Shelf {
            cache: self.clone(),
            folder: self.folder_of(&files.name),
            origin: format!(
                "{} {arithmetic} {revision} {stamps:?}",
                env!("ENGINE_DIGEST")
            ),
        })
    }

    fn folder_of(&self, model: &str) -> PathBuf {
        self.folder.join(model.to_lowercase().replace('/', "--"))
    }

    /// What a killed process left half written is among them.
    fn entries(&self) -> impl Iterator<Item = Entry> {
        let within = |folder| fs::read_dir(folder).into_iter().flatten().flatten();
        let is_folder = |it: &fs::DirEntry| it.file_type().is_ok_and(|kind| kind.is_dir());
        let models = within(self.folder.clone()).filter(is_folder);
        let files = models.flat_map(move |model| within(model.path()));
        let own = files.filter(|file| file.file_name().to_string_lossy().ends_with(SUFFIX));
        own.filter_map(|file| {
            let metadata = file.metadata().ok().filter(fs::Metadata::is_file)?;
            Some(Entry {
                path: file.path(),
                bytes: metadata.len(),
                used: metadata.modified().ok()?,
            })
        })
    }

    /// Evicts the entries that were used longest ago until `bytes` more fit, and says whether they do.
    fn make_room(&self, bytes: u64) -> bool {
        let mut entries: Vec<_> = self.entries().collect();
        entries.sort_by_key(|entry| entry.used);
        let mut total = bytes + entries.iter().map(|entry| entry.bytes).sum::<u64>();
        for entry in entries.iter().filter(|entry| entry.used < self.opened) {
            if total > self.most_bytes && fs::remove_file(&entry.path).is_ok() {
                total -= entry.bytes;
            }
        }
        total <= self.most_bytes
    }
}

/// The entries of one revision of one model, as this build computes them.
#[derive(Clone)]
pub(crate) struct Shelf {
    cache: DiskCache,
    folder: PathBuf,
    origin: String,
}

/// An entry's bytes, which start at a page.
pub(crate) struct Kept {
    map: Mmap,
    length: usize,
}

impl From<Mmap> for Kept {
    fn from(map: Mmap) -> Self {
        let length = map.len();
        Self { map, length }
    }
}

impl Deref for Kept {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.map[..self.length]
    }
}

impl Shelf {
    /// The entry, unless it is missing or damaged.
    pub fn get(&self, key: &str) -> Option<Kept> {
        let (path, seed) = self.place(key);
        let file = File::open(path).ok()?;
        // SAFETY: entries are read-only, and are replaced by renaming alone.
        let map = unsafe { MmapOptions::new().map(&file) }.ok()?;
        let (bytes, stated) = map.split_last_chunk()?;
        let length = bytes.len();
        let is_whole = checksum(seed, bytes) == *stated;
        let _ = file.set_modified(SystemTime::now());
        is_whole.then_some(Kept { map, length })
    }

    /// Keeps `bytes` if there is room, and the folder can be written.
    pub fn put(&self, key: &str, bytes: &[u8]) {
        let (path, seed) = self.place(key);
        let checksum = checksum(seed, bytes);
        let write = || -> io::Result<()> {
            fs::create_dir_all(&self.folder)?;
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o444));
            let mut file = builder.suffix(SUFFIX).tempfile_in(&self.folder)?;
            file.write_all(bytes)?;
            file.write_all(&checksum)?;
            file.as_file().set_modified(SystemTime::now())?;
            file.persist(&path)?;
            Ok(())
        };
        // A damaged entry would count against its own replacement.
        let _ = fs::remove_file(&path);
        if self.cache.make_room((bytes.len() + checksum.len()) as u64) {
            let _ = write();
        }
    }

    /// The checksum is seeded by the key, so that an entry under another's name is not taken for it.
    fn place(&self, key: &str) -> (PathBuf, u64) {
        let hash = XxHash3_64::oneshot(format!("{} {key}", self.origin).as_bytes());
        (self.folder.join(format!("{hash:016x}{SUFFIX}")), hash)
    }
}

fn checksum(seed: u64, bytes: &[u8]) -> [u8; 8] {
    let chunks: Vec<_> = bytes.par_chunks(CHUNK).map(XxHash3_64::oneshot).collect();
    XxHash3_64::oneshot_with_seed(seed, bytemuck::cast_slice(&chunks)).to_le_bytes()
}
