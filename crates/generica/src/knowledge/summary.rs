//! Puts a finding into words, for the sentence as it was typed.

use generica_english::inflect;

use super::quantity::{Amount, Extent, Quantity};
use super::share::rounded;
use super::{Assessment, Basis, Finding, Grounds, Knowledge, Ruling, Statement, Verdict};
use crate::generic::Number;
use crate::stats::sigmoid;
use crate::{Outcome, Result};

/// The most subtypes that a summary names.
const NAMED: usize = 2;
/// Below this share of comparable kinds, "few" of them have a property.
const FEW: f64 = 0.25;
const NEARLY_ALL: f64 = 0.85;

/// Subtypes of which a sentence's predicate is surely true, and surely false, the best first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cases {
    pub having: Vec<String>,
    pub lacking: Vec<String>,
}

/// `lead` and then the first of `names`, or nothing if there are none.
fn naming(lead: &str, names: &[String], conjunction: &str) -> String {
    match &names[..names.len().min(NAMED)] {
        [] => String::new(),
        names => format!("{lead}{}", names.join(conjunction)),
    }
}

impl Knowledge<'_> {
    /// The whole answer to `statement`, with that for each of its members.
    pub fn assessment(
        &mut self,
        statement: &Statement,
        finding: &Finding,
        cases: Option<&Cases>,
    ) -> Result<Outcome<Assessment>> {
        let mut outcome = finding.assessment(statement, cases);
        let members = self.members(statement, finding, &mut outcome.notes)?;
        Ok(outcome.map(|assessment| Assessment {
            members,
            basis: self.basis(statement),
            ..assessment
        }))
    }
}

impl Finding {
    /// `cases` are given if subtypes were looked at.
    pub fn assessment(&self, statement: &Statement, cases: Option<&Cases>) -> Outcome<Assessment> {
        let quantity = statement.quantity.filter(|_| self.has_extent());
        let (verdict, grounds, answer) = match quantity {
            Some(quantity) => self.of_quantified(statement, quantity, cases),
            None => {
                // A quantifier has no share to act on if the sentence is said of the kind.
                let is_turned = statement.quantity.is_some_and(|it| it.is_denied);
                let grounds = self.grounds(statement.is_denied != is_turned);
                let cases = cases.filter(|_| !is_turned).cloned().unwrap_or_default();
                let answer = self.of_generic(statement, grounds, &cases);
                (Grounds::verdict(grounds), grounds, answer)
            }
        };
        let belief = self
            .belief
            .filter(|_| grounds.is_some() && quantity.is_none());
        let ruling = Ruling {
            verdict,
            grounds,
            verdict_confidence: belief.map(|belief| rounded(sigmoid(belief.holds.abs()))),
            baseline: self.baseline(statement),
            summary: format!("{}: {answer}.", statement.typed),
        };
        let assessment = Assessment {
            ruling,
            prevalence: self.prevalence(statement),
            members: None,
            basis: Basis::default(),
        };
        Outcome::ok(assessment, self.notes(statement))
    }

    fn has_extent(&self) -> bool {
        self.belief.is_some() && !self.is_of_kind && !self.share.unfamiliar
    }

    fn of_generic(&self, statement: &Statement, grounds: Option<Grounds>, cases: &Cases) -> String {
        let but_not = naming("; not of ", &cases.lacking, " or ");
        match grounds {
            Some(Grounds::Majority) => format!("holds, of most{but_not}"),
            Some(Grounds::Distinctive) if self.share.high > NEARLY_ALL => {
                format!("holds, though perhaps of a minority{but_not}")
            }
            Some(Grounds::Distinctive) => {
                format!(
                    "holds, though of a minority{}{but_not}",
                    self.contrast(statement)
                )
            }
            Some(Grounds::Kind) => "holds, of the kind as a whole".into(),
            Some(Grounds::Rare) => {
                format!(
                    "does not hold{}",
                    naming(", except of ", &cases.having, " and ")
                )
            }
            Some(Grounds::Commonplace) => "does not hold, though it is true of some".into(),
            None if self.belief.is_none() => "unsure, as the probe learned shares alone".into(),
            None if self.share.unfamiliar => "unsure, as it is unlike anything learned".into(),
            None => "unsure".into(),
        }
    }

    /// ", since few other insects do", if that is so.
    fn contrast(&self, statement: &Statement) -> String {
        let least = FEW.min(self.share.prevalence);
        let Some(baseline) = self.baseline.as_ref().filter(|it| it.share < least) else {
            return String::new();
        };
        let relation = (statement.frame).relation(Number::Plural, statement.frame.affirmative());
        let first = relation.split(' ').next().unwrap_or_default();
        let is_auxiliary = inflect::is_modal(first) || ["are", "were"].contains(&first);
        let verb = if is_auxiliary { first } else { "do" };
        format!(", since few other {} {verb}", baseline.group)
    }

    fn of_quantified(
        &self,
        statement: &Statement,
        quantity: Quantity,
        cases: Option<&Cases>,
    ) -> (Verdict, Option<Grounds>, String) {
        let share = self.prevalence(statement).unwrap_or(self.share).prevalence;
        let verdict = quantity.verdict(Extent {
            share,
            is_accepted: Grounds::verdict(self.grounds(statement.is_denied)) == Verdict::Holds,
            cases: cases.map(|cases| (!cases.having.is_empty(), !cases.lacking.is_empty())),
        });
        let Cases { having, lacking } = cases.cloned().unwrap_or_default();
        let extent = match share {
            NEARLY_ALL.. if lacking.is_empty() => "all or nearly all",
            0.6.. => "most",
            0.4.. => "about half",
            0.15.. => "a minority",
            _ if having.is_empty() => "few or none",
            _ => "a few",
        };
        let cases = match quantity.amount {
            Amount::All | Amount::Most => naming(", but not of ", &lacking, " or "),
            Amount::Many | Amount::Some => naming(", such as ", &having, " and "),
        };
        let lead = match verdict {
            Verdict::Holds => "holds",
            Verdict::Fails => "does not hold",
            Verdict::Unsure => "unsure",
        };
        // "No birds fly" stands or falls with the share that does not fly.
        let claimed = if quantity.is_denied {
            1.0 - share
        } else {
            share
        };
        let answer = format!(
            "{lead}; “{}” is true of {extent}{cases}",
            statement.predicate()
        );
        (verdict, Grounds::of_quantified(verdict, claimed), answer)
    }
}
