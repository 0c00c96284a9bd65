//! Finds the lemmas behind an inflected word, in the manner of WordNet's `morphy`.

use super::{INDEX, Pos, contains, word_id};

type Endings = &'static [(&'static str, &'static str)];

const NOUN_ENDINGS: Endings = &[
    ("s", ""),
    ("ses", "s"),
    ("xes", "x"),
    ("zes", "z"),
    ("ches", "ch"),
    ("shes", "sh"),
    ("men", "man"),
    ("ies", "y"),
];
const VERB_ENDINGS: Endings = &[
    ("s", ""),
    ("ies", "y"),
    ("es", ""),
    ("ed", "e"),
    ("ed", ""),
    ("ing", "e"),
    ("ing", ""),
];
const ADJECTIVE_ENDINGS: Endings = &[("er", ""), ("est", ""), ("er", "e"), ("est", "e")];

/// The lemmas that `word` may be a form of, in lower case: itself, irregular bases, regular bases.
///
/// In a phrase, any one word may be the inflected one ("field mice", "birds of prey").
pub fn base_forms(word: &str, pos: Pos) -> Vec<&'static str> {
    let word = word.to_lowercase().replace('_', " ");
    let mut found = Vec::new();
    let mut offer = |candidate: &str| {
        if let Some(id) = word_id(candidate).filter(|_| contains(candidate, pos)) {
            let lemma = INDEX.words[id as usize];
            if !found.contains(&lemma) {
                found.push(lemma);
            }
        }
    };
    offer(&word);
    for_each_stem(&word, pos, &mut offer);
    if word.contains([' ', '-']) {
        let mut start = 0;
        for part in word.split([' ', '-']) {
            let before = &word[..start];
            let after = &word[start + part.len()..];
            for_each_stem(part, pos, &mut |stem| {
                offer(&format!("{before}{stem}{after}"))
            });
            start += part.len() + 1;
        }
    }
    found
}

fn for_each_stem(word: &str, pos: Pos, visit: &mut dyn FnMut(&str)) {
    let first = INDEX
        .exceptions
        .partition_point(|&(form, p, _)| (form, p) < (word, pos));
    let mut listed_as_itself = false;
    for &(_, _, base) in INDEX.exceptions[first..]
        .iter()
        .take_while(|&&(form, p, _)| (form, p) == (word, pos))
    {
        listed_as_itself |= base == word;
        visit(base);
    }
    // WordNet lists "gas" and "seed" as their own bases to keep the rules off them.
    if listed_as_itself || word.ends_with("ss") {
        return;
    }
    let endings = match pos {
        Pos::Noun => NOUN_ENDINGS,
        Pos::Verb => VERB_ENDINGS,
        Pos::Adjective => ADJECTIVE_ENDINGS,
        Pos::Adverb => &[],
    };
    for (ending, replacement) in endings {
        if let Some(stem) = word.strip_suffix(ending).filter(|stem| !stem.is_empty()) {
            visit(&format!("{stem}{replacement}"));
        }
    }
}
