//! A series of requests to a local model, answered on a tree of their prefixes.

use std::ops::Range;

use crate::backend::{Pass, ROW_BUDGET};
use crate::causal::Loaded;
use crate::cpu::Asked;
use crate::inference::Inference;
use crate::tree::PrefixTree;
use crate::{
    Continuation, EngineError, Precision, Prediction, Query, Result, Session, Token, Tokenizer,
};

/// Texts of several kinds, whose activations stand for those of any. The first tokens of a text have
/// far larger ones than the rest, so there are several.
const CALIBRATION: [&str; 4] = [
    "Q: Is it true that copper conducts heat?\nA: Yes, it does.\nQ: Do most rivers flow north? Are these Alps people?\nA: No, only some do.",
    "Trees that do not lose their leaves: pines, firs, hollies\nExamples of tools: hammers, saws and drills.",
    "Not all mushrooms are safe to eat. However, some species, such as the chanterelle, were sold in markets by 1850.",
    "The liver (a large organ) stores sugar and makes bile, which helps animals to digest fat when they feed.",
];

pub(crate) struct TreeSession<'a, B: Inference> {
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

impl<'a, B: Inference> TreeSession<'a, B> {
    pub fn new(model: &'a Loaded<B>, backend: B) -> Self {
        Self {
            model,
            backend,
            tree: PrefixTree::default(),
            cache: B::Cache::default(),
            cached_layers: 0,
        }
    }

    fn read_calibration(model: &'a Loaded<B>, backend: B) -> Result<()> {
        let whole = |text| {
            let mut tokens = vec![model.tokenizer.bos()];
            tokens.extend(model.tokenizer.encode(text)?.tokens);
            tokens.truncate(model.info.window);
            Ok(Continuation {
                tokens,
                first_scored: 1,
            })
        };
        let texts = CALIBRATION
            .into_iter()
            .map(whole)
            .collect::<Result<Vec<_>>>()?;
        Self::new(model, backend).score(&texts).map(drop)
    }

    /// Readies the cache for work up to `depth`, which may be added to it if it is to `remember`.
    fn reach(&mut self, depth: usize, remember: bool) {
        if depth > self.cached_layers || (remember && depth < self.cached_layers) {
            self.forget();
            self.cached_layers = depth;
        }
    }

    /// Remembers `prefix` up to `depth`, from the disk if an earlier process left it there.
    fn recall(&mut self, prefix: &[Token], depth: usize) -> Result<()> {
        let model = self.model;
        self.reach(depth, true);
        if self.tree.slots_along(&[prefix]).len() == prefix.len() {
            return Ok(());
        }
        let key = format!("{depth} layers, {:?}: {prefix:?}", self.precision());
        let kept = model
            .shelf
            .as_ref()
            .and_then(|shelf| model.runtime.run(|| shelf.get(&key)));
        if let (Some(kept), Some(cache)) = (kept, B::in_memory(&mut self.cache)) {
            let values: &[f32] = bytemuck::cast_slice(&kept);
            let slots = values.chunks(values.len() / prefix.len());
            (slots.skip(self.tree.insert(prefix))).for_each(|slot| cache.import(depth, slot));
            return Ok(());
        }
        self.states(&[prefix], &[depth], true)?;
        if let (Some(shelf), Some(cache)) = (&model.shelf, B::in_memory(&mut self.cache)) {
            let values = cache.export(&self.tree.slots_along(&[prefix]));
            model
                .runtime
                .run(|| shelf.put(&key, bytemuck::cast_slice(&values)));
        }
        Ok(())
    }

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
        self.reach(layers[layers.len() - 1], remember);
        let model = self.model;
        prefixes
            .iter()
            .try_for_each(|prefix| model.info.check_sequence(prefix))?;
        let results = model.runtime.run(|| {
            if !prefixes.is_empty() {
                (self.backend).calibrate(|backend| Self::read_calibration(model, backend))?;
            }
            let mut results = Vec::with_capacity(prefixes.len());
            while results.len() < prefixes.len() {
                let first = results.len();
                results.extend(model.weight_files.while_unchanged(|| {
                    #[cfg(feature = "testing")]
                    let started = std::time::Instant::now();
                    let (pass, hidden) = self.pass(&prefixes[first..], layers, remember)?;
                    let read = read(first..first + pass.wanted.len(), &hidden);
                    #[cfg(feature = "testing")]
                    {
                        let task = match remember {
                            _ if pass.layers < model.decoder.sizes.layers => "probe",
                            true => "search",
                            false => "score",
                        };
                        crate::ledger::note(&model.info.name, task, &pass, started);
                    }
                    read
                })?);
            }
            Ok(results)
        });
        results.inspect_err(|_| self.forget())
    }

    /// Runs as many of `prefixes` as fit in one pass. Returns the pass, and their hidden
    /// states after each of `layers`.
    fn pass(
        &mut self,
        prefixes: &[&[Token]],
        layers: &[usize],
        remember: bool,
    ) -> Result<(Pass, Vec<B::Tensor>)> {
        let decoder = &self.model.decoder;
        let backend = &self.backend;
        let depth = layers[layers.len() - 1];
        let cached = self.tree.len();
        let pass = self.tree.pack(prefixes, ROW_BUDGET, depth);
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
        drop(attention);
        Ok((pass, hidden))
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
                backend.predict(
                    &normed,
                    &decoder.head,
                    None,
                    decoder.logit_cap,
                    &asked[rows],
                )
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
        self.recall(prefix, layers.last().copied().unwrap_or_default())
    }

    fn prepare(&mut self, prefix: &[Token]) -> Result<()> {
        self.recall(prefix, self.model.decoder.sizes.layers)
    }
}
