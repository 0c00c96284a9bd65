//! A language model that remembers its hidden states on disk, so that each is computed once.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::Context;
use generica_engine::{
    EngineError, LanguageModel, ModelInfo, Precision, Prediction, Query, Result, Session, Token,
    Tokenizer,
};

pub struct CachedModel {
    inner: Arc<dyn LanguageModel>,
    folder: PathBuf,
    stores: Mutex<HashMap<PathBuf, Store>>,
}

/// A file of records in 32-bit words: the numbers of tokens and of values, the tokens, the values.
struct Store {
    known: HashMap<Vec<Token>, Vec<f32>>,
    file: File,
}

struct CachedSession<'a> {
    model: &'a CachedModel,
    inner: Box<dyn Session + 'a>,
    /// Computed only once something behind it is missing.
    unprepared: Vec<Vec<Token>>,
}

impl Store {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        let bytes = fs::read(path)?;
        let mut known = HashMap::new();
        let mut words = bytes.as_chunks::<4>().0;
        let mut whole = 0;
        while let [tokens, values, rest @ ..] = words {
            let [tokens, values] = [tokens, values].map(|&word| u32::from_le_bytes(word) as usize);
            let Some((record, rest)) = rest.split_at_checked(tokens + values) else {
                break;
            };
            known.insert(
                record[..tokens]
                    .iter()
                    .copied()
                    .map(Token::from_le_bytes)
                    .collect(),
                record[tokens..]
                    .iter()
                    .copied()
                    .map(f32::from_le_bytes)
                    .collect(),
            );
            (words, whole) = (rest, whole + 4 * (2 + record.len()));
        }
        // What an interrupted run left unfinished is computed again.
        file.set_len(whole as u64)?;
        Ok(Self { known, file })
    }

    fn add(&mut self, tokens: &[Token], state: Vec<f32>) -> io::Result<()> {
        let words = [tokens.len() as u32, state.len() as u32].into_iter();
        let words =
            (words.chain(tokens.iter().copied())).chain(state.iter().map(|it| it.to_bits()));
        self.file
            .write_all(&words.flat_map(u32::to_le_bytes).collect::<Vec<_>>())?;
        self.known.insert(tokens.to_vec(), state);
        Ok(())
    }
}

impl CachedModel {
    pub fn open(inner: Arc<dyn LanguageModel>, folder: &Path) -> anyhow::Result<Self> {
        (inner.info().revision.as_ref()).context("the model has no revision")?;
        fs::create_dir_all(folder)?;
        Ok(Self {
            inner,
            folder: folder.into(),
            stores: Mutex::default(),
        })
    }

    fn path(&self, layers: &[usize], precision: Precision) -> PathBuf {
        let revision = self.info().revision.as_deref().unwrap_or_default();
        let layers = layers
            .iter()
            .map(usize::to_string)
            .collect::<Vec<_>>()
            .join(",");
        self.folder
            .join(format!("{revision}-{layers}-{precision:?}.bin"))
    }
}

impl LanguageModel for CachedModel {
    fn info(&self) -> &ModelInfo {
        self.inner.info()
    }

    fn tokenizer(&self) -> &dyn Tokenizer {
        self.inner.tokenizer()
    }

    fn session(&self, precision: Precision) -> Box<dyn Session + '_> {
        let inner = self.inner.session(precision);
        Box::new(CachedSession {
            model: self,
            inner,
            unprepared: Vec::new(),
        })
    }
}

impl Session for CachedSession<'_> {
    fn predict(&mut self, queries: &[Query<'_>]) -> Result<Vec<Prediction>> {
        self.inner.predict(queries)
    }

    fn peek(&mut self, queries: &[Query<'_>]) -> Result<Vec<Prediction>> {
        self.inner.peek(queries)
    }

    fn retain(&mut self, prefixes: &[&[Token]]) {
        self.inner.retain(prefixes);
    }

    fn prepare(&mut self, prefix: &[Token]) -> Result<()> {
        self.inner.prepare(prefix)
    }

    fn prepare_states(&mut self, prefix: &[Token], _: &[usize]) -> Result<()> {
        self.unprepared.push(prefix.to_vec());
        Ok(())
    }

    fn hidden_states(&mut self, prefixes: &[&[Token]], layers: &[usize]) -> Result<Vec<Vec<f32>>> {
        // One layer is read only to identify the model.
        if layers.len() == 1 {
            return self.inner.hidden_states(prefixes, layers);
        }
        let failed = |cause| EngineError::Backend(format!("cannot cache states: {cause}"));
        let path = self.model.path(layers, self.inner.precision());
        let mut stores = self
            .model
            .stores
            .lock()
            .expect("no thread panics with the cache");
        let store = match stores.entry(path.clone()) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => place.insert(Store::open(&path).map_err(failed)?),
        };
        let mut missing = prefixes.to_vec();
        missing.retain(|prefix| !store.known.contains_key(*prefix));
        if !missing.is_empty() {
            for prefix in self.unprepared.drain(..) {
                self.inner.prepare_states(&prefix, layers)?;
            }
            for (prefix, state) in missing
                .iter()
                .zip(self.inner.hidden_states(&missing, layers)?)
            {
                store.add(prefix, state).map_err(failed)?;
            }
        }
        Ok(prefixes
            .iter()
            .map(|prefix| store.known[*prefix].clone())
            .collect())
    }
}
