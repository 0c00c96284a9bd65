//! The default recipe: propose candidates, gather evidence on each, and keep those likely to be true.

mod confidence;
mod evidence;
#[cfg(feature = "rebuild")]
pub mod fit;
mod prompts;
mod propose;
mod triviality;
mod wording;

use super::topic::{Claim, Topic};
use super::{Exemplar, Exemplifier, Template};
use crate::Result;
use crate::generic::Pos;
use crate::judge::{Judge, Task};
use crate::knowledge::{Finding, Statement};

/// Above these log-odds, an alternative is stated without "can".
const PLAINLY_TRUE: f64 = 2.5;

impl Exemplifier<'_> {
    pub(super) fn checked(
        &mut self,
        topic: &mut Topic,
        on_stage: &mut dyn FnMut(&str),
    ) -> Result<Vec<Exemplar>> {
        topic.notes.extend(self.knowledge.caveat());
        if topic.templates.is_empty() {
            return Ok(Vec::new());
        }
        let claims = self.propose(topic, on_stage)?;
        on_stage("Checking which are true");
        let judge = self.checker.clone().transpose().unwrap_or_else(|note| {
            topic.notes.push(note);
            None
        });
        // No confidence exceeds the probability of truth, so unless instantiations are wanted too, a
        // subtype that is believed to have the property is of no more use.
        let least = self.options.least_confidence(self.recipe, Template::T4);
        let most_believed = if topic.wants(Template::T5) {
            f64::INFINITY
        } else {
            ((1.0 - least) / least).ln()
        };
        let evidence = evidence::gather(topic, &claims, most_believed, &mut self.knowledge, judge)?;

        let has_adjective = topic
            .frame
            .property_head()
            .is_some_and(|head| head.pos == Pos::Adjective);
        let mut exemplars = Vec::new();
        for (claim, evidence) in claims.iter().zip(&evidence) {
            let rivals = if claim.property.is_none() {
                vec![Template::T4, Template::T5]
            } else {
                vec![claim.template]
            };
            let rated = rivals
                .into_iter()
                .map(|template| (template, confidence::of(template, evidence)));
            // A subtype is never both an exception and an instantiation.
            if let Some((template, confidence)) = rated
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .filter(|best| topic.wants(best.0))
            {
                let claim = Claim {
                    template,
                    ..claim.clone()
                };
                // An alternative may hold of only part of the kind: rice is white, but can be brown.
                let is_hedged = template == Template::T1
                    && (has_adjective || evidence.said.holds < PLAINLY_TRUE);
                let text = if is_hedged {
                    topic.hedged(&claim)
                } else {
                    topic.sentence(&claim)
                };
                exemplars.push(topic.exemplar(&claim, text, confidence));
            }
        }
        Ok(exemplars)
    }
}

impl Topic {
    /// A generic that fails has no exceptions, and nothing to narrow or to offer an alternative to.
    /// What is left are the subtypes that it is true of and, against a quantifier, those that it is not.
    /// Nor are there exceptions to a guess, or subtypes outside the class that their kind is in.
    pub(super) fn obey(&mut self, statement: &Statement, finding: &Finding) {
        if finding.fails(self.frame.is_denial()) {
            let is_quantified = statement.is_quantified();
            (self.templates)
                .retain(|&it| it == Template::T5 || (it == Template::T4 && is_quantified));
            if !is_quantified {
                let note = "the generic does not hold, so it has no exceptions, and its instantiations are the subtypes that it is true of";
                self.notes.push(note.into());
            }
        } else if finding.is_guess() {
            self.templates.retain(|it| !it.is_exception());
        } else if finding.is_settled && !statement.is_quantified() {
            self.templates.retain(|&it| it != Template::T4);
        }
    }
}

/// `judge`, if it can give every kind of evidence; otherwise a note that says why it is left out.
pub(super) fn usable_judge(judge: &Judge) -> Result<&Judge, String> {
    let usable = judge
        .check(Task::Exception)
        .and(judge.check(Task::Instantiation))
        .and(judge.nli(&[]));
    usable
        .map(|_| judge)
        .map_err(|refusal| format!("the discriminators were left out: {refusal}"))
}
