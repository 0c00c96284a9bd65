//! Runs that are stopped, killed and resumed. Dropping a `Run` stands for a kill.

mod refusals;
mod resuming;

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;

use generica_tables::records::{Layout, ReadOptions, Reader, Record};
use generica_tables::run::{Destination, IfExists, Provenance, Run, RunError, Tally};
use serde_json::{Value, json};

const NAMES: [&str; 8] = [
    "a.jsonl",
    "a.json",
    "a.csv",
    "a.tsv",
    "a.parquet",
    "a.xlsx",
    "a.csv.gz",
    "a.json.zst",
];

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
        let mut names: Vec<_> = self
            .0
            .path()
            .read_dir()
            .unwrap()
            .flatten()
            .map(name)
            .collect();
        names.sort();
        names
    }

    /// A run that reads a stream.
    fn start(&self, name: &str, if_exists: IfExists) -> Result<Run, RunError> {
        Destination::claim(&self.path(name), None, if_exists, &[])?
            .start(&Provenance::new("split"), Layout::new(["word", "length"]))
    }

    /// Resumes and finishes a run.
    fn finish(&self, name: &str, records: &[Record]) -> Result<Tally, RunError> {
        let run = self.start(name, IfExists::Resume)?;
        feed(&run, records)?;
        run.finish()
    }
}

/// A row for each word: none for `!`, and an error for a row that is unreadable.
fn rows_of(record: &Record) -> Vec<Value> {
    if let Some(problem) = record.problem() {
        return vec![json!({"status": "error", "reason": problem})];
    }
    let words = record.text().split(' ').filter(|&word| word != "!");
    let row =
        |word: &str| json!({"status": "ok", "notes": [word], "word": word, "length": word.len()});
    words.map(row).collect()
}

fn feed(run: &Run, records: &[Record]) -> Result<(), RunError> {
    for record in records {
        if !run.is_done(record.columns())? {
            run.write(record.columns(), Some(record), rows_of(record))?;
            run.flush()?;
        }
    }
    Ok(())
}

fn records(lines: &str) -> Vec<Record> {
    let reader = Reader::new(
        Cursor::new(lines.to_owned()),
        "in.jsonl",
        &ReadOptions::default(),
    );
    reader.unwrap().map(Result::unwrap).collect()
}

/// JSON Lines with quotes, line breaks, late keys, bad rows and rows that give nothing.
fn random_lines(random: &mut fastrand::Rng, count: usize) -> String {
    let texts = ["Birds fly", "!", "say \"né\",\nthen\tgo", "=1+1", "Ants"];
    let line = |id| match (id, random.usize(..8), random.choice(texts).unwrap()) {
        (1.., 0, _) => format!("{{\"id\": {id}, \"text\": 5}}\n"),
        (_, 1, text) => format!("{}\n", json!({"id": id, "text": text, "late": [id]})),
        (_, _, text) => format!("{}\n", json!({"id": id, "text": text})),
    };
    (0..count).map(line).collect()
}

/// The output and tally of a run that nothing interrupts.
fn unbroken(name: &str, records: &[Record]) -> (Vec<u8>, Tally) {
    let folder = Folder::new();
    let tally = folder.finish(name, records).unwrap();
    (folder.read(name), tally)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, RunError>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{cause:?} is not in: {message}");
}
