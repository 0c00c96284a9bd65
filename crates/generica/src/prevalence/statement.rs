//! Puts a sentence into the form that a probe learns from: bare, plural and affirmative.

use generica_english::inflect;
use generica_english::wordnet::{self, Pos, Synset};

use crate::Sentence;
use crate::exemplars::topic::{about_people, given_sense, is_device};
use crate::generic::{Frame, Generic, Polarity, Unparsed};
use crate::outcome::Refusal;
use crate::quantify::GENERIC;

/// A noun is abstract if none of this many of its commonest senses is physical.
const SENSES_WEIGHED: usize = 3;

/// What a sentence says, or denies, of its kind.
pub(crate) struct Statement {
    /// With a capital, and with no quantifier, negation or closing punctuation.
    pub text: String,
    /// Whether the sentence denies `text`.
    pub is_denied: bool,
    /// The singular of the noun that names the kind, in lower case.
    pub kind: String,
    /// How many bytes of `text` name the kind, if it opens with a plural.
    subject_length: Option<usize>,
    pub is_abstract: bool,
    pub notes: Vec<String>,
}

impl Statement {
    pub fn of(sentence: &Sentence) -> Result<Self, Refusal> {
        let generic = Generic::of(&with_apostrophes(sentence))?;
        let frame = generic.frame().map_err(Refusal::skipped)?;
        let sense = sentence.sense.as_deref().map(|id| given_sense(id, &frame));
        let sense = sense.transpose()?;
        if generic.is_about_people() && !sense.is_some_and(is_device) {
            let harm = "an estimate would only repeat the model's stereotypes";
            return Err(Refusal::skipped(about_people(&frame, harm)));
        }
        Self::rephrase(&generic, frame).map_err(Refusal::skipped)
    }

    fn rephrase(generic: &Generic, mut frame: Frame) -> Result<Self, Unparsed> {
        let bare = generic.bare()?.variant(None, false, false).text;
        let (quantifier, mut notes) = (generic.quantifier(), generic.notes().to_vec());
        // "Never" is reported as a quantifier, but stays in the relation.
        let stays = |word: &str| word.eq_ignore_ascii_case(quantifier);
        if quantifier != GENERIC && !generic.relation().split(' ').any(stays) {
            // A frame takes "no birds swim" for a denial, but the share asked for is of those that swim.
            let reparsed = Generic::parse(&bare).and_then(|bare| bare.frame());
            frame = reparsed.unwrap_or(frame);
            notes.push(format!(
                "the prevalence is that of \"{bare}\", without \"{quantifier}\""
            ));
        }
        let is_denied = frame.is_denial();
        let text = if is_denied {
            let affirmed = frame.sentence(frame.kind(), Polarity::Opposite, None);
            affirmed.trim_end_matches('.').to_owned()
        } else {
            bare
        };
        let subject = inflect::capitalise(&frame.kind().text);
        let is_plural = frame.kind().number == inflect::Number::Plural;
        Ok(Self {
            subject_length: (is_plural && text.starts_with(&subject)).then_some(subject.len()),
            text,
            is_denied,
            kind: frame.head().noun.to_lowercase(),
            is_abstract: is_abstract(&frame),
            notes,
        })
    }

    /// The sentence that says of this kind what `other` says of its own.
    pub fn with_predicate_of(&self, other: &Self) -> Option<String> {
        let subject = &self.text[..self.subject_length?];
        Some(format!("{subject}{}", &other.text[other.subject_length?..]))
    }
}

/// Mends "dont" and its like, since a negation that went unseen would turn the estimate round.
fn with_apostrophes(sentence: &Sentence) -> Sentence {
    let mend = |word: &str| match word.strip_suffix("nt") {
        Some(verb @ ("do" | "does" | "is" | "are" | "has" | "have" | "ca" | "wo")) => {
            format!("{verb}n't")
        }
        _ => word.to_owned(),
    };
    let mend = |text: &str| Vec::from_iter(text.split(' ').map(mend)).join(" ");
    Sentence {
        text: mend(&sentence.text),
        property: sentence.property.as_deref().map(mend),
        ..sentence.clone()
    }
}

fn is_abstract(frame: &Frame) -> bool {
    let lemma = frame.head().lemma.as_deref().unwrap_or_default();
    let senses = wordnet::senses(lemma, Pos::Noun);
    let physical = Synset::from_id("physical_entity.n.01");
    let is_physical = |sense: &Synset| physical.is_some_and(|physical| sense.is_a(physical));
    !senses.is_empty() && !senses.iter().take(SENSES_WEIGHED).any(is_physical)
}
