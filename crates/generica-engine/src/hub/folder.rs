//! Finds a model's files in a folder: the user's own, or a snapshot in the cache.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::{CONFIG, TOKENIZER, TOKENIZER_CONFIG, WEIGHTS, WEIGHTS_INDEX};
use super::{HubError, ModelFiles, spec};

pub(super) fn model_files(name: &str, folder: &Path) -> Result<ModelFiles, HubError> {
    let required = |file: &str| required_file(name, folder, file);
    let config = required(CONFIG)?;
    let weights = match (required(WEIGHTS), required(WEIGHTS_INDEX)) {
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
        tokenizer_config: required(TOKENIZER_CONFIG).ok(),
        weights,
    })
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
