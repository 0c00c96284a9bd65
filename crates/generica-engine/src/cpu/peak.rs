//! For benchmarks: how many multiply-adds the matrix products have done, and how many this CPU can do.

use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::Instructions;
use crate::Result;

const BURSTS: usize = 6;

static MULTIPLY_ADDS: AtomicU64 = AtomicU64::new(0);

pub(super) fn count_multiply_adds(count: usize) {
    MULTIPLY_ADDS.fetch_add(count as u64, Ordering::Relaxed);
}

/// Those of this process's matrix products so far. Unused lanes and attention are not counted.
pub fn multiply_adds() -> u64 {
    MULTIPLY_ADDS.load(Ordering::Relaxed)
}

/// The vector instructions in use, and the f32 multiply-adds a second that `threads` do on registers alone.
pub fn peak_multiply_adds(threads: usize) -> Result<(&'static str, f64)> {
    let instructions = Instructions::from_env()?;
    let rate = || {
        let started = Instant::now();
        instructions.run(Spin) as f64 / started.elapsed().as_secs_f64()
    };
    let burst = |_| {
        std::thread::scope(|scope| {
            let running: Vec<_> = (0..threads).map(|_| scope.spawn(rate)).collect();
            running.into_iter().flat_map(|thread| thread.join()).sum()
        })
    };
    // Whatever disturbs a burst can only slow it.
    Ok((
        instructions.name(),
        (0..BURSTS).map(burst).fold(0.0, f64::max),
    ))
}

/// Independent chains of multiply-adds, enough to fill any pipeline. Returns how many it did.
struct Spin;

impl SimdOp for Spin {
    type Output = usize;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> usize {
        const CHAINS: usize = 12;
        const STEPS: usize = 50_000_000;
        let ops = isa.f32();
        let factor = ops.splat(black_box(0.999));
        let term = ops.splat(black_box(0.37));
        let mut sums = [term; CHAINS];
        for sum in &mut sums {
            *sum = black_box(*sum);
        }
        for _ in 0..STEPS {
            for sum in &mut sums {
                *sum = ops.mul_add(*sum, factor, term);
            }
        }
        for sum in sums {
            black_box(sum);
        }
        STEPS * CHAINS * ops.len()
    }
}
