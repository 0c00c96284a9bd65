//! One sense of WordNet, and the taxonomy around it.

use std::fmt;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::{INDEX, Pos, counted_senses, data, senses, word_id};
use crate::asset;

/// Apart from the index, because it is as large and few runs need it.
static GLOSSES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    asset::unpack(
        "glosses",
        data::WORDNET_VERSION,
        include_bytes!("../../assets/glosses.bin"),
    )
});

/// A set of synonyms: one sense that several lemmas may share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Synset(pub(super) u32);

impl Synset {
    /// Finds a sense by lemma, part of speech and number, such as `bird.n.01` or `polar_bear.n.1`.
    pub fn from_id(id: &str) -> Option<Self> {
        let mut parts = id.trim().rsplitn(3, '.');
        let number: usize = parts.next()?.parse().ok()?;
        let letter = parts.next()?;
        let pos = Pos::ALL.into_iter().find(|pos| pos.letter() == letter)?;
        senses(parts.next()?, pos)
            .get(number.checked_sub(1)?)
            .copied()
    }

    /// The stable name of this sense, after its first lemma: `bird.n.01`.
    pub fn id(self) -> String {
        let lemma = self.lemmas()[0];
        self.id_for(lemma)
            .expect("a synset is a sense of its own lemmas")
    }

    /// The name of this sense after one of its lemmas: `whale.n.01` rather than `giant.n.04`.
    pub fn id_for(self, lemma: &str) -> Option<String> {
        let number = senses(lemma, self.pos())
            .iter()
            .position(|&sense| sense == self)?
            + 1;
        let name = lemma.to_lowercase().replace(' ', "_");
        Some(format!("{name}.{}.{number:02}", self.pos().letter()))
    }

    /// Its part of speech.
    pub fn pos(self) -> Pos {
        data::pos_of_file(self.file_number())
    }

    /// Its lemmas, with their original capitals.
    pub fn lemmas(self) -> Vec<&'static str> {
        INDEX
            .members
            .row(self.0)
            .iter()
            .map(|&id| spelling(id))
            .collect()
    }

    /// Its definition, without example sentences.
    pub fn gloss(self) -> &'static str {
        GLOSSES[self.0 as usize]
    }

    /// Its lexicographer file, such as `noun.animal`.
    pub fn lexicographer_file(self) -> &'static str {
        data::FILES[usize::from(self.file_number())]
    }

    /// How often `lemma` was tagged with this sense in WordNet's concordance.
    pub fn frequency(self, lemma: &str) -> u32 {
        counted_senses(lemma, self.pos())
            .find(|&(sense, _)| sense == self)
            .map_or(0, |(_, count)| count)
    }

    /// Whether it is an individual (the Nile) rather than a kind (river).
    pub fn is_instance(self) -> bool {
        INDEX.instances[self.0 as usize]
    }

    /// What it is directly a kind, or an instance, of.
    pub fn hypernyms(self) -> Vec<Self> {
        INDEX
            .hypernyms
            .row(self.0)
            .iter()
            .copied()
            .map(Self)
            .collect()
    }

    /// Its direct kinds (troponyms, for a verb) and its instances.
    pub fn hyponyms(self) -> Vec<Self> {
        INDEX
            .hyponyms
            .row(self.0)
            .iter()
            .copied()
            .map(Self)
            .collect()
    }

    /// Everything below it, nearest first, each once with its least depth (1 for a hyponym).
    pub fn descendants(self) -> Vec<(Self, usize)> {
        self.closure(Self::hyponyms)
    }

    /// Everything above it, nearest first, each once with its least distance.
    pub fn ancestors(self) -> Vec<(Self, usize)> {
        self.closure(Self::hypernyms)
    }

    /// Whether it is `other` or lies below it.
    pub fn is_a(self, other: Self) -> bool {
        self == other || self.ancestors().iter().any(|&(above, _)| above == other)
    }

    /// The opposites of `lemma` in this sense.
    pub fn antonyms_of(self, lemma: &str) -> Vec<&'static str> {
        let word = word_id(lemma);
        let first = INDEX
            .antonyms
            .partition_point(|&(synset, ..)| synset < self.0);
        INDEX.antonyms[first..]
            .iter()
            .take_while(|&&(synset, ..)| synset == self.0)
            .filter(|&&(_, member, _)| Some(member) == word)
            .map(|&(.., opposite)| spelling(opposite))
            .collect()
    }

    pub(crate) fn file_number(self) -> u8 {
        INDEX.files[self.0 as usize]
    }

    fn closure(self, step: fn(Self) -> Vec<Self>) -> Vec<(Self, usize)> {
        let mut seen = FxHashSet::from_iter([self]);
        let mut found = vec![(self, 0)];
        let mut next = 0;
        while let Some(&(synset, depth)) = found.get(next) {
            let fresh = step(synset).into_iter().filter(|&other| seen.insert(other));
            found.extend(fresh.map(|other| (other, depth + 1)));
            next += 1;
        }
        found.split_off(1)
    }
}

impl fmt::Debug for Synset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.id())
    }
}

fn spelling(id: u32) -> &'static str {
    let id = id as usize;
    match id.checked_sub(INDEX.words.len()) {
        Some(beyond) => INDEX.spellings[beyond],
        None => INDEX.words[id],
    }
}
