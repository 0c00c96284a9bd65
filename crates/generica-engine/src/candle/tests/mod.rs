//! The candle back end, on the CPU and on each GPU that was compiled in.

mod inference;
mod training;

use candle_core::Device;

use super::Frozen;
use crate::Runtime;

fn tuned() -> Runtime {
    Runtime::new(Some(1.try_into().unwrap())).unwrap()
}

/// On the CPU, these run the very operations that a GPU would.
fn on_candle() -> Vec<Runtime> {
    let mut on_cpu = tuned();
    on_cpu.candle = Some(Frozen(Device::Cpu));
    let gpus = ["cuda", "metal"].into_iter().flat_map(str::parse);
    let gpus = gpus.map(|gpu| tuned().on(gpu).unwrap());
    [on_cpu].into_iter().chain(gpus).collect()
}

#[track_caller]
fn assert_within(tolerance: f32, actual: &[f32], expected: &[f32]) {
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.iter().zip(expected) {
        assert!(
            (actual - expected).abs() < tolerance,
            "{actual} is not {expected}"
        );
    }
}
