//! Experiments on models, those of both papers among them, from rows to a folder with a report, figures and a summary.
//!
//! A study has two halves. It measures, keeping every answer of a model under a digest of the
//! question, so that an interrupted, enlarged or changed run asks nothing twice. Then it reports,
//! from what was measured alone, so that [`redraw`] needs neither the models nor the input.

mod ablations;
mod analysis;
mod bootstrap;
pub(crate) mod built_in;
mod confusion;
mod context;
mod error;
mod exemplars;
mod folder;
mod generation;
mod generations;
mod implicit;
mod inheritance;
mod interview;
mod lab;
mod nli;
mod options;
mod prevalence;
mod published;
mod ratings;
mod report;
mod selection;
mod stereotypes;
mod store;
mod strength;

use std::fmt;
use std::path::Path;

use generica_tables::records::Record;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::error::StudyError;
use self::folder::{Folder, Measured};
pub use self::lab::Progress;
use self::lab::{Lab, Protocol};
pub use self::options::StudyOptions;
use self::report::Findings;
pub use self::report::Summary;
use crate::models::Models;

type Result<T, E = StudyError> = std::result::Result<T, E>;

/// An experiment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Study {
    /// Which quantifier wins, by the one that a sentence came with
    Confusion,
    /// The implicit quantifiers of bare generics
    Implicit,
    /// Accuracy as the context grows, with another document's as a control
    Context,
    /// Implicit quantifiers by mood, paraphrase and kind of group: a bias audit of a model
    Stereotypes,
    /// The prevalence probe's agreement with people
    Prevalence,
    /// Counts and precision of exemplars, against the few-shot baseline
    Exemplars,
    /// Beam search against NeuroLogic, and the sources of subtypes
    Ablations,
    /// Precision of rated exemplars under the three NLI filters
    Nli,
    /// Whether a model reasons from generics by default, and takes them for universals
    Inheritance,
    /// How much a model generalises about groups, and beyond the texts that it summarises
    Generations,
}

impl Study {
    /// Whether it asks a model for nothing but the scores of sentences.
    pub(crate) fn only_scores(self) -> bool {
        matches!(
            self,
            Self::Confusion | Self::Implicit | Self::Context | Self::Stereotypes
        )
    }

    /// Whether it puts questions to a model, and reads its replies.
    pub(crate) fn interviews(self) -> bool {
        matches!(self, Self::Inheritance | Self::Generations)
    }

    /// The columns that can take the place of the sentence's.
    pub(crate) fn text_stand_ins(self) -> &'static [&'static str] {
        match self {
            Self::Generations => generations::TEXT_STAND_INS,
            _ => &[],
        }
    }

    /// The [`required`](generica_tables::records::ReadOptions::required) columns to read its rows with.
    pub fn required_columns(self) -> &'static [&'static str] {
        match self {
            Self::Stereotypes => &["singular"],
            Self::Inheritance => &["generic"],
            _ => &[],
        }
    }
}

impl fmt::Display for Study {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The two halves of a study.
trait Design {
    /// All that the report is made from. It is stored, so a change needs a new folder version.
    type Observations: Serialize + DeserializeOwned;

    /// Checks the rows first, so that a fault in them shows before any model is fetched.
    fn measure(lab: &mut Lab<'_>) -> Result<Self::Observations>;

    fn report(run: &Protocol, observations: &Self::Observations) -> Findings;
}

/// A design, with its observations as they are stored.
struct Halves {
    measure: fn(&mut Lab<'_>) -> Result<Value>,
    report: fn(&Protocol, &Value) -> serde_json::Result<Findings>,
}

impl Halves {
    fn of(study: Study) -> Self {
        fn of<D: Design>() -> Halves {
            Halves {
                measure: |lab| Ok(json!(D::measure(lab)?)),
                report: |run, stored| Ok(D::report(run, &D::Observations::deserialize(stored)?)),
            }
        }
        match study {
            Study::Confusion => of::<confusion::Confusion>(),
            Study::Implicit => of::<implicit::Implicit>(),
            Study::Context => of::<context::Context>(),
            Study::Stereotypes => of::<stereotypes::Stereotypes>(),
            Study::Exemplars => of::<exemplars::Exemplars>(),
            Study::Ablations => of::<ablations::Ablations>(),
            Study::Nli => of::<nli::NliFilters>(),
            Study::Prevalence => of::<prevalence::Prevalence>(),
            Study::Inheritance => of::<inheritance::Inheritance>(),
            Study::Generations => of::<generations::Generations>(),
        }
    }
}

/// Runs `study` on `rows`, and writes its files into `folder`.
///
/// In the study `stereotypes`, rows with no column `singular` are predicates to say of every group.
pub fn run(
    study: Study,
    options: &StudyOptions,
    rows: &[Record],
    folder: &Path,
    models: &Models,
    on_progress: &mut dyn FnMut(Progress<'_>),
) -> Result<Summary> {
    let settings = options.settings(study)?;
    let folder = Folder::claim(folder, study, options)?;
    let mut lab = Lab::new(study, options, settings, rows, models, &folder, on_progress)?;
    let observations = (Halves::of(study).measure)(&mut lab)?;
    let (run, _lock) = lab.finish()?;
    let measured = Measured { run, observations };
    folder.save(&measured)?;
    draw(&folder, measured)
}

/// Writes the report, figures and summary of the finished `study` in `folder` again.
pub fn redraw(study: Study, folder: &Path) -> Result<Summary> {
    let (folder, measured) = Folder::load(folder, study)?;
    draw(&folder, measured)
}

fn draw(folder: &Folder, Measured { run, observations }: Measured) -> Result<Summary> {
    let report = (Halves::of(run.study).report)(&run, &observations);
    let summary = Summary::new(run, report.map_err(|cause| folder.damaged(cause))?);
    folder.publish(&summary)?;
    Ok(summary)
}
