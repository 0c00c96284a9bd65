//! Fits a prevalence probe on a language model's hidden states.

use std::collections::{BTreeSet, HashMap, HashSet};

use generica_engine::{EngineError, LanguageModel, Precision};
use nalgebra::DMatrix;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::ridge::{self, Problem};
use super::{Destination, Progress, TrainError};
use crate::prevalence::agreement::centred_ranks;
use crate::prevalence::calibration::Calibration;
use crate::prevalence::features::{self, Views};
use crate::prevalence::probe::{self, Falsity, Standard, Weights};
use crate::prevalence::statement::Statement;
use crate::prevalence::{Agreement, Norm, Norms, Probe};

const FOLDS: usize = 10;
const LEAST_ROWS: usize = 50;
/// On features of length 1.
const PENALTIES: [f32; 5] = [0.3, 0.6, 1.2, 2.5, 5.0];
/// No model is known to have more.
const MOST_LAYERS: usize = 256;
/// The shares of the norms that are not taken for false, and not for distant.
const TRUSTED: f64 = 0.95;
const NEAR: f64 = 0.98;
/// A probe knows a sort of sentence if this share of its norms are of that sort.
const FAMILIAR: f64 = 0.1;
/// A sentence is false if people give it less than this.
const NEXT_TO_NONE: f64 = 0.04;

/// How to fit a probe.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ProbeOptions {
    /// The layer whose hidden states are read; by default, nine sixteenths of the way up.
    pub layer: Option<usize>,
    /// Decides the folds, and which sentences are crossed to make false ones.
    pub seed: u64,
    /// How the model multiplies.
    pub precision: Precision,
}

/// What fitting a probe did. It is also saved as `training.json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProbeReport {
    /// The model that the probe reads.
    pub model: String,
    /// The layer that it reads.
    pub layer: usize,
    /// The L2 penalty that did best.
    pub penalty: f32,
    /// How many rows it learned from.
    pub training_rows: usize,
    /// How many kinds those are about.
    pub kinds: usize,
    /// How it did on each of ten folds while that fold's kinds were held out.
    pub cross_validation: Agreement,
    /// The share of made-up false sentences, about held-out kinds, that got a warning.
    pub false_caught: Option<f64>,
    /// The rows that `generica prevalence` would skip, each with its place and the reason.
    pub left_out: Vec<String>,
}

/// The norms that a probe can learn from, in the form in which it reads them.
pub struct ProbeData {
    rows: Vec<Row>,
    left_out: Vec<String>,
}

struct Row {
    statement: Statement,
    share: f64,
    place: String,
}

impl ProbeData {
    /// Rephrases the norms, and fails if too few of them can be used. It needs no model.
    pub fn new(norms: &Norms) -> Result<Self, TrainError> {
        let (mut rows, mut left_out) = (Vec::new(), Vec::new());
        for Norm {
            sentence,
            share,
            place,
        } in &norms.rows
        {
            match Statement::of(sentence) {
                Ok(statement) => rows.push(Row {
                    share: if statement.is_denied {
                        1.0 - share
                    } else {
                        *share
                    },
                    statement,
                    place: place.clone(),
                }),
                Err(refusal) => left_out.push(format!("{place}: {}", refusal.reason)),
            }
        }
        let data = Self { rows, left_out };
        let (rows, kinds) = (data.rows.len(), data.kinds().len());
        let mut cause = if rows < LEAST_ROWS || kinds < FOLDS {
            format!(
                "they have {rows} usable sentences about {kinds} kinds, and a probe needs {LEAST_ROWS} about {FOLDS}"
            )
        } else if data.rows.iter().all(|row| row.share == data.rows[0].share) {
            "every sentence has the same share".into()
        } else {
            return Ok(data);
        };
        if let [first, ..] = &data.left_out[..] {
            cause += &format!("; {} are left out, such as {first}", data.left_out.len());
        }
        let file = "these rows".into();
        Err(TrainError::BadData { file, cause })
    }

    /// How many of `other`'s rows are about a kind that is among these, and so flatter a score.
    pub fn seen_rows(&self, other: &Norms) -> usize {
        let kinds = self.kinds();
        let statements = other
            .rows
            .iter()
            .flat_map(|norm| Statement::of(&norm.sentence));
        statements
            .filter(|each| kinds.contains(&*each.kind))
            .count()
    }

    fn kinds(&self) -> BTreeSet<&str> {
        self.rows.iter().map(|row| &*row.statement.kind).collect()
    }

    fn often(&self, applies: impl Fn(&Row) -> bool) -> bool {
        self.rows.iter().filter(|row| applies(row)).count() as f64
            >= FAMILIAR * self.rows.len() as f64
    }

    /// For every other row, its kind with another's property, which is false more often than not.
    /// Rows are paired by a hash, so most pairs outlast a change in the other rows.
    fn crossings(&self, seed: u64) -> Vec<(&Row, String)> {
        let hash = |row: &Row| Sha256::digest(format!("{seed} {}", row.statement.text));
        let mut rows = Vec::from_iter(&self.rows);
        rows.sort_by_cached_key(|row| hash(row));
        let known = HashSet::<_>::from_iter(rows.iter().map(|row| &row.statement.text));
        let pairs = rows.windows(2).filter(|pair| hash(pair[0])[31] % 2 == 0);
        let crossed = pairs.filter_map(|pair| {
            Some((
                pair[0],
                pair[0].statement.with_predicate_of(&pair[1].statement)?,
            ))
        });
        crossed.filter(|(_, text)| !known.contains(text)).collect()
    }
}

/// Reads each sentence once, chooses the penalty and calibrates the intervals by cross-validation
/// over kinds, and saves a folder that [`Probe::load`] reads.
pub fn fit_probe(
    model: &dyn LanguageModel,
    data: &ProbeData,
    options: &ProbeOptions,
    destination: &Destination,
    on_progress: &mut dyn FnMut(Progress),
) -> Result<ProbeReport, TrainError> {
    let layer = options.layer.map_or_else(|| usual_layer(model), Ok)?;
    let (identity, _) = features::identify(model, layer)?;
    let mut crossings = data.crossings(options.seed);
    if crossings.len() < LEAST_ROWS || data.often(|row| row.share < NEXT_TO_NONE) {
        crossings.clear();
    }
    let norms = data.rows.iter().map(|row| (row, &row.statement.text));
    let sentences = Vec::from_iter(norms.chain(crossings.iter().map(|(row, text)| (*row, text))));
    destination.create()?;
    let mut features = read(model, &sentences, layer, options.precision, on_progress)?;

    let count = data.rows.len();
    let standard = standard(&features[..count]);
    features
        .iter_mut()
        .for_each(|row| *row = standard.apply(row));
    let mut kinds = Vec::from_iter(data.kinds());
    fastrand::Rng::with_seed(options.seed).shuffle(&mut kinds);
    let fold_of = HashMap::<_, _>::from_iter(kinds.iter().copied().zip((0..FOLDS).cycle()));
    let folds = Vec::from_iter(
        sentences
            .iter()
            .map(|(row, _)| fold_of[&*row.statement.kind]),
    );

    // Shares crowd at a few values near 1. Their ranks are spread out, and are learned better.
    let shares = Vec::from_iter(data.rows.iter().map(|row| row.share));
    let fit = Fit::best(&features[..count], &centred_ranks(&shares), &folds);
    let held_out = Vec::from_iter(fit.held_out.iter().copied().zip(shares));
    let calibration = Calibration::fit(&held_out);
    let estimates = Vec::from_iter(
        held_out
            .iter()
            .map(|&(score, share)| (calibration.at(score), share)),
    );
    let (falsity, false_caught) = fit_falsity(&features, count, &folds).unzip();

    let report = ProbeReport {
        model: identity.spec(),
        layer,
        penalty: fit.penalty,
        training_rows: count,
        kinds: kinds.len(),
        cross_validation: Agreement::of(&estimates),
        false_caught,
        left_out: data.left_out.clone(),
    };
    let distances = features[..count].iter().map(|row| probe::length(row));
    let probe = Probe {
        version: probe::VERSION,
        file: None,
        model: identity,
        layer,
        knows_abstract_kinds: data.often(|row| row.statement.is_abstract),
        distance_limit: quantile(distances.collect(), NEAR),
        calibration,
        standard,
        share: fit.weights,
        falsity,
    };
    destination.finish_probe(&probe, &report)?;
    Ok(report)
}

/// A model refuses a layer that it lacks before it computes anything, so asking is cheap.
fn usual_layer(model: &dyn LanguageModel) -> Result<usize, EngineError> {
    features::identify(model, 1)?;
    let has = |layer: &usize| features::identify(model, *layer).is_ok();
    let layers = (1..=MOST_LAYERS).rfind(has).unwrap_or(1);
    Ok((layers * 9).div_ceil(16))
}

fn read(
    model: &dyn LanguageModel,
    sentences: &[(&Row, &String)],
    layer: usize,
    precision: Precision,
    on_progress: &mut dyn FnMut(Progress),
) -> Result<Vec<Vec<f32>>, TrainError> {
    let views = |(row, text): &(&Row, &String)| {
        Views::of(model, text)
            .map_err(|refusal| TrainError::BadRow(format!("{}: {}", row.place, refusal.reason)))
    };
    let views: Vec<_> = sentences.iter().map(views).collect::<Result<_, _>>()?;
    // Sentences that begin alike share their work if they are read together.
    let mut order = Vec::from_iter(0..sentences.len());
    order.sort_by_key(|&index| sentences[index].1);
    let (mut features, mut done) = (vec![Vec::new(); order.len()], 0);
    for chunk in order.chunks(features::BATCH) {
        let batch = Vec::from_iter(chunk.iter().map(|&index| &views[index]));
        for (&index, row) in chunk
            .iter()
            .zip(features::read(model, &batch, layer, precision)?)
        {
            features[index] = row;
        }
        done += chunk.len();
        let total = order.len();
        on_progress(Progress::Encoded { done, total });
    }
    Ok(features)
}

fn standard(rows: &[Vec<f32>]) -> Standard {
    let (count, width) = (rows.len() as f64, rows[0].len());
    let column = |feature: usize| {
        let values = Vec::from_iter(rows.iter().map(|row| f64::from(row[feature])));
        let mean = values.iter().sum::<f64>() / count;
        let variance = values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count;
        let scale = (variance > 1e-12).then(|| (variance * width as f64).sqrt().recip());
        (
            shortened(mean as f32),
            shortened(scale.unwrap_or_default() as f32),
        )
    };
    let (means, scales) = (0..width).map(column).unzip();
    Standard { means, scales }
}

/// To four significant digits, which halves the file.
fn shortened(value: f32) -> f32 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

/// The first `true_rows` of `features` are norms, and the rest crossings. Also gives the share of
/// the crossings that are caught.
fn fit_falsity(features: &[Vec<f32>], true_rows: usize, folds: &[usize]) -> Option<(Falsity, f64)> {
    let false_rows = Some(features.len() - true_rows).filter(|&count| count > 0)? as f64;
    let mean = false_rows / features.len() as f64;
    let targets = Vec::from_iter((0..features.len()).map(|row| f64::from(row >= true_rows) - mean));
    let Fit {
        weights, held_out, ..
    } = Fit::best(features, &targets, folds);
    let limit = quantile(held_out[..true_rows].to_vec(), TRUSTED);
    let caught = held_out[true_rows..].iter().filter(|&&score| score > limit);
    Some((
        Falsity { limit, weights },
        caught.count() as f64 / false_rows,
    ))
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).ceil() as usize]
}

/// A ridge regression on all rows.
struct Fit {
    penalty: f32,
    weights: Weights,
    /// Each row's score while its fold was held out.
    held_out: Vec<f64>,
}

impl Fit {
    /// With the penalty whose held-out scores are closest to the `targets`, which are centred.
    fn best(features: &[Vec<f32>], targets: &[f64], folds: &[usize]) -> Self {
        let rows = DMatrix::from_fn(features.len(), features[0].len(), |row, at| {
            features[row][at]
        });
        // No row is in the fold after the last, which therefore learns from them all.
        let problem = |index: usize| {
            let is_used = |fold: usize| fold != index % (FOLDS + 1);
            let targets = targets.iter().zip(folds);
            Problem {
                targets: Vec::from_iter(
                    targets.map(|(&to, &fold)| is_used(fold).then_some(to as f32)),
                ),
                penalty: PENALTIES[index / (FOLDS + 1)],
            }
        };
        let problems = Vec::from_iter((0..PENALTIES.len() * (FOLDS + 1)).map(problem));
        let weights = ridge::solve(&rows, &problems);
        let scores = &rows * &weights;
        let fits = PENALTIES
            .iter()
            .zip((0..).step_by(FOLDS + 1))
            .map(|(&penalty, first)| {
                let held_out = |row: usize| f64::from(scores[(row, first + folds[row])]);
                let whole = weights.column(first + FOLDS);
                Self {
                    penalty,
                    weights: Weights(whole.iter().copied().map(shortened).collect()),
                    held_out: (0..features.len()).map(held_out).collect(),
                }
            });
        let error = |fit: &Self| -> f64 {
            let pairs = fit.held_out.iter().zip(targets);
            pairs.map(|(score, target)| (score - target).powi(2)).sum()
        };
        let best = fits.min_by(|a, b| error(a).total_cmp(&error(b)));
        best.expect("there is at least one penalty")
    }
}
