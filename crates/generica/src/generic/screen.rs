//! Refuses input that is not an English statement, before any parsing.

use generica_english::wordnet::{self, Pos};
use generica_english::{is_function_word, segment, spelling};

use super::Unparsed;

/// The longest sentence that is read.
pub const MAX_CHARACTERS: usize = 2000;

/// The sentence and its closing punctuation, both trimmed.
pub fn split_closing_punctuation(text: &str) -> (&str, &str) {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let body = text.trim_end_matches(|c: char| segment::is_terminal(c) || c.is_whitespace());
    (body, &text[body.len()..])
}

/// Splits off the closing punctuation of a text that may be an English statement.
pub fn check(text: &str) -> Result<(&str, &str), Unparsed> {
    let characters = text.trim().chars().count();
    if characters > MAX_CHARACTERS {
        return Err(Unparsed::TooLong {
            characters,
            limit: MAX_CHARACTERS,
        });
    }
    let (body, closing) = split_closing_punctuation(unquote(text));
    let body = unquote(body);
    if !body.contains(char::is_alphanumeric) {
        return Err(Unparsed::Empty);
    }
    let spellings: Vec<_> = segment::words(body)
        .into_iter()
        .map(|range| &body[range])
        .collect();
    let words: Vec<_> = spellings
        .iter()
        .map(|word| spelling::without_accents(&segment::normalise(word)))
        .collect();
    if !is_english(&words, &spellings) {
        return Err(Unparsed::NotEnglish);
    }
    if (closing.contains('?') && segment::sentences(body).len() == 1) || opens_question(&words) {
        return Err(Unparsed::Question);
    }
    Ok((body, closing))
}

fn unquote(text: &str) -> &str {
    let quotes = ['"', '“', '”'];
    let inner = text
        .trim()
        .strip_prefix(quotes)
        .and_then(|rest| rest.strip_suffix(quotes));
    inner
        .filter(|inner| !inner.contains(quotes))
        .unwrap_or(text)
        .trim()
}

/// Whether known words are at least as many as unknown ones. `words` are `spellings` normalised.
fn is_english(words: &[String], spellings: &[&str]) -> bool {
    let is_known = |word: &str| {
        Pos::ALL
            .into_iter()
            .any(|pos| !wordnet::base_forms(word, pos).is_empty())
    };
    let is_common = |word: &str| {
        Pos::ALL
            .into_iter()
            .any(|pos| wordnet::frequency(word, pos) > 2)
    };
    let is_common_verb = |word: &String| {
        let lemmas = wordnet::base_forms(word, Pos::Verb);
        word.len() > 2
            && lemmas
                .iter()
                .any(|lemma| wordnet::frequency(lemma, Pos::Verb) > 5)
    };
    let (mut known, mut unknown, mut names) = (0, 0, 0);
    for (index, word) in words.iter().enumerate() {
        if known >= unknown + names + words.len() - index {
            return true;
        }
        if !word.chars().all(char::is_alphabetic) {
            continue;
        }
        if is_function_word(word) && word.len() > 1 {
            known += 1;
        } else if is_known(word) {
            // Very short words are English abbreviations by chance: "la", "el", "des".
            known += usize::from(word.len() > 3 || word.len() > 2 && is_common(word));
        } else if index > 0 && spellings[index].starts_with(char::is_uppercase) {
            names += 1;
        } else {
            unknown += 1;
        }
    }
    // A rare subject and object around a known verb still make an English sentence. The subject
    // may be a name of several words, and with such a verb unknown names count for nothing.
    let in_subject = |&(word, spelling): &(&String, &&str)| {
        spelling.starts_with(char::is_uppercase) && !is_common_verb(word)
    };
    let subject = 1
        + (words.iter().zip(spellings).skip(1))
            .take_while(in_subject)
            .count();
    if words.get(subject).is_some_and(is_common_verb) {
        known + 1 >= unknown
    } else {
        known >= unknown + names
    }
}

fn opens_question(words: &[String]) -> bool {
    let [first, second, ..] = words else {
        return false;
    };
    match first.as_str() {
        "do" | "did" | "is" | "are" | "why" | "how" | "what" | "which" | "who" => true,
        // Not "Can openers ..." or "Does nurse fawns".
        "can" => wordnet::base_forms(&format!("can {second}"), Pos::Noun).is_empty(),
        "does" => matches!(second.as_str(), "a" | "an" | "the" | "every"),
        "could" | "should" | "would" => true,
        _ => false,
    }
}
