//! Whether a generic holds, and the share of its kind that has the property, as people would say.
//!
//! Asking a small model fails, but its hidden states hold the answer. A [`Probe`] is a set of ridge
//! regressions on them, fitted to people's ratings of true and false sentences.

mod agreement;

use std::sync::Arc;

use generica_engine::{LanguageModel, Precision};

pub use self::agreement::Agreement;
pub use crate::knowledge::{
    Assessment, Basis, COVERAGE, Grounds, Guard, Member, Members, Prevalence, Probe, ProbeError,
    Ruling, Verdict,
};
use crate::knowledge::{Finding, Knowledge, Statement};
use crate::outcome::Refusal;
use crate::{Outcome, Result, Sentence};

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
    guard: Option<Guard>,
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
            guard: None,
            precision,
        })
    }

    /// Lets `guard` say what names people, if the probe learned shares alone.
    #[must_use]
    pub fn guarded_by(self, guard: Option<Guard>) -> Self {
        Self { guard, ..self }
    }

    /// The verdict on each sentence and on its members, with their prevalence. They are read together,
    /// which is faster and changes nothing.
    pub fn assess(&self, sentences: &[Sentence]) -> Result<Vec<Outcome<Assessment>>> {
        let mut knowledge = self.knowledge();
        let mut statements = knowledge.admit(sentences)?;
        for statement in statements.iter_mut().flatten() {
            if knowledge.is_fitted() {
                knowledge.settle_sense(statement)?;
            }
        }
        let findings =
            knowledge.weigh_and_compare(&statements.iter().flatten().collect::<Vec<_>>())?;
        outcomes(statements, findings, |statement, finding| {
            knowledge.assessment(statement, &finding, None)
        })
    }

    /// The verdict on each sentence that can be parsed, with no guard, sense or baseline.
    #[cfg(feature = "rebuild")]
    pub fn judge_unguarded(&self, sentences: &[Sentence]) -> Result<Vec<Option<Assessment>>> {
        let statements: Vec<_> = sentences.iter().map(Statement::of).collect();
        let findings = (self.knowledge()).weigh(&Vec::from_iter(statements.iter().flatten()))?;
        let outcomes = outcomes(statements, findings, |statement, finding| {
            Ok(finding.assessment(statement, None))
        });
        Ok(outcomes?.into_iter().map(|it| it.answer).collect())
    }

    /// The prevalence of each sentence alone, which is several times as quick as [`Self::assess`].
    pub fn estimate(&self, sentences: &[Sentence]) -> Result<Vec<Outcome<Prevalence>>> {
        let mut knowledge = self.knowledge();
        let statements = knowledge.admit(sentences)?;
        let findings = knowledge.weigh(&statements.iter().flatten().collect::<Vec<_>>())?;
        outcomes(statements, findings, |statement, finding| {
            Ok(match finding.prevalence(statement) {
                Some(share) => Outcome::ok(share, finding.notes(statement)),
                None => Outcome::skipped("it is said of the kind as a whole, and has no share"),
            })
        })
    }

    fn knowledge(&self) -> Knowledge<'_> {
        Knowledge::new(&*self.model, Some(&self.probe), self.precision)
            .guarded_by(self.guard.as_ref())
    }
}

/// `findings` are those of the statements that were admitted.
fn outcomes<T>(
    statements: Vec<Result<Statement, Refusal>>,
    findings: Vec<Finding>,
    mut conclude: impl FnMut(&Statement, Finding) -> Result<Outcome<T>>,
) -> Result<Vec<Outcome<T>>> {
    let mut findings = findings.into_iter();
    let outcome = |statement: Result<Statement, Refusal>| match statement {
        Ok(statement) => Some(conclude(&statement, findings.next()?)),
        Err(refusal) => Some(Ok(refusal.into())),
    };
    statements.into_iter().filter_map(outcome).collect()
}
