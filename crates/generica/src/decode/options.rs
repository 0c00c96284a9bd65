//! The settings of text generation.

use std::fmt::Display;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DecodeError, Ending};

/// Proposals grow with the square of the beam's width.
const WIDEST_BEAM: usize = 256;
const MOST_RESULTS: usize = 1000;

/// How texts are searched for. Every strategy honours bans and reports unmet clauses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Strategy {
    /// NeuroLogic A*esque (Lu et al. 2022): beam search that steers towards required phrases.
    #[default]
    Neurologic,
    /// Beam search that does not steer.
    Beam,
    /// Seeded top-p sampling, which does not steer.
    Sample,
}

/// The settings of [`complete`](super::complete). The defaults are those of "Penguins Don't Fly".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Decoding", about = None, long_about = None))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DecodeOptions {
    /// How texts are searched for.
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t))]
    pub strategy: Strategy,
    /// The most completions of each prompt. A search for fewer stops sooner.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().results))]
    pub results: usize,
    /// What ends a text.
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t))]
    pub ending: Ending,
    /// The fewest new tokens before the one that ends a text.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().min_tokens))]
    pub min_tokens: usize,
    /// The most new tokens, with the one that ends a text. The model's window may allow fewer.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().max_tokens))]
    pub max_tokens: usize,
    /// Whether a text may lengthen the prompt's last word, turning "can" into "cannot" or "can't".
    #[cfg_attr(feature = "clap", arg(long))]
    pub mid_word: bool,
    /// Scores are divided by the length to this power; more favours longer texts.
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", default_value_t = Self::default().length_penalty))]
    pub length_penalty: f64,
    /// The hypotheses that a search keeps at each step.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().beam))]
    pub beam: usize,
    /// A search never generates the same run of this many tokens twice; 0 allows it.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().no_repeat_ngram))]
    pub no_repeat_ngram: usize,
    /// NeuroLogic drops hypotheses that are more than this many clauses behind the best.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().tolerance))]
    pub tolerance: usize,
    /// The tokens that NeuroLogic looks ahead for required phrases; 0 turns look-ahead off.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().look_ahead))]
    pub look_ahead: usize,
    /// The weight of the likeliest required phrase that look-ahead finds.
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", default_value_t = Self::default().look_ahead_weight))]
    pub look_ahead_weight: f64,
    /// Without look-ahead, the weight of the share of a required phrase that has been written.
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", default_value_t = Self::default().progress_weight))]
    pub progress_weight: f64,
    /// Likelihood pruning: only this many of all the extensions of a beam are considered.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub likeliest: Option<usize>,
    /// Samples come from the fewest likeliest tokens that have this much probability.
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", default_value_t = Self::default().top_p))]
    pub top_p: f64,
    /// Log-probabilities are divided by this before sampling.
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", default_value_t = Self::default().temperature))]
    pub temperature: f64,
    /// Fixes the samples, together with the prompt.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().seed))]
    pub seed: u64,
}

impl Default for DecodeOptions {
    fn default() -> Self {
        Self {
            strategy: Strategy::default(),
            results: 5,
            ending: Ending::default(),
            min_tokens: 1,
            max_tokens: 50,
            mid_word: false,
            length_penalty: 0.2,
            beam: 10,
            no_repeat_ngram: 3,
            tolerance: 3,
            look_ahead: 3,
            look_ahead_weight: 0.175,
            progress_weight: 1.25,
            likeliest: None,
            top_p: 0.9,
            temperature: 1.0,
            seed: 0,
        }
    }
}

impl DecodeOptions {
    /// Refuses options that are out of range, which can be done before a model is loaded.
    pub fn check(&self) -> Result<(), DecodeError> {
        for (name, count, most) in [
            ("beam", self.beam, WIDEST_BEAM),
            ("results", self.results, MOST_RESULTS),
        ] {
            let expected = format!("from 1 to {most}");
            demand((1..=most).contains(&count), name, &expected, count)?;
        }
        for (name, count) in [
            ("max_tokens", self.max_tokens),
            ("likeliest", self.likeliest.unwrap_or(1)),
        ] {
            demand(count > 0, name, "at least 1", count)?;
        }
        demand(
            self.min_tokens <= self.max_tokens,
            "min_tokens",
            &format!("at most max_tokens ({})", self.max_tokens),
            self.min_tokens,
        )?;
        for (name, weight) in [
            ("length_penalty", self.length_penalty),
            ("look_ahead_weight", self.look_ahead_weight),
            ("progress_weight", self.progress_weight),
        ] {
            let valid = weight.is_finite() && weight >= 0.0;
            demand(valid, name, "a number that is 0 or more", weight)?;
        }
        let valid = self.top_p > 0.0 && self.top_p <= 1.0;
        demand(valid, "top_p", "above 0 and at most 1", self.top_p)?;
        let valid = self.temperature.is_finite() && self.temperature > 0.0;
        demand(valid, "temperature", "a number above 0", self.temperature)
    }
}

fn demand(
    valid: bool,
    name: &'static str,
    expected: &str,
    actual: impl Display,
) -> Result<(), DecodeError> {
    if valid {
        return Ok(());
    }
    Err(DecodeError::BadOption {
        name,
        expected: expected.into(),
        actual: actual.to_string(),
    })
}
