//! Matrix products on 8-bit integers.
//!
//! Both sides are rounded in groups of inputs, each with a unit of its own. AVX2 multiplies bytes
//! twice as fast if their sums stay in 16 bits, so each half of a group is scaled to a length at which,
//! by Cauchy-Schwarz, they must. Every sum of integers is exact, and so the same on any instructions.

mod balance;
mod kernel;
mod round;
mod rounder;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

pub(super) use self::balance::Survey;
pub(super) use self::kernel::Kernel;
use self::kernel::Product;
pub(super) use self::rounder::Rounder;
use super::tiles::{LANES, Lanes, Tiles};
use super::{Cpu, Weights};
use crate::Result;

/// Inputs that share a unit.
const GROUP: usize = 128;
/// A step multiplies four inputs, which fill a 32-bit lane. The first two of every step make up one
/// half of a group, and the last two the other.
const STEPS: usize = GROUP / 4;
/// Rows of weights that are stored, and multiplied, together.
const PANEL_ROWS: usize = 6;
/// Added to every weight, since x86 wants one side unsigned.
const OFFSET: i16 = 64;

/// One group of a panel's weights.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct WeightGroup {
    /// Below 128, or a pair of products could saturate.
    steps: [[[u8; 4]; PANEL_ROWS]; STEPS],
    units: [f32; PANEL_ROWS],
}

/// One group of a block's inputs. Each line is a 32-bit word for each token.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct InputGroup {
    /// Four signed bytes.
    steps: [Lanes; STEPS],
    /// The sum of each half's bytes, in 16 bits, with which [`OFFSET`] is taken out again.
    sums: Lanes,
    units: Lanes,
}

/// Both sides of a product, rounded.
pub(super) struct Rounded<'a> {
    kernel: Kernel,
    /// `[blocks, groups]` of [`InputGroup`].
    inputs: Tiles,
    /// `[panels, groups]`
    weights: &'a [WeightGroup],
    groups: usize,
}

impl<'a> Rounded<'a> {
    pub fn new(kernel: Kernel, cpu: &Cpu, x: &Tiles, weights: &'a Weights) -> Result<Self> {
        let instructions = cpu.instructions;
        let packed = cpu.rounder.packed(instructions, weights)?;
        let groups = x.features.div_ceil(GROUP);
        let mut inputs = Tiles::scratch(
            x.rows,
            groups * size_of::<InputGroup>() / size_of::<Lanes>(),
        );
        inputs
            .blocks_mut()
            .enumerate()
            .for_each(|(block, rounded)| {
                instructions.run(round::Inputs {
                    x: x.block(block),
                    scales: packed.scales,
                    rounded: bytemuck::cast_slice_mut(rounded),
                });
            });
        Ok(Self {
            kernel,
            inputs,
            weights: packed.weights,
            groups,
        })
    }

    /// `outputs` must start at a panel.
    pub fn multiply(
        &self,
        bias: Option<&[f32]>,
        first_block: usize,
        outputs: Range<usize>,
        y: &mut [&mut [Lanes]],
    ) {
        assert!(outputs.start.is_multiple_of(PANEL_ROWS));
        for block in &mut *y {
            for (line, output) in block.iter_mut().zip(outputs.clone()) {
                *line = Lanes([bias.map_or(0.0, |bias| bias[output]); LANES]);
            }
        }
        let inputs: &[InputGroup] = bytemuck::cast_slice(self.inputs.lanes());
        let panels = outputs.start / PANEL_ROWS..outputs.end.div_ceil(PANEL_ROWS);
        self.kernel.run(Product {
            inputs: &inputs[first_block * self.groups..],
            weights: &self.weights[panels.start * self.groups..panels.end * self.groups],
            groups: self.groups,
            tokens: self.inputs.rows - first_block * LANES,
            y,
        });
    }
}
