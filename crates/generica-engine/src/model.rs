//! What algorithms see of a causal language model.

use std::ops::Range;

use crate::{EngineError, Result};

/// An index into a model's vocabulary.
pub type Token = u32;

/// Identity and limits of a loaded model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelInfo {
    /// The Hub id or folder that the model came from, or `NAME at URL` for one on a server.
    pub name: String,
    /// The Hub commit, when known.
    pub revision: Option<String>,
    /// The most tokens that one sequence may hold.
    pub window: usize,
    /// The number of tokens that the model can predict.
    pub vocabulary: usize,
}

impl ModelInfo {
    /// Refuses a sequence that the model cannot read.
    pub(crate) fn check_sequence(&self, tokens: &[Token]) -> Result<()> {
        if tokens.is_empty() {
            return Err(EngineError::BadRequest(
                "a prediction needs at least one token before it".into(),
            ));
        }
        if tokens.len() > self.window {
            return Err(EngineError::TooLong {
                tokens: tokens.len(),
                window: self.window,
            });
        }
        self.check_tokens(tokens)
    }

    pub(crate) fn check_tokens(&self, tokens: &[Token]) -> Result<()> {
        match tokens
            .iter()
            .find(|&&token| token as usize >= self.vocabulary)
        {
            Some(token) => Err(EngineError::BadRequest(format!(
                "token {token} is outside the {} tokens of {}; its tokenizer and weights may not belong together",
                self.vocabulary, self.name
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn check_finite(&self, values: impl IntoIterator<Item = f32>) -> Result<()> {
        if values.into_iter().all(f32::is_finite) {
            Ok(())
        } else {
            Err(EngineError::NotFinite {
                model: self.name.clone(),
            })
        }
    }

    pub(crate) fn check_prediction(&self, prediction: &Prediction, top: usize) -> Result<()> {
        // NaN logits never enter the top list, so they show as a short one.
        let missing = (prediction.top.len() < top.min(self.vocabulary)).then_some(f32::NAN);
        self.check_finite(
            prediction
                .chosen
                .iter()
                .copied()
                .chain(prediction.top.iter().map(|each| each.1))
                .chain(missing),
        )
    }
}

/// How matrix products are computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Precision {
    /// 32-bit floats throughout.
    #[default]
    Exact,
    /// Products of 16-bit integers with exact sums, where the CPU has them.
    Fast,
    /// Whatever a server computes in, often bf16. Only ever reported: asking for it gives exact.
    Server,
    /// Products of 8-bit integers, where the CPU has them. They serve proposals and probes, and are
    /// too coarse for [scores](Self::for_scores).
    Int8,
    /// Never reported: a workbench takes `Int8` where that is known to do no harm. Otherwise exact.
    Auto,
}

impl Precision {
    /// What takes its place where a model's own numbers are the result.
    #[must_use]
    pub fn for_scores(self) -> Self {
        match self {
            Self::Int8 | Self::Auto => Self::Exact,
            fine => fine,
        }
    }

    /// `chosen`, if the choice was left open.
    #[must_use]
    pub fn or(self, chosen: Self) -> Self {
        if self == Self::Auto { chosen } else { self }
    }
}

impl std::str::FromStr for Precision {
    type Err = EngineError;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "exact" => Ok(Self::Exact),
            "fast" => Ok(Self::Fast),
            "int8" => Ok(Self::Int8),
            "auto" => Ok(Self::Auto),
            _ => Err(EngineError::BadRequest(
                "the precisions are auto, exact, fast and int8".into(),
            )),
        }
    }
}

/// A text as tokens.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Encoding {
    /// The tokens, with no special token added.
    pub tokens: Vec<Token>,
    /// Each token's bytes in the text. The pieces of a split character all span that character.
    pub byte_spans: Vec<Range<usize>>,
}

/// Turns text into tokens and back.
pub trait Tokenizer: Send + Sync {
    /// Tokenises `text` as plain text: the name of a special token is not that token.
    fn encode(&self, text: &str) -> Result<Encoding>;
    /// The text of `tokens`, without special tokens. An unfinished character becomes U+FFFD.
    fn decode(&self, tokens: &[Token]) -> Result<String>;
    /// How the vocabulary spells `token`, such as `<s>`, if that is known.
    fn piece(&self, _token: Token) -> Option<String> {
        None
    }
    /// The token that starts a text; the end-of-text token for a model that has no other.
    fn bos(&self) -> Token;
    /// The end-of-text token.
    fn eos(&self) -> Token;
}

/// A question about the token that follows `prefix`.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// Everything that the model sees, BOS included. Never empty.
    pub prefix: &'a [Token],
    /// Tokens whose log-probabilities are wanted.
    pub chosen: &'a [Token],
    /// How many of the likeliest tokens are wanted.
    pub top: usize,
}

/// The answer to a [`Query`], in natural logarithms.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prediction {
    /// One log-probability for each chosen token.
    pub chosen: Vec<f32>,
    /// The likeliest tokens, best first; the lower id wins a tie.
    pub top: Vec<(Token, f32)>,
}

/// A sequence whose tokens from `first_scored` on are to be scored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Continuation {
    /// The whole sequence, BOS included.
    pub tokens: Vec<Token>,
    /// At least 1, since nothing predicts the first token.
    pub first_scored: usize,
}

impl Continuation {
    pub(crate) fn check(&self) -> Result<()> {
        if (1..self.tokens.len()).contains(&self.first_scored) {
            Ok(())
        } else {
            Err(EngineError::BadRequest("there is no token to score".into()))
        }
    }
}

/// A causal language model.
pub trait LanguageModel: Send + Sync {
    /// Its identity and limits.
    fn info(&self) -> &ModelInfo;
    /// Its tokenizer.
    fn tokenizer(&self) -> &dyn Tokenizer;
    /// Starts a series of requests that share their prefixes.
    fn session(&self, precision: Precision) -> Box<dyn Session + '_>;
}

/// A series of requests to one model. Work on a prefix that several share is done once, and an
/// answer never depends on what else was asked.
pub trait Session: Send {
    /// Answers `queries` and remembers their prefixes, so that extending one costs one token.
    fn predict(&mut self, queries: &[Query<'_>]) -> Result<Vec<Prediction>>;

    /// Like [`Session::predict`], but remembers nothing new.
    fn peek(&mut self, queries: &[Query<'_>]) -> Result<Vec<Prediction>> {
        self.predict(queries)
    }

    /// Allows everything but `prefixes` to be forgotten, to bound memory.
    fn retain(&mut self, _prefixes: &[&[Token]]) {}

    /// The precision in use, which is exact where the CPU has nothing faster.
    fn precision(&self) -> Precision {
        Precision::Exact
    }

    /// For each prefix, its last token's hidden states after each of `layers`, which ascend, end to end.
    fn hidden_states(
        &mut self,
        _prefixes: &[&[Token]],
        _layers: &[usize],
    ) -> Result<Vec<Vec<f32>>> {
        Err(EngineError::BadRequest(
            "this model does not expose hidden states".into(),
        ))
    }

    /// Remembers `prefix`, which is the fixed start of a prompt. Its states may be kept on disk, so
    /// it must hold no text of a user's.
    fn prepare(&mut self, prefix: &[Token]) -> Result<()> {
        let query = Query {
            prefix,
            chosen: &[],
            top: 0,
        };
        self.predict(&[query]).map(drop)
    }

    /// As [`Session::prepare`], only as far up as `layers` reach, for hidden states behind it. Work at
    /// any other depth may make the session forget it.
    fn prepare_states(&mut self, _prefix: &[Token], _layers: &[usize]) -> Result<()> {
        Ok(())
    }

    /// The log-probability of each scored token of each continuation. Remembers nothing new.
    fn score(&mut self, continuations: &[Continuation]) -> Result<Vec<Vec<f32>>> {
        let scored = |each: &Continuation| each.first_scored..each.tokens.len();
        let mut queries = Vec::new();
        for each in continuations {
            each.check()?;
            queries.extend(scored(each).map(|index| Query {
                prefix: &each.tokens[..index],
                chosen: &each.tokens[index..=index],
                top: 0,
            }));
        }
        let mut answers = self
            .peek(&queries)?
            .into_iter()
            .flat_map(|answer| answer.chosen);
        Ok(continuations
            .iter()
            .map(|each| answers.by_ref().take(scored(each).len()).collect())
            .collect())
    }
}
