//! The default recipe: propose candidates, gather evidence on each, and keep those likely to be true.

mod confidence;
mod doubt;
mod evidence;
#[cfg(feature = "rebuild")]
pub mod fit;
mod prompts;
mod propose;
mod triviality;
mod wording;

use self::evidence::Evidence;
use super::topic::{Claim, Topic};
use super::{Exemplar, Exemplifier, Template};
use crate::Result;
use crate::generic::Pos;
use crate::judge::{Judge, Task};
use crate::knowledge::{Finding, Statement};
use crate::stats::sigmoid;

/// Above these log-odds, an alternative is stated without "can".
const PLAINLY_TRUE: f64 = 2.5;

impl Exemplifier<'_> {
    /// The `finding` on the generic decides what is looked for.
    pub(super) fn checked(
        &mut self,
        topic: &mut Topic,
        statement: &Statement,
        finding: Option<&Finding>,
        on_stage: &mut dyn FnMut(&str),
    ) -> Result<Vec<Exemplar>> {
        let Some(finding) = finding.filter(|it| it.belief.is_some()) else {
            let found = self.weighed(topic, on_stage)?;
            return Ok(found.into_iter().map(|(_, it)| it).collect());
        };
        topic.obey(statement, finding);
        let wants_instantiations = topic.wants(Template::T5);
        if doubt::needs_contrast(topic, finding) && !wants_instantiations {
            topic.templates.push(Template::T5);
        }
        let mut found = self.weighed(topic, on_stage)?;
        self.doubt_exceptions(topic, (statement, finding), &mut found)?;
        let found = found.into_iter().map(|(_, it)| it);
        Ok(found
            .filter(|it| wants_instantiations || it.template != Template::T5)
            .collect())
    }

    fn weighed(
        &mut self,
        topic: &mut Topic,
        on_stage: &mut dyn FnMut(&str),
    ) -> Result<Vec<(Claim, Exemplar)>> {
        topic.notes.extend(self.knowledge.caveat());
        if !self.options.wants_long_shots() {
            topic.drop_long_shots();
        }
        if topic.templates.is_empty() {
            return Ok(Vec::new());
        }
        let claims = self.propose(topic, on_stage)?;
        on_stage("Checking which are true");
        let judge = self.checker.clone().transpose().unwrap_or_else(|note| {
            topic.notes.push(note);
            None
        });
        let believed = evidence::believe(topic, &claims, &mut self.knowledge)?;
        // No confidence exceeds the probability of truth, so the rest need no more questions.
        let could_be_shown = |(claim, evidence): &(&Claim, Evidence)| {
            let mut wanted = readings(claim).filter(|&template| topic.wants(template));
            wanted.any(|it| {
                let least = self.options.least_confidence(self.recipe, it);
                // One that is too unsure to be shown may still be a contrast.
                sigmoid(evidence.truth(it)) >= least.min(Template::T5.least_confidence())
            })
        };
        let mut claims: Vec<_> = claims.iter().zip(believed).filter(could_be_shown).collect();
        evidence::complete(topic, &mut claims, &mut self.knowledge, judge)?;

        let has_adjective = topic
            .frame
            .property_head()
            .is_some_and(|head| head.pos == Pos::Adjective);
        let mut exemplars = Vec::new();
        for &(claim, ref evidence) in &claims {
            let rated =
                readings(claim).map(|template| (template, confidence::of(template, evidence)));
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
                let exemplar = topic.exemplar(&claim, text, confidence);
                exemplars.push((claim, exemplar));
            }
        }
        Ok(exemplars)
    }
}

/// The templates that a claim may turn out to be of: a subtype may lack the property, or have it.
fn readings(claim: &Claim) -> impl Iterator<Item = Template> {
    let templates = match claim.property {
        Some(_) => vec![claim.template],
        None => vec![Template::T4, Template::T5],
    };
    templates.into_iter()
}

impl Topic {
    /// A t3 exception is seldom sure. Nor is a few words' stand-in for a long property, which is
    /// right less than half as often as one for a short property.
    fn drop_long_shots(&mut self) {
        self.templates.retain(|&it| it != Template::T3);
        let keeps_property = |it: &Template| [Template::T4, Template::T5].contains(it);
        if self.generic().split(' ').count() > propose::USUAL_WORDS
            && !self.templates.iter().all(keeps_property)
        {
            self.templates.retain(keeps_property);
            let note = "the generic is long, so only subtypes were tried; --effort thorough tries other properties too";
            self.notes.push(note.into());
        }
    }

    /// A generic that fails has no exceptions, and nothing to narrow or to offer an alternative to.
    /// What is left are the subtypes that it is true of and, against a quantifier, those that it is not.
    /// Nor are there exceptions to a guess, or subtypes outside the class that their kind is in.
    fn obey(&mut self, statement: &Statement, finding: &Finding) {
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
