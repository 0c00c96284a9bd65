//! Whether a stop that may belong to an abbreviation ends its sentence.

use crate::closed::is_function_word;
use crate::inflect;
use crate::wordnet::{self, Pos};

/// Whether a sentence ends at the stop between `before`, which ends in a capital, and `after`.
/// In doubt it is an initial, and the sentence goes on.
pub fn letter_ends_sentence(before: &str, after: &str) -> bool {
    let after = after.trim_start().trim_start_matches(['"', '“', '(']);
    let (next, rest) = after.split_at(
        after
            .find(|c: char| !c.is_alphabetic())
            .unwrap_or(after.len()),
    );
    let is_initial = next.chars().count() == 1 && rest.starts_with('.');
    if !next.starts_with(char::is_uppercase) || is_initial {
        return false;
    }
    let next = next.to_lowercase();
    // "May" and "Will" are names.
    let is_quantifier = matches!(&*next, "most" | "many" | "few");
    if is_quantifier || (is_function_word(&next) && !inflect::is_modal(&next)) {
        return true;
    }
    let lead = before.trim_end_matches(char::is_alphabetic);
    if lead.ends_with('°') {
        return true;
    }
    // The "U.S. Army" goes on, as does "John F. Banks".
    let Some(previous) = lead
        .strip_suffix(' ')
        .and_then(|lead| lead.rsplit(' ').next())
    else {
        return false;
    };
    let is_name = previous.starts_with(char::is_uppercase) && !is_ordinary_noun(previous);
    !is_name && (is_labelled(previous) || is_ordinary_plural(&next))
}

/// Whether `word` is surely no abbreviation. WordNet has short ones too, but few are in common use.
pub fn is_whole_word(word: &str) -> bool {
    let is_known = |&pos: &Pos| match word.len() {
        ..3 => false,
        3 => wordnet::frequency(word, pos) > 0,
        _ => !wordnet::base_forms(word, pos).is_empty(),
    };
    is_function_word(word) || Pos::ALL.iter().any(is_known)
}

/// Whether a letter after this word names one of its kind ("vitamin C"), and no person ("author J.").
fn is_labelled(word: &str) -> bool {
    let is_person = |sense: &wordnet::Synset| sense.lexicographer_file() == "noun.person";
    is_ordinary_noun(word) && !wordnet::senses(word, Pos::Noun).iter().any(is_person)
}

/// Whether a word is a singular noun, and neither a name nor mostly something else.
fn is_ordinary_noun(word: &str) -> bool {
    let senses = wordnet::senses(word, Pos::Noun);
    let as_noun = wordnet::frequency(word, Pos::Noun);
    !senses.is_empty()
        && !senses.iter().any(|sense| sense.is_instance())
        && !is_function_word(&word.to_lowercase())
        && !wordnet::is_always_capitalised(word)
        && Pos::ALL
            .iter()
            .all(|&pos| wordnet::frequency(word, pos) <= as_noun)
}

fn is_ordinary_plural(word: &str) -> bool {
    let lemmas = wordnet::base_forms(word, Pos::Noun);
    !lemmas.is_empty() && !lemmas.contains(&word) && !wordnet::is_always_capitalised(word)
}
