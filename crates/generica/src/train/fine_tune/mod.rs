//! The paper's full fine-tuning: its settings, its grid search, and checkpoints.

#[cfg(feature = "train")]
mod run;
#[cfg(feature = "train")]
mod schedule;
#[cfg(all(test, feature = "train"))]
mod tests;

use std::num::NonZeroUsize;

use generica_engine::Runtime;
use generica_engine::hub::ModelFiles;

use super::{ModelFolder, Split, TrainError, TrainingEvent, TrainingReport};

/// Whether this build has the cargo feature `train`, which [`fine_tune`] needs.
pub const CAN_FINE_TUNE: bool = cfg!(feature = "train");

/// How to fine-tune. A setting that is `None` takes the paper's value for the task, or under
/// `grid` each value that the paper tried.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FineTuneOptions {
    /// Rows in one step.
    pub batch_size: Option<NonZeroUsize>,
    /// AdamW's peak rate.
    pub learning_rate: Option<f64>,
    /// Passes over the training rows.
    pub epochs: Option<NonZeroUsize>,
    /// Whether to run the paper's grid search.
    pub grid: bool,
    /// Decides the new head, the order of the rows and dropout.
    pub seed: u64,
    /// Steps between checkpoints; by default an epoch, but at most 100.
    pub checkpoint_steps: Option<NonZeroUsize>,
}

/// Trains every weight of the RoBERTa in `files`, and saves the trial with the best accuracy on
/// the development rows. For the paper's recipe, `files` is the fine-tuned viability model.
///
/// A resumed run ends with the same weights as one that was never interrupted.
pub fn fine_tune(
    files: &ModelFiles,
    runtime: &Runtime,
    split: &Split,
    options: &FineTuneOptions,
    destination: &ModelFolder,
    on_progress: &mut dyn FnMut(TrainingEvent),
) -> Result<TrainingReport, TrainError> {
    #[cfg(feature = "train")]
    return run::Training::new(files, runtime, split, options, destination)?.finish(on_progress);
    #[cfg(not(feature = "train"))]
    {
        let _ = (files, runtime, split, options, destination, on_progress);
        Err(TrainError::NotCompiledIn)
    }
}
