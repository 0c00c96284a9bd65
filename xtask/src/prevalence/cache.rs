//! A language model that remembers its hidden states on disk, so that each is computed once.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::Context;
use generica_engine::{
    EngineError, LanguageModel, ModelInfo, Precision, Prediction, Query, Result, Session, Token,
    Tokenizer,
};

/// The layer and the sequence.
type Key = (usize, Vec<Token>);

pub struct CachedModel {
    inner: Arc<dyn LanguageModel>,
    store: Mutex<(HashMap<Key, Vec<f32>>, File)>,
}

impl CachedModel {
    pub fn open(inner: Arc<dyn LanguageModel>, folder: &Path) -> anyhow::Result<Self> {
        let revision = inner.info().revision.as_ref();
        let revision = revision.context("the model has no revision")?;
        let path = folder.join(format!("states-{revision}.jsonl"));
        fs::create_dir_all(folder)?;
        let file = File::options().create(true).append(true).open(&path)?;
        // A line that an interrupted run left unfinished is simply computed again.
        let lines = BufReader::new(File::open(&path)?).lines();
        let known = lines.map_while(|line| line.ok());
        let known = known.filter_map(|line| serde_json::from_str(&line).ok());
        Ok(Self {
            inner,
            store: Mutex::new((known.collect(), file)),
        })
    }
}

impl LanguageModel for CachedModel {
    fn info(&self) -> &ModelInfo {
        self.inner.info()
    }

    fn tokenizer(&self) -> &dyn Tokenizer {
        self.inner.tokenizer()
    }

    fn session(&self, _: Precision) -> Box<dyn Session + '_> {
        Box::new(self)
    }
}

impl Session for &CachedModel {
    fn predict(&mut self, queries: &[Query<'_>]) -> Result<Vec<Prediction>> {
        self.inner.session(Precision::Exact).predict(queries)
    }

    fn hidden_states(&mut self, prefixes: &[&[Token]], layer: usize) -> Result<Vec<Vec<f32>>> {
        let (known, file) = &mut *self.store.lock().expect("no other thread holds the cache");
        let key = |prefix: &[Token]| (layer, prefix.to_vec());
        let mut missing = prefixes.to_vec();
        missing.retain(|prefix| !known.contains_key(&key(prefix)));
        let mut session = self.inner.session(Precision::Exact);
        for (prefix, state) in missing.iter().zip(session.hidden_states(&missing, layer)?) {
            let line = serde_json::to_string(&(key(prefix), &state)).expect("numbers are JSON");
            writeln!(file, "{line}")
                .map_err(|cause| EngineError::Backend(format!("cannot cache states: {cause}")))?;
            known.insert(key(prefix), state);
        }
        Ok(Vec::from_iter(
            prefixes.iter().map(|prefix| known[&key(prefix)].clone()),
        ))
    }
}
