//! Part-of-speech tags and labelled dependencies, from averaged perceptrons.
//!
//! The tagger searches all tag sequences, so a caller who knows something about a sentence (that
//! it has a finite verb, say) can ask a [`Lattice`] for the best reading that fits.

pub(crate) mod labeller;
mod labels;
pub(crate) mod lexicon;
pub(crate) mod parser;
pub(crate) mod perceptron;
pub(crate) mod tagger;

use std::ops::Range;
use std::sync::LazyLock;

pub use labels::{Dependency, Tag};
use lexicon::Word;
use perceptron::Weights;

use crate::{asset, segment};

/// The format version of the weights. It changes whenever a feature does.
pub(crate) const VERSION: u8 = 1;

static TAGGER: LazyLock<Weights> =
    LazyLock::new(|| asset::unpack("tagger", VERSION, include_bytes!("../../assets/tagger.bin")));

/// The weights for attaching words, and for labelling the attachments.
static PARSER: LazyLock<(Weights, Weights)> =
    LazyLock::new(|| asset::unpack("parser", VERSION, include_bytes!("../../assets/parser.bin")));

/// A word of a parsed sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// Its bytes in the sentence.
    pub range: Range<usize>,
    /// Its part of speech.
    pub tag: Tag,
    /// The index of the token it depends on; `None` for the root.
    pub head: Option<usize>,
    /// Its relation to that token.
    pub dependency: Dependency,
}

/// Tags and parses one sentence.
pub fn parse(sentence: &str) -> Vec<Token> {
    let lattice = Lattice::new(sentence);
    lattice.parse(&lattice.best().tags)
}

/// One tag for each word of a sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct Tagging {
    /// The tags.
    pub tags: Vec<Tag>,
    /// Higher is likelier; comparable only within one sentence. A unit is one perceptron update.
    pub score: f32,
}

/// The words of one sentence, with a score for every way to tag them.
pub struct Lattice {
    ranges: Vec<Range<usize>>,
    words: Vec<Word>,
    scores: tagger::Scores,
}

impl Lattice {
    /// Splits a sentence into words and scores their tags.
    pub fn new(sentence: &str) -> Self {
        Self::with_words(sentence, segment::words(sentence))
    }

    /// The same for words that are already split, as byte ranges of `text`.
    ///
    /// # Panics
    /// If a range does not lie on character boundaries of `text`.
    pub fn with_words(text: &str, ranges: Vec<Range<usize>>) -> Self {
        let spellings: Vec<&str> = ranges.iter().map(|range| &text[range.clone()]).collect();
        let words = lexicon::describe(&spellings);
        let scores = tagger::Scores::new(&*TAGGER, &tagger::features(&words));
        Self {
            ranges,
            words,
            scores,
        }
    }

    /// The byte ranges of the words.
    pub fn words(&self) -> &[Range<usize>] {
        &self.ranges
    }

    /// The likeliest tagging.
    pub fn best(&self) -> Tagging {
        self.best_where(|_, _| true)
            .expect("an unconstrained search finds a tagging")
    }

    /// The likeliest tagging in which `allowed(index, tag)` holds of every word, if there is one.
    pub fn best_where(&self, allowed: impl Fn(usize, Tag) -> bool) -> Option<Tagging> {
        let (tags, score) = self.scores.search(&allowed)?;
        Some(Tagging {
            tags,
            score: score as f32 / perceptron::SCALE as f32,
        })
    }

    /// The dependency tree of the sentence under the given tags. It has exactly one root.
    ///
    /// # Panics
    /// Unless there is one tag for each word.
    pub fn parse(&self, tags: &[Tag]) -> Vec<Token> {
        assert_eq!(tags.len(), self.words.len(), "one tag for each word");
        let (attaching, labelling) = &*PARSER;
        let heads = parser::attach(attaching, &self.words, tags);
        let dependencies = labeller::label(labelling, &self.words, tags, &heads);
        (0..tags.len())
            .map(|index| Token {
                range: self.ranges[index].clone(),
                tag: tags[index],
                head: heads[index],
                dependency: dependencies[index],
            })
            .collect()
    }
}
