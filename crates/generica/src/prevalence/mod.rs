//! Prevalence: the share of a kind that has a property, as people would say.
//!
//! Asking a small model for the number fails, but its hidden states hold it. A [`Probe`] is a ridge
//! regression on them, fitted to people's [`Norms`]. Those list true properties of concrete things,
//! so an estimate comes with a note whenever its sentence is unlike them.

pub(crate) mod agreement;
pub(crate) mod calibration;
mod error;
pub(crate) mod features;
mod norms;
pub(crate) mod probe;
pub(crate) mod statement;

use std::sync::Arc;

use generica_engine::{LanguageModel, Precision};
use serde::Serialize;

#[doc(hidden)]
pub use self::agreement::Agreement;
pub use self::error::ProbeError;
use self::features::Views;
pub(crate) use self::norms::SHARE_COLUMNS;
#[doc(hidden)]
pub use self::norms::{Norm, Norms};
pub use self::probe::Probe;
use self::statement::Statement;
use crate::outcome::Refusal;
use crate::run::Provenance;
use crate::{Outcome, Result, Sentence};

/// How often an interval holds the mean of people's answers, on kinds that the probe has not seen.
pub const COVERAGE: f64 = 0.8;

/// The share of a kind that a sentence is true of, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Prevalence {
    /// The estimate.
    pub prevalence: f64,
    /// The lower end of its interval, which has a [`COVERAGE`] of 80%.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// Whether the sentence is unlike those that the probe learned from, so that the interval may
    /// not cover as it should. A note says how.
    pub unfamiliar: bool,
}

impl Prevalence {
    /// Rounds the shares, and stretches the interval if it lacks the estimate.
    pub(crate) fn new(prevalence: f64, low: f64, high: f64) -> Self {
        let round = |share: f64| (share.clamp(0.0, 1.0) * 1e5).round() / 1e5;
        Self {
            prevalence: round(prevalence),
            low: round(low.min(prevalence)),
            high: round(high.max(prevalence)),
            unfamiliar: false,
        }
    }

    /// The share that lacks the property.
    fn complement(self) -> Self {
        Self {
            unfamiliar: self.unfamiliar,
            ..Self::new(1.0 - self.prevalence, 1.0 - self.high, 1.0 - self.low)
        }
    }
}

/// Estimates the prevalence of sentences.
///
/// ```
/// use generica::models::{Models, Precision, Role};
///
/// let model = Models::new(None)?.language_model(Role::Score.default_model(true), &mut drop)?;
/// let estimator = generica::prevalence::Estimator::new(model, None, Precision::Exact)?;
/// let outcomes = estimator.estimate(&["Owls have wings".into(), "Bicycles are red".into()])?;
/// let [wings, red] = [0, 1].map(|row| outcomes[row].answer.unwrap().prevalence);
/// assert!(wings > red);
/// # Ok::<(), generica::Error>(())
/// ```
pub struct Estimator {
    model: Arc<dyn LanguageModel>,
    probe: Probe,
    precision: Precision,
}

impl Estimator {
    /// Uses `probe`, or else the embedded one for this model. Fails if the probe was fitted on
    /// another model, or if none is embedded for it.
    pub fn new(
        model: Arc<dyn LanguageModel>,
        probe: Option<Probe>,
        precision: Precision,
    ) -> Result<Self, ProbeError> {
        Ok(Self {
            probe: Probe::choose(probe, &*model)?,
            model,
            precision,
        })
    }

    /// Adds its model and its probe to what a run records.
    #[doc(hidden)]
    pub fn add_to(&self, provenance: Provenance) -> Provenance {
        let provenance = provenance.model("model", self.model.info());
        match &self.probe.file {
            Some(file) => provenance.trained("probe", file),
            None => provenance,
        }
    }

    /// One outcome for each sentence. They are read together, which is faster and changes nothing.
    pub fn estimate(&self, sentences: &[Sentence]) -> Result<Vec<Outcome<Prevalence>>> {
        let prepare = |sentence| {
            let statement = Statement::of(sentence)?;
            let views = Views::of(&*self.model, &statement.text)?;
            Ok::<_, Refusal>((statement, views))
        };
        let prepared = Vec::from_iter(sentences.iter().map(prepare));
        let views = Vec::from_iter(prepared.iter().flatten().map(|(_, views)| views));
        let features = features::read(&*self.model, &views, self.probe.layer, self.precision)?;
        let mut features = features.into_iter();
        let outcome = |prepared: Result<(Statement, Views), Refusal>| match prepared {
            Ok((statement, _)) => Some(self.conclude(statement, &features.next()?)),
            Err(refusal) => Some(refusal.into()),
        };
        Ok(prepared.into_iter().filter_map(outcome).collect())
    }

    /// How well the estimates agree with `norms`, on the rows that get one.
    #[doc(hidden)]
    pub fn evaluate(&self, norms: &Norms) -> Result<Agreement> {
        let mut pairs = Vec::new();
        for rows in norms.rows.chunks(features::BATCH) {
            let sentences = Vec::from_iter(rows.iter().map(|norm| norm.sentence.clone()));
            let outcomes = self.estimate(&sentences)?.into_iter().zip(rows);
            pairs
                .extend(outcomes.filter_map(|(outcome, norm)| Some((outcome.answer?, norm.share))));
        }
        Ok(Agreement::of(&pairs))
    }

    fn conclude(&self, statement: Statement, features: &[f32]) -> Outcome<Prevalence> {
        let (probe, features) = (&self.probe, self.probe.standard.apply(features));
        let mut answer = probe.calibration.at(probe.share.score(&features));
        let may_be_false = probe
            .falsity
            .as_ref()
            .is_some_and(|falsity| falsity.weights.score(&features) > falsity.limit);
        let is_abstract = statement.is_abstract && !probe.knows_abstract_kinds;
        let is_distant = probe::length(&features) > probe.distance_limit;
        if may_be_false {
            answer.low = 0.0;
        }
        let doubts = [
            (
                may_be_false,
                format!(
                    "\"{}\" may be false; the probe learned from true sentences, and gives false ones too high a prevalence",
                    statement.text
                ),
            ),
            (
                is_abstract,
                "the kind is abstract, and the probe learned the prevalence of concrete things".into(),
            ),
            (
                is_distant,
                "the sentence is far from those that the probe learned from, so its prevalence is a guess".into(),
            ),
        ];
        answer.unfamiliar = doubts.iter().any(|(applies, _)| *applies);
        let mut notes = statement.notes;
        if statement.is_denied {
            answer = answer.complement();
            notes.push(format!(
                "the sentence is negated, so its prevalence is what is left by that of \"{}\"",
                statement.text
            ));
        }
        notes.extend(
            doubts
                .into_iter()
                .filter(|doubt| doubt.0)
                .map(|doubt| doubt.1),
        );
        Outcome::ok(answer, notes)
    }
}
