//! AdamW (Loshchilov and Hutter 2019) with gradient clipping, in one pass over each weight.
//!
//! candle-nn's takes a dozen passes, and hides the moments that a checkpoint must hold.

use std::cell::RefCell;

use candle_core::backprop::GradStore;
use candle_core::{CpuStorage, InplaceOp2, Layout, Result, Var, bail};
use rayon::prelude::*;

use super::fused::{self, TASK_VALUES};

const BETAS: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;
const WEIGHT_DECAY: f32 = 0.01;
const LONGEST_GRADIENT: f32 = 1.0;

pub(super) struct AdamW {
    pub steps: u64,
    /// For each parameter, the running means of its gradient and of the gradient's square.
    pub moments: Vec<[Vec<f32>; 2]>,
}

impl AdamW {
    pub fn new(parameters: &[(String, Var)]) -> Self {
        let zeros = |(_, variable): &(_, Var)| [(); 2].map(|()| vec![0.0; variable.elem_count()]);
        Self {
            steps: 0,
            moments: parameters.iter().map(zeros).collect(),
        }
    }

    pub fn step(
        &mut self,
        parameters: &[(String, Var)],
        gradients: &GradStore,
        rate: f32,
    ) -> Result<()> {
        let (mut found, mut squared_length) = (Vec::new(), 0.0);
        for (name, variable) in parameters {
            // Some of candle's operations drop gradients silently.
            let Some(gradient) = gradients.get(variable) else {
                bail!("no gradient reached {name}")
            };
            squared_length += fused::read(gradient, sum_of_squares)?;
            found.push(gradient);
        }
        self.steps += 1;
        for (((name, variable), gradient), moments) in
            parameters.iter().zip(found).zip(&mut self.moments)
        {
            // Embeddings are spared so that a row's fate does not depend on whether it was loaded.
            let decays = variable.rank() == 2 && !name.starts_with("embeddings.");
            let update = Update {
                moments: RefCell::new(moments),
                clip: (LONGEST_GRADIENT / squared_length.sqrt()).min(1.0),
                corrections: BETAS.map(|beta| 1.0 / (1.0 - beta.powf(self.steps as f32))),
                kept: 1.0 - f32::from(decays) * rate * WEIGHT_DECAY,
                rate,
            };
            variable.inplace_op2(&gradient.contiguous()?, &update)?;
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

struct Update<'a> {
    moments: RefCell<&'a mut [Vec<f32>; 2]>,
    clip: f32,
    /// Undo the moments' bias towards their starting value of zero.
    corrections: [f32; 2],
    /// What weight decay leaves of a weight.
    kept: f32,
    rate: f32,
}

impl InplaceOp2 for Update<'_> {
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
        let Self {
            clip,
            corrections,
            kept,
            rate,
            ..
        } = *self;
        let mut moments = self.moments.borrow_mut();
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
