//! Notices that a file changes while it is read, which would else pass for its end or its content.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::time::SystemTime;

use same_file::Handle;

use super::log::Log;
use super::record::Rows;

/// An open file, with its length and time of change as they first were.
#[derive(Clone)]
pub(super) struct Watch {
    file: Arc<File>,
    stamp: Stamp,
}

type Stamp = (u64, Option<SystemTime>);

impl Watch {
    /// `None` unless it is a regular file.
    pub fn of(file: &File) -> io::Result<Option<Self>> {
        if !file.metadata()?.is_file() {
            return Ok(None);
        }
        Ok(Some(Self {
            file: file.try_clone()?.into(),
            stamp: stamp(file)?,
        }))
    }

    pub fn check(&self) -> io::Result<()> {
        if stamp(&self.file)? == self.stamp {
            return Ok(());
        }
        Err(io::Error::other(
            "it changed while it was being read; run this again when nothing writes to it",
        ))
    }
}

fn stamp(file: &File) -> io::Result<Stamp> {
    let metadata = file.metadata()?;
    Ok((metadata.len(), metadata.modified().ok()))
}

/// Hands on no byte that was read after a change.
pub(super) struct Watched<R>(pub R, pub Option<Watch>);

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.iter().try_for_each(Watch::check)?;
        Ok(length)
    }
}

impl Rows {
    /// For a format whose library reads the file itself: a change is the failure that ends its rows.
    pub(super) fn watched(mut self, watch: Option<Watch>, log: &Log) -> Self {
        let (mut rows, log) = (self.rows, log.clone());
        self.rows = Box::new(std::iter::from_fn(move || match rows.next() {
            Some(Ok(row)) => Some(Ok(row)),
            last => match watch.iter().try_for_each(Watch::check) {
                Ok(()) => last,
                Err(change) => Some(Err(log.unreadable(change))),
            },
        }));
        self
    }
}

/// Standard input, which fails if it is a file and that file changes.
pub fn standard_input() -> impl Read + Send {
    let watch = Handle::stdin().and_then(|handle| Watch::of(handle.as_file()));
    Watched(io::stdin(), watch.ok().flatten())
}
