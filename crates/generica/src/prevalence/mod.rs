//! Whether a generic holds, and the share of its kind that has the property, as people would say.
//!
//! Asking a small model fails, but its hidden states hold the answer. A [`Probe`] is a set of ridge
//! regressions on them, fitted to people's ratings of true and false sentences.

pub(crate) mod agreement;
mod norms;

use std::sync::Arc;

use generica_engine::{LanguageModel, Precision};

#[doc(hidden)]
pub use self::agreement::Agreement;
pub(crate) use self::norms::SHARE_COLUMNS;
#[doc(hidden)]
pub use self::norms::{Norm, Norms};
pub use crate::knowledge::{
    Assessment, COVERAGE, Grounds, Prevalence, Probe, ProbeError, Ruling, Verdict,
};
use crate::knowledge::{Finding, Knowledge, Statement, reader};
use crate::outcome::Refusal;
use crate::{Outcome, Result, Sentence};
use generica_tables::run::Provenance;

/// Says whether sentences hold, and estimates their prevalence.
///
/// ```
/// use generica::models::{Models, Precision, Role};
/// use generica::prevalence::{Estimator, Verdict};
///
/// // The tiniest model will do here; `Role::Rank`'s default knows far more.
/// let model = Models::new(None)?.language_model(Role::Score.default_model(true), &mut drop)?;
/// let estimator = Estimator::new(model, None, Precision::Exact)?;
/// let outcomes = estimator.estimate(&["Owls have wings".into(), "Bicycles are red".into()])?;
/// let [wings, red] = [0, 1].map(|row| outcomes[row].answer.unwrap().prevalence);
/// assert!(wings > red);
///
/// let dolphins = estimator.assess(&["Dolphins are fish".into()])?.remove(0).answer.unwrap();
/// assert_eq!(dolphins.ruling.verdict, Verdict::Fails);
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
            probe: Probe::choose(probe.as_ref(), &*model)?.clone(),
            model,
            precision,
        })
    }

    /// Adds its model, under `role`, and its probe to what a run records.
    #[doc(hidden)]
    pub fn add_to(&self, provenance: Provenance, role: &str) -> Provenance {
        let model = self.model.info();
        self.probe
            .add_to(provenance.model(role, &model.name, model.revision.as_deref()))
    }

    /// The verdict on each sentence, with its prevalence. They are read together, which is faster
    /// and changes nothing.
    pub fn assess(&self, sentences: &[Sentence]) -> Result<Vec<Outcome<Assessment>>> {
        let mut knowledge = self.knowledge();
        let mut statements = knowledge.admit(sentences)?;
        for statement in statements.iter_mut().flatten() {
            if knowledge.is_fitted() {
                knowledge.settle_sense(statement)?;
            }
        }
        let findings = knowledge.weigh_and_compare(&Vec::from_iter(statements.iter().flatten()))?;
        Ok(outcomes(statements, findings, |statement, finding| {
            finding.assessment(statement, None)
        }))
    }

    /// The prevalence of each sentence alone, which is several times as quick as [`Self::assess`].
    pub fn estimate(&self, sentences: &[Sentence]) -> Result<Vec<Outcome<Prevalence>>> {
        let mut knowledge = self.knowledge();
        let statements = knowledge.admit(sentences)?;
        let findings = knowledge.weigh(&Vec::from_iter(statements.iter().flatten()))?;
        Ok(outcomes(
            statements,
            findings,
            |statement, finding| match finding.prevalence(statement) {
                Some(share) => Outcome::ok(share, finding.notes(statement)),
                None => Outcome::skipped("it is said of the kind as a whole, and has no share"),
            },
        ))
    }

    /// How well the estimates agree with `norms`, on the rows that get one.
    #[doc(hidden)]
    pub fn evaluate(&self, norms: &Norms) -> Result<Agreement> {
        let mut pairs = Vec::new();
        for rows in norms.rows.chunks(reader::BATCH) {
            let sentences = Vec::from_iter(rows.iter().map(|norm| norm.sentence.clone()));
            let outcomes = self.estimate(&sentences)?.into_iter().zip(rows);
            pairs
                .extend(outcomes.filter_map(|(outcome, norm)| Some((outcome.answer?, norm.share))));
        }
        Ok(Agreement::of(&pairs))
    }

    fn knowledge(&self) -> Knowledge<'_> {
        Knowledge::new(&*self.model, Some(&self.probe), self.precision)
    }
}

/// `findings` are those of the statements that were admitted.
fn outcomes<T>(
    statements: Vec<Result<Statement, Refusal>>,
    findings: Vec<Finding>,
    conclude: impl Fn(&Statement, Finding) -> Outcome<T>,
) -> Vec<Outcome<T>> {
    let mut findings = findings.into_iter();
    let outcome = |statement: Result<Statement, Refusal>| match statement {
        Ok(statement) => Some(conclude(&statement, findings.next()?)),
        Err(refusal) => Some(refusal.into()),
    };
    statements.into_iter().filter_map(outcome).collect()
}
