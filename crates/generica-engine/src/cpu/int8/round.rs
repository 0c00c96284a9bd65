//! Rounds weights and inputs to bytes.

use rayon::prelude::*;
use rten_simd::ops::{BitOps, FloatOps, IntOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp};

use super::{GROUP, InputGroup, OFFSET, PANEL_ROWS, WeightGroup};
use crate::checkpoint::Stored;
use crate::cpu::Instructions;
use crate::cpu::pointwise::ROUNDING_SHIFT;
use crate::cpu::tiles::{LANES, Lanes};

/// Of half a group, in units: the root of 2¹⁵, less the 4 that rounding can add.
const LENGTH: f32 = 177.0;
const PEAK_WEIGHT: f32 = 63.0;
const PEAK_INPUT: f32 = 127.0;
/// Keeps a group of zeros from being divided by zero.
const LEAST_UNIT: f32 = 1e-30;

/// Fills `packed`, which holds zeros. Each column is first multiplied by its `balance`.
pub(super) fn weights(
    instructions: Instructions,
    weight: &Stored,
    balance: &[f32],
    packed: &mut [WeightGroup],
) {
    let groups = weight.columns.div_ceil(GROUP);
    let panels = packed.par_chunks_mut(groups);
    let padded_row = || vec![0.0; groups * GROUP];
    (panels.enumerate()).for_each_init(padded_row, |values, (index, panel)| {
        for (place, row) in (index * PANEL_ROWS..weight.rows)
            .take(PANEL_ROWS)
            .enumerate()
        {
            let stored = weight.part(row, 0..weight.columns);
            instructions.widen(weight.element, stored, &mut values[..weight.columns]);
            (values.iter_mut().zip(balance)).for_each(|(it, by)| *it *= by);
            instructions.run(Row {
                values,
                place,
                panel,
            });
        }
    });
}

struct Row<'a> {
    values: &'a [f32],
    place: usize,
    panel: &'a mut [WeightGroup],
}

impl SimdOp for Row<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) {
        for (values, group) in self.values.as_chunks::<GROUP>().0.iter().zip(self.panel) {
            let mut squares = [0.0f32; 8];
            let mut peaks = [0u32; 8];
            for run in values.as_chunks::<8>().0 {
                for lane in 0..8 {
                    squares[lane] += run[lane] * run[lane];
                    peaks[lane] = peaks[lane].max(run[lane].abs().to_bits());
                }
            }
            let half =
                |at: usize| squares[at] + squares[at + 1] + squares[at + 4] + squares[at + 5];
            let peak = f32::from_bits(peaks.into_iter().fold(0, u32::max));
            let unit = (half(0).max(half(2)).sqrt() / LENGTH).max(peak / PEAK_WEIGHT);
            let unit = unit.max(LEAST_UNIT);
            // `max` drops a NaN, which must reach the result.
            group.units[self.place] = unit + 0.0 * peak;
            let scale = unit.recip();
            let mut bytes = [0; GROUP];
            for (byte, value) in bytes.iter_mut().zip(values) {
                *byte = (value * scale + (ROUNDING_SHIFT + f32::from(OFFSET))).to_bits() as u8;
            }
            for (step, bytes) in group.steps.iter_mut().zip(bytes.as_chunks().0) {
                step[self.place] = *bytes;
            }
        }
    }
}

/// Rounds one block of tokens. Each feature is first multiplied by its scale.
pub(super) struct Inputs<'a> {
    pub x: &'a [Lanes],
    pub scales: &'a [f32],
    pub rounded: &'a mut [InputGroup],
}

impl SimdOp for Inputs<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.f32();
        let integers = isa.i32();
        let mut values = [ops.zero(); GROUP];
        let groups = self.x.chunks(GROUP).zip(self.scales.chunks(GROUP));
        for ((x, scales), group) in groups.zip(self.rounded) {
            for lane in (0..LANES).step_by(ops.len()) {
                values[x.len()..].fill(ops.zero());
                for ((value, line), &scale) in values.iter_mut().zip(x).zip(scales) {
                    *value = ops.mul(ops.load(&line.0[lane..]), ops.splat(scale));
                }
                let mut squares = [ops.zero(); 4];
                let mut peaks = [ops.zero(); 4];
                for step in values.as_chunks::<4>().0 {
                    for at in 0..4 {
                        squares[at] = ops.mul_add(step[at], step[at], squares[at]);
                        peaks[at] = ops.max(peaks[at], ops.abs(step[at]));
                    }
                }
                let halves = [
                    ops.add(squares[0], squares[1]),
                    ops.add(squares[2], squares[3]),
                ];
                let peak = ops.max(ops.max(peaks[0], peaks[1]), ops.max(peaks[2], peaks[3]));
                let lengths = &mut group.units.0[lane..][..ops.len()];
                ops.store(ops.max(halves[0], halves[1]), lengths);
                lengths.iter_mut().for_each(|it| *it = it.sqrt());
                let by_length = ops.div(ops.load(lengths), ops.splat(LENGTH));
                let unit = ops.max(by_length, ops.div(peak, ops.splat(PEAK_INPUT)));
                let unit = ops.max(unit, ops.splat(LEAST_UNIT));
                // `max` may drop a NaN, which must reach the result.
                let unit = ops.mul_add(ops.add(halves[0], halves[1]), ops.zero(), unit);
                ops.store(unit, &mut group.units.0[lane..]);

                let scale = ops.div(ops.one(), unit);
                let mut sums = [integers.zero(); 2];
                for (line, step) in group.steps.iter_mut().zip(values.as_chunks::<4>().0) {
                    let mut word = integers.zero();
                    for at in (0..4).rev() {
                        let shifted = ops.mul_add(step[at], scale, ops.splat(ROUNDING_SHIFT));
                        let bits: I::I32 = shifted.reinterpret_cast();
                        sums[at / 2] = integers.add(sums[at / 2], bits);
                        let byte = integers.and(bits, integers.splat(0xff));
                        word = integers.or(integers.shift_left::<8>(word), byte);
                    }
                    ops.store(word.reinterpret_cast(), &mut line.0[lane..]);
                }
                let low = integers.and(sums[0], integers.splat(0xffff));
                let both = integers.or(low, integers.shift_left::<16>(sums[1]));
                ops.store(both.reinterpret_cast(), &mut group.sums.0[lane..]);
            }
        }
    }
}
