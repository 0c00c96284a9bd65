//! Rebuilds and measures the embedded probes.

mod cache;
mod leuven;
mod measure;
mod ratings;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use generica::models::{Models, Precision, Role};
use generica::train::{self, Destination, Existing, ProbeOptions, Progress};

use self::cache::CachedModel;
use self::ratings::Ratings;

const ASSETS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../crates/generica/assets/knowledge/probes"
);

#[derive(clap::Subcommand)]
pub enum Task {
    /// Refit an embedded probe
    Knowledge(Args),
    /// Measure shares, verdicts and the guard on what the probes never saw
    MeasureKnowledge(measure::Args),
    /// Measure exemplars and `judge` against Leuven's raters, on held-out categories
    MeasureLeuven(leuven::Args),
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Size {
    /// The default ranking model
    Large,
    /// That of --small
    Medium,
    /// The scoring model of --small
    Small,
}

#[derive(clap::Args)]
pub struct Args {
    #[arg(default_value = "large")]
    size: Size,
    /// The folder that holds prevalence/mcrae.csv and the other ratings
    #[arg(long, default_value = "../shared/data")]
    data: PathBuf,
    /// Where hidden states are kept between runs
    #[arg(long, default_value = "target/states")]
    cache: PathBuf,
}

pub fn run(task: &Task) -> Result<()> {
    match task {
        Task::Knowledge(args) => build(args),
        Task::MeasureKnowledge(args) => measure::run(args),
        Task::MeasureLeuven(args) => leuven::run(args),
    }
}

fn build(args: &Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let destination = Destination::new(folder.path(), Existing::Refuse)?;
    let show = &mut |progress| {
        if let Progress::Encoded { done, total } = progress {
            eprint!("\rread {done} of {total}");
        }
    };
    let (data, mut options) = (
        Ratings::read(&args.data)?.training_data()?,
        ProbeOptions::default(),
    );
    options.precision = Precision::Fast;
    let report = train::fit_probe(&*args.model()?, &data, &options, &destination, show)?;
    println!("\n{}", serde_json::to_string_pretty(&report)?);
    std::fs::copy(
        folder.path().join("probe.json"),
        Path::new(ASSETS).join(args.size.names().1),
    )?;
    Ok(())
}

impl Size {
    /// Its model, and its probe's file.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Large => (Role::Rank.default_model(false), "large.json"),
            Self::Medium => (Role::Rank.default_model(true), "medium.json"),
            Self::Small => (Role::Score.default_model(true), "small.json"),
        }
    }
}

impl Args {
    fn model(&self) -> Result<Arc<CachedModel>> {
        let model = Models::new(None)?.language_model(self.size.names().0, &mut drop)?;
        Ok(Arc::new(CachedModel::open(model, &self.cache)?))
    }
}
