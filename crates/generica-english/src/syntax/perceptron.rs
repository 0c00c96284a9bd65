//! A sparse averaged perceptron over hashed features, in integers so that training is reproducible.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::asset::{self, Rows};

/// Averaged weights are stored in this many parts of one update.
pub const SCALE: i32 = 4;

const LOOKUPS_AT_ONCE: usize = 32;

/// FNV-1a, a hash that is the same on every platform and in every release, unlike the standard library's.
pub fn hash_text(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

/// The features of one decision. Each call of `add` is a template, numbered by its place.
#[derive(Default)]
pub struct Features(pub Vec<u32>);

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
    pub features: Vec<u32>,
    pub rows: Rows<(u8, i16)>,
    #[serde(skip)]
    pub span_of: OnceLock<FxHashMap<u32, (u32, u32)>>,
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
        for features in features.0.chunks(LOOKUPS_AT_ONCE) {
            let mut spans = [(0, 0); LOOKUPS_AT_ONCE];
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

/// The allowed class with the highest score; the first of equals.
pub fn best_class(scores: &[i32], allowed: impl Fn(usize) -> bool) -> Option<usize> {
    (0..scores.len())
        .rev()
        .filter(|&class| allowed(class))
        .max_by_key(|&class| scores[class])
}
