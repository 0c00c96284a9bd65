//! WordNet 3.0: senses, their taxonomy, frequencies and base forms.
//!
//! Look-ups ignore case and take spaces or underscores; results have spaces.

pub(crate) mod data;
mod morphy;
mod synset;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::asset;
pub use data::Pos;
pub use morphy::base_forms;
pub use synset::Synset;

pub(crate) static INDEX: LazyLock<data::Index<'static>> = LazyLock::new(|| {
    asset::unpack(
        "WordNet",
        data::WORDNET_VERSION,
        include_bytes!("../../assets/wordnet.bin"),
    )
});

static WORD_IDS: LazyLock<FxHashMap<&str, u32>> =
    LazyLock::new(|| INDEX.words.iter().copied().zip(0..).collect());

/// The senses of a lemma (not of an inflected form), in WordNet's order.
pub fn senses(lemma: &str, pos: Pos) -> Vec<Synset> {
    counted_senses(lemma, pos)
        .map(|(synset, _)| synset)
        .collect()
}

/// Whether WordNet has this lemma.
pub fn contains(lemma: &str, pos: Pos) -> bool {
    counted_senses(lemma, pos).next().is_some()
}

/// How often the lemma was tagged, in any sense, in WordNet's concordance.
pub fn frequency(lemma: &str, pos: Pos) -> u32 {
    counted_senses(lemma, pos).map(|(_, count)| count).sum()
}

/// Every lemma of a part of speech, in lower case and alphabetical order.
pub fn lemmas(pos: Pos) -> impl Iterator<Item = &'static str> {
    INDEX
        .words
        .iter()
        .copied()
        .filter(move |word| contains(word, pos))
}

/// The opposites of a lemma, those of its first sense first.
pub fn antonyms(lemma: &str, pos: Pos) -> Vec<&'static str> {
    let mut found = Vec::new();
    for opposite in senses(lemma, pos)
        .into_iter()
        .flat_map(|s| s.antonyms_of(lemma))
    {
        if !found.contains(&opposite) {
            found.push(opposite);
        }
    }
    found
}

/// Whether WordNet knows the word, in any inflection, and always gives it a capital.
pub fn is_always_capitalised(word: &str) -> bool {
    let mut known = false;
    for pos in Pos::ALL {
        for lemma in base_forms(word, pos) {
            known = true;
            let mut spellings = senses(lemma, pos).into_iter().flat_map(Synset::lemmas);
            if spellings.any(|spelling| spelling == lemma) {
                return false;
            }
        }
    }
    known
}

pub(crate) fn word_id(lemma: &str) -> Option<u32> {
    if lemma.bytes().any(|b| b.is_ascii_uppercase() || b == b'_') {
        WORD_IDS
            .get(lemma.to_ascii_lowercase().replace('_', " ").as_str())
            .copied()
    } else {
        WORD_IDS.get(lemma).copied()
    }
}

pub(crate) fn counted_senses(lemma: &str, pos: Pos) -> impl Iterator<Item = (Synset, u32)> + use<> {
    word_id(lemma)
        .map_or(&[][..], |id| INDEX.senses.row(id))
        .iter()
        .map(|&(synset, count)| (Synset(synset), u32::from(count)))
        .filter(move |(synset, _)| synset.pos() == pos)
}
