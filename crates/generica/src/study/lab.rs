//! What a study measures with: its rows, its models, the store, and the record of what was done.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use generica_engine::chat::ChatTemplate;
use generica_engine::{EngineError, ModelInfo};
use generica_tables::records::{Layout, Record, Writer};
use generica_tables::run::fingerprint;
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::folder::{Folder, ROWS};
use super::published::PublishedSet;
use super::store::{Store, digest};
use super::{Result, Study, StudyError, StudyOptions};
use crate::Status;
use crate::models::{DownloadEvent, Encoder, LanguageModel, Models, Role, SERVED_MODEL};
use crate::outcome::Refusal;

/// What a study is doing.
#[derive(Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// A model is being fetched.
    Download(DownloadEvent),
    /// A model is at work. Everything counted as done is safe on disk.
    Work {
        /// The model and the condition, in a few words.
        task: &'a str,
        /// The questions that have an answer, those from an earlier run included.
        done: usize,
        /// All the questions of this task.
        total: usize,
    },
}

/// What a study was run on, and how.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Protocol {
    pub study: Study,
    /// The version of Generica that measured.
    pub generica: String,
    pub data: Vec<DataFile>,
    pub models: Vec<ModelUse>,
    pub settings: Map<String, Value>,
    /// What the intervals resample.
    pub cluster: String,
    pub rows_used: usize,
    pub left_out: Vec<LeftOut>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct DataFile {
    pub file: String,
    pub rows: usize,
    /// Of its rows' columns.
    pub digest: String,
    pub recognised_as: Option<PublishedSet>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ModelUse {
    pub job: String,
    pub name: String,
    pub revision: Option<String>,
    pub fingerprint: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct LeftOut {
    pub reason: String,
    pub rows: usize,
    /// The file and row of the first.
    pub first: String,
}

/// A model, with its name in reports and what tells it from any other in the store.
pub(super) struct Named<M: ?Sized> {
    pub label: String,
    pub identity: String,
    pub model: Arc<M>,
}

pub(super) type Answer<T> = Result<T, Refusal>;

pub(super) fn fields(value: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(value) {
        Ok(Value::Object(fields)) => fields,
        _ => unreachable!("only structs of plain data are passed"),
    }
}

pub(super) struct Lab<'a> {
    pub options: &'a StudyOptions,
    pub rows: &'a [Record],
    pub models: &'a Models,
    pub run: Protocol,
    folder: &'a Folder,
    /// Opened at the first question, so that faulty input leaves no folder behind.
    store: Option<Store>,
    on_progress: &'a mut dyn FnMut(Progress<'_>),
    /// Those of rows.csv, each with its row of the input.
    lines: Vec<(usize, Map<String, Value>)>,
    used: HashSet<usize>,
    left_out: IndexMap<String, BTreeSet<usize>>,
}

impl<'a> Lab<'a> {
    pub fn new(
        study: Study,
        options: &'a StudyOptions,
        settings: Map<String, Value>,
        rows: &'a [Record],
        models: &'a Models,
        folder: &'a Folder,
        on_progress: &'a mut dyn FnMut(Progress<'_>),
    ) -> Result<Self> {
        if rows.is_empty() {
            return Err(StudyError::Data("the input has no rows".into()));
        }
        let input = |rows: &[Record]| DataFile {
            file: rows[0].source().into(),
            rows: rows.len(),
            digest: format!(
                "{:032x}",
                rows.iter()
                    .fold(0, |so_far, row| digest(&(so_far, row.columns())))
            ),
            recognised_as: PublishedSet::of(rows),
        };
        let run = Protocol {
            study,
            generica: env!("CARGO_PKG_VERSION").into(),
            data: rows
                .chunk_by(|a, b| a.source() == b.source())
                .map(input)
                .collect(),
            models: Vec::new(),
            settings,
            cluster: "generic".into(),
            rows_used: 0,
            left_out: Vec::new(),
            notes: Vec::new(),
        };
        Ok(Self {
            options,
            rows,
            models,
            run,
            folder,
            store: None,
            on_progress,
            lines: Vec::new(),
            used: HashSet::new(),
            left_out: IndexMap::new(),
        })
    }

    /// `--model`, or else the default for `role`. Each is checked before any is fetched.
    pub fn compared_specs(&self, role: Role) -> Result<Vec<&'a str>> {
        let mut specs: Vec<_> = self.options.model.iter().map(String::as_str).collect();
        if specs.is_empty() {
            specs.push(role.default_model(self.options.small));
        }
        for spec in &specs {
            self.models.download_size(spec, role)?;
        }
        Ok(specs)
    }

    pub fn language_model(&mut self, spec: &str, job: &str) -> Result<Named<dyn LanguageModel>> {
        let on_download = &mut |event| (self.on_progress)(Progress::Download(event));
        let model = if self.run.study.only_scores() {
            self.models.language_model(spec, on_download)?
        } else {
            self.models.local_language_model(spec, on_download)?
        };
        self.name(spec, job, model.info(), model.clone())
    }

    pub fn chat_template(&mut self, spec: &str) -> Result<ChatTemplate> {
        let on_download = &mut |event| (self.on_progress)(Progress::Download(event));
        Ok(ChatTemplate::load(self.models.hub(), spec, on_download).map_err(crate::Error::from)?)
    }

    pub fn encoder(&mut self, spec: &str, job: &str) -> Result<Named<dyn Encoder>> {
        let on_download = &mut |event| (self.on_progress)(Progress::Download(event));
        let model = self.models.encoder(spec, on_download)?;
        self.name(spec, job, model.info(), model.clone())
    }

    /// Records that `name` does `job`, and returns what tells it from any other. Without a revision,
    /// that is a digest of its `files`.
    pub fn record(
        &mut self,
        job: &str,
        name: &str,
        revision: Option<&str>,
        files: &[&Path],
    ) -> Result<String> {
        let of_file = |file: &&Path| fingerprint::of_model(file).map_err(StudyError::io(file));
        let digests = files
            .iter()
            .filter(|file| revision.is_none() && file.exists())
            .map(of_file);
        let digests = digests.collect::<Result<Vec<_>>>()?;
        let used = ModelUse {
            job: job.into(),
            name: name.into(),
            revision: revision.map(String::from),
            fingerprint: (!digests.is_empty()).then(|| format!("{:032x}", digest(&digests))),
        };
        let version = used.revision.as_ref().or(used.fingerprint.as_ref());
        let identity = version.map_or(name.into(), |version| format!("{name}@{version}"));
        if !self.run.models.contains(&used) {
            self.run.models.push(used);
        }
        Ok(identity)
    }

    fn name<M: ?Sized>(
        &mut self,
        spec: &str,
        job: &str,
        info: &ModelInfo,
        model: Arc<M>,
    ) -> Result<Named<M>> {
        let identity = self.record(
            job,
            &info.name,
            info.revision.as_deref(),
            &[Path::new(&info.name)],
        )?;
        let spec = if spec == SERVED_MODEL {
            &info.name
        } else {
            spec
        };
        let short = |spec: &str| {
            let name = Path::new(spec.split('@').next().unwrap_or(spec)).file_name();
            name.map_or(spec.into(), |name| name.to_string_lossy().into_owned())
        };
        let namesakes = self
            .options
            .model
            .iter()
            .filter(|other| short(other) == short(spec));
        let label = if namesakes.count() > 1 {
            spec.into()
        } else {
            short(spec)
        };
        Ok(Named {
            label,
            identity,
            model,
        })
    }

    /// The answer to each question: from the store, or else from `compute`, `batch` at a time.
    /// `method` must hold everything else that the answers depend on.
    pub fn ask<Q: Serialize + Clone, A: Serialize + DeserializeOwned>(
        &mut self,
        task: &str,
        method: &impl Serialize,
        questions: &[Q],
        batch: usize,
        mut compute: impl FnMut(&[Q]) -> Result<Vec<A>>,
    ) -> Result<Vec<A>> {
        let method = digest(&(&self.run.generica, self.options.precision, method));
        let keys: Vec<_> = questions
            .iter()
            .map(|question| format!("{:032x}", digest(&(method, question))))
            .collect();
        let store = match &mut self.store {
            Some(store) => store,
            closed => closed.insert(self.folder.begin()?),
        };
        let recall = |store: &Store, key| A::deserialize(store.get(key)?).ok();
        let mut seen = HashSet::new();
        let is_missing = |&at: &usize| seen.insert(&keys[at]) && recall(store, &keys[at]).is_none();
        let missing: Vec<_> = (0..keys.len()).filter(is_missing).collect();
        let mut done = seen.len() - missing.len();
        let total = seen.len();
        (self.on_progress)(Progress::Work { task, done, total });
        for places in missing.chunks(batch) {
            let asked = places.iter().map(|&at| questions[at].clone());
            let answers = compute(&Vec::from_iter(asked)).map_err(|error| match error {
                StudyError::Method(cause @ crate::Error::Model(EngineError::Server { .. })) => {
                    StudyError::ServerStopped { cause, done, total }
                }
                other => other,
            })?;
            let entry = |(&at, answer): (&usize, A)| (keys[at].clone(), json!(answer));
            store.add(places.iter().zip(answers).map(entry).collect())?;
            done += places.len();
            (self.on_progress)(Progress::Work { task, done, total });
        }
        let unusable = || StudyError::Data(format!("{task}: an answer is not a finite number"));
        keys.iter()
            .map(|key| recall(store, key).ok_or_else(unusable))
            .collect()
    }

    /// Adds a line to rows.csv for the input's `row`.
    pub fn observe(&mut self, row: usize, line: &impl Serialize) {
        let mut line = fields(line);
        line.insert("status".into(), json!(Status::Ok));
        self.used.insert(row);
        self.lines.push((row, line));
    }

    /// Counts `row` under its reason, and says so in rows.csv beside the `condition` that failed.
    pub fn leave_out(&mut self, row: usize, refusal: Refusal, condition: Map<String, Value>) {
        self.lines
            .push((row, condition.into_iter().chain(fields(&refusal)).collect()));
        let record = &self.rows[row];
        let place = format!("{}: ", record.place());
        self.count(
            row,
            refusal
                .reason
                .strip_prefix(&place)
                .unwrap_or(&refusal.reason),
        );
    }

    /// Counts `row` under `reason`, with no line in rows.csv.
    pub fn count(&mut self, row: usize, reason: &str) {
        self.left_out.entry(reason.into()).or_default().insert(row);
    }

    /// Counts `row` as used, though it has no line of its own.
    pub fn count_as_used(&mut self, row: usize) {
        self.used.insert(row);
    }

    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.run.notes.contains(&note) {
            self.run.notes.push(note);
        }
    }

    /// The reasons for leaving rows out, the commonest first.
    fn reasons(&self) -> Vec<LeftOut> {
        let reason = |(reason, rows): (&String, &BTreeSet<usize>)| {
            let first = self.rows[*rows.first()?].place();
            Some(LeftOut {
                reason: reason.clone(),
                rows: rows.len(),
                first,
            })
        };
        let mut reasons: Vec<_> = self.left_out.iter().filter_map(reason).collect();
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.rows));
        reasons
    }

    pub fn nothing_usable(&self) -> StudyError {
        let reasons = self.reasons();
        let reason =
            |each: &LeftOut| format!("; {}: {} ({} in all)", each.first, each.reason, each.rows);
        let reasons: String = reasons.iter().take(3).map(reason).collect();
        StudyError::Data(format!(
            "no row can be used in the study {}{reasons}",
            self.run.study
        ))
    }

    /// Writes rows.csv. The store is handed on, since it holds the folder's lock.
    pub fn finish(mut self) -> Result<(Protocol, Store)> {
        if self.used.is_empty() {
            return Err(self.nothing_usable());
        }
        (self.run.rows_used, self.run.left_out) = (self.used.len(), self.reasons());
        let store = self.store.map_or_else(|| self.folder.begin(), Ok)?;
        let mut columns = indexmap::IndexSet::new();
        let is_whole = |line: &&(usize, Map<String, Value>)| !line.1.contains_key("reason");
        let (whole, partial): (Vec<_>, Vec<_>) = self.lines.iter().partition(is_whole);
        for (name, value) in whole.into_iter().chain(partial).flat_map(|(_, line)| line) {
            match value {
                Value::Object(inner) => {
                    columns.extend(inner.keys().map(|key| format!("{name}.{key}")))
                }
                _ => columns.extend([name.clone()]),
            }
        }
        let inputs: Vec<_> = self
            .run
            .data
            .iter()
            .map(|input| Path::new(&input.file))
            .collect();
        let mut writer = Writer::create(
            &self.folder.file(ROWS),
            None,
            Layout::new(columns),
            &inputs,
            true,
        )?;
        self.lines.sort_by_key(|&(row, _)| row);
        for (row, line) in self.lines {
            writer.write(&self.rows[row], line)?;
        }
        writer.finish()?;
        Ok((self.run, store))
    }
}
