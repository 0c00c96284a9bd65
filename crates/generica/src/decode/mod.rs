//! Text generation: NeuroLogic A*esque, beam search and top-p sampling.
//!
//! Whether a word has occurred is decided on the decoded text, never on tokens, since one word has
//! many tokenisations and one token begins many words. Tokens only suggest where to search.
//! Each prompt is a task that asks the model questions, so that many prompts can share its calls.

mod ending;
mod guide;
mod hypothesis;
mod lockstep;
mod look_ahead;
mod matcher;
mod options;
mod pool;
mod sample;
mod search;
mod seating;
mod speller;
#[cfg(test)]
mod tests;

use generica_engine::{EngineError, LanguageModel, Precision};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use ending::Ending;
pub use options::{DecodeOptions, Strategy};

use hypothesis::Problem;
use lockstep::Decoding;
use sample::Sampler;
use search::Search;
use speller::Speller;

/// Words and phrases that generated text must have or lack, as whole words in any letter case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Constraints {
    /// Clauses, each of which is met by any one of its alternatives.
    pub require: Vec<Vec<String>>,
    /// What must not occur.
    pub ban: Vec<String>,
}

/// A text that continues a prompt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Completion {
    /// What follows the prompt, with the space between them: prompt + text is the whole.
    pub text: String,
    /// Its log-probability, over the number of tokens (prompt included) to the length penalty.
    pub score: f64,
    /// The required clauses that it does not meet.
    pub unmet: Vec<Vec<String>>,
    /// Whether it reached its ending, and was not cut off.
    pub finished: bool,
}

/// Why text could not be generated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// An option is out of range.
    #[error("{name} must be {expected}, not {actual}")]
    BadOption {
        /// The field of [`DecodeOptions`].
        name: &'static str,
        /// The values that it may take.
        expected: String,
        /// The value that it has.
        actual: String,
    },
    /// The constraints are malformed, have an empty clause or phrase, or have too many clauses.
    #[error("{0}")]
    BadConstraints(String),
    /// The prompt leaves no room to generate.
    #[error(
        "the prompt has {tokens} tokens, which leaves no room for {wanted} more in the model's window of {window}"
    )]
    PromptTooLong {
        /// The prompt's length, with the token that starts a text.
        tokens: usize,
        /// The fewest tokens that a finished text needs.
        wanted: usize,
        /// The most that the model can see.
        window: usize,
    },
    /// The model or its tokenizer failed.
    #[error(transparent)]
    Engine(#[from] EngineError),
}

/// Continues each prompt under its constraints, and returns its distinct completions, best first.
///
/// The prompts share the model's calls, and each gets the same result as it would alone. A bad
/// prompt has an error in its own place; bad options or a failing model end the whole call.
pub fn complete(
    model: &dyn LanguageModel,
    precision: Precision,
    prompts: &[(impl AsRef<str>, Constraints)],
    options: &DecodeOptions,
) -> Result<Vec<Result<Vec<Completion>, DecodeError>>, DecodeError> {
    options.check()?;
    let speller = Speller::new(model.tokenizer());
    let mut tasks = prompts.iter().map(|(prompt, constraints)| {
        let problem = Problem::new(model, &speller, prompt.as_ref(), constraints, options)?;
        Ok(match options.strategy {
            Strategy::Sample => Box::new(Sampler::new(problem)) as Box<dyn Decoding>,
            Strategy::Neurologic | Strategy::Beam => Box::new(Search::new(problem)),
        })
    });
    lockstep::run(model.session(precision).as_mut(), &mut tasks)
}
