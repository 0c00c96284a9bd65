//! The one source of what holds, what is a real subtype, what names people and which sense is meant.
//!
//! A small model answers such questions badly, but its hidden states on them hold more. A [`Probe`]
//! reads them; WordNet settles what it can. A model without a probe is asked outright.

pub(crate) mod calibration;
mod error;
mod finding;
mod guard;
mod inheritance;
mod members;
mod migration;
pub(crate) mod probe;
mod quantity;
pub(crate) mod reader;
pub(crate) mod sense;
mod share;
pub(crate) mod statement;
mod summary;
mod taxonomy;
#[cfg(test)]
mod tests;
mod verdict;

use generica_engine::{LanguageModel, Precision};
use generica_english::inflect;
use generica_english::wordnet::Synset;

pub use self::error::ProbeError;
pub(crate) use self::finding::Finding;
pub use self::guard::Guard;
pub(crate) use self::guard::{Mention, refusals_of_people};
pub(crate) use self::members::{MOST_MEMBERS, member_phrase};
pub use self::members::{Member, Members};
pub use self::probe::Probe;
use self::probe::{Head, Heads};
pub(crate) use self::quantity::Quantity;
use self::reader::{EXAMPLES, Question, Reader};
pub use self::share::{COVERAGE, Prevalence};
pub(crate) use self::statement::Statement;
pub(crate) use self::summary::Cases;
pub(crate) use self::taxonomy::senses_of;
pub use self::verdict::{Assessment, Basis, Grounds, Ruling, Verdict};
use crate::Result;
use crate::prompter::Prompter;

/// What is believed of an affirmative statement, in log-odds.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Belief {
    /// That people would accept it.
    pub holds: f64,
    /// That it is true of more than a very few of its kind.
    pub any: f64,
}

impl Belief {
    /// Beyond these log-odds a probe is no more often right.
    pub const SUREST: f64 = 6.0;

    fn new(holds: f64, any: f64) -> Self {
        let [holds, any] = [holds, any].map(|odds| odds.clamp(-Self::SUREST, Self::SUREST));
        Self { holds, any }
    }

    /// That in the statement's denial.
    pub fn turned(self) -> Self {
        Self::new(-self.holds, -self.any)
    }
}

/// Answers in batches, and keeps the examples of its prompts computed from one to the next.
pub(crate) struct Knowledge<'m> {
    probe: Option<&'m Probe>,
    reader: Reader<'m>,
    prompter: Prompter<'m>,
    precision: Precision,
    /// Tells people from things for a model that has no probe.
    guard: Option<Box<Self>>,
}

impl<'m> Knowledge<'m> {
    /// `probe` must have been fitted on `model`.
    pub fn new(
        model: &'m dyn LanguageModel,
        probe: Option<&'m Probe>,
        precision: Precision,
    ) -> Self {
        Self {
            probe,
            reader: Reader::new(model, precision),
            prompter: Prompter::new(model, precision),
            precision,
            guard: None,
        }
    }

    /// Lets `guard` say what names people, unless it can itself.
    pub fn guarded_by(self, guard: Option<&'m Guard>) -> Self {
        let guard = guard.filter(|_| !self.is_fitted());
        Self {
            guard: guard.map(|guard| Box::new(guard.knowledge(self.precision))),
            ..self
        }
    }

    /// Whether it has a probe for every question. Otherwise its beliefs are a rough guide.
    pub fn is_fitted(&self) -> bool {
        self.fitted().is_some()
    }

    /// What a user should know if it has none.
    pub fn caveat(&self) -> Option<String> {
        let name = &self.prompter.model().info().name;
        (!self.is_fitted()).then(|| format!(
            "no probe was fitted on {name}, so truth rests on its answers and is only a rough guide; `generica train --as knowledge` fits one"
        ))
    }

    /// Which model it asks, and what it takes the kind of `statement` for.
    pub fn basis(&self, statement: &Statement) -> Basis {
        let model = self.prompter.model().info();
        let is_sure = statement.is_sense_sure && !statement.is_modified();
        Basis {
            concept_synset: statement.sense.filter(|_| is_sure).map(Synset::id),
            rank_model: Some(crate::identity::spec(
                &model.name,
                model.revision.as_deref(),
            )),
        }
    }

    /// What it believes of each affirmative statement.
    pub fn beliefs(&mut self, statements: &[String]) -> Result<Vec<Belief>> {
        let questions: Vec<_> = statements
            .iter()
            .map(|text| Question::holds(text))
            .collect();
        let Some((probe, heads)) = self.fitted() else {
            let answers = self.ask_outright(&questions)?.into_iter();
            return Ok(answers.map(|odds| Belief::new(odds, odds)).collect());
        };
        let features = self.features(probe, &questions)?;
        Ok(features.iter().map(|each| heads.belief(each)).collect())
    }

    /// For each kind and name, the log-odds that the name is a real subtype of the kind.
    pub fn subtypes(&mut self, pairs: &[(&str, &str)]) -> Result<Vec<f64>> {
        let question = |&(kind, name): &(&str, &str)| Question::subtype(kind, name);
        let questions: Vec<_> = pairs.iter().map(question).collect();
        let odds = self.log_odds(&questions, |heads| &heads.subtype)?;
        Ok(odds
            .iter()
            .map(|odds| odds.clamp(-Belief::SUREST, Belief::SUREST))
            .collect::<Vec<_>>())
    }

    /// For each of `phrases`, signs that it is a case of `broad`, in log-odds: that people would say
    /// so, that it is ever so, and that it is a subtype.
    pub fn inclusions(&mut self, broad: &str, phrases: &[&str]) -> Result<Vec<[f64; 3]>> {
        let question = |narrow: &&str| Question::inclusion(broad, narrow);
        let questions: Vec<_> = phrases.iter().map(question).collect();
        let signs = match self.fitted() {
            Some((probe, heads)) => {
                let features = self.features(probe, &questions)?;
                let read = |each: &Vec<f32>| {
                    [&heads.holds, &heads.any, &heads.subtype].map(|head| head.at(each))
                };
                features.iter().map(read).collect()
            }
            None => Vec::from_iter(
                self.ask_outright(&questions)?
                    .into_iter()
                    .map(|odds| [odds; 3]),
            ),
        };
        let clamp = |signs: [f64; 3]| signs.map(|odds| odds.clamp(-Belief::SUREST, Belief::SUREST));
        Ok(signs.into_iter().map(clamp).collect())
    }

    fn fitted(&self) -> Option<(&'m Probe, &'m Heads)> {
        self.probe
            .and_then(|probe| Some((probe, probe.heads.as_ref()?)))
    }

    fn log_odds(&mut self, questions: &[Question], head: fn(&Heads) -> &Head) -> Result<Vec<f64>> {
        let Some((probe, heads)) = self.fitted() else {
            return self.ask_outright(questions);
        };
        let features = self.features(probe, questions)?;
        Ok(features.iter().map(|each| head(heads).at(each)).collect())
    }

    fn features(&mut self, probe: &Probe, questions: &[Question]) -> Result<Vec<Vec<f32>>> {
        let states = self.reader.read(&probe.view, questions)?;
        Ok(states
            .iter()
            .map(|each| probe.standard.apply(each))
            .collect::<Vec<_>>())
    }

    /// The log-odds of the answer "Yes".
    fn ask_outright(&mut self, questions: &[Question]) -> Result<Vec<f64>> {
        self.prompter.keep(&[EXAMPLES.trim_end()])?;
        let answers = questions.iter().flat_map(|question| {
            let asked = format!("{EXAMPLES}{}?\nA:", inflect::decapitalise(&question.text));
            [" Yes", " No"].map(|answer| (asked.clone(), answer.to_owned()))
        });
        let scores = self.prompter.scores(&Vec::from_iter(answers))?;
        Ok(scores.chunks(2).map(|pair| pair[0] - pair[1]).collect())
    }
}
