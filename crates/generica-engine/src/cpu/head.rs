//! The output head: log-probabilities without ever holding a row's logits whole.

use std::ops::Range;

use rayon::prelude::*;
use rten_simd::ops::{BitOps, MaskOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::linear::{Factors, OUTPUT_UNIT, block_groups};
use super::pointwise::{capped, exp_flushed};
use super::tiles::{LANES, Lanes, Tiles};
use super::{Cpu, Weights};
use crate::{Prediction, Result, Token};

/// Logits held at a time for each row. Fixed, so that sums do not depend on the thread count.
const CHUNK: usize = 16 * OUTPUT_UNIT;

/// What is wanted of one row.
#[derive(Clone, Default)]
pub(crate) struct Asked {
    pub chosen: Vec<Token>,
    pub top: usize,
}

/// What one thread has learned about one row from its share of the vocabulary.
#[derive(Clone, Default)]
struct Findings {
    /// For each chunk: its greatest logit, and the sum of exponentials relative to that.
    chunks: Vec<(f32, f32)>,
    /// Indices into `Asked::chosen`, with their logits.
    chosen: Vec<(usize, f32)>,
    best: Vec<(Token, f32)>,
}

fn keep_best(best: &mut Vec<(Token, f32)>, count: usize) {
    best.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    best.truncate(count);
}

/// The log-softmax of `x · weightᵀ + bias`, under its `cap` if it has one, where asked.
pub(crate) fn predict(
    cpu: &Cpu,
    x: &Tiles,
    weights: &Weights,
    bias: Option<&[f32]>,
    cap: Option<f32>,
    asked: &[Asked],
) -> Result<Vec<Prediction>> {
    let weight = &weights.stored;
    let factors = Factors::new(cpu, x, weights)?;
    let share = weight
        .rows
        .div_ceil(4 * rayon::current_num_threads())
        .next_multiple_of(CHUNK);
    let shares: Vec<_> = (0..weight.rows)
        .step_by(share)
        .map(|start| start..weight.rows.min(start + share))
        .collect();

    let group = |blocks: Range<usize>| {
        let asked = &asked[blocks.start * LANES..asked.len().min(blocks.end * LANES)];
        let scan = |tokens: &Range<usize>| {
            let mut findings = vec![Findings::default(); asked.len()];
            let mut bars = vec![Lanes([f32::INFINITY; LANES]); blocks.len()];
            for (row, _) in asked.iter().enumerate().filter(|(_, asked)| asked.top > 0) {
                bars[row / LANES].0[row % LANES] = f32::NEG_INFINITY;
            }
            let mut logits = Tiles::scratch(asked.len(), CHUNK);
            for first_token in tokens.clone().step_by(CHUNK) {
                let count = CHUNK.min(tokens.end - first_token);
                let mut targets: Vec<_> = logits
                    .lanes_mut()
                    .chunks_mut(CHUNK)
                    .map(|block| &mut block[..count])
                    .collect();
                factors.multiply(
                    bias,
                    blocks.start,
                    first_token..first_token + count,
                    &mut targets,
                );
                for (block, (asked, findings)) in asked
                    .chunks(LANES)
                    .zip(findings.chunks_mut(LANES))
                    .enumerate()
                {
                    cpu.instructions.run(Scan {
                        logits: &mut *targets[block],
                        cap,
                        first_token,
                        asked,
                        findings,
                        bar: &mut bars[block],
                    });
                }
            }
            findings
        };
        let shares: Vec<_> = shares.par_iter().with_max_len(1).map(scan).collect();
        let row = |(row, asked)| conclude(asked, shares.iter().map(|share| &share[row]));
        asked.iter().enumerate().map(row).collect::<Vec<_>>()
    };
    let groups = block_groups(x.block_count()).into_par_iter();
    Ok(groups.flat_map_iter(group).collect())
}

fn conclude<'a>(asked: &Asked, shares: impl Iterator<Item = &'a Findings> + Clone) -> Prediction {
    let chunks = || shares.clone().flat_map(|share| &share.chunks);
    let greatest = f64::from(
        chunks()
            .map(|chunk| chunk.0)
            .fold(f32::NEG_INFINITY, f32::max),
    );
    let total: f64 = chunks()
        .map(|&(max, sum)| f64::from(sum) * (f64::from(max) - greatest).exp())
        .sum();
    let log_probability = |logit: f32| (f64::from(logit) - greatest - total.ln()) as f32;

    let mut prediction = Prediction {
        chosen: vec![f32::NAN; asked.chosen.len()],
        top: Vec::new(),
    };
    for share in shares.clone() {
        for &(index, logit) in &share.chosen {
            prediction.chosen[index] = log_probability(logit);
        }
        prediction.top.extend(&share.best);
    }
    keep_best(&mut prediction.top, asked.top);
    prediction
        .top
        .iter_mut()
        .for_each(|(_, logit)| *logit = log_probability(*logit));
    prediction
}

/// Takes what is wanted from one chunk of one block's logits.
struct Scan<'a> {
    logits: &'a mut [Lanes],
    cap: Option<f32>,
    first_token: usize,
    asked: &'a [Asked],
    findings: &'a mut [Findings],
    /// For each row, the logit that a token must beat to be among the best.
    bar: &'a mut Lanes,
}

impl SimdOp for Scan<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.f32();
        let mut maxima = Lanes::default();
        let mut sums = Lanes::default();
        for lane in (0..LANES).step_by(ops.len()) {
            if let Some(cap) = self.cap {
                for logits in &mut *self.logits {
                    let logits = &mut logits.0[lane..];
                    ops.store(capped(isa, ops.load(logits), cap), logits);
                }
            }
            let mut greatest = ops.splat(f32::NEG_INFINITY);
            for (offset, logits) in self.logits.iter().enumerate() {
                let vector = ops.load(&logits.0[lane..]);
                greatest = ops.max(greatest, vector);
                if !isa.m32().any(ops.gt(vector, ops.load(&self.bar.0[lane..]))) {
                    continue;
                }
                for row in lane..self.asked.len().min(lane + ops.len()) {
                    if logits.0[row] > self.bar.0[row] {
                        let best = &mut self.findings[row].best;
                        let top = self.asked[row].top;
                        best.push(((self.first_token + offset) as Token, logits.0[row]));
                        if best.len() / 2 >= top {
                            keep_best(best, top);
                            self.bar.0[row] = best[top - 1].1;
                        }
                    }
                }
            }
            let mut sum = ops.zero();
            for logits in &*self.logits {
                sum = ops.add(
                    sum,
                    exp_flushed(isa, ops.sub(ops.load(&logits.0[lane..]), greatest)),
                );
            }
            ops.store(greatest, &mut maxima.0[lane..]);
            ops.store(sum, &mut sums.0[lane..]);
        }
        for (row, (asked, findings)) in self.asked.iter().zip(self.findings).enumerate() {
            findings.chunks.push((maxima.0[row], sums.0[row]));
            for (index, &token) in asked.chosen.iter().enumerate() {
                if let Some(logits) = self
                    .logits
                    .get((token as usize).wrapping_sub(self.first_token))
                {
                    findings.chosen.push((index, logits.0[row]));
                }
            }
        }
    }
}
