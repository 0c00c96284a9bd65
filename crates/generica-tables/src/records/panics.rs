//! Contains the panics of other crates, which some damaged files and full disks cause.

use std::panic::{self, AssertUnwindSafe};

/// `None` if `work` panics. The program's panic hook still sees the panic.
pub(super) fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Runs a decoder, whose panic means that it overlooked some damage.
pub(super) fn decode<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    contain(work).unwrap_or_else(|| Err("its data is damaged".to_owned()))
}
