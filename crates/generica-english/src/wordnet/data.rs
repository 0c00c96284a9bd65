//! The layout of the WordNet assets, shared with the task that builds them.

use serde::{Deserialize, Serialize};

use crate::asset::Rows;

/// The format version of the index and the glosses.
pub const WORDNET_VERSION: u8 = 1;

/// A part of speech.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Pos {
    /// bird
    Noun,
    /// fly
    Verb,
    /// swift
    Adjective,
    /// swiftly
    Adverb,
}

impl Pos {
    /// Every part of speech.
    pub const ALL: [Self; 4] = [Self::Noun, Self::Verb, Self::Adjective, Self::Adverb];

    pub(super) fn letter(self) -> &'static str {
        ["n", "v", "a", "r"][self as usize]
    }
}

/// How a noun is counted, as learned from its uses in WordNet's definitions and examples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Countability {
    /// a bird, birds
    Count,
    /// milk
    Mass,
    /// More often counted, but used bare too: a stone, stones, stone.
    Either,
    /// a sheep, sheep
    Invariant,
    /// scissors, cattle
    PluralOnly,
}

/// The index. Words and synsets are named by their position.
#[derive(Serialize, Deserialize)]
pub struct Index<'a> {
    /// Every lemma, in lower case with spaces.
    #[serde(borrow)]
    pub words: Vec<&'a str>,
    /// Spellings that have capitals, numbered on from `words`.
    pub spellings: Vec<&'a str>,
    /// By word: its synsets in WordNet's order, each with the word's tagged count in it.
    pub senses: Rows<(u32, u16)>,
    /// By word: how it behaves as a noun.
    pub countability: Vec<Countability>,
    /// By synset: the number of its lexicographer file.
    pub files: Vec<u8>,
    /// By synset: whether it is an individual rather than a kind.
    pub instances: Vec<bool>,
    /// By synset: its words or spellings.
    pub members: Rows<u32>,
    /// By synset: what it is a kind or an instance of.
    pub hypernyms: Rows<u32>,
    /// By synset: its kinds and instances.
    pub hyponyms: Rows<u32>,
    /// Sorted (synset, word, the word's opposite in that sense).
    pub antonyms: Vec<(u32, u32, u32)>,
    /// Sorted (irregular form, part of speech, base form).
    pub exceptions: Vec<(&'a str, Pos, &'a str)>,
    /// Sorted (singular, plural), where the usual plural is irregular.
    pub plurals: Vec<(&'a str, &'a str)>,
    /// Sorted [lemma, third singular, gerund, past, participle], where any is irregular.
    pub verbs: Vec<[&'a str; 5]>,
}

/// The lexicographer files, by number.
pub const FILES: [&str; 45] = [
    "adj.all",
    "adj.pert",
    "adv.all",
    "noun.Tops",
    "noun.act",
    "noun.animal",
    "noun.artifact",
    "noun.attribute",
    "noun.body",
    "noun.cognition",
    "noun.communication",
    "noun.event",
    "noun.feeling",
    "noun.food",
    "noun.group",
    "noun.location",
    "noun.motive",
    "noun.object",
    "noun.person",
    "noun.phenomenon",
    "noun.plant",
    "noun.possession",
    "noun.process",
    "noun.quantity",
    "noun.relation",
    "noun.shape",
    "noun.state",
    "noun.substance",
    "noun.time",
    "verb.body",
    "verb.change",
    "verb.cognition",
    "verb.communication",
    "verb.competition",
    "verb.consumption",
    "verb.contact",
    "verb.creation",
    "verb.emotion",
    "verb.motion",
    "verb.perception",
    "verb.possession",
    "verb.social",
    "verb.stative",
    "verb.weather",
    "adj.ppl",
];

/// The part of speech of a lexicographer file.
pub fn pos_of_file(file: u8) -> Pos {
    match file {
        2 => Pos::Adverb,
        3..=28 => Pos::Noun,
        29..=43 => Pos::Verb,
        _ => Pos::Adjective,
    }
}
