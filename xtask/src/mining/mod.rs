//! Rebuilds, measures and times the miner.

mod bench;
mod measure;
mod sitent;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use generica::mine::training::{self, Classifier, Example, Labelled};

use self::sitent::Fold;

/// Chosen by `measure-miner`'s cross-validation.
const PENALTY: f64 = 6.0;

#[derive(clap::Subcommand)]
pub enum Task {
    /// Refit the classifier that `generica mine` embeds
    Miner(Data),
    /// Measure the miner's classifier on SitEnt and on other text
    MeasureMiner(measure::Args),
    /// Time `generica mine` against spaCy with the same filter
    BenchMine(bench::Args),
}

#[derive(clap::Args)]
pub struct Data {
    /// The folder that holds sitent/, congen/ and ud-ewt/
    #[arg(long, default_value_os_t = in_repository("../shared/data"))]
    data: PathBuf,
}

pub fn run(task: &Task) -> Result<()> {
    match task {
        Task::Miner(data) => build(&data.data),
        Task::MeasureMiner(args) => measure::run(args),
        Task::BenchMine(args) => bench::run(args),
    }
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn build(data: &Path) -> Result<()> {
    let classifier = Training::read(data)?.fit(PENALTY, |_| true, |_| true);
    let path = in_repository("crates/generica/assets/mining/classifier.json");
    let json = serde_json::to_string(&classifier)? + "\n";
    std::fs::write(&path, &json).with_context(|| format!("cannot write {}", path.display()))?;
    println!("classifier.json: {} bytes", json.len());
    Ok(())
}

/// What the classifier learns from.
struct Training {
    sitent: Fold,
    /// Model-labelled short sentences, which SitEnt has few of.
    short: Vec<Labelled<Example>>,
}

impl Training {
    fn read(data: &Path) -> Result<Self> {
        let sitent = Fold::read(data, "train")?;
        let mut random = fastrand::Rng::with_seed(1);
        let mut short = Vec::new();
        for (text, is_generic) in labelled_sentences("xtask/data/mining-sentences-train.csv")? {
            // Most follow prose of a random genre, which teaches that their own form comes first.
            let prose = &sitent.texts[random.usize(..sitent.texts.len())];
            let before = if random.u8(..4) == 0 {
                ""
            } else {
                &prose[..prose.floor_char_boundary(1500)]
            };
            let example = after(before, &text);
            short.extend(example.map(|item| Labelled {
                document: None,
                item,
                is_generic,
            }));
        }
        Ok(Self { sitent, short })
    }

    /// Fits to the documents and the short sentences whose numbers are chosen.
    fn fit(
        &self,
        penalty: f64,
        has_document: impl Fn(usize) -> bool,
        has_short: impl Fn(usize) -> bool,
    ) -> Classifier {
        let clauses = self
            .sitent
            .clauses
            .iter()
            .filter(|clause| clause.document.is_some_and(&has_document));
        let candidates = self
            .sitent
            .candidates
            .iter()
            .filter(|candidate| candidate.document.is_some_and(&has_document));
        let short = self
            .short
            .iter()
            .enumerate()
            .filter(|&(at, _)| has_short(at));
        // Short generics count one and a half times, so that the default threshold, which is set
        // for long sentences, keeps them.
        let short = short.flat_map(|(at, each)| {
            std::iter::repeat_n(each, 1 + usize::from(each.is_generic && at % 2 == 0))
        });
        training::fit(
            &Vec::from_iter(clauses),
            &candidates.chain(short).collect::<Vec<_>>(),
            penalty,
        )
    }
}

/// The sentence as a candidate in a paragraph that follows `prose`, if it is one.
fn after(prose: &str, sentence: &str) -> Option<Example> {
    let last = training::examples(&format!("{prose}\n\n{sentence}")).pop();
    last.filter(|example| example.verb > prose.chars().count())
}

/// The rows of a table of `text` and `generic`.
fn labelled_sentences(path: &str) -> Result<Vec<(String, bool)>> {
    let mut table = csv::Reader::from_path(in_repository(path))
        .with_context(|| format!("cannot read {path}"))?;
    Ok(table.deserialize().collect::<Result<_, _>>()?)
}
