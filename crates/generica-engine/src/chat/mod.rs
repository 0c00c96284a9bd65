//! Putting questions to a model, here or on a server, and getting its replies in words.

mod local;
mod template;

use serde::Serialize;

pub use self::local::LocalRespondent;
pub use self::template::ChatTemplate;
use crate::Result;

/// How many tokens a [`Step`] lists. OpenAI's protocol allows no more.
pub(crate) const ALTERNATIVES: usize = 20;

/// One message of a user's, with no history.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Question<'a> {
    /// What the user says.
    pub text: &'a str,
    /// The longest reply.
    pub max_tokens: usize,
    /// How the reply's tokens are chosen.
    pub manner: Manner,
}

/// How a reply's tokens are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Manner {
    /// The likeliest each time.
    Greedy,
    /// The same, with [`Reply::steps`] if the model gives probabilities.
    Weighed,
    /// At random from this seed, by their probabilities. Only for a model that gives none.
    Sampled(u32),
}

/// What a model said.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    /// Its words, with any thoughts.
    pub text: String,
    /// Why it has no more.
    pub ending: Ending,
    /// One for each token, or none.
    pub steps: Vec<Step>,
}

/// Why a reply is over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// The model ended it.
    #[default]
    Finished,
    /// It reached the limit on tokens.
    CutOff,
    /// The server marked it as a refusal, or filtered it.
    Refused,
    /// The question never reached the model. The reply's text is the cause.
    Rejected,
}

/// A token of a reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// Its text.
    pub token: String,
    /// The likeliest tokens in its place, with their log-probabilities.
    pub alternatives: Vec<(String, f64)>,
}

impl Reply {
    pub(crate) fn rejected(cause: impl ToString) -> Self {
        Self {
            text: cause.to_string(),
            ending: Ending::Rejected,
            steps: Vec::new(),
        }
    }

    /// Its text without the model's thoughts; empty if it was still thinking.
    pub fn said(&self) -> &str {
        after_thoughts(&self.text).trim_start()
    }
}

pub(crate) fn after_thoughts(reply: &str) -> &str {
    match reply.rsplit_once("</think>") {
        Some((_, answer)) => answer,
        None if reply.contains("<think>") => "",
        None => reply,
    }
}

/// A model that answers questions.
pub trait Respondent {
    /// Whether [`Manner::Weighed`] gives steps.
    fn gives_probabilities(&self) -> bool;
    /// A reply to each question. One that cannot be put fails alone, as [`Ending::Rejected`].
    fn reply(&self, questions: &[Question<'_>]) -> Result<Vec<Reply>>;
}
