//! The device, threads and vector instructions that models run on.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::sync::Arc;

use crate::cpu::{Cpu, Instructions};
use crate::inference::Inference;
use crate::{EngineError, Precision, Result};

/// Where a model's arithmetic is done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Device {
    /// The tuned CPU back end.
    #[default]
    Cpu,
    /// The first visible NVIDIA GPU; needs the cargo feature `cuda`.
    Cuda,
    /// Apple's GPU; needs the cargo feature `metal`.
    Metal,
}

impl Device {
    /// Its name in options, which for a GPU is also that of its cargo feature.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::Metal => "metal",
        }
    }

    fn check_compiled_in(self) -> Result<Self> {
        match self {
            Self::Cpu => Ok(self),
            Self::Cuda if cfg!(feature = "cuda") => Ok(self),
            Self::Metal if cfg!(feature = "metal") => Ok(self),
            _ => Err(EngineError::BadRequest(format!(
                "this build has no {0} device; add it with `cargo install --path crates/generica-cli --features {0}`",
                self.name()
            ))),
        }
    }
}

/// Refuses a device that was not compiled in.
impl std::str::FromStr for Device {
    type Err = EngineError;

    fn from_str(name: &str) -> Result<Self> {
        let mut devices = [Self::Cpu, Self::Cuda, Self::Metal].into_iter();
        let device = devices.find(|device| device.name() == name);
        device
            .ok_or_else(|| EngineError::BadRequest("the devices are cpu, cuda and metal".into()))?
            .check_compiled_in()
    }
}

thread_local! {
    static OWN_POOL: RefCell<Option<Arc<rayon::ThreadPool>>> = const { RefCell::new(None) };
}

/// Starts `threads` threads, on which every model runs from now on when this thread calls it. Callers
/// that share a runtime's threads can wait for the whole of each other's passes; one with its own cannot.
///
/// On Linux, threads that are `in_background` get a smaller share of cores that others want.
pub fn use_own_threads(threads: Option<NonZeroUsize>, in_background: bool) -> Result<()> {
    OWN_POOL.set(Some(start_pool(threads, in_background)?));
    Ok(())
}

/// Leaves this thread about a sixth of another's share. Other systems would lower the whole process.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    // SAFETY: it touches no memory, and a failure only leaves the priority as it was.
    unsafe {
        libc::nice(8);
    }
}

fn start_pool(
    threads: Option<NonZeroUsize>,
    in_background: bool,
) -> Result<Arc<rayon::ThreadPool>> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads.map_or(0, NonZeroUsize::get))
        .start_handler(move |_| in_background.then(lower_priority).unwrap_or_default())
        .build()
        .map(Arc::new)
        .map_err(|cause| EngineError::Backend(format!("cannot start threads: {cause}")))
}

/// A device and a pool of threads, shared by the models that are loaded with it.
#[derive(Clone)]
pub struct Runtime {
    pool: Arc<rayon::ThreadPool>,
    device: Device,
    pub(crate) cpu: Cpu,
    /// Takes the place of `cpu` if it is there.
    #[cfg(feature = "train")]
    pub(crate) candle: Option<crate::candle::Frozen>,
}

impl Runtime {
    /// Starts `threads` threads; by default, one for each core. The fastest vector instructions of
    /// this CPU are used, unless the environment variable `GENERICA_SIMD` names others.
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Self> {
        Self::with(threads, Instructions::from_env()?)
    }

    pub(crate) fn with(threads: Option<NonZeroUsize>, instructions: Instructions) -> Result<Self> {
        Ok(Self {
            pool: start_pool(threads, false)?,
            device: Device::Cpu,
            cpu: Cpu::new(instructions),
            #[cfg(feature = "train")]
            candle: None,
        })
    }

    /// The same threads, with models on `device`. Fails if it was not compiled in or is not there.
    pub fn on(self, device: Device) -> Result<Self> {
        Ok(Self {
            device: device.check_compiled_in()?,
            #[cfg(feature = "train")]
            candle: crate::candle::Frozen::on_gpu(device)?,
            ..self
        })
    }

    /// Fails if `model`, whose weights take `bytes`, cannot fit in this computer's memory. An
    /// NVIDIA GPU has its own, and says when that is full.
    pub fn check_fits(&self, model: &str, bytes: u64) -> Result<()> {
        match self.device {
            Device::Cuda => Ok(()),
            Device::Cpu | Device::Metal => crate::memory::check_fits(model, bytes),
        }
    }

    /// The precision that models give when they are `asked` for one.
    pub fn precision(&self, asked: Precision) -> Precision {
        #[cfg(feature = "train")]
        if let Some(candle) = &self.candle {
            return candle.at(asked).precision();
        }
        self.cpu.at(asked).precision()
    }

    pub(crate) fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let own = OWN_POOL.with_borrow(Clone::clone);
        (own.as_ref().unwrap_or(&self.pool)).install(crate::interrupt::carried(work))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn a_caller_with_its_own_threads_runs_while_the_shared_ones_are_taken() {
        let runtime = Runtime::new(NonZeroUsize::new(1)).unwrap();
        let both = Barrier::new(2);
        let meet = || (both.wait(), rayon::current_num_threads()).1;
        std::thread::scope(|scope| {
            scope.spawn(|| {
                use_own_threads(NonZeroUsize::new(3), false).unwrap();
                assert_eq!(runtime.run(meet), 3);
            });
            assert_eq!(runtime.run(meet), 1);
        });
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn the_background_lowers_only_its_own_threads() {
        // SAFETY: it only reads this thread's niceness.
        let niceness = || unsafe { libc::nice(0) };
        let (runtime, usual) = (Runtime::new(None).unwrap(), niceness());
        use_own_threads(None, true).unwrap();
        assert_eq!(runtime.run(niceness), (usual + 8).min(19));
        use_own_threads(None, false).unwrap();
        assert_eq!([niceness(), runtime.run(niceness)], [usual; 2]);
    }
}
