//! Reads answers back, as people return them.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use generica_tables::records::{ReadOptions, Record, Reshape};

use super::items::{Items, filled, plain_id};
use super::key::{self, Ask, Row};
use super::mace::Vote;
use super::questions::{ID_PREFIX, Question};
use super::returned::{file_raters, files, open};
use super::scale::Scale;
use super::{Key, LabelError, RatingTask, mturk};

const RATER_COLUMNS: [&str; 7] = [
    "rater",
    "rater id",
    "annotator",
    "annotator id",
    "worker",
    "worker id",
    "workerid",
];
const COMMENT_COLUMN: &str = "comment";

/// How to read answers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AnswerOptions {
    /// The key of the sheets, or its folder; by default, the one beside the first input, if any.
    pub key: Option<PathBuf>,
    /// Without a key: the task, which decides what answers are allowed.
    pub task: Option<RatingTask>,
    /// Without a key or a task: the answers that are allowed; by default, yes and no.
    pub answers: Vec<String>,
    /// The column that says which item a row is about.
    pub item_column: Option<String>,
    /// The column that says who answered.
    pub rater_column: Option<String>,
    /// The columns of a table that has one for each rater.
    pub rater_columns: Vec<String>,
    /// The format and encoding. Its `text_column` names the column of the answers.
    pub read: ReadOptions,
}

/// What each rater answered to each question.
#[derive(Debug)]
pub struct Answers {
    pub(super) task: Option<RatingTask>,
    pub(super) scale: Scale,
    pub(super) rows: Vec<Row>,
    /// By the question's id.
    pub(super) questions: BTreeMap<String, Replies>,
    /// Each rater's name as first written, by its plain spelling.
    pub(super) raters: BTreeMap<String, String>,
    files: Vec<PathBuf>,
    items: Items,
}

#[derive(Debug, Default)]
pub(super) struct Replies {
    /// The class and its place, by rater.
    answers: BTreeMap<String, (usize, String)>,
    pub comments: Vec<String>,
}

impl Answers {
    /// Reads files, and the sheets in folders. A rater is named by a column, or else by the file.
    /// An empty answer is no answer; any other that cannot be placed or understood is an error.
    pub fn read(
        inputs: &[PathBuf],
        options: &AnswerOptions,
        warn: &mut dyn FnMut(&str),
    ) -> Result<Self, LabelError> {
        let key = find_key(inputs, options)?;
        let task = key.as_ref().map(|key| key.task).or(options.task);
        let scale = match (task, &options.answers[..]) {
            (Some(task), []) if options.task.is_none_or(|asked| asked == task) => task.scale(),
            (Some(task), _) => {
                return Err(LabelError::BadOption(format!(
                    "these are answers to the task {task}; leave out --as and --answers"
                )));
            }
            (None, []) => Scale::yes_or_no(),
            (None, names) => Scale::custom(names)?,
        };
        let mut answers = Self {
            task,
            scale,
            rows: key.iter().flat_map(|key| key.rows.clone()).collect(),
            questions: (key.iter().flat_map(|key| key.questions.keys()))
                .map(|id| (id.clone(), Replies::default()))
                .collect(),
            raters: BTreeMap::new(),
            files: files(inputs)?,
            items: Items::default(),
        };

        let mut faults = Vec::new();
        for (file, rater) in file_raters(&answers.files) {
            let (mut reader, columns) = open(&file, options)?;
            let (mut count, mut rejected) = (0, 0);
            for record in reader.by_ref() {
                let record = record?;
                if record.get("mace_confidence").is_some() {
                    answers.files.retain(|other| *other != file);
                    break;
                }
                if mturk::is_rejected(&record) {
                    rejected += 1;
                    continue;
                }
                let sheet = Sheet {
                    key: key.as_ref(),
                    rater: &rater,
                    columns: &columns,
                    options,
                };
                match answers.add(&record, &sheet) {
                    Ok(added) => count += added,
                    Err(fault) => faults.push(fault),
                }
            }
            reader.take_warnings().iter().for_each(|text| warn(text));
            if rejected > 0 {
                let file = file.display();
                warn(&format!(
                    "{file}: rejected assignments are left out: {rejected}"
                ));
            }
            if !answers.files.contains(&file) {
                let file = file.display();
                warn(&format!("{file} holds combined labels, and is left out"));
            } else if count == 0 && faults.is_empty() {
                warn(&format!("{} adds no answers", file.display()));
            }
        }
        LabelError::unless_any(faults)?;
        if answers.raters.is_empty() {
            return Err(LabelError::BadData("nobody has answered anything".into()));
        }
        Ok(answers)
    }

    /// The files that the answers came from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The votes on each question, with raters and questions numbered in the order of their names.
    pub(super) fn votes(&self) -> Vec<Vec<Vote>> {
        let numbers = HashMap::<_, _>::from_iter(self.raters.keys().zip(0..));
        let vote = |(rater, (class, _)): (&String, &(usize, String))| Vote {
            rater: numbers[rater],
            class: *class,
        };
        let votes = |replies: &Replies| replies.answers.iter().map(vote).collect();
        self.questions.values().map(votes).collect()
    }

    /// Takes in a row, and says how many new answers it held.
    fn add(&mut self, record: &Record, sheet: &Sheet<'_>) -> Result<usize, String> {
        if let Some(problem) = record.damage() {
            return Err(problem);
        }
        let at = |cause: String| format!("{}: {cause}", record.place());
        let given = sheet.answers(record).map_err(at)?;
        let mut comments = [COMMENT_COLUMN].into_iter().chain(mturk::COMMENT_COLUMNS);
        let comment = comments.find_map(|name| record.get(name));
        let item = mturk::item(record);
        let named = sheet.options.item_column.as_ref();
        let named = named.map(|column| filled(record, column)).transpose();
        let id = named.and_then(|named| match sheet.key {
            Some(key) => identify(&item, named, key),
            None => self.enrol(&item, named, sheet),
        });
        let id = match id {
            // A rater's own line, such as a signature, answers nothing.
            Err(_) if given.is_empty() => return Ok(0),
            id => id.map_err(at)?,
        };
        let replies = self.questions.entry(id).or_default();
        if let Some(comment) = comment.filter(|new| !replies.comments.iter().any(|old| old == new))
        {
            replies.comments.push(comment.into_owned());
        }
        let mut added = 0;
        for (rater, answer) in given {
            let class = self.scale.class(&answer).ok_or_else(|| {
                let advice = match self.task {
                    Some(_) => "",
                    None => " (--as or --answers allows others)",
                };
                at(self.scale.refusal(&answer) + advice)
            })?;
            let rater_key = plain_id(&rater).to_lowercase();
            match replies.answers.get(&rater_key) {
                Some((earlier, _)) if *earlier == class => continue,
                Some((earlier, there)) => {
                    return Err(at(format!(
                        "{rater} answers {answer:?} here, but {:?} at {there}; if these are different raters, name their column with --rater-column",
                        self.scale.name(*earlier)
                    )));
                }
                None => added += 1,
            }
            (replies.answers).insert(rater_key.clone(), (class, record.place()));
            self.raters.entry(rater_key).or_insert(rater);
        }
        Ok(added)
    }

    /// Without a key, the first row about an item stands for it. Returns the item's id.
    fn enrol(
        &mut self,
        record: &Record,
        named: Option<String>,
        sheet: &Sheet<'_>,
    ) -> Result<String, String> {
        let id = self.items.identify(record, named)?;
        if id.starts_with(ID_PREFIX) && record.has_column("question") {
            return Err("this is a rating sheet; name the folder of its key with --key".into());
        }
        if !self.questions.contains_key(&id) {
            let own = RATER_COLUMNS.into_iter().chain([COMMENT_COLUMN]);
            let named = sheet.columns.iter().chain(&sheet.options.rater_column);
            let own = own.chain(named.map(String::as_str));
            self.rows.push(Row {
                columns: record.columns_without(own),
                asks: vec![Ask {
                    id: id.clone(),
                    form: None,
                }],
            });
        }
        Ok(id)
    }
}

/// What is known of a file before its rows are read.
struct Sheet<'a> {
    key: Option<&'a Key>,
    /// Its rater, unless a column names one.
    rater: &'a str,
    /// The columns that hold answers.
    columns: &'a [String],
    options: &'a AnswerOptions,
}

impl Sheet<'_> {
    /// The raters who answered in this row, and what they wrote.
    fn answers(&self, record: &Record) -> Result<Vec<(String, String)>, String> {
        let usual = RATER_COLUMNS
            .into_iter()
            .find(|name| record.has_column(name));
        let rater_column = self.options.rater_column.as_deref().or(usual);
        let mut given = Vec::new();
        for column in self.columns {
            let Some(answer) = record.get(column) else {
                continue;
            };
            let rater = match rater_column {
                _ if !self.options.rater_columns.is_empty() => column.clone(),
                Some(name) => filled(record, name)?,
                None => self.rater.into(),
            };
            given.push((rater, answer.into_owned()));
        }
        Ok(given)
    }
}

/// The id of the question that a returned row answers.
fn identify(record: &Record, named: Option<String>, key: &Key) -> Result<String, String> {
    let id = named.or(record.get("id").map(String::from));
    let Some(id) = id.map(|id| id.to_lowercase()) else {
        let column = |name| record.get(name).unwrap_or_default().into_owned();
        let shown = Question {
            context: column("context"),
            statement: column("statement"),
            sentence: column("sentence"),
        };
        let id = Some(shown.id(key.task)).filter(|id| key.questions.contains_key(id));
        return id.ok_or("it has no id, and its sentence is on no sheet".into());
    };
    match key.questions.get(&id) {
        Some(question) if question.is_shown_by(record) => Ok(id),
        Some(question) => Err(format!(
            "{id} was given to {:?}, but this row shows other words; were they edited, or only some columns sorted?",
            format!("{} {}", question.statement, question.sentence).trim()
        )),
        None => Err(format!(
            "the key has no question {id:?}; is this sheet from another folder?"
        )),
    }
}

fn find_key(inputs: &[PathBuf], options: &AnswerOptions) -> Result<Option<Key>, LabelError> {
    let beside = inputs.first().and_then(|first| {
        let folder = if first.is_dir() {
            first
        } else {
            first.parent()?
        };
        Some(folder.join(key::FILE)).filter(|path| path.is_file())
    });
    let path = options.key.as_deref().or(beside.as_deref());
    path.map(Key::read).transpose()
}
