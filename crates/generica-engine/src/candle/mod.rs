//! The candle back end, whose operations record what is needed for gradients.

mod attention;
mod fused;
mod optimizer;
mod store;
#[cfg(test)]
mod tests;
mod tuner;

use std::cell::RefCell;

use candle_core::{D, Device, Shape, Tensor, Var};

use self::attention::SegmentAttention;
pub use self::tuner::FineTuner;
use crate::backend::{Activation, Backend, Heads};
use crate::checkpoint::Stored;
use crate::{EngineError, Result, Token};

const WORD_EMBEDDINGS: &str = "embeddings.word_embeddings.weight";

impl From<candle_core::Error> for EngineError {
    fn from(cause: candle_core::Error) -> Self {
        Self::Backend(format!("candle failed: {cause}"))
    }
}

/// The share of values that dropout zeroes.
#[derive(Clone, Copy, Default)]
struct DropoutRates {
    hidden: f32,
    attention: f32,
}

#[derive(Default)]
struct Candle {
    /// Every weight that was loaded, under its name in the checkpoint.
    parameters: RefCell<Vec<(String, Var)>>,
    /// The rows of the word embeddings that are loaded, ascending; tokens must be renumbered to
    /// match. Other rows would get no gradient, yet cost a third of every step.
    vocabulary: Vec<Token>,
    dropout_rates: DropoutRates,
    /// The source of dropout masks, which is there only during a training step. candle's own
    /// generator cannot be seeded on a CPU.
    random: RefCell<Option<fastrand::Rng>>,
}

impl Candle {
    fn parameter(&self, name: &str, values: Vec<f32>, shape: impl Into<Shape>) -> Result<Tensor> {
        let variable = Var::from_vec(values, shape, &Device::Cpu)?;
        let tensor = variable.as_tensor().clone();
        self.parameters.borrow_mut().push((name.into(), variable));
        Ok(tensor)
    }

    fn drop_share(&self, x: Tensor, rate: f32) -> Result<Tensor> {
        let mut random = self.random.borrow_mut();
        let Some(random) = random.as_mut().filter(|_| rate > 0.0) else {
            return Ok(x);
        };
        let kept = 1.0 / (1.0 - rate);
        let mask = (0..x.elem_count()).map(|_| f32::from(random.f32() >= rate) * kept);
        Ok(x.mul(&Tensor::from_vec(mask.collect(), x.shape(), x.device())?)?)
    }
}

fn indices(values: impl IntoIterator<Item = usize>) -> Result<Tensor> {
    let values = values.into_iter().map(|value| value as u32);
    Ok(Tensor::from_iter(values, &Device::Cpu)?)
}

/// Along the last dimension, from steps that all pass gradients on.
fn log_softmax(x: &Tensor) -> Result<Tensor> {
    let shifted = x.broadcast_sub(&x.detach().max_keepdim(D::Minus1)?)?;
    Ok(shifted.broadcast_sub(&shifted.exp()?.sum_keepdim(D::Minus1)?.log()?)?)
}

impl Backend for Candle {
    type Tensor = Tensor;
    type Matrix = Tensor;
    type Vector = Tensor;
    type Attention<'a> = SegmentAttention;

    fn matrix(&self, name: &str, stored: Stored) -> Result<Tensor> {
        let values = if name == WORD_EMBEDDINGS {
            let row = |&token: &Token| {
                stored
                    .slice_rows(token as usize..token as usize + 1)
                    .to_f32()
            };
            self.vocabulary.iter().flat_map(row).collect()
        } else {
            stored.to_f32()
        };
        let shape = (values.len() / stored.columns, stored.columns);
        self.parameter(name, values, shape)
    }

    fn vector(&self, name: &str, stored: Stored) -> Result<Tensor> {
        self.parameter(name, stored.to_f32(), stored.rows * stored.columns)
    }

    fn tensor(&self, values: &[f32], features: usize) -> Result<Tensor> {
        let shape = (values.len() / features, features);
        Ok(Tensor::from_slice(values, shape, &Device::Cpu)?)
    }

    fn values(&self, x: &Tensor) -> Result<Vec<f32>> {
        Ok(x.flatten_all()?.to_vec1()?)
    }

    fn embed(&self, table: &Tensor, rows: &[u32]) -> Result<Tensor> {
        Ok(table.index_select(&Tensor::new(rows, table.device())?, 0)?)
    }

    fn select(&self, x: &Tensor, rows: &[usize]) -> Result<Tensor> {
        Ok(x.index_select(&indices(rows.iter().copied())?, 0)?)
    }

    fn linear(&self, x: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
        Ok(match bias {
            Some(bias) => x.contiguous()?.apply_op3(weight, bias, fused::Linear)?,
            None => x.matmul(&weight.t()?)?,
        })
    }

    fn add(&self, x: Tensor, y: &Tensor) -> Result<Tensor> {
        Ok(x.add(y)?)
    }

    fn add_to_rows(
        &self,
        x: Tensor,
        rows: &[usize],
        weights: &[f32],
        y: &Tensor,
    ) -> Result<Tensor> {
        let indices = Tensor::from_iter(rows.iter().map(|&row| row as u32), x.device())?;
        Ok(x.index_add(&indices, &y.broadcast_mul(&self.tensor(weights, 1)?)?, 0)?)
    }

    fn activate(&self, x: Tensor, activation: Activation, gate: Option<&Tensor>) -> Result<Tensor> {
        let y = match activation {
            Activation::Gelu => x.contiguous()?.apply_op1(fused::Gelu)?,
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
        let (shape, x) = (x.shape(), x.reshape(((), scale.elem_count()))?);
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
        let (first, second) = (heads.narrow(2, 0, half)?, heads.narrow(2, half, half)?);
        let (cos, sin) = (cos.unsqueeze(1)?, sin.unsqueeze(1)?);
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
        state: &mut SegmentAttention,
        layer: usize,
        heads: Heads,
        queries_keys_values: [&Tensor; 3],
    ) -> Result<Tensor> {
        state.attend(layer, heads, queries_keys_values, |weights| {
            self.drop_share(weights, self.dropout_rates.attention)
        })
    }

    fn dropout(&self, x: Tensor) -> Result<Tensor> {
        self.drop_share(x, self.dropout_rates.hidden)
    }
}
