//! A model's settings, from `config.json` or GGUF, read with errors that name the file and the key.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::backend::{Activation, Heads};
use crate::{EngineError, Result, Token};

/// Far above any real model, and low enough that products of sizes cannot overflow.
const LARGEST_SIZE: u64 = 1 << 24;

pub(crate) struct Config {
    model: String,
    path: PathBuf,
    values: Map<String, Value>,
}

/// A model that also reads images keeps its language model's settings one level down.
fn language_model(mut outer: Map<String, Value>) -> Map<String, Value> {
    let Some(Value::Object(mut inner)) = outer.remove("text_config") else {
        return outer;
    };
    let shared = [
        "model_type",
        "quantization_config",
        "bos_token_id",
        "eos_token_id",
    ];
    inner.extend(
        (outer.into_iter())
            .filter(|(key, value)| shared.contains(&key.as_str()) && !value.is_null()),
    );
    inner
}

impl Config {
    pub fn read(model: &str, path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|cause| EngineError::bad_file(path, cause))?;
        let values = serde_json::from_slice(&bytes).map_err(|cause| {
            EngineError::bad_file(path, format!("it is not a JSON object ({cause})"))
        })?;
        Ok(Self::new(model, path, language_model(values)))
    }

    pub fn new(model: &str, path: &Path, values: Map<String, Value>) -> Self {
        Self {
            model: model.into(),
            path: path.into(),
            values,
        }
    }

    pub fn bad(&self, cause: impl ToString) -> EngineError {
        EngineError::bad_file(&self.path, cause)
    }

    pub fn unsupported(&self, cause: impl ToString) -> EngineError {
        EngineError::Unsupported {
            model: self.model.clone(),
            cause: cause.to_string(),
        }
    }

    /// The value of `key`; null counts as absent.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.values.get(key).filter(|value| !value.is_null())
    }

    /// These settings, with those of the object `defaults` for keys that are absent. A null stays.
    pub fn with_defaults(&self, defaults: Value) -> Self {
        let mut completed = self.part(Some(&defaults));
        completed.values.extend(self.values.clone());
        completed
    }

    /// The settings in `object`, for which the same file is to blame.
    pub fn part(&self, object: Option<&Value>) -> Self {
        let values = object.and_then(Value::as_object).cloned();
        Self::new(&self.model, &self.path, values.unwrap_or_default())
    }

    pub fn model_type(&self) -> Result<&str> {
        self.get("model_type")
            .and_then(Value::as_str)
            .ok_or_else(|| self.bad("it has no model_type"))
    }

    pub fn size(&self, key: &str) -> Result<usize> {
        let value = self
            .get(key)
            .ok_or_else(|| self.bad(format!("it has no {key}")))?;
        match value.as_u64() {
            Some(size @ 1..=LARGEST_SIZE) => Ok(size as usize),
            _ => Err(self.bad(format!("{key} is {value}, which is not a usable size"))),
        }
    }

    pub fn size_or(&self, key: &str, default: usize) -> Result<usize> {
        Ok(self.size_if_any(key)?.unwrap_or(default))
    }

    pub fn size_if_any(&self, key: &str) -> Result<Option<usize>> {
        self.get(key).map(|_| self.size(key)).transpose()
    }

    /// `whole / parts`, where the two must divide evenly.
    pub fn quotient(&self, whole: usize, parts: usize, what: &str) -> Result<usize> {
        if whole.is_multiple_of(parts) {
            Ok(whole / parts)
        } else {
            Err(self.bad(format!(
                "{whole} cannot be split evenly over {parts} {what}"
            )))
        }
    }

    /// `count` heads that share `width` features, each with keys of its own.
    pub fn plain_heads(&self, width: usize, count: usize) -> Result<Heads> {
        let size = self.quotient(width, count, "heads")?;
        Ok(Heads::new(count, count, size))
    }

    pub fn number_or(&self, key: &str, default: f32) -> Result<f32> {
        let Some(value) = self.get(key) else {
            return Ok(default);
        };
        value
            .as_f64()
            .map(|number| number as f32)
            .ok_or_else(|| self.bad(format!("{key} is {value}, not a number")))
    }

    pub fn positive(&self, key: &str) -> Result<f32> {
        self.positive_if_any(key)?
            .ok_or_else(|| self.bad(format!("it has no {key}")))
    }

    pub fn positive_if_any(&self, key: &str) -> Result<Option<f32>> {
        match self
            .get(key)
            .map(|_| self.number_or(key, 0.0))
            .transpose()?
        {
            Some(number @ ..=0.0) => Err(self.bad(format!("{key} is {number}, not above 0"))),
            number => Ok(number),
        }
    }

    /// The list `key`, which must have at least `count` entries, all of which `read` accepts.
    pub fn list_if_any<T>(
        &self,
        key: &str,
        count: usize,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<Vec<T>>> {
        let Some(value) = self.get(key) else {
            return Ok(None);
        };
        let list = value.as_array().filter(|list| list.len() >= count);
        let list = list.ok_or_else(|| self.bad(format!("{key} is no list of {count} entries")))?;
        let read = |entry| {
            read(entry).ok_or_else(|| self.unsupported(format!("its {key} include {entry}")))
        };
        list.iter().map(read).collect::<Result<_>>().map(Some)
    }

    pub fn flag_or(&self, key: &str, default: bool) -> Result<bool> {
        let Some(value) = self.get(key) else {
            return Ok(default);
        };
        value
            .as_bool()
            .ok_or_else(|| self.bad(format!("{key} is {value}, not true or false")))
    }

    /// A token id; the first, where a list is given.
    pub fn token(&self, key: &str) -> Option<Token> {
        let value = self.get(key)?;
        value.get(0).unwrap_or(value).as_u64()?.try_into().ok()
    }

    pub fn activation_or(&self, key: &str, default: Activation) -> Result<Activation> {
        let Some(value) = self.get(key) else {
            return Ok(default);
        };
        match value.as_str() {
            Some("gelu") => Ok(Activation::Gelu),
            Some("gelu_new" | "gelu_fast" | "gelu_pytorch_tanh") => Ok(Activation::TanhGelu),
            Some("silu" | "swish") => Ok(Activation::Silu),
            _ => Err(self.unsupported(format!("its {key} is {value}"))),
        }
    }
}
