//! Verb forms and negation.

use super::{Number, regular, with_case_of};
use crate::wordnet::{self, INDEX, Pos};

/// One of the five forms of a verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VerbForm {
    /// fly
    Base,
    /// flies
    ThirdSingular,
    /// flying
    Gerund,
    /// flew
    Past,
    /// flown
    Participle,
}

impl VerbForm {
    /// Every form.
    pub const ALL: [Self; 5] = [
        Self::Base,
        Self::ThirdSingular,
        Self::Gerund,
        Self::Past,
        Self::Participle,
    ];
}

/// A form of the verb `lemma`. In a phrasal verb the first word changes: "takes off".
pub fn conjugate(lemma: &str, form: VerbForm) -> String {
    if let Some((verb, rest)) = lemma.split_once(' ') {
        return format!("{} {rest}", conjugate(verb, form));
    }
    let lower = lemma.to_lowercase();
    let irregular = INDEX
        .verbs
        .binary_search_by_key(&lower.as_str(), |forms| forms[0]);
    let inflected = match (irregular, form) {
        (Ok(row), _) => INDEX.verbs[row][form as usize].to_owned(),
        (_, VerbForm::Base) => lower,
        (_, VerbForm::ThirdSingular) => regular::add_s(&lower),
        (_, VerbForm::Gerund) => regular::add_ing(&lower),
        (_, VerbForm::Past | VerbForm::Participle) => regular::add_ed(&lower),
    };
    with_case_of(lemma, &inflected)
}

/// The lemma, in lower case, of a verb known to be in `form`: "lay" is "lie" only in the past.
pub fn verb_lemma(word: &str, form: VerbForm) -> String {
    let word = word.to_lowercase();
    let lemmas = wordnet::base_forms(&word, Pos::Verb);
    let fitting = lemmas.iter().filter(|lemma| conjugate(lemma, form) == word);
    let commonest = fitting.max_by_key(|lemma| wordnet::frequency(lemma, Pos::Verb));
    match commonest.or(lemmas.first()) {
        Some(lemma) => (*lemma).to_owned(),
        None if form == VerbForm::ThirdSingular => regular::remove_s(&word),
        None => word,
    }
}

/// Whether a lower-case word is a modal verb.
pub fn is_modal(word: &str) -> bool {
    matches!(
        word,
        "can"
            | "could"
            | "may"
            | "might"
            | "must"
            | "shall"
            | "should"
            | "will"
            | "would"
            | "ought"
    )
}

/// Negates a positive predicate that starts with its finite verb, to agree with `number`:
/// "can fly" gives "cannot fly", and "has stripes" gives "does not have stripes".
pub fn negate(predicate: &str, number: Number) -> String {
    let (verb, rest) = predicate.split_at(predicate.find(' ').unwrap_or(predicate.len()));
    let agreeing = |singular, plural| {
        if number == Number::Singular {
            singular
        } else {
            plural
        }
    };
    let next = rest.split_whitespace().next().unwrap_or("");
    let is_other_form = |form| {
        let lemma = verb_lemma(next, form);
        lemma != next && conjugate(&lemma, form) == next
    };
    match verb {
        "can" => format!("cannot{rest}"),
        _ if is_modal(verb) => format!("{verb} not{rest}"),
        "is" | "are" => format!("{} not{rest}", agreeing("is", "are")),
        "was" | "were" => format!("{} not{rest}", agreeing("was", "were")),
        "has" | "have"
            if is_other_form(VerbForm::Participle) && !wordnet::contains(next, Pos::Adjective) =>
        {
            format!("{} not{rest}", agreeing("has", "have"))
        }
        _ if verb.ends_with('s') || wordnet::contains(verb, Pos::Verb) => {
            let form = if verb.ends_with('s') {
                VerbForm::ThirdSingular
            } else {
                VerbForm::Base
            };
            format!(
                "{} not {}{rest}",
                agreeing("does", "do"),
                verb_lemma(verb, form)
            )
        }
        _ => match verb_lemma(verb, VerbForm::Past) {
            lemma if lemma == verb => format!("{} not {verb}{rest}", agreeing("does", "do")),
            lemma => format!("did not {lemma}{rest}"),
        },
    }
}
