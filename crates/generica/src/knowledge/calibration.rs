//! Turns a probe's score into a share and an interval, by what people said of sentences that
//! scored alike while their kinds were held out.

use serde::{Deserialize, Serialize};

use super::{COVERAGE, Prevalence};

const KNOTS: usize = 25;
/// The spread of a knot's neighbourhood, in standard deviations of the scores, is this over the
/// fifth root of the number of rows.
const BANDWIDTH: f64 = 0.7;
/// Keeps the curve rising where the data is flat, so that it never makes ties.
const LEAST_RISE: f64 = 1e-4;

/// A curve through knots in rising order.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Calibration(Vec<Knot>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Knot {
    score: f64,
    share: f64,
    low: f64,
    high: f64,
}

impl Calibration {
    /// From pairs of a held-out score and people's share. The intervals are the narrowest central
    /// ones that hold [`COVERAGE`] of these shares. With few distinct answers, as from three
    /// raters, that needs less than the nominal quantiles.
    pub fn fit(pairs: &[(f64, f64)]) -> Self {
        let mut pairs = pairs.to_vec();
        pairs.sort_by(|a, b| a.1.total_cmp(&b.1));
        let covers = |calibration: &Self| {
            let covered = pairs.iter().filter(|(score, share)| {
                let Prevalence { low, high, .. } = calibration.at(*score);
                (low..=high).contains(share)
            });
            // One more row than was seen, as in conformal prediction.
            covered.count() as f64 >= COVERAGE * (pairs.len() + 1) as f64
        };
        let tails = (1..=80).rev().map(|step| f64::from(step) / 400.0);
        let mut candidates = tails.map(|tail| Self::with_tails(&pairs, tail));
        (candidates.find(covers)).unwrap_or_else(|| Self::with_tails(&pairs, 0.0))
    }

    /// `pairs` rise by share; `tail` of each neighbourhood lies beyond either end of its interval.
    fn with_tails(pairs: &[(f64, f64)], tail: f64) -> Self {
        let count = pairs.len() as f64;
        let scores = || pairs.iter().map(|pair| pair.0);
        let mean = scores().sum::<f64>() / count;
        let spread = (scores().map(|score| (score - mean).powi(2)).sum::<f64>() / count).sqrt();
        let bandwidth = (BANDWIDTH * spread / count.powf(0.2)).max(1e-9);
        let first = scores().fold(mean, f64::min);
        let last = scores().fold(mean, f64::max);

        let knot = |index: usize| {
            let score = first + (last - first) * index as f64 / (KNOTS - 1) as f64;
            // Where scores are sparse, the neighbourhood grows until it holds enough of them.
            let mut distances: Vec<_> = scores().map(|each| (each - score).abs()).collect();
            let enough = (count.sqrt() as usize).min(pairs.len() - 1);
            let (_, reach, _) = distances.select_nth_unstable_by(enough, f64::total_cmp);
            let bandwidth = bandwidth.max(*reach / 2.0);
            let weight = |each: f64| (-0.5 * ((each - score) / bandwidth).powi(2)).exp();
            let weighted: Vec<_> = pairs
                .iter()
                .map(|&(each, share)| (weight(each), share))
                .collect();
            let total: f64 = weighted.iter().map(|(weight, _)| weight).sum();
            let past_tail = |shares: &mut dyn Iterator<Item = &(f64, f64)>| {
                let mut passed = 0.0;
                let mut within = shares.skip_while(|(weight, _)| {
                    passed += weight;
                    passed < tail * total
                });
                within.next().map_or(0.0, |(_, share)| *share)
            };
            Knot {
                score,
                share: weighted
                    .iter()
                    .map(|(weight, share)| weight * share)
                    .sum::<f64>()
                    / total,
                low: past_tail(&mut weighted.iter()),
                high: past_tail(&mut weighted.iter().rev()),
            }
        };
        let mut knots: Vec<_> = (0..KNOTS).map(knot).collect();
        // Outwards from the middle, where the data is thickest.
        for index in KNOTS / 2 + 1..KNOTS {
            knots[index].share = knots[index].share.max(knots[index - 1].share + LEAST_RISE);
        }
        for index in (0..KNOTS / 2).rev() {
            knots[index].share = knots[index].share.min(knots[index + 1].share - LEAST_RISE);
        }
        Self(knots)
    }

    /// Whether [`Self::at`] can use it.
    pub fn is_sound(&self) -> bool {
        !self.0.is_empty() && self.0.is_sorted_by_key(|knot| knot.score)
    }

    /// Between knots the curve is straight, and beyond them flat.
    pub fn at(&self, score: f64) -> Prevalence {
        let next = self.0.partition_point(|knot| knot.score < score);
        let [before, after] =
            [next.saturating_sub(1), next.min(self.0.len() - 1)].map(|at| self.0[at]);
        let part = match after.score - before.score {
            0.0 => 0.0,
            gap => (score - before.score) / gap,
        };
        let between = |from: f64, to: f64| from + part * (to - from);
        Prevalence::new(
            between(before.share, after.share),
            between(before.low, after.low),
            between(before.high, after.high),
        )
    }
}
