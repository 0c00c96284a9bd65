//! Inflection: number, articles, verb forms and negation.

mod noun;
#[doc(hidden)]
pub mod regular;
mod verb;

pub use noun::{Countability, countability, head_of, is_mass, is_plural, plural, singular};
pub use verb::{VerbForm, conjugate, is_modal, negate, verb_lemma};

use crate::wordnet::{self, Pos};

/// Grammatical number. Mass nouns are singular.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Number {
    Singular,
    Plural,
}

/// "a" or "an", by the sound that `phrase` starts with.
pub fn indefinite_article(phrase: &str) -> &'static str {
    let first: String = phrase
        .trim_start()
        .chars()
        .take_while(char::is_ascii_alphanumeric)
        .collect();
    if !first.is_empty() && in_definite::get_a_or_an(&first).eq_ignore_ascii_case("an") {
        "an"
    } else {
        "a"
    }
}

/// `text` with its first character in upper case.
pub fn capitalise(text: &str) -> String {
    let mut chars = text.chars();
    chars
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(chars)
        .collect()
}

/// The first word of a sentence as it is written further in: it keeps its capital only if it has
/// a second capital or a digit, or WordNet always gives it one.
pub fn decapitalise(text: &str) -> String {
    let word = text.split_whitespace().next().unwrap_or("");
    let bare = word.trim_end_matches(|c: char| !c.is_alphanumeric());
    let bare = bare
        .strip_suffix("'s")
        .or(bare.strip_suffix("’s"))
        .unwrap_or(bare);
    if word
        .chars()
        .skip(1)
        .any(|c| c.is_uppercase() || c.is_numeric())
        || wordnet::is_always_capitalised(bare)
    {
        return text.to_owned();
    }
    let mut chars = text.chars();
    chars
        .next()
        .into_iter()
        .flat_map(char::to_lowercase)
        .chain(chars)
        .collect()
}

/// Every form of a lemma, itself first, each once.
pub fn inflections(lemma: &str, pos: Pos) -> Vec<String> {
    let candidates = match pos {
        Pos::Noun => vec![plural(lemma)],
        Pos::Verb if lemma == "be" => ["am", "is", "are", "was", "were", "being", "been"]
            .map(String::from)
            .into(),
        Pos::Verb => VerbForm::ALL.map(|form| conjugate(lemma, form)).into(),
        Pos::Adjective => degrees(lemma),
        Pos::Adverb => Vec::new(),
    };
    let mut forms = vec![lemma.to_owned()];
    for form in candidates {
        if !forms.contains(&form) {
            forms.push(form);
        }
    }
    forms
}

/// The comparative and superlative of an adjective that has one-word ones.
fn degrees(adjective: &str) -> Vec<String> {
    let irregular: Vec<String> = wordnet::INDEX
        .exceptions
        .iter()
        .filter(|&&(form, pos, base)| pos == Pos::Adjective && base == adjective && form != base)
        .map(|entry| entry.0.to_owned())
        .collect();
    let stem = adjective.strip_suffix('e').unwrap_or(adjective);
    let syllables = stem
        .split(|c| !"aeiouy".contains(c))
        .filter(|run| !run.is_empty())
        .count();
    if irregular.is_empty() && syllables == 1 {
        return vec![format!("{stem}er"), format!("{stem}est")];
    }
    irregular
}

/// Gives `form` the capitals of `model`, as far as the two agree.
fn with_case_of(model: &str, form: &str) -> String {
    let shared = model
        .bytes()
        .zip(form.bytes())
        .take_while(|(a, b)| a.eq_ignore_ascii_case(b));
    let length = shared.count();
    match (model.get(..length), form.get(length..)) {
        (Some(start), Some(end)) => format!("{start}{end}"),
        _ => form.to_owned(),
    }
}
