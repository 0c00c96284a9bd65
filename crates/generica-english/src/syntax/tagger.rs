//! A structured perceptron over pairs of neighbouring tags, searched by Viterbi (Collins 2002).

use super::Tag;
use super::lexicon::{GERUND, NO_VERB, Word};
use super::perceptron::{Features, Model};

const TAGS: usize = Tag::ALL.len();

/// The score of a forbidden tag. Real scores stay far above it, and sums of it cannot overflow.
const FORBIDDEN: i32 = i32::MIN / 4;

/// The features of each word of a sentence.
pub fn features(words: &[Word]) -> Vec<Features> {
    // A word that looks like a noun is more likely the verb when no other word can be.
    let verb_evidence = |word: &Word| {
        let [as_noun, as_verb, ..] = word.frequencies;
        match word.verb {
            NO_VERB | GERUND => 0,
            _ if as_verb > as_noun + 1 => 2,
            _ => 1,
        }
    };
    let mut later = vec![0; words.len()];
    for index in (1..words.len()).rev() {
        later[index - 1] = later[index].max(verb_evidence(&words[index]));
    }
    let mut earlier = 0;
    (0..words.len())
        .map(|index| {
            let features = word_features(words, index, earlier * 3 + later[index]);
            if index > 0 {
                earlier = earlier.max(verb_evidence(&words[index]));
            }
            features
        })
        .collect()
}

fn word_features(words: &[Word], index: usize, other_verbs: u32) -> Features {
    let at = |offset: isize| {
        index
            .checked_add_signed(offset)
            .and_then(|i| words.get(i))
            .copied()
            .unwrap_or_default()
    };
    let [before2, before, word, after, after2] = [-2, -1, 0, 1, 2].map(at);
    let place = index.min(3) as u32;
    let compound = u32::from(word.ends_compound) + 2 * u32::from(after.ends_compound);
    let [as_noun, as_verb, as_adjective, as_adverb] = word.frequencies;
    let mut f = Features::with_capacity(40);
    f.add([]);
    f.add([word.lower]);
    f.add([word.lower, word.shape, place.min(1)]);
    f.add([word.prefix]);
    for suffix in word.suffixes {
        f.add([suffix]);
    }
    f.add([
        word.shape,
        place.min(1),
        u32::from(word.always_capitalised),
        word.class.min(2),
    ]);
    f.add([before.shape, word.shape, after.shape]);
    f.add([word.class]);
    f.add([word.leaning, word.verb, word.noun.min(2)]);
    f.add([as_noun, word.noun.min(2)]);
    f.add([as_verb, word.verb]);
    f.add([as_adjective, as_adverb.min(2)]);
    f.add([as_noun.wrapping_sub(as_verb), word.verb, word.noun.min(1)]);
    f.add([word.files[0], word.noun.min(2)]);
    f.add([word.verb, other_verbs, place]);
    f.add([compound, word.verb]);
    for neighbour in [before, after] {
        f.add([neighbour.lower]);
        f.add([neighbour.lower, word.lower]);
        f.add([neighbour.lower, word.class]);
        f.add([neighbour.suffixes[2]]);
        f.add([neighbour.class, word.class]);
        f.add([neighbour.leaning, neighbour.verb, word.verb]);
    }
    f.add([before2.lower]);
    f.add([after2.lower]);
    f.add([after.leaning, word.lower]);
    f.add([before.noun, before.files[0], word.verb]);
    f.add([before2.noun, before.noun, word.verb, place]);
    f.add([
        word.verb,
        word.noun,
        after.verb,
        after.noun,
        after2.verb,
        after2.noun.min(2),
    ]);
    f
}

/// The feature for following a tag, or for starting the sentence.
pub fn transition(previous: Option<Tag>) -> Features {
    let mut features = Features::default();
    features.add([u32::MAX, previous.map_or(TAGS, |tag| tag as usize) as u32]);
    features
}

/// The scores of a sentence's tags.
pub struct Scores {
    /// By word, then tag.
    pub emissions: Vec<[i32; TAGS]>,
    /// By previous tag (`TAGS` at the start), then tag.
    transitions: Vec<[i32; TAGS]>,
}

impl Scores {
    pub fn new(model: &impl Model, words: &[Features]) -> Self {
        let row = |features: &Features| {
            let mut scores = [0; TAGS];
            model.score(features, &mut scores);
            scores
        };
        let previous = Tag::ALL.iter().copied().map(Some).chain([None]);
        Self {
            emissions: words.iter().map(row).collect(),
            transitions: previous.map(|tag| row(&transition(tag))).collect(),
        }
    }

    /// The best sequence of allowed tags, and its score.
    pub fn search(&self, allowed: &dyn Fn(usize, Tag) -> bool) -> Option<(Vec<Tag>, i64)> {
        // best[word][tag]: the score of the best path that ends so, relative to the best of all.
        let mut best: Vec<[i32; TAGS]> = Vec::with_capacity(self.emissions.len());
        let mut total = 0;
        for (index, emission) in self.emissions.iter().enumerate() {
            let mut row = best
                .last()
                .map_or(self.transitions[TAGS], |last| self.advance(last));
            for (tag, score) in row.iter_mut().enumerate() {
                *score = if allowed(index, Tag::ALL[tag]) {
                    *score + emission[tag]
                } else {
                    FORBIDDEN
                };
            }
            let top = row.into_iter().max().filter(|&top| top > FORBIDDEN)?;
            total += i64::from(top);
            best.push(row.map(|score| score - top));
        }
        let mut tags: Vec<Tag> = Vec::with_capacity(best.len());
        for row in best.iter().rev() {
            let onward = |tag: usize| {
                tags.last()
                    .map_or(0, |&next| self.transitions[tag][next as usize])
            };
            let tag = (0..TAGS).max_by_key(|&tag| row[tag] + onward(tag))?;
            tags.push(Tag::ALL[tag]);
        }
        tags.reverse();
        Some((tags, total))
    }

    fn advance(&self, last: &[i32; TAGS]) -> [i32; TAGS] {
        let mut row = [FORBIDDEN; TAGS];
        for (score, transitions) in last.iter().zip(&self.transitions) {
            for (best, transition) in row.iter_mut().zip(transitions) {
                *best = (*best).max(score + transition);
            }
        }
        row
    }
}
