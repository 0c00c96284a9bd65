//! Splits a matrix product into tasks for the threads.

use std::ops::Range;

use rayon::prelude::*;

use super::kernel::{ExactProduct, Product};
use super::tiles::{Lanes, Tiles};
use super::{Cpu, Instructions, Weights, int8};
use crate::checkpoint::Stored;
use crate::{Precision, Result};

/// The most blocks of tokens that share one reading of the weights.
const GROUP_BLOCKS: usize = 24;
/// A multiple of every kernel's panel height.
pub(super) const OUTPUT_UNIT: usize = 24;
const MOST_TASK_OUTPUTS: usize = 32 * OUTPUT_UNIT;

/// `0..blocks` in groups of nearly equal size, each a whole number of three-block tiles but the last.
pub(super) fn block_groups(blocks: usize) -> Vec<Range<usize>> {
    let size = blocks
        .div_ceil(blocks.div_ceil(GROUP_BLOCKS).max(1))
        .max(1)
        .next_multiple_of(3);
    (0..blocks)
        .step_by(size)
        .map(|start| start..blocks.min(start + size))
        .collect()
}

/// The two sides of a product, in the form that the chosen arithmetic reads.
pub(super) enum Factors<'a> {
    Exact(Instructions, &'a Tiles, &'a Stored),
    #[cfg(target_arch = "x86_64")]
    Integers(super::integer::Rounded<'a>),
    Bytes(int8::Rounded<'a>),
}

impl<'a> Factors<'a> {
    pub fn new(cpu: &Cpu, x: &'a Tiles, weights: &'a Weights) -> Result<Self> {
        assert_eq!(x.features, weights.stored.columns);
        #[cfg(feature = "testing")]
        super::peak::count_multiply_adds(x.rows * x.features * weights.stored.rows);
        if let Some(survey) = &cpu.survey {
            survey.note(weights.number, x);
        }
        if let (Precision::Int8, Some(kernel)) = (cpu.precision, int8::Kernel::of(cpu.instructions))
        {
            return int8::Rounded::new(kernel, cpu, x, weights).map(Self::Bytes);
        }
        #[cfg(target_arch = "x86_64")]
        if cpu.precision == Precision::Fast && x.features.is_multiple_of(2) {
            return Ok(Self::Integers(super::integer::Rounded::new(
                cpu.instructions,
                x,
                weights,
            )));
        }
        Ok(Self::Exact(cpu.instructions, x, &weights.stored))
    }

    /// Computes `outputs` for the blocks from `first_block` on, one for each slice of `y`.
    pub fn multiply(
        &self,
        bias: Option<&[f32]>,
        first_block: usize,
        outputs: Range<usize>,
        y: &mut [&mut [Lanes]],
    ) {
        match self {
            Self::Exact(instructions, x, weight) => instructions.run(ExactProduct(
                Product {
                    x: &x.lanes()[first_block * x.features..],
                    steps: x.features,
                    weight,
                    bias,
                    outputs,
                    y,
                },
                *instructions,
            )),
            #[cfg(target_arch = "x86_64")]
            Self::Integers(rounded) => rounded.multiply(bias, first_block, outputs, y),
            Self::Bytes(rounded) => rounded.multiply(bias, first_block, outputs, y),
        }
    }
}

/// `x · weightᵀ + bias`
pub(super) fn linear(
    cpu: &Cpu,
    x: &Tiles,
    weights: &Weights,
    bias: Option<&[f32]>,
) -> Result<Tiles> {
    let factors = Factors::new(cpu, x, weights)?;
    let weight = &weights.stored;
    let groups = block_groups(x.block_count());
    // Several tasks for each thread, so that a slow core holds nobody up.
    let parts = (8 * rayon::current_num_threads()).div_ceil(groups.len().max(1));
    let task_outputs = weight
        .rows
        .div_ceil(parts)
        .next_multiple_of(OUTPUT_UNIT)
        .min(MOST_TASK_OUTPUTS);

    let mut y = Tiles::scratch(x.rows, weight.rows);
    let mut blocks = y.lanes_mut().chunks_mut(weight.rows);
    let mut tasks = Vec::new();
    for group in groups {
        let mut pieces: Vec<_> = blocks
            .by_ref()
            .take(group.len())
            .map(|block| block.chunks_mut(task_outputs))
            .collect();
        for start in (0..weight.rows).step_by(task_outputs) {
            let targets: Vec<_> = pieces.iter_mut().filter_map(Iterator::next).collect();
            tasks.push((
                group.start,
                start..weight.rows.min(start + task_outputs),
                targets,
            ));
        }
    }
    tasks
        .into_par_iter()
        .with_max_len(1)
        .for_each(|(first_block, outputs, mut targets)| {
            factors.multiply(bias, first_block, outputs, &mut targets);
        });
    Ok(y)
}
