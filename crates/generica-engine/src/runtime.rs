//! The threads and vector instructions that models run on.

use std::num::NonZeroUsize;
use std::sync::Arc;

use crate::cpu::{Cpu, Instructions};
use crate::{EngineError, Result};

/// A pool of threads, shared by the models that are loaded with it.
#[derive(Clone)]
pub struct Runtime {
    pool: Arc<rayon::ThreadPool>,
    pub(crate) cpu: Cpu,
}

impl Runtime {
    /// Starts `threads` threads; by default, one for each core. The fastest vector instructions of
    /// this CPU are used, unless the environment variable `GENERICA_SIMD` names others.
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Self> {
        Self::with(threads, Instructions::from_env()?)
    }

    pub(crate) fn with(threads: Option<NonZeroUsize>, instructions: Instructions) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads.map_or(0, NonZeroUsize::get))
            .build()
            .map_err(|cause| EngineError::Backend(format!("cannot start threads: {cause}")))?;
        Ok(Self {
            pool: Arc::new(pool),
            cpu: Cpu::new(instructions),
        })
    }

    pub(crate) fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }
}
