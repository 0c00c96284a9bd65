//! Finds generics and their quantified siblings in running text.
//!
//! The parser finds sentences with a bare plural subject in the present tense, and an embedded
//! classifier drops the episodic and existential ones among them. Nothing is downloaded.
//!
//! ```
//! use generica::mine::{Markup, MineOptions, Miner};
//!
//! let page = "<p>Children are playing outside. Most <b>owls</b> hunt at night.</p>";
//! let found = Miner::new(&MineOptions::default())?.mine(page, Markup::Html);
//! assert_eq!((&*found[0].text, &*found[0].quantifier), ("Most owls hunt at night.", "most"));
//! assert_eq!((found.len(), found[0].start, found[0].end), (1, 33, 64));
//! # Ok::<(), generica::Error>(())
//! ```

mod candidate;
mod classifier;
mod corpus;
mod features;
mod folder;
mod formatted;
mod marks;
mod markup;
mod parallel;
mod passage;
mod place;
mod prose;
mod report;
#[cfg(feature = "rebuild")]
pub mod training;

use std::ops::Range;

use generica_english::segment;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::candidate::Candidate;
use self::classifier::Classifier;
pub use self::corpus::{Corpus, CorpusOptions, Entry};
use self::features::Features;
use self::markup::Blocks;
pub use self::markup::Markup;
pub use self::parallel::{Batch, Mining};
pub use self::passage::Passage;
use self::passage::Passages;
pub use self::place::Place;
use self::prose::{Block, Role};
pub use self::report::Report;
use crate::{OptionError, Result};

/// The most characters of context that a row may ask for.
const LONGEST_CONTEXT: usize = 100_000;

/// What to keep of a document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MineOptions {
    /// Keep sentences at least this likely to be generic; 0 keeps all that the parser finds
    #[cfg_attr(feature = "clap", arg(long, value_name = "P", default_value_t = Self::default().min_confidence))]
    pub min_confidence: f64,
    /// Give each sentence up to this many characters of the text before it
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().context_chars))]
    pub context_chars: usize,
}

impl Default for MineOptions {
    fn default() -> Self {
        Self {
            min_confidence: 0.6,
            context_chars: 500,
        }
    }
}

/// A generic or quantified sentence of a document.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Mined {
    /// How many characters (Unicode code points) of the document precede it, markup included.
    pub start: usize,
    /// The same for what follows it.
    pub end: usize,
    /// Its line, page or paragraph.
    #[serde(flatten)]
    pub location: Place,
    /// The sentence, without markup, citations or line breaks.
    pub text: String,
    /// Its determiner or adverb of frequency, in lower case; "gen" if it has neither.
    pub quantifier: String,
    /// The prose before it, with a line for each paragraph.
    pub context: String,
    /// The probability that it generalises, to three decimals.
    pub confidence: f64,
    /// Its block in the passage, and its bytes there.
    #[serde(skip)]
    place: (usize, Range<usize>),
}

/// Mines documents. It is cheap to make, and threads can share one.
#[derive(Clone, Debug)]
pub struct Miner {
    options: MineOptions,
}

impl Miner {
    /// Fails if the options make no sense.
    pub fn new(options: &MineOptions) -> Result<Self> {
        if !(0.0..=1.0).contains(&options.min_confidence) {
            let problem = format!("must be from 0 to 1, not {}", options.min_confidence);
            return Err(OptionError::new("min_confidence", problem).into());
        }
        if options.context_chars > LONGEST_CONTEXT {
            let problem = format!(
                "may be at most {LONGEST_CONTEXT}, not {}",
                options.context_chars
            );
            return Err(OptionError::new("context_chars", problem).into());
        }
        Ok(Self {
            options: options.clone(),
        })
    }

    /// The sentences of a document, in order.
    pub fn mine(&self, document: &str, markup: Markup) -> Vec<Mined> {
        let passages = self.passages("", document, markup);
        passages
            .iter()
            .flat_map(|passage| self.mine_passage(passage))
            .collect()
    }

    /// A document in parts, for mining on several threads or for a [`Report`].
    pub fn passages(&self, doc_id: &str, document: &str, markup: Markup) -> Vec<Passage> {
        let whole = Box::new(std::iter::once(Ok(document.to_owned())));
        // In a single window nothing can fail.
        let blocks = Blocks::new(whole, markup, usize::MAX);
        Passages::new(blocks, doc_id, self.look_back())
            .flatten()
            .collect()
    }

    /// The sentences of a passage, in order.
    pub fn mine_passage(&self, passage: &Passage) -> Vec<Mined> {
        let mut found = Vec::new();
        for_each_candidate(passage, |block, candidate, before, features| {
            let confidence =
                (Classifier::embedded().probability(&features) * 1000.0).round() / 1000.0;
            if confidence < self.options.min_confidence {
                return;
            }
            let Candidate { range, generic } = candidate;
            let source = passage.blocks[block].source(range.clone());
            found.push(Mined {
                start: source.start,
                end: source.end,
                location: passage.blocks[block].place(range.start),
                text: passage.blocks[block].text[range.clone()].to_owned(),
                quantifier: generic.quantifier().to_owned(),
                context: passage::context(before, self.options.context_chars).to_owned(),
                confidence,
                place: (block, range),
            });
        });
        found
    }

    /// How many characters before a sentence its context and its confidence depend on.
    fn look_back(&self) -> usize {
        self.options.context_chars.max(features::LOOK_BACK)
    }
}

/// The sentences of a block that are looked at.
fn sentences(block: &Block) -> Vec<Range<usize>> {
    match block.role {
        Role::Heading => Vec::new(),
        Role::Paragraph | Role::Item => segment::sentences(&block.text),
    }
}

/// Gives `visit` each candidate's block, the candidate with its bytes in that block, the prose
/// before it and its features.
fn for_each_candidate(passage: &Passage, mut visit: impl FnMut(usize, Candidate, &str, Features)) {
    let mut prose = passage.before.clone();
    for (index, block) in passage.blocks.iter().enumerate() {
        passage::append(&mut prose, block);
        let offset = prose.len() - block.text.len();
        for sentence in sentences(block) {
            let Some(Candidate { range, generic }) = Candidate::find(&block.text[sentence.clone()])
            else {
                continue;
            };
            let range = sentence.start + range.start..sentence.start + range.end;
            let before = &prose[..offset + range.start];
            let features = features::of(&generic, &block.text[range.clone()], before);
            visit(index, Candidate { range, generic }, before, features);
        }
    }
}
