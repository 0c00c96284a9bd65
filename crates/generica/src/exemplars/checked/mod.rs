//! The default recipe: propose candidates, gather evidence on each, and keep those likely to be true.

mod confidence;
mod evidence;
pub mod fit;
mod prompts;
mod propose;

use self::confidence::Calibration;
use super::topic::{Claim, Topic};
use super::{Exemplar, Exemplifier, Template};
use crate::Result;
use crate::generic::Pos;
use crate::judge::{Judge, Task};

impl Exemplifier<'_> {
    pub(super) fn checked(
        &mut self,
        topic: &mut Topic,
        on_stage: &mut dyn FnMut(&str),
    ) -> Result<Vec<Exemplar>> {
        let (calibration, is_own) = Calibration::of(self.rank.model().info());
        if !is_own {
            let name = &self.rank.model().info().name;
            topic.notes.push(format!("no truth probe was fitted on {name}, so confidence rests on its answers and is only a rough guide"));
        }
        on_stage("Proposing exemplars");
        let claims = self.propose(topic)?;
        on_stage("Checking which are true");
        let judge = self.witness.clone().transpose().unwrap_or_else(|note| {
            topic.notes.push(note);
            None
        });
        let evidence = evidence::gather(topic, &claims, &mut self.rank, calibration.view, judge)?;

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
                .map(|template| (template, calibration.confidence(template, evidence)));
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
                    && (has_adjective || !calibration.probes.holds_plainly(evidence));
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

/// `judge`, if it can give every kind of evidence; otherwise a note that says why it is left out.
pub(super) fn witness(judge: &Judge) -> Result<&Judge, String> {
    let usable = judge
        .check(Task::Exception)
        .and(judge.check(Task::Instantiation))
        .and(judge.nli(&[]));
    usable
        .map(|_| judge)
        .map_err(|refusal| format!("the discriminators were left out: {refusal}"))
}
