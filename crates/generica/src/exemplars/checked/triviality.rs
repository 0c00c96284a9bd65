//! Tells claims that say something from those that only repeat, or lean on, their generic.

use generica_english::inflect::{self, VerbForm};
use generica_english::is_function_word;

use crate::exemplars::subtypes::content_words;
use crate::exemplars::topic::{Claim, Topic};
use crate::generic::Polarity;

/// What turns a property's word into a modifier: "legless", "winged", "flying", "salty".
const ENDINGS: [&str; 10] = ["", "less", "ed", "d", "ing", "y", "free", "l", "al", "ous"];

/// Whether a subtype is named by having or lacking the property: "flying birds", "legless lizards".
pub(super) fn is_tautology(topic: &Topic, subtype: &str) -> bool {
    let kind = topic.frame.kind();
    let mut stems = content_words(&topic.frame.property(kind.number, Polarity::Same));
    stems.retain(|word| !is_function_word(word));
    let is_derived = |word: &str, stem: &str| {
        let word = word
            .strip_prefix("non")
            .or(word.strip_prefix("un"))
            .unwrap_or(word);
        [VerbForm::Gerund, VerbForm::Participle]
            .into_iter()
            .any(|form| inflect::verb_lemma(word, form) == stem)
            || word
                .strip_prefix(stem)
                .is_some_and(|ending| ENDINGS.contains(&ending))
    };
    let known = content_words(&kind.text);
    let words = content_words(subtype);
    (words.iter().filter(|word| !known.contains(word))).any(|word| {
        stems
            .iter()
            .any(|stem| word == stem || is_derived(word, stem))
    })
}

/// Words that add nothing to a property, lean on the generic for their meaning, or deny it.
const FILLERS: [&str; 3] = ["as", "too", "well"];
const DEPENDENT: [&str; 8] = [
    "also", "better", "more", "other", "it", "them", "does", "none",
];
const DENIALS: [&str; 4] = ["no", "not", "never", "unable"];

/// An alternative must avoid the property, and a subtype must do more than repeat or shorten it.
pub(super) fn changes_the_property(topic: &Topic, claim: &Claim) -> bool {
    let Some((property, _)) = &claim.property else {
        return false;
    };
    let own = content_words(
        &topic
            .frame
            .property(topic.frame.kind().number, Polarity::Same),
    );
    let generic = content_words(&topic.generic());
    let new = content_words(property);
    let adds_nothing = new
        .iter()
        .all(|word| generic.contains(word) || FILLERS.contains(&word.as_str()));
    let brings = |words: &[&str]| {
        property
            .split(' ')
            .any(|word| words.contains(&word) && !own.iter().any(|old| old == word))
    };
    let keeps_it_whole = own.iter().all(|word| new.contains(word));
    // "Have horns" is no alternative to "have to eat".
    let changes_the_verb = own.first().is_some_and(|first| first == "to")
        && !property.starts_with("to ")
        && !property.starts_with("for ");
    let is_cut_off = property.rsplit(' ').next().is_some_and(is_function_word);
    !(adds_nothing
        || brings(&DEPENDENT)
        || brings(&DENIALS)
        || changes_the_verb
        || is_cut_off
        || (claim.template.is_alternative() && keeps_it_whole))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Recipe;
    use crate::exemplars::ExemplarOptions;

    #[test]
    fn a_subtype_named_by_the_property_is_a_tautology() {
        for (generic, subtype, expected) in [
            ("Birds can fly", "flying birds", true),
            ("Birds can fly", "non-flying birds", true),
            ("Lizards have legs", "legless lizards", true),
            ("Soups are served hot", "hot soups", true),
            ("Fruit is ripe", "unripe fruit", true),
            ("Birds can fly", "flycatchers", false),
            ("Sea birds live at sea", "young sea birds", false),
        ] {
            let topic = Topic::new(
                &generic.into(),
                &ExemplarOptions::default(),
                Recipe::Default,
            );
            assert_eq!(
                is_tautology(&topic.unwrap(), subtype),
                expected,
                "{subtype}"
            );
        }
    }
}
