//! Ridge regression by conjugate gradients, for many folds and penalties at once.
//!
//! Every fit is a column of the same two matrix products, which is far quicker than factorising
//! once for each.

use nalgebra::{DMatrix, DVector};

const MOST_ITERATIONS: usize = 400;
/// The residual, against its starting length, at which a fit has converged.
const TOLERANCE: f32 = 3e-4;

/// One regression: what each row should give, or `None` for a row that is held out.
pub struct Problem {
    pub targets: Vec<Option<f32>>,
    /// Against the sum of the squared errors.
    pub penalty: f32,
}

/// A regression on all of its rows.
pub struct Fit {
    pub weights: Vec<f32>,
    /// Each row's score while its fold was held out, whether or not it has a target.
    pub held_out: Vec<f64>,
}

/// A fit for each problem. `folds` has each row's, counted from 0.
pub fn cross_validate(rows: &DMatrix<f32>, problems: &[Problem], folds: &[usize]) -> Vec<Fit> {
    // No row is in the fold after the last, which therefore learns from them all.
    let whole = folds.iter().max().map_or(0, |last| last + 1);
    let without = |problem: &Problem, held: usize| Problem {
        targets: (problem.targets.iter().zip(folds))
            .map(|(to, &fold)| to.filter(|_| fold != held))
            .collect::<Vec<_>>(),
        penalty: problem.penalty,
    };
    let parts = problems
        .iter()
        .flat_map(|problem| (0..=whole).map(|held| without(problem, held)));
    let weights = solve(rows, &Vec::from_iter(parts));
    let scores = rows * &weights;
    let fit = |first: usize| Fit {
        weights: weights.column(first + whole).iter().copied().collect(),
        held_out: (folds.iter().enumerate())
            .map(|(row, fold)| f64::from(scores[(row, first + fold)]))
            .collect::<Vec<_>>(),
    };
    (0..weights.ncols()).step_by(whole + 1).map(fit).collect()
}

/// The weights that solve each problem, a column each. `rows` has a row for each example. There
/// is no intercept, so both it and the targets should be centred.
fn solve(rows: &DMatrix<f32>, problems: &[Problem]) -> DMatrix<f32> {
    let table = |cell: fn(Option<f32>) -> f32| {
        DMatrix::from_fn(rows.nrows(), problems.len(), |row, problem| {
            cell(problems[problem].targets[row])
        })
    };
    let is_used = table(|target| f32::from(target.is_some()));
    // Transposing the thin side spares a second copy of `rows`.
    let gather = |by_row: DMatrix<f32>| (by_row.transpose() * rows).transpose();

    let mut residuals = gather(table(Option::unwrap_or_default));
    let mut directions = residuals.clone();
    let mut weights = DMatrix::zeros(rows.ncols(), problems.len());
    let mut errors: Vec<_> = residuals
        .column_iter()
        .map(|each| each.norm_squared())
        .collect();
    let goals: Vec<_> = errors
        .iter()
        .map(|error| error * TOLERANCE.powi(2))
        .collect();
    for _ in 0..MOST_ITERATIONS {
        let open: Vec<_> = (0..problems.len())
            .filter(|&each| errors[each] > goals[each])
            .collect();
        if open.is_empty() {
            break;
        }
        let fitted = rows * directions.select_columns(&open);
        let products = gather(fitted.component_mul(&is_used.select_columns(&open)));
        for (product, &each) in products.column_iter().zip(&open) {
            let direction: DVector<f32> = directions.column(each).into();
            let product = product + &direction * problems[each].penalty;
            let step = errors[each] / direction.dot(&product);
            weights.column_mut(each).axpy(step, &direction, 1.0);
            let mut residual = residuals.column_mut(each);
            residual.axpy(-step, &product, 1.0);
            let error = residual.norm_squared();
            (directions.column_mut(each)).axpy(1.0, &residual, error / errors[each]);
            errors[each] = error;
        }
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_column_solves_the_normal_equations_of_its_own_rows() {
        let mut random = fastrand::Rng::with_seed(1);
        for (count, width) in [(30, 8), (12, 40)] {
            let rows = DMatrix::from_fn(count, width, |_, _| random.f32() - 0.5);
            let problems = [0.05, 1.0, 20.0].map(|penalty| Problem {
                targets: (0..count)
                    .map(|_| {
                        let target = random.f32() - 0.5;
                        (random.u8(..4) > 0).then_some(target)
                    })
                    .collect::<Vec<_>>(),
                penalty,
            });
            for (problem, found) in problems.iter().zip(solve(&rows, &problems).column_iter()) {
                let used: Vec<_> = (0..count)
                    .filter(|&row| problem.targets[row].is_some())
                    .collect();
                let own = rows.select_rows(&used);
                let targets =
                    DVector::from_vec(problem.targets.iter().flatten().copied().collect());
                let normal = own.tr_mul(&own) + DMatrix::identity(width, width) * problem.penalty;
                let expected = normal.cholesky().unwrap().solve(&own.tr_mul(&targets));
                assert!((found - &expected).norm() < 0.01 * expected.norm());
            }
        }
    }
}
