//! Undoes what typesetting and haste do to a word.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::inflect;
use crate::wordnet::{self, Pos};

/// The letters of a ligature such as "ﬁ", which text copied from a PDF keeps.
pub fn letters_of(ligature: char) -> Option<impl Iterator<Item = char>> {
    ('\u{fb00}'..='\u{fb06}')
        .contains(&ligature)
        .then(|| std::iter::once(ligature).nfkc())
}

/// `text` with letters in the place of its ligatures.
pub fn without_ligatures(text: &str) -> Cow<'_, str> {
    if !text.contains(|c| letters_of(c).is_some()) {
        return text.into();
    }
    let mut plain = String::new();
    for c in text.chars() {
        match letters_of(c) {
            Some(letters) => plain.extend(letters),
            None => plain.push(c),
        }
    }
    plain.into()
}

/// A word as WordNet spells a loan: "cafe" for "café".
pub fn without_accents(word: &str) -> String {
    word.nfd().filter(|&c| !is_combining_mark(c)).collect()
}

/// A sentence without ligatures, and with the apostrophe of "dont" and its like: a negation that
/// went unseen would turn an answer round. The "isa" of knowledge bases is spelt out.
pub fn plain(sentence: &str) -> String {
    let sentence = without_ligatures(sentence);
    let words: Vec<_> = sentence.split(' ').collect();
    let after = |index: usize| words.get(index + 1).copied().unwrap_or_default();
    let precedes_verb = |index: usize| {
        let next = after(index).trim_end_matches(|c: char| !c.is_alphabetic());
        wordnet::contains(next, Pos::Verb) || wordnet::contains(next, Pos::Adverb)
    };
    let mend = |(index, word): (usize, &&str)| match word.strip_suffix("nt") {
        Some(verb @ ("do" | "does" | "is" | "are" | "has" | "have")) => format!("{verb}n't"),
        // "Cant" and "wont" are words too.
        Some(modal @ ("ca" | "wo")) if precedes_verb(index) => format!("{modal}n't"),
        _ if *word == "isa" && index > 0 => {
            format!("is {}", inflect::indefinite_article(after(index)))
        }
        _ => (*word).to_owned(),
    };
    let mended: Vec<_> = words.iter().enumerate().map(mend).collect();
    mended.join(" ")
}
