//! SitEnt (Friedrich et al.): documents whose clauses its annotators labelled by situation type.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use generica::mine::training::{self, Example, Labelled};
use serde::Deserialize;

#[derive(Deserialize)]
struct Document {
    doc: String,
    genre: String,
    fold: String,
    text: String,
}

#[derive(Deserialize)]
struct Clause {
    doc: String,
    begin: usize,
    end: usize,
    text: String,
    se_type: String,
}

impl Clause {
    /// `None` if the annotators could not decide, or did not agree.
    fn is_generic(&self) -> Option<bool> {
        (!["", "CANNOT_DECIDE"].contains(&&*self.se_type))
            .then(|| self.se_type == "GENERIC_SENTENCE")
    }
}

/// One of the official folds.
#[derive(Default)]
pub struct Fold {
    pub texts: Vec<String>,
    /// For each document, whether it is from Wikipedia and not from MASC.
    pub is_wikipedia: Vec<bool>,
    pub clauses: Vec<Labelled<String>>,
    /// Each has the label of the clause that holds its main verb.
    pub candidates: Vec<Labelled<Example>>,
    /// How many more candidates have no such label.
    pub unlabelled: usize,
}

impl Fold {
    pub fn read(data: &Path, name: &str) -> Result<Self> {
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
        let mut fold = Self::default();
        for line in open("documents.jsonl.gz")?.lines() {
            let document: Document = serde_json::from_str(&line?)?;
            if document.fold == name {
                let clauses = clauses.remove(&document.doc).unwrap_or_default();
                fold.add(document, clauses);
            }
        }
        Ok(fold)
    }

    fn add(&mut self, text: Document, clauses: Vec<Clause>) {
        let document = Some(self.texts.len());
        for item in training::examples(&text.text) {
            let clause = clauses
                .iter()
                .find(|clause| (clause.begin..clause.end).contains(&item.verb));
            match clause.and_then(Clause::is_generic) {
                Some(is_generic) => self.candidates.push(Labelled {
                    document,
                    item,
                    is_generic,
                }),
                None => self.unlabelled += 1,
            }
        }
        for clause in clauses {
            if let Some(is_generic) = clause.is_generic() {
                self.clauses.push(Labelled {
                    document,
                    item: clause.text,
                    is_generic,
                });
            }
        }
        self.is_wikipedia.push(text.genre.starts_with("wiki"));
        self.texts.push(text.text);
    }
}
