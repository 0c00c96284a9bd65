//! Inflection: number, articles, verb forms and negation.

mod noun;
pub mod regular;
mod verb;

pub use crate::wordnet::data::Countability;
pub use noun::{countability, head_of, is_mass, is_plural, is_postpositive, plural, singular};
pub use verb::{VerbForm, conjugate, is_modal, negate, verb_lemma};

use crate::wordnet::{self, Pos};

/// Grammatical number. Mass nouns are singular.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    /// a bird, milk
    Singular,
    /// birds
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
    change_first(text, char::to_uppercase)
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
    let is_code = word
        .chars()
        .skip(1)
        .any(|c| c.is_uppercase() || c.is_numeric());
    if is_code || wordnet::is_always_capitalised(bare) {
        return text.to_owned();
    }
    change_first(text, char::to_lowercase)
}

fn change_first<I: Iterator<Item = char>>(text: &str, change: fn(char) -> I) -> String {
    let mut chars = text.chars();
    let first = chars.next().into_iter().flat_map(change);
    first.chain(chars).collect()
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
        .map(|&(form, ..)| form.to_owned())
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
