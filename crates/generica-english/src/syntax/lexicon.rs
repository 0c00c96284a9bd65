//! What the models know of a word before they see its context: its spelling and WordNet entries.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::perceptron::hash_text;
use crate::inflect::{self, Countability};
use crate::segment::normalise;
use crate::wordnet::{self, Pos};

/// A word as feature values. The default stands for a place outside the sentence.
#[derive(Clone, Copy, Default)]
pub struct Word {
    pub lower: u32,
    pub prefix: u32,
    /// Its last one to four characters.
    pub suffixes: [u32; 4],
    pub shape: u32,
    /// 0 if it is no noun, else its kind: plural, mass, invariant or singular count.
    pub noun: u32,
    /// 0 if it is no verb, else its kind: base form, -s, -ing or other.
    pub verb: u32,
    /// `noun` and `verb` together with whether it can be an adjective or an adverb.
    pub class: u32,
    /// By part of speech, the logarithm of its frequency; 0 if it cannot be that.
    pub frequencies: [u32; 4],
    /// The part of speech it most often has, and by how much.
    pub leaning: u32,
    /// The lexicographer files of its first noun and verb senses.
    pub files: [u32; 2],
    /// Whether WordNet has it and the word before as one noun.
    pub ends_compound: bool,
    pub always_capitalised: bool,
}

/// Values of [`Word::verb`] that the tagger tells apart.
pub const NO_VERB: u32 = 0;
pub const GERUND: u32 = 3;

/// More distinct words than this are not remembered, which bounds memory on any corpus.
const CACHE_LIMIT: usize = 100_000;

thread_local! {
    /// Looking a word up costs more than tagging it, and text repeats its words.
    static CACHE: RefCell<FxHashMap<String, (Word, Vec<&'static str>)>> = RefCell::default();
}

pub fn describe(spellings: &[&str]) -> Vec<Word> {
    CACHE.with_borrow_mut(|cache| {
        let mut compound = String::new();
        let describe = |(index, &spelling): (usize, &&str)| {
            if !cache.contains_key(spelling) {
                if cache.len() == CACHE_LIMIT {
                    cache.clear();
                }
                cache.insert(
                    spelling.to_owned(),
                    describe_word(spelling, &normalise(spelling)),
                );
            }
            let (word, nouns) = &cache[spelling];
            let ends_compound = index > 0
                && nouns.iter().any(|noun| {
                    compound.clear();
                    compound.extend([spellings[index - 1], " ", noun]);
                    wordnet::contains(&compound, Pos::Noun)
                });
            Word {
                ends_compound,
                ..*word
            }
        };
        spellings.iter().enumerate().map(describe).collect()
    })
}

/// A word by itself, and the nouns that it can be a form of.
fn describe_word(spelling: &str, lower: &str) -> (Word, Vec<&'static str>) {
    let mut entry = lower;
    let mut lemmas = Pos::ALL.map(|pos| wordnet::base_forms(entry, pos));
    if let Some((_, last)) = lower
        .rsplit_once('-')
        .filter(|_| lemmas.iter().all(Vec::is_empty))
    {
        entry = last;
        lemmas = Pos::ALL.map(|pos| wordnet::base_forms(entry, pos));
    }
    let commonest = Pos::ALL.map(|pos| {
        lemmas[pos as usize]
            .iter()
            .map(|&lemma| (wordnet::frequency(lemma, pos), lemma))
            .max()
    });
    let frequencies = commonest.map(|found| found.map_or(0, |(count, _)| (count + 1).ilog2() + 1));
    let file = |pos: Pos| {
        let (_, lemma) = commonest[pos as usize]?;
        Some(u32::from(
            wordnet::counted_senses(lemma, pos).next()?.0.file_number(),
        ))
    };
    let noun = commonest[Pos::Noun as usize].map_or(0, |(_, lemma)| noun_kind(entry, lemma));
    let verb = commonest[Pos::Verb as usize].map_or(NO_VERB, |(_, lemma)| verb_kind(entry, lemma));
    let can_be = |pos: Pos| u32::from(frequencies[pos as usize] > 0);
    let suffix = |length: usize| {
        lower
            .char_indices()
            .nth_back(length)
            .map_or(0, |(at, _)| at)
    };
    let nouns = lemmas[Pos::Noun as usize].clone();
    let word = Word {
        lower: hash_text(lower),
        prefix: hash_text(
            &lower[..lower
                .char_indices()
                .nth(3)
                .map_or(lower.len(), |(at, _)| at)],
        ),
        suffixes: [0, 1, 2, 3].map(|length| hash_text(&lower[suffix(length)..])),
        shape: shape(spelling),
        noun,
        verb,
        class: 1 + noun + 8 * verb + 64 * can_be(Pos::Adjective) + 128 * can_be(Pos::Adverb),
        frequencies,
        leaning: leaning(frequencies),
        files: [Pos::Noun, Pos::Verb].map(|pos| file(pos).unwrap_or(0)),
        ends_compound: false,
        always_capitalised: noun != 0 && wordnet::is_always_capitalised(entry),
    };
    (word, nouns)
}

fn noun_kind(word: &str, lemma: &str) -> u32 {
    match inflect::countability(word) {
        Countability::PluralOnly => 1,
        _ if word != lemma => 1,
        Countability::Mass => 2,
        Countability::Either => 3,
        Countability::Invariant => 4,
        Countability::Count => 5,
    }
}

fn verb_kind(word: &str, lemma: &str) -> u32 {
    match word {
        _ if word == lemma => 1,
        _ if word.ends_with('s') => 2,
        _ if word.ends_with("ing") => GERUND,
        _ if wordnet::contains(word, Pos::Verb) => 4,
        _ => 5,
    }
}

fn leaning(frequencies: [u32; 4]) -> u32 {
    let mut order = [0, 1, 2, 3];
    order.sort_by_key(|&pos| std::cmp::Reverse(frequencies[pos]));
    let [first, second] = [frequencies[order[0]], frequencies[order[1]]];
    let margin = if second == 0 {
        3
    } else {
        (first - second).div_ceil(2).min(2)
    };
    if first == 0 {
        0
    } else {
        1 + order[0] as u32 * 4 + margin
    }
}

/// The spelling with runs of capitals, small letters and digits collapsed: "Xx-d".
fn shape(spelling: &str) -> u32 {
    let mut shape = String::new();
    for c in spelling.chars() {
        let class = match c {
            _ if c.is_uppercase() => 'X',
            _ if c.is_alphabetic() => 'x',
            _ if c.is_numeric() => 'd',
            _ => c,
        };
        if !shape.ends_with(class) {
            shape.push(class);
        }
    }
    hash_text(&shape)
}
