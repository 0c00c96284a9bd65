//! Refuses a model that this computer's memory cannot hold.
//!
//! Weights are mapped, so one that is too large would load, and then be read from disk again for
//! every pass: hours in place of seconds.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::hub::ModelFiles;
use crate::{EngineError, Result};

/// What the activations, the tokenizer and the rest of the process take.
const WORKING_BYTES: u64 = 500_000_000;
const GIGABYTE: f64 = 1e9;
const LIMIT_VARIABLE: &str = "GENERICA_MEMORY_GB";

/// The memory that the environment states, or else that which is installed.
fn capacity() -> Result<Option<u64>> {
    let stated = std::env::var(LIMIT_VARIABLE).unwrap_or_default();
    if stated.is_empty() {
        return Ok(installed());
    }
    match stated.trim().parse::<f64>() {
        Ok(gigabytes) if gigabytes > 0.0 => Ok(Some((gigabytes * GIGABYTE) as u64)),
        _ => Err(EngineError::Backend(format!(
            "{LIMIT_VARIABLE} is {stated:?}, not a number of gigabytes"
        ))),
    }
}

/// The computer's memory, or its container's; `None` if the system does not say.
fn installed() -> Option<u64> {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(ram).ok()?;
    let whole = system.total_memory();
    let allowed = system
        .cgroup_limits()
        .map_or(whole, |limits| limits.total_memory);
    (whole > 0).then_some(whole.min(allowed))
}

/// Fails if `model`, whose weights take `bytes`, cannot fit in this computer's memory.
pub(crate) fn check_fits(model: &str, bytes: u64) -> Result<()> {
    let needed = bytes.saturating_add(WORKING_BYTES);
    match capacity()? {
        Some(capacity) if needed > capacity => Err(EngineError::Backend(format!(
            "{model} needs {:.1} GB of memory, but there are {:.1} GB; choose a smaller model, a quantised GGUF file or a server (--endpoint). {LIMIT_VARIABLE} overrides this limit",
            needed as f64 / GIGABYTE,
            capacity as f64 / GIGABYTE
        ))),
        _ => Ok(()),
    }
}

/// The size of weights that are on disk.
pub(crate) fn weight_bytes(files: &ModelFiles) -> u64 {
    let sizes = files.weights.iter().filter_map(|path| path.metadata().ok());
    sizes.map(|metadata| metadata.len()).sum()
}
