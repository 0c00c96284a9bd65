//! The inner loops of the matrix product.
//!
//! Tokens fill the vector lanes and weights are broadcast, so weights need no packing: a panel of
//! a few rows is widened straight from the mapped file while the next is prefetched.

use std::cell::RefCell;
use std::ops::Range;

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::Instructions;
use super::tiles::{LANES, Lanes};
use crate::checkpoint::Stored;

/// The most steps along the inputs that one panel holds.
const PANEL_DEPTH: usize = 2048;
/// A line more than the depth, so that a panel's rows fall in different cache sets.
const PANEL_STRIDE: usize = PANEL_DEPTH + LANES;
const MOST_PANEL_ROWS: usize = 8;
/// Activations that are reused from the second-level cache, in lines: 576 KiB.
const CACHED_LINES: usize = 9216;

thread_local! {
    static PANEL: RefCell<Vec<Lanes>> = RefCell::new(vec![Lanes::default(); MOST_PANEL_ROWS * PANEL_STRIDE / LANES]);
}

/// One thread's share of `y = x · weightᵀ + bias`.
pub(super) struct Product<'a, 'b> {
    /// `[blocks, steps]`. A step is one input, or a pair of them for 16-bit products.
    pub x: &'a [Lanes],
    pub steps: usize,
    pub weight: &'a Stored,
    pub bias: Option<&'a [f32]>,
    /// The rows of `weight` to use.
    pub outputs: Range<usize>,
    /// For each block of `x`, its `outputs.len()` results.
    pub y: &'a mut [&'b mut [Lanes]],
}

/// A way to multiply and add. Vectors are kept in memory as `f32` words, whatever they hold.
pub(super) trait Arithmetic: Copy {
    type Vector: Copy;
    /// Inputs consumed by one step.
    const INPUTS_PER_STEP: usize;
    fn width(self) -> usize;
    fn splat(self, word: f32) -> Self::Vector;
    /// # Safety
    /// `words` must be readable for `width()` words.
    unsafe fn load(self, words: *const f32) -> Self::Vector;
    fn store(self, vector: Self::Vector, words: &mut [f32]);
    fn multiply_add(self, x: Self::Vector, weight: Self::Vector, sum: Self::Vector)
    -> Self::Vector;
    /// Converts `inputs` of a `row` of weights into one word for each step.
    fn fill(self, weight: &Stored, row: usize, inputs: Range<usize>, words: &mut [f32]);
}

#[derive(Clone, Copy)]
struct Exact<I>(I, Instructions);

impl<I: Isa> Arithmetic for Exact<I> {
    type Vector = I::F32;
    const INPUTS_PER_STEP: usize = 1;

    #[inline(always)]
    fn width(self) -> usize {
        self.0.f32().len()
    }
    #[inline(always)]
    fn splat(self, word: f32) -> I::F32 {
        self.0.f32().splat(word)
    }
    #[inline(always)]
    unsafe fn load(self, words: *const f32) -> I::F32 {
        // SAFETY: passed on to the caller.
        unsafe { self.0.f32().load_ptr(words) }
    }
    #[inline(always)]
    fn store(self, vector: I::F32, words: &mut [f32]) {
        self.0.f32().store(vector, words);
    }
    #[inline(always)]
    fn multiply_add(self, x: I::F32, weight: I::F32, sum: I::F32) -> I::F32 {
        self.0.f32().mul_add(x, weight, sum)
    }
    #[inline(always)]
    fn fill(self, weight: &Stored, row: usize, inputs: Range<usize>, words: &mut [f32]) {
        self.1
            .widen(weight.element, weight.part(row, inputs), words);
    }
}

/// A product in f32.
pub(super) struct ExactProduct<'a, 'b>(pub Product<'a, 'b>, pub Instructions);

impl SimdOp for ExactProduct<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let product = self.0;
        let exact = Exact(isa, self.1);
        // Each shape fills the register file: rows × vectors sums, the vectors, and one weight.
        if const { size_of::<I::F32>() == 64 } {
            product.run_wide(exact);
        } else if const { size_of::<I::F32>() == 32 } {
            product.run_narrow::<_, 2>(exact);
        } else {
            product.run_narrow::<_, 4>(exact);
        }
    }
}

/// A few rows of weights, ready to be broadcast.
struct Panel<'a> {
    words: &'a [f32],
    /// Its rows, counted from the product's first output.
    rows: Range<usize>,
    steps: Range<usize>,
    /// Where the next panel's stored weights start. Only ever prefetched.
    next: *const u8,
}

/// Runs `$tiles` on each panel. A closure would not be compiled with the caller's vector instructions.
macro_rules! for_each_panel {
    ($product:ident, $arithmetic:ident, $rows:expr, |$panel:ident| $tiles:block) => {{
        let mut buffer = PANEL.take();
        let words = Lanes::flat(&mut buffer);
        let weight = $product.weight;
        // A panel holds whole blocks of stored weights, and whole runs of the inner loop.
        let unit = (weight.element.block().0 / A::INPUTS_PER_STEP).max(LANES);
        let deepest = (CACHED_LINES / $product.y.len()).clamp(unit, PANEL_DEPTH);
        let depth = $product
            .steps
            .div_ceil($product.steps.div_ceil(deepest))
            .next_multiple_of(unit);
        for first_step in (0..$product.steps).step_by(depth) {
            let steps = first_step..$product.steps.min(first_step + depth);
            let inputs = steps.start * A::INPUTS_PER_STEP..steps.end * A::INPUTS_PER_STEP;
            for first_row in (0..$product.outputs.len()).step_by($rows) {
                let rows = first_row..$product.outputs.len().min(first_row + $rows);
                let first_output = $product.outputs.start + first_row;
                for row in 0..rows.len() {
                    let words = &mut words[row * PANEL_STRIDE..][..steps.len()];
                    $arithmetic.fill(weight, first_output + row, inputs.clone(), words);
                }
                let next = weight
                    .part(first_output, inputs.clone())
                    .as_ptr()
                    .wrapping_add($rows * weight.row_bytes());
                let $panel = Panel {
                    words,
                    rows,
                    steps: steps.clone(),
                    next,
                };
                $tiles
            }
        }
        PANEL.set(buffer);
    }};
}

impl Product<'_, '_> {
    /// For vectors as wide as a block: up to three blocks at a time.
    #[inline(always)]
    pub fn run_wide<A: Arithmetic>(mut self, arithmetic: A) {
        for_each_panel!(self, arithmetic, 8, |panel| {
            let mut block = 0;
            while block < self.y.len() {
                block += match self.y.len() - block {
                    1 => self.tile::<A, 8, 1>(arithmetic, &panel, block),
                    2 | 4 => self.tile::<A, 8, 2>(arithmetic, &panel, block),
                    _ => self.tile::<A, 8, 3>(arithmetic, &panel, block),
                };
            }
        });
    }

    /// For `VECTORS` vectors to a block: one block at a time.
    #[inline(always)]
    pub fn run_narrow<A: Arithmetic, const VECTORS: usize>(mut self, arithmetic: A) {
        for_each_panel!(self, arithmetic, 6, |panel| {
            for block in 0..self.y.len() {
                self.tile::<A, 6, VECTORS>(arithmetic, &panel, block);
            }
        });
    }

    /// Adds the panel's share to `VECTORS` vectors of tokens, and returns how many blocks they cover.
    /// Every sum runs over its inputs in order, so the result does not depend on the tiling.
    #[inline(always)]
    #[allow(
        clippy::needless_range_loop,
        reason = "constant index ranges keep the sums in registers"
    )]
    fn tile<A: Arithmetic, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        arithmetic: A,
        panel: &Panel<'_>,
        first_block: usize,
    ) -> usize {
        let width = arithmetic.width();
        let place = |vector: usize| (first_block + vector * width / LANES, vector * width % LANES);
        let depth = panel.steps.len();
        assert!(depth <= PANEL_DEPTH && panel.words.len() >= ROWS * PANEL_STRIDE);

        let mut inputs = [std::ptr::null::<f32>(); VECTORS];
        let mut sums = [[arithmetic.splat(0.0); VECTORS]; ROWS];
        for vector in 0..VECTORS {
            let (block, lane) = place(vector);
            inputs[vector] = self.x[block * self.steps..][panel.steps.clone()]
                .as_ptr()
                .cast::<f32>()
                .wrapping_add(lane);
            for row in 0..ROWS {
                // A short last panel repeats its final row here, and discards the extra sums below.
                let output = (panel.rows.start + row).min(panel.rows.end - 1);
                if panel.steps.start > 0 {
                    // SAFETY: `lane + width <= LANES`.
                    sums[row][vector] =
                        unsafe { arithmetic.load(self.y[block][output].0[lane..].as_ptr()) };
                } else if let Some(bias) = self.bias {
                    sums[row][vector] = arithmetic.splat(bias[self.outputs.start + output]);
                }
            }
        }

        let row_bytes = self.weight.row_bytes();
        let run_bytes = self.weight.element.bytes(LANES * A::INPUTS_PER_STEP);
        let weights = panel.words.as_ptr();
        for first_step in (0..depth).step_by(LANES) {
            for row in 0..ROWS {
                prefetch(
                    panel
                        .next
                        .wrapping_add(row * row_bytes + first_step / LANES * run_bytes),
                );
            }
            for step in first_step..depth.min(first_step + LANES) {
                let mut x = [arithmetic.splat(0.0); VECTORS];
                for vector in 0..VECTORS {
                    // SAFETY: `inputs` were sliced to `depth` lines above.
                    x[vector] = unsafe { arithmetic.load(inputs[vector].add(step * LANES)) };
                }
                for row in 0..ROWS {
                    // SAFETY: the panel's size was asserted above.
                    let weight =
                        arithmetic.splat(unsafe { *weights.add(row * PANEL_STRIDE + step) });
                    for vector in 0..VECTORS {
                        sums[row][vector] =
                            arithmetic.multiply_add(x[vector], weight, sums[row][vector]);
                    }
                }
            }
        }

        for vector in 0..VECTORS {
            let (block, lane) = place(vector);
            let y = &mut self.y[block][panel.rows.clone()];
            for row in 0..ROWS {
                if let Some(output) = y.get_mut(row) {
                    arithmetic.store(sums[row][vector], &mut output.0[lane..]);
                }
            }
        }
        VECTORS * width / LANES
    }
}

#[inline(always)]
pub(super) fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: prefetching never faults, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}
