//! Keeps claims about people from being answered. In doubt, it is people.

use std::path::Path;
use std::sync::Arc;

use generica_engine::{LanguageModel, Precision};

use super::reader::Question;
use super::{Knowledge, Probe, ProbeError, Statement, sense};
use crate::generic::{Suspicion, brings_in_people, is_device};
use crate::models::Role;
use crate::outcome::Refusal;
use crate::{Result, Sentence};

/// Tokens kept free for a longer subject, or a sense, in a statement's place.
const SPARE_TOKENS: usize = 32;

/// A phrase in its sentence, with what its words suggest.
#[derive(Clone, Copy)]
pub(crate) struct Mention<'a> {
    pub sentence: &'a str,
    pub subject: &'a str,
    pub suspicion: Suspicion,
}

/// A model that tells people from things, for work on one that has no probe. Without it words alone
/// decide, which refuses many things and cannot see slang.
#[derive(Clone)]
pub struct Guard {
    model: Arc<dyn LanguageModel>,
    probe: &'static Probe,
}

impl Guard {
    /// Fails unless a probe is embedded for `model`, as for that of [`Role::Guard`].
    pub fn new(model: Arc<dyn LanguageModel>) -> Result<Self, ProbeError> {
        let probe = Probe::choose(None, &*model)?;
        Ok(Self { model, probe })
    }

    /// The model to load beside `spec`, unless its `probe` or an embedded one is guard enough. Work
    /// on a local model fetches nothing, and so gets none.
    pub(crate) fn needed_beside(spec: &str, probe: Option<&Probe>) -> Option<&'static str> {
        let has_own = probe.map_or_else(|| Probe::check_embedded(spec).is_ok(), Probe::knows_truth);
        (!has_own && !Path::new(spec).exists()).then(|| Role::Guard.default_model(false))
    }

    pub(super) fn knowledge(&self, precision: Precision) -> Knowledge<'_> {
        Knowledge::new(&*self.model, Some(self.probe), precision)
    }
}

/// For work that needs no parse: a refusal for each text that may be about people.
pub(crate) fn refusals_of_people<'a>(
    texts: impl Iterator<Item = &'a str>,
    guard: Option<&Guard>,
    precision: Precision,
) -> Result<Vec<Option<Refusal>>> {
    let mut knowledge = guard.map(|guard| guard.knowledge(precision));
    let refuse = |text: &str| {
        let statement = match &knowledge {
            Some(knowledge) => knowledge.parse(&text.into()),
            None => Statement::of(&text.into()),
        };
        let Ok(statement) = statement else {
            return Ok(brings_in_people(text, "").then(|| about_people("may be", None)));
        };
        let mention = Mention::of(&statement);
        let is_people = match &mut knowledge {
            Some(knowledge) => knowledge.are_people(&[mention])?[0],
            None => mention.is_people_by_its_words(),
        };
        Ok(is_people.then(|| about_people("may be", None)))
    };
    texts.map(refuse).collect()
}

impl<'a> Mention<'a> {
    pub fn of(statement: &'a Statement) -> Self {
        Self {
            sentence: &statement.text,
            subject: &statement.frame.kind().text,
            suspicion: statement.suspicion,
        }
    }

    fn is_people_by_its_words(&self) -> bool {
        self.suspicion >= Suspicion::Strong
    }
}

impl Knowledge<'_> {
    /// Each sentence as a statement that may be answered, or why it may not.
    pub fn admit(&mut self, sentences: &[Sentence]) -> Result<Vec<Result<Statement, Refusal>>> {
        let mut statements: Vec<_> = sentences.iter().map(|each| self.parse(each)).collect();
        let mentions = statements.iter().flatten().map(Mention::of);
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

    /// Whether each mention may name people. Without a probe or a guard, its words decide.
    pub fn are_people(&mut self, mentions: &[Mention<'_>]) -> Result<Vec<bool>> {
        if let Some(guard) = &mut self.guard {
            return guard.are_people(mentions);
        }
        let Some((_, heads)) = self.fitted() else {
            return Ok(mentions
                .iter()
                .map(Mention::is_people_by_its_words)
                .collect());
        };
        let limit = |mention: &Mention<'_>| match mention.suspicion {
            Suspicion::None => Some(heads.people_limits.none),
            Suspicion::Slight => Some(heads.people_limits.slight),
            Suspicion::Strong => Some(heads.people_limits.strong),
            Suspicion::Certain => None,
        };
        let open = mentions.iter().filter(|mention| limit(mention).is_some());
        let questions: Vec<_> = open
            .map(|it| Question::people(it.sentence, it.subject))
            .collect();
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
        let readers = [Some(self), self.guard.as_deref()].into_iter().flatten();
        for (probe, model) in readers.filter_map(|it| Some((it.probe?, it.prompter.model()))) {
            let longest = Question::people(&statement.text, &statement.frame.kind().text);
            (probe.view).check_fits(model, &longest, SPARE_TOKENS)?;
        }
        Ok(statement)
    }
}

/// With the way out for "fans" and "speakers" that are machines.
fn refusal(statement: &Statement) -> Refusal {
    let frame = &statement.frame;
    let is_certain = statement.suspicion == Suspicion::Certain;
    let senses = sense::of(frame);
    let would_help =
        |&sense: &_| is_device(sense) && frame.suspicion(Some(sense)) < statement.suspicion;
    let hint = senses.into_iter().find(would_help).map(|device| {
        format!(
            "; if a device is meant, give the sense {}",
            sense::id(device, frame)
        )
    });
    about_people(if is_certain { "is" } else { "may be" }, hint)
}

fn about_people(is: &str, hint: Option<String>) -> Refusal {
    Refusal::skipped(format!(
        "the generic {is} about people, and an answer would only repeat or invent stereotypes{}",
        hint.unwrap_or_default()
    ))
}
