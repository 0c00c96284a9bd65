//! The files of a study.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lab::Protocol;
use super::report::Summary;
use super::store::Store;
use super::{Result, Study, StudyError, StudyOptions};

/// Of everything under `STATE`.
const VERSION: u32 = 1;
const STATE: &str = "state";
const LABEL: &str = "state/study.json";
const SCORES: &str = "state/scores.jsonl";
const MEASURED: &str = "state/measured.json";
pub(super) const ROWS: &str = "rows.csv";
const REPORT: &str = "report.html";
const SUMMARY: &str = "summary.json";

#[derive(Serialize, Deserialize)]
struct Label<S> {
    version: u32,
    study: S,
}

/// What a report is drawn from.
#[derive(Serialize, Deserialize)]
pub(super) struct Measured {
    pub run: Protocol,
    pub observations: Value,
}

pub(super) struct Folder {
    path: PathBuf,
    study: Study,
    keeps_scores: bool,
}

impl Folder {
    /// Checks that `study` may write into `path`. Nothing is written yet.
    pub fn claim(path: &Path, study: Study, options: &StudyOptions) -> Result<Self> {
        let folder = Self {
            path: path.into(),
            study,
            keeps_scores: !options.force,
        };
        let is_empty = match fs::read_dir(path) {
            Ok(mut entries) => entries.next().is_none(),
            Err(error) if error.kind() == ErrorKind::NotFound => true,
            Err(error) => return Err(StudyError::io(path)(error)),
        };
        if is_empty || options.force || (options.resume && folder.is_labelled()?) {
            Ok(folder)
        } else {
            Err(StudyError::Occupied(path.into()))
        }
    }

    /// The finished `study` in `path`.
    pub fn load(path: &Path, study: Study) -> Result<(Self, Measured)> {
        let folder = Self {
            path: path.into(),
            study,
            keeps_scores: true,
        };
        let (true, Some(bytes)) = (folder.is_labelled()?, folder.read(MEASURED)?) else {
            return Err(StudyError::Unfinished(path.into()));
        };
        let measured = serde_json::from_slice(&bytes).map_err(|cause| folder.damaged(cause))?;
        Ok((folder, measured))
    }

    pub fn damaged(&self, cause: serde_json::Error) -> StudyError {
        StudyError::damaged(&self.file(MEASURED))(cause)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        match fs::read(self.file(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            other => other.map(Some).map_err(StudyError::io(&self.file(name))),
        }
    }

    /// Whether this study has begun here. Another study, or a newer version, is an error.
    fn is_labelled(&self) -> Result<bool> {
        let (Some(bytes), file) = (self.read(LABEL)?, self.file(LABEL)) else {
            return Ok(false);
        };
        let label: Label<Value> =
            serde_json::from_slice(&bytes).map_err(StudyError::damaged(&file))?;
        if label.version > VERSION {
            return Err(StudyError::Newer {
                file,
                found: label.version,
            });
        }
        match Study::deserialize(label.study).map_err(StudyError::damaged(&file))? {
            found if found == self.study => Ok(true),
            found => Err(StudyError::OtherStudy {
                folder: self.path.clone(),
                found,
                wanted: self.study,
            }),
        }
    }

    /// Makes the folder this study's, and opens its scores. Earlier results go, so that an
    /// interrupted run leaves none that could be taken for its own.
    pub fn begin(&self) -> Result<Store> {
        fs::create_dir_all(self.file(STATE)).map_err(StudyError::io(&self.path))?;
        let store = Store::open(&self.file(SCORES), self.keeps_scores)?;
        let summary: Value =
            serde_json::from_slice(&self.read(SUMMARY)?.unwrap_or_default()).unwrap_or_default();
        let tables = summary["tables"]
            .as_object()
            .into_iter()
            .flat_map(|tables| tables.values());
        let is_own = |name: &&str| {
            name.strip_suffix(".svg")
                .is_some_and(|id| id.chars().all(|c| c.is_ascii_lowercase() || c == '_'))
        };
        let figures = tables
            .filter_map(|table| table["figure"].as_str())
            .filter(is_own);
        for file in figures
            .chain([MEASURED, REPORT, SUMMARY])
            .map(|name| self.file(name))
        {
            match fs::remove_file(&file) {
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    return Err(StudyError::io(&file)(error));
                }
                _ => {}
            }
        }
        self.write_json(
            LABEL,
            &Label {
                version: VERSION,
                study: self.study,
            },
        )?;
        Ok(store)
    }

    pub fn save(&self, measured: &Measured) -> Result<()> {
        self.write_json(MEASURED, measured)
    }

    pub fn publish(&self, summary: &Summary) -> Result<()> {
        let json = serde_json::to_string_pretty(summary).expect("it is plain data");
        self.write(SUMMARY, &(json + "\n"))?;
        for (name, figure) in summary.figures() {
            self.write(name, &(figure + "\n"))?;
        }
        self.write(REPORT, &summary.page())
    }

    fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write(
            name,
            &serde_json::to_string(value).expect("it is plain data"),
        )
    }

    /// A crash leaves the old file or the new one, never half of one.
    fn write(&self, name: &str, content: &str) -> Result<()> {
        let file = self.file(name);
        let draft = self.file("state/draft");
        fs::File::create(&draft)
            .and_then(|mut draft| draft.write_all(content.as_bytes()))
            .and_then(|()| fs::rename(&draft, &file))
            .map_err(StudyError::io(&file))
    }
}
