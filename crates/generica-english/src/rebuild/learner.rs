//! A perceptron's weights while they are learned, and their average at the end.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::syntax::perceptron::{Features, Model, SCALE, Weights};

/// Averaged weights below this are dropped: they are many and barely matter.
const SMALLEST_WEIGHT: i16 = 2;

/// The weight of one feature for one class.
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
