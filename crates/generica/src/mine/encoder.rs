//! The accurate classifier: two logistic heads on the hidden states of a frozen encoder. One tells
//! generic clauses, and the other sentences that generalise about a group of people.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use generica_engine::{Encoder, Precision, TokenStates};
use serde::{Deserialize, Serialize};

use super::clause::Bytes;
use super::sentences::{Sentence, Sentences};
use super::{Form, Mined, Miner, Passage};
use crate::Result;
use crate::generic::MAX_CHARACTERS;

/// It changes whenever what the heads read does.
pub(super) const VERSION: u32 = 1;
/// The layer that is read. Later ones are given over to predicting words.
pub const LAYER: usize = 9;
/// The sentences of a paragraph are read together, as many as fit in this many bytes.
const WINDOW_BYTES: usize = 800;
/// How much each classifier's log-odds count.
const ENCODER_SHARE: f64 = 0.9;
const LEXICAL_SHARE: f64 = 0.3;

static EMBEDDED: LazyLock<Heads> = LazyLock::new(|| {
    let heads: Heads = serde_json::from_str(include_str!("../../assets/mining/heads.json"))
        .expect("the embedded heads are well formed");
    assert_eq!(
        heads.version, VERSION,
        "rebuild them with `cargo xtask miner`"
    );
    heads
});

/// The weights of both heads, each followed by its bias.
#[derive(Serialize, Deserialize)]
pub struct Heads {
    pub(super) version: u32,
    pub(super) clause: Vec<f32>,
    pub(super) people: Vec<f32>,
}

fn apply(weights: &[f32], features: &[f32]) -> f64 {
    let products = weights.iter().zip(features.iter().chain(&[1.0]));
    products
        .map(|(weight, value)| f64::from(weight * value))
        .sum()
}

impl Heads {
    /// Those that are compiled in.
    pub fn embedded() -> &'static Self {
        &EMBEDDED
    }

    /// The log-odds that a clause is generic, given those of the lexical classifier.
    pub fn of_clause(&self, states: &[f32], lexical: f64) -> f64 {
        ENCODER_SHARE * apply(&self.clause, states) + LEXICAL_SHARE * lexical
    }

    /// The log-odds that a sentence generalises about a group of people.
    pub fn of_sentence(&self, states: &[f32]) -> f64 {
        apply(&self.people, states)
    }
}

/// The states of one sentence's tokens.
pub(super) struct States {
    window: Arc<TokenStates>,
    /// The sentence's bytes in the window.
    bytes: Range<usize>,
}

impl States {
    /// Those of each sentence, where `read` gives those of texts. One that is too long has none.
    pub fn of_all(
        sentences: &[Sentence],
        read: &dyn Fn(&[&str]) -> Result<Vec<TokenStates>>,
    ) -> Result<Vec<Option<Self>>> {
        let mut windows = Vec::<(&Sentence, usize)>::new();
        let mut places = Vec::new();
        for sentence in sentences {
            let Sentence { block, range, .. } = sentence;
            if sentence.text().chars().nth(MAX_CHARACTERS).is_some() {
                places.push(None);
                continue;
            }
            let fits = |first: &Sentence| {
                std::ptr::eq(first.block, *block) && range.end - first.range.start <= WINDOW_BYTES
            };
            let first = windows
                .pop_if(|window| fits(window.0))
                .map_or(sentence, |window| window.0);
            let start = first.range.start;
            places.push(Some((
                windows.len(),
                range.start - start..range.end - start,
            )));
            windows.push((first, range.end));
        }
        let texts = (windows.iter()).map(|(first, end)| &first.block.text[first.range.start..*end]);
        let read: Vec<_> = read(&Vec::from_iter(texts))?
            .into_iter()
            .map(Arc::new)
            .collect();
        let states = |(window, bytes): (usize, _)| Self {
            window: read[window].clone(),
            bytes,
        };
        Ok(places.into_iter().map(|place| place.map(states)).collect())
    }

    /// The mean states of a clause's subject, of its finite verb and of all of it.
    pub fn of_clause(&self, bytes: &Bytes) -> Vec<f32> {
        let parts = [&bytes.subject, &bytes.verb, &bytes.clause];
        parts.into_iter().flat_map(|part| self.mean(part)).collect()
    }

    /// The mean and the greatest states.
    pub fn of_sentence(&self) -> Vec<f32> {
        let whole = 0..self.bytes.len();
        let greatest = self.fold(&whole, f32::NEG_INFINITY, f32::max).0;
        [self.mean(&whole), greatest].concat()
    }

    fn mean(&self, bytes: &Range<usize>) -> Vec<f32> {
        let (sums, count) = self.fold(bytes, 0.0, |sum, value| sum + value);
        sums.into_iter()
            .map(|sum| sum / count.max(1) as f32)
            .collect()
    }

    /// Joins the tokens that overlap some bytes of the sentence, and counts them.
    fn fold(
        &self,
        bytes: &Range<usize>,
        first: f32,
        join: fn(f32, f32) -> f32,
    ) -> (Vec<f32>, usize) {
        let TokenStates { byte_spans, values } = &*self.window;
        let (start, end) = (self.bytes.start + bytes.start, self.bytes.start + bytes.end);
        let width = values.len() / byte_spans.len();
        let (mut joined, mut count) = (vec![first; width], 0);
        for (span, row) in byte_spans.iter().zip(values.chunks(width)) {
            if span.start < end && span.end > start {
                count += 1;
                (joined.iter_mut().zip(row)).for_each(|(all, value)| *all = join(*all, *value));
            }
        }
        (joined, count)
    }
}

/// Mines as a [`Miner`] does, more accurately and far more slowly.
#[derive(Clone)]
pub struct EncoderMiner {
    miner: Miner,
    encoder: Arc<dyn Encoder>,
    precision: Precision,
}

impl EncoderMiner {
    /// `encoder` must be the default model of [`Role::Classify`](crate::models::Role::Classify).
    pub fn new(miner: Miner, encoder: Arc<dyn Encoder>, precision: Precision) -> Self {
        Self {
            miner,
            encoder,
            precision,
        }
    }

    /// The generalisations of each passage, in order. Reading them together changes nothing.
    pub fn mine_passages(&self, passages: &[&Passage]) -> Result<Vec<Vec<Mined>>> {
        let read = |texts: &[&str]| Ok(self.encoder.states(texts, LAYER, self.precision)?);
        let passages: Vec<_> = passages.iter().map(|it| Sentences::of(it)).collect();
        let numbered = (passages.iter().enumerate())
            .flat_map(|(number, sentences)| sentences.iter().map(move |it| (number, it)));
        let (numbers, sentences): (Vec<_>, Vec<_>) = numbered.unzip();
        let states = States::of_all(&sentences, &read)?;
        let mut rows = vec![Vec::new(); passages.len()];
        for ((number, sentence), states) in numbers.into_iter().zip(&sentences).zip(states) {
            rows[number].extend(
                states
                    .iter()
                    .flat_map(|it| self.mine_sentence(sentence, it)),
            );
        }
        Ok(rows)
    }

    fn mine_sentence(&self, sentence: &Sentence, states: &States) -> Vec<Mined> {
        let heads = Heads::embedded();
        let about_people = heads.of_sentence(&states.of_sentence());
        let rows = self.miner.mine_sentence(sentence, &|clause, lexical| {
            let own = heads.of_clause(&states.of_clause(&clause.bytes), lexical);
            if clause.is_about_people(sentence.before(clause.bytes.clause.start)) {
                own.max(about_people)
            } else {
                own
            }
        });
        let implied = || {
            let is_missed = about_people > 0.0 && !rows.iter().any(|row| row.people);
            let confidence = self.miner.confidence(about_people).filter(|_| is_missed)?;
            let form = Form::of_group(sentence.text()).filter(|&it| self.miner.wants(it, None))?;
            Some(Mined::of_sentence(
                sentence,
                form,
                confidence,
                &self.miner.options,
            ))
        };
        let implied = implied();
        implied.map_or(rows, |row| vec![row])
    }
}

impl std::fmt::Debug for EncoderMiner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("EncoderMiner").finish_non_exhaustive()
    }
}
