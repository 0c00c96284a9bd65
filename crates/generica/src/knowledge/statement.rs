//! Puts a sentence into the form that a probe learns from: bare, plural and affirmative.

use generica_english::inflect;
use generica_english::wordnet::{self, Pos, Synset};

use super::quantity::Quantity;
use super::{MOST_MEMBERS, sense};
use crate::Sentence;
use crate::generic::{Frame, Generic, NounPhrase, Polarity, Suspicion, split_closing_punctuation};
use crate::outcome::Refusal;

/// A noun is abstract if none of this many of its commonest senses is physical.
const SENSES_WEIGHED: usize = 3;

/// What a sentence says, or denies, of its kind.
#[derive(Clone, Debug)]
pub(crate) struct Statement {
    /// The sentence itself, without closing punctuation.
    pub(super) typed: String,
    /// With a capital, and with no quantifier, negation or closing punctuation.
    pub text: String,
    /// Whether the sentence's predicate denies that of `text`.
    pub is_denied: bool,
    pub(super) quantity: Option<Quantity>,
    pub frame: Frame,
    pub suspicion: Suspicion,
    /// The sense of the kind, once it is given or settled.
    pub sense: Option<Synset>,
    /// Whether a model must be told the sense, as the sentence alone may suggest another.
    pub is_sense_stated: bool,
    /// Whether the sense was given, or no other comes near it.
    pub(super) is_sense_sure: bool,
    /// What a model is told that the kind is, in place of its sense: "birds" for a member of them.
    pub(super) qualifier: Option<String>,
    pub(super) context: Option<String>,
    /// The names of the members that it is to be judged of too.
    pub(super) members: Vec<String>,
    pub(super) notes: Vec<String>,
}

impl Statement {
    pub fn of(sentence: &Sentence) -> Result<Self, Refusal> {
        if sentence.members.len() > MOST_MEMBERS {
            let count = sentence.members.len();
            let cause = format!("the row has {count} members, and the limit is {MOST_MEMBERS}");
            return Err(Refusal::error(cause));
        }
        let generic = Generic::of(sentence)?;
        let frame = generic.frame().map_err(Refusal::skipped)?;
        let sense = sentence.sense.as_deref().map(|id| sense::given(id, &frame));
        let sense = sense.transpose()?;
        let quantity = Quantity::of(generic.quantifier());
        let is_turned = quantity.is_some_and(Quantity::turns_the_frame);
        // The writer's own words are kept where they can be: a frame turns "may" into "can".
        let text = match generic.bare() {
            Ok(bare) if !frame.is_denial() && !is_turned => bare.variant(None, false, false).text,
            _ => affirmed(&frame, frame.kind()),
        };
        let mut statement = Self {
            typed: inflect::capitalise(split_closing_punctuation(&sentence.text).0),
            text,
            is_denied: frame.is_denial() != is_turned,
            quantity,
            suspicion: frame.suspicion(sense),
            frame,
            sense,
            is_sense_stated: sense.is_some(),
            is_sense_sure: sense.is_some(),
            qualifier: None,
            members: sentence.members.clone(),
            context: sentence
                .context
                .clone()
                .filter(|text| !text.trim().is_empty()),
            notes: generic.notes().to_vec(),
        };
        if quantity.is_some() {
            statement.notes.push(format!(
                "the prevalence is the share that \"{}\" is true of, without \"{}\"",
                statement.predicate(),
                generic.quantifier()
            ));
        }
        Ok(statement)
    }

    /// What its frame says, said of `subject`.
    pub(super) fn about(&self, subject: NounPhrase) -> Self {
        let frame = self.frame.about(subject);
        let text = affirmed(&frame, frame.kind());
        Self {
            typed: text.clone(),
            text,
            is_denied: frame.is_denial(),
            quantity: None,
            suspicion: frame.suspicion(None),
            frame,
            sense: None,
            is_sense_stated: false,
            is_sense_sure: false,
            qualifier: None,
            context: None,
            members: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Whether the kind is narrower than anything that WordNet has: "male hormones".
    pub(super) fn is_modified(&self) -> bool {
        self.frame.head().is_modified()
    }

    /// The kind as a model should read it: "cranes (lifting devices)" if the sense is stated.
    pub(super) fn kind_in_its_sense(&self) -> NounPhrase {
        match self.sense.filter(|_| self.is_sense_stated) {
            Some(stated) => sense::qualified(self.frame.kind(), stated),
            None => self.frame.kind().clone(),
        }
    }

    /// The singular of the noun that names the kind, in lower case.
    pub fn kind(&self) -> String {
        self.frame.head().noun.to_lowercase()
    }

    pub fn is_quantified(&self) -> bool {
        self.quantity.is_some()
    }

    /// Whether its frame says the opposite of its predicate, as that of "No birds swim" does.
    pub fn is_turned(&self) -> bool {
        self.quantity.is_some_and(Quantity::turns_the_frame)
    }

    /// What the sentence says of however many: "cannot fly".
    pub(super) fn predicate(&self) -> String {
        let polarity = if self.is_turned() {
            Polarity::Opposite
        } else {
            Polarity::Same
        };
        self.frame.predicate(self.frame.kind().number, polarity)
    }

    /// `text`, with the sense if that is stated: "Cranes (lifting devices) are tall".
    pub(super) fn in_its_sense(&self) -> String {
        if let Some(class) = &self.qualifier {
            let NounPhrase { text, number } = self.frame.kind().clone();
            let text = format!("{text} ({class})");
            self.said_of(&NounPhrase { text, number })
        } else if self.is_sense_stated {
            self.said_of(&self.kind_in_its_sense())
        } else {
            self.text.clone()
        }
    }

    /// `text`, with another subject.
    pub fn said_of(&self, subject: &NounPhrase) -> String {
        affirmed(&self.frame, subject)
    }

    pub fn is_abstract(&self) -> bool {
        let lemma = self.frame.head().lemma.as_deref().unwrap_or_default();
        let senses = wordnet::senses(lemma, Pos::Noun);
        let physical = Synset::from_id("physical_entity.n.01");
        let is_physical = |sense: &Synset| physical.is_some_and(|physical| sense.is_a(physical));
        !senses.is_empty() && !senses.iter().take(SENSES_WEIGHED).any(is_physical)
    }
}

fn affirmed(frame: &Frame, subject: &NounPhrase) -> String {
    let sentence = frame.sentence(subject, frame.affirmative(), None);
    sentence.trim_end_matches('.').to_owned()
}
