use serde_json::Value;

use super::*;

const NAMES: usize = 200;

fn names() -> Vec<String> {
    (0..NAMES).map(|cluster| cluster.to_string()).collect()
}

/// From rows of cluster and value.
fn data<'a>(names: &'a [String], rows: &[(usize, f64)]) -> Vec<Datum<'a>> {
    let datum = |(item, &(cluster, value)): (usize, &(usize, f64))| Datum {
        cluster: &names[cluster],
        item,
        value,
    };
    rows.iter().enumerate().map(datum).collect()
}

/// `scripts/bootstrap_reference.py` writes the cases.
#[test]
fn intervals_agree_with_scipy() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("scipy.json")).unwrap();
    let (names, bootstrap) = (
        names(),
        Bootstrap {
            seed: 0,
            resamples: 20_000,
        },
    );
    assert!(cases.len() >= 8);
    for case in cases {
        let side = |name: &str| {
            data(
                &names,
                &serde_json::from_value::<Vec<_>>(case[name].clone()).unwrap(),
            )
        };
        let (a, b) = (side("a"), side("b"));
        let ours = match case["statistic"].as_str().unwrap() {
            "mean" => bootstrap.mean(&a, UNBOUNDED),
            "paired" => bootstrap.paired(&a, &b, UNBOUNDED),
            "difference" => bootstrap.difference(&a, &b, UNBOUNDED),
            _ => {
                let values: Vec<_> = a.iter().map(|each| (each.cluster, each.value)).collect();
                let root_mean_square = |all: &[f64]| {
                    (all.iter().map(|each| each * each).sum::<f64>() / all.len() as f64).sqrt()
                };
                bootstrap.statistic(&values, UNBOUNDED, |all| Some(root_mean_square(all)))
            }
        };
        let [value, low, high, factor] =
            ["value", "low", "high", "stretch"].map(|name| case[name].as_f64().unwrap());
        let ((our_low, our_high), name) = (ours.interval().unwrap(), &case["name"]);
        assert!((ours.value.unwrap() - value).abs() < 1e-9, "{name}");
        assert!((stretch(ours.clusters) - factor).abs() < 1e-3, "{name}");
        let slack = 0.025 * (high - low);
        assert!(
            (our_low - low).abs() < slack && (our_high - high).abs() < slack,
            "{name}: {ours:?}, not {low} to {high}"
        );
    }
}

/// The share of 2,000 made-up studies whose interval holds the true share. Clusters differ a lot.
fn coverage(clusters: usize, ignore_clusters: bool) -> f64 {
    let (names, mut random) = (names(), fastrand::Rng::with_seed(clusters as u64));
    let covers = |&seed: &u64| {
        let mut rows = Vec::new();
        for cluster in 0..clusters {
            let chance = 0.8 * random.f64();
            for _ in 0..random.usize(3..=9) {
                let cluster = if ignore_clusters { rows.len() } else { cluster };
                rows.push((cluster, f64::from(random.f64() < chance)));
            }
        }
        let estimate = Bootstrap {
            seed,
            resamples: 400,
        }
        .mean(&data(&names, &rows), SHARE);
        estimate
            .interval()
            .is_some_and(|(low, high)| (low..=high).contains(&0.4))
    };
    (0..2000).filter(covers).count() as f64 / 2000.0
}

#[test]
fn intervals_cover_as_they_claim_and_would_not_without_clusters() {
    // The fewest clusters that get an interval fall a little short.
    for (clusters, least) in [(FEWEST_CLUSTERS, 0.91), (20, 0.935), (100, 0.935)] {
        let coverage = coverage(clusters, false);
        assert!(
            (least..=0.965).contains(&coverage),
            "{clusters} clusters: {coverage}"
        );
    }
    assert!(coverage(20, true) < 0.9);
}

#[test]
fn unanimous_clusters_get_the_exact_binomial_interval() {
    let names = names();
    let rows: Vec<_> = (0..30).map(|row| (row % 10, 1.0)).collect();
    let (all, bootstrap) = (data(&names, &rows), Bootstrap::new(0));
    let (low, high) = bootstrap.mean(&all, SHARE).interval().unwrap();
    // scipy.stats.binomtest(10, 10).proportion_ci()
    assert!((low - 0.691_503).abs() < 1e-6 && high == 1.0);
    assert_eq!(
        bootstrap.mean(&all, AMOUNT).problem,
        Some(Problem::NoVariation)
    );
}

#[test]
fn too_little_data_gives_a_reason_and_no_interval() {
    let (names, bootstrap) = (names(), Bootstrap::new(0));
    let rows = |clusters| {
        (0..100)
            .map(|row| (row % clusters, f64::from(row < 25)))
            .collect::<Vec<_>>()
    };
    let (few, many) = (
        data(&names, &rows(FEWEST_CLUSTERS - 1)),
        data(&names, &rows(50)),
    );
    let estimate = bootstrap.mean(&few, SHARE);
    assert_eq!(
        (estimate.value, estimate.interval(), estimate.problem),
        (Some(0.25), None, Some(Problem::TooFewClusters))
    );
    assert_eq!(
        bootstrap.difference(&many, &few, SIGNED).problem,
        Some(Problem::TooFewClusters)
    );
    assert_eq!(
        bootstrap.difference(&many, &[], SIGNED).problem,
        Some(Problem::NoRows)
    );
    assert_eq!(bootstrap.paired(&many, &many[..60], SIGNED).n, 60);
}

/// Items differ far more than the sides do, and those with a high level are mostly on side `a`.
#[test]
fn a_difference_within_items_is_not_misled_by_their_levels_and_covers_as_it_claims() {
    let (names, mut random) = (names(), fastrand::Rng::with_seed(1));
    let mut covered = [0; 2];
    for seed in 0..300 {
        let mut sides = [Vec::new(), Vec::new()];
        for (cluster, name) in names.iter().enumerate().take(40) {
            let (side, own) = (cluster % 2, random.f64());
            for item in (0..4).filter(|item| (item + side) % 2 == 0 || cluster % 8 < 2) {
                sides[side].push(Datum {
                    cluster: name,
                    item,
                    value: own + random.f64() + 0.5 * side as f64 - 5.0 * (item % 2) as f64,
                });
            }
        }
        let bootstrap = Bootstrap {
            seed,
            resamples: 200,
        };
        let [a, b] = &sides;
        let estimates = [
            bootstrap.within(a, b, UNBOUNDED),
            bootstrap.difference(a, b, UNBOUNDED),
        ];
        for (count, estimate) in covered.iter_mut().zip(estimates) {
            let (low, high) = estimate.interval().unwrap();
            *count += usize::from((low..=high).contains(&-0.5));
        }
    }
    assert!(covered[0] >= 270 && covered[1] < 15, "{covered:?} of 300");
}
