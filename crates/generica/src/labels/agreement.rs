//! Fleiss' κ.

/// Fleiss' κ, from how many raters chose each class for each item. Items may have different
/// numbers of raters; each with two or more weighs the same, and the others say nothing of
/// agreement. `None` if there is no such item, or if only one class was ever chosen.
pub(super) fn fleiss_kappa(counts: &[Vec<usize>]) -> Option<f64> {
    let mut shares = vec![0.0; counts.first()?.len()];
    let (mut items, mut observed) = (0.0, 0.0);
    for counts in counts {
        let raters = counts.iter().sum::<usize>() as f64;
        if raters < 2.0 {
            continue;
        }
        items += 1.0;
        for (share, &count) in shares.iter_mut().zip(counts) {
            let count = count as f64;
            *share += count / raters;
            observed += count * (count - 1.0) / (raters * (raters - 1.0));
        }
    }
    let by_chance: f64 = shares.iter().map(|share| (share / items).powi(2)).sum();
    let classes_used = shares.iter().filter(|&&share| share > 0.0).count();
    (classes_used > 1).then(|| (observed / items - by_chance) / (1.0 - by_chance))
}
