//! Rebuilds and measures the embedded probes.

mod cache;
mod leuven;
mod measure;
mod members;
mod ratings;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use generica::models::{Models, Precision, Role};
use generica::prevalence::Probe;
use generica::train::{self, Existing, ModelFolder, ProbeOptions, TrainingEvent};

use self::cache::CachedModel;
use self::ratings::{Learned, Ratings};

const ASSETS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../crates/generica/assets/knowledge/probes"
);

#[derive(clap::Subcommand)]
pub enum Task {
    /// Refit an embedded probe
    Knowledge(Args),
    /// Measure shares, verdicts and the guard with a probe that never saw the test rows
    MeasureKnowledge(measure::Args),
    /// Measure exemplars and `judge` against Leuven's raters, on held-out categories
    MeasureLeuven(leuven::Args),
    /// Measure the verdicts on members against Leuven's raters, on held-out categories
    MeasureMembers(members::Args),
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
    /// Where hidden states, and the probe for measuring, are kept between runs
    #[arg(long, default_value = "target/states")]
    cache: PathBuf,
}

pub fn run(task: &Task) -> Result<()> {
    match task {
        Task::Knowledge(args) => build(args),
        Task::MeasureKnowledge(args) => measure::run(args),
        Task::MeasureLeuven(args) => leuven::run(args),
        Task::MeasureMembers(args) => members::run(args),
    }
}

fn build(args: &Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    args.fit(Learned::All, Precision::Fast, folder.path())?;
    let asset = Path::new(ASSETS)
        .join(args.size.name())
        .with_extension("json");
    std::fs::copy(folder.path().join("probe.json"), asset)?;
    Ok(())
}

impl Size {
    fn name(self) -> &'static str {
        match self {
            Self::Large => "large",
            Self::Medium => "medium",
            Self::Small => "small",
        }
    }
}

impl Args {
    fn model(&self) -> Result<Arc<CachedModel>> {
        let spec = match self.size {
            Size::Large => Role::Rank.default_model(false),
            Size::Medium => Role::Rank.default_model(true),
            Size::Small => Role::Score.default_model(true),
        };
        let model = Models::new(None)?.language_model(spec, &mut drop)?;
        Ok(Arc::new(CachedModel::open(model, &self.cache)?))
    }

    fn fit(&self, learned: Learned, precision: Precision, folder: &Path) -> Result<()> {
        let destination = ModelFolder::new(folder, Existing::Replace)?;
        let show = &mut |progress| {
            if let TrainingEvent::Encoded { done, total } = progress {
                eprint!("\rread {done} of {total}");
            }
        };
        let data = Ratings::read(&self.data)?.training_data(learned)?;
        let mut options = ProbeOptions::default();
        options.precision = precision;
        let report = train::fit_probe(&*self.model()?, &data, &options, &destination, show)?;
        println!("\n{}", serde_json::to_string_pretty(&report)?);
        Ok(())
    }

    /// The embedded probe's twin, which never saw what is held out.
    fn held_out_probe(&self) -> Result<Probe> {
        self.twin(Learned::AllButHeldOut)
    }

    /// It is kept with the states.
    fn twin(&self, learned: Learned) -> Result<Probe> {
        let name = match learned {
            Learned::AllButDevelopment => "development",
            _ => "held-out",
        };
        let folder = self.cache.join(format!("{name}-{}", self.size.name()));
        if !folder.join("probe.json").exists() {
            self.fit(learned, Precision::Int8, &folder)?;
        }
        Ok(Probe::load(&folder)?)
    }
}
