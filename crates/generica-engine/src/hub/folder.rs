//! Finds a model's files in a folder: the user's own, or a snapshot in the cache.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::error::HubError;
use super::files::{CONFIG, ModelFiles, Parts, TOKENIZER, WEIGHTS, WEIGHTS_INDEX};
use super::spec;

pub(super) fn model_files(name: &str, folder: &Path, parts: Parts) -> Result<ModelFiles, HubError> {
    let required = |file: &str| required_file(name, folder, file);
    let config = required(CONFIG)?;
    let weights = match (required(WEIGHTS), required(WEIGHTS_INDEX)) {
        _ if parts == Parts::Tokenizer => Vec::new(),
        (Ok(weights), _) => vec![weights],
        (Err(_), Ok(index)) => shard_names(&index)?
            .iter()
            .map(|shard| required(shard))
            .collect::<Result<_, _>>()?,
        (Err(missing), Err(_)) => return Err(missing),
    };
    Ok(ModelFiles {
        name: name.to_owned(),
        revision: None,
        config,
        tokenizer: required(TOKENIZER)?,
        weights,
    })
}

/// The GGUF `file` in `folder`, with the other parts of its model.
pub(super) fn gguf_files(name: &str, folder: &Path, file: &str) -> Result<ModelFiles, HubError> {
    let parts = gguf_parts(file)
        .into_iter()
        .map(|part| required_file(name, folder, &part));
    let weights = parts.collect::<Result<Vec<_>, _>>()?;
    Ok(ModelFiles {
        name: name.to_owned(),
        revision: None,
        config: weights[0].clone(),
        tokenizer: weights[0].clone(),
        weights,
    })
}

/// Every part of a model that is split as `NAME-00001-of-00003.gguf`; otherwise `file` alone.
pub(super) fn gguf_parts(file: &str) -> Vec<String> {
    let split = || {
        let (start, total) = file.strip_suffix(".gguf")?.rsplit_once("-of-")?;
        let (stem, own) = start.rsplit_once('-')?;
        let number = |digits: &str| {
            digits
                .parse::<u16>()
                .ok()
                .filter(|&number| number > 0 && digits.len() == 5)
        };
        let count = number(own).and(number(total))?;
        Some(
            (1..=count)
                .map(|part| format!("{stem}-{part:05}-of-{total}.gguf"))
                .collect(),
        )
    };
    split().unwrap_or_else(|| vec![file.to_owned()])
}

pub(super) fn required_file(model: &str, folder: &Path, file: &str) -> Result<PathBuf, HubError> {
    let path = folder.join(file);
    match fs::metadata(&path) {
        Ok(metadata) if metadata.is_file() => Ok(path),
        Err(cause) if cause.kind() == std::io::ErrorKind::PermissionDenied => {
            Err(HubError::Io { path, cause })
        }
        _ => Err(HubError::MissingFile {
            model: model.to_owned(),
            file: file.to_owned(),
            folder: folder.to_owned(),
        }),
    }
}

/// The files that `model.safetensors.index.json` spreads the weights over, in order.
pub(super) fn shard_names(index: &Path) -> Result<BTreeSet<String>, HubError> {
    #[derive(serde::Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }

    let invalid = |cause| HubError::InvalidIndex {
        path: index.to_owned(),
        cause,
    };
    let bytes = fs::read(index).map_err(HubError::at(index))?;
    let Index { weight_map } =
        serde_json::from_slice(&bytes).map_err(|error| invalid(error.to_string()))?;
    let shards: BTreeSet<String> = weight_map.into_values().collect();
    if let Some(shard) = shards.iter().find(|shard| !spec::is_safe_path(shard)) {
        return Err(invalid(format!(
            "{shard:?} is not a plain file name inside the model's folder"
        )));
    }
    if shards.is_empty() {
        return Err(invalid("it names no shard".to_owned()));
    }
    Ok(shards)
}
