//! Results that are written to memory.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use generica_tables::records::{Layout, OutputFormat, Writer};
use generica_tables::run::Run;

use crate::locked;

/// The bytes of a run, up to a limit.
#[derive(Clone)]
pub struct Sink {
    bytes: Arc<Mutex<Vec<u8>>>,
    limit: usize,
}

impl Sink {
    pub fn new(limit: usize) -> Self {
        Self {
            bytes: Arc::default(),
            limit,
        }
    }

    pub fn start(&self, format: OutputFormat, layout: Layout) -> Run {
        Writer::new(self.clone(), "the results", format, layout).into()
    }

    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut locked(&self.bytes))
    }
}

impl Write for Sink {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let mut bytes = locked(&self.bytes);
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
