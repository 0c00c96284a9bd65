//! Labelled exemplars, read from a user's file.

use std::path::Path;

use generica_engine::{Encoder, Token};
use generica_tables::records::{ReadOptions, Reader, Record};

use super::TrainError;
use crate::judge::{Task, normalize};
use crate::labels::is_of_other_kind;

const GENERIC: &str = "generic";
const EXEMPLAR: &str = "exemplar";
const LABEL: &str = "label";

/// One labelled exemplar.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Example {
    /// May be empty for viability, where it only guides the split.
    pub generic: String,
    /// The sentence that was rated.
    pub exemplar: String,
    /// Whether it was accepted.
    pub label: bool,
    /// Where it is in its file, for messages.
    pub row: u64,
}

impl Example {
    /// An example that messages call `row`.
    pub fn new(generic: &str, exemplar: &str, label: bool, row: u64) -> Self {
        Self {
            generic: generic.to_owned(),
            exemplar: exemplar.to_owned(),
            label,
            row,
        }
    }

    /// The generic and the exemplar without case, spacing, punctuation, articles and leading
    /// adverbs. Rows are split, and duplicates found, by these.
    pub fn keys(&self) -> (String, String) {
        let key = normalize::matching_key;
        (key(&self.generic), key(&self.exemplar))
    }
}

/// The labelled exemplars of one task.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Examples {
    /// What the labels say.
    pub task: Task,
    /// What messages call the source.
    pub file: String,
    /// The rows, in order.
    pub rows: Vec<Example>,
    /// What was assumed in reading, such as an encoding.
    pub warnings: Vec<String>,
}

impl Examples {
    /// Examples that are already in memory.
    pub fn new(task: Task, file: &str, rows: Vec<Example>) -> Self {
        Self {
            task,
            file: file.to_owned(),
            rows,
            warnings: Vec::new(),
        }
    }

    /// Reads the columns `generic`, `exemplar` and `label`, under these names or those of
    /// the paper's files. The path `-` is standard input. Any bad row is an error, since
    /// a model that silently learned from less would mislead.
    pub fn read(task: Task, path: &Path, options: &ReadOptions) -> Result<Self, TrainError> {
        let required = [
            Some(EXEMPLAR),
            task.reads_generic().then_some(GENERIC),
            Some(LABEL),
        ];
        let mut options = options.clone();
        options.required = required.into_iter().flatten().map(String::from).collect();
        let (name, mut reader) = if path == Path::new("-") {
            let name = "standard input";
            (
                name.to_owned(),
                Reader::new(generica_tables::records::standard_input(), name, &options)?,
            )
        } else {
            (path.display().to_string(), Reader::open(path, &options)?)
        };
        let mut examples = Self::new(task, &name, Vec::new());
        let mut others = 0;
        for record in reader.by_ref() {
            let record = record?;
            if task != Task::Viability && is_of_other_kind(&record, task) {
                others += 1
            } else {
                examples.rows.push(example(&record)?)
            }
        }
        examples.warnings = reader.take_warnings();
        if others > 0 {
            let warning =
                format!("{name}: rows left out because their kind is not {task}: {others}");
            examples.warnings.push(warning);
        }
        Ok(examples)
    }

    pub(super) fn labels(&self) -> Vec<bool> {
        self.rows.iter().map(|example| example.label).collect()
    }

    pub(super) fn sequences(&self, encoder: &dyn Encoder) -> Result<Vec<Vec<Token>>, TrainError> {
        let sequence = |example: &Example| {
            let sequence = (self.task).sequence(encoder, (&example.generic, &example.exemplar));
            sequence.map_err(|cause| self.bad_row(example, cause))
        };
        self.rows.iter().map(sequence).collect()
    }

    pub(super) fn bad_row(&self, example: &Example, cause: impl std::fmt::Display) -> TrainError {
        TrainError::BadRow(format!("{}, row {}: {cause}", self.file, example.row))
    }

    pub(super) fn unusable(&self, cause: impl ToString) -> TrainError {
        TrainError::BadData {
            file: self.file.clone(),
            cause: cause.to_string(),
        }
    }
}

fn example(record: &Record) -> Result<Example, TrainError> {
    if let Some(problem) = record.problem() {
        return Err(TrainError::BadRow(problem));
    }
    let text = record.get(LABEL).unwrap_or_default();
    let label = parse_label(&text).ok_or_else(|| {
        TrainError::BadRow(format!(
            "{}, row {}: unknown label {text:?}; use 1 or 0, true or false, yes or no, valid or invalid",
            record.source(),
            record.row()
        ))
    })?;
    let generic = record.get(GENERIC).unwrap_or_default();
    Ok(Example::new(&generic, record.text(), label, record.row()))
}

fn parse_label(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "valid" => Some(true),
        "false" | "no" | "invalid" => Some(false),
        // Data frames and spreadsheets write 1 as "1.0" or "1,00".
        number => match number.replace(',', ".").parse::<f64>() {
            Ok(1.0) => Some(true),
            Ok(0.0) => Some(false),
            _ => None,
        },
    }
}
