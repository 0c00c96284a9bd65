//! Which subjects can name a kind, and in what form.

use generica_english::inflect::{self, Countability};
use generica_english::is_function_word;
use generica_english::syntax::Tag;
use generica_english::wordnet::{self, Pos, Synset};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::clause::Clause;
use super::subject::may_be_plural;
use crate::generic::{
    Sentence, Word, is_coordinated, is_countable_thing, is_people, names_group,
    split_closing_punctuation,
};

/// Adjectives that pick some members out, as a determiner does. After a quantifier they are fine.
const SELECTING: &[&str] = &[
    "other",
    "such",
    "certain",
    "various",
    "numerous",
    "multiple",
    "more",
    "fewer",
    "less",
    "additional",
    "further",
    "countless",
    "only",
    "same",
    "former",
    "latter",
    "following",
    "remaining",
    "resulting",
    "first",
    "second",
    "third",
    "last",
    "next",
    "both",
    "either",
];

/// Nouns that count what follows "of", or stand for an earlier noun, and name no kind.
const AMOUNTS: &[&str] = &[
    "dozens",
    "scores",
    "tens",
    "hundreds",
    "thousands",
    "millions",
    "billions",
    "trillions",
    "loads",
    "tons",
    "number",
    "majority",
    "couple",
    "lot",
    "rest",
    "half",
    "percent",
    "others",
    "one",
    "ones",
    "today",
    "tomorrow",
];

/// A sense with more kinds than this under it is too broad for "the" to name it as a kind: "the
/// animal" is one that was mentioned.
const BROADEST: usize = 300;

/// The form of a generic's subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Form {
    /// "Birds can fly"
    Plural,
    /// "Gold is heavy", "Smoking kills"
    Mass,
    /// "A lion has a mane"
    Singular,
    /// "The lion has a mane"
    Definite,
}

impl Form {
    /// Every form.
    pub const ALL: [Self; 4] = [Self::Plural, Self::Mass, Self::Singular, Self::Definite];

    /// Its name in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plural => "plural",
            Self::Mass => "mass",
            Self::Singular => "singular",
            Self::Definite => "definite",
        }
    }

    /// That of the first phrase of a sentence that may name a group of people, if any does.
    pub(super) fn of_group(sentence: &str) -> Option<Self> {
        let words = Sentence::new(split_closing_punctuation(sentence).0).words;
        let at = words.iter().position(names_group)?;
        let is_inside = |word: &&Word| word.tag.is_noun() || word.tag.is_adjective();
        let mut phrase = words[at..].iter().take_while(is_inside);
        let determiner = words[..at].iter().rfind(|word| !is_inside(word));
        Some(match determiner.map(|word| &*word.lower) {
            Some("the") => Self::Definite,
            Some("a" | "an") => Self::Singular,
            _ if phrase.any(may_be_plural) => Self::Plural,
            _ => Self::Mass,
        })
    }

    /// `None` if the subject cannot name a kind.
    pub(super) fn of(clause: &Clause) -> Option<Self> {
        let subject = clause.subject();
        let (first, head) = (subject.first()?, clause.head - clause.opening.subject);
        let (noun, verb) = (&subject[head], &clause.words[clause.verbs.finite]);
        let determiner = &clause.words[clause.opening.determiner.clone()];
        let has_article = first.is_any(&["the", "a", "an"]);
        let modifiers = subject.get(usize::from(has_article)..head)?;
        if counts(determiner, &subject[usize::from(has_article)..=head])
            || noun.is_any(AMOUNTS)
            || is_function_word(&noun.lower)
            || is_indefinite_pronoun(noun)
            || !noun.text.contains(char::is_alphabetic)
            || points(modifiers, &subject[..=head])
        {
            return None;
        }
        let is_gerund = first.tag == Tag::Gerund
            || first.lower.ends_with("ing") && head > 0 && verb.tag == Tag::ThirdSingularVerb;
        let is_action = is_gerund
            && determiner.is_empty()
            && verb.tag != Tag::PresentVerb
            && (verb.tag != Tag::Modal || !wordnet::contains(&first.lower, Pos::Adjective));
        let is_plural = match verb.tag {
            Tag::PresentVerb => {
                may_be_plural(noun) || !noun.is_in_wordnet() && !is_coordinated(subject)
            }
            Tag::ThirdSingularVerb => false,
            _ => noun.tag.is_plural_noun() || inflect::is_plural(&noun.lower),
        };
        let is_each = determiner
            .last()
            .is_some_and(|it| it.is_any(&["every", "each"]));
        Some(match &*first.lower {
            "the" if determiner.is_empty() && is_definite_kind(clause, head) => Self::Definite,
            "the" => return None,
            _ if is_action => Self::Mass,
            _ if !noun.tag.is_noun() && !noun.can_be(Pos::Noun) => return None,
            "a" | "an" => Self::Singular,
            _ if is_plural => Self::Plural,
            _ if is_name(clause, noun) => return None,
            _ if verb.tag == Tag::PresentVerb && !is_coordinated(subject) => return None,
            _ if verb.tag == Tag::ThirdSingularVerb
                && noun.tag.is_plural_noun()
                && !noun.lower.ends_with("ics")
                && inflect::is_plural(&noun.lower) =>
            {
                return None;
            }
            _ if is_each => Self::Singular,
            _ if inflect::countability(&noun.lower) != Countability::Count => Self::Mass,
            // "No bird has teeth", and a headline's "Vaccine cuts deaths".
            _ if !determiner.is_empty() || is_countable_thing(&noun.lower) => Self::Singular,
            _ => Self::Mass,
        })
    }
}

/// "Everyone", "nobody" and "nothing", which the tagger takes for nouns.
fn is_indefinite_pronoun(word: &Word) -> bool {
    let mut rests = ["every", "some", "any", "no"]
        .into_iter()
        .filter_map(|it| word.lower.strip_prefix(it));
    rests.any(|rest| ["one", "body", "thing"].contains(&rest))
}

/// "Several birds", "about 40 species" and "other birds".
fn counts(determiner: &[Word], phrase: &[Word]) -> bool {
    let is_rough = |word: &&Word| word.tag.is_adverb() || word.tag == Tag::Preposition;
    let first = phrase.iter().find(|word| !is_rough(word));
    matches!(determiner, [a, few] if a.is("a") && few.is("few"))
        || determiner
            .iter()
            .any(|word| word.is_any(&["several", "various"]))
        || first.is_some_and(|word| word.tag == Tag::Numeral && !word.text.contains('-'))
        || determiner.is_empty() && phrase[0].is_any(SELECTING)
}

/// Whether the words before the head point at particular things, as "these" and "Darwin's" do.
fn points(modifiers: &[Word], phrase: &[Word]) -> bool {
    let is_pointer = |word: &Word| {
        use Tag::{Determiner, PossessivePronoun, Preposition, Pronoun};
        matches!(
            word.tag,
            Determiner | PossessivePronoun | Pronoun | Preposition
        ) || word.opens_clause()
    };
    // "Birds' wings", "a bird's wing" and "the okapi's tongue" have a kind as their owner.
    let is_named_owner = |pair: &[Word]| {
        pair[1].tag == Tag::Possessive
            && !may_be_plural(&pair[0])
            && !phrase[0].is_any(&["a", "an", "the"])
    };
    let is_action = phrase[0].tag == Tag::Gerund;
    !is_action && modifiers.iter().any(is_pointer) || modifiers.windows(2).any(is_named_owner)
}

/// The noun at `head` in the singular, with the word before it if WordNet has the two together.
fn lemma(words: &[Word], head: usize) -> String {
    let noun = inflect::singular(&words[head].lower);
    let compound = (head > 0).then(|| format!("{} {noun}", words[head - 1].lower));
    compound
        .filter(|it| wordnet::contains(it, Pos::Noun))
        .unwrap_or(noun)
}

/// The commonest sense, unless one that is about as common is of a living thing: WordNet puts the
/// meat before the octopus, and the feeling before the heart.
fn sense(lemma: &str) -> Option<Synset> {
    let senses = wordnet::senses(lemma, Pos::Noun);
    let first = *senses.first()?;
    let is_living = |sense: &Synset| {
        ["noun.animal", "noun.plant", "noun.body"].contains(&sense.lexicographer_file())
            && 3 * (sense.frequency(lemma) + 1) > first.frequency(lemma)
    };
    senses.into_iter().take(3).find(is_living).or(Some(first))
}

fn is_name(clause: &Clause, noun: &Word) -> bool {
    if !noun.text.starts_with(char::is_uppercase) {
        return false;
    }
    let is_letters = !noun.text.contains(char::is_lowercase);
    let says_nothing = clause.is_title || is_letters || clause.head == 0 && clause.opens_sentence;
    match sense(&lemma(&clause.words, clause.head)) {
        Some(sense) if sense.is_instance() => true,
        Some(sense) if wordnet::is_always_capitalised(&noun.lower) => {
            let files = ["noun.person", "noun.group", "noun.location", "noun.time"];
            files.contains(&sense.lexicographer_file())
        }
        _ => !says_nothing,
    }
}

/// "The" names a kind only with a well-established one ("the lion", "the liver", "the violin",
/// "the French"), or as a part of a kind ("the leaves of oaks"). "The drug" is a particular drug.
fn is_definite_kind(clause: &Clause, head: usize) -> bool {
    let subject = clause.subject();
    let noun = &subject[head];
    if subject[..head]
        .iter()
        .any(|word| word.is_any(&["average", "typical", "ordinary", "ideal", "modern"]))
    {
        return true;
    }
    if let [of, next, rest @ ..] = &subject[head + 1..]
        && of.is("of")
        && !next.is_any(&["the", "this", "that", "these", "those"])
    {
        let is_named = |word: &Word| word.text.starts_with(char::is_uppercase) && !clause.is_title;
        return !matches!(
            next.tag,
            Tag::PossessivePronoun | Tag::Pronoun | Tag::Numeral
        ) && !is_named(next)
            && !rest.first().is_some_and(is_named);
    }
    let is_plural_verb = clause.words[clause.verbs.finite].tag == Tag::PresentVerb;
    if is_plural_verb && !inflect::is_plural(&noun.lower) && noun.can_be(Pos::Adjective) {
        return true;
    }
    let lemma = lemma(subject, head);
    let Some(sense) = sense(&lemma).filter(|sense| !sense.is_instance()) else {
        return false;
    };
    let is_under = |id| Synset::from_id(id).is_some_and(|kind| sense.is_a(kind));
    if is_people(sense) {
        let is_nation = |word: &Word| {
            wordnet::is_always_capitalised(&word.lower) && word.can_be(Pos::Adjective)
                || wordnet::is_always_capitalised(&inflect::singular(&word.lower))
        };
        return is_plural_verb && subject[1..=head].iter().any(is_nation);
    }
    match sense.lexicographer_file() {
        "noun.body" => true,
        _ if inflect::is_plural(&noun.lower) => false,
        "noun.animal" | "noun.plant" => sense.descendants().len() <= BROADEST,
        "noun.artifact" => {
            is_under("instrumentality.n.03") && sense.descendants().len() <= BROADEST
        }
        "noun.group" | "noun.location" | "noun.time" => false,
        // A compound is a term for something: "the placebo effect".
        _ => lemma.contains(' '),
    }
}
