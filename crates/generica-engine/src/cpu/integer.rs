//! Matrix products on 16-bit integers, of which x86 multiplies two pairs in each 32-bit lane.
//!
//! Each token and each row of weights is scaled to the same length before it is rounded. By
//! Cauchy-Schwarz their dot product then fits 32 bits, so sums are exact and their order is free.

use std::arch::x86_64::*;
use std::cell::Cell;
use std::ops::Range;

use rayon::prelude::*;
use rten_simd::ops::{BitOps, FloatOps, IntOps, NumOps, ToFloat};
use rten_simd::{Isa, Simd, SimdOp};

use super::Instructions;
use super::kernel::{Arithmetic, Product};
use super::pointwise::ROUNDING_SHIFT;
use super::tiles::{LANES, Lanes, Tiles};
use super::weights::Weights;
use crate::checkpoint::Stored;

/// The unit that makes integers of `count` values with these `squares` and this `peak` magnitude.
#[inline(always)]
fn unit(squares: f32, peak: f32, count: usize) -> f32 {
    // Just under the root of 2³¹, less what rounding can add.
    let length = 46_300.0 - (count as f32).sqrt() / 2.0;
    let by_length = squares.sqrt() / length;
    let by_peak = peak / 32_760.0;
    // In this order a NaN is kept, and reaches the result.
    let unit = if by_peak > by_length {
        by_peak
    } else {
        by_length
    };
    if unit < 1e-30 { 1e-30 } else { unit }
}

/// Activations as integers, with each two features in one word.
pub(super) struct Rounded<'a> {
    pairs: Tiles,
    token_units: Vec<Lanes>,
    weight: &'a Stored,
    rounding: Rounding<'a>,
}

/// How one matrix's weights become integers.
#[derive(Clone, Copy)]
struct Rounding<'a> {
    instructions: Instructions,
    balance: Option<&'a [f32]>,
    units: &'a [f32],
}

impl<'a> Rounded<'a> {
    /// `x` must have an even number of features.
    pub fn new(instructions: Instructions, x: &Tiles, weights: &'a Weights) -> Self {
        assert!(instructions.has_integer_products());
        let weight = &weights.stored;
        let balance = weights.balance.as_deref();
        let mut rounding = Rounding {
            instructions,
            balance,
            units: &[],
        };
        // Not `get_or_init`: a thread that waits for its tasks may take up another that needs these.
        if weights.units.get().is_none() {
            let row_unit = |values: &mut Vec<Lanes>, row| {
                instructions.run(RowUnit {
                    rounding,
                    weight,
                    row,
                    values,
                })
            };
            let scratch = || vec![Lanes::default(); weight.columns.div_ceil(LANES)];
            let _ = weights.units.set(
                (0..weight.rows)
                    .into_par_iter()
                    .map_init(scratch, row_unit)
                    .collect(),
            );
        }
        rounding.units = weights.units.get().map_or(&[], Vec::as_slice);
        let mut pairs = Tiles::scratch(x.rows, x.features / 2);
        let round = |(block, pairs)| {
            let balanced = balance.map(|balance| {
                let divide = |(line, by): (&Lanes, &f32)| Lanes(line.0.map(|value| value / by));
                x.block(block)
                    .iter()
                    .zip(balance)
                    .map(divide)
                    .collect::<Vec<_>>()
            });
            instructions.run(RoundBlock {
                x: balanced.as_deref().unwrap_or(x.block(block)),
                pairs,
            })
        };
        let token_units = pairs.blocks_mut().enumerate().map(round).collect();
        Self {
            pairs,
            token_units,
            weight,
            rounding,
        }
    }

    pub fn multiply(
        &self,
        bias: Option<&[f32]>,
        first_block: usize,
        outputs: Range<usize>,
        y: &mut [&mut [Lanes]],
    ) {
        #[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512vnni")]
        fn with_avx512(product: Product<'_, '_>, rounding: Rounding<'_>) {
            product.run_wide(Avx512Vnni(rounding));
        }
        #[target_feature(enable = "avx2,avxvnni,fma")]
        fn with_avx_vnni(product: Product<'_, '_>, rounding: Rounding<'_>) {
            product.run_narrow::<_, 2>(AvxVnni(rounding));
        }
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2(product: Product<'_, '_>, rounding: Rounding<'_>) {
            product.run_narrow::<_, 2>(Avx2(rounding));
        }
        let steps = self.pairs.features;
        let rounding = self.rounding;
        let product = Product {
            x: &self.pairs.lanes()[first_block * steps..],
            steps,
            weight: self.weight,
            bias: None,
            outputs: outputs.clone(),
            y,
        };
        // SAFETY: `new` asserted that the CPU has these integer products.
        unsafe {
            match rounding.instructions {
                Instructions::Avx512(_) => with_avx512(product, rounding),
                Instructions::AvxVnni(_) => with_avx_vnni(product, rounding),
                _ => with_avx2(product, rounding),
            }
        }
        for (y, token_units) in y.iter_mut().zip(&self.token_units[first_block..]) {
            rounding.instructions.run(Restore {
                y,
                token_units,
                row_units: &rounding.units[outputs.clone()],
                bias: bias.map(|bias| &bias[outputs.clone()]),
            });
        }
    }
}

impl Rounding<'_> {
    #[inline(always)]
    fn balanced(self, weight: &Stored, row: usize, inputs: Range<usize>, values: &mut [f32]) {
        self.instructions.widen(
            weight.element,
            weight.part(row, inputs.clone()),
            &mut values[..inputs.len()],
        );
        for (value, by) in values
            .iter_mut()
            .zip(self.balance.map_or(&[][..], |balance| &balance[inputs]))
        {
            *value *= by;
        }
    }

    #[inline(always)]
    fn fill(self, weight: &Stored, row: usize, inputs: Range<usize>, words: &mut [f32]) {
        let scale = self.units[row].recip();
        let mut buffer = WIDENED.take();
        buffer.resize(
            buffer.len().max(inputs.len().div_ceil(LANES)),
            Lanes::default(),
        );
        let values = Lanes::flat(&mut buffer);
        // SAFETY: every bit pattern is valid in both types.
        let integers = unsafe { words.align_to_mut::<u16>().1 };
        self.balanced(weight, row, inputs, values);
        for (integer, &value) in integers.iter_mut().zip(&*values) {
            *integer = value.mul_add(scale, ROUNDING_SHIFT).to_bits() as u16;
        }
        WIDENED.set(buffer);
    }
}

thread_local! {
    static WIDENED: Cell<Vec<Lanes>> = const { Cell::new(Vec::new()) };
}

/// The sum of squares and the greatest magnitude in each lane.
#[inline(always)]
fn squares_and_peaks<I: Isa>(isa: I, lines: &[Lanes]) -> (Lanes, Lanes) {
    let ops = isa.f32();
    let mut squares = Lanes::default();
    let mut peaks = Lanes::default();
    for lane in (0..LANES).step_by(ops.len()) {
        let mut sum = ops.zero();
        let mut peak = ops.zero();
        for line in lines {
            let value = ops.load(&line.0[lane..]);
            sum = ops.mul_add(value, value, sum);
            peak = ops.max(peak, ops.abs(value));
        }
        ops.store(sum, &mut squares.0[lane..]);
        ops.store(peak, &mut peaks.0[lane..]);
    }
    (squares, peaks)
}

struct RowUnit<'a> {
    rounding: Rounding<'a>,
    weight: &'a Stored,
    row: usize,
    /// Padded with zeros to whole lines.
    values: &'a mut [Lanes],
}

impl SimdOp for RowUnit<'_> {
    type Output = f32;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> f32 {
        let columns = self.weight.columns;
        self.rounding
            .balanced(self.weight, self.row, 0..columns, Lanes::flat(self.values));
        let (squares, peaks) = squares_and_peaks(isa, self.values);
        unit(
            squares.0.iter().sum(),
            peaks.0.into_iter().fold(0.0, f32::max),
            columns,
        )
    }
}

/// Rounds one block of tokens, and returns their units.
struct RoundBlock<'a> {
    x: &'a [Lanes],
    pairs: &'a mut [Lanes],
}

impl SimdOp for RoundBlock<'_> {
    type Output = Lanes;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Lanes {
        let ops = isa.f32();
        let integers = isa.i32();
        let (squares, peaks) = squares_and_peaks(isa, self.x);
        let units: [f32; LANES] =
            std::array::from_fn(|lane| unit(squares.0[lane], peaks.0[lane], self.x.len()));
        for lane in (0..LANES).step_by(ops.len()) {
            let scale = ops.div(ops.one(), ops.load(&units[lane..]));
            let shift = ops.splat(ROUNDING_SHIFT);
            for (pair, [low, high]) in self.pairs.iter_mut().zip(self.x.as_chunks().0) {
                let low: I::I32 = ops
                    .mul_add(ops.load(&low.0[lane..]), scale, shift)
                    .reinterpret_cast();
                let high: I::I32 = ops
                    .mul_add(ops.load(&high.0[lane..]), scale, shift)
                    .reinterpret_cast();
                let both = integers.or(
                    integers.and(low, integers.splat(0xffff)),
                    integers.shift_left::<16>(high),
                );
                ops.store(both.reinterpret_cast(), &mut pair.0[lane..]);
            }
        }
        Lanes(units)
    }
}

/// Turns one block's integer sums into results.
struct Restore<'a> {
    y: &'a mut [Lanes],
    token_units: &'a Lanes,
    row_units: &'a [f32],
    bias: Option<&'a [f32]>,
}

impl SimdOp for Restore<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.f32();
        let integers = isa.i32();
        for (output, (y, &row_unit)) in self.y.iter_mut().zip(self.row_units).enumerate() {
            let bias = ops.splat(self.bias.map_or(0.0, |bias| bias[output]));
            for lane in (0..LANES).step_by(ops.len()) {
                let sums = integers.to_float(ops.load(&y.0[lane..]).reinterpret_cast());
                let units = ops.mul(ops.load(&self.token_units.0[lane..]), ops.splat(row_unit));
                ops.store(ops.mul_add(sums, units, bias), &mut y.0[lane..]);
            }
        }
    }
}

/// Defines an arithmetic whose values are only made where the CPU has its instructions.
macro_rules! integer_arithmetic {
    ($name:ident, $vector:ty, $splat:ident, $load:ident, $store:ident, |$x:ident, $weight:ident, $sum:ident| $multiply_add:expr) => {
        #[derive(Clone, Copy)]
        struct $name<'a>(Rounding<'a>);

        impl Arithmetic for $name<'_> {
            type Vector = $vector;
            const INPUTS_PER_STEP: usize = 2;

            #[inline(always)]
            fn width(self) -> usize {
                size_of::<$vector>() / size_of::<f32>()
            }
            #[inline(always)]
            fn splat(self, word: f32) -> $vector {
                // SAFETY: `self` proves the feature.
                unsafe { $splat(word.to_bits() as i32) }
            }
            #[inline(always)]
            unsafe fn load(self, words: *const f32) -> $vector {
                // SAFETY: `self` proves the feature, and the caller the pointer.
                unsafe { $load(words.cast()) }
            }
            #[inline(always)]
            fn store(self, vector: $vector, words: &mut [f32]) {
                // SAFETY: `self` proves the feature, and the slice is cut to a whole vector.
                unsafe { $store(words[..self.width()].as_mut_ptr().cast(), vector) }
            }
            #[inline(always)]
            fn multiply_add(self, $x: $vector, $weight: $vector, $sum: $vector) -> $vector {
                // SAFETY: `self` proves the feature.
                unsafe { $multiply_add }
            }
            #[inline(always)]
            fn fill(self, weight: &Stored, row: usize, inputs: Range<usize>, words: &mut [f32]) {
                self.0.fill(weight, row, inputs, words);
            }
        }
    };
}

integer_arithmetic!(
    Avx512Vnni,
    __m512i,
    _mm512_set1_epi32,
    _mm512_loadu_si512,
    _mm512_storeu_si512,
    |x, weight, sum| _mm512_dpwssd_epi32(sum, x, weight)
);
integer_arithmetic!(
    AvxVnni,
    __m256i,
    _mm256_set1_epi32,
    _mm256_loadu_si256,
    _mm256_storeu_si256,
    |x, weight, sum| _mm256_dpwssd_avx_epi32(sum, x, weight)
);
integer_arithmetic!(
    Avx2,
    __m256i,
    _mm256_set1_epi32,
    _mm256_loadu_si256,
    _mm256_storeu_si256,
    |x, weight, sum| _mm256_add_epi32(sum, _mm256_madd_epi16(x, weight))
);
