//! A sparse averaged perceptron over hashed features, in integers so that training is reproducible.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::asset::{self, Rows};

/// Averaged weights are stored in this many parts of one update.
pub const SCALE: i32 = 4;

/// Averaged weights below this are dropped: they are many and barely matter.
const SMALLEST_WEIGHT: i16 = 2;

/// A hash that is the same on every platform and in every release, unlike the standard library's.
pub fn hash_text(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

/// The features of one decision. Each call of `add` is a template, numbered by its place.
#[derive(Default)]
pub struct Features(Vec<u32>);

impl Features {
    pub fn with_capacity(templates: usize) -> Self {
        Self(Vec::with_capacity(templates))
    }

    pub fn add<const N: usize>(&mut self, values: [u32; N]) {
        let hash = values.iter().fold(self.0.len() as u64 + 1, |hash, &value| {
            (hash.rotate_left(32) ^ u64::from(value)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
        self.0.push((hash >> 32) as u32);
    }
}

/// Weights that can score classes, whether finished or still learning.
pub trait Model {
    /// Adds each feature's weight for each class to `scores`.
    fn score(&self, features: &Features, scores: &mut [i32]);
}

/// Finished weights: for each feature, those of the classes it bears on.
#[derive(Serialize, Deserialize)]
pub struct Weights {
    #[serde(with = "asset::differences")]
    features: Vec<u32>,
    rows: Rows<(u8, i16)>,
    #[serde(skip)]
    span_of: OnceLock<FxHashMap<u32, (u32, u32)>>,
}

impl Model for Weights {
    fn score(&self, features: &Features, scores: &mut [i32]) {
        let span_of = self.span_of.get_or_init(|| {
            self.features
                .iter()
                .copied()
                .zip((0..).map(|row| self.rows.span(row)))
                .collect()
        });
        // Finding every row before reading any lets the cache misses overlap.
        for features in features.0.chunks(32) {
            let mut spans = [(0, 0); 32];
            for (span, feature) in spans.iter_mut().zip(features) {
                *span = span_of.get(feature).copied().unwrap_or_default();
            }
            for &span in &spans[..features.len()] {
                for &(class, weight) in self.rows.items(span) {
                    scores[usize::from(class)] += i32::from(weight);
                }
            }
        }
    }
}

struct Cell {
    class: u8,
    weight: i32,
    updates: u32,
    /// The sum of each change times the step it was made at, from which the average follows.
    timed_changes: i64,
}

/// Weights that are being learned.
#[derive(Default)]
pub struct Learner {
    rows: FxHashMap<u32, Vec<Cell>>,
    steps: i64,
    /// Whether features that have no row yet are ignored.
    is_closed: bool,
}

impl Learner {
    /// Starts afresh, with only the features that `weights` kept.
    pub fn limited_to(weights: &Weights) -> Self {
        let rows = weights
            .features
            .iter()
            .map(|&feature| (feature, Vec::new()))
            .collect();
        Self {
            rows,
            steps: 0,
            is_closed: true,
        }
    }

    /// Counts one example towards the average.
    pub fn step(&mut self) {
        self.steps += 1;
    }

    pub fn update(&mut self, features: &Features, class: usize, change: i32) {
        let class = class as u8;
        for &feature in &features.0 {
            if self.is_closed && !self.rows.contains_key(&feature) {
                continue;
            }
            let row = self.rows.entry(feature).or_default();
            let place = row
                .iter()
                .position(|cell| cell.class == class)
                .unwrap_or_else(|| {
                    row.push(Cell {
                        class,
                        weight: 0,
                        updates: 0,
                        timed_changes: 0,
                    });
                    row.len() - 1
                });
            row[place].weight += change;
            row[place].updates += 1;
            row[place].timed_changes += i64::from(change) * self.steps;
        }
    }

    /// The averaged weights of the `limit` features that matter most: heavy and often updated.
    pub fn average(self, limit: usize) -> Weights {
        let steps = self.steps.max(1) as f64;
        let mut rows: Vec<_> = Vec::new();
        for (feature, cells) in self.rows {
            let mean = |cell: &Cell| f64::from(cell.weight) - cell.timed_changes as f64 / steps;
            let mut row: Vec<_> = cells
                .iter()
                .map(|cell| (cell.class, (mean(cell) * f64::from(SCALE)).round() as i16))
                .filter(|(_, weight)| weight.abs() >= SMALLEST_WEIGHT)
                .collect();
            row.sort_unstable();
            if !row.is_empty() {
                let heaviest = row
                    .iter()
                    .map(|cell| u64::from(cell.1.unsigned_abs()))
                    .max();
                let updates: u64 = cells.iter().map(|cell| u64::from(cell.updates)).sum();
                rows.push((feature, row, heaviest.unwrap_or(0) * updates));
            }
        }
        rows.sort_unstable_by_key(|row| (std::cmp::Reverse(row.2), row.0));
        rows.truncate(limit);
        rows.sort_unstable_by_key(|row| row.0);
        Weights {
            features: rows.iter().map(|row| row.0).collect(),
            rows: rows.into_iter().map(|row| row.1).collect(),
            span_of: OnceLock::new(),
        }
    }
}

impl Model for Learner {
    fn score(&self, features: &Features, scores: &mut [i32]) {
        for row in features
            .0
            .iter()
            .filter_map(|feature| self.rows.get(feature))
        {
            for cell in row {
                scores[usize::from(cell.class)] += cell.weight;
            }
        }
    }
}

/// The allowed class with the highest score; the first of equals.
pub fn best_class(scores: &[i32], allowed: impl Fn(usize) -> bool) -> Option<usize> {
    (0..scores.len())
        .rev()
        .filter(|&class| allowed(class))
        .max_by_key(|&class| scores[class])
}
