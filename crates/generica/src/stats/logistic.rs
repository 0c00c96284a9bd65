//! L2-penalised logistic regression, by L-BFGS.

use std::collections::VecDeque;

const MOST_ITERATIONS: usize = 300;
const HISTORY: usize = 10;
/// The length of the gradient at which the fit is as good as converged.
const TOLERANCE: f64 = 1e-4;

/// Rows of standardised features, each followed by a 1 for the bias.
pub(crate) struct Regression<'a> {
    rows: Vec<Vec<f64>>,
    labels: &'a [bool],
    means: Vec<f64>,
    scales: Vec<f64>,
    /// The last solution, from which the next one starts.
    solution: Vec<f64>,
}

impl<'a> Regression<'a> {
    /// Gives each feature a mean of zero and the standard deviation in `spreads`: the wider, the
    /// less it is penalised. A row's features beyond `spreads` are left out.
    pub fn new(rows: &[Vec<f32>], labels: &'a [bool], spreads: &[f64]) -> Self {
        let count = rows.len() as f64;
        let mut means = Vec::new();
        let mut scales = Vec::new();
        for (feature, spread) in spreads.iter().enumerate() {
            let column: Vec<_> = rows.iter().map(|row| f64::from(row[feature])).collect();
            let mean = column.iter().sum::<f64>() / count;
            let variance = column.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count;
            means.push(mean);
            scales.push(if variance > 1e-12 {
                spread / variance.sqrt()
            } else {
                0.0
            });
        }
        let standardise = |row: &Vec<f32>| {
            let features = row.iter().zip(&means).zip(&scales);
            let features = features.map(|((&x, mean), scale)| (f64::from(x) - mean) * scale);
            features.chain([1.0]).collect()
        };
        Self {
            rows: rows.iter().map(standardise).collect(),
            labels,
            solution: vec![0.0; spreads.len() + 1],
            means,
            scales,
        }
    }

    /// The weights of the original features, and the bias.
    pub fn fit(&mut self, penalty: f64) -> (Vec<f32>, f32) {
        self.solution = minimize(self.solution.clone(), |point| self.loss(point, penalty));
        let weights: Vec<_> = self
            .solution
            .iter()
            .zip(&self.scales)
            .map(|(w, s)| w * s)
            .collect();
        let bias = self.solution[weights.len()] - dot(&weights, &self.means);
        (weights.iter().map(|&w| w as f32).collect(), bias as f32)
    }

    /// Mean cross-entropy plus `penalty / 2` times the squared weights, and its gradient.
    fn loss(&self, point: &[f64], penalty: f64) -> (f64, Vec<f64>) {
        let count = self.rows.len() as f64;
        let weights = &point[..point.len() - 1];
        let mut loss = penalty / 2.0 * dot(weights, weights);
        let mut gradient: Vec<_> = weights.iter().map(|w| penalty * w).chain([0.0]).collect();
        for (row, &label) in self.rows.iter().zip(self.labels) {
            let (own_loss, slope) = cross_entropy(dot(row, point), label);
            loss += own_loss / count;
            add_scaled(&mut gradient, slope / count, row);
        }
        (loss, gradient)
    }
}

/// A row with few features that are not zero.
#[cfg(feature = "rebuild")]
pub(crate) struct SparseRow {
    pub features: Vec<(usize, f32)>,
    pub label: bool,
    pub weight: f64,
}

/// The `width` weights that minimise the rows' summed loss plus `penalty / 2` times their squares.
#[cfg(feature = "rebuild")]
pub(crate) fn fit_sparse(rows: &[SparseRow], width: usize, penalty: f64) -> Vec<f64> {
    let total: f64 = rows.iter().map(|row| row.weight).sum();
    minimize(vec![0.0; width], |point| {
        let mut loss = penalty / total / 2.0 * dot(point, point);
        let mut gradient: Vec<_> = point.iter().map(|w| penalty / total * w).collect();
        for row in rows {
            let features = row.features.iter().map(|&(at, x)| (at, f64::from(x)));
            let logit = features.clone().map(|(at, x)| point[at] * x).sum();
            let (own_loss, slope) = cross_entropy(logit, row.label);
            loss += own_loss * row.weight / total;
            features.for_each(|(at, x)| gradient[at] += slope * x * row.weight / total);
        }
        (loss, gradient)
    })
}

/// The loss of one prediction, and its derivative.
fn cross_entropy(logit: f64, label: bool) -> (f64, f64) {
    let target = f64::from(label);
    let loss = logit.max(0.0) + (-logit.abs()).exp().ln_1p() - target * logit;
    (loss, super::sigmoid(logit) - target)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_scaled(target: &mut [f64], scale: f64, source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += scale * source;
    }
}

fn minus(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// The minimum of a convex `function`, which returns its value and gradient.
fn minimize(mut point: Vec<f64>, function: impl Fn(&[f64]) -> (f64, Vec<f64>)) -> Vec<f64> {
    let (mut value, mut gradient) = function(&point);
    let mut history = VecDeque::new();
    for _ in 0..MOST_ITERATIONS {
        if dot(&gradient, &gradient).sqrt() < TOLERANCE {
            break;
        }
        let uphill = newton_step(&gradient, &history);
        let slope = dot(&gradient, &uphill);
        // Halve the step until it gains a fair part of what the slope promises.
        let accepted = (0..40)
            .map(|halvings| 0.5_f64.powi(halvings))
            .find_map(|length| {
                let mut next = point.clone();
                add_scaled(&mut next, -length, &uphill);
                let (next_value, next_gradient) = function(&next);
                (next_value < value - 1e-4 * length * slope).then_some((
                    next,
                    next_value,
                    next_gradient,
                ))
            });
        let Some((next, next_value, next_gradient)) = accepted else {
            break;
        };
        history.push_front((minus(&next, &point), minus(&next_gradient, &gradient)));
        history.truncate(HISTORY);
        (point, value, gradient) = (next, next_value, next_gradient);
    }
    point
}

/// The gradient times the inverse Hessian that recent steps and their changes of gradient imply,
/// newest first (Nocedal's two-loop recursion).
fn newton_step(gradient: &[f64], history: &VecDeque<(Vec<f64>, Vec<f64>)>) -> Vec<f64> {
    let mut direction = gradient.to_vec();
    let mut shares = Vec::new();
    for (step, change) in history {
        let share = dot(step, &direction) / dot(step, change);
        add_scaled(&mut direction, -share, change);
        shares.push(share);
    }
    if let Some((step, change)) = history.front() {
        let scale = dot(step, change) / dot(change, change);
        direction.iter_mut().for_each(|value| *value *= scale);
    }
    for ((step, change), share) in history.iter().zip(shares).rev() {
        let correction = share - dot(change, &direction) / dot(step, change);
        add_scaled(&mut direction, correction, step);
    }
    direction
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_the_weights_that_made_the_labels() {
        let mut random = fastrand::Rng::with_seed(3);
        let row = |_| vec![random.f32() * 4.0 + 10.0, random.f32() * 100.0, 7.0];
        let rows: Vec<_> = (0..20_000).map(row).collect();
        let labels: Vec<_> = rows
            .iter()
            .map(|row| {
                let logit = row[0] - 0.03 * row[1] - 10.0;
                random.f32() < 1.0 / (1.0 + (-logit).exp())
            })
            .collect();
        let mut regression = Regression::new(&rows, &labels, &[1.0; 3]);
        let (weights, bias) = regression.fit(1e-6);
        assert!(
            (weights[0] - 1.0).abs() < 0.05 && (weights[1] + 0.03).abs() < 0.002,
            "{weights:?}"
        );
        assert!(weights[2] == 0.0 && (bias + 10.0).abs() < 0.6, "{bias}");
        assert!(regression.fit(10.0).0[0] < 0.05);
    }
}
