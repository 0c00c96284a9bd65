//! Splits a matrix product into tasks for the threads.

use std::ops::Range;

use rayon::prelude::*;

use super::Cpu;
use super::kernel::Product;
use super::tiles::{Lanes, Tiles};
use crate::checkpoint::Stored;

/// The most blocks of tokens that share one reading of the weights.
const GROUP_BLOCKS: usize = 12;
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

/// The left side of a product, in the form that the chosen arithmetic reads.
pub(super) struct Multiplicand<'a> {
    cpu: &'a Cpu,
    exact: &'a Tiles,
    #[cfg(target_arch = "x86_64")]
    packed: Option<(super::bf16::Bf16, Tiles)>,
}

impl<'a> Multiplicand<'a> {
    pub fn new(cpu: &'a Cpu, x: &'a Tiles, _weight: &Stored) -> Self {
        #[cfg(target_arch = "x86_64")]
        let packed = {
            let suits =
                x.features.is_multiple_of(2) && _weight.element != crate::checkpoint::Element::F16;
            let fast = cpu.precision == crate::Precision::Fast && suits;
            super::bf16::Bf16::detect()
                .filter(|_| fast)
                .map(|bf16| (bf16, bf16.pack(x)))
        };
        Self {
            cpu,
            exact: x,
            #[cfg(target_arch = "x86_64")]
            packed,
        }
    }

    /// Computes `outputs` for the blocks from `first_block` on, one for each slice of `y`.
    pub fn multiply(
        &self,
        weight: &Stored,
        bias: Option<&[f32]>,
        first_block: usize,
        outputs: Range<usize>,
        y: Vec<&mut [Lanes]>,
    ) {
        #[cfg(target_arch = "x86_64")]
        if let Some((bf16, packed)) = &self.packed {
            let x = &packed.lanes()[first_block * packed.features..];
            return bf16.multiply(Product {
                x,
                steps: packed.features,
                weight,
                bias,
                outputs,
                y,
            });
        }
        let x = &self.exact.lanes()[first_block * self.exact.features..];
        self.cpu.instructions.run(Product {
            x,
            steps: self.exact.features,
            weight,
            bias,
            outputs,
            y,
        });
    }
}

/// `x · weightᵀ + bias`
pub(super) fn linear(cpu: &Cpu, x: &Tiles, weight: &Stored, bias: Option<&[f32]>) -> Tiles {
    assert_eq!(x.features, weight.columns);
    let multiplicand = Multiplicand::new(cpu, x, weight);
    let groups = block_groups(x.block_count());
    // Several tasks for each thread, so that a slow core holds nobody up.
    let parts = (4 * rayon::current_num_threads()).div_ceil(groups.len().max(1));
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
        .for_each(|(first_block, outputs, targets)| {
            multiplicand.multiply(weight, bias, first_block, outputs, targets);
        });
    y
}
