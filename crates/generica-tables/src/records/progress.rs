//! How much of an input has been read.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Follows a reader from any thread.
#[derive(Debug, Clone)]
pub struct ReadProgress(Arc<AtomicU64>);

impl ReadProgress {
    /// At the start of an input, whose length may not be known.
    pub fn new(is_known: bool) -> Self {
        let share = if is_known { 0.0 } else { f64::NAN };
        Self(Arc::new(AtomicU64::new(share.to_bits())))
    }

    /// The share of the input, from 0 to 1, up to the end of the last record that was handed out:
    /// of its bytes, or of the rows of Parquet and xlsx. `None` if its length is unknown, as a
    /// pipe's is. It never falls, and for a compressed file it is an estimate.
    pub fn share(&self) -> Option<f64> {
        Some(f64::from_bits(self.0.load(Relaxed))).filter(|share| !share.is_nan())
    }

    /// Raises the share, if it is known.
    pub fn advance(&self, share: f64) {
        if self.share().is_some_and(|before| before < share) {
            self.0.store(share.min(1.0).to_bits(), Relaxed);
        }
    }
}
