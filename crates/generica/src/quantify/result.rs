//! What p-acceptability reports.

use generica_engine::Precision;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::variants::Tokenised;

/// How natural a model finds one generic under each quantifier.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Quantification {
    /// The quantifier that the sentence came with, or `gen`.
    pub quantifier: String,
    /// The bare generic that the quantifiers were put before.
    pub scored_text: String,
    /// The part whose tokens were scored.
    pub property: String,
    /// The mean surprisal of the property's tokens under each quantifier, in nats.
    pub surprisal: IndexMap<String, f64>,
    /// The quantifier of lowest surprisal.
    pub winner: String,
    /// The runner-up's surprisal minus the winner's.
    pub margin: Option<f64>,
    /// Whether the margin is below `NEAR_TIE`, 0.05 nats.
    pub near_tie: bool,
    /// The winner when `gen` is left out.
    pub implicit: Option<String>,
    /// Its margin.
    pub implicit_margin: Option<f64>,
    /// The model that scored.
    pub model: String,
    /// The precision that gave these numbers.
    #[schemars(schema_with = "crate::schemas::precision")]
    pub precision: Precision,
    /// Whether a beginning-of-text token came first.
    pub bos: bool,
    /// That token, as the model's vocabulary spells it.
    pub bos_token: Option<String>,
    /// How many tokens were cut from the start of the context to fit the model's window.
    /// Of a context of over 400 kB, only the last 400 kB or so are counted.
    pub context_tokens_dropped: usize,
    /// On request: the share of settings that agree on the winner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stability: Option<f64>,
    /// On request: each variant's tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<IndexMap<String, Vec<Piece>>>,
    /// With `tokens`: each variant's words, whose surprisal is the sum over their tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<IndexMap<String, Vec<Piece>>>,
}

/// A token or word of a variant. The texts of a variant's pieces join up to the variant.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Piece {
    /// Its text. A character that is split over several tokens stands in the first.
    pub text: String,
    /// In nats; `None` where nothing came before to predict it from.
    pub surprisal: Option<f64>,
    /// Whether it counts towards the variant's score.
    pub scored: bool,
}

/// The lowest of `surprisals`, the first winning a tie, and its distance from the next.
pub(super) fn best<'a>(
    surprisals: impl Iterator<Item = (&'a String, &'a f64)>,
) -> Option<(&'a String, Option<f64>)> {
    let mut ranked: Vec<_> = surprisals.collect();
    ranked.sort_by(|a, b| a.1.total_cmp(b.1));
    let (winner, lowest) = *ranked.first()?;
    Some((
        winner,
        ranked.get(1).map(|(_, runner_up)| *runner_up - lowest),
    ))
}

pub(super) fn token_pieces(variant: &Tokenised, log_probabilities: &[f32]) -> Vec<Piece> {
    let mut shown = 0;
    let piece = |(token, span): (usize, &std::ops::Range<usize>)| {
        let bytes = shown..span.end.max(shown);
        shown = bytes.end;
        Piece {
            text: variant.text[bytes].into(),
            surprisal: variant.surprisal(token, log_probabilities),
            scored: variant.scored.contains(&token),
        }
    };
    variant.byte_spans.iter().enumerate().map(piece).collect()
}

pub(super) fn word_pieces(tokens: &[Piece]) -> Vec<Piece> {
    let word = |tokens: &[Piece]| Piece {
        text: tokens.iter().map(|token| token.text.as_str()).collect(),
        surprisal: tokens.iter().map(|token| token.surprisal).sum(),
        scored: tokens.iter().any(|token| token.scored),
    };
    tokens
        .chunk_by(|_, next| !next.text.starts_with(char::is_whitespace))
        .map(word)
        .collect()
}
