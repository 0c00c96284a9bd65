//! How well estimates agree with people.

use serde::Serialize;

use super::Prevalence;
use crate::stats::spearman;

/// How well estimates agree with the shares that people gave.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Agreement {
    /// How many sentences were compared.
    pub rows: usize,
    /// Spearman's ρ; `None` if either side never varies.
    pub spearman: Option<f64>,
    /// The mean distance between the two shares.
    pub mean_error: f64,
    /// How often people's share lies in the interval.
    pub coverage: f64,
    /// The mean width of the intervals.
    pub mean_width: f64,
}

impl Agreement {
    /// Compares each estimate with people's share.
    pub fn of(pairs: &[(Prevalence, f64)]) -> Self {
        let mean = |value: fn(&Prevalence, f64) -> f64| {
            let values = pairs.iter().map(|(own, people)| value(own, *people));
            values.sum::<f64>() / pairs.len().max(1) as f64
        };
        let shares = pairs.iter().map(|(own, people)| (own.prevalence, *people));
        let (own, people): (Vec<_>, Vec<_>) = shares.unzip();
        Self {
            rows: pairs.len(),
            spearman: spearman(&own, &people),
            mean_error: mean(|own, people| (own.prevalence - people).abs()),
            coverage: mean(|own, people| f64::from((own.low..=own.high).contains(&people))),
            mean_width: mean(|own, _| own.high - own.low),
        }
    }
}
