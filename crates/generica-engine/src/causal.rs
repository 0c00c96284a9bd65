//! A causal language model that runs on this machine.

use crate::arch::{Decoder, DecoderConfig};
use crate::config::Config;
use crate::cpu::{self, Asked, Cpu, KeyValueCache, PassAttention, Tiles};
use crate::hub::ModelFiles;
use crate::source::Source;
use crate::tokenizer::FileTokenizer;
use crate::tree::PrefixTree;
use crate::{
    EngineError, LanguageModel, ModelInfo, Precision, Prediction, Query, Result, Runtime, Session,
    Token, Tokenizer,
};

/// Rows in a pass: enough to amortise reading the weights, few enough to keep activations small.
pub(crate) const ROW_BUDGET: usize = 1536;

/// A model of the GPT-2, GPT-NeoX, Llama, Mistral, Mixtral, Qwen2 or Qwen3 architecture, read from safetensors or GGUF.
pub struct CausalModel {
    info: ModelInfo,
    tokenizer: FileTokenizer,
    decoder: Decoder<Cpu>,
    runtime: Runtime,
}

impl CausalModel {
    /// Refuses, from its `config.json` alone, a model that [`Self::load`] could not run.
    pub fn check(name: &str, config: &std::path::Path) -> Result<()> {
        DecoderConfig::new(&Config::read(name, config)?).map(drop)
    }

    /// Maps the model's weights; they are read from disk as they are first used.
    pub fn load(files: &ModelFiles, runtime: &Runtime) -> Result<Self> {
        let source = Source::open(files)?;
        let architecture = DecoderConfig::new(&source.config)?;
        crate::memory::check_files_fit(files)?;
        let vocabulary = source.config.size("vocab_size")?;
        let (decoder, tokenizer) = runtime.run(|| {
            rayon::join(
                || Decoder::load(&runtime.cpu, &architecture, &source),
                || source.tokenizer(vocabulary),
            )
        });
        let decoder = decoder?;
        let info = ModelInfo {
            name: files.name.clone(),
            revision: files.revision.clone(),
            window: decoder.sizes.window,
            vocabulary,
        };
        Ok(Self {
            info,
            tokenizer: tokenizer?,
            decoder,
            runtime: runtime.clone(),
        })
    }
}

impl LanguageModel for CausalModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn tokenizer(&self) -> &dyn Tokenizer {
        &self.tokenizer
    }

    fn session(&self, precision: Precision) -> Box<dyn Session + '_> {
        let cpu = self.runtime.cpu.with(precision);
        Box::new(CpuSession {
            model: self,
            cpu,
            tree: PrefixTree::default(),
            cache: KeyValueCache::default(),
        })
    }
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

    fn check_tokens(&self, tokens: &[Token]) -> Result<()> {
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

struct CpuSession<'a> {
    model: &'a CausalModel,
    cpu: Cpu,
    tree: PrefixTree,
    cache: KeyValueCache,
}

/// The distinct `prefixes` in sorted order, and where each of the given ones is found among them.
fn distinct<'a>(prefixes: &[&'a [Token]]) -> (Vec<&'a [Token]>, Vec<usize>) {
    let mut sorted = prefixes.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    let places = prefixes
        .iter()
        .map(|prefix| sorted.partition_point(|each| each < prefix))
        .collect();
    (sorted, places)
}

impl CpuSession<'_> {
    /// Runs `layers` layers on distinct, sorted `prefixes`. `read` gets the hidden states of each pass,
    /// with the index of its first prefix, and returns a result for each row.
    fn run<T: Send>(
        &mut self,
        prefixes: &[&[Token]],
        layers: usize,
        remember: bool,
        read: impl Fn(usize, &Tiles) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let Self {
            model,
            cpu,
            tree,
            cache,
        } = self;
        prefixes
            .iter()
            .try_for_each(|prefix| model.info.check_sequence(prefix))?;
        model.runtime.run(|| {
            let mut results = Vec::with_capacity(prefixes.len());
            while results.len() < prefixes.len() {
                let cached = tree.len();
                let pass = tree.pack(
                    &prefixes[results.len()..],
                    ROW_BUDGET,
                    layers,
                    model.decoder.sliding_window,
                );
                if !remember {
                    tree.truncate(cached);
                }
                let hidden = model.decoder.forward(
                    cpu,
                    &pass,
                    &mut PassAttention::new(&pass, cache, remember),
                )?;
                results.extend(read(results.len(), &hidden)?);
            }
            Ok(results)
        })
    }

    fn answer(&mut self, queries: &[Query<'_>], remember: bool) -> Result<Vec<Prediction>> {
        let (CausalModel { info, decoder, .. }, cpu) = (self.model, self.cpu);
        let (prefixes, places) =
            distinct(&queries.iter().map(|query| query.prefix).collect::<Vec<_>>());
        let mut asked = vec![Asked::default(); prefixes.len()];
        let mut first_chosen = Vec::with_capacity(queries.len());
        for (query, &place) in queries.iter().zip(&places) {
            info.check_tokens(query.chosen)?;
            first_chosen.push(asked[place].chosen.len());
            asked[place].chosen.extend(query.chosen);
            asked[place].top = asked[place].top.max(query.top);
        }
        let merged = self.run(
            &prefixes,
            decoder.sizes.layers,
            remember,
            |first, hidden| {
                let normed = decoder.final_norm.apply(&cpu, hidden)?;
                Ok(cpu::predict(
                    &cpu,
                    &normed,
                    &decoder.head,
                    None,
                    &asked[first..][..hidden.rows],
                ))
            },
        )?;
        let split = |((query, place), first): ((&Query<'_>, usize), usize)| {
            let merged: &Prediction = &merged[place];
            let prediction = Prediction {
                chosen: merged.chosen[first..][..query.chosen.len()].to_vec(),
                top: merged.top.iter().copied().take(query.top).collect(),
            };
            info.check_prediction(&prediction, query.top)
                .map(|()| prediction)
        };
        queries
            .iter()
            .zip(places)
            .zip(first_chosen)
            .map(split)
            .collect()
    }
}

impl Session for CpuSession<'_> {
    fn predict(&mut self, queries: &[Query<'_>]) -> Result<Vec<Prediction>> {
        self.answer(queries, true)
    }

    fn peek(&mut self, queries: &[Query<'_>]) -> Result<Vec<Prediction>> {
        self.answer(queries, false)
    }

    fn retain(&mut self, prefixes: &[&[Token]]) {
        let slots = self.tree.slots_along(prefixes);
        // Compacting copies what is kept, which only pays once much is garbage.
        if 2 * slots.len() <= self.tree.len() {
            self.tree.compact(&slots);
            self.cache.compact(&slots);
        }
    }

    fn precision(&self) -> Precision {
        self.cpu.precision
    }

    fn hidden_states(&mut self, prefixes: &[&[Token]], layer: usize) -> Result<Vec<Vec<f32>>> {
        let CausalModel { info, decoder, .. } = self.model;
        if !(1..=decoder.sizes.layers).contains(&layer) {
            return Err(EngineError::BadRequest(format!(
                "{} has layers 1 to {}, not {layer}",
                info.name, decoder.sizes.layers
            )));
        }
        let (prefixes, places) = distinct(prefixes);
        let states: Vec<Vec<f32>> = self.run(&prefixes, layer, false, |_, hidden| {
            Ok((0..hidden.rows)
                .map(|row| hidden.row(row).collect())
                .collect())
        })?;
        info.check_finite(states.iter().flatten().copied())?;
        Ok(places
            .into_iter()
            .map(|place| states[place].clone())
            .collect())
    }
}
