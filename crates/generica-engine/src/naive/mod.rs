//! The naive twin of the CPU back end: one sequence at a time, in f64, as the papers write it.

pub(crate) mod tests;

use crate::Result;
use crate::backend::{Activation, Backend, Heads};
use crate::checkpoint::Stored;

type Rows = Vec<Vec<f64>>;

pub(crate) struct Naive;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub(crate) fn log_softmax(logits: &[f64]) -> Vec<f64> {
    let total: f64 = logits.iter().map(|logit| logit.exp()).sum();
    logits.iter().map(|logit| logit - total.ln()).collect()
}

pub(crate) fn capped(x: f64, cap: Option<f32>) -> f64 {
    cap.map(f64::from).map_or(x, |cap| cap * (x / cap).tanh())
}

/// The standard normal distribution function, by Simpson's rule.
fn normal_cdf(x: f64) -> f64 {
    let density = |t: f64| (-t * t / 2.0).exp() / std::f64::consts::TAU.sqrt();
    let step = x / 32.0;
    let slice = |index| {
        let t = f64::from(index) * step;
        step / 6.0 * (density(t) + 4.0 * density(t + step / 2.0) + density(t + step))
    };
    0.5 + (0..32).map(slice).sum::<f64>()
}

fn map_cells(x: &Rows, cell: impl Fn(usize, usize, f64) -> f64) -> Result<Rows> {
    let map_row = |(row, values): (usize, &Vec<f64>)| {
        values
            .iter()
            .enumerate()
            .map(|(column, &value)| cell(row, column, value))
            .collect()
    };
    Ok(x.iter().enumerate().map(map_row).collect())
}

impl Backend for Naive {
    type Tensor = Rows;
    type Matrix = Rows;
    type Vector = Vec<f64>;
    /// Whether attention is causal. Every row of the pass must be wanted.
    type Attention<'a> = bool;

    fn matrix(&self, _name: &str, stored: Stored) -> Result<Rows> {
        self.tensor(&stored.to_f32(), stored.columns)
    }

    fn vector(&self, _name: &str, stored: Stored) -> Result<Vec<f64>> {
        Ok(stored.to_f32().into_iter().map(f64::from).collect())
    }

    fn tensor(&self, values: &[f32], features: usize) -> Result<Rows> {
        Ok(values
            .chunks(features)
            .map(|row| row.iter().copied().map(f64::from).collect())
            .collect())
    }

    fn values(&self, x: &Rows) -> Result<Vec<f32>> {
        Ok(x.iter().flatten().map(|&value| value as f32).collect())
    }

    fn embed(&self, table: &Rows, indices: &[u32]) -> Result<Rows> {
        Ok(indices
            .iter()
            .map(|&index| table[index as usize].clone())
            .collect())
    }

    fn select(&self, x: &Rows, rows: &[usize]) -> Result<Rows> {
        Ok(rows.iter().map(|&row| x[row].clone()).collect())
    }

    fn linear(&self, x: &Rows, weight: &Rows, bias: Option<&Vec<f64>>) -> Result<Rows> {
        let shape = vec![vec![0.0; weight.len()]; x.len()];
        map_cells(&shape, |row, output, _| {
            dot(&x[row], &weight[output]) + bias.map_or(0.0, |bias| bias[output])
        })
    }

    fn add(&self, x: Rows, y: &Rows) -> Result<Rows> {
        map_cells(&x, |row, column, value| value + y[row][column])
    }

    fn times(&self, x: Rows, factor: f32) -> Result<Rows> {
        map_cells(&x, |_, _, value| value * f64::from(factor))
    }

    fn add_to_rows(&self, x: Rows, rows: &[usize], weights: &[f32], y: &Rows) -> Result<Rows> {
        map_cells(&x, |row, column, value| {
            value
                + rows
                    .iter()
                    .position(|&each| each == row)
                    .map_or(0.0, |index| f64::from(weights[index]) * y[index][column])
        })
    }

    fn activate(&self, x: Rows, activation: Activation, gate: Option<&Rows>) -> Result<Rows> {
        let function = |x: f64| match activation {
            Activation::Gelu => x * normal_cdf(x),
            Activation::TanhGelu => {
                0.5 * x
                    * (1.0
                        + (std::f64::consts::FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh())
            }
            Activation::Silu => x / (1.0 + (-x).exp()),
            Activation::Tanh => x.tanh(),
        };
        map_cells(&x, |row, column, value| {
            function(value) * gate.map_or(1.0, |gate| gate[row][column])
        })
    }

    fn normalize(
        &self,
        x: &Rows,
        scale: &Vec<f64>,
        shift: Option<&Vec<f64>>,
        epsilon: f32,
    ) -> Result<Rows> {
        map_cells(x, |row, column, value| {
            let run = &x[row][column - column % scale.len()..][..scale.len()];
            let column = column % scale.len();
            let count = run.len() as f64;
            let mean = shift.map_or(0.0, |_| run.iter().sum::<f64>() / count);
            let variance = run.iter().map(|each| (each - mean).powi(2)).sum::<f64>() / count;
            (value - mean) / (variance + f64::from(epsilon)).sqrt() * scale[column]
                + shift.map_or(0.0, |shift| shift[column])
        })
    }

    fn rotate(&self, x: Rows, head_size: usize, cos: &Rows, sin: &Rows) -> Result<Rows> {
        map_cells(&x, |row, column, value| {
            let pairs = cos[row].len();
            let feature = column % head_size;
            let partner = match feature / pairs {
                0 => -x[row][column + pairs],
                1 => x[row][column - pairs],
                _ => return value,
            };
            value * cos[row][feature % pairs] + partner * sin[row][feature % pairs]
        })
    }

    fn attend(
        &self,
        causal: &mut bool,
        _layer: usize,
        heads: Heads,
        [queries, keys, values]: [&Rows; 3],
    ) -> Result<Rows> {
        let mut output = vec![Vec::new(); queries.len()];
        for (row, query) in queries.iter().enumerate() {
            let end = if *causal { row + 1 } else { keys.len() };
            let start = end.saturating_sub(heads.sliding_window.unwrap_or(end));
            for (head, query) in query.chunks(heads.size).enumerate() {
                let offset = head * heads.keys / heads.queries * heads.size;
                let scores: Vec<_> = keys[start..end]
                    .iter()
                    .map(|key| dot(query, &key[offset..]) * f64::from(heads.scale))
                    .map(|score| capped(score, heads.cap))
                    .collect();
                let weights = log_softmax(&scores);
                let feature = |feature| {
                    weights
                        .iter()
                        .zip(&values[start..])
                        .map(|(weight, value): (_, &Vec<f64>)| {
                            weight.exp() * value[offset + feature]
                        })
                        .sum::<f64>()
                };
                output[row].extend((0..heads.size).map(feature));
            }
        }
        Ok(output)
    }
}
