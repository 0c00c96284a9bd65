//! Results that are written to memory.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use generica_tables::records::{Layout, OutputFormat, Writer};
use generica_tables::run::Run;

/// The bytes of a run, up to a limit.
#[derive(Clone, Debug)]
pub struct Buffer {
    bytes: Arc<Mutex<Vec<u8>>>,
    limit: usize,
}

impl Buffer {
    /// An empty one, for at most `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self {
            bytes: Arc::default(),
            limit,
        }
    }

    /// A run that writes here.
    pub fn start(&self, format: OutputFormat, layout: Layout) -> Run {
        Writer::new(self.clone(), "the results", format, layout).into()
    }

    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.bytes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What has been written.
    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.bytes())
    }
}

impl Write for Buffer {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let mut bytes = self.bytes();
        if more.len() > self.limit - bytes.len() {
            let megabytes = self.limit >> 20;
            return Err(io::Error::other(format!(
                "they pass the limit of {megabytes} MB; send fewer rows at a time"
            )));
        }
        bytes.write(more)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
