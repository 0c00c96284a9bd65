//! How well estimates agree with people.

use serde::Serialize;

use super::Prevalence;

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

/// Spearman's ρ of two series of one length; `None` if either never varies.
pub(crate) fn spearman(first: &[f64], second: &[f64]) -> Option<f64> {
    let [first, second] = [first, second].map(centred_ranks);
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let spread = (dot(&first, &first) * dot(&second, &second)).sqrt();
    (spread > 0.0).then(|| dot(&first, &second) / spread)
}

/// Each value's rank, on a scale from -0.5 to 0.5. Equal values share the mean of theirs.
pub(crate) fn centred_ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = |value: &f64| {
        let below = sorted.partition_point(|each| each < value);
        let above = sorted.len() - sorted.partition_point(|each| each <= value);
        (below as f64 - above as f64) / (2 * sorted.len()) as f64
    };
    values.iter().map(rank).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn spearman_matches_scipy_with_and_without_ties() {
        let reference = include_str!("../../tests/labels/reference.json");
        let reference: Value = serde_json::from_str(reference).unwrap();
        for case in reference["series"].as_array().unwrap() {
            let series = |name| serde_json::from_value::<Vec<f64>>(case[name].clone()).unwrap();
            let found = spearman(&series("first"), &series("second")).unwrap();
            assert!((found - case["spearman"].as_f64().unwrap()).abs() < 1e-12);
        }
        assert_eq!(spearman(&[1.0, 2.0], &[3.0, 3.0]), None);
        assert_eq!(spearman(&[], &[]), None);
    }
}
