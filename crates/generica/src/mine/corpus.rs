//! Reads files and folders of documents as one stream of passages.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};

use generica_tables::records::{
    self, ByteSource, Given, InputFormat, ReadError, ReadOptions, ReadProgress, Reader, Record,
    RunningText,
};
use serde::{Deserialize, Serialize};

use super::folder::{self, DocumentFile, Listing};
use super::passage::{Passage, Passages};
use super::{Miner, formatted};
use crate::prose::markup::{Blocks, Markup, Pieces, SAMPLE, WINDOW};

/// The columns that may name a document, the best first.
const ID_COLUMNS: [&str; 4] = ["doc_id", "id", "doc", "url"];

/// How to read documents.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[serde(default)]
#[non_exhaustive]
pub struct CorpusOptions {
    /// How the documents are written (default: by a file's name, or else by its content)
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Reading the input"))]
    pub markup: Option<Markup>,
    /// The column that names a row's document (default: doc_id, id, doc or url; else FILE:ROW)
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "NAME", help_heading = "Reading the input")
    )]
    pub id_column: Option<String>,
    /// How files are decoded, and their rows read.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub read: ReadOptions,
}

/// What comes next in a corpus.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub enum Entry {
    /// A part of a document.
    Passage(Passage),
    /// Why a row, or a file in a folder, could not be read. The rest of the corpus follows.
    Unreadable(String),
    /// What was assumed or passed over.
    Warning(String),
}

/// The documents of files and folders, in order and in bounded memory. It ends after an error,
/// which is a fault in a file that was named itself, or any file that is cut short meanwhile.
pub struct Corpus {
    options: CorpusOptions,
    miner: Miner,
    files: Vec<DocumentFile>,
    /// What stands in for the only file.
    given: Option<Given>,
    /// How many files have been opened.
    opened: usize,
    /// The bytes of all files, and of those before the open one.
    bytes: (u64, u64),
    progress: Option<ReadProgress>,
    rows: Option<Box<Reader>>,
    document: Option<Passages>,
    waiting: VecDeque<Entry>,
    /// The warnings of a text that `document` is reading.
    warnings: (Sender<String>, Receiver<String>),
}

impl Corpus {
    /// Lists the files; `-` is standard input. None is read yet.
    pub fn open(
        paths: &[PathBuf],
        options: &CorpusOptions,
        miner: &Miner,
    ) -> Result<Self, ReadError> {
        let listing = Listing::of(paths)?;
        let warnings = listing.warnings.into_iter().map(Entry::Warning);
        Ok(Self {
            options: options.clone(),
            miner: miner.clone(),
            given: None,
            opened: 0,
            bytes: (listing.sources.iter().map(|source| source.bytes).sum(), 0),
            files: listing.sources,
            progress: None,
            rows: None,
            document: None,
            waiting: warnings
                .chain(listing.faults.into_iter().map(Entry::Unreadable))
                .collect(),
            warnings: channel(),
        })
    }

    /// Documents in memory, which go by `name`.
    pub(crate) fn given(
        given: Given,
        name: &str,
        options: &CorpusOptions,
        miner: &Miner,
    ) -> Result<Self, ReadError> {
        let source = DocumentFile {
            path: name.into(),
            bytes: 1,
            is_named: true,
        };
        Ok(Self {
            files: vec![source],
            given: Some(given),
            bytes: (1, 0),
            ..Self::open(&[], options, miner)?
        })
    }

    /// The files that it reads.
    pub fn files(&self) -> Vec<PathBuf> {
        self.files
            .iter()
            .map(|source| source.path.clone())
            .collect()
    }

    /// How much of it has been read, from 0 to 1, unless it is reading a pipe.
    pub fn share(&self) -> Option<f64> {
        let (file, (total, before)) = (self.current()?, self.bytes);
        let within = self.progress.as_ref()?.share()? * file.bytes as f64;
        Some((before as f64 + within) / total.max(1) as f64)
    }

    fn current(&self) -> Option<&DocumentFile> {
        self.files.get(self.opened.checked_sub(1)?)
    }

    fn name(&self) -> String {
        match self.current() {
            Some(source) if source.path != *"-" => source.path.display().to_string(),
            _ => "standard input".to_owned(),
        }
    }

    fn open_next_file(&mut self) -> Result<(), ReadError> {
        self.bytes.1 += self.current().map_or(0, |source| source.bytes);
        self.opened += 1;
        self.files[self.opened - 1].check_whole()?;
        let path = &self.files[self.opened - 1].path;
        let name = self.name();
        let named = folder::markup_of(path);
        let mut options = self.options.read.clone();
        if named.is_some_and(|markup| markup != Markup::Text) {
            options.format.get_or_insert(InputFormat::Text);
        }
        let markup = self.options.markup.or(named);
        let mut source = match self.given.take() {
            Some(Given::File(bytes)) => ByteSource::in_memory(bytes, &name)?,
            Some(rows) => {
                self.open_documents(rows.into_corpus(&name, &options)?, markup);
                return Ok(());
            }
            None if path == "-" => ByteSource::stream(records::standard_input(), &name)?,
            None => {
                options.encoding = options.encoding.or_else(|| markup?.declared_encoding(path));
                ByteSource::open(path)?
            }
        };
        if formatted::is_formatted(&mut source, &name)? {
            self.open_formatted(formatted::read(source, &name)?);
        } else {
            self.open_documents(records::Documents::open(source, &options)?, markup);
        }
        Ok(())
    }

    fn open_formatted(&mut self, document: generica_documents::Document) {
        let name = self.name();
        let warning = |warning| Entry::Warning(format!("{name}: {warning}"));
        self.waiting.extend(document.warnings.iter().map(warning));
        let progress = self.progress.insert(ReadProgress::new(true)).clone();
        let blocks = formatted::blocks(document.paragraphs, progress);
        self.document = Some(Passages::new(blocks.map(Ok), &name, &self.miner));
    }

    fn open_documents(&mut self, documents: records::Documents, markup: Option<Markup>) {
        match documents {
            records::Documents::Rows(rows) => {
                self.progress = Some(rows.progress());
                self.rows = Some(rows);
            }
            records::Documents::Text(text) => {
                self.progress = Some(text.progress());
                let (start, pieces) = peek(*text, self.warnings.0.clone());
                self.open_text(pieces, &start, markup, &self.name());
            }
        }
    }

    fn open_text(&mut self, pieces: Pieces, start: &str, markup: Option<Markup>, id: &str) {
        let blocks = match markup {
            Some(markup) => Blocks::new(pieces, markup, WINDOW),
            None => Blocks::guessed(pieces, start, WINDOW),
        };
        self.document = Some(Passages::new(blocks, id, &self.miner));
    }

    fn open_row(&mut self, record: &Record) -> Result<(), String> {
        if let Some(problem) = record.problem() {
            return Err(problem);
        }
        let file = record.source();
        let row = record.row();
        let id = match &self.options.id_column {
            Some(column) => record
                .get(column)
                .ok_or_else(|| format!("{file}, row {row}: it has no {column:?}"))?,
            None => (ID_COLUMNS.iter().find_map(|column| record.get(column)))
                .unwrap_or_else(|| format!("{file}:{row}").into()),
        };
        let whole = Box::new(std::iter::once(Ok(record.text().to_owned())));
        self.open_text(whole, record.text(), self.options.markup, &id);
        Ok(())
    }

    /// Takes one step, which may or may not queue entries. Returns false at the end.
    fn advance(&mut self) -> Result<bool, ReadError> {
        if let Some(document) = &mut self.document {
            let passage = document.next();
            self.waiting
                .extend(self.warnings.1.try_iter().map(Entry::Warning));
            match passage {
                Some(Ok(passage)) => self.waiting.push_back(Entry::Passage(passage)),
                Some(Err(failure)) => return Err(failure.of_file(&self.name())),
                None => self.document = None,
            }
        } else if let Some(rows) = &mut self.rows {
            let record = rows.next();
            self.waiting
                .extend(rows.take_warnings().into_iter().map(Entry::Warning));
            match record.transpose()? {
                Some(record) => {
                    let fault = self.open_row(&record).err();
                    self.waiting.extend(fault.map(Entry::Unreadable));
                }
                None => self.rows = None,
            }
        } else if self.opened < self.files.len() {
            self.open_next_file()?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

impl Iterator for Corpus {
    type Item = Result<Entry, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.waiting.is_empty() {
            match self.advance() {
                Ok(true) => {}
                Ok(false) => return None,
                Err(error) => {
                    (self.rows, self.document) = (None, None);
                    let is_fatal =
                        |file: &DocumentFile| file.is_named || file.check_whole().is_err();
                    if self.current().is_some_and(is_fatal) {
                        self.opened = self.files.len();
                        self.waiting.clear();
                        return Some(Err(error));
                    }
                    self.waiting.push_back(Entry::Unreadable(error.to_string()));
                }
            }
        }
        self.waiting.pop_front().map(Ok)
    }
}

impl std::fmt::Debug for Corpus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Corpus").finish_non_exhaustive()
    }
}

/// Enough of a text to guess its markup from, and the whole text.
fn peek(mut text: RunningText, warnings: Sender<String>) -> (String, Pieces) {
    let mut pieces = std::iter::from_fn(move || {
        let piece = text.next();
        for warning in text.take_warnings() {
            // Nobody listens once the corpus is dropped.
            let _ = warnings.send(warning);
        }
        piece
    });
    let mut first = Vec::new();
    let mut start = String::new();
    while start.len() < SAMPLE {
        let Some(piece) = pieces.next() else { break };
        start.push_str(piece.as_deref().unwrap_or_default());
        first.push(piece);
    }
    (start, Box::new(first.into_iter().chain(pieces)))
}
