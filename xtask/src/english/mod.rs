//! Rebuilds and measures the assets of `generica-english`.

mod countability;
mod database;
mod generics;
mod index;
mod measure;
mod morphology;
mod templates;
mod treebank;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use generica_english::rebuild::{self, Example};

pub use generics::{measure_properties, show_frames};
pub use index::build_wordnet;
pub use measure::{Measurement, measure_syntax};

#[derive(clap::Args)]
pub struct WordnetSource {
    /// The folder of WordNet 3.0's database files, as in Debian's wordnet-base
    #[arg(long, default_value = "/usr/share/wordnet")]
    source: PathBuf,
}

#[derive(clap::Args)]
pub struct Data {
    /// The folder that holds ud-ewt/{train,dev,test}.conllu.gz and parse/congen-properties.csv
    #[arg(long, default_value_os_t = repository().join("../shared/data"))]
    data: PathBuf,
}

pub fn train_tagger(data: &Data) -> Result<()> {
    write_asset("tagger", &rebuild::train_tagger(&examples(data, 24_000)?))
}

pub fn train_parser(data: &Data) -> Result<()> {
    write_asset("parser", &rebuild::train_parser(&examples(data, 5_000)?))
}

/// The treebank, its hyphenated sentences again as our tokeniser splits them, and made-up generics.
fn examples(data: &Data, generics: usize) -> Result<Vec<Example>> {
    let treebank = treebank::read(&data.data, "train")?;
    let mut examples: Vec<_> = treebank.iter().filter_map(treebank::join_hyphens).collect();
    examples.extend(treebank.into_iter().map(|sentence| sentence.example));
    examples.extend(templates::generics(generics));
    Ok(examples)
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask lies in the workspace")
}

fn write_asset(name: &str, bytes: &[u8]) -> Result<()> {
    let path = repository().join(format!("crates/generica-english/assets/{name}.bin"));
    std::fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
    println!("{name}.bin: {} bytes", bytes.len());
    Ok(())
}
