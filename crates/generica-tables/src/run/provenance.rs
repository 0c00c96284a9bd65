//! What a run's results depend on, besides its input.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{RunError, fingerprint};

/// The command, models and settings of a run. They are recorded beside its output, and a run is
/// resumed only if they are the same. Leave out what changes no result, such as the thread count.
#[derive(Debug, Clone)]
pub struct Provenance {
    pub(super) command: String,
    models: Vec<(String, Model)>,
    settings: Vec<Result<Value, String>>,
}

#[derive(Debug, Clone)]
enum Model {
    Loaded {
        name: String,
        revision: Option<String>,
    },
    Stored(PathBuf),
}

impl Provenance {
    /// A run of `command`, with no models or settings yet.
    pub fn new(command: &str) -> Self {
        Self {
            command: command.to_owned(),
            models: Vec::new(),
            settings: Vec::new(),
        }
    }

    /// Adds a model under the name of its option, such as `rank_model`. It is known by its
    /// revision or, if it is a folder or file, by a sample of its bytes.
    #[must_use]
    pub fn model(mut self, option: &str, name: &str, revision: Option<&str>) -> Self {
        let model = Model::Loaded {
            name: name.into(),
            revision: revision.map(String::from),
        };
        self.models.push((option.to_owned(), model));
        self
    }

    /// Adds a trained folder or file, such as a discriminator, which is known by its bytes alone.
    #[must_use]
    pub fn trained(mut self, option: &str, path: &Path) -> Self {
        let model = Model::Stored(path.to_owned());
        self.models.push((option.to_owned(), model));
        self
    }

    /// Adds each field of `options` as a setting. Messages call `top_p` `--top-p`.
    #[must_use]
    pub fn settings(mut self, options: &impl Serialize) -> Self {
        let options = serde_json::to_value(options).map_err(|error| error.to_string());
        self.settings.push(options);
        self
    }

    /// Adds one setting.
    #[must_use]
    pub fn setting(self, option: &str, value: impl Serialize) -> Self {
        self.settings(&std::collections::BTreeMap::from([(option, value)]))
    }

    pub(super) fn all_settings(&self) -> Result<Map<String, Value>, RunError> {
        let mut all = Map::new();
        for options in self.settings.iter().cloned() {
            match options.map_err(RunError::Unwritable)? {
                Value::Object(options) => all.extend(options),
                other => return Err(RunError::unwritable(format!("{other} is not an object"))),
            }
        }
        Ok(all)
    }

    /// What each model is known by, under the name of its option.
    pub fn identify_models(&self) -> Result<Map<String, Value>, RunError> {
        let sample = |path: &Path| fingerprint::of_model(path).map_err(RunError::reading(path));
        let identify = |model: &Model| {
            Ok::<_, RunError>(match model {
                Model::Stored(path) => json!({"fingerprint": sample(path)?}),
                Model::Loaded { name, revision } => match (revision, Path::new(name)) {
                    (None, path) if path.exists() => {
                        json!({"name": name, "fingerprint": sample(path)?})
                    }
                    _ => json!({"name": name, "revision": revision}),
                },
            })
        };
        let models = self.models.iter();
        models
            .map(|(option, model)| Ok((option.clone(), identify(model)?)))
            .collect()
    }
}
