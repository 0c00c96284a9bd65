//! Turns a sentence into one token sequence for each quantifier.

use std::ops::Range;

use generica_engine::{Continuation, LanguageModel};

use super::context::Context;
use super::{GENERIC, QuantifyOptions, Span};
use crate::generic::{Bare, Variant};
use crate::outcome::Refusal;

/// The choices that a robust winner should survive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Setting {
    pub bos: bool,
    pub lower_case: bool,
    pub punctuation: Punctuation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Punctuation {
    Dropped,
    AsWritten,
    /// As written, or a period where there was none.
    Ensured,
}

impl Setting {
    pub fn every() -> impl Iterator<Item = Self> {
        (0..8).map(|bits| Self {
            bos: bits & 1 == 0,
            lower_case: bits & 2 != 0,
            punctuation: if bits & 4 == 0 {
                Punctuation::Dropped
            } else {
                Punctuation::Ensured
            },
        })
    }

    pub fn variant(self, bare: &Bare, quantifier: &str) -> Variant {
        let build = |keep| {
            bare.variant(
                Some(quantifier).filter(|&name| name != GENERIC),
                self.lower_case,
                keep,
            )
        };
        let mut variant = build(self.punctuation != Punctuation::Dropped);
        if self.punctuation == Punctuation::Ensured && variant.text == build(false).text {
            variant.property.end += usize::from(variant.property.end == variant.text.len());
            variant.text.push('.');
        }
        variant
    }
}

/// One variant, ready for the model.
pub(super) struct Tokenised {
    pub text: String,
    pub continuation: Continuation,
    /// Where the variant's tokens start in the continuation.
    first_token: usize,
    /// Each of the variant's tokens, as bytes of `text`.
    pub byte_spans: Vec<Range<usize>>,
    /// Those of the variant's tokens that make up its score.
    pub scored: Range<usize>,
}

impl Tokenised {
    /// The surprisal of the variant's `token`, if it was scored.
    pub fn surprisal(&self, token: usize, log_probabilities: &[f32]) -> Option<f64> {
        let index = (self.first_token + token).checked_sub(self.continuation.first_scored)?;
        log_probabilities.get(index).map(|&value| -f64::from(value))
    }

    pub fn mean_surprisal(&self, log_probabilities: &[f32]) -> f64 {
        let total: f64 = self
            .scored
            .clone()
            .filter_map(|token| self.surprisal(token, log_probabilities))
            .sum();
        total / self.scored.len() as f64
    }
}

/// The variants of one sentence under one setting.
pub(super) struct Variants {
    pub each: Vec<Tokenised>,
    pub context_tokens_dropped: usize,
}

/// Tokenises every variant together with its context, as one string. With `whole`, every token of
/// the variant is sent for scoring, and not just those that count.
pub(super) fn tokenise(
    model: &dyn LanguageModel,
    bare: &Bare,
    context: Option<Context<'_>>,
    setting: Setting,
    options: &QuantifyOptions,
    whole: bool,
) -> Result<Variants, Refusal> {
    let tokenizer = model.tokenizer();
    let window = model.info().window;
    let lead = context
        .map(|context| format!("{} ", context.ending))
        .unwrap_or_default();
    let bos = Vec::from_iter(setting.bos.then(|| tokenizer.bos()));

    let mut encoded = Vec::new();
    for quantifier in &options.quantifiers {
        let variant = setting.variant(bare, quantifier);
        let encoding = tokenizer
            .encode(&format!("{lead}{}", variant.text))
            .map_err(Refusal::error)?;
        let context_tokens = encoding
            .byte_spans
            .iter()
            .take_while(|span| span.end <= lead.len())
            .count();
        let needed = bos.len() + encoding.tokens.len() - context_tokens;
        if needed > window {
            return Err(Refusal::error(format!(
                "the sentence takes {needed} tokens, but the model's window holds {window}"
            )));
        }
        encoded.push((variant, encoding, context_tokens));
    }
    // Every variant loses the same tokens, or they would not be comparable.
    let longest = encoded
        .iter()
        .map(|(_, encoding, _)| bos.len() + encoding.tokens.len())
        .max();
    let dropped = longest.unwrap_or_default().saturating_sub(window);

    let mut each = Vec::new();
    for (variant, encoding, context_tokens) in encoded {
        let dropped = dropped.min(context_tokens);
        let first_token = bos.len() + context_tokens - dropped;
        let in_variant =
            |span: &Range<usize>| span.start.saturating_sub(lead.len())..span.end - lead.len();
        let byte_spans: Vec<_> = encoding.byte_spans[context_tokens..]
            .iter()
            .map(in_variant)
            .collect();
        // Nothing predicts the very first token.
        let first_predictable = usize::from(first_token == 0);
        let scored = scored_tokens(&variant, &byte_spans, first_predictable, options);
        if scored.is_empty() {
            return Err(Refusal::error(
                "the property has no token that can be scored",
            ));
        }
        let sent = if whole {
            first_predictable..byte_spans.len()
        } else {
            scored.clone()
        };
        let continuation = Continuation {
            tokens: [&bos, &encoding.tokens[dropped..context_tokens + sent.end]].concat(),
            first_scored: first_token + sent.start,
        };
        each.push(Tokenised {
            text: variant.text,
            continuation,
            first_token,
            byte_spans,
            scored,
        });
    }
    Ok(Variants {
        each,
        context_tokens_dropped: dropped + context.map_or(0, |it| it.tokens_before),
    })
}

/// A token belongs to the property if it overlaps it at all, so one that straddles the edge counts.
fn scored_tokens(
    variant: &Variant,
    byte_spans: &[Range<usize>],
    first_predictable: usize,
    options: &QuantifyOptions,
) -> Range<usize> {
    let first = byte_spans
        .iter()
        .take_while(|span| span.end <= variant.property.start)
        .count();
    let overlapping = byte_spans
        .iter()
        .take_while(|span| span.start < variant.property.end)
        .count();
    let limit = options
        .max_property_tokens
        .map(|most| first.saturating_add(most.get()));
    match options.span {
        Span::Property => {
            first.max(first_predictable)..limit.map_or(overlapping, |limit| limit.min(overlapping))
        }
        Span::Sentence => {
            first_predictable..limit.map_or(byte_spans.len(), |limit| limit.min(byte_spans.len()))
        }
    }
}
