//! `key.json`, the versioned file that leads each question back to its rows.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;

use generica_tables::records::{Reader, Record};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::questions::{self, Form, Question};
use super::source::{self, Ranking};
use super::{LabelError, RatingTask};

pub(super) const FILE: &str = "key.json";
const VERSION: u64 = 1;

/// The questions of one round of rating, and the rows that they are about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key {
    version: u64,
    pub(super) task: RatingTask,
    /// By id.
    pub(super) questions: BTreeMap<String, Question>,
    pub(super) rows: Vec<Row>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Row {
    pub columns: Map<String, Value>,
    /// Empty if an earlier round has settled it.
    pub asks: Vec<Ask>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Ask {
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form: Option<Form>,
}

impl Key {
    /// Makes questions of the rows of `inputs`: sentences, or the output of `generica exemplars`,
    /// of which the `top` best of each generic are taken. `warn` hears of rows that are left out.
    pub fn prepare(
        task: RatingTask,
        inputs: Vec<Reader>,
        top: Option<NonZeroUsize>,
        warn: &mut dyn FnMut(&str),
    ) -> Result<Self, LabelError> {
        if top.is_some() && !task.rates_exemplars() {
            return Err(LabelError::BadOption(format!(
                "--top chooses exemplars, and the task {task} rates none"
            )));
        }
        let mut key = Self {
            version: VERSION,
            task,
            questions: BTreeMap::new(),
            rows: Vec::new(),
        };
        let mut ranking = Ranking::default();
        let mut faults = Vec::new();
        let mut left_out = Vec::new();
        for mut reader in inputs {
            for record in reader.by_ref() {
                let record = record?;
                if has_nothing_to_rate(&record, task) {
                    left_out.push(record.place());
                } else if let Err(fault) = key.add(&record, &mut ranking, top) {
                    faults.push(fault);
                }
            }
            reader.take_warnings().iter().for_each(|text| warn(text));
        }
        LabelError::unless_any(faults)?;
        if key.questions.is_empty() {
            return Err(LabelError::BadData(format!(
                "the input has nothing to rate as {task}{}",
                if task.rates_exemplars() {
                    "; give the output of `generica exemplars`, or the columns generic and exemplar"
                } else {
                    ""
                }
            )));
        }
        if let [first, ..] = &left_out[..] {
            let cause = if task.rates_exemplars() {
                "with no exemplar"
            } else {
                "that the first pass found unclear"
            };
            let count = left_out.len();
            warn(&format!(
                "rows {cause} are left out: {count}, the first at {first}"
            ));
        }
        Ok(key)
    }

    fn add(
        &mut self,
        record: &Record,
        ranking: &mut Ranking,
        top: Option<NonZeroUsize>,
    ) -> Result<(), String> {
        if let Some(problem) = record.problem() {
            return Err(problem);
        }
        for row in source::rows(record, self.task)? {
            let mut columns = row.columns().clone();
            if self.task.rates_exemplars() {
                let (system, rank) = ranking.of(&row, record.text())?;
                if top.is_some_and(|top| rank > top.get()) {
                    continue;
                }
                let kind = (self.task != RatingTask::Viability).then(|| self.task.to_string());
                let known = [
                    ("kind", kind.into()),
                    ("rank", rank.into()),
                    ("system", system.into()),
                ];
                let is_new =
                    |(name, value): &(&str, Value)| !value.is_null() && row.get(name).is_none();
                let new = known.into_iter().filter(is_new);
                columns.extend(new.map(|(name, value)| (name.to_owned(), value)));
            }
            let questions = questions::about(&row, self.task)
                .map_err(|cause| format!("{}: {cause}", record.place()))?;
            let mut asks = Vec::new();
            for (form, question) in questions {
                let id = question.id(self.task);
                self.questions.entry(id.clone()).or_insert(question);
                asks.push(Ask { id, form });
            }
            self.rows.push(Row { columns, asks });
        }
        Ok(())
    }

    /// Reads a key, given its file or its folder.
    pub fn read(path: &Path) -> Result<Self, LabelError> {
        let path = if path.is_dir() {
            path.join(FILE)
        } else {
            path.to_owned()
        };
        let parse = |text: String| {
            let key: Self = generica_tables::stored::parse(&text, VERSION)?;
            let mut asks = key.rows.iter().flat_map(|row| &row.asks);
            match asks.find(|ask| !key.questions.contains_key(&ask.id)) {
                Some(ask) => Err(format!("it is damaged (it lacks the question {})", ask.id)),
                None => Ok(key),
            }
        };
        let text = std::fs::read_to_string(&path).map_err(|cause| cause.to_string());
        text.and_then(parse)
            .map_err(|cause| LabelError::BadKey { path, cause })
    }

    /// How many questions each rater is asked.
    pub fn question_count(&self) -> usize {
        self.questions.len()
    }

    /// How many rows the answers will label.
    pub fn row_count(&self) -> usize {
        self.rows.len()
    }
}

fn has_nothing_to_rate(record: &Record, task: RatingTask) -> bool {
    if task == RatingTask::Category2 {
        return record.get("label").as_deref() == Some("unclear");
    }
    let is_empty = |name| record.get(name).is_none_or(|value| value == "[]");
    let has_failed = record.get("status").as_deref() == Some("error");
    task.rates_exemplars()
        && (record.problem().is_none() || has_failed)
        && ["exemplar", "exceptions", "instantiations"]
            .into_iter()
            .all(is_empty)
}
