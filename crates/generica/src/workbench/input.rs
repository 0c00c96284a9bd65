//! What a request is run on, and the units that it is cut into.

use std::path::{Path, PathBuf};

use generica_tables::records::{
    Excerpt, Given, ReadError, ReadOptions, Reader, Record, standard_input,
};

use crate::mine::{Corpus, CorpusOptions, Entry, Miner, Passage};
use crate::{OptionError, Result, Sentence};

/// What messages call rows that were handed over in memory.
const SENTENCES: &str = "sentences";
const DOCUMENTS: &str = "documents";

/// In characters. Readers hold a row's required columns to the same.
const LONGEST_CELL: usize = 20_000;

/// Refuses a `text` that is too long to be worth tokenising, in a `column` that no reader has checked.
pub(super) fn check_length(column: &str, text: &str) -> Result<(), String> {
    match text.chars().count() {
        ..=LONGEST_CELL => Ok(()),
        length => Err(format!(
            "{column:?} has {length} characters, and the limit is {LONGEST_CELL}"
        )),
    }
}

/// Sentences or documents, wherever they are.
#[derive(Debug)]
#[non_exhaustive]
pub enum Input {
    /// A text for each row.
    Texts(Vec<String>),
    /// JSON for each row: an object of its columns, or a string.
    Json(Vec<String>),
    /// A file in memory.
    File {
        /// What messages call it. Its extension tells the format.
        name: String,
        /// Its content.
        bytes: Vec<u8>,
    },
    /// One file, or for documents any files and folders; `-` is standard input.
    Paths(Vec<PathBuf>),
    /// Some rows of the file of this name, for the Python package's runs on Ray.
    #[doc(hidden)]
    Excerpt(String, Excerpt),
}

impl From<&str> for Input {
    fn from(text: &str) -> Self {
        [text].into()
    }
}

impl<const N: usize> From<[&str; N]> for Input {
    fn from(texts: [&str; N]) -> Self {
        Self::Texts(texts.map(String::from).into())
    }
}

impl From<Vec<String>> for Input {
    fn from(texts: Vec<String>) -> Self {
        Self::Texts(texts)
    }
}

impl From<&[Sentence]> for Input {
    fn from(sentences: &[Sentence]) -> Self {
        Self::Json(sentences.iter().map(as_json).collect())
    }
}

impl From<&Path> for Input {
    fn from(path: &Path) -> Self {
        Self::Paths(vec![path.into()])
    }
}

fn as_json(value: &impl serde::Serialize) -> String {
    serde_json::json!(value).to_string()
}

impl Input {
    /// Opens it as rows of sentences.
    pub fn into_reader(self, options: &ReadOptions) -> Result<Reader> {
        Ok(match self {
            Self::Texts(texts) => Reader::from_sentences(texts, options)?,
            Self::Json(rows) => Given::Rows(rows).into_reader(SENTENCES, options)?,
            Self::File { name, bytes } => Given::File(bytes).into_reader(&name, options)?,
            Self::Excerpt(name, rows) => Given::Excerpt(rows).into_reader(&name, options)?,
            Self::Paths(paths) => match &paths[..] {
                [path] if path == "-" => Reader::new(standard_input(), "standard input", options)?,
                [path] => Reader::open(path, options)?,
                _ => return Err(OptionError::general("give one file at a time").into()),
            },
        })
    }

    pub(super) fn into_corpus(self, options: &CorpusOptions, miner: &Miner) -> Result<Corpus> {
        let given = |given, name| Corpus::given(given, name, options, miner);
        Ok(match self {
            Self::Texts(texts) => {
                given(Given::Rows(texts.iter().map(as_json).collect()), DOCUMENTS)
            }
            Self::Json(rows) => given(Given::Rows(rows), DOCUMENTS),
            Self::File { name, bytes } => given(Given::File(bytes), &name),
            Self::Excerpt(name, rows) => given(Given::Excerpt(rows), &name),
            Self::Paths(paths) => Corpus::open(&paths, options, miner),
        }?)
    }
}

/// The least work that is answered, kept or done again as a whole.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Unit {
    /// A row, which gets one result.
    Row(Record),
    /// A part of a document, which gets any number.
    Passage(Passage),
    /// Why a document could not be read.
    Unreadable(String),
}

impl Unit {
    /// The row, if it is one.
    pub fn record(&self) -> Option<&Record> {
        match self {
            Self::Row(record) => Some(record),
            _ => None,
        }
    }

    /// The passage, if it is one.
    pub fn passage(&self) -> Option<&Passage> {
        match self {
            Self::Passage(passage) => Some(passage),
            _ => None,
        }
    }

    /// The bytes that must be read to answer it, which is what its time goes with.
    pub fn work(&self) -> usize {
        1 + match self {
            Self::Row(record) => record.text().len() + record.context().map_or(0, |it| it.len()),
            Self::Passage(passage) => passage.size(),
            Self::Unreadable(_) => 0,
        }
    }

    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        fn of_cell(cell: &serde_json::Value) -> usize {
            use serde_json::Value;
            size_of::<Value>()
                + match cell {
                    Value::String(text) => text.len(),
                    Value::Array(items) => items.iter().map(of_cell).sum(),
                    Value::Object(fields) => fields.values().map(of_cell).sum(),
                    _ => 0,
                }
        }
        match self {
            Self::Row(record) => record.columns().values().map(of_cell).sum(),
            Self::Passage(passage) => self.work() + passage.doc_id().len(),
            Self::Unreadable(_) => self.work(),
        }
    }
}

/// What tells it from any other unit. A run's record holds a digest of these.
impl serde::Serialize for Unit {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Row(record) => record.columns().serialize(serializer),
            Self::Passage(passage) => passage.serialize(serializer),
            Self::Unreadable(cause) => cause.serialize(serializer),
        }
    }
}

/// The units of an input that is open. They end after a fault in the input as a whole.
#[derive(Debug)]
pub struct Units {
    opened: Opened,
    warnings: Vec<String>,
}

#[derive(Debug)]
enum Opened {
    Rows(Box<Reader>),
    Documents(Box<Corpus>),
}

impl Units {
    pub(super) fn of_rows(reader: Reader) -> Self {
        Self {
            opened: Opened::Rows(reader.into()),
            warnings: Vec::new(),
        }
    }

    pub(super) fn of_documents(corpus: Corpus) -> Self {
        Self {
            opened: Opened::Documents(corpus.into()),
            warnings: Vec::new(),
        }
    }

    /// The files of documents that it reads, with those that it found in folders.
    pub fn document_files(&self) -> Vec<PathBuf> {
        match &self.opened {
            Opened::Rows(_) => Vec::new(),
            Opened::Documents(corpus) => corpus.files(),
        }
    }

    /// What was assumed or left out since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        match &mut self.opened {
            Opened::Rows(reader) => reader.take_warnings(),
            Opened::Documents(_) => std::mem::take(&mut self.warnings),
        }
    }

    /// How much has been read, from 0 to 1, if the input's length is known.
    pub(super) fn share(&self) -> Option<f64> {
        match &self.opened {
            Opened::Rows(reader) => reader.progress().share(),
            Opened::Documents(corpus) => corpus.share(),
        }
    }
}

impl Iterator for Units {
    type Item = Result<Unit, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let corpus = match &mut self.opened {
            Opened::Rows(reader) => return Some(reader.next()?.map(Unit::Row)),
            Opened::Documents(corpus) => corpus,
        };
        corpus.find_map(|entry| match entry {
            Ok(Entry::Passage(passage)) => Some(Ok(Unit::Passage(passage))),
            Ok(Entry::Unreadable(cause)) => Some(Ok(Unit::Unreadable(cause))),
            Ok(Entry::Warning(warning)) => {
                self.warnings.push(warning);
                None
            }
            Err(fault) => Some(Err(fault)),
        })
    }
}
