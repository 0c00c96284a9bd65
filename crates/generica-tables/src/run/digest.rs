//! SHA-256 of bytes that are still coming.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Default)]
pub(super) struct Digest {
    hasher: Sha256,
    pub bytes: u64,
}

/// What a file, or its start, holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Content {
    pub bytes: u64,
    pub sha256: String,
}

impl Digest {
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let mut digest = Self::default();
        digest.add_all(File::open(path)?)?;
        Ok(digest)
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
        self.bytes += bytes.len() as u64;
    }

    pub fn add_all(&mut self, input: impl Read) -> io::Result<()> {
        let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
        while let bytes @ [_, ..] = input.fill_buf()? {
            self.add(bytes);
            let length = bytes.len();
            input.consume(length);
        }
        Ok(())
    }

    pub fn hex(&self) -> String {
        let sum = self.hasher.clone().finalize();
        sum.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    pub fn content(&self) -> Content {
        Content {
            bytes: self.bytes,
            sha256: self.hex(),
        }
    }
}
