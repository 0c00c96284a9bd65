//! The tensors of a model's files, mapped and found by the names that `transformers` gives them.

#[cfg(unix)]
mod bus_error;
mod element;
mod mapped;
mod stored;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use safetensors::{Dtype, SafeTensors};

pub(crate) use self::element::Element;
pub(crate) use self::mapped::{Mapped, MappedFiles};
pub(crate) use self::stored::Stored;
use crate::{EngineError, Result};

/// Where a tensor lies. Whoever makes one has checked that the file holds all of it.
#[derive(Clone)]
pub(crate) struct Entry {
    pub file: Arc<Mapped>,
    pub offset: usize,
    /// Its type, or the name of one that cannot be read.
    pub element: Result<Element, String>,
    pub shape: Vec<usize>,
    /// The size of a head, if the two halves of each are stored with their rows interleaved.
    pub interleaved: Option<usize>,
}

/// The tensors of one model, from one file or several shards.
pub(crate) struct Checkpoint {
    /// The file to blame for what is missing.
    pub path: PathBuf,
    pub entries: HashMap<String, Entry>,
    /// Whether, as in GGUF, every matrix is `[outputs, inputs]`, fused ones lie one after another,
    /// and norms hold their whole scale.
    pub is_regular: bool,
}

/// Parts of names in older files, and what `transformers` reads them as.
const RENAMED: [(&str, &str); 7] = [
    ("embed_out.", "lm_head."),
    ("LayerNorm.gamma", "LayerNorm.weight"),
    ("LayerNorm.beta", "LayerNorm.bias"),
    (".block_sparse_moe.", ".mlp."),
    (".w1.", ".gate_proj."),
    (".w2.", ".down_proj."),
    (".w3.", ".up_proj."),
];

fn usual_name(name: &str, base_prefix: &str) -> String {
    // A model that also reads images has its language model as a part.
    let name = name.rsplit("language_model.").next().unwrap_or(name);
    let name = name.strip_prefix(base_prefix).unwrap_or(name);
    (RENAMED.iter()).fold(name.into(), |name, (old, new)| name.replace(old, new))
}

impl Checkpoint {
    /// Opens safetensors files. Names are looked up without `base_prefix`, which only some exports write.
    pub fn open(paths: &[PathBuf], base_prefix: &str) -> Result<Self> {
        let mut entries = HashMap::new();
        for path in paths {
            let file = Mapped::open(path)?;
            let (header_bytes, header) =
                SafeTensors::read_metadata(file.bytes()).map_err(|cause| {
                    file.bad(format!(
                        "it is truncated, corrupt or not a safetensors file ({cause})"
                    ))
                })?;
            for (name, info) in header.tensors() {
                let entry = Entry {
                    file: file.clone(),
                    offset: size_of::<u64>() + header_bytes + info.data_offsets.0,
                    element: match info.dtype {
                        Dtype::F32 => Ok(Element::F32),
                        Dtype::F16 => Ok(Element::F16),
                        Dtype::BF16 => Ok(Element::Bf16),
                        other => Err(format!("{other:?}")),
                    },
                    shape: info.shape.clone(),
                    interleaved: None,
                };
                entries.insert(usual_name(&name, base_prefix), entry);
            }
        }
        Ok(Self {
            path: paths.first().cloned().unwrap_or_default(),
            entries,
            is_regular: false,
        })
    }

    /// The files that its tensors lie in.
    pub fn files(&self) -> MappedFiles {
        self.entries.values().map(|entry| &entry.file).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// Fails with `cause` if any tensor's name starts with `prefix`.
    pub fn refuse_any(&self, prefix: &str, cause: &str) -> Result<()> {
        let found = self
            .entries
            .iter()
            .find(|(name, _)| name.starts_with(prefix));
        found.map_or(Ok(()), |(_, entry)| Err(entry.file.bad(cause)))
    }

    /// The vector or matrix `name`, which must have `shape`.
    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Stored> {
        let entry = self.entries.get(name).ok_or_else(|| {
            EngineError::bad_file(&self.path, format!("the tensor {name} is missing"))
        })?;
        if entry.shape != shape {
            return Err(entry.file.bad(format!(
                "{name} has shape {:?}, but the model's settings imply {shape:?}",
                entry.shape
            )));
        }
        let element = entry.element.clone().map_err(|other| {
            entry.file.bad(format!(
                "{name} is stored as {other}; only F32, F16 and BF16 are supported"
            ))
        })?;
        let columns = shape[shape.len() - 1];
        let stored = Stored {
            map: entry.file.bytes().clone(),
            file: Some(entry.file.clone()),
            offset: entry.offset,
            element,
            rows: shape.iter().product::<usize>() / columns,
            columns,
        };
        let Some(head) = entry.interleaved else {
            return Ok(stored);
        };
        let half = head / 2;
        let stored_row = |row: usize| row / head * head + row % half * 2 + row % head / half;
        let runs: Vec<_> = (0..shape[0])
            .map(stored_row)
            .map(|row| row..row + 1)
            .collect();
        let by_rows = if shape.len() == 1 {
            stored.as_column()
        } else {
            stored
        };
        by_rows.gathered(&runs)
    }

    /// The matrix `name`, which `transformers` stores as `[inputs, outputs]`, the usual way round.
    pub fn transposed(&self, name: &str, outputs: usize, inputs: usize) -> Result<Stored> {
        if self.is_regular {
            self.tensor(name, &[outputs, inputs])
        } else {
            self.tensor(name, &[inputs, outputs])?.transposed()
        }
    }
}
