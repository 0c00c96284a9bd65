//! The tuned CPU back end.
//!
//! Vector lanes hold different tokens and every sum runs in a fixed order, so a token's result is
//! the same to the bit whatever else is in the pass and however many threads run it.

mod attention;
mod head;
mod int8;
#[cfg(target_arch = "x86_64")]
mod integer;
mod kernel;
mod linear;
#[cfg(feature = "testing")]
pub(crate) mod peak;
mod pointwise;
mod simd;
mod tiles;
mod weights;

use std::sync::Arc;

use rayon::prelude::*;

pub(crate) use self::attention::{KeyValueCache, PassAttention};
pub(crate) use self::head::{Asked, predict};
pub(crate) use self::simd::Instructions;
pub(crate) use self::tiles::Tiles;
pub(crate) use self::weights::Weights;
use crate::backend::{Activation, Backend, Heads};
use crate::checkpoint::Stored;
use crate::disk_cache::Shelf;
use crate::{Precision, Result};

/// Lines in one task of an element-wise operation: 64 KiB.
const TASK_LINES: usize = 1024;

#[derive(Clone)]
pub(crate) struct Cpu {
    instructions: Instructions,
    pub precision: Precision,
    rounder: Arc<int8::Rounder>,
    survey: Option<Arc<int8::Survey>>,
}

impl Cpu {
    pub fn new(instructions: Instructions) -> Self {
        Self {
            instructions,
            precision: Precision::Exact,
            rounder: Arc::default(),
            survey: None,
        }
    }

    pub fn instructions(&self) -> Instructions {
        self.instructions
    }

    /// The same back end, for loading one model.
    pub fn for_model(&self, shelf: Option<Shelf>) -> Self {
        Self {
            rounder: Arc::new(int8::Rounder::new(shelf)),
            ..self.clone()
        }
    }

    /// 8-bit products must know how large their inputs usually are. If they do not yet, `read` is
    /// given an exact back end to read a text on.
    pub fn calibrate(&self, read: impl FnOnce(Self) -> Result<()>) -> Result<()> {
        if self.precision != Precision::Int8 {
            return Ok(());
        }
        self.rounder.learn_inputs(|| {
            let survey = Arc::<int8::Survey>::default();
            read(Self {
                survey: Some(survey.clone()),
                ..self.with(Precision::Exact)
            })?;
            Ok(survey.take())
        })
    }

    /// The same back end at `precision`, or exact if it has nothing faster.
    pub fn with(&self, precision: Precision) -> Self {
        let is_at_hand = match precision {
            Precision::Fast => self.instructions.has_integer_products(),
            Precision::Int8 => int8::Kernel::of(self.instructions).is_some(),
            _ => false,
        };
        let precision = if is_at_hand {
            precision
        } else {
            Precision::Exact
        };
        Self {
            precision,
            ..self.clone()
        }
    }
}

impl Backend for Cpu {
    type Tensor = Tiles;
    type Matrix = Weights;
    type Vector = Vec<f32>;
    type Attention<'a> = PassAttention<'a>;

    fn matrix(&self, _name: &str, stored: Stored) -> Result<Weights> {
        Ok(Weights::new(stored, self.rounder.next_number()))
    }

    fn balance(&self, matrix: &mut Weights, norm_scale: &Vec<f32>) {
        matrix.balance_against(norm_scale);
    }

    fn vector(&self, _name: &str, stored: Stored) -> Result<Vec<f32>> {
        Ok(stored.to_f32())
    }

    fn tensor(&self, values: &[f32], features: usize) -> Result<Tiles> {
        Ok(Tiles::from_rows(values.len() / features, features, |row| {
            values[row * features..].iter().copied()
        }))
    }

    fn values(&self, x: &Tiles) -> Result<Vec<f32>> {
        Ok((0..x.rows).flat_map(|row| x.row(row)).collect())
    }

    fn embed(&self, table: &Weights, indices: &[u32]) -> Result<Tiles> {
        let table = &table.stored;
        let row = |row: usize| {
            table
                .slice_rows(indices[row] as usize..indices[row] as usize + 1)
                .to_f32()
        };
        Ok(Tiles::from_rows(indices.len(), table.columns, row))
    }

    fn select(&self, x: &Tiles, rows: &[usize]) -> Result<Tiles> {
        Ok(Tiles::from_rows(rows.len(), x.features, |row| {
            x.row(rows[row])
        }))
    }

    fn linear(&self, x: &Tiles, weight: &Weights, bias: Option<&Vec<f32>>) -> Result<Tiles> {
        linear::linear(self, x, weight, bias.map(Vec::as_slice))
    }

    fn add(&self, mut x: Tiles, y: &Tiles) -> Result<Tiles> {
        let tasks = x
            .lanes_mut()
            .par_chunks_mut(TASK_LINES)
            .zip(y.lanes().par_chunks(TASK_LINES));
        tasks.for_each(|(x, y)| self.instructions.run(pointwise::Add { x, y }));
        Ok(x)
    }

    fn times(&self, mut x: Tiles, factor: f32) -> Result<Tiles> {
        for value in tiles::Lanes::flat(x.lanes_mut()) {
            *value *= factor;
        }
        Ok(x)
    }

    fn add_to_rows(
        &self,
        mut x: Tiles,
        rows: &[usize],
        weights: &[f32],
        y: &Tiles,
    ) -> Result<Tiles> {
        for (index, (&row, weight)) in rows.iter().zip(weights).enumerate() {
            x.row_mut(row)
                .zip(y.row(index))
                .for_each(|(sum, value)| *sum += weight * value);
        }
        Ok(x)
    }

    fn activate(
        &self,
        mut x: Tiles,
        activation: Activation,
        gate: Option<&Tiles>,
    ) -> Result<Tiles> {
        x.lanes_mut()
            .par_chunks_mut(TASK_LINES)
            .enumerate()
            .for_each(|(task, x)| {
                let gate = gate.map(|gate| &gate.lanes()[task * TASK_LINES..]);
                self.instructions.run(pointwise::Activate {
                    x,
                    activation,
                    gate,
                });
            });
        Ok(x)
    }

    fn normalize(
        &self,
        x: &Tiles,
        scale: &Vec<f32>,
        shift: Option<&Vec<f32>>,
        epsilon: f32,
    ) -> Result<Tiles> {
        let mut y = Tiles::scratch(x.rows, x.features);
        let shift = shift.map(Vec::as_slice);
        y.blocks_mut().enumerate().for_each(|(block, y)| {
            for (x, y) in x
                .block(block)
                .chunks(scale.len())
                .zip(y.chunks_mut(scale.len()))
            {
                self.instructions.run(pointwise::Normalize {
                    x,
                    y,
                    scale,
                    shift,
                    epsilon,
                });
            }
        });
        Ok(y)
    }

    fn rotate(&self, mut x: Tiles, head_size: usize, cos: &Tiles, sin: &Tiles) -> Result<Tiles> {
        x.blocks_mut().enumerate().for_each(|(block, x)| {
            self.instructions.run(pointwise::Rotate {
                x,
                head_size,
                cos: cos.block(block),
                sin: sin.block(block),
            });
        });
        Ok(x)
    }

    fn attend(
        &self,
        state: &mut PassAttention<'_>,
        layer: usize,
        heads: Heads,
        queries_keys_values: [&Tiles; 3],
    ) -> Result<Tiles> {
        state.attend(self, layer, heads, queries_keys_values)
    }
}
