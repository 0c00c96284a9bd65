//! Turns results into what a knowledge base loads: Turtle, ConceptNet's assertions or a table of triples.
//!
//! ```
//! use generica::export::{self, Labels, Target};
//! use generica::records::{ReadOptions, Reader};
//!
//! let results = r#"{"text": "Birds can fly", "status": "ok", "verdict": "holds"}"#;
//! let results = Reader::new(results.as_bytes(), "results.jsonl", &ReadOptions::default())?;
//! let graph = export::Output::stream(std::io::sink(), "nowhere", Target::Turtle);
//! let report = export::export(results, &Labels::default(), graph, &mut |_warning| {})?;
//! assert_eq!(report.generics, 1);
//! # Ok::<(), export::ExportError>(())
//! ```

mod cells;
mod conceptnet;
mod labels;
mod output;
mod property;
mod results;
mod statement;
mod triples;
mod turtle;

use generica_tables::records::{ReadError, Reader, WriteError};

pub use self::labels::Labels;
pub use self::output::{Output, Target};
use self::results::{Answers, Entry};
use self::statement::{Judge, Topic};
use crate::OptionError;

/// Why results cannot be exported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// The options contradict each other.
    #[error(transparent)]
    Options(#[from] OptionError),
    /// An input as a whole could not be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// An input is not what it should be. The message names its file and row.
    #[error("{0}")]
    BadData(String),
    /// The output could not be written.
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// What an export holds, and what it leaves out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// How many generics were exported.
    pub generics: usize,
    /// How many statements they came to, with their exemplars and members.
    pub statements: usize,
    /// How many of those rest on people's labels.
    pub labelled: usize,
    /// How many exemplars and members were left out, as people rejected them.
    pub rejected: usize,
    /// How many rows were left out, as they have neither a verdict nor an exemplar.
    pub unanswered: usize,
    /// Where the first of those is, and why it has none.
    pub first_unanswered: Option<String>,
}

/// Writes the `results` of `prevalence`, `explain` or `exemplars`, a generic at a time. It stops at
/// the first row that is not such a result, and then leaves no file.
pub fn export(
    results: Reader,
    labels: &Labels,
    mut output: Output,
    warn: &mut dyn FnMut(&str),
) -> Result<Report, ExportError> {
    let mut report = Report::default();
    let mut answers = Answers::new(results);
    while let Some(entry) = answers.next(warn)? {
        match entry {
            Entry::Unanswered(cause) => {
                report.unanswered += 1;
                report.first_unanswered.get_or_insert(cause);
            }
            Entry::Answer(answer) => {
                let topic = Topic::of(&answer, labels)?;
                let labelled = topic.statements().filter(|it| it.judge == Judge::People);
                report.generics += 1;
                report.statements += topic.statements().count();
                report.labelled += labelled.count();
                report.rejected += topic.rejected;
                output.write(&topic)?;
            }
        }
    }
    if report.generics == 0 {
        return Err(ExportError::BadData(match report.first_unanswered {
            Some(cause) => format!("no row has a verdict or an exemplar; {cause}"),
            None => "the results have no rows".into(),
        }));
    }
    output.finish()?;
    Ok(report)
}
