//! An input's name, and the warnings about it that have not been collected yet.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::ReadError;

/// Clones share their warnings.
#[derive(Debug, Clone)]
pub(super) struct Log {
    pub file: Arc<str>,
    warnings: Arc<Mutex<Vec<String>>>,
}

impl Log {
    pub fn new(file: &str) -> Self {
        Self {
            file: file.into(),
            warnings: Arc::default(),
        }
    }

    /// A log for another file, whose warnings are collected with this one's.
    pub fn beside(&self, file: &str) -> Self {
        Self {
            file: file.into(),
            warnings: self.warnings.clone(),
        }
    }

    pub fn warn(&self, warning: impl std::fmt::Display) {
        self.warnings().push(format!("{}: {warning}", self.file));
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings())
    }

    pub fn unreadable(&self, cause: std::io::Error) -> ReadError {
        let file = self.file.to_string();
        ReadError::Open { file, cause }
    }

    pub fn invalid(&self, cause: impl ToString) -> ReadError {
        let file = self.file.to_string();
        let cause = cause.to_string();
        ReadError::Invalid { file, cause }
    }

    pub fn broken(&self, row: u64, cause: impl ToString) -> ReadError {
        let file = self.file.to_string();
        let cause = cause.to_string();
        ReadError::Broken { file, row, cause }
    }

    pub fn unsupported(&self, kind: &'static str, advice: &'static str) -> ReadError {
        let file = self.file.to_string();
        ReadError::Unsupported { file, kind, advice }
    }

    fn warnings(&self) -> MutexGuard<'_, Vec<String>> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
