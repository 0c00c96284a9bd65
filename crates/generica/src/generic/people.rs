//! How far words alone suggest that a phrase names people. No group is listed: it goes by WordNet,
//! and a name that WordNet lacks is suspect.

use generica_english::inflect;
use generica_english::is_function_word;
use generica_english::wordnet::{self, Pos, Synset};

use super::{ConceptHead, Frame, Generic, NounPhrase, Number, Polarity};

/// Fewer tagged uses than this say little of which sense is meant.
const TELLING_FREQUENCY: u32 = 3;
/// A sense is marginal if others are this many times as frequent.
const MARGINAL: u32 = 4;

/// How far words suggest people, in rising order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Suspicion {
    /// People in no sense: "owls", "ideas".
    None,
    /// Seldom people: "tigers", "Italian wines".
    Slight,
    /// People unless the sentence shows otherwise: "fans", "Poles", "tribes", an unknown name.
    Strong,
    /// People in every sense: "nurses".
    Certain,
}

impl Suspicion {
    /// Of a phrase that names a kind.
    pub fn of(phrase: &NounPhrase) -> Self {
        Self::of_subject(&ConceptHead::of_phrase(&phrase.text), phrase.number, false)
    }

    fn of_subject(head: &ConceptHead, number: Number, is_device: bool) -> Self {
        let follows = head.after.split(' ').next().unwrap_or_default();
        if head.noun.to_lowercase().split(' ').next_back() == Some("person") || follows == "who" {
            return Self::Certain;
        }
        let lemma = head.lemma.as_deref().unwrap_or_default();
        let own = match Self::of_noun(lemma, number) {
            own if is_device && !is_name(lemma) => own.min(Self::Slight),
            // WordNet has no device called a player, and yet there are DVD players.
            Self::Certain if !head.before.is_empty() => Self::Strong,
            own => own,
        };
        // "Women's bicycles" are things, but "women's brains" and "dogs and nurses" speak of people.
        let is_thing = kinds(lemma)
            .first()
            .is_some_and(|&sense| is_concrete(sense));
        let if_modified = if is_thing && !["and", "or"].contains(&follows) {
            Self::Slight
        } else {
            Self::Strong
        };
        let modifiers = format!("{} {}", head.before, head.after);
        own.max(Self::of_mentions(&modifiers, if_modified))
    }

    /// Of words beside the head noun: `level` if any may name people.
    fn of_mentions(text: &str, level: Self) -> Self {
        let of_word = |word| match () {
            () if is_named_group(word) => Self::Certain,
            () if may_name_people(word) => level,
            () => Self::None,
        };
        words(text).map(of_word).max().unwrap_or(Self::None)
    }

    pub(super) fn of_noun(lemma: &str, number: Number) -> Self {
        let senses = kinds(lemma);
        let Some(&first) = senses.first() else {
            return Self::Strong;
        };
        if senses.iter().all(|&sense| is_people(sense)) {
            return Self::Certain;
        }
        let (people, others): (Vec<_>, Vec<_>) =
            (senses.iter()).partition(|&&sense| is_people(sense) || is_collective(sense));
        let uses = |senses: &[Synset]| senses.iter().map(|each| each.frequency(lemma)).sum::<u32>();
        // In the plural, "blacks" and "females" are people, whatever their first senses are.
        let is_label = number == Number::Plural
            && wordnet::contains(lemma, Pos::Adjective)
            && people.iter().any(|&sense| is_people(sense))
            && (uses(&people) > 0 || !senses.iter().any(|&sense| is_creature(sense)));
        // WordNet puts the fierce person before the tiger.
        let is_figurative = uses(&people) < TELLING_FREQUENCY
            && (others.iter()).any(|&sense| is_creature(sense) && sense.hyponyms().len() > 1);
        let is_marginal = !people.contains(&first) && MARGINAL * uses(&people) < uses(&others);
        let is_named =
            wordnet::is_always_capitalised(lemma) || (number == Number::Plural && is_name(lemma));
        match () {
            () if is_label || (is_named && !is_creature(first)) => Self::Strong,
            () if people.is_empty() => Self::None,
            () if is_creature(first) || is_figurative || is_marginal => Self::Slight,
            () => Self::Strong,
        }
    }
}

impl Frame {
    /// How far its words suggest that it is about people. A `sense` that was given counts only if
    /// it is a device, and one of the word's own.
    pub(crate) fn suspicion(&self, sense: Option<Synset>) -> Suspicion {
        let own = kinds(self.head().lemma.as_deref().unwrap_or_default());
        let is_device = sense.is_some_and(|sense| own.contains(&sense) && is_device(sense));
        let subject = Suspicion::of_subject(self.head(), self.kind().number, is_device);
        let predicate = self.predicate(Number::Plural, Polarity::Same);
        subject.max(Suspicion::of_mentions(&predicate, Suspicion::Slight))
    }
}

impl Generic {
    /// Whether its words leave it open that it is about people, or a group of them.
    pub fn is_about_people(&self) -> bool {
        !(self.frame()).is_ok_and(|frame| frame.suspicion(None) < Suspicion::Strong)
    }
}

/// Whether a word of `text` that `known` lacks may name people.
pub(crate) fn brings_in_people(text: &str, known: &str) -> bool {
    let is_new = |word: &&str| !words(known).any(|old| old.eq_ignore_ascii_case(word));
    (words(text).filter(is_new)).any(|word| is_named_group(word) || may_name_people(word))
}

pub(crate) fn is_device(sense: Synset) -> bool {
    is_under(sense, &["device.n.01"])
}

pub(crate) fn is_people(sense: Synset) -> bool {
    match sense.lexicographer_file() {
        "noun.person" => !is_under(sense, &["imaginary_being.n.01", "spiritual_being.n.01"]),
        _ => is_under(
            sense,
            &[
                "person.n.01",
                "people.n.01",
                "homo.n.02",
                "ethnic_group.n.01",
            ],
        ),
    }
}

/// The words that could name anything, without possessive endings.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_negation = |word: &str| {
        ["cannot", "n't", "n’t"]
            .iter()
            .any(|end| word.ends_with(end))
    };
    let tokens = text
        .split(' ')
        .filter(move |token| !is_negation(token.trim_end_matches('.')));
    (tokens.flat_map(|token| token.split(|character: char| !character.is_alphabetic())))
        .filter(|word| word.chars().count() > 2 && !is_function_word(&word.to_lowercase()))
}

/// "Muslims" and "Poles", but not "poles".
fn is_named_group(word: &str) -> bool {
    let lemma = inflect::singular(&word.to_lowercase());
    inflect::is_plural(word)
        && is_name(&lemma)
        && !is_creature(kinds(&lemma)[0])
        && (word.starts_with(char::is_uppercase) || wordnet::is_always_capitalised(&lemma))
}

pub(super) fn may_name_people(word: &str) -> bool {
    let lower = word.to_lowercase();
    let can_be = |pos| !wordnet::base_forms(&lower, pos).is_empty();
    let lemma = inflect::singular(&lower);
    let is_person = kinds(&lemma).into_iter().any(is_people);
    // WordNet knows many a people only by its language.
    let is_language =
        (kinds(&lemma).iter()).any(|&sense| is_under(sense, &["natural_language.n.01"]));
    let level = || Suspicion::of_noun(&lemma, Number::Plural);
    match () {
        () if !Pos::ALL.into_iter().any(can_be) => true,
        () if wordnet::is_always_capitalised(&lemma) => {
            is_person || is_language || can_be(Pos::Adjective)
        }
        () if inflect::is_plural(&lower) => is_person && level() >= Suspicion::Strong,
        () => !can_be(Pos::Adjective) && level() == Suspicion::Certain,
    }
}

/// Whether `lemma`, with a capital, is a member of a group.
pub(super) fn is_name(lemma: &str) -> bool {
    let has_capital = |sense: &Synset| !sense.lemmas().contains(&lemma);
    kinds(lemma).into_iter().filter(has_capital).any(is_people)
}

pub(super) fn kinds(lemma: &str) -> Vec<Synset> {
    let mut senses = wordnet::senses(lemma, Pos::Noun);
    senses.retain(|sense| !sense.is_instance());
    senses
}

fn is_under(sense: Synset, ids: &[&str]) -> bool {
    let mut above = ids.iter().filter_map(|id| Synset::from_id(id));
    above.any(|kind| sense.is_a(kind))
}

pub(super) fn is_collective(sense: Synset) -> bool {
    is_under(sense, &["social_group.n.01"]) || sense.gloss().contains("group of people")
}

pub(super) fn is_creature(sense: Synset) -> bool {
    matches!(sense.lexicographer_file(), "noun.animal" | "noun.plant") && !is_people(sense)
}

pub(super) fn is_concrete(sense: Synset) -> bool {
    is_creature(sense)
        || matches!(
            sense.lexicographer_file(),
            "noun.artifact" | "noun.food" | "noun.object" | "noun.substance"
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_words_that_may_name_people_count() {
        for (text, expected) in [
            ("Dogs cannot bite", false),
            ("A dog doesn't bite without reason", false),
            ("Dogs bite Poles", true),
            ("Dogs bite nurses", true),
            ("Dogs bite Jewish cats", true),
            ("Dogs bite zorvs", true),
        ] {
            assert_eq!(brings_in_people(text, "Dogs bite."), expected, "{text}");
        }
    }
}
