//! Fine-tunes every weight of a RoBERTa classifier.

mod store;

use std::collections::BTreeSet;
use std::path::Path;

use candle_core::backprop::GradStore;
use candle_core::{Device, Tensor};
use serde_json::{Map, Value, json};

use self::store::Floats;
use crate::arch::layers::{Linear, Loader};
use crate::arch::roberta::{ClassifierHead, Roberta, RobertaConfig};
use crate::candle::learning::{DropoutRates, Learning, WORD_EMBEDDINGS};
use crate::candle::optimizer::{AdamW, Moments};
use crate::candle::segment_attention::SegmentAttention;
use crate::candle::{indices, log_softmax};
use crate::checkpoint::{Checkpoint, MappedFiles, Stored};
use crate::config::Config;
use crate::encoder::{self, batches, segment_pass};
use crate::hub::ModelFiles;
use crate::{EngineError, ModelInfo, Result, Runtime, Token};

/// The standard deviation of a new head's weights, as in `transformers`.
const INITIAL_SPREAD: f32 = 0.02;
const MOMENTS: [&str; 2] = ["mean", "square"];

/// A RoBERTa classifier in training, with its optimiser.
pub struct FineTuner {
    info: ModelInfo,
    pub(crate) backend: Learning,
    body: Roberta<Learning>,
    head: ClassifierHead<Learning>,
    layers: usize,
    classes: usize,
    /// The whole table, of which the back end holds the rows in use.
    word_embeddings: Stored,
    weight_files: MappedFiles,
    config: Value,
    optimizer: AdamW,
    runtime: Runtime,
}

impl FineTuner {
    /// Starts from the model in `files`. Its classification head is kept if it has exactly
    /// `labels`, and is otherwise drawn from `seed`. Later calls may use only the tokens that occur
    /// in `sequences`.
    pub fn new(
        files: &ModelFiles,
        runtime: &Runtime,
        labels: &[&str],
        sequences: &[Vec<Token>],
        seed: u64,
    ) -> Result<Self> {
        let config = Config::read(&files.name, &files.config)?;
        let architecture = RobertaConfig::new(&config)?;
        let sizes = architecture.sizes;
        let info = ModelInfo {
            name: files.name.clone(),
            revision: files.revision.clone(),
            window: sizes.window,
            vocabulary: sizes.vocabulary,
        };
        sequences
            .iter()
            .try_for_each(|sequence| info.check_sequence(sequence))?;
        let rate = |key| match config.number_or(key, 0.1)? {
            rate @ 0.0..1.0 => Ok(rate),
            rate => Err(config.bad(format!("{key} is {rate}, not a share below 1"))),
        };
        let tokens: BTreeSet<Token> = sequences.iter().flatten().copied().collect();
        let backend = Learning {
            device: runtime
                .candle
                .as_ref()
                .map_or(Device::Cpu, |candle| candle.0.clone()),
            is_fused: runtime.candle.is_none(),
            parameters: Default::default(),
            vocabulary: tokens.into_iter().collect(),
            dropout_rates: DropoutRates {
                hidden: rate("hidden_dropout_prob")?,
                attention: rate("attention_probs_dropout_prob")?,
            },
            random: Default::default(),
        };
        let checkpoint = Checkpoint::open(&files.weights, "roberta.")?;
        let loader = Loader {
            backend: &backend,
            checkpoint: &checkpoint,
        };
        let body = Roberta::load(&loader, &architecture)?;
        let head = if checkpoint.has("classifier.out_proj.weight")
            && encoder::labels(&config)? == labels
        {
            ClassifierHead::load(&loader, &architecture, labels.len())?
        } else {
            new_head(&backend, sizes.width, labels.len(), seed)?
        };
        let optimizer = AdamW::new(&backend.parameters.borrow(), backend.is_fused)?;
        Ok(Self {
            info,
            backend,
            body,
            head,
            layers: sizes.layers,
            classes: labels.len(),
            word_embeddings: checkpoint
                .tensor(WORD_EMBEDDINGS, &[sizes.vocabulary, sizes.width])?,
            weight_files: checkpoint.files(),
            config: classifier_config(&files.config, labels)?,
            optimizer,
            runtime: runtime.clone(),
        })
    }

    /// One AdamW step on `sequences` and the indices of their labels, with dropout drawn from
    /// `seed`. Returns the mean cross-entropy before the step.
    pub fn step(
        &mut self,
        sequences: &[Vec<Token>],
        classes: &[usize],
        learning_rate: f32,
        seed: u64,
    ) -> Result<f32> {
        let is_labelled =
            sequences.len() == classes.len() && classes.iter().all(|&class| class < self.classes);
        if sequences.is_empty() || !is_labelled {
            return Err(EngineError::BadRequest(
                "a step needs sequences, each with one of the labels".into(),
            ));
        }
        self.runtime.clone().run(move || {
            let (loss, gradients) = self.gradients(sequences, classes, seed)?;
            let parameters = self.backend.parameters.borrow();
            self.optimizer
                .step(&parameters, &gradients, learning_rate)?;
            Ok(loss)
        })
    }

    /// The probability of each label for each sequence, without dropout.
    pub fn probabilities(&mut self, sequences: &[Vec<Token>]) -> Result<Vec<Vec<f32>>> {
        self.backend.random.replace(None);
        self.runtime.clone().run(move || {
            let mut rows = Vec::new();
            for batch in batches(sequences) {
                rows.extend(self.log_probabilities(batch)?.exp()?.to_vec2()?);
            }
            Ok(rows)
        })
    }

    /// The `config.json` that goes with [`Self::save_weights`].
    pub fn config(&self) -> String {
        format!("{:#}\n", self.config)
    }

    /// Writes a `model.safetensors` that [`crate::RobertaEncoder`] and `transformers` read.
    pub fn save_weights(&self, path: &Path) -> Result<()> {
        let mut tensors = Vec::new();
        for (name, variable) in self.backend.parameters.borrow().iter() {
            let mut floats = floats(variable)?;
            if name == WORD_EMBEDDINGS {
                let mut table = self
                    .weight_files
                    .while_unchanged(|| Ok(self.word_embeddings.to_f32()))?;
                let width = floats.shape[1];
                for (&token, row) in self
                    .backend
                    .vocabulary
                    .iter()
                    .zip(floats.values.chunks(width))
                {
                    table[token as usize * width..][..width].copy_from_slice(row);
                }
                floats.shape[0] = self.info.vocabulary;
                floats.values = table.into();
            }
            let prefix = if name.starts_with("classifier.") {
                ""
            } else {
                "roberta."
            };
            tensors.push((format!("{prefix}{name}"), floats));
        }
        store::write(path, tensors, [("format", "pt")])
    }

    /// Writes the weights, the optimiser's state and the caller's `note` to one file.
    pub fn save_checkpoint(&self, path: &Path, note: &str) -> Result<()> {
        let mut tensors = Vec::new();
        for ((name, variable), moments) in self
            .backend
            .parameters
            .borrow()
            .iter()
            .zip(&self.optimizer.moments)
        {
            tensors.push((name.clone(), floats(variable)?));
            for (kind, values) in MOMENTS.iter().zip(moments.values()?) {
                let shape = variable.dims().to_vec();
                tensors.push((format!("{name}.{kind}"), Floats { shape, values }));
            }
        }
        let steps = self.optimizer.steps.to_string();
        store::write(path, tensors, [("note", note), ("steps", &steps)])
    }

    /// The note that was given to [`Self::save_checkpoint`].
    pub fn checkpoint_note(path: &Path) -> Result<String> {
        store::read_note(path, "note")
    }

    /// Returns to a checkpoint of a tuner that was made with the same arguments.
    pub fn restore(&mut self, path: &Path) -> Result<()> {
        let checkpoint = Checkpoint::open(&[path.to_owned()], "")?;
        let steps = store::read_note(path, "steps")?.parse();
        self.optimizer.steps = steps.map_err(|cause| EngineError::bad_file(path, cause))?;
        for ((name, variable), moments) in self
            .backend
            .parameters
            .borrow()
            .iter()
            .zip(&mut self.optimizer.moments)
        {
            let values = |name: &str| {
                checkpoint
                    .tensor(name, variable.dims())
                    .map(|stored| stored.to_f32())
            };
            variable.set(&Tensor::from_vec(
                values(name)?,
                variable.shape(),
                variable.device(),
            )?)?;
            let [means, squares] = MOMENTS.map(|kind| values(&format!("{name}.{kind}")));
            *moments = Moments::new(variable, [means?, squares?], self.backend.is_fused)?;
        }
        Ok(())
    }

    /// The mean cross-entropy and its gradients, summed over passes of bounded size.
    pub(crate) fn gradients(
        &self,
        sequences: &[Vec<Token>],
        classes: &[usize],
        seed: u64,
    ) -> Result<(f32, GradStore)> {
        self.backend
            .random
            .replace(Some(fastrand::Rng::with_seed(seed)));
        let mut total = 0.0;
        let mut gradients = GradStore::default();
        let mut classes = classes.iter().copied();
        for batch in batches(sequences) {
            let classes =
                indices(classes.by_ref().take(batch.len()), &self.backend.device)?.unsqueeze(1)?;
            let chosen = self.log_probabilities(batch)?.gather(&classes, 1)?;
            let loss = (chosen.sum_all()? / -(sequences.len() as f64))?;
            total += loss.to_scalar::<f32>()?;
            // Only the parameters' gradients are kept; the others would hold on to the whole pass.
            let mut all = loss.backward()?;
            let mut kept = GradStore::default();
            for (_, variable) in self.backend.parameters.borrow().iter() {
                if let Some(gradient) = all.remove(variable) {
                    kept.insert(variable, gradient.detach());
                }
            }
            gradients.extend(kept)?;
        }
        Ok((total, gradients))
    }

    /// `[sequences, labels]`
    fn log_probabilities(&self, sequences: &[Vec<Token>]) -> Result<Tensor> {
        sequences
            .iter()
            .try_for_each(|sequence| self.info.check_sequence(sequence))?;
        let mut pass = segment_pass(sequences, self.layers);
        for token in &mut pass.tokens {
            let row = self.backend.vocabulary.binary_search(token).map_err(|_| {
                EngineError::BadRequest(format!(
                    "the token {token} was not among those given for training"
                ))
            })?;
            *token = row as Token;
        }
        let mut attention = SegmentAttention::new(sequences, self.layers, &self.backend.device)?;
        let first_tokens =
            self.body
                .forward(&self.backend, &pass, &mut attention, &mut |_, _| {})?;
        log_softmax(&self.head.logits(&self.backend, first_tokens)?)
    }
}

fn floats(variable: &Tensor) -> Result<Floats<'static>> {
    Ok(Floats {
        shape: variable.dims().to_vec(),
        values: variable.flatten_all()?.to_vec1()?.into(),
    })
}

fn new_head(
    backend: &Learning,
    width: usize,
    labels: usize,
    seed: u64,
) -> Result<ClassifierHead<Learning>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut linear = |name: &str, outputs: usize| -> Result<_> {
        // A uniform distribution is √12 standard deviations wide.
        let weight = |_| (random.f32() - 0.5) * 12_f32.sqrt() * INITIAL_SPREAD;
        let weights = (0..outputs * width).map(weight).collect();
        Ok(Linear {
            weight: backend.parameter(&format!("{name}.weight"), weights, (outputs, width))?,
            bias: Some(backend.parameter(&format!("{name}.bias"), vec![0.0; outputs], outputs)?),
        })
    };
    Ok(ClassifierHead {
        dense: linear("classifier.dense", width)?,
        out_proj: linear("classifier.out_proj", labels)?,
    })
}

/// The configuration at `path`, changed to that of a 32-bit classifier of `labels`.
fn classifier_config(path: &Path, labels: &[&str]) -> Result<Value> {
    let bytes = std::fs::read(path).map_err(|cause| EngineError::bad_file(path, cause))?;
    let mut config: Map<_, _> =
        serde_json::from_slice(&bytes).map_err(|cause| EngineError::bad_file(path, cause))?;
    let stale = ["num_labels", "_num_labels", "dtype", "torch_dtype"];
    config.retain(|key, _| !stale.contains(&key.as_str()));
    let mut config = Value::from(config);
    let numbered = || labels.iter().copied().enumerate();
    config["architectures"] = json!(["RobertaForSequenceClassification"]);
    config["id2label"] = numbered()
        .map(|(id, label)| (id.to_string(), label))
        .collect();
    config["label2id"] = numbered().map(|(id, label)| (label, id)).collect();
    Ok(config)
}
