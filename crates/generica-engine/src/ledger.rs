//! For benchmarks: what each pass of a model computed, and how long it took.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use crate::backend::Pass;

/// One pass.
#[derive(Clone, Debug)]
pub struct Expense {
    /// The model's name.
    pub model: String,
    /// What the pass was for, in a word.
    pub task: &'static str,
    /// Its new tokens times the layers that they went through.
    pub token_layers: usize,
    /// Its wall time.
    pub seconds: f64,
}

/// Nothing is noted until the first [`take_expenses`].
static LEDGER: Mutex<Option<Vec<Expense>>> = Mutex::new(None);

pub(crate) fn note(model: &str, task: &'static str, pass: &Pass, started: Instant) {
    if let Some(ledger) = &mut *LEDGER.lock().unwrap_or_else(PoisonError::into_inner) {
        ledger.push(Expense {
            model: model.into(),
            task,
            token_layers: pass.tokens.len() * pass.layers,
            seconds: started.elapsed().as_secs_f64(),
        });
    }
}

/// This process's passes since the last call.
pub fn take_expenses() -> Vec<Expense> {
    let mut ledger = LEDGER.lock().unwrap_or_else(PoisonError::into_inner);
    ledger.replace(Vec::new()).unwrap_or_default()
}
