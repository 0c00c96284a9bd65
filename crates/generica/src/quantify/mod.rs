//! p-acceptability (Cilleruelo, Allaway, Haddow and Birch 2025): which quantifier makes a generic's
//! property least surprising to a language model.

mod context;
mod options;
mod result;
#[cfg(test)]
mod tests;
mod variants;

use std::sync::Arc;

use generica_engine::{LanguageModel, Precision};
use indexmap::IndexMap;

use self::context::Context;
pub use self::options::{Case, FinalPunctuation, GENERIC, QuantifyOptions, Span, Split};
pub use self::result::{Piece, Quantification};
use self::result::{best, token_pieces, word_pieces};
use self::variants::{Punctuation, Setting, Variants, tokenise};
use crate::generic::{Bare, Generic};
use crate::outcome::Refusal;
use crate::{Outcome, Recipe, Result, Sentence};

/// What to tell a person who is shown a winner.
pub const CAVEAT: &str = "The winner is the wording that the model finds most natural: it measures the model, not the world.";

/// A margin below this many nats is flagged: a change of case or punctuation often moves it by more.
pub const NEAR_TIE: f64 = 0.05;
/// Under fast precision, a one-token property with a margin below this is scored again exactly.
/// Rounding errors average out over more tokens, so the bar falls with the root of their number.
const RESCORE_BELOW: f64 = 0.01;

/// Finds the p-acceptable quantifier of sentences.
pub struct Quantifier {
    model: Arc<dyn LanguageModel>,
    options: QuantifyOptions,
    precision: Precision,
}

/// A sentence, ready to be scored.
struct Prepared {
    bare: Bare,
    /// Whether the start of its context was too far back to be counted.
    has_unread_context: bool,
    /// The variants under the chosen setting, then under each setting that stability tries.
    settings: Vec<Variants>,
}

impl Quantifier {
    /// Fails if the options make no sense.
    pub fn new(
        model: Arc<dyn LanguageModel>,
        options: &QuantifyOptions,
        recipe: Recipe,
        precision: Precision,
    ) -> Result<Self> {
        Ok(Self {
            model,
            options: options.resolve(recipe)?,
            precision: precision.for_scores(),
        })
    }

    /// The model that scores.
    pub fn model(&self) -> &generica_engine::ModelInfo {
        self.model.info()
    }

    /// One outcome for each sentence. They are scored together, which is faster and changes no score.
    pub fn quantify(&self, sentences: &[Sentence]) -> Result<Vec<Outcome<Quantification>>> {
        let prepared: Vec<_> = sentences
            .iter()
            .map(|sentence| self.prepare(sentence))
            .collect();
        let ready: Vec<_> = prepared.iter().flatten().collect();
        let mut answers = self.score(&ready, self.precision)?;

        let is_doubtful = |&index: &usize| {
            let answer = &answers[index];
            let tokens = ready[index].settings[0].each[0].scored.len();
            let bar = RESCORE_BELOW / (tokens as f64).sqrt();
            let mut margins = [answer.margin, answer.implicit_margin]
                .into_iter()
                .flatten();
            answer.precision == Precision::Fast && margins.any(|margin| margin < bar)
        };
        let doubtful: Vec<_> = (0..answers.len()).filter(is_doubtful).collect();
        let rescored = self.score(
            &doubtful
                .iter()
                .map(|&index| ready[index])
                .collect::<Vec<_>>(),
            Precision::Exact,
        )?;
        for (index, answer) in doubtful.into_iter().zip(rescored) {
            answers[index] = answer;
        }

        let mut answers = answers.into_iter();
        let outcome = |prepared: Result<Prepared, Refusal>| match prepared {
            Ok(prepared) => answers
                .next()
                .map(|answer| Outcome::ok(answer, prepared.notes())),
            Err(refusal) => Some(refusal.into()),
        };
        Ok(prepared.into_iter().filter_map(outcome).collect())
    }

    fn setting(&self) -> Setting {
        let scored = self.options.final_punctuation == Some(FinalPunctuation::Score);
        Setting {
            bos: !self.options.no_bos,
            lower_case: self.options.case == Some(Case::Lower),
            punctuation: if scored {
                Punctuation::AsWritten
            } else {
                Punctuation::Dropped
            },
        }
    }

    fn prepare(&self, sentence: &Sentence) -> Result<Prepared, Refusal> {
        let parse = || Generic::parse(&sentence.text);
        let bare = match (&sentence.property, self.options.split) {
            (Some(property), _) => Bare::around(&sentence.text, property)?,
            (None, Some(Split::FirstVerb)) => parse()
                .and_then(|generic| generic.bare_first_verb())
                .map_err(Refusal::skipped)?,
            (None, _) => parse()
                .and_then(|generic| generic.bare())
                .map_err(Refusal::skipped)?,
        };
        let context = sentence
            .context
            .as_deref()
            .filter(|context| !context.trim().is_empty())
            .map(generica_english::spelling::without_ligatures);
        let window = self.model.info().window;
        let context = (context.as_deref())
            .map(|text| Context::within(window, text, self.model.tokenizer()))
            .transpose()
            .map_err(Refusal::error)?;
        let variants =
            |setting, whole| tokenise(&*self.model, &bare, context, setting, &self.options, whole);
        let mut settings = vec![variants(self.setting(), self.options.tokens)?];
        if self.options.stability {
            // A setting that cannot be scored, say for lack of a BOS, has no vote.
            settings.extend(Setting::every().flat_map(|setting| variants(setting, false)));
        }
        Ok(Prepared {
            bare,
            has_unread_context: context.is_some_and(|it| it.has_unread),
            settings,
        })
    }

    fn score(&self, sentences: &[&Prepared], precision: Precision) -> Result<Vec<Quantification>> {
        let variants = sentences
            .iter()
            .flat_map(|sentence| &sentence.settings)
            .flat_map(|variants| &variants.each);
        let mut session = self.model.session(precision);
        let scores = session.score(
            &variants
                .map(|variant| variant.continuation.clone())
                .collect::<Vec<_>>(),
        )?;
        let mut scores = scores.chunks(self.options.quantifiers.len());
        let conclude = |sentence: &&Prepared| {
            let scores: Vec<_> = scores.by_ref().take(sentence.settings.len()).collect();
            self.conclude(sentence, &scores, session.precision())
        };
        Ok(sentences.iter().map(conclude).collect())
    }

    /// `scores` holds log-probabilities by setting, quantifier and token.
    fn conclude(
        &self,
        sentence: &Prepared,
        scores: &[&[Vec<f32>]],
        precision: Precision,
    ) -> Quantification {
        let names = || self.options.quantifiers.iter().cloned();
        let scored_variants =
            |setting: usize| sentence.settings[setting].each.iter().zip(scores[setting]);
        let surprisals = |setting| -> IndexMap<_, _> {
            names()
                .zip(
                    scored_variants(setting)
                        .map(|(variant, scores)| variant.mean_surprisal(scores)),
                )
                .collect()
        };
        let surprisal = surprisals(0);
        let (winner, margin) = best(surprisal.iter()).expect("there is at least one quantifier");
        let implicit = best(surprisal.iter().filter(|(name, _)| *name != GENERIC));

        let agrees = |&setting: &usize| {
            best(surprisals(setting).iter()).is_some_and(|(other, _)| other == winner)
        };
        let others = 1..scores.len();
        let stability = (!others.is_empty())
            .then(|| others.clone().filter(agrees).count() as f64 / others.len() as f64);
        let tokens: Option<IndexMap<_, _>> = self.options.tokens.then(|| {
            names()
                .zip(scored_variants(0).map(|(variant, scores)| token_pieces(variant, scores)))
                .collect()
        });
        let tokenizer = self.model.tokenizer();
        Quantification {
            quantifier: sentence.bare.quantifier().into(),
            scored_text: self.setting().variant(&sentence.bare, GENERIC).text,
            property: sentence.bare.property().into(),
            winner: winner.clone(),
            margin,
            near_tie: margin.is_some_and(|margin| margin < NEAR_TIE),
            implicit: implicit.map(|(name, _)| name.clone()),
            implicit_margin: implicit.and_then(|(_, margin)| margin),
            model: self.model.info().name.clone(),
            precision,
            bos: !self.options.no_bos,
            bos_token: (tokenizer.piece(tokenizer.bos())).filter(|_| !self.options.no_bos),
            context_tokens_dropped: sentence.settings[0].context_tokens_dropped,
            stability,
            words: tokens.as_ref().map(|tokens| {
                tokens
                    .iter()
                    .map(|(name, tokens)| (name.clone(), word_pieces(tokens)))
                    .collect()
            }),
            tokens,
            surprisal,
        }
    }
}

impl Prepared {
    fn notes(&self) -> Vec<String> {
        let mut notes: Vec<_> = self.bare.notes().iter().map(ToString::to_string).collect();
        if let dropped @ 1.. = self.settings[0].context_tokens_dropped {
            let which = if self.has_unread_context {
                "more than"
            } else {
                "the first"
            };
            notes.push(format!(
                "{which} {dropped} tokens of the context did not fit the model's window"
            ));
        }
        notes
    }
}
