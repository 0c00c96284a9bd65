//! 95% intervals by the cluster bootstrap.
//!
//! Whole clusters are drawn with replacement. The percentile interval is too narrow when they are
//! few, so it is stretched about the estimate by √(k/(k−1)) · t/z for k clusters, which is what
//! separates Student's interval from the normal one. Every interval starts from the same seed, so
//! none depends on which others are computed.

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

pub(super) const RESAMPLES: usize = 2000;
/// With fewer clusters, intervals do not cover as they claim.
pub(super) const FEWEST_CLUSTERS: usize = 8;
const TAIL: f64 = 0.025;
const Z: f64 = 1.959_963_984_540_054;

/// The values that a quantity can take.
pub(super) type Bounds = (f64, f64);
pub(super) const SHARE: Bounds = (0.0, 1.0);
pub(super) const SIGNED: Bounds = (-1.0, 1.0);
pub(super) const AMOUNT: Bounds = (0.0, f64::INFINITY);
pub(super) const UNBOUNDED: Bounds = (f64::NEG_INFINITY, f64::INFINITY);

/// One measurement. Two are paired if they have the same cluster and item.
#[derive(Clone, Copy, Debug)]
pub(super) struct Datum<'a> {
    pub cluster: &'a str,
    pub item: usize,
    pub value: f64,
}

/// A figure with its interval, or with the reason why it has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(super) struct Estimate {
    pub value: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The measurements behind it.
    pub n: usize,
    pub clusters: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Problem {
    NoRows,
    TooFewClusters,
    NoVariation,
}

impl Estimate {
    /// A count of all there is, which has no sampling error.
    pub fn count(count: usize) -> Self {
        Self {
            value: Some(count as f64),
            n: count,
            ..Self::default()
        }
    }

    pub fn interval(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Bootstrap {
    seed: u64,
    resamples: usize,
}

/// Each cluster's sum and count in each of `groups`.
fn totals<const N: usize>(groups: [&[Datum<'_>]; N]) -> Vec<[[f64; 2]; N]> {
    let mut totals = IndexMap::new();
    for (group, data) in groups.into_iter().enumerate() {
        for datum in data {
            let [sum, count] = &mut totals.entry(datum.cluster).or_insert([[0.0; 2]; N])[group];
            *sum += datum.value;
            *count += 1.0;
        }
    }
    totals.into_values().collect()
}

fn mean_of<const N: usize>(totals: &[[[f64; 2]; N]], picks: &[usize], group: usize) -> Option<f64> {
    let (mut sum, mut count) = (0.0, 0.0);
    for &pick in picks {
        sum += totals[pick][group][0];
        count += totals[pick][group][1];
    }
    (count > 0.0).then(|| sum / count)
}

/// Linear between the two nearest of `sorted`.
fn quantile(sorted: &[f64], share: f64) -> f64 {
    let place = share * (sorted.len() - 1) as f64;
    let below = sorted[place.floor() as usize];
    let above = sorted[place.ceil() as usize];
    below + place.fract() * (above - below)
}

/// t/z comes from the Cornish–Fisher expansion of Student's quantile.
fn stretch(clusters: usize) -> f64 {
    let freedom = (clusters - 1) as f64;
    let z2 = Z * Z;
    let t_over_z = 1.0
        + (z2 + 1.0) / (4.0 * freedom)
        + ((5.0 * z2 + 16.0) * z2 + 3.0) / (96.0 * freedom.powi(2))
        + (((3.0 * z2 + 19.0) * z2 + 17.0) * z2 - 15.0) / (384.0 * freedom.powi(3));
    (clusters as f64 / freedom).sqrt() * t_over_z
}

impl Bootstrap {
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            resamples: RESAMPLES,
        }
    }

    pub fn mean(self, data: &[Datum<'_>], bounds: Bounds) -> Estimate {
        let totals = totals([data]);
        let size = (data.len(), totals.len());
        self.estimate(totals.len(), size, bounds, |picks| {
            mean_of(&totals, picks, 0)
        })
    }

    /// The mean of `a` minus that of `b`, over the items that both have.
    pub fn paired(self, a: &[Datum<'_>], b: &[Datum<'_>], bounds: Bounds) -> Estimate {
        let others: HashMap<_, _> = b
            .iter()
            .map(|each| ((each.cluster, each.item), each.value))
            .collect();
        let difference =
            |each: &Datum<'_>| Some(each.value - others.get(&(each.cluster, each.item))?);
        let differences = a.iter().filter_map(|each| {
            Some(Datum {
                value: difference(each)?,
                ..*each
            })
        });
        self.mean(&Vec::from_iter(differences), bounds)
    }

    /// The mean of `a` minus that of `b`, for different items. A cluster that both have is drawn for both.
    pub fn difference(self, a: &[Datum<'_>], b: &[Datum<'_>], bounds: Bounds) -> Estimate {
        let totals = totals([a, b]);
        let clusters = |group: usize| totals.iter().filter(|each| each[group][1] > 0.0).count();
        let size = (a.len() + b.len(), clusters(0).min(clusters(1)));
        self.estimate(totals.len(), size, bounds, |picks| {
            Some(mean_of(&totals, picks, 0)? - mean_of(&totals, picks, 1)?)
        })
    }

    /// The mean of `a` minus that of `b` within each item that both have, averaged over those items.
    /// Here an item, such as a group, has many measurements, from many clusters.
    pub fn within(self, a: &[Datum<'_>], b: &[Datum<'_>], bounds: Bounds) -> Estimate {
        let items = |data: &[Datum<'_>]| IndexSet::<_>::from_iter(data.iter().map(|it| it.item));
        let shared = &items(a) & &items(b);
        let mut clusters = IndexMap::<_, Vec<_>>::new();
        for (side, data) in [a, b].into_iter().enumerate() {
            for datum in data {
                if let Some(item) = shared.get_index_of(&datum.item) {
                    (clusters.entry(datum.cluster).or_default()).push((item, side, datum.value));
                }
            }
        }
        let on = |side| {
            let has_side = |data: &&Vec<(_, usize, _)>| data.iter().any(|it| it.1 == side);
            clusters.values().filter(has_side).count()
        };
        let size = (clusters.values().map(Vec::len).sum(), on(0).min(on(1)));
        self.estimate(clusters.len(), size, bounds, |picks| {
            let mut totals = vec![[[0.0; 2]; 2]; shared.len()];
            for &(item, side, value) in picks.iter().flat_map(|&pick| &clusters[pick]) {
                totals[item][side][0] += value;
                totals[item][side][1] += 1.0;
            }
            let gap = |item| Some(mean_of(&totals, &[item], 0)? - mean_of(&totals, &[item], 1)?);
            let gaps = Vec::from_iter((0..totals.len()).filter_map(gap));
            (!gaps.is_empty()).then(|| gaps.iter().sum::<f64>() / gaps.len() as f64)
        })
    }

    /// Any `statistic` of `data`, each of which names its cluster.
    pub fn statistic<T: Copy>(
        self,
        data: &[(&str, T)],
        bounds: Bounds,
        statistic: impl Fn(&[T]) -> Option<f64>,
    ) -> Estimate {
        let mut clusters = IndexMap::<_, Vec<T>>::new();
        for &(cluster, datum) in data {
            clusters.entry(cluster).or_default().push(datum);
        }
        self.estimate(
            clusters.len(),
            (data.len(), clusters.len()),
            bounds,
            |picks| {
                statistic(
                    &picks
                        .iter()
                        .flat_map(|&pick| &clusters[pick])
                        .copied()
                        .collect::<Vec<_>>(),
                )
            },
        )
    }

    /// Draws from `drawn` clusters. Of a comparison, `clusters` are those of its smaller side.
    fn estimate(
        self,
        drawn: usize,
        (n, clusters): (usize, usize),
        (least, most): Bounds,
        statistic: impl Fn(&[usize]) -> Option<f64>,
    ) -> Estimate {
        let mut picks = Vec::from_iter(0..drawn);
        let value = if clusters > 0 {
            statistic(&picks)
        } else {
            None
        };
        let lacking = |problem| Estimate {
            value,
            low: None,
            high: None,
            n,
            clusters,
            problem: Some(problem),
        };
        let centre = match (value, clusters) {
            (_, 0) => return lacking(Problem::NoRows),
            (_, ..FEWEST_CLUSTERS) => return lacking(Problem::TooFewClusters),
            (None, _) => return lacking(Problem::NoVariation),
            (Some(centre), _) => centre,
        };
        let mut random = fastrand::Rng::with_seed(self.seed);
        let mut values = Vec::from_iter((0..self.resamples).filter_map(|_| {
            // Drawn as u64, so that a seed gives the same interval on every platform.
            picks.fill_with(|| random.u64(..drawn as u64) as usize);
            statistic(&picks)
        }));
        values.push(centre);
        values.sort_by(f64::total_cmp);
        let (low, high) = if values[values.len() - 1] - values[0] > 1e-12 {
            let stretched =
                |share| centre + stretch(clusters) * (quantile(&values, share) - centre);
            (stretched(TAIL).max(least), stretched(1.0 - TAIL).min(most))
        } else if (most - least).is_finite() {
            // All clusters agree. By the exact binomial bound, this share of those unseen may not.
            let unseen = 1.0 - TAIL.powf(1.0 / clusters as f64);
            (
                centre + unseen * (least - centre),
                centre + unseen * (most - centre),
            )
        } else {
            return lacking(Problem::NoVariation);
        };
        Estimate {
            value,
            low: Some(low),
            high: Some(high),
            n,
            clusters,
            problem: None,
        }
    }
}
