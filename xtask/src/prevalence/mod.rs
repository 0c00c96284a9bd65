//! Rebuilds and measures the embedded prevalence probes.

mod cache;
mod measure;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use generica::models::{Models, Role};
use generica::prevalence::Norms;
use generica::records::{ReadOptions, Reader};
use generica::train::{self, Destination, Existing, ProbeData, ProbeOptions, Progress};

use self::cache::CachedModel;

const ASSETS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../crates/generica/assets/prevalence"
);
const NORMS: &str = "prevalence/mcrae.csv";

#[derive(clap::Subcommand)]
pub enum Task {
    /// Refit an embedded prevalence probe
    Prevalence(Args),
    /// Measure prevalence on held-out kinds and Tessler's items, and how its warnings behave
    MeasurePrevalence(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// The probe of the small model
    #[arg(long)]
    small: bool,
    /// The folder that holds prevalence/mcrae.csv
    #[arg(long, default_value = "../shared/data")]
    data: PathBuf,
    /// Where hidden states are kept between runs
    #[arg(long, default_value = "target/prevalence")]
    cache: PathBuf,
    #[arg(long)]
    threads: Option<NonZeroUsize>,
}

pub fn run(task: &Task) -> Result<()> {
    match task {
        Task::Prevalence(args) => build(args),
        Task::MeasurePrevalence(args) => measure::run(args),
    }
}

fn build(args: &Args) -> Result<()> {
    let folder = args.fit(&*args.model()?, &args.norms(NORMS)?)?;
    let name = if args.small {
        "small.json"
    } else {
        "usual.json"
    };
    std::fs::copy(folder.join("probe.json"), Path::new(ASSETS).join(name))?;
    Ok(())
}

impl Args {
    fn model(&self) -> Result<Arc<CachedModel>> {
        let spec = Role::Score.default_model(self.small);
        let model = Models::new(self.threads)?.language_model(spec, &mut |_| {})?;
        Ok(Arc::new(CachedModel::open(model, &self.cache)?))
    }

    fn open(&self, name: &str) -> Result<Reader> {
        Ok(Reader::open(
            &self.data.join(name),
            &ReadOptions::default(),
        )?)
    }

    fn norms(&self, name: &str) -> Result<Norms> {
        Ok(Norms::read(self.open(name)?, &mut |_| {})?)
    }

    /// Fits a probe as `generica train` does, prints its report, and returns its folder.
    fn fit(&self, model: &CachedModel, norms: &Norms) -> Result<PathBuf> {
        let folder = self.cache.join(if self.small { "small" } else { "usual" });
        let destination = Destination::new(&folder, Existing::Replace)?;
        let show = &mut |progress| {
            if let Progress::Encoded { done, total } = progress {
                eprint!("\rread {done} of {total}");
            }
        };
        let data = ProbeData::new(norms)?;
        let report = train::fit_probe(model, &data, &ProbeOptions::default(), &destination, show)?;
        println!("\n{}", serde_json::to_string_pretty(&report)?);
        Ok(folder)
    }
}
