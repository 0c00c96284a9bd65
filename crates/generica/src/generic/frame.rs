//! A generic with its subject taken out, from which exemplars are built.

use generica_english::inflect::{self, Number};

use super::predicate::Predicate;
use super::property_head::PropertyHead;
use super::words::{Word, render};
use super::{ConceptHead, Generic, NounPhrase, Unparsed};

/// Whether to say what the generic says, or to deny it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Polarity {
    /// "Can fly" for "Birds can fly"; "cannot swim" for "Birds cannot swim".
    Same,
    /// "Cannot fly" for "Birds can fly"; "can swim" for "Birds cannot swim".
    Opposite,
}

/// Says of any subject what a generic says of its concept, or the opposite, grammatically.
///
/// Quantifiers and adverbs of frequency are gone, and hedges are plain modals: "may be able to"
/// and "may" become "can", and "may have to" becomes "must".
#[derive(Clone, Debug)]
pub struct Frame {
    kind: NounPhrase,
    head: ConceptHead,
    predicate: Predicate,
    /// What stands before and after the subject: "In " and "," in a locative.
    around_subject: (String, &'static str),
}

impl Generic {
    /// The frame for this generic's exemplars.
    pub fn frame(&self) -> Result<Frame, Unparsed> {
        let fronted = &self.words[self.opening.fronted.clone()];
        if self.opening.states_purpose(&self.words) {
            return Err(Unparsed::OpensWithPhrase(render(fronted)));
        }
        let around_subject = match fronted {
            [] => (String::new(), ""),
            [preposition, ..] if self.is_locative => (format!("{} ", preposition.text), ","),
            _ => (format!("{}, ", render(fronted)), ""),
        };
        let (kind, head) = self.kind_and_head()?;
        Ok(Frame {
            kind,
            head,
            predicate: Predicate::of(self),
            around_subject,
        })
    }
}

impl Frame {
    /// The concept as a bare plural or mass phrase: "birds" for "A bird can fly".
    pub fn kind(&self) -> &NounPhrase {
        &self.kind
    }

    /// The concept's head, to look up in WordNet.
    pub fn head(&self) -> &ConceptHead {
        &self.head
    }

    /// Whether the concept is a place ("In hotels, you will find a bed"), so that the relation
    /// has a subject of its own and cannot follow "hotels that".
    pub fn is_locative(&self) -> bool {
        !self.around_subject.1.is_empty()
    }

    /// The relation for a subject of this number: "does not". It is empty in "Dogs bark".
    pub fn relation(&self, number: Number, polarity: Polarity) -> String {
        self.predicate.say(number, polarity).0
    }

    /// The property for a subject of this number: "barks", "a good conductor".
    pub fn property(&self, number: Number, polarity: Polarity) -> String {
        self.predicate.say(number, polarity).1
    }

    /// The relation and the property together: "does not bark".
    pub fn predicate(&self, number: Number, polarity: Polarity) -> String {
        let (relation, property) = self.predicate.say(number, polarity);
        format!("{relation} {property}").trim_start().to_owned()
    }

    /// A whole sentence about `subject`. A `replacement_property` is written as it would be for
    /// a plural subject, as [`PropertyHead::substitute`] gives it, and is made to agree.
    pub fn sentence(
        &self,
        subject: &NounPhrase,
        polarity: Polarity,
        replacement_property: Option<&str>,
    ) -> String {
        let (relation, property) = match replacement_property {
            Some(property) => {
                let property = super::screen::split_closing_punctuation(property).0;
                self.predicate
                    .with_property(property)
                    .say(subject.number, polarity)
            }
            None => self.predicate.say(subject.number, polarity),
        };
        format!("{} {property}.", self.open(subject, &relation))
    }

    /// Whether the generic denies something, in whatever words, so that its opposite needs no "not".
    pub(crate) fn is_denial(&self) -> bool {
        let opposite = self.relation(Number::Plural, Polarity::Opposite);
        !(opposite.split(' ')).any(|word| matches!(word, "not" | "cannot"))
    }

    pub(crate) fn main_verb(&self) -> &Word {
        &self.predicate.main_verb
    }

    /// The polarity that needs no negation. Models judge such sentences far better.
    pub(crate) fn affirmative(&self) -> Polarity {
        if self.is_denial() {
            Polarity::Opposite
        } else {
            Polarity::Same
        }
    }

    /// The same frame for another kind, whose phrase has at least one word.
    pub(crate) fn about(&self, kind: NounPhrase) -> Self {
        Self {
            head: ConceptHead::of_phrase(&kind.text),
            kind,
            ..self.clone()
        }
    }

    /// The frame of "Algae can be green", for "Algae are green".
    pub(crate) fn hedged(&self) -> Self {
        Self {
            predicate: self.predicate.hedged(),
            ..self.clone()
        }
    }

    /// The sentence up to its property, for a model to continue: "Penguins cannot".
    pub fn prompt(&self, subject: &NounPhrase, polarity: Polarity) -> String {
        self.open(subject, &self.relation(subject.number, polarity))
    }

    /// The word that the property is about, if it has a noun, verb or adjective.
    pub fn property_head(&self) -> Option<PropertyHead> {
        PropertyHead::of(&self.predicate)
    }

    /// The noun that says what the kind is: "animals" in "Birds are small animals with wings".
    pub(crate) fn class(&self) -> Option<PropertyHead> {
        let head = self.property_head().filter(|head| head.is_bare_noun())?;
        let is_copula = self.main_verb().verb_lemma() == "be" && !self.is_locative();
        is_copula.then_some(head)
    }

    fn open(&self, subject: &NounPhrase, relation: &str) -> String {
        let (before, after) = &self.around_subject;
        inflect::capitalise(format!("{before}{}{after} {relation}", subject.text).trim_end())
    }
}
