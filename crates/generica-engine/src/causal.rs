//! A causal language model that runs on this machine.

use std::ops::Range;

use crate::arch::{Decoder, DecoderConfig};
use crate::backend::ROW_BUDGET;
use crate::checkpoint::MappedFiles;
use crate::config::Config;
use crate::cpu::Asked;
use crate::format::OpenModel;
use crate::hub::ModelFiles;
use crate::inference::Inference;
use crate::tokenizer::FileTokenizer;
use crate::tree::PrefixTree;
use crate::{
    EngineError, LanguageModel, ModelInfo, Precision, Prediction, Query, Result, Runtime, Session,
    Token, Tokenizer,
};

/// A model of the GPT-2, GPT-NeoX, Llama, Mistral, Mixtral, Qwen2 or Qwen3 architecture, read from safetensors or GGUF.
pub struct CausalModel(Box<dyn LanguageModel>);

struct Loaded<B: Inference> {
    info: ModelInfo,
    tokenizer: FileTokenizer,
    decoder: Decoder<B>,
    weight_files: MappedFiles,
    backend: B,
    runtime: Runtime,
}

impl CausalModel {
    /// Refuses, from its `config.json` alone, a model that [`Self::load`] could not run.
    pub fn check(name: &str, config: &std::path::Path) -> Result<()> {
        DecoderConfig::new(&Config::read(name, config)?).map(drop)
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

impl LanguageModel for CausalModel {
    fn info(&self) -> &ModelInfo {
        self.0.info()
    }

    fn tokenizer(&self) -> &dyn Tokenizer {
        self.0.tokenizer()
    }

    fn session(&self, precision: Precision) -> Box<dyn Session + '_> {
        self.0.session(precision)
    }
}

impl<B: Inference> Loaded<B> {
    fn new(files: &ModelFiles, runtime: &Runtime, backend: &B) -> Result<Self> {
        let opened = OpenModel::open(files)?;
        let architecture = DecoderConfig::new(&opened.config)?;
        runtime.check_fits(&files.name, crate::memory::weight_bytes(files))?;
        let vocabulary = opened.config.size("vocab_size")?;
        let checkpoint = opened.checkpoint(architecture.base_prefix())?;
        let (decoder, tokenizer) = runtime.run(|| {
            rayon::join(
                || Decoder::load(backend, &architecture, &checkpoint),
                || opened.tokenizer(vocabulary),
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
            weight_files: checkpoint.files(),
            backend: backend.clone(),
            runtime: runtime.clone(),
        })
    }
}

impl<B: Inference> LanguageModel for Loaded<B> {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn tokenizer(&self) -> &dyn Tokenizer {
        &self.tokenizer
    }

    fn session(&self, precision: Precision) -> Box<dyn Session + '_> {
        Box::new(TreeSession {
            model: self,
            backend: self.backend.at(precision),
            tree: PrefixTree::default(),
            cache: B::Cache::default(),
            cached_layers: 0,
        })
    }
}

struct TreeSession<'a, B: Inference> {
    model: &'a Loaded<B>,
    backend: B,
    tree: PrefixTree,
    cache: B::Cache,
    /// How many layers the cache has keys and values for.
    cached_layers: usize,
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

impl<B: Inference> TreeSession<'_, B> {
    /// After a failure, such as a GPU's memory running out, the cache may not match the tree.
    fn forget(&mut self) {
        self.tree = PrefixTree::default();
        self.cache = B::Cache::default();
    }

    /// Runs the model on distinct, sorted `prefixes`, up to the last of `layers`. `read` gets each pass's
    /// hidden states after each of those, with the indices of its prefixes, and returns a result for each row.
    fn run<T: Send>(
        &mut self,
        prefixes: &[&[Token]],
        layers: &[usize],
        remember: bool,
        read: impl Fn(Range<usize>, &[B::Tensor]) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let depth = layers[layers.len() - 1];
        if depth > self.cached_layers || (remember && depth < self.cached_layers) {
            self.forget();
            self.cached_layers = depth;
        }
        let model = self.model;
        prefixes
            .iter()
            .try_for_each(|prefix| model.info.check_sequence(prefix))?;
        let results = model.runtime.run(|| {
            let mut results = Vec::with_capacity(prefixes.len());
            while results.len() < prefixes.len() {
                let first = results.len();
                results.extend(model.weight_files.while_unchanged(|| {
                    let (count, hidden) = self.pass(&prefixes[first..], layers, remember)?;
                    read(first..first + count, &hidden)
                })?);
            }
            Ok(results)
        });
        results.inspect_err(|_| self.forget())
    }

    /// Runs as many of `prefixes` as fit in one pass. Returns how many those are, and their hidden
    /// states after each of `layers`.
    fn pass(
        &mut self,
        prefixes: &[&[Token]],
        layers: &[usize],
        remember: bool,
    ) -> Result<(usize, Vec<B::Tensor>)> {
        let decoder = &self.model.decoder;
        let backend = &self.backend;
        let depth = layers[layers.len() - 1];
        let cached = self.tree.len();
        let pass = self
            .tree
            .pack(prefixes, ROW_BUDGET, depth, decoder.sliding_window);
        if !remember {
            self.tree.truncate(cached);
        }
        let mut attention = backend.attention(&pass, &mut self.cache, remember)?;
        let mut hidden = Vec::new();
        let last = decoder.forward(backend, &pass, &mut attention, &mut |done, states| {
            if layers.contains(&done) {
                hidden.push(backend.select(states, &pass.wanted)?);
            }
            Ok(())
        })?;
        hidden.push(last);
        Ok((pass.wanted.len(), hidden))
    }

    fn states(
        &mut self,
        prefixes: &[&[Token]],
        layers: &[usize],
        remember: bool,
    ) -> Result<Vec<Vec<f32>>> {
        let Loaded {
            info,
            decoder,
            backend,
            ..
        } = self.model;
        let width = decoder.sizes.width;
        let most = decoder.sizes.layers;
        if let Some(layer) = layers.iter().find(|layer| !(1..=most).contains(layer)) {
            return Err(EngineError::BadRequest(format!(
                "{} has layers 1 to {most}, not {layer}",
                info.name
            )));
        }
        if layers.is_empty() || !layers.is_sorted_by(|lower, upper| lower < upper) {
            return Err(EngineError::BadRequest(
                "the layers to read must ascend".into(),
            ));
        }
        let (prefixes, places) = distinct(prefixes);
        let states = self.run(&prefixes, layers, remember, |rows, hidden| {
            let mut states = vec![Vec::new(); rows.len()];
            for tensor in hidden {
                for (state, row) in states.iter_mut().zip(backend.values(tensor)?.chunks(width)) {
                    state.extend_from_slice(row);
                }
            }
            Ok(states)
        })?;
        info.check_finite(states.iter().flatten().copied())?;
        Ok(places
            .into_iter()
            .map(|place| states[place].clone())
            .collect())
    }

    fn answer(&mut self, queries: &[Query<'_>], remember: bool) -> Result<Vec<Prediction>> {
        let Loaded { info, decoder, .. } = self.model;
        let backend = self.backend.clone();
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
            &[decoder.sizes.layers],
            remember,
            |rows, hidden| {
                let normed = decoder.final_norm.apply(&backend, &hidden[0])?;
                backend.predict(&normed, &decoder.head, None, &asked[rows])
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

impl<B: Inference> Session for TreeSession<'_, B> {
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
            if self.backend.compact(&mut self.cache, &slots).is_err() {
                self.forget();
            }
        }
    }

    fn precision(&self) -> Precision {
        self.backend.precision()
    }

    fn hidden_states(&mut self, prefixes: &[&[Token]], layers: &[usize]) -> Result<Vec<Vec<f32>>> {
        self.states(prefixes, layers, false)
    }

    fn prepare_states(&mut self, prefix: &[Token], layers: &[usize]) -> Result<()> {
        self.states(&[prefix], layers, true).map(drop)
    }
}
