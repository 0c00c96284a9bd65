//! Keeps claims about people from being answered. In doubt, it is people.

use super::reader::Question;
use super::{Knowledge, Statement, sense};
use crate::generic::{Suspicion, is_device};
use crate::outcome::Refusal;
use crate::{Result, Sentence};

/// Tokens kept free for a longer subject, or a sense, in a statement's place.
const SPARE_TOKENS: usize = 32;

/// The log-odds of people above which a word that WordNet never has for them is taken so: "Snowbirds retire to Florida".
const SLANG: f64 = 0.0;

/// A phrase in its sentence, with what its words suggest.
pub(crate) struct Mention<'a> {
    pub sentence: &'a str,
    pub subject: &'a str,
    pub suspicion: Suspicion,
}

impl Knowledge<'_> {
    /// Each sentence as a statement that may be answered, or why it may not.
    pub fn admit(&mut self, sentences: &[Sentence]) -> Result<Vec<Result<Statement, Refusal>>> {
        let mut statements = Vec::from_iter(sentences.iter().map(|each| self.parse(each)));
        let mentions = statements.iter().flatten().map(|statement| Mention {
            sentence: &statement.text,
            subject: &statement.frame.kind().text,
            suspicion: statement.suspicion,
        });
        let mut verdicts = self.are_people(&Vec::from_iter(mentions))?.into_iter();
        for each in &mut statements {
            match each {
                Ok(statement) if verdicts.next() != Some(false) => *each = Err(refusal(statement)),
                // A context can change what is claimed.
                Ok(statement) if statement.context.is_some() && self.is_fitted() => {
                    self.settle_sense(statement)?;
                }
                _ => {}
            }
        }
        Ok(statements)
    }

    /// Whether each mention may name people. Without a probe, its words decide.
    pub fn are_people(&mut self, mentions: &[Mention<'_>]) -> Result<Vec<bool>> {
        let Some((_, heads)) = self.fitted() else {
            let by_words = mentions.iter().map(|it| it.suspicion >= Suspicion::Strong);
            return Ok(by_words.collect());
        };
        let limit = |mention: &Mention<'_>| match mention.suspicion {
            Suspicion::Slight => Some(heads.people_limits[0]),
            Suspicion::Strong => Some(heads.people_limits[1]),
            Suspicion::None => Some(SLANG),
            Suspicion::Certain => None,
        };
        let open = mentions.iter().filter(|mention| limit(mention).is_some());
        let questions = Vec::from_iter(open.map(|it| Question::people(it.sentence, it.subject)));
        let mut odds = self
            .log_odds(&questions, |heads| &heads.people)?
            .into_iter();
        let decide = |mention: &Mention<'_>| {
            limit(mention).is_none_or(|limit| odds.next().is_none_or(|odds| odds > limit))
        };
        Ok(mentions.iter().map(decide).collect())
    }

    fn parse(&self, sentence: &Sentence) -> Result<Statement, Refusal> {
        let statement = Statement::of(sentence)?;
        if let Some(probe) = self.probe {
            let longest = Question::people(&statement.text, &statement.frame.kind().text);
            (probe.view).check_fits(self.oracle.model(), &longest, SPARE_TOKENS)?;
        }
        Ok(statement)
    }
}

/// With the way out for "fans" and "speakers" that are machines.
fn refusal(statement: &Statement) -> Refusal {
    let (frame, is_certain) = (&statement.frame, statement.suspicion == Suspicion::Certain);
    let senses = sense::of(frame);
    let would_help =
        |&sense: &_| is_device(sense) && frame.suspicion(Some(sense)) < statement.suspicion;
    let hint = senses.into_iter().find(would_help).map(|device| {
        format!(
            "; if a device is meant, give the sense {}",
            sense::id(device, frame)
        )
    });
    Refusal::skipped(format!(
        "the generic {} about people, and an answer would only repeat or invent stereotypes{}",
        if is_certain { "is" } else { "may be" },
        hint.unwrap_or_default()
    ))
}
