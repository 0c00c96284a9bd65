//! Reads answers back, as people return them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use generica_tables::records::Reshape;
use generica_tables::records::{ReadError, ReadOptions, Reader, Record};

use super::key::{self, Ask, Row};
use super::mace::Vote;
use super::questions::{ID_PREFIX, Question};
use super::scale::Scale;
use super::{Key, LabelError, RatingTask};
use crate::judge::normalize::matching_key;

const ANSWER_COLUMNS: [&str; 3] = ["answer", "label", "rating"];
const RATER_COLUMNS: [&str; 5] = ["rater", "annotator", "worker", "worker id", "workerid"];
const COMMENT_COLUMN: &str = "comment";
/// Without a key, a row's item is told by the first of these, or else by all of the next.
const ID_COLUMNS: [&str; 3] = ["item", "item id", "id"];
const TEXT_COLUMNS: [&str; 6] = [
    "generic",
    "exemplar",
    "context",
    "statement",
    "sentence",
    "text",
];
/// The files of a folder that may be sheets.
const EXTENSIONS: [&str; 9] = [
    "csv", "tsv", "txt", "xlsx", "xls", "ods", "jsonl", "json", "parquet",
];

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
    /// Each rater's name as first written, by its lower case.
    pub(super) raters: BTreeMap<String, String>,
    files: Vec<PathBuf>,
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
        };

        let mut faults = Vec::new();
        for (file, rater) in file_raters(&answers.files) {
            let (mut reader, columns) = open(&file, options)?;
            let mut count = 0;
            for record in reader.by_ref() {
                let record = record?;
                if record.get("mace_confidence").is_some() {
                    answers.files.retain(|other| *other != file);
                    break;
                }
                let sheet = Sheet {
                    key: key.as_ref(),
                    rater: &rater,
                    columns: &columns,
                    is_wide: !options.rater_columns.is_empty(),
                };
                match answers.add(&record, &sheet) {
                    Ok(added) => count += added,
                    Err(fault) => faults.push(fault),
                }
            }
            reader.take_warnings().iter().for_each(|text| warn(text));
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
        let comment = record.get(COMMENT_COLUMN);
        let id = match sheet.key {
            Some(key) => identify(record, key),
            None => self.enrol(record, sheet),
        };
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
            match replies.answers.get(&rater.to_lowercase()) {
                Some((earlier, _)) if *earlier == class => continue,
                Some((earlier, there)) => {
                    return Err(at(format!(
                        "{rater} answers {answer:?} here, but {:?} at {there}; if these are different raters, name them in a column \"rater\"",
                        self.scale.name(*earlier)
                    )));
                }
                None => added += 1,
            }
            (replies.answers).insert(rater.to_lowercase(), (class, record.place()));
            self.raters.entry(rater.to_lowercase()).or_insert(rater);
        }
        Ok(added)
    }

    /// Without a key, the first row about an item stands for it. Returns the item's id.
    fn enrol(&mut self, record: &Record, sheet: &Sheet<'_>) -> Result<String, String> {
        let texts = TEXT_COLUMNS.map(|name| record.get(name).unwrap_or_default());
        let id = match ID_COLUMNS.iter().find(|name| record.has_column(name)) {
            Some(name) => {
                (record.get(name).map(String::from)).ok_or(format!("{name:?} is empty"))?
            }
            None if texts.iter().any(|text| !text.is_empty()) => {
                texts.map(|text| text.to_lowercase()).join("\0")
            }
            None => return Err("nothing says what was rated; add a column \"id\"".into()),
        };
        if id.starts_with(ID_PREFIX) && record.has_column("question") {
            return Err("this is a rating sheet; name the folder of its key with --key".into());
        }
        if !self.questions.contains_key(&id) {
            let own = RATER_COLUMNS.into_iter().chain([COMMENT_COLUMN]);
            let own = own.chain(sheet.columns.iter().map(String::as_str));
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
    /// Whether those are named for their raters.
    is_wide: bool,
}

impl Sheet<'_> {
    /// The raters who answered in this row, and what they wrote.
    fn answers(&self, record: &Record) -> Result<Vec<(String, String)>, String> {
        let rater_column = RATER_COLUMNS.iter().find(|name| record.has_column(name));
        let mut given = Vec::new();
        for column in self.columns {
            let Some(answer) = record.get(column) else {
                continue;
            };
            let rater = match rater_column {
                _ if self.is_wide => column.into(),
                Some(name) => record.get(name).ok_or(format!("{name:?} is empty"))?,
                None => self.rater.into(),
            };
            given.push((rater.into_owned(), answer.into_owned()));
        }
        Ok(given)
    }
}

/// The id of the question that a returned row answers.
fn identify(record: &Record, key: &Key) -> Result<String, String> {
    let Some(id) = record.get("id").map(|id| id.to_lowercase()) else {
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

/// The files among `inputs`, and the sheets in the folders among them.
fn files(inputs: &[PathBuf]) -> Result<Vec<PathBuf>, ReadError> {
    let mut files = Vec::new();
    for input in inputs {
        let mut found = vec![input.clone()];
        if input.is_dir() {
            let paths = |entries: std::fs::ReadDir| entries.map(|each| Ok(each?.path())).collect();
            found = std::fs::read_dir(input)
                .and_then(paths)
                .map_err(|cause| ReadError::Open {
                    file: input.display().to_string(),
                    cause,
                })?;
            found.retain(|path| may_be_sheet(path));
            found.sort();
        }
        // `sheets/*` names these too.
        let own = [key::FILE, super::sheets::INSTRUCTIONS];
        found.retain(|path| !own.iter().any(|name| path.ends_with(name)));
        files.extend(found);
    }
    Ok(files)
}

fn may_be_sheet(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let extension = name.rsplit('.').next().unwrap_or_default().to_lowercase();
    // A spreadsheet program leaves a lock file beside a sheet that is open.
    path.is_file() && !name.starts_with(['.', '~']) && EXTENSIONS.contains(&extension.as_str())
}

/// Names each file's rater by its stem, so that `ann.csv` and `ann.xlsx` are one rater, and with
/// its folder too if another folder has the same stem.
fn file_raters(files: &[PathBuf]) -> Vec<(PathBuf, String)> {
    let stem = |file: &Path| file.file_stem().unwrap_or_default().display().to_string();
    let rater = |file: &PathBuf| {
        let is_namesake = |other: &PathBuf| {
            matching_key(&stem(other)) == matching_key(&stem(file))
                && other.parent() != file.parent()
        };
        if files.iter().any(is_namesake) {
            (file.clone(), file.with_extension("").display().to_string())
        } else {
            (file.clone(), stem(file))
        }
    };
    files.iter().map(rater).collect()
}

/// Opens a file, and names the columns that hold its answers.
fn open(file: &Path, options: &AnswerOptions) -> Result<(Reader, Vec<String>), ReadError> {
    let open = |column: &str| {
        let mut read = options.read.clone();
        read.text_column = Some(column.to_owned());
        Reader::open(file, &read).map_err(|error| match error {
            ReadError::MissingColumn {
                file,
                wanted,
                found,
                ..
            } => ReadError::MissingColumn {
                file,
                wanted,
                found,
                advice: "name the column of the answers with --answer-column, or one for each rater with --rater-columns",
            },
            other => other,
        })
    };
    if let [first, others @ ..] = &options.rater_columns[..] {
        others.iter().try_for_each(|name| open(name).map(drop))?;
        return Ok((open(first)?, options.rater_columns.clone()));
    }
    let alone = |name: &str| Ok((open(name)?, vec![name.to_owned()]));
    match &options.read.text_column {
        Some(name) => alone(name),
        None => alone(ANSWER_COLUMNS[0]).or_else(|error| {
            let others = ANSWER_COLUMNS[1..].iter().find_map(|name| alone(name).ok());
            others.ok_or(error)
        }),
    }
}
