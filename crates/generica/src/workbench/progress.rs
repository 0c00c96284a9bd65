//! What a workbench tells whoever waits for it.

use std::path::Path;

use crate::models::DownloadEvent;
use crate::prevalence::Assessment;

/// Something that a [`Workbench`](super::Workbench) is doing.
#[derive(Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// Several models are about to be fetched.
    Downloads {
        /// How many.
        models: usize,
        /// Their size in all.
        bytes: u64,
        /// Where they are kept.
        folder: &'a Path,
        /// Whether [`Resources::small`](super::Resources::small) would make it less.
        has_small_set: bool,
    },
    /// A model is being fetched.
    Download(DownloadEvent),
    /// The model that scores is loaded, and another is about to be fetched.
    CanScore,
    /// A row's verdict is known. Its exemplars may yet complete the summary, or settle a quantifier.
    Verdict(&'a Assessment),
    /// A slow row has reached this stage, in a few words. They open with its verdict once there is one.
    Stage(&'a str),
    /// A study is at work. Everything counted as done is safe on disk.
    Work {
        /// The model and the condition, in a few words.
        task: &'a str,
        /// The questions that have an answer, those from an earlier run included.
        done: usize,
        /// All the questions of this task.
        total: usize,
    },
}
