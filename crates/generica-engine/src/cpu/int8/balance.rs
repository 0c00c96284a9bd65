//! Evens out the columns of a product before it is rounded, after SmoothQuant (Xiao et al. 2023).
//!
//! A few of a transformer's features are hundreds of times as large as the rest, and meet tiny weights.
//! Rounded as they are, they drown the others. So each column of weights is multiplied, and its input
//! divided, by what makes the two equally large on a fixed text.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::checkpoint::Stored;
use crate::cpu::{Instructions, Tiles};

/// Columns in one task: whole blocks of any stored type.
const BAND: usize = 256;
/// A feature that was quiet on the text may not be on another, so none counts for less than this
/// share of the median square.
const QUIETEST: f32 = 0.25;

/// For each matrix, by its number, the sum of squares of each input.
pub(in crate::cpu) type InputSquares = BTreeMap<usize, Vec<f32>>;

/// Takes note of the inputs of every product.
#[derive(Default)]
pub(in crate::cpu) struct Survey(Mutex<InputSquares>);

impl Survey {
    pub fn note(&self, matrix: usize, x: &Tiles) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let squares = all.entry(matrix).or_insert_with(|| vec![0.0; x.features]);
        for row in 0..x.rows {
            (squares.iter_mut().zip(x.row(row))).for_each(|(sum, value)| *sum += value * value);
        }
    }

    pub fn take(&self) -> InputSquares {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// What to multiply each column of `weight` by. An expert that the text never reached has no `inputs`.
pub(super) fn of(instructions: Instructions, weight: &Stored, inputs: Option<&[f32]>) -> Vec<f32> {
    let Some(inputs) = inputs else {
        return vec![1.0; weight.columns];
    };
    let mut columns = vec![0.0; weight.columns];
    (columns.par_chunks_mut(BAND).enumerate()).for_each(|(band, squares)| {
        let mut values = vec![0.0; squares.len()];
        for row in 0..weight.rows {
            let stored = weight.part(row, band * BAND..band * BAND + values.len());
            instructions.widen(weight.element, stored, &mut values);
            (squares.iter_mut().zip(&values)).for_each(|(sum, value)| *sum += value * value);
        }
    });
    let sizes = relative(inputs).zip(relative(&columns));
    sizes
        .map(|(input, column)| (input / column).sqrt().sqrt())
        .collect()
}

fn relative(squares: &[f32]) -> impl Iterator<Item = f32> {
    let mut sorted = squares.to_vec();
    sorted.sort_by(f32::total_cmp);
    // The median is zero if most columns are dead.
    let usual = sorted[sorted.len() / 2]
        .max(1e-12 * sorted[sorted.len() - 1])
        .max(f32::MIN_POSITIVE);
    squares.iter().map(move |square| square / usual + QUIETEST)
}
