//! Finds generics and their quantified siblings in running text.
//!
//! Each sentence is cut into clauses. Those in the present tense whose subject can name a kind are
//! candidates, and a classifier drops the episodic and particular ones among them. That of a [`Miner`]
//! is embedded; an [`EncoderMiner`] is more accurate, and needs a model.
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

mod classifier;
mod clause;
mod clauses;
mod corpus;
mod encoder;
mod features;
mod folder;
mod form;
mod formatted;
pub(crate) mod page;
mod parallel;
mod passage;
mod report;
mod row;
mod sentences;
mod subject;
mod tags;
#[cfg(feature = "rebuild")]
pub mod training;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::classifier::Classifier;
use self::clause::Clause;
use self::clauses::Link;
pub use self::corpus::{Corpus, CorpusOptions, Entry};
pub use self::encoder::EncoderMiner;
pub use self::form::Form;
pub use self::parallel::{Batch, Mining};
pub use self::passage::Passage;
use self::passage::Passages;
pub use self::report::Report;
pub use self::row::Mined;
use self::sentences::Sentence;
pub(crate) use self::sentences::Sentences;
use crate::prose::markup::Blocks;
pub use crate::prose::markup::Markup;
pub use crate::prose::place::Place;
use crate::stats::sigmoid;
use crate::{OptionError, Recipe, Result};

/// The most characters of context that a row may ask for.
const LONGEST_CONTEXT: usize = 100_000;

/// What to keep of a document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MineOptions {
    /// Keep clauses at least this likely to be generic; 0 keeps all that the parser finds
    #[cfg_attr(feature = "clap", arg(long, value_name = "P", default_value_t = Self::default().min_confidence))]
    pub min_confidence: f64,
    /// Give each clause up to this many characters of the text before it
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().context_chars))]
    pub context_chars: usize,
    /// Keep only subjects of these forms (default: all)
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "FORM,...", value_delimiter = ',')
    )]
    pub forms: Vec<Form>,
    /// paper keeps only main clauses with a bare plural subject
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t))]
    pub recipe: Recipe,
}

impl Default for MineOptions {
    fn default() -> Self {
        Self {
            min_confidence: 0.6,
            context_chars: 500,
            forms: Vec::new(),
            recipe: Recipe::Default,
        }
    }
}

/// Mines documents. It is cheap to make, and threads can share one.
#[derive(Clone, Debug)]
pub struct Miner {
    options: MineOptions,
    /// A passage ends with the block that takes it past this many bytes.
    passage_bytes: usize,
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
        if options.recipe == Recipe::FewShot {
            return Err(OptionError::new("recipe", "few-shot is only for exemplars").into());
        }
        if options.recipe == Recipe::Paper && options.forms.iter().any(|&it| it != Form::Plural) {
            let problem = "may only be plural with --recipe paper";
            return Err(OptionError::new("forms", problem).into());
        }
        Ok(Self {
            options: options.clone(),
            passage_bytes: 8 << 10,
        })
    }

    /// The same, cutting documents into other passages.
    pub(crate) fn with_passages_of(self, passage_bytes: usize) -> Self {
        Self {
            passage_bytes,
            ..self
        }
    }

    /// The generalisations of a document, in order.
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
        Passages::new(blocks, doc_id, self).flatten().collect()
    }

    /// The generalisations of a passage, in order.
    pub fn mine_passage(&self, passage: &Passage) -> Vec<Mined> {
        let sentences = Sentences::of(passage);
        let rows = |sentence| self.mine_sentence(&sentence, &|_, lexical| lexical);
        sentences.iter().flat_map(rows).collect()
    }

    /// `revise` gives a clause's log-odds, from those of the lexical classifier.
    fn mine_sentence(
        &self,
        sentence: &Sentence,
        revise: &dyn Fn(&Clause, f64) -> f64,
    ) -> Vec<Mined> {
        let mut rows = Vec::<Mined>::new();
        for clause in Clause::all_in(sentence.text()) {
            if !clause
                .form
                .is_some_and(|form| self.wants(form, Some(&clause)))
            {
                continue;
            }
            let features = features::of(&clause, sentence.before(clause.bytes.clause.start));
            let log_odds = revise(&clause, Classifier::embedded().log_odds(&features));
            let Some(confidence) = self.confidence(log_odds) else {
                continue;
            };
            if let Some(row) = Mined::of_clause(sentence, clause, confidence, &self.options) {
                // A clause that embeds a generalisation is only its frame.
                rows.retain(|earlier| earlier.end <= row.start || earlier.start >= row.end);
                rows.push(row);
            }
        }
        rows.sort_by_key(|row| row.start);
        rows
    }

    fn wants(&self, form: Form, clause: Option<&Clause>) -> bool {
        let is_main = |clause: &Clause| clause.link == Link::Main;
        match self.options.recipe {
            Recipe::Paper => form == Form::Plural && clause.is_some_and(is_main),
            _ => self.options.forms.is_empty() || self.options.forms.contains(&form),
        }
    }

    /// The probability to three decimals, if it is high enough.
    fn confidence(&self, log_odds: f64) -> Option<f64> {
        let confidence = (sigmoid(log_odds) * 1000.0).round() / 1000.0;
        (confidence >= self.options.min_confidence).then_some(confidence)
    }

    /// How many characters before a sentence its context and its confidence depend on.
    fn look_back(&self) -> usize {
        self.options.context_chars.max(features::LOOK_BACK)
    }
}
