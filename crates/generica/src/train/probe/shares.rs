//! Fits a probe of shares alone, to a user's norms.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

use super::data::Row;
use super::features::{self, Read};
use super::{Learned, ProbeData};
use crate::knowledge::probe::Falsity;
use crate::knowledge::reader::Question;
use crate::stats::centred_ranks;
use crate::stats::ridge::{self, Fit, Problem};
use crate::train::TrainError;

pub(super) const FOLDS: usize = 10;
pub(super) const LEAST_ROWS: usize = 50;
/// On features of length 1.
const PENALTIES: [f32; 5] = [0.3, 0.6, 1.2, 2.5, 5.0];
/// The shares of the norms that are not taken for false, and not for distant.
const TRUSTED: f64 = 0.95;
const NEAR: f64 = 0.98;
/// A sentence is false if people give it less than this.
const NEXT_TO_NONE: f64 = 0.04;

pub(super) fn learn(
    data: &ProbeData,
    seed: u64,
    read: &mut Read<'_>,
) -> Result<Learned, TrainError> {
    let mut crossings = crossings(&data.norms, seed);
    if crossings.len() < LEAST_ROWS || data.often(|row| row.lesson.share < Some(NEXT_TO_NONE)) {
        crossings.clear();
    }
    let norms = data
        .norms
        .iter()
        .map(|row| (row, row.statement.text.clone()));
    let count = data.norms.len();
    let sentences = norms.chain(crossings).collect::<Vec<_>>();
    let mut rows = read(
        &sentences
            .iter()
            .map(|(_, text)| Question::holds(text))
            .collect::<Vec<_>>(),
    )?;
    let standard = features::standardise(&mut rows, count);
    let folds = features::folds(
        sentences.iter().map(|(row, _)| &*row.lesson.kind),
        FOLDS,
        seed,
    );

    // Shares crowd at a few values near 1. Their ranks are spread out, and are learned better.
    let shares: Vec<_> = data
        .norms
        .iter()
        .filter_map(|row| row.lesson.share)
        .collect();
    let (penalty, fit) = best(&rows[..count], &centred_ranks(&shares), &folds[..count]);
    Ok(Learned {
        standard,
        distance_limit: features::distance_limit(&rows[..count], NEAR),
        share: features::weights(fit.weights),
        penalty,
        held_out: fit.held_out.into_iter().zip(shares).collect(),
        falsity: falsity(&rows, count, &folds),
        heads: None,
    })
}

/// For every other row, its kind with another's property, which is false more often than not.
/// Rows are paired by a hash, so most pairs outlast a change in the other rows.
fn crossings(rows: &[Row], seed: u64) -> Vec<(&Row, String)> {
    let hash = |row: &Row| Sha256::digest(format!("{seed} {}", row.statement.text));
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_cached_key(|row| hash(row));
    let known = HashSet::<_>::from_iter(rows.iter().map(|row| &row.statement.text));
    let pairs = rows.windows(2).filter(|pair| hash(pair[0])[31] % 2 == 0);
    let crossed = pairs.map(|pair| {
        (
            pair[0],
            pair[1].statement.said_of(pair[0].statement.frame.kind()),
        )
    });
    crossed.filter(|(_, text)| !known.contains(text)).collect()
}

/// The first `true_rows` of `rows` are norms, and the rest crossings. Also gives the share of the
/// crossings that are caught.
fn falsity(rows: &[Vec<f32>], true_rows: usize, folds: &[usize]) -> Option<(Falsity, f64)> {
    let false_rows = Some(rows.len() - true_rows).filter(|&count| count > 0)? as f64;
    let mean = false_rows / rows.len() as f64;
    let targets: Vec<_> = (0..rows.len())
        .map(|row| f64::from(row >= true_rows) - mean)
        .collect();
    let (_, Fit { weights, held_out }) = best(rows, &targets, folds);
    let limit = features::rank_at(held_out[..true_rows].to_vec(), TRUSTED);
    let caught = held_out[true_rows..].iter().filter(|&&score| score > limit);
    let weights = features::weights(weights);
    Some((
        Falsity { limit, weights },
        caught.count() as f64 / false_rows,
    ))
}

/// The penalty, and its fit, whose held-out scores are closest to the `targets`, which are centred.
fn best(rows: &[Vec<f32>], targets: &[f64], folds: &[usize]) -> (f32, Fit) {
    let problems = PENALTIES.map(|penalty| Problem {
        targets: targets.iter().map(|&target| Some(target as f32)).collect(),
        penalty,
    });
    let fits = ridge::cross_validate(&features::matrix(rows), &problems, folds);
    let error = |fit: &Fit| -> f64 {
        let pairs = fit.held_out.iter().zip(targets);
        pairs.map(|(score, target)| (score - target).powi(2)).sum()
    };
    let best = PENALTIES
        .into_iter()
        .zip(fits)
        .min_by(|a, b| error(&a.1).total_cmp(&error(&b.1)));
    best.expect("there is at least one penalty")
}
