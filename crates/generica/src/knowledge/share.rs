//! A share of a kind, with its interval.

use schemars::JsonSchema;
use serde::Serialize;

/// How often an interval holds the mean of people's answers, on kinds that the probe has not seen.
pub const COVERAGE: f64 = 0.8;

/// The share of a kind that a sentence is true of, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Prevalence {
    /// The estimate.
    pub prevalence: f64,
    /// The lower end of its interval, which holds people's mean 80% of the time.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// Whether the sentence is unlike those that the probe learned from, so that the estimate is a
    /// guess. A note says how.
    pub unfamiliar: bool,
}

pub(super) fn rounded(share: f64) -> f64 {
    (share.clamp(0.0, 1.0) * 1e5).round() / 1e5
}

impl Prevalence {
    /// Rounds the shares, and stretches the interval if it lacks the estimate.
    pub(crate) fn new(prevalence: f64, low: f64, high: f64) -> Self {
        Self {
            prevalence: rounded(prevalence),
            low: rounded(low.min(prevalence)),
            high: rounded(high.max(prevalence)),
            unfamiliar: false,
        }
    }

    /// The share that lacks the property.
    pub(super) fn complement(self) -> Self {
        Self {
            unfamiliar: self.unfamiliar,
            ..Self::new(1.0 - self.prevalence, 1.0 - self.high, 1.0 - self.low)
        }
    }
}
