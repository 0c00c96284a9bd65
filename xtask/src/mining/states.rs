//! The encoder's states, kept in `target/states` since computing them takes a quarter of an hour.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use generica::mine::training::{self, LAYER, Seen};
use generica::models::{Encoder, Models, Precision, Role};
use generica_engine::TokenStates;
use sha2::{Digest, Sha256};

use super::in_repository;

/// How many bytes of documents are read at once.
const CHUNK_BYTES: usize = 40_000;

pub struct Reader {
    encoder: Arc<dyn Encoder>,
    folder: PathBuf,
}

impl Reader {
    pub fn new() -> Result<Self> {
        let spec = Role::Classify.default_model(false);
        let folder = in_repository(&format!("target/states/{spec}/{LAYER}"));
        std::fs::create_dir_all(&folder)?;
        let encoder = Models::new(None)?.encoder(spec, &mut drop)?;
        Ok(Self { encoder, folder })
    }

    /// See [`training::see`].
    pub fn see(&self, mut documents: &[(&str, &str)]) -> Result<Vec<Vec<Seen>>> {
        let mut seen = Vec::new();
        while !documents.is_empty() {
            let mut bytes = 0;
            let fits = |(_, text): &&(&str, &str)| {
                bytes += text.len();
                bytes <= CHUNK_BYTES
            };
            let (chunk, rest) =
                documents.split_at(documents.iter().take_while(fits).count().max(1));
            seen.extend(training::see(chunk, &|texts| self.read(texts))?);
            documents = rest;
        }
        Ok(seen)
    }

    fn read(&self, texts: &[&str]) -> generica::Result<Vec<TokenStates>> {
        let path = |text: &str| {
            let digest = Sha256::digest(text)
                .into_iter()
                .map(|byte| format!("{byte:02x}"));
            self.folder.join(String::from_iter(digest))
        };
        let mut missing = texts.to_vec();
        missing.retain(|text| !path(text).exists());
        let states = self.encoder.states(&missing, LAYER, Precision::Exact)?;
        for (text, states) in missing.into_iter().zip(&states) {
            let partial = self.folder.join("partial");
            std::fs::write(&partial, pack(states))
                .and_then(|()| std::fs::rename(partial, path(text)))
                .expect("the target folder can be written to");
        }
        let unpacked = |text: &&str| unpack(&std::fs::read(path(text)).expect("it was just saved"));
        Ok(texts.iter().map(unpacked).collect())
    }
}

/// As floats: the number of tokens, their spans and their states.
fn pack(states: &TokenStates) -> Vec<u8> {
    let spans = states.byte_spans.iter().flat_map(|it| [it.start, it.end]);
    let counts = [states.byte_spans.len()].into_iter().chain(spans);
    let floats = counts.map(|it| it as f32).chain(states.values.clone());
    floats.flat_map(f32::to_le_bytes).collect()
}

fn unpack(bytes: &[u8]) -> TokenStates {
    let floats: Vec<_> = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&it| f32::from_le_bytes(it))
        .collect();
    let (spans, values) = floats[1..].split_at(2 * floats[0] as usize);
    TokenStates {
        byte_spans: spans
            .chunks(2)
            .map(|it| it[0] as usize..it[1] as usize)
            .collect(),
        values: values.to_vec(),
    }
}
