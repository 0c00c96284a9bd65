//! The content words by which a claim and its source are matched.

use generica_english::wordnet::{self, Pos};
use generica_english::{is_function_word, segment};

use super::sentence::Word;

const SUFFIXES: &str = "ation ion ment ity ive ness ing ed al ic ly e y t";
const SHORTEST_STEM: usize = 4;
/// Rarer senses bring more false matches than true ones.
const COMMON_SENSES: usize = 2;

/// The stems of the content words of `text`.
pub(super) fn stems(text: &str) -> Vec<String> {
    let text = segment::normalise(text);
    let words = text.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| word.len() > 1 && word.contains(char::is_alphabetic))
        .filter(|word| !is_function_word(word) && !matches!(*word, "be" | "been" | "more"))
        .map(stem)
        .collect()
}

/// One spelling for "reduces", "reduced" and "reduction".
fn stem(word: &str) -> String {
    let lemmas = [Pos::Noun, Pos::Verb].map(|pos| wordnet::base_forms(word, pos));
    let shortest = lemmas.into_iter().flatten().min_by_key(|lemma| lemma.len());
    let mut stem = shortest.unwrap_or(word);
    while let Some(shorter) = SUFFIXES.split(' ').find_map(|suffix| {
        stem.strip_suffix(suffix)
            .filter(|it| it.len() >= SHORTEST_STEM)
    }) {
        stem = shorter;
    }
    stem.to_owned()
}

/// The stems of a word and of its synonyms; none for a function word.
pub(super) fn alternatives(word: &Word) -> Vec<String> {
    let mut found = stems(&word.lower);
    if let Some(pos) = word.tag.pos().filter(|_| !found.is_empty()) {
        let senses = wordnet::base_forms(&word.lower, pos)
            .into_iter()
            .flat_map(|lemma| wordnet::senses(lemma, pos).into_iter().take(COMMON_SENSES));
        let synonyms = senses.flat_map(|sense| sense.lemmas());
        found.extend(
            synonyms
                .filter(|it| !it.contains([' ', '-']))
                .flat_map(stems),
        );
    }
    found
}

/// How many of `words` are in `text`, as themselves or as synonyms.
pub(super) fn shared(words: &[Word], text: &str) -> usize {
    let stems = stems(text);
    let is_shared = |word: &&Word| alternatives(word).iter().any(|it| stems.contains(it));
    words.iter().filter(is_shared).count()
}
