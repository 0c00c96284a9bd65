//! Attention over packed tokens: a block of queries against the keys that any of them sees.

use rayon::prelude::*;
use rten_simd::ops::{BitOps, FloatOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::Cpu;
use super::pointwise::{capped, exp_flushed};
use super::tiles::{LANES, Lanes, Tiles};
use crate::Result;
use crate::backend::{Heads, Pass, Plans};

/// Keys or features handled together, so that their sums overlap in the pipeline.
const BUNDLE: usize = 8;

/// Keys and values of earlier passes. For each layer, `[slots, keys then values]`.
#[derive(Default)]
pub(crate) struct KeyValueCache {
    layers: Vec<Vec<f32>>,
    slots: usize,
}

impl KeyValueCache {
    /// Keeps only `slots`, which ascend, and renumbers them from zero.
    pub fn compact(&mut self, slots: &[u32]) {
        for layer in &mut self.layers {
            let width = layer.len() / self.slots.max(1);
            for (new, &old) in slots.iter().enumerate() {
                layer.copy_within(
                    old as usize * width..(old as usize + 1) * width,
                    new * width,
                );
            }
            layer.truncate(slots.len() * width);
        }
        self.slots = slots.len();
    }

    /// The keys and values of `slots`, as `[slots, layers, width]`.
    pub fn export(&self, slots: &[u32]) -> Vec<f32> {
        let mut values = Vec::new();
        for &slot in slots {
            for layer in &self.layers {
                let width = layer.len() / self.slots;
                values.extend_from_slice(&layer[slot as usize * width..][..width]);
            }
        }
        values
    }

    /// Appends one slot, as [`Self::export`] gave it.
    pub fn import(&mut self, layers: usize, slot: &[f32]) {
        self.layers.resize(layers, Vec::new());
        for (layer, values) in self.layers.iter_mut().zip(slot.chunks(slot.len() / layers)) {
            layer.extend_from_slice(values);
        }
        self.slots += 1;
    }
}

/// A slot, and a bit for each lane of a block that sees it.
type Visible = (u32, u16);

/// What each block of `rows` sees, by ascending slot.
fn plan(pass: &Pass, rows: &[usize], sliding_window: Option<usize>) -> Result<Vec<Vec<Visible>>> {
    let block = |rows: &[usize]| {
        let mut seen = Vec::new();
        for lane in 0..LANES {
            // Unused lanes copy the last row, so that they stay finite.
            let row = rows[lane.min(rows.len() - 1)];
            seen.extend(
                pass.visible_slots(row, sliding_window)
                    .into_iter()
                    .map(|slot| (slot, 1 << lane)),
            );
        }
        seen.sort_by_key(|&(slot, _)| slot);
        let merge =
            |same: &[Visible]| (same[0].0, same.iter().fold(0, |lanes, each| lanes | each.1));
        seen.chunk_by(|a, b| a.0 == b.0).map(merge).collect()
    };
    Ok(rows.par_chunks(LANES).map(block).collect())
}

/// The state of attention during one pass.
pub(crate) struct PassAttention<'a> {
    cache: &'a mut KeyValueCache,
    cached_slots: usize,
    /// Whether this pass's keys and values join the cache.
    remember: bool,
    plans: Plans<'a, Vec<Vec<Visible>>>,
    /// This pass's keys and values in the current layer, laid out like the cache.
    fresh: Vec<f32>,
}

impl<'a> PassAttention<'a> {
    pub fn new(pass: &'a Pass, cache: &'a mut KeyValueCache, remember: bool) -> Self {
        let cached_slots = cache.slots;
        if remember {
            cache.layers.resize(pass.layers, Vec::new());
            cache.slots += pass.tokens.len();
        }
        Self {
            cache,
            cached_slots,
            remember,
            plans: Plans::new(pass),
            fresh: Vec::new(),
        }
    }

    pub(super) fn attend(
        &mut self,
        cpu: &Cpu,
        layer: usize,
        heads: Heads,
        [queries, keys, values]: [&Tiles; 3],
    ) -> Result<Tiles> {
        let slot_width = 2 * keys.features;
        self.fresh.resize(keys.rows * slot_width, 0.0);
        self.fresh
            .par_chunks_mut(LANES * slot_width)
            .enumerate()
            .for_each(|(block, slots)| {
                for (half, source) in [keys, values].into_iter().enumerate() {
                    for (run, features) in source.block(block).chunks(LANES).enumerate() {
                        for (lane, slot) in slots.chunks_exact_mut(slot_width).enumerate() {
                            for (target, feature) in slot[half * keys.features + run * LANES..]
                                .iter_mut()
                                .zip(features)
                            {
                                *target = feature.0[lane % LANES];
                            }
                        }
                    }
                }
            });

        let cached = self.cache.layers.get(layer).map_or(&[][..], Vec::as_slice);
        let slot_values = |slot: usize| match slot.checked_sub(self.cached_slots) {
            Some(row) => &self.fresh[row * slot_width..][..slot_width],
            None => &cached[slot * slot_width..][..slot_width],
        };
        let plan = self.plans.of(layer, heads, plan)?;
        let mut output = Tiles::scratch(queries.rows, queries.features);
        output
            .blocks_mut()
            .zip(plan)
            .enumerate()
            .for_each(|(block, (output, visible))| {
                let slots: Vec<_> = visible
                    .iter()
                    .map(|&(slot, lanes)| (slot_values(slot as usize), lanes))
                    .collect();
                let scores = || vec![Lanes::default(); slots.len().next_multiple_of(BUNDLE)];
                output
                    .par_chunks_mut(heads.size)
                    .enumerate()
                    .with_min_len(4)
                    .for_each_init(scores, |scores, (head, output)| {
                        let key_offset = head / (heads.queries / heads.keys) * heads.size;
                        let queries = &queries.block(block)[head * heads.size..][..heads.size];
                        cpu.instructions.run(Head {
                            queries,
                            slots: &slots,
                            key_offset,
                            value_offset: keys.features + key_offset,
                            scale: heads.scale,
                            cap: heads.cap,
                            scores,
                            output,
                        });
                    });
            });
        if self.remember {
            self.cache.layers[layer].extend_from_slice(&self.fresh);
        }
        Ok(output)
    }
}

/// One head, for one block of queries.
struct Head<'a> {
    queries: &'a [Lanes],
    slots: &'a [(&'a [f32], u16)],
    key_offset: usize,
    value_offset: usize,
    scale: f32,
    cap: Option<f32>,
    scores: &'a mut [Lanes],
    output: &'a mut [Lanes],
}

impl SimdOp for Head<'_> {
    type Output = ();

    #[inline(always)]
    #[allow(
        clippy::needless_range_loop,
        reason = "constant index ranges keep the sums in registers"
    )]
    fn eval<I: Isa>(mut self, isa: I) {
        let ops = isa.f32();
        let integers = isa.i32();
        let size = self.queries.len();
        let lane_bits: [i32; LANES] = std::array::from_fn(|lane| 1 << lane);
        let scale = ops.splat(self.scale);
        let unseen = ops.splat(f32::NEG_INFINITY);
        for lane in (0..LANES).step_by(ops.len()) {
            // Scores, and their maximum.
            let own_bits = integers.load(&lane_bits[lane..]);
            let mut greatest = unseen;
            for (slots, scores) in self
                .slots
                .chunks(BUNDLE)
                .zip(self.scores.chunks_exact_mut(BUNDLE))
            {
                let keys: [&[f32]; BUNDLE] = std::array::from_fn(|index| {
                    &slots[index.min(slots.len() - 1)].0[self.key_offset..][..size]
                });
                let mut sums = [ops.zero(); BUNDLE];
                for feature in 0..size {
                    let query = ops.load(&self.queries[feature].0[lane..]);
                    for index in 0..BUNDLE {
                        // SAFETY: each key was sliced to `size` features.
                        sums[index] = ops.mul_add(
                            query,
                            ops.splat(unsafe { *keys[index].get_unchecked(feature) }),
                            sums[index],
                        );
                    }
                }
                for index in 0..BUNDLE {
                    let seeing =
                        integers.splat(slots.get(index).map_or(0, |slot| i32::from(slot.1)));
                    let blind = integers.eq(integers.and(seeing, own_bits), integers.zero());
                    let mut score = ops.mul(sums[index], scale);
                    if let Some(cap) = self.cap {
                        score = capped(isa, score, cap);
                    }
                    let score = ops.select(unseen, score, blind);
                    greatest = ops.max(greatest, score);
                    ops.store(score, &mut scores[index].0[lane..]);
                }
            }

            // Softmax. An unseen key weighs exactly zero, so other rows of the pass change nothing.
            let mut total = ops.zero();
            for score in &mut self.scores[..self.slots.len()] {
                let weight = exp_flushed(isa, ops.sub(ops.load(&score.0[lane..]), greatest));
                total = ops.add(total, weight);
                ops.store(weight, &mut score.0[lane..]);
            }

            let bundled = size - size % BUNDLE;
            for feature in (0..bundled).step_by(BUNDLE) {
                self.average::<I, BUNDLE>(isa, feature, lane, total);
            }
            for feature in bundled..size {
                self.average::<I, 1>(isa, feature, lane, total);
            }
        }
    }
}

impl Head<'_> {
    /// The weighted mean of `COUNT` features of the values.
    #[inline(always)]
    #[allow(
        clippy::needless_range_loop,
        reason = "constant index ranges keep the sums in registers"
    )]
    fn average<I: Isa, const COUNT: usize>(
        &mut self,
        isa: I,
        first_feature: usize,
        lane: usize,
        total: I::F32,
    ) {
        let ops = isa.f32();
        let mut sums = [ops.zero(); COUNT];
        for ((slot, _), weight) in self.slots.iter().zip(self.scores.iter()) {
            let values = &slot[self.value_offset + first_feature..][..COUNT];
            let weight = ops.load(&weight.0[lane..]);
            for index in 0..COUNT {
                sums[index] = ops.mul_add(weight, ops.splat(values[index]), sums[index]);
            }
        }
        for index in 0..COUNT {
            ops.store(
                ops.div(sums[index], total),
                &mut self.output[first_feature + index].0[lane..],
            );
        }
    }
}
