//! The candle back end, which runs on GPUs and gives gradients. All its arithmetic is in f32.

mod frozen;
mod fused;
pub(crate) mod learning;
pub(crate) mod optimizer;
pub(crate) mod segment_attention;
#[cfg(test)]
mod tests;
mod tree_attention;
mod weights;

use candle_core::{D, Device, Tensor};

pub(crate) use self::frozen::Frozen;
use crate::backend::{Activation, Backend, Heads};
use crate::checkpoint::Stored;
use crate::{EngineError, Result};

impl From<candle_core::Error> for EngineError {
    fn from(cause: candle_core::Error) -> Self {
        Self::Backend(format!("candle failed: {cause}"))
    }
}

/// The part of [`Backend`] in which answering and training differ; the rest is shared.
pub(crate) trait Mode {
    type Weights;
    type State<'a>;

    fn device(&self) -> &Device;
    fn load_matrix(&self, name: &str, stored: Stored) -> Result<Self::Weights>;
    fn load_vector(&self, name: &str, stored: Stored) -> Result<Tensor>;
    fn look_up(&self, table: &Self::Weights, rows: &[u32]) -> Result<Tensor>;
    fn project(&self, x: &Tensor, weight: &Self::Weights, bias: Option<&Tensor>) -> Result<Tensor>;
    fn mix(
        &self,
        state: &mut Self::State<'_>,
        layer: usize,
        heads: Heads,
        queries_keys_values: [&Tensor; 3],
    ) -> Result<Tensor>;

    fn gelu(&self, x: &Tensor) -> Result<Tensor> {
        Ok(x.gelu_erf()?)
    }

    fn drop_out(&self, x: Tensor) -> Result<Tensor> {
        Ok(x)
    }
}

pub(crate) fn indices(values: impl IntoIterator<Item = usize>, device: &Device) -> Result<Tensor> {
    let values = values.into_iter().map(|value| value as u32);
    Ok(Tensor::from_iter(values, device)?)
}

fn table_rows(table: &Stored, rows: &[u32]) -> Vec<f32> {
    let row = |&row: &u32| table.slice_rows(row as usize..row as usize + 1).to_f32();
    rows.iter().flat_map(row).collect()
}

fn add_bias(x: Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    Ok(match bias {
        Some(bias) => x.broadcast_add(bias)?,
        None => x,
    })
}

/// `cap · tanh(x / cap)`, if there is a `cap`.
fn capped(x: Tensor, cap: Option<f32>) -> Result<Tensor> {
    Ok(match cap.map(f64::from) {
        Some(cap) => ((x / cap)?.tanh()? * cap)?,
        None => x,
    })
}

/// Along the last dimension, from steps that all pass gradients on.
pub(crate) fn log_softmax(x: &Tensor) -> Result<Tensor> {
    let shifted = x.broadcast_sub(&x.detach().max_keepdim(D::Minus1)?)?;
    Ok(shifted.broadcast_sub(&shifted.exp()?.sum_keepdim(D::Minus1)?.log()?)?)
}

impl<M: Mode> Backend for M {
    type Tensor = Tensor;
    type Matrix = M::Weights;
    type Vector = Tensor;
    type Attention<'a> = M::State<'a>;

    fn matrix(&self, name: &str, stored: Stored) -> Result<M::Weights> {
        self.load_matrix(name, stored)
    }

    fn vector(&self, name: &str, stored: Stored) -> Result<Tensor> {
        self.load_vector(name, stored)
    }

    fn tensor(&self, values: &[f32], features: usize) -> Result<Tensor> {
        let shape = (values.len() / features, features);
        Ok(Tensor::from_slice(values, shape, self.device())?)
    }

    fn values(&self, x: &Tensor) -> Result<Vec<f32>> {
        Ok(x.flatten_all()?.to_vec1()?)
    }

    fn embed(&self, table: &M::Weights, rows: &[u32]) -> Result<Tensor> {
        self.look_up(table, rows)
    }

    fn select(&self, x: &Tensor, rows: &[usize]) -> Result<Tensor> {
        Ok(x.contiguous()?
            .index_select(&indices(rows.iter().copied(), x.device())?, 0)?)
    }

    fn linear(&self, x: &Tensor, weight: &M::Weights, bias: Option<&Tensor>) -> Result<Tensor> {
        self.project(x, weight, bias)
    }

    fn add(&self, x: Tensor, y: &Tensor) -> Result<Tensor> {
        Ok(x.add(y)?)
    }

    fn times(&self, x: Tensor, factor: f32) -> Result<Tensor> {
        Ok((x * f64::from(factor))?)
    }

    fn add_to_rows(
        &self,
        x: Tensor,
        rows: &[usize],
        weights: &[f32],
        y: &Tensor,
    ) -> Result<Tensor> {
        let indices = indices(rows.iter().copied(), x.device())?;
        Ok(x.index_add(&indices, &y.broadcast_mul(&self.tensor(weights, 1)?)?, 0)?)
    }

    fn activate(&self, x: Tensor, activation: Activation, gate: Option<&Tensor>) -> Result<Tensor> {
        let y = match activation {
            Activation::Gelu => self.gelu(&x)?,
            Activation::TanhGelu => x.gelu()?,
            Activation::Silu => x.silu()?,
            Activation::Tanh => x.tanh()?,
        };
        Ok(match gate {
            Some(gate) => y.mul(gate)?,
            None => y,
        })
    }

    fn normalize(
        &self,
        x: &Tensor,
        scale: &Tensor,
        shift: Option<&Tensor>,
        epsilon: f32,
    ) -> Result<Tensor> {
        let shape = x.shape();
        let x = x.reshape(((), scale.elem_count()))?;
        let centred = match shift {
            Some(_) => x.broadcast_sub(&x.mean_keepdim(1)?)?,
            None => x.clone(),
        };
        let variance = centred.sqr()?.mean_keepdim(1)?;
        let inverse_spread = (variance + f64::from(epsilon))?.sqrt()?.recip()?;
        let scaled = centred
            .broadcast_mul(&inverse_spread)?
            .broadcast_mul(scale)?;
        let shifted = match shift {
            Some(shift) => scaled.broadcast_add(shift)?,
            None => scaled,
        };
        Ok(shifted.reshape(shape)?)
    }

    fn rotate(&self, x: Tensor, head_size: usize, cos: &Tensor, sin: &Tensor) -> Result<Tensor> {
        let (rows, half) = cos.dims2()?;
        let heads = x.reshape((rows, (), head_size))?;
        let first = heads.narrow(2, 0, half)?;
        let second = heads.narrow(2, half, half)?;
        let cos = cos.unsqueeze(1)?;
        let sin = sin.unsqueeze(1)?;
        let mut parts = vec![
            (first.broadcast_mul(&cos)? - second.broadcast_mul(&sin)?)?,
            (second.broadcast_mul(&cos)? + first.broadcast_mul(&sin)?)?,
        ];
        if 2 * half < head_size {
            parts.push(heads.narrow(2, 2 * half, head_size - 2 * half)?);
        }
        Ok(Tensor::cat(&parts, 2)?.reshape(x.shape())?)
    }

    fn attend(
        &self,
        state: &mut M::State<'_>,
        layer: usize,
        heads: Heads,
        queries_keys_values: [&Tensor; 3],
    ) -> Result<Tensor> {
        self.mix(state, layer, heads, queries_keys_values)
    }

    fn dropout(&self, x: Tensor) -> Result<Tensor> {
        self.drop_out(x)
    }
}
