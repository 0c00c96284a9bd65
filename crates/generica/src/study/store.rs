//! Models' answers, each under a digest of its question, in a file that only grows.

use std::collections::HashMap;
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Result, StudyError};

/// The first half of the SHA-256 of `value` as JSON.
pub(super) fn digest(value: &impl Serialize) -> u128 {
    let hash = Sha256::digest(serde_json::to_vec(value).expect("it is plain data"));
    u128::from_be_bytes(hash[..16].try_into().expect("a hash has 32 bytes"))
}

/// The file is locked for as long as this lives.
pub(super) struct Store {
    path: PathBuf,
    file: File,
    answers: HashMap<String, Value>,
}

impl Store {
    /// Opens or makes the store. A line that a crash cut short is dropped.
    pub fn open(path: &Path, keep: bool) -> Result<Self> {
        let io = StudyError::io(path);
        let mut options = OpenOptions::new();
        let file = options
            .read(true)
            .append(true)
            .create(true)
            .open(path)
            .map_err(&io)?;
        // Some network file systems have no locks, and a study should still run there.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(StudyError::Busy(path.parent().unwrap_or(path).into()));
        }
        let mut answers = HashMap::new();
        let mut whole = 0;
        let mut line = Vec::new();
        let mut reader = BufReader::new(&file);
        while keep && reader.read_until(b'\n', &mut line).map_err(&io)? > 0 && line.ends_with(b"\n")
        {
            // A damaged line is only an answer to compute again.
            answers.extend(serde_json::from_slice::<(String, Value)>(&line).ok());
            whole += line.len() as u64;
            line.clear();
        }
        let cut = OpenOptions::new().write(true).open(path);
        cut.and_then(|file| file.set_len(whole)).map_err(&io)?;
        Ok(Self {
            path: path.into(),
            file,
            answers,
        })
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.answers.get(key)
    }

    pub fn add(&mut self, answers: Vec<(String, Value)>) -> Result<()> {
        let line = |(key, answer): &(String, Value)| format!("[\"{key}\",{answer}]\n");
        let lines: String = answers.iter().map(line).collect();
        self.file
            .write_all(lines.as_bytes())
            .map_err(StudyError::io(&self.path))?;
        self.answers.extend(answers);
        Ok(())
    }
}
