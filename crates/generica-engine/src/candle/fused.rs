//! The two operations that take most of a training step on a CPU when candle differentiates them itself.

use candle_core::backend::BackendStorage;
use candle_core::{CpuStorage, CustomOp1, CustomOp3, Layout, Result, Shape, Storage, Tensor, bail};
use rayon::prelude::*;
use rten_simd::SimdUnaryOp;
use rten_vecmath::{Erf, Exp};

/// Values in one task of an element-wise operation.
pub(super) const TASK_VALUES: usize = 1 << 14;

pub(super) fn values<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    match layout.contiguous_offsets() {
        Some((start, end)) => Ok(&storage.as_slice()?[start..end]),
        None => bail!("expected a contiguous tensor, not {layout:?}"),
    }
}

/// Reads a tensor's values without copying them.
pub(super) fn read<T>(tensor: &Tensor, read: impl FnOnce(&[f32]) -> T) -> Result<T> {
    let tensor = tensor.contiguous()?;
    let (storage, layout) = tensor.storage_and_layout();
    match &*storage {
        Storage::Cpu(storage) => values(storage, layout).map(read),
        _ => bail!("a fused operation was given a tensor that is not on the CPU"),
    }
}

/// `x · weightᵀ + bias`. candle would transpose each weight's gradient element by element.
pub(super) struct Linear;

impl CustomOp3 for Linear {
    fn name(&self) -> &'static str {
        "linear"
    }

    fn cpu_fwd(
        &self,
        x: &CpuStorage,
        x_layout: &Layout,
        weight: &CpuStorage,
        weight_layout: &Layout,
        bias: &CpuStorage,
        bias_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let (rows, inputs) = x_layout.shape().dims2()?;
        let bias = values(bias, bias_layout)?;
        let sizes = (1, rows, bias.len(), inputs);
        let transposed = weight_layout.transpose(0, 1)?;
        let CpuStorage::F32(mut y) = x.matmul(weight, sizes, x_layout, &transposed)? else {
            bail!("training needs 32-bit floats")
        };
        y.chunks_mut(bias.len()).for_each(|row| add_to(row, bias));
        Ok((CpuStorage::F32(y), (rows, bias.len()).into()))
    }

    fn bwd(
        &self,
        x: &Tensor,
        weight: &Tensor,
        bias: &Tensor,
        _y: &Tensor,
        gradient: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let mut sums = vec![0.0; bias.elem_count()];
        read(gradient, |rows| {
            rows.chunks(sums.len())
                .for_each(|row| add_to(&mut sums, row));
        })?;
        Ok((
            Some(gradient.matmul(&weight.detach())?),
            Some(gradient.t()?.matmul(&x.detach())?),
            Some(Tensor::new(sums, bias.device())?),
        ))
    }
}

fn add_to(target: &mut [f32], source: &[f32]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += source;
    }
}

/// `x Φ(x)`, with vector instructions.
pub(super) struct Gelu;

impl CustomOp1 for Gelu {
    fn name(&self) -> &'static str {
        "gelu"
    }

    fn cpu_fwd(&self, x: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let mut y = values(x, layout)?.to_vec();
        y.par_chunks_mut(TASK_VALUES)
            .for_each(|y| rten_vecmath::Gelu {}.map_mut(y));
        Ok((CpuStorage::F32(y), layout.shape().clone()))
    }

    fn bwd(&self, x: &Tensor, _y: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        let mut result = read(gradient, <[f32]>::to_vec)?;
        read(x, |x| {
            let tasks = result
                .par_chunks_mut(TASK_VALUES)
                .zip(x.par_chunks(TASK_VALUES));
            tasks.for_each(|(gradient, x)| scale_by_gelu_slope(gradient, x));
        })?;
        Tensor::from_vec(result, x.shape(), x.device()).map(Some)
    }
}

/// The slope is `Φ(x) + x φ(x)`.
fn scale_by_gelu_slope(gradient: &mut [f32], x: &[f32]) {
    let mut erf: Vec<_> = x
        .iter()
        .map(|x| x * std::f32::consts::FRAC_1_SQRT_2)
        .collect();
    let mut bell: Vec<_> = x.iter().map(|x| -0.5 * x * x).collect();
    Erf {}.map_mut(&mut erf);
    Exp {}.map_mut(&mut bell);
    let peak = std::f32::consts::TAU.sqrt().recip();
    for (((gradient, x), erf), bell) in gradient.iter_mut().zip(x).zip(erf).zip(bell) {
        *gradient *= 0.5 * (1.0 + erf) + x * peak * bell;
    }
}
