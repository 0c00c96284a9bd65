//! The record beside an output: what made it, and how far the run has come.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::digest::{Content, Digest};
use super::paths::Paths;
use super::{Provenance, RunError, Tally};
use crate::records::{EncoderPosition, Layout, OutputFormat};

const VERSION: u64 = 1;
/// The record is rewritten every second, so a corpus of many files is not listed in full.
const LISTED_FILES: usize = 100;

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    version: u64,
    generica: String,
    command: String,
    format: Value,
    /// The results' columns in a flat format, which later rows must fit.
    #[serde(default)]
    pub columns: Vec<String>,
    models: Map<String, Value>,
    settings: Map<String, Value>,
    input: InputFiles,
    pub finished: Option<Finished>,
    /// Places to resume from, the latest last.
    pub checkpoints: Vec<Checkpoint>,
}

/// The input's files. A stream is known only by the digest of its units.
#[derive(Serialize, Deserialize)]
struct InputFiles {
    files: Vec<InputFile>,
    file_count: usize,
    /// Of the digests of all the files, in order.
    files_sha256: String,
}

#[derive(Serialize, Deserialize)]
struct InputFile {
    name: String,
    #[serde(flatten)]
    content: Content,
}

/// How much of the input is done, and with what result.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Position {
    pub units: u64,
    pub units_sha256: String,
    pub tally: Tally,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Finished {
    #[serde(flatten)]
    pub progress: Position,
    pub output: Content,
}

/// The end of a unit, up to which the rows are safe on disk.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Checkpoint {
    #[serde(flatten)]
    pub progress: Position,
    pub encoded: EncoderPosition,
    /// The output, or its spool, up to here.
    pub stored: Content,
}

impl Checkpoint {
    pub fn start() -> Self {
        Self {
            progress: Position::default(),
            encoded: EncoderPosition::default(),
            stored: Digest::default().content(),
        }
    }
}

impl InputFiles {
    fn of(paths: &[PathBuf]) -> Result<Self, RunError> {
        let mut files = Vec::new();
        let mut all = Digest::default();
        for path in paths {
            let content = (Digest::of_file(path).map_err(RunError::reading(path))?).content();
            all.add(content.sha256.as_bytes());
            if files.len() < LISTED_FILES {
                let name = path.display().to_string();
                files.push(InputFile { name, content });
            }
        }
        Ok(Self {
            files,
            file_count: paths.len(),
            files_sha256: all.hex(),
        })
    }

    /// Names do not count, so that files may move.
    fn change_from(&self, earlier: &Self) -> Option<String> {
        if self.files_sha256 == earlier.files_sha256 {
            return None;
        }
        let mut pairs = earlier.files.iter().zip(&self.files);
        Some(match pairs.find(|(old, new)| old.content != new.content) {
            _ if self.file_count != earlier.file_count => {
                let old = earlier.describe();
                let new = self.describe();
                format!("the input was {old} and is now {new}")
            }
            Some((old, new)) if old.name == new.name => {
                format!("the input {} has changed", new.name)
            }
            Some((old, new)) => format!("the input {} differs from {}", new.name, old.name),
            None => "one of the input files has changed".to_owned(),
        })
    }

    fn describe(&self) -> String {
        match &self.files[..] {
            [] => "standard input or arguments".to_owned(),
            [file] => file.name.clone(),
            _ => format!("{} files", self.file_count),
        }
    }
}

impl Manifest {
    pub fn new(
        provenance: &Provenance,
        format: OutputFormat,
        layout: &Layout,
        files: &[PathBuf],
    ) -> Result<Self, RunError> {
        Ok(Self {
            columns: match format.is_json() {
                true => Vec::new(),
                false => layout.flat_columns(),
            },
            version: VERSION,
            generica: env!("CARGO_PKG_VERSION").to_owned(),
            command: provenance.command.clone(),
            format: serde_json::to_value(format).map_err(RunError::unwritable)?,
            models: provenance.identify_models()?,
            settings: provenance.all_settings()?,
            input: InputFiles::of(files)?,
            finished: None,
            checkpoints: vec![Checkpoint::start()],
        })
    }

    pub fn load(paths: &Paths) -> Result<Option<Self>, RunError> {
        let bytes = match fs::read(&paths.manifest) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(RunError::reading(&paths.manifest))?,
        };
        let name = paths.manifest.display();
        crate::stored::parse(&String::from_utf8_lossy(&bytes), VERSION).map_err(|cause| {
            paths.cannot_resume(format!("its record {name} is of no use, as {cause}"))
        })
    }

    pub fn save(&self, paths: &Paths) -> Result<(), RunError> {
        let text = serde_json::to_string_pretty(self).map_err(RunError::unwritable)? + "\n";
        paths.replace(&paths.manifest, |mut file| file.write_all(text.as_bytes()))
    }

    /// Each way in which this run is not the `earlier` one.
    pub fn changes_from(&self, earlier: &Self) -> Vec<String> {
        let change = |what: &str, old: &str, new: &str| {
            (old != new).then(|| format!("{what} was {old} and is now {new}"))
        };
        if let Some(command) = change("the command", &earlier.command, &self.command) {
            return vec![command];
        }
        let old_format = shown(&earlier.format);
        let new_format = shown(&self.format);
        let mut changes = Vec::new();
        changes.extend(self.input.change_from(&earlier.input));
        changes.extend(change(
            "Generica's version",
            &earlier.generica,
            &self.generica,
        ));
        changes.extend(change("--format", &old_format, &new_format));
        for (flag, old, new) in differences(&earlier.models, &self.models) {
            let renamed = change(&flag, &model_name(old), &model_name(new));
            changes.push(renamed.unwrap_or_else(|| format!("the files of {flag} have changed")));
        }
        for (flag, old, new) in differences(&earlier.settings, &self.settings) {
            changes.push(format!(
                "{flag} was {} and is now {}",
                shown(old),
                shown(new)
            ));
        }
        changes
    }
}

/// The options whose values differ, as flags. One that is missing counts as null.
fn differences<'a>(
    old: &'a Map<String, Value>,
    new: &'a Map<String, Value>,
) -> impl Iterator<Item = (String, &'a Value, &'a Value)> {
    let added = new.keys().filter(|option| !old.contains_key(*option));
    old.keys().chain(added).filter_map(move |option| {
        let [old, new] = [old, new].map(|map| map.get(option).unwrap_or(&Value::Null));
        (old != new).then(|| (format!("--{}", option.replace('_', "-")), old, new))
    })
}

fn model_name(model: &Value) -> String {
    match (model["name"].as_str(), model["revision"].as_str()) {
        (Some(name), Some(revision)) => format!("{name}@{revision}"),
        (Some(name), None) => name.to_owned(),
        (None, _) if model.is_null() => shown(model),
        (None, _) => "given".to_owned(),
    }
}

/// A value as a command line would have it.
fn shown(value: &Value) -> String {
    match value {
        Value::Null | Value::Bool(false) => "not given".to_owned(),
        Value::Bool(true) => "given".to_owned(),
        Value::String(text) if !text.is_empty() && !text.contains(' ') => text.clone(),
        Value::Array(items) if items.is_empty() => shown(&Value::Null),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            items.iter().map(shown).collect::<Vec<_>>().join(",")
        }
        other => other.to_string(),
    }
}
