//! SitEnt (Friedrich et al.): documents whose clauses its annotators labelled by situation type.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use generica::mine::training::{Example, Seen};
use serde::Deserialize;

use super::states::Reader;

#[derive(Deserialize)]
pub struct Document {
    doc: String,
    pub genre: String,
    fold: String,
    pub text: String,
    #[serde(skip)]
    pub clauses: Vec<Clause>,
    #[serde(skip)]
    pub sentences: Vec<Seen>,
}

#[derive(Deserialize)]
pub struct Clause {
    doc: String,
    pub begin: usize,
    pub end: usize,
    se_type: String,
}

impl Clause {
    /// `None` if the annotators could not decide, or did not agree.
    pub fn is_generic(&self) -> Option<bool> {
        (!["", "CANNOT_DECIDE"].contains(&&*self.se_type))
            .then(|| self.se_type == "GENERIC_SENTENCE")
    }
}

impl Document {
    /// Our clauses, each with the label of the clause that holds its finite verb.
    pub fn labelled(&self) -> impl Iterator<Item = (&Example, bool)> {
        self.examples().filter_map(|example| {
            let mut clauses = self.clauses.iter();
            let clause = clauses.find(|it| (it.begin..it.end).contains(&example.verb))?;
            Some((example, clause.is_generic()?))
        })
    }

    /// Our clause that has its verb in `clause`, or else the shortest that overlaps its middle.
    pub fn example_for(&self, clause: &Clause) -> Option<&Example> {
        let middle = clause.begin.midpoint(clause.end);
        let around = self.examples().filter(|it| it.place.contains(&middle));
        (self
            .examples()
            .find(|it| (clause.begin..clause.end).contains(&it.verb)))
        .or_else(|| around.min_by_key(|it| it.place.len()))
    }

    /// The sentences that have no generic clause.
    pub fn plain_sentences(&self) -> impl Iterator<Item = &Seen> {
        let generic = self
            .clauses
            .iter()
            .filter(|it| it.is_generic() == Some(true));
        let is_plain = move |seen: &&Seen| {
            !generic
                .clone()
                .any(|it| it.begin < seen.place.end && seen.place.start < it.end)
        };
        self.sentences.iter().filter(is_plain)
    }

    fn examples(&self) -> impl Iterator<Item = &Example> {
        self.sentences.iter().flat_map(|it| &it.clauses)
    }
}

/// The documents of one of the official folds.
pub fn read(data: &Path, fold: &str, reader: &Reader) -> Result<Vec<Document>> {
    let open = |file: &str| {
        let path = data.join("sitent").join(file);
        let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()));
        file.map(|file| BufReader::new(GzDecoder::new(file)))
    };
    let mut clauses = HashMap::<String, Vec<Clause>>::new();
    let mut table = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .quoting(false)
        .from_reader(open("clauses.tsv.gz")?);
    for clause in table.deserialize::<Clause>() {
        let clause = clause?;
        clauses.entry(clause.doc.clone()).or_default().push(clause);
    }
    let mut documents = Vec::new();
    for line in open("documents.jsonl.gz")?.lines() {
        let mut document: Document = serde_json::from_str(&line?)?;
        if document.fold == fold {
            document.clauses = clauses.remove(&document.doc).unwrap_or_default();
            document.sentences = reader.see(&[("", &document.text)])?.remove(0);
            documents.push(document);
        }
    }
    Ok(documents)
}
