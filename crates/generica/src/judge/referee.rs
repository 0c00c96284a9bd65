//! The default recipe of `judge`: an exemplar must have the right form, be true, and be about a
//! real subtype. The discriminators see only the first.

use std::sync::Arc;

use generica_engine::LanguageModel;

use super::{Judge, Rating, Task};
use crate::generic::Number;
use crate::knowledge::{Guard, Knowledge, Probe, Statement, Verdict, sense, senses_of};
use crate::outcome::Refusal;
use crate::stats::sigmoid;
use crate::{Outcome, Result, Sentence};

/// The probability of what WordNet or a verdict leaves little doubt of.
const LIKELY: f64 = 0.95;

/// Rates exemplars by their form and their truth.
pub struct Referee {
    judge: Judge,
    model: Arc<dyn LanguageModel>,
    probe: Option<Probe>,
    guard: Option<Guard>,
}

/// An exemplar, with its generic unless the task reads none.
struct Case {
    exemplar: Statement,
    generic: Option<Statement>,
}

impl Referee {
    /// Truth is read from `model` with `probe`, or else with the embedded one for it, or else from
    /// its answers. Fails if `probe` was fitted on another model.
    pub fn new(judge: Judge, model: Arc<dyn LanguageModel>, probe: Option<Probe>) -> Result<Self> {
        let probe = Probe::choose_if_any(probe.as_ref(), &*model)?.cloned();
        Ok(Self {
            judge,
            model,
            probe,
            guard: None,
        })
    }

    /// Lets `guard` say what names people, if the model has no probe for that.
    #[must_use]
    pub fn guarded_by(self, guard: Option<Guard>) -> Self {
        Self { guard, ..self }
    }

    /// Rates each `(generic, exemplar)`. A pair that may be about people is skipped, and so is one
    /// that makes no claim about a kind.
    pub fn rate(&self, task: Task, pairs: &[(&str, &str)]) -> Result<Vec<Outcome<Rating>>> {
        let mut knowledge = Knowledge::new(&*self.model, self.probe.as_ref(), self.judge.precision)
            .guarded_by(self.guard.as_ref());
        let cases = Case::all(&mut knowledge, task, pairs)?;
        let admitted: Vec<_> = cases.iter().flatten().collect();
        let truths = truths(&mut knowledge, &admitted)?;
        let memberships = memberships(&mut knowledge, &admitted)?;
        let mut facts = truths.iter().zip(memberships).map(|(a, b)| a * b);

        let rated = cases.iter().zip(self.judge.rate(task, pairs)?);
        let outcome = |(case, rating): (&Result<Case, Refusal>, Result<Rating, _>)| {
            let fact = case.as_ref().ok().and_then(|_| facts.next());
            match (case, rating) {
                (_, Err(cause)) => Outcome::error(cause),
                (Err(refusal), _) => refusal.clone().into(),
                (Ok(case), Ok(rating)) => {
                    let form = case.has_form(task).map_or(rating.probability, f32::from);
                    let probability = form.min(fact.unwrap_or_default() as f32);
                    let notes = Vec::from_iter(knowledge.caveat());
                    Outcome::ok(
                        Rating {
                            probability,
                            ..rating
                        },
                        notes,
                    )
                }
            }
        };
        Ok(rated.map(outcome).collect())
    }
}

impl Case {
    fn all(
        knowledge: &mut Knowledge<'_>,
        task: Task,
        pairs: &[(&str, &str)],
    ) -> Result<Vec<Result<Self, Refusal>>> {
        let generics = pairs.iter().filter(|_| task.reads_generic());
        let generics: Vec<_> = generics.map(|pair| Sentence::from(pair.0)).collect();
        let mut generics = knowledge.admit(&generics)?.into_iter();
        let exemplars: Vec<_> = pairs.iter().map(|pair| Sentence::from(pair.1)).collect();
        let case = |exemplar: Result<Statement, Refusal>| {
            let generic = generics.next().transpose()?;
            Ok(Self {
                exemplar: exemplar?,
                generic,
            })
        };
        Ok(knowledge.admit(&exemplars)?.into_iter().map(case).collect())
    }

    /// The generic, if the exemplar has another subject.
    fn wider(&self) -> Option<&Statement> {
        let subject = &self.exemplar.frame.kind().text;
        (self.generic.as_ref()).filter(|it| !it.frame.kind().text.eq_ignore_ascii_case(subject))
    }

    /// Whether it has the form that `task` asks for, where grammar alone can tell.
    fn has_form(&self, task: Task) -> Option<bool> {
        let Some(generic) = &self.generic else {
            // The viability head was taught to reject every negated sentence.
            return self.exemplar.is_denied.then_some(true);
        };
        let predicate = |Statement { frame, .. }: &Statement| {
            let predicate = frame.predicate(Number::Plural, frame.affirmative());
            predicate.trim_start_matches("can ").to_lowercase()
        };
        let is_opposite = generic.frame.is_denial() != self.exemplar.frame.is_denial();
        let is_narrower = self.wider().is_some() || self.exemplar.is_quantified();
        (predicate(generic) == predicate(&self.exemplar))
            .then_some(is_narrower && is_opposite == (task == Task::Exception))
    }
}

/// The probability that each exemplar is true.
fn truths(knowledge: &mut Knowledge<'_>, cases: &[&Case]) -> Result<Vec<f64>> {
    let exemplars: Vec<_> = cases.iter().map(|case| &case.exemplar).collect();
    let truth = |exemplar: &Statement, odds: f64| {
        sigmoid(if exemplar.frame.is_denial() {
            -odds
        } else {
            odds
        })
    };
    if !knowledge.is_fitted() {
        let beliefs = knowledge.beliefs(
            &exemplars
                .iter()
                .map(|it| it.text.clone())
                .collect::<Vec<_>>(),
        )?;
        let beliefs = exemplars.iter().zip(beliefs);
        return Ok(beliefs
            .map(|(exemplar, belief)| truth(exemplar, belief.holds))
            .collect());
    }
    let findings = exemplars.iter().zip(knowledge.weigh(&exemplars)?);
    Ok(findings
        .map(|(exemplar, finding)| {
            let assessment = finding.assessment(exemplar, None).answer;
            match assessment
                .filter(|_| exemplar.is_quantified())
                .map(|it| it.ruling.verdict)
            {
                Some(Verdict::Holds) => LIKELY,
                Some(Verdict::Fails) => 1.0 - LIKELY,
                Some(Verdict::Unsure) => 0.5,
                None => truth(exemplar, finding.belief.unwrap_or_default().holds),
            }
        })
        .collect::<Vec<_>>())
}

/// The probability that each exemplar's subject is its generic's kind, or a real subtype of it.
fn memberships(knowledge: &mut Knowledge<'_>, cases: &[&Case]) -> Result<Vec<f64>> {
    let open: Vec<_> = cases
        .iter()
        .map(|case| {
            let generic = &case.wider()?.frame;
            let name = &case.exemplar.frame.kind().text;
            let kinds = sense::of(generic);
            let names = senses_of(name);
            let is_below = names
                .iter()
                .any(|name| kinds.iter().any(|&kind| name.is_a(kind)));
            (!is_below).then_some((&*generic.kind().text, &**name))
        })
        .collect();
    let asked: Vec<_> = open.iter().flatten().copied().collect();
    let mut odds = knowledge.subtypes(&asked)?.into_iter();
    let probability = |pair: &Option<_>| pair.and_then(|_| odds.next()).map_or(1.0, sigmoid);
    Ok(open.iter().map(probability).collect())
}
