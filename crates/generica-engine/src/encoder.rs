//! Bidirectional encoders: classification, pooled features and masked-LM infill.

use std::ops::Range;
use std::path::Path;

use crate::arch::layers::Loader;
use crate::arch::roberta::{ClassifierHead, MaskedLmHead, Roberta, RobertaConfig};
use crate::backend::{Pass, ROW_BUDGET, Sight};
use crate::checkpoint::{Checkpoint, MappedFiles};
use crate::config::Config;
use crate::cpu::Asked;
use crate::hub::ModelFiles;
use crate::inference::Inference;
use crate::tokenizer::FileTokenizer;
use crate::{EngineError, ModelInfo, Precision, Result, Runtime, Token, Tokenizer};

/// What to compute for each sequence.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reading {
    /// Whether to run the classification head.
    pub classify: bool,
    /// Average the tokens' hidden states after this many layers, which must be fewer than all.
    pub pool_layer: Option<usize>,
    /// How to multiply.
    pub precision: Precision,
}

/// What an encoder made of one sequence. A part that was not asked for is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Encoded {
    /// The probability of each of [`Encoder::labels`].
    pub probabilities: Vec<f32>,
    /// The mean hidden state, special tokens included.
    pub pooled: Vec<f32>,
}

/// The hidden state of each token of a text, special tokens apart.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TokenStates {
    /// Each token's bytes in the text.
    pub byte_spans: Vec<Range<usize>>,
    /// A row for each token.
    pub values: Vec<f32>,
}

/// A bidirectional encoder.
pub trait Encoder: Send + Sync {
    /// Its identity and limits.
    fn info(&self) -> &ModelInfo;
    /// How many layers it has.
    fn layers(&self) -> usize;
    /// The classes of its classification head, in lower case; none if it has no such head.
    fn labels(&self) -> &[String];
    /// The tokens of one text or a pair, special tokens included. Fails if they exceed the window.
    fn sequence(&self, first: &str, second: Option<&str>) -> Result<Vec<Token>>;
    /// Encodes the results of [`Encoder::sequence`].
    fn encode(&self, sequences: &[Vec<Token>], reading: Reading) -> Result<Vec<Encoded>>;
    /// The states of each text after `layer` layers. One that exceeds the window is read in parts.
    fn states(
        &self,
        texts: &[&str],
        layer: usize,
        precision: Precision,
    ) -> Result<Vec<TokenStates>>;
    /// For each text before and after a one-token gap, the `top` likeliest fillers, best first, with
    /// their log-probabilities. A filler that starts a word starts with a space.
    fn fill(&self, gaps: &[(&str, &str)], top: usize) -> Result<Vec<Vec<(String, f32)>>>;
}

/// RoBERTa, read from safetensors, with whichever heads its checkpoint has.
pub struct RobertaEncoder(Box<dyn Encoder>);

struct Loaded<B: Inference> {
    info: ModelInfo,
    tokenizer: FileTokenizer,
    body: Roberta<B>,
    weight_files: MappedFiles,
    layers: usize,
    labels: Vec<String>,
    classifier: Option<ClassifierHead<B>>,
    masked_lm: Option<MaskedLmHead<B>>,
    backend: B,
    runtime: Runtime,
}

pub(crate) fn labels(config: &Config) -> Result<Vec<String>> {
    let Some(names) = config.get("id2label").and_then(|names| names.as_object()) else {
        return Ok(vec!["label_0".into(), "label_1".into()]);
    };
    let name = |id: usize| names.get(&id.to_string())?.as_str().map(str::to_lowercase);
    let labels: Option<Vec<_>> = (0..names.len().max(1)).map(name).collect();
    labels.ok_or_else(|| config.bad("id2label does not name the labels from 0 on"))
}

/// `<s> first </s>`, or `<s> first </s></s> second </s>`.
pub(crate) fn roberta_sequence(
    tokenizer: &dyn Tokenizer,
    first: &str,
    second: Option<&str>,
) -> Result<Vec<Token>> {
    let mut tokens = vec![tokenizer.bos()];
    tokens.extend(tokenizer.encode(first)?.tokens);
    if let Some(second) = second {
        tokens.extend([tokenizer.eos(); 2]);
        tokens.extend(tokenizer.encode(second)?.tokens);
    }
    tokens.push(tokenizer.eos());
    Ok(tokens)
}

/// A pass in which each sequence sees itself, and one row of each is wanted: the first, by default.
pub(crate) fn segment_pass(sequences: &[Vec<Token>], layers: usize) -> Pass {
    let mut starts = vec![0];
    for sequence in sequences {
        starts.push(starts[starts.len() - 1] + sequence.len());
    }
    Pass {
        tokens: sequences.concat(),
        positions: sequences
            .iter()
            .flat_map(|sequence| 0..sequence.len() as u32)
            .collect(),
        wanted: starts[..sequences.len()].to_vec(),
        sight: Sight::Segments(starts),
        layers,
    }
}

/// Consecutive runs of `sequences` that each fill about one pass.
pub(crate) fn batches(mut sequences: &[Vec<Token>]) -> impl Iterator<Item = &[Vec<Token>]> {
    std::iter::from_fn(move || {
        let mut rows = 0;
        let fits = |sequence: &&Vec<Token>| {
            rows += sequence.len();
            rows <= ROW_BUDGET
        };
        let count = sequences.iter().take_while(fits).count().max(1);
        sequences.split_off(..count)
    })
}

fn softmax(logits: &[f32]) -> Vec<f32> {
    let greatest = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let total: f32 = logits.iter().map(|logit| (logit - greatest).exp()).sum();
    logits
        .iter()
        .map(|logit| (logit - greatest).exp() / total)
        .collect()
}

/// The rows of each sequence, where `values` has one for each of their tokens.
fn by_sequence<'a>(
    mut values: &'a [f32],
    sequences: &'a [Vec<Token>],
) -> impl Iterator<Item = std::slice::Chunks<'a, f32>> {
    let width = values.len() / sequences.iter().map(Vec::len).sum::<usize>();
    (sequences.iter())
        .filter_map(move |tokens| Some(values.split_off(..tokens.len() * width)?.chunks(width)))
}

fn mean(rows: std::slice::Chunks<f32>) -> Vec<f32> {
    let count = rows.len() as f32;
    let mut mean = Vec::new();
    for row in rows {
        mean.resize(row.len(), 0.0);
        for (mean, value) in mean.iter_mut().zip(row) {
            *mean += value / count;
        }
    }
    mean
}

impl RobertaEncoder {
    /// Refuses, from its `config.json` alone, a model that [`Self::load`] could not run.
    pub fn check(name: &str, config: &Path) -> Result<()> {
        RobertaConfig::new(&Config::read(name, config)?).map(drop)
    }

    /// Maps the model's weights; they are read from disk as they are first used.
    pub fn load(files: &ModelFiles, runtime: &Runtime) -> Result<Self> {
        #[cfg(feature = "train")]
        if let Some(candle) = &runtime.candle {
            return Ok(Self(Box::new(Loaded::new(files, runtime, candle)?)));
        }
        Ok(Self(Box::new(Loaded::new(files, runtime, &runtime.cpu)?)))
    }
}

impl Encoder for RobertaEncoder {
    fn info(&self) -> &ModelInfo {
        self.0.info()
    }

    fn layers(&self) -> usize {
        self.0.layers()
    }

    fn labels(&self) -> &[String] {
        self.0.labels()
    }

    fn sequence(&self, first: &str, second: Option<&str>) -> Result<Vec<Token>> {
        self.0.sequence(first, second)
    }

    fn encode(&self, sequences: &[Vec<Token>], reading: Reading) -> Result<Vec<Encoded>> {
        self.0.encode(sequences, reading)
    }

    fn states(
        &self,
        texts: &[&str],
        layer: usize,
        precision: Precision,
    ) -> Result<Vec<TokenStates>> {
        self.0.states(texts, layer, precision)
    }

    fn fill(&self, gaps: &[(&str, &str)], top: usize) -> Result<Vec<Vec<(String, f32)>>> {
        self.0.fill(gaps, top)
    }
}

impl<B: Inference> Loaded<B> {
    fn new(files: &ModelFiles, runtime: &Runtime, backend: &B) -> Result<Self> {
        let config = Config::read(&files.name, &files.config)?;
        let architecture = RobertaConfig::new(&config)?;
        let sizes = architecture.sizes;
        let checkpoint = Checkpoint::open(&files.weights, "roberta.")?;
        let loader = Loader {
            backend,
            checkpoint: &checkpoint,
        };
        let labels = if checkpoint.has("classifier.out_proj.weight") {
            labels(&config)?
        } else {
            Vec::new()
        };
        Ok(Self {
            info: ModelInfo {
                name: files.name.clone(),
                revision: files.revision.clone(),
                window: sizes.window,
                vocabulary: sizes.vocabulary,
            },
            tokenizer: FileTokenizer::load(&files.tokenizer, &config, sizes.vocabulary)?,
            body: Roberta::load(&loader, &architecture)?,
            weight_files: checkpoint.files(),
            layers: sizes.layers,
            classifier: (!labels.is_empty())
                .then(|| ClassifierHead::load(&loader, &architecture, labels.len()))
                .transpose()?,
            masked_lm: checkpoint
                .has("lm_head.dense.weight")
                .then(|| MaskedLmHead::load(&loader, &architecture))
                .transpose()?,
            labels,
            backend: backend.clone(),
            runtime: runtime.clone(),
        })
    }

    fn lacks(&self, what: &str) -> EngineError {
        EngineError::Unsupported {
            model: self.info.name.clone(),
            cause: format!("it has no {what}"),
        }
    }

    fn forward(
        &self,
        backend: &B,
        pass: &Pass,
        observe: &mut dyn FnMut(usize, &B::Tensor),
    ) -> Result<B::Tensor> {
        let mut cache = B::Cache::default();
        let mut attention = backend.attention(pass, &mut cache, false)?;
        #[cfg(feature = "testing")]
        let started = std::time::Instant::now();
        let states = self.body.forward(backend, pass, &mut attention, observe);
        #[cfg(feature = "testing")]
        crate::ledger::note(&self.info.name, "encode", pass, started);
        states
    }

    /// A row for every token. Nothing above `layer` is computed.
    fn states_after(
        &self,
        backend: &B,
        sequences: &[Vec<Token>],
        layer: usize,
    ) -> Result<Vec<f32>> {
        let mut pass = segment_pass(sequences, layer);
        pass.wanted = (0..pass.tokens.len()).collect();
        backend.values(&self.forward(backend, &pass, &mut |_, _| {})?)
    }

    fn check_layer(&self, layer: usize) -> Result<()> {
        if (1..self.layers).contains(&layer) {
            return Ok(());
        }
        Err(EngineError::BadRequest(format!(
            "{} can pool layers 1 to {}, not {layer}",
            self.info.name,
            self.layers - 1
        )))
    }

    fn encode_batch(&self, sequences: &[Vec<Token>], reading: Reading) -> Result<Vec<Encoded>> {
        let backend = &self.backend.at(reading.precision.for_scores());
        let pass = segment_pass(sequences, self.layers);
        let mut encoded = vec![Encoded::default(); sequences.len()];
        let mut to_pool = None;
        let mut observe = |layer, x: &B::Tensor| {
            if Some(layer) == reading.pool_layer {
                to_pool = Some(backend.values(x));
            }
        };
        if reading.classify {
            let classifier = self.classifier.as_ref();
            let classifier = classifier.ok_or_else(|| self.lacks("classification head"))?;
            let first_tokens = self.forward(backend, &pass, &mut observe)?;
            let logits = backend.values(&classifier.logits(backend, first_tokens)?)?;
            for (encoded, logits) in encoded.iter_mut().zip(logits.chunks(self.labels.len())) {
                encoded.probabilities = softmax(logits);
            }
        } else if let Some(layer) = reading.pool_layer {
            to_pool = Some(self.states_after(backend, sequences, layer));
        }
        if let Some(values) = to_pool.transpose()? {
            for (encoded, rows) in encoded.iter_mut().zip(by_sequence(&values, sequences)) {
                encoded.pooled = mean(rows);
            }
        }
        self.info.check_finite(
            encoded
                .iter()
                .flat_map(|each| each.probabilities.iter().chain(&each.pooled))
                .copied(),
        )?;
        Ok(encoded)
    }

    fn fill_batch(
        &self,
        sequences: &[Vec<Token>],
        mask: Token,
        top: usize,
    ) -> Result<Vec<Vec<(String, f32)>>> {
        let backend = &self.backend;
        let head = self
            .masked_lm
            .as_ref()
            .ok_or_else(|| self.lacks("masked-LM head"))?;
        let mut pass = segment_pass(sequences, self.layers);
        for (row, sequence) in pass.wanted.iter_mut().zip(sequences) {
            *row += sequence
                .iter()
                .position(|&token| token == mask)
                .unwrap_or_default();
        }
        let transformed =
            head.transform(backend, &self.forward(backend, &pass, &mut |_, _| {})?)?;
        let best = Asked {
            chosen: Vec::new(),
            top,
        };
        let asked = vec![best; sequences.len()];
        let predictions =
            backend.predict(&transformed, &head.decoder, Some(&head.bias), None, &asked)?;
        let fillers = |prediction: &crate::Prediction| {
            self.info.check_prediction(prediction, top)?;
            prediction
                .top
                .iter()
                .map(|&(token, score)| Ok((self.tokenizer.decode(&[token])?, score)))
                .collect()
        };
        predictions.iter().map(fillers).collect()
    }

    fn in_batches<T: Send>(
        &self,
        sequences: &[Vec<Token>],
        each: impl Fn(&[Vec<Token>]) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        sequences
            .iter()
            .try_for_each(|sequence| self.info.check_sequence(sequence))?;
        let checked = |batch| self.weight_files.while_unchanged(|| each(batch));
        let batches: Vec<_> = self
            .runtime
            .run(|| batches(sequences).map(checked).collect::<Result<_>>())?;
        Ok(batches.into_iter().flatten().collect())
    }
}

impl<B: Inference> Encoder for Loaded<B> {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn layers(&self) -> usize {
        self.layers
    }

    fn labels(&self) -> &[String] {
        &self.labels
    }

    fn sequence(&self, first: &str, second: Option<&str>) -> Result<Vec<Token>> {
        let tokens = roberta_sequence(&self.tokenizer, first, second)?;
        self.info.check_sequence(&tokens).map(|()| tokens)
    }

    fn encode(&self, sequences: &[Vec<Token>], reading: Reading) -> Result<Vec<Encoded>> {
        (reading.pool_layer).map_or(Ok(()), |layer| self.check_layer(layer))?;
        self.in_batches(sequences, |batch| self.encode_batch(batch, reading))
    }

    fn states(
        &self,
        texts: &[&str],
        layer: usize,
        precision: Precision,
    ) -> Result<Vec<TokenStates>> {
        self.check_layer(layer)?;
        let (mut states, mut sequences, mut owners) = (Vec::new(), Vec::new(), Vec::new());
        for (index, text) in texts.iter().enumerate() {
            let encoding = self.tokenizer.encode(text)?;
            for part in encoding.tokens.chunks(self.info.window - 2) {
                sequences.push([&[self.tokenizer.bos()], part, &[self.tokenizer.eos()]].concat());
                owners.push(index);
            }
            states.push(TokenStates {
                byte_spans: encoding.byte_spans,
                values: Vec::new(),
            });
        }
        let parts = self.in_batches(&sequences, |batch| {
            let values =
                self.states_after(&self.backend.at(precision.for_scores()), batch, layer)?;
            self.info.check_finite(values.iter().copied())?;
            let inner = |mut rows: std::slice::Chunks<f32>| {
                rows.next_back();
                rows.skip(1).flatten().copied().collect::<Vec<_>>()
            };
            Ok(by_sequence(&values, batch).map(inner).collect())
        })?;
        for (owner, values) in owners.into_iter().zip(parts) {
            states[owner].values.extend(values);
        }
        Ok(states)
    }

    fn fill(&self, gaps: &[(&str, &str)], top: usize) -> Result<Vec<Vec<(String, f32)>>> {
        let mask = self
            .tokenizer
            .token("<mask>")
            .ok_or_else(|| self.lacks("<mask> token"))?;
        let sequence = |&(before, after): &(&str, &str)| {
            // The mask stands for a token together with its leading space.
            let before = self.tokenizer.encode(before.trim_end())?;
            let after = self.tokenizer.encode(after)?;
            Ok([
                &[self.tokenizer.bos()],
                &before.tokens[..],
                &[mask],
                &after.tokens,
                &[self.tokenizer.eos()],
            ]
            .concat())
        };
        let sequences = gaps.iter().map(sequence).collect::<Result<Vec<_>>>()?;
        self.in_batches(&sequences, |batch| self.fill_batch(batch, mask, top))
    }
}
