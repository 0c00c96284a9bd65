//! candle for training: weights whose operations record what is needed for gradients.

use std::cell::RefCell;

use candle_core::{Device, Shape, Tensor, Var};

use super::segment_attention::SegmentAttention;
use super::{Mode, add_bias, fused, table_rows};
use crate::backend::Heads;
use crate::checkpoint::Stored;
use crate::{Result, Token};

pub(crate) const WORD_EMBEDDINGS: &str = "embeddings.word_embeddings.weight";

/// The share of values that dropout zeroes.
#[derive(Clone, Copy, Default)]
pub(crate) struct DropoutRates {
    pub hidden: f32,
    pub attention: f32,
}

pub(crate) struct Learning {
    pub device: Device,
    /// Whether to use our own operations, which only a CPU can run, in place of candle's.
    pub is_fused: bool,
    /// Every weight that was loaded, under its name in the checkpoint.
    pub parameters: RefCell<Vec<(String, Var)>>,
    /// The rows of the word embeddings that are loaded, ascending; tokens must be renumbered to
    /// match. Other rows would get no gradient, yet cost a third of every step.
    pub vocabulary: Vec<Token>,
    pub dropout_rates: DropoutRates,
    /// The source of dropout masks, which is there only during a training step. candle's own
    /// generator cannot be seeded on a CPU.
    pub random: RefCell<Option<fastrand::Rng>>,
}

impl Learning {
    pub fn parameter(
        &self,
        name: &str,
        values: Vec<f32>,
        shape: impl Into<Shape>,
    ) -> Result<Tensor> {
        let variable = Var::from_vec(values, shape, &self.device)?;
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

impl Mode for Learning {
    type Weights = Tensor;
    type State<'a> = SegmentAttention;

    fn device(&self) -> &Device {
        &self.device
    }

    fn load_matrix(&self, name: &str, stored: Stored) -> Result<Tensor> {
        let values = if name == WORD_EMBEDDINGS {
            table_rows(&stored, &self.vocabulary)
        } else {
            stored.to_f32()
        };
        let shape = (values.len() / stored.columns, stored.columns);
        self.parameter(name, values, shape)
    }

    fn load_vector(&self, name: &str, stored: Stored) -> Result<Tensor> {
        self.parameter(name, stored.to_f32(), stored.rows * stored.columns)
    }

    fn look_up(&self, table: &Tensor, rows: &[u32]) -> Result<Tensor> {
        Ok(table.index_select(&Tensor::new(rows, &self.device)?, 0)?)
    }

    fn project(&self, x: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
        let x = x.contiguous()?;
        match bias {
            Some(bias) if self.is_fused => Ok(x.apply_op3(weight, bias, fused::Linear)?),
            _ => add_bias(x.matmul(&weight.t()?)?, bias),
        }
    }

    fn mix(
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

    fn gelu(&self, x: &Tensor) -> Result<Tensor> {
        Ok(if self.is_fused {
            x.contiguous()?.apply_op1(fused::Gelu)?
        } else {
            x.gelu_erf()?
        })
    }

    fn drop_out(&self, x: Tensor) -> Result<Tensor> {
        self.drop_share(x, self.dropout_rates.hidden)
    }
}
