//! The hidden states of training rows, and what every regression on them needs.

use std::collections::{BTreeSet, HashMap};

use generica_engine::{LanguageModel, Precision};
use nalgebra::DMatrix;

use crate::knowledge::probe::{self, Standard, Weights};
use crate::knowledge::reader::{self, Question, Reader, View};
use crate::train::{TrainError, TrainingEvent};

/// Gives each question's hidden states.
pub(super) type Read<'a> = dyn FnMut(&[Question]) -> Result<Vec<Vec<f32>>, TrainError> + 'a;

pub(super) fn read(
    model: &dyn LanguageModel,
    view: &View,
    precision: Precision,
    questions: &[Question],
    on_progress: &mut dyn FnMut(TrainingEvent),
) -> Result<Vec<Vec<f32>>, TrainError> {
    // Questions that begin alike share their work if they are read together.
    let mut order = Vec::from_iter(0..questions.len());
    order.sort_by_key(|&index| &questions[index].text);
    let mut reader = Reader::new(model, precision);
    let mut features = vec![Vec::new(); order.len()];
    let mut done = 0;
    for chunk in order.chunks(reader::BATCH) {
        let batch: Vec<_> = chunk
            .iter()
            .map(|&index| questions[index].clone())
            .collect();
        for (&index, row) in chunk.iter().zip(reader.read(view, &batch)?) {
            features[index] = row;
        }
        done += chunk.len();
        let total = order.len();
        on_progress(TrainingEvent::Encoded { done, total });
    }
    Ok(features)
}

/// Standardises all `rows` by the first `count`.
pub(super) fn standardise(rows: &mut [Vec<f32>], count: usize) -> Standard {
    let standard = standard(&rows[..count]);
    rows.iter_mut().for_each(|row| *row = standard.apply(row));
    standard
}

fn standard(rows: &[Vec<f32>]) -> Standard {
    let count = rows.len() as f64;
    let width = rows[0].len();
    let column = |feature: usize| {
        let values: Vec<_> = rows.iter().map(|row| f64::from(row[feature])).collect();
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

pub(super) fn weights(values: impl IntoIterator<Item = f32>) -> Weights {
    Weights(values.into_iter().map(shortened).collect())
}

pub(super) fn matrix(rows: &[Vec<f32>]) -> DMatrix<f32> {
    DMatrix::from_fn(rows.len(), rows[0].len(), |row, at| rows[row][at])
}

/// The length that `share` of the standardised `rows` stay within.
pub(super) fn distance_limit(rows: &[Vec<f32>], share: f64) -> f64 {
    rank_at(rows.iter().map(|row| probe::length(row)).collect(), share)
}

/// Deals the rows into `count` folds, whole kinds at a time.
pub(super) fn folds<'a>(
    kinds: impl Iterator<Item = &'a str> + Clone,
    count: usize,
    seed: u64,
) -> Vec<usize> {
    let mut distinct = Vec::from_iter(BTreeSet::from_iter(kinds.clone()));
    fastrand::Rng::with_seed(seed).shuffle(&mut distinct);
    let fold_of = HashMap::<_, _>::from_iter(distinct.into_iter().zip((0..count).cycle()));
    kinds.map(|kind| fold_of[kind]).collect()
}

/// The least of `values` that has a `share` of the others at or below it.
pub(super) fn rank_at(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).ceil() as usize]
}
