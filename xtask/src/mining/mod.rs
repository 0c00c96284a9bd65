//! Rebuilds, measures and times the miner.

mod bench;
mod genil;
mod measure;
mod sitent;
mod states;
mod summaries;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use generica::mine::training::{self, Classifier, Example, Heads, Labelled, Seen};

use self::states::Reader;

// These were chosen by cross-validation on the training data.
const LEXICAL_PENALTY: f64 = 20.0;
const CLAUSE_PENALTY: f64 = 0.03;
const PEOPLE_PENALTY: f64 = 0.15;
/// Added to the log-odds of the head for people. Few of its examples generalise, and with this the
/// default threshold finds half of them.
const PEOPLE_BIAS: f32 = 1.6;
/// How many times a candidate counts, since no other clause is ever a row.
const CANDIDATE_WEIGHT: f64 = 2.0;
/// How many times a short generic counts, and any other short sentence.
const SHORT_WEIGHTS: [f64; 2] = [4.0, 3.0];

const SHORT_FILES: [&str; 2] = [
    "xtask/data/mining-sentences-train.csv",
    "xtask/data/mining-forms-train.csv",
];

#[derive(clap::Subcommand)]
pub enum Task {
    /// Refit the classifiers that `generica mine` embeds
    Miner(Data),
    /// Measure the miner's classifiers on SitEnt, GeniL and other text
    MeasureMiner(measure::Args),
    /// Measure `generica review --source` on press releases and their abstracts
    MeasureReview(measure::Args),
    /// Time `generica mine` against spaCy with the same filter
    BenchMine(bench::Args),
}

#[derive(clap::Args)]
pub struct Data {
    /// The folder that holds sitent/, genil/, congen/ and summaries/
    #[arg(long, default_value_os_t = in_repository("../shared/data"))]
    data: PathBuf,
}

pub fn run(task: &Task) -> Result<()> {
    match task {
        Task::Miner(data) => build(&data.data),
        Task::MeasureMiner(args) => measure::run(args),
        Task::MeasureReview(args) => summaries::run(args),
        Task::BenchMine(args) => bench::run(args),
    }
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn build(data: &Path) -> Result<()> {
    let reader = Reader::new()?;
    let training = Training::read(data, &reader)?;
    let (classifier, clause_head) = training.fit(|_| true);
    let heads = Heads::new(clause_head, training.fit_people(data, &reader)?);
    for (name, json) in [
        ("classifier.json", serde_json::to_string(&classifier)?),
        ("heads.json", serde_json::to_string(&heads)?),
    ] {
        let path = in_repository("crates/generica/assets/mining").join(name);
        println!("{name}: {} bytes", json.len());
        std::fs::write(&path, json + "\n")
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// What the classifiers of clauses learn from.
struct Training {
    sitent: Vec<sitent::Document>,
    /// Model-labelled short sentences, which SitEnt has few of.
    short: Vec<(Example, bool)>,
}

impl Training {
    fn read(data: &Path, reader: &Reader) -> Result<Self> {
        let sitent = sitent::read(data, "train", reader)?;
        let mut random = fastrand::Rng::with_seed(1);
        let mut rows = Vec::new();
        for file in SHORT_FILES {
            for (mut text, is_generic) in labelled_sentences(file)? {
                // Most follow prose of a random genre, which teaches that their own form comes first.
                let document = &sitent[random.usize(..sitent.len())];
                let draw = random.u8(..4);
                let before = if draw == 0 {
                    ""
                } else {
                    opening(&document.text)
                };
                let other = &document.sentences[random.usize(..document.sentences.len())].text;
                if draw == 1 && text.ends_with('.') && other.ends_with('.') {
                    text = format!("{other} {text}");
                }
                rows.push((before, text, is_generic));
            }
        }
        let texts: Vec<_> = rows.iter().map(|row| (row.0, &*row.1)).collect();
        let examples = reader.see(&texts)?.into_iter().map(last_candidate);
        let short = examples
            .zip(&rows)
            .filter_map(|(example, row)| Some((example?, row.2)));
        let short = short.collect();
        Ok(Self { sitent, short })
    }

    /// Each short sentence counts as a document, after those of SitEnt.
    fn clauses(&self) -> impl Iterator<Item = Labelled<'_>> {
        let sitent = self.sitent.iter().enumerate().flat_map(|(document, text)| {
            text.labelled().map(move |(example, is_generic)| Labelled {
                document,
                example,
                is_generic,
                weight: if example.row.is_some() {
                    CANDIDATE_WEIGHT
                } else {
                    1.0
                },
            })
        });
        let short = self.short.iter().zip(self.sitent.len()..);
        sitent.chain(short.map(|((example, is_generic), document)| Labelled {
            document,
            example,
            is_generic: *is_generic,
            weight: SHORT_WEIGHTS[usize::from(!is_generic)],
        }))
    }

    /// The lexical classifier and the head for clauses, of the documents whose numbers are chosen.
    fn fit(&self, has_document: impl Fn(usize) -> bool) -> (Classifier, Vec<f32>) {
        let clauses: Vec<_> = self
            .clauses()
            .filter(|it| has_document(it.document))
            .collect();
        let rows = clauses
            .iter()
            .map(|it| (&it.example.states[..], it.is_generic));
        (
            training::fit_lexical(&clauses, LEXICAL_PENALTY),
            training::fit_head(&Vec::from_iter(rows), CLAUSE_PENALTY),
        )
    }

    fn fit_people(&self, data: &Path, reader: &Reader) -> Result<Vec<f32>> {
        let sentences = genil::read(data)?.0;
        let texts: Vec<_> = sentences.iter().map(|it| ("", &*it.text)).collect();
        let seen = reader.see(&texts)?;
        // Which part of a text of several sentences generalises is not known.
        let rows = seen.iter().zip(&sentences).flat_map(|(seen, sentence)| {
            let known = seen
                .iter()
                .filter(|_| seen.len() == 1 || !sentence.generalises);
            known.map(|it| (&it.states[..], sentence.generalises))
        });
        // All of GeniL names a nationality, so some prose that does not generalise is added.
        let plain = self
            .sitent
            .iter()
            .flat_map(sitent::Document::plain_sentences)
            .step_by(3);
        let rows = rows.chain(plain.map(|it| (&it.states[..], false)));
        let mut head = training::fit_head(&Vec::from_iter(rows), PEOPLE_PENALTY);
        *head.last_mut().expect("it has a bias") += PEOPLE_BIAS;
        Ok(head)
    }
}

fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(1500)]
}

/// The last candidate of a text's last sentence.
fn last_candidate(mut sentences: Vec<Seen>) -> Option<Example> {
    let mut clauses = sentences.pop()?.clauses.into_iter();
    clauses.rfind(|clause| clause.row.is_some())
}

/// The rows of a table of `text` and `generic`.
fn labelled_sentences(path: &str) -> Result<Vec<(String, bool)>> {
    let mut table = csv::Reader::from_path(in_repository(path))
        .with_context(|| format!("cannot read {path}"))?;
    Ok(table.deserialize().collect::<Result<_, _>>()?)
}
