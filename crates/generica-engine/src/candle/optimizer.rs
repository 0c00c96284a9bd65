//! AdamW (Loshchilov and Hutter 2019) with gradient clipping; on a CPU, in one pass over each weight.
//!
//! candle-nn's takes a dozen passes, and hides the moments that a checkpoint must hold.

use std::borrow::Cow;
use std::cell::RefCell;

use candle_core::backprop::GradStore;
use candle_core::{CpuStorage, InplaceOp2, Layout, Result, Tensor, Var, bail};
use rayon::prelude::*;

use super::fused::{self, TASK_VALUES};

const BETAS: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;
const WEIGHT_DECAY: f32 = 0.01;
const LONGEST_GRADIENT: f32 = 1.0;

pub(crate) struct AdamW {
    pub steps: u64,
    pub moments: Vec<Moments>,
}

/// The running means of one parameter's gradient and of the gradient's square.
pub(crate) enum Moments {
    /// For the fused update, on a CPU.
    Plain([Vec<f32>; 2]),
    /// For candle's own operations, on any device.
    Tensors([Tensor; 2]),
}

impl Moments {
    pub fn new(variable: &Var, values: [Vec<f32>; 2], is_fused: bool) -> Result<Self> {
        if is_fused {
            return Ok(Self::Plain(values));
        }
        let [means, squares] =
            values.map(|values| Tensor::from_vec(values, variable.shape(), variable.device()));
        Ok(Self::Tensors([means?, squares?]))
    }

    pub fn values(&self) -> Result<[Cow<'_, [f32]>; 2]> {
        let fetch = |tensor: &Tensor| tensor.flatten_all()?.to_vec1().map(Cow::Owned);
        Ok(match self {
            Self::Plain([means, squares]) => [means.into(), squares.into()],
            Self::Tensors([means, squares]) => [fetch(means)?, fetch(squares)?],
        })
    }
}

impl AdamW {
    pub fn new(parameters: &[(String, Var)], is_fused: bool) -> Result<Self> {
        let zeros = |(_, variable): &(_, Var)| {
            let zeros = [(); 2].map(|()| vec![0.0; variable.elem_count()]);
            Moments::new(variable, zeros, is_fused)
        };
        Ok(Self {
            steps: 0,
            moments: parameters.iter().map(zeros).collect::<Result<_>>()?,
        })
    }

    pub fn step(
        &mut self,
        parameters: &[(String, Var)],
        gradients: &GradStore,
        rate: f32,
    ) -> Result<()> {
        let mut found = Vec::new();
        let mut squared_length = 0.0;
        for ((name, variable), moments) in parameters.iter().zip(&self.moments) {
            // Some of candle's operations drop gradients silently.
            let Some(gradient) = gradients.get(variable) else {
                bail!("no gradient reached {name}")
            };
            squared_length += match moments {
                Moments::Plain(_) => fused::read(gradient, sum_of_squares)?,
                Moments::Tensors(_) => gradient.sqr()?.sum_all()?.to_scalar::<f32>()?,
            };
            found.push(gradient);
        }
        self.steps += 1;
        for (((name, variable), gradient), moments) in
            parameters.iter().zip(found).zip(&mut self.moments)
        {
            // Embeddings are spared so that a row's fate does not depend on whether it was loaded.
            let decays = variable.rank() == 2 && !name.starts_with("embeddings.");
            let update = Update {
                clip: (LONGEST_GRADIENT / squared_length.sqrt()).min(1.0),
                corrections: BETAS.map(|beta| 1.0 / (1.0 - beta.powf(self.steps as f32))),
                kept: 1.0 - f32::from(decays) * rate * WEIGHT_DECAY,
                rate,
            };
            let gradient = gradient.contiguous()?;
            match moments {
                Moments::Plain(moments) => {
                    variable.inplace_op2(&gradient, &Fused(update, RefCell::new(moments)))?;
                }
                Moments::Tensors(moments) => update.apply(variable, &gradient, moments)?,
            }
        }
        Ok(())
    }
}

/// In a fixed order, so that the result does not depend on the threads.
fn sum_of_squares(values: &[f32]) -> f32 {
    let task = |values: &[f32]| values.iter().map(|value| value * value).sum::<f32>();
    let sums: Vec<_> = values.par_chunks(TASK_VALUES).map(task).collect();
    sums.iter().sum()
}

#[derive(Clone, Copy)]
struct Update {
    clip: f32,
    /// Undo the moments' bias towards their starting value of zero.
    corrections: [f32; 2],
    /// What weight decay leaves of a weight.
    kept: f32,
    rate: f32,
}

impl Update {
    fn apply(self, variable: &Var, gradient: &Tensor, moments: &mut [Tensor; 2]) -> Result<()> {
        let times = |x: &Tensor, factor: f32| x * f64::from(factor);
        let [mean, square] = moments;
        let gradient = times(&gradient.detach(), self.clip)?;
        *mean = (times(mean, BETAS[0])? + times(&gradient, 1.0 - BETAS[0])?)?;
        *square = (times(square, BETAS[1])? + times(&gradient.sqr()?, 1.0 - BETAS[1])?)?;
        let spread = (times(square, self.corrections[1])?.sqrt()? + f64::from(EPSILON))?;
        let change = (times(mean, self.rate * self.corrections[0])? / spread)?;
        variable.set(&(times(&variable.detach(), self.kept)? - change)?)
    }
}

struct Fused<'a>(Update, RefCell<&'a mut [Vec<f32>; 2]>);

impl InplaceOp2 for Fused<'_> {
    fn name(&self) -> &'static str {
        "adamw"
    }

    fn cpu_fwd(
        &self,
        weights: &mut CpuStorage,
        _whole: &Layout,
        gradient: &CpuStorage,
        layout: &Layout,
    ) -> Result<()> {
        let CpuStorage::F32(weights) = weights else {
            bail!("training needs 32-bit floats")
        };
        let Update {
            clip,
            corrections,
            kept,
            rate,
        } = self.0;
        let mut moments = self.1.borrow_mut();
        let [means, squares] = &mut **moments;
        let tasks = (
            weights.par_chunks_mut(TASK_VALUES),
            fused::values(gradient, layout)?.par_chunks(TASK_VALUES),
            means.par_chunks_mut(TASK_VALUES),
            squares.par_chunks_mut(TASK_VALUES),
        );
        tasks
            .into_par_iter()
            .for_each(move |(weights, gradient, means, squares)| {
                for (((weight, gradient), mean), square) in
                    weights.iter_mut().zip(gradient).zip(means).zip(squares)
                {
                    let gradient = gradient * clip;
                    *mean = BETAS[0] * *mean + (1.0 - BETAS[0]) * gradient;
                    *square = BETAS[1] * *square + (1.0 - BETAS[1]) * gradient * gradient;
                    let spread = (*square * corrections[1]).sqrt() + EPSILON;
                    *weight = *weight * kept - rate * *mean * corrections[0] / spread;
                }
            });
        Ok(())
    }
}
