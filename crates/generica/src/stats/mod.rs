//! Statistics that know nothing of generics.

pub mod logistic;
pub mod ridge;

/// The probability that has these log-odds.
pub fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// Spearman's ρ of two series of one length; `None` if either never varies.
pub fn spearman(first: &[f64], second: &[f64]) -> Option<f64> {
    let [first, second] = [first, second].map(centred_ranks);
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let spread = (dot(&first, &first) * dot(&second, &second)).sqrt();
    (spread > 0.0).then(|| dot(&first, &second) / spread)
}

/// Each value's rank, on a scale from -0.5 to 0.5. Equal values share the mean of theirs.
pub fn centred_ranks(values: &[f64]) -> Vec<f64> {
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
