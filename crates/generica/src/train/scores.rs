//! How well probabilities agree with labels.

use serde::{Deserialize, Serialize};

use super::{Examples, TrainError};
use crate::judge::Judge;

/// The normal quantile of a 95% interval.
const Z: f64 = 1.96;

/// How well a discriminator did on some labelled rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scores {
    /// How many rows there were.
    pub rows: usize,
    /// The share that a threshold of one half gets right.
    pub accuracy: f64,
    /// Wilson's 95% interval for the accuracy.
    pub accuracy_interval: [f64; 2],
    /// The accuracy of always answering with the commoner label.
    pub majority: f64,
    /// The area under the ROC curve; `None` if all rows have one label.
    pub auc: Option<f64>,
    /// The mean cross-entropy, in nats.
    pub log_loss: f64,
}

impl Scores {
    /// Scores pairs of a probability and a label.
    pub fn of(rated: impl IntoIterator<Item = (f32, bool)>) -> Self {
        let mut rated = Vec::from_iter(rated);
        rated.sort_by(|a, b| a.0.total_cmp(&b.0));
        let count = rated.len().max(1) as f64;
        let mean = |value: fn(f32, bool) -> f64| {
            rated.iter().map(|&(p, label)| value(p, label)).sum::<f64>() / count
        };
        let accuracy = mean(|p, label| f64::from((p >= 0.5) == label));
        let accepted = mean(|_, label| f64::from(label));
        let likelihood = |p: f32, label| f64::from(if label { p } else { 1.0 - p }).max(1e-7);
        let losses = rated.iter().map(|&(p, label)| -likelihood(p, label).ln());

        let centre = accuracy + Z * Z / (2.0 * count);
        let spread = Z * ((accuracy * (1.0 - accuracy) + Z * Z / (4.0 * count)) / count).sqrt();
        Self {
            rows: rated.len(),
            accuracy,
            accuracy_interval: [centre - spread, centre + spread]
                .map(|end| (end / (1.0 + Z * Z / count)).clamp(0.0, 1.0)),
            majority: accepted.max(1.0 - accepted),
            auc: auc(&rated),
            log_loss: losses.sum::<f64>() / count,
        }
    }
}

/// The chance that an accepted row outscores a rejected one, with ties counting half.
fn auc(ascending: &[(f32, bool)]) -> Option<f64> {
    let (mut accepted, mut rejected, mut wins) = (0.0, 0.0, 0.0);
    for tied in ascending.chunk_by(|a, b| a.0 == b.0) {
        let yes = tied.iter().filter(|(_, label)| *label).count() as f64;
        let no = tied.len() as f64 - yes;
        wins += yes * (rejected + no / 2.0);
        (accepted, rejected) = (accepted + yes, rejected + no);
    }
    (accepted * rejected > 0.0).then(|| wins / (accepted * rejected))
}

/// Scores `judge` on labelled rows.
pub fn evaluate(judge: &Judge, examples: &Examples) -> Result<Scores, TrainError> {
    let rows = examples.rows.iter();
    let pairs: Vec<_> = rows
        .clone()
        .map(|row| (&*row.generic, &*row.exemplar))
        .collect();
    let mut rated = Vec::new();
    for (rating, example) in judge.rate(examples.task, &pairs)?.into_iter().zip(rows) {
        let rating = rating.map_err(|cause| examples.bad_row(example, cause))?;
        rated.push((rating.probability, example.label));
    }
    Ok(Scores::of(rated))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accuracy_has_wilsons_interval() {
        let scores = Scores::of((0..10).map(|row| (0.75, row < 8)));
        assert_eq!(
            (scores.accuracy, scores.majority, scores.auc),
            (0.8, 0.8, Some(0.5))
        );
        let ends = scores.accuracy_interval.map(|end| (end * 1000.0).round());
        assert_eq!(ends, [490.0, 943.0]);
        assert!((scores.log_loss - 0.5074).abs() < 1e-4);
        assert_eq!(Scores::of([(0.2, true)]).auc, None);
    }

    #[test]
    fn auc_is_the_share_of_pairs_in_the_right_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let rated: Vec<_> = (0..30)
                .map(|_| (f32::from(random.u8(..5)) / 4.0, random.bool()))
                .collect();
            let side = |side| {
                rated
                    .iter()
                    .filter(move |row| row.1 == side)
                    .map(|row| row.0)
            };
            let wins: Vec<_> = side(true)
                .flat_map(|yes| {
                    side(false).map(move |no| f64::from(yes > no) + f64::from(yes == no) / 2.0)
                })
                .collect();
            let expected = wins.iter().sum::<f64>() / wins.len() as f64;
            assert!((Scores::of(rated).auc.unwrap() - expected).abs() < 1e-12);
        }
    }
}
