//! Rebuilds and measures the embedded discriminator heads.

mod cache;
mod measure;

use std::path::{Path, PathBuf};

use anyhow::Result;
use generica::judge::{NLI_MODEL, Task};
use generica::records::ReadOptions;
use generica::train::{self, Examples, Existing, HeadOptions, ModelFolder, Split, TrainingEvent};
use generica_engine::hub::Hub;
use generica_engine::{Precision, RobertaEncoder, Runtime};

use self::cache::CachedEncoder;
pub use self::measure::{Measurement, measure};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[derive(clap::Args)]
pub struct Data {
    /// The folder that holds exemplars/, with the paper's labels
    #[arg(long, default_value = "../shared/data")]
    data: PathBuf,
    /// Where the encoder's features are kept between runs
    #[arg(long, default_value = "target/discriminators")]
    cache: PathBuf,
}

impl Data {
    fn read(&self, task: Task, part: &str) -> Result<Examples> {
        let path = self.data.join(format!("exemplars/{task}/{part}.csv"));
        Ok(Examples::read(task, &path, &ReadOptions::default())?)
    }

    /// The paper's rows and ours.
    fn training_rows(&self, task: Task, part: &str) -> Result<Examples> {
        let mut examples = self.read(task, part)?;
        if task == Task::Exception {
            examples.rows.extend(negated_exceptions(part)?.rows);
        }
        Ok(examples)
    }
}

/// Model-written exceptions that lack the property, of which the paper's data has almost none.
fn negated_exceptions(part: &str) -> Result<Examples> {
    let path = Path::new(ROOT).join(format!("xtask/data/negated-exceptions-{part}.csv"));
    Ok(Examples::read(
        Task::Exception,
        &path,
        &ReadOptions::default(),
    )?)
}

fn load_encoder(runtime: &Runtime) -> Result<RobertaEncoder> {
    let files = Hub::from_env().locate(NLI_MODEL, &mut |_| {})?;
    Ok(RobertaEncoder::load(&files, runtime)?)
}

/// Fits each head on train.csv, with its settings chosen on dev.csv.
pub fn build(data: &Data) -> Result<()> {
    let encoder = CachedEncoder::open(load_encoder(&Runtime::new(None)?)?, &data.cache)?;
    let mut options = HeadOptions::default();
    options.precision = Precision::Fast;
    for task in Task::ALL {
        let split = Split::given(
            data.training_rows(task, "train")?,
            data.training_rows(task, "dev")?,
        )?;
        let folder = data.cache.join(task.name());
        let destination = ModelFolder::new(&folder, Existing::Replace)?;
        let report = train::fit_head(&encoder, &split, &options, &destination, &mut |progress| {
            if let TrainingEvent::Tried(trial) = progress {
                let loss = trial.dev.log_loss;
                let accuracy = trial.dev.accuracy;
                println!(
                    "  {}: dev loss {loss:.4}, accuracy {accuracy:.3}",
                    trial.settings
                );
            }
        })?;
        println!("{task}: chose {}", report.chosen.settings);
        let asset = format!("crates/generica/assets/discriminators/{task}.json");
        std::fs::copy(
            folder.join("discriminator.json"),
            Path::new(ROOT).join(asset),
        )?;
    }
    Ok(())
}
