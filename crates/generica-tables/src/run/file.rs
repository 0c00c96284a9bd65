//! Writes a run's rows to disk, so that the record never promises a row that is not there.
//!
//! Rows go to the output itself or, if it is packed, to its spool. A checkpoint first makes them
//! durable and then replaces the record. Whatever follows the last checkpoint is cut off on resuming.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Map, Value};

use super::RunError;
use super::digest::Digest;
use super::manifest::{Checkpoint, Finished, Manifest, Position};
use super::paths::{Lock, Paths, remove_if_there};
use super::resume::Resumed;
use crate::records::{Packing, Record, RowEncoder, WriteError};

/// Rows are stored when this many bytes wait.
const BUFFER_BYTES: usize = 256 << 10;
/// Checkpoints come after a quarter of the run's time so far, within these bounds.
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// Older ones serve when the end of the file is missing, as after a copy made during the run.
const KEPT_CHECKPOINTS: usize = 4;

pub(super) struct RunFile {
    paths: Paths,
    packing: Option<Packing>,
    encoder: RowEncoder,
    manifest: Manifest,
    /// Whole units that wait to be stored.
    buffer: Vec<u8>,
    /// The output or its spool, opened when there is something to store.
    rows: Option<File>,
    stored: Digest,
    must_unpack: bool,
    /// Whether a unit was done, as opposed to passed over.
    has_news: bool,
    reads_stream: bool,
    /// The place before the last unit, if that was unreadable. A stream whose writer was killed
    /// ends in half a row, which a resumed run must read again.
    before_torn_unit: Option<Checkpoint>,
    started: Instant,
    next_checkpoint: Instant,
    _lock: Lock,
}

impl RunFile {
    pub fn new(
        paths: Paths,
        lock: Lock,
        packing: Option<Packing>,
        encoder: RowEncoder,
        manifest: Manifest,
        reads_stream: bool,
    ) -> Self {
        let now = Instant::now();
        Self {
            paths,
            packing,
            encoder,
            manifest,
            buffer: Vec::new(),
            rows: None,
            stored: Digest::default(),
            must_unpack: false,
            has_news: false,
            reads_stream,
            before_torn_unit: None,
            started: now,
            next_checkpoint: now,
            _lock: lock,
        }
    }

    /// Takes up an earlier run, and says how far it came.
    pub fn resume(&mut self, earlier: Resumed) -> Position {
        self.manifest.checkpoints = earlier.checkpoints;
        self.manifest.finished = earlier.finished;
        self.must_unpack = earlier.stored.is_none();
        self.stored = earlier.stored.unwrap_or_default();
        let checkpoint = self.last_checkpoint().clone();
        self.encoder.position = checkpoint.encoded;
        checkpoint.progress
    }

    fn last_checkpoint(&self) -> &Checkpoint {
        let last = self.manifest.checkpoints.last();
        last.expect("a run has a checkpoint from its start")
    }

    /// Fails unless the units that were passed over are those of the earlier run.
    pub fn check_replay(&self, replayed: &Position) -> Result<(), RunError> {
        let earlier = &self.last_checkpoint().progress;
        let done = earlier.units;
        let read = replayed.units;
        if read < done {
            Err((self.paths).cannot_resume(format!(
                "the input has changed: it ends after {read} of the {done} rows that are done; \
                 give the same input again, from its start"
            )))
        } else if done > 0 && replayed.units_sha256 != earlier.units_sha256 {
            Err((self.paths).cannot_resume(format!(
                "the input has changed within the {done} rows that are done"
            )))
        } else {
            Ok(())
        }
    }

    /// Comes before each unit's rows. `progress` is that of the units before it.
    pub fn begin_unit(
        &mut self,
        is_unreadable: bool,
        progress: impl FnOnce() -> Position,
    ) -> Result<(), RunError> {
        let may_be_torn = is_unreadable && self.reads_stream;
        if may_be_torn || self.buffer.len() > BUFFER_BYTES {
            self.store()?;
        }
        self.before_torn_unit = may_be_torn.then(|| self.place(progress()));
        self.has_news = true;
        Ok(())
    }

    pub fn write(
        &mut self,
        record: Option<&Record>,
        results: Vec<Map<String, Value>>,
    ) -> Result<(), WriteError> {
        self.encoder.encode(record, results, &mut self.buffer)
    }

    pub fn flush(&mut self, progress: impl FnOnce() -> Position) -> Result<(), RunError> {
        match (self.has_news, Instant::now() >= self.next_checkpoint) {
            (false, _) => Ok(()),
            (true, true) => self.checkpoint(progress()),
            // A spool compresses better in large pieces, and nobody reads along.
            (true, false) if self.packing.is_some() => Ok(()),
            (true, false) => self.store(),
        }
    }

    pub fn stop(mut self, progress: Position) -> Result<(), RunError> {
        if self.has_news {
            self.close(progress)?;
        }
        Ok(())
    }

    pub fn finish(mut self, progress: Position) -> Result<(), RunError> {
        if !self.has_news {
            self.check_replay(&progress)?;
        }
        let finished = self.manifest.finished.as_ref();
        if self.has_news || finished.is_none_or(|run| run.progress.units != progress.units) {
            self.close(progress.clone())?;
            let output = match self.packing {
                Some(_) => Digest::of_file(&self.paths.target)
                    .map_err(RunError::reading(&self.paths.output))?,
                None => self.stored.clone(),
            };
            let output = output.content();
            self.manifest.finished = Some(Finished { progress, output });
            self.manifest.checkpoints = vec![self.last_checkpoint().clone()];
            self.manifest.save(&self.paths)?;
        }
        self.rows = None;
        remove_if_there(&self.paths.spool)
    }

    /// Makes a last checkpoint, and a well-formed output of the rows so far.
    fn close(&mut self, progress: Position) -> Result<(), RunError> {
        self.checkpoint(progress)?;
        self.append(&self.encoder.ending())?;
        match (self.packing, &self.rows) {
            (Some(packing), Some(spool)) => {
                (self.paths).replace(&self.paths.target, |output| packing.pack(spool, output))
            }
            _ => self.sync(),
        }
    }

    fn checkpoint(&mut self, progress: Position) -> Result<(), RunError> {
        self.store()?;
        self.sync()?;
        let place = self.before_torn_unit.clone();
        let place = place.unwrap_or_else(|| self.place(progress));
        let checkpoints = &mut self.manifest.checkpoints;
        checkpoints.retain(|earlier| earlier.progress.units < place.progress.units);
        checkpoints.push(place);
        checkpoints.drain(..checkpoints.len().saturating_sub(KEPT_CHECKPOINTS));
        self.manifest.save(&self.paths)?;
        let pause = (self.started.elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        self.next_checkpoint = Instant::now() + pause;
        Ok(())
    }

    /// The end of what is stored, when nothing waits.
    fn place(&self, progress: Position) -> Checkpoint {
        Checkpoint {
            progress,
            encoded: self.encoder.position.clone(),
            stored: self.stored.content(),
        }
    }

    fn rows_path(&self) -> &Path {
        match self.packing {
            Some(_) => &self.paths.spool,
            None => &self.paths.target,
        }
    }

    fn sync(&self) -> Result<(), RunError> {
        let synced = self.rows.as_ref().map_or(Ok(()), File::sync_data);
        synced.map_err(RunError::writing(self.rows_path()))
    }

    fn store(&mut self) -> Result<(), RunError> {
        if self.rows.is_none() {
            self.rows = Some(self.open()?);
        }
        match std::mem::take(&mut self.buffer) {
            bytes if bytes.is_empty() => Ok(()),
            bytes => self.append(&bytes),
        }
    }

    fn append(&mut self, bytes: &[u8]) -> Result<(), RunError> {
        let mut rows = self
            .rows
            .as_ref()
            .expect("the file was opened to store rows");
        let frame = self.packing.map(|_| Packing::frame(bytes)).transpose();
        let frame = frame.map_err(RunError::writing(self.rows_path()))?;
        let bytes = frame.as_deref().unwrap_or(bytes);
        if let Err(error) = rows.write_all(bytes) {
            // Leave no half row for a reader to trip over.
            let _ = rows.set_len(self.stored.bytes);
            return Err(RunError::writing(self.rows_path())(error));
        }
        self.stored.add(bytes);
        Ok(())
    }

    /// The first change on disk. The record is replaced before any row that it described is cut.
    fn open(&mut self) -> Result<File, RunError> {
        let path = self.rows_path().to_owned();
        let unwritable = RunError::writing(&path);
        let mut options = File::options();
        options.read(true).write(true).create(true);
        let mut rows = (options.truncate(self.must_unpack).open(&path)).map_err(&unwritable)?;
        if let Some(packing) = self.packing.filter(|_| self.must_unpack) {
            let mut checkpoint = self.last_checkpoint().clone();
            let output = File::open(&self.paths.target);
            let unpacked = output.and_then(|output| {
                packing.unpack(output, &checkpoint.encoded, &rows)?;
                rows.sync_data()?;
                Digest::of_file(&path)
            });
            self.stored = unpacked.map_err(&unwritable)?;
            checkpoint.stored = self.stored.content();
            self.manifest.checkpoints = vec![checkpoint];
        }
        self.manifest.finished = None;
        self.manifest.save(&self.paths)?;
        if self.packing.is_some() {
            remove_if_there(&self.paths.target)?;
        }
        rows.set_len(self.stored.bytes).map_err(&unwritable)?;
        rows.seek(SeekFrom::End(0)).map_err(&unwritable)?;
        Ok(rows)
    }
}
