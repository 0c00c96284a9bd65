//! The settings of p-acceptability.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{OptionError, Recipe, Result};

/// The name of the bare generic among the quantifiers.
pub const GENERIC: &str = "gen";
const DEFAULT_QUANTIFIERS: [&str; 4] = [GENERIC, "all", "most", "some"];
/// In characters. Each is tokenised again for every sentence.
const LONGEST_QUANTIFIER: usize = 200;

/// How variants are capitalised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Case {
    /// As a sentence is written
    Sentence,
    /// All in lower case
    Lower,
}

/// What becomes of the sentence's closing punctuation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FinalPunctuation {
    /// Remove it, so that "Birds fly" and "Birds fly." score alike
    Drop,
    /// Keep it, and score it with the property
    Score,
}

/// How the property is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Split {
    /// What follows the main verb of the parse
    Parser,
    /// What follows the first word tagged as a verb
    FirstVerb,
}

/// Which tokens are scored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Span {
    /// Those of the property
    #[default]
    Property,
    /// Every token of the variant
    Sentence,
}

/// The settings of [`Quantifier`](super::Quantifier). One that is `None` follows the recipe.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Scoring", about = None, long_about = None))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct QuantifyOptions {
    /// The phrases to compare; "gen" is the bare generic, and the first wins a tie
    #[cfg_attr(
        feature = "clap",
        arg(
            long,
            value_name = "LIST",
            value_delimiter = ',',
            default_value = "gen,all,most,some"
        )
    )]
    pub quantifiers: Vec<String>,
    /// How variants are capitalised (default: sentence; paper: lower)
    #[cfg_attr(feature = "clap", arg(long))]
    pub case: Option<Case>,
    /// What becomes of the closing punctuation (default: drop; paper: score)
    #[cfg_attr(feature = "clap", arg(long, value_name = "WHAT"))]
    pub final_punctuation: Option<FinalPunctuation>,
    /// How the property is found (default: parser; paper: first-verb)
    #[cfg_attr(feature = "clap", arg(long))]
    pub split: Option<Split>,
    /// Put no beginning-of-text token before the input
    #[cfg_attr(feature = "clap", arg(long))]
    pub no_bos: bool,
    /// Which tokens are scored
    #[cfg_attr(feature = "clap", arg(long, default_value = "property"))]
    pub span: Span,
    /// Score only the first N tokens of the property
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub max_property_tokens: Option<NonZeroUsize>,
    /// Report the surprisal of each token and word
    #[cfg_attr(feature = "clap", arg(long))]
    pub tokens: bool,
    /// Report the share of 8 settings (BOS, case, final period) that agree on the winner
    #[cfg_attr(feature = "clap", arg(long))]
    pub stability: bool,
}

impl Default for QuantifyOptions {
    fn default() -> Self {
        Self {
            quantifiers: DEFAULT_QUANTIFIERS.map(String::from).to_vec(),
            case: None,
            final_punctuation: None,
            split: None,
            no_bos: false,
            span: Span::Property,
            max_property_tokens: None,
            tokens: false,
            stability: false,
        }
    }
}

impl QuantifyOptions {
    /// These options with the recipe's choices filled in and the quantifiers tidied, or what is wrong with them.
    pub fn resolve(&self, recipe: Recipe) -> Result<Self> {
        let (case, final_punctuation, split) = match recipe {
            Recipe::Paper => (Case::Lower, FinalPunctuation::Score, Split::FirstVerb),
            Recipe::Default | Recipe::FewShot => {
                (Case::Sentence, FinalPunctuation::Drop, Split::Parser)
            }
        };
        let refuse = |problem: String| Err(OptionError::new("quantifiers", problem).into());
        let mut quantifiers: Vec<String> = Vec::new();
        for given in &self.quantifiers {
            if given.chars().nth(LONGEST_QUANTIFIER).is_some() {
                return refuse(format!("has one of over {LONGEST_QUANTIFIER} characters"));
            }
            let phrase = given.split_whitespace().collect::<Vec<_>>().join(" ");
            if phrase.is_empty() {
                return refuse(format!(
                    "has an empty one; the bare generic is called {GENERIC:?}"
                ));
            }
            if quantifiers
                .iter()
                .any(|other| other.to_lowercase() == phrase.to_lowercase())
            {
                return refuse(format!("has {phrase:?} listed twice"));
            }
            quantifiers.push(if phrase.eq_ignore_ascii_case(GENERIC) {
                GENERIC.into()
            } else {
                phrase
            });
        }
        if quantifiers.is_empty() {
            return refuse("needs at least one phrase to compare".into());
        }
        Ok(Self {
            quantifiers,
            case: self.case.or(Some(case)),
            final_punctuation: self.final_punctuation.or(Some(final_punctuation)),
            split: self.split.or(Some(split)),
            ..self.clone()
        })
    }
}
