//! A probe rejects what it does not know as readily as what is false, so a subtype that it rejects
//! needs more than that to be an exception.

use crate::Result;
use crate::exemplars::topic::{Claim, Topic};
use crate::exemplars::{Exemplar, Exemplifier, Template};
use crate::knowledge::{Finding, Statement};
use crate::stats::sigmoid;

/// The most confidence that an exception keeps if nothing bears it out.
const EVEN: f64 = 0.5;

/// Under a generic that is itself in doubt, an exception needs a subtype that surely has the
/// property. Otherwise the probe may reject the predicate, whatever it is said of.
pub(super) fn needs_contrast(topic: &Topic, finding: &Finding) -> bool {
    topic.wants(Template::T4) && finding.is_unsure()
}

impl Exemplifier<'_> {
    /// Lowers the confidence of each t4 that has no contrast, or that is not also found to lack the
    /// property when it is asked about as a member. So exceptions and members never disagree.
    pub(super) fn doubt_exceptions(
        &mut self,
        topic: &Topic,
        (statement, finding): (&Statement, &Finding),
        found: &mut [(Claim, Exemplar)],
    ) -> Result<()> {
        let is_contrast = |(_, it): &(Claim, Exemplar)| {
            it.template == Template::T5 && it.confidence >= Template::T5.least_confidence()
        };
        let lacks_contrast = needs_contrast(topic, finding) && !found.iter().any(is_contrast);
        let is_exception = |it: &Exemplar| it.template == Template::T4 && it.confidence > EVEN;
        let exceptions: Vec<_> = found
            .iter_mut()
            .filter(|(_, it)| is_exception(it))
            .collect();
        let odds = if lacks_contrast {
            vec![None; exceptions.len()]
        } else {
            let subjects = exceptions.iter().map(|(claim, _)| topic.subject(claim));
            (self.knowledge).odds_for_members(statement, finding, subjects)?
        };
        for ((_, exception), odds) in exceptions.into_iter().zip(odds) {
            match odds {
                Some(..0.0) => {}
                Some(odds) => exception.confidence = sigmoid(-odds),
                None => exception.confidence = EVEN,
            }
        }
        Ok(())
    }
}
