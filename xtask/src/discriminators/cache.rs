//! An encoder that remembers its answers on disk, so that each sequence is computed once.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;

use anyhow::Context;
use generica_engine::{
    Encoded, Encoder, EngineError, ModelInfo, Precision, Reading, Result, RobertaEncoder, Token,
    TokenStates,
};

/// The reading, in words, and the sequence.
type Key = (String, Vec<Token>);
/// A line of the file: a key, the probabilities and the pooled features.
type Line = (Key, Vec<f32>, Vec<f32>);

pub struct CachedEncoder {
    inner: RobertaEncoder,
    store: Mutex<(HashMap<Key, Encoded>, File)>,
}

impl CachedEncoder {
    pub fn open(inner: RobertaEncoder, folder: &Path) -> anyhow::Result<Self> {
        let revision = inner
            .info()
            .revision
            .as_ref()
            .context("the model has no revision")?;
        let path = folder.join(format!("features-{revision}.jsonl"));
        fs::create_dir_all(folder)?;
        let file = File::options().create(true).append(true).open(&path)?;
        // A line that an interrupted run left unfinished is simply computed again.
        let text = fs::read_to_string(&path)?;
        let lines = text
            .lines()
            .filter_map(|line| serde_json::from_str::<Line>(line).ok());
        let known = lines.map(|(key, probabilities, pooled)| {
            (
                key,
                Encoded {
                    probabilities,
                    pooled,
                },
            )
        });
        Ok(Self {
            inner,
            store: Mutex::new((known.collect(), file)),
        })
    }
}

impl Encoder for CachedEncoder {
    fn info(&self) -> &ModelInfo {
        self.inner.info()
    }

    fn layers(&self) -> usize {
        self.inner.layers()
    }

    fn labels(&self) -> &[String] {
        self.inner.labels()
    }

    fn sequence(&self, first: &str, second: Option<&str>) -> Result<Vec<Token>> {
        self.inner.sequence(first, second)
    }

    fn encode(&self, sequences: &[Vec<Token>], reading: Reading) -> Result<Vec<Encoded>> {
        let (known, file) = &mut *self.store.lock().expect("no other thread holds the cache");
        let key = |sequence: &Vec<Token>| (format!("{reading:?}"), sequence.clone());
        let mut missing = sequences.to_vec();
        missing.retain(|sequence| !known.contains_key(&key(sequence)));
        for (sequence, encoded) in missing.iter().zip(self.inner.encode(&missing, reading)?) {
            let line = (key(sequence), &encoded.probabilities, &encoded.pooled);
            let line = serde_json::to_string(&line).expect("numbers and strings are JSON");
            writeln!(file, "{line}")
                .map_err(|cause| EngineError::Backend(format!("cannot cache features: {cause}")))?;
            known.insert(key(sequence), encoded);
        }
        Ok(sequences
            .iter()
            .map(|sequence| known[&key(sequence)].clone())
            .collect())
    }

    fn states(
        &self,
        texts: &[&str],
        layer: usize,
        precision: Precision,
    ) -> Result<Vec<TokenStates>> {
        self.inner.states(texts, layer, precision)
    }

    fn fill(&self, gaps: &[(&str, &str)], top: usize) -> Result<Vec<Vec<(String, f32)>>> {
        self.inner.fill(gaps, top)
    }
}
