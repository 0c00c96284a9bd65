//! `generica train`

mod probe;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use generica::judge::{Discriminators, Judge, NLI_MODEL, Task};
use generica::models::{Models, Role};
use generica::train::{
    self, Examples, Existing, FineTuneOptions, HeadOptions, ModelFolder, Scores, Settings, Split,
    TrainError, TrainingEvent, TrainingReport,
};
use generica_tables::records::ReadOptions;
use serde::Serialize;

use crate::common_flags::HardwareArgs;
use crate::failure::usage;
use crate::progress;
use crate::view::{ReportFormat, printable};

const BASE_MODEL: &str = "FacebookAI/roberta-base";
const FINE_TUNING: &str = "Fine-tuning (the defaults are the paper's)";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Method {
    /// A logistic head on a frozen encoder
    Head,
    /// Every weight of a RoBERTa, as in the paper
    FineTune,
}

/// What is trained.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Discriminator(Task),
    /// A probe of shares alone.
    Prevalence,
    /// A probe that answers every question.
    Knowledge,
}

fn parse_target(name: &str) -> Result<Target> {
    match name.parse() {
        Ok(task) => Ok(Target::Discriminator(task)),
        Err(_) if name == "prevalence" => Ok(Target::Prevalence),
        Err(_) if name == "knowledge" => Ok(Target::Knowledge),
        Err(_) => {
            bail!("the tasks are exception, instantiation, viability, prevalence and knowledge")
        }
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// What to learn: exception, instantiation, viability, prevalence, or knowledge (from built-in rows, and any --input)
    #[arg(long = "as", value_name = "TASK", value_parser = parse_target)]
    target: Target,
    /// Rows with the columns generic, exemplar and label, or else text and prevalence; - is standard input
    #[arg(long, short, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The folder to write the discriminator or the probe to
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// Rows to choose settings on (default: a fifth of the input, split by generic)
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// Rows to report a final score on
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// What to train
    #[arg(long, default_value = "head")]
    method: Method,
    /// The model to start from (default: roberta-large-mnli for a head, roberta-base to fine-tune, SmolLM2-360M for prevalence, SmolLM2-1.7B for knowledge)
    #[arg(long, short, alias = "nli-model")]
    model: Option<String>,
    /// The layer to read (default: 3/4 of the way up for a head, 1/2 and 2/3 for a probe)
    #[arg(long, value_name = "N")]
    layer: Option<usize>,
    /// Decides the split and, in fine-tuning, the new weights, the order of rows and dropout
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Replace the model in the output folder
    #[arg(long)]
    force: bool,
    /// How to print the report (default: a table on a terminal, else jsonl)
    #[arg(long)]
    format: Option<ReportFormat>,
    #[command(flatten)]
    reading: ReadOptions,
    #[command(flatten)]
    tuning: TuningArgs,
    #[command(flatten)]
    compute: HardwareArgs,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = FINE_TUNING)]
struct TuningArgs {
    /// Start from this fine-tuned discriminator; the paper starts validity from viability
    #[arg(long, value_name = "DIR", conflicts_with = "model")]
    from: Option<String>,
    /// Passes over the rows (default: 5 for viability, else 3)
    #[arg(long, value_name = "N")]
    epochs: Option<NonZeroUsize>,
    /// Rows in one step (default: 16)
    #[arg(long, value_name = "N")]
    batch_size: Option<NonZeroUsize>,
    /// The peak learning rate (default: 1e-5 for viability, else 3e-5)
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    learning_rate: Option<f64>,
    /// Try the paper's grid over whichever of those three are not given
    #[arg(long)]
    grid: bool,
    /// Steps between checkpoints (default: an epoch, but at most 100)
    #[arg(long, value_name = "N")]
    checkpoint_steps: Option<NonZeroUsize>,
    /// Continue from the checkpoint that an interrupted run left
    #[arg(long, conflicts_with = "force")]
    resume: bool,
}

fn parse_rate(text: &str) -> Result<f64> {
    match text.parse()? {
        rate @ f64::MIN_POSITIVE..=1.0 => Ok(rate),
        _ => bail!("it must be above 0 and at most 1"),
    }
}

#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    report: TrainingReport,
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<Scores>,
}

pub fn run(args: &Args) -> Result<()> {
    args.check()?;
    let existing = match (args.force, args.tuning.resume) {
        (true, _) => Existing::Replace,
        (_, true) => Existing::Resume,
        _ => Existing::Refuse,
    };
    let destination = ModelFolder::new(&args.output, existing)?;
    let Target::Discriminator(task) = args.target else {
        return probe::run(args, &destination);
    };
    let split = match (args.read(task, args.input()?)?, &args.dev) {
        (examples, Some(dev)) => Split::given(examples, args.read(task, dev)?)?,
        (examples, None) => Split::by_generic(examples, args.seed)?,
    };
    let test = args
        .test
        .as_deref()
        .map(|path| args.read(task, path))
        .transpose()?;
    for examples in [Some(split.dev()), test.as_ref()].into_iter().flatten() {
        if examples.rows.is_empty() {
            bail!("{} has no rows", examples.file);
        }
        if let seen @ 1.. = split.seen_rows(examples) {
            progress::report_warning(&format!(
                "{seen} rows of {} have a generic that training sees, which flatters their score",
                examples.file
            ));
        }
    }

    (args.compute.hardware).refuse_endpoint("training needs an encoder's hidden states")?;
    let models = args.compute.workbench().models()?;
    models.download_size(args.model(), Role::Nli)?;
    let report = args.train(&models, &split, &destination)?;
    let test = test.map(|test| args.score(&models, &test)).transpose()?;
    let summary = Summary { report, test };
    ReportFormat::print(args.format, &[&summary], || {
        describe(&summary, &args.output)
    })
}

impl Args {
    fn check(&self) -> Result<()> {
        let is_unusable = |folder: &&String| !Path::new(folder).join("config.json").is_file();
        let is_tuned = self.method == Method::FineTune || self.tuning != TuningArgs::default();
        if self.target != Target::Knowledge {
            self.input()?;
        }
        if !matches!(self.target, Target::Discriminator(_)) && (is_tuned || self.dev.is_some()) {
            bail!(usage(
                "a probe is a regression that cross-validation tunes; leave out --dev and the flags of fine-tuning"
            ));
        }
        match (self.method, self.tuning.from.as_ref().filter(is_unusable)) {
            (Method::Head, _) if self.tuning != TuningArgs::default() => bail!(usage(
                "--from, --epochs, --batch-size, --learning-rate, --grid, --checkpoint-steps and --resume need --method fine-tune"
            )),
            (Method::FineTune, _) if self.layer.is_some() => {
                bail!(usage("--layer needs --method head"))
            }
            (Method::FineTune, _) if !train::CAN_FINE_TUNE => bail!(TrainError::NotCompiledIn),
            (_, Some(folder)) => bail!(
                "{folder} holds no fine-tuned model; --from takes the folder of a finished `generica train --method fine-tune`"
            ),
            _ => Ok(()),
        }
    }

    fn input(&self) -> Result<&Path> {
        (self.input.as_deref()).ok_or_else(|| usage("give the rows to learn from with --input"))
    }

    fn model(&self) -> &str {
        let given = self.tuning.from.as_deref().or(self.model.as_deref());
        given.unwrap_or(match self.method {
            Method::Head => NLI_MODEL,
            Method::FineTune => BASE_MODEL,
        })
    }

    fn read(&self, task: Task, path: &Path) -> Result<Examples> {
        let examples = Examples::read(task, path, &self.reading)?;
        examples
            .warnings
            .iter()
            .for_each(|warning| progress::report_warning(warning));
        Ok(examples)
    }

    fn train(
        &self,
        models: &Models,
        split: &Split,
        destination: &ModelFolder,
    ) -> Result<TrainingReport> {
        let on_download = &mut progress::download_reporter();
        Ok(match self.method {
            Method::Head => {
                let encoder = models.encoder(self.model(), on_download)?;
                let mut options = HeadOptions::default();
                (options.layer, options.precision) =
                    (self.layer, self.compute.arithmetic.precision.for_scores());
                train::fit_head(&*encoder, split, &options, destination, &mut reporter())?
            }
            Method::FineTune => {
                let files = models.hub().locate(self.model(), on_download)?;
                let mut options = FineTuneOptions::default();
                options.batch_size = self.tuning.batch_size;
                options.learning_rate = self.tuning.learning_rate;
                options.epochs = self.tuning.epochs;
                options.grid = self.tuning.grid;
                options.checkpoint_steps = self.tuning.checkpoint_steps;
                options.seed = self.seed;
                train::fine_tune(
                    &files,
                    models.runtime(),
                    split,
                    &options,
                    destination,
                    &mut reporter(),
                )?
            }
        })
    }

    /// Scores what was saved, as `generica judge` would load it.
    fn score(&self, models: &Models, test: &Examples) -> Result<Scores> {
        let _activity = progress::activity("Scoring the test rows");
        let discriminators = Discriminators::load(&self.output, models.runtime())?;
        let encoder = models.encoder(self.model(), &mut |_| {})?;
        let judge = Judge::new(encoder, self.compute.arithmetic.precision, discriminators);
        Ok(train::evaluate(&judge, test)?)
    }
}

/// Shows each step on a terminal, and leaves a line for each checkpoint and fine-tuning trial.
fn reporter() -> impl FnMut(TrainingEvent) {
    let activity = progress::activity("Loading the model");
    let mut place = String::new();
    let mut losses = Vec::new();
    move |event| match event {
        TrainingEvent::Encoded { done, total } => {
            activity.set_message(format!("Reading row {done} of {total}"))
        }
        TrainingEvent::Stepped { done, total, loss } => {
            losses.push(loss);
            let mean = losses.iter().sum::<f32>() / losses.len() as f32;
            place = format!("Step {done} of {total}, loss {mean:.3}");
            activity.set_message(place.clone());
        }
        TrainingEvent::Saved => {
            losses.clear();
            activity.suspend(|| progress::report(&format!("{place}; checkpoint saved")));
        }
        TrainingEvent::Tried(trial) => {
            let line = format!(
                "Tried {}: dev accuracy {}",
                trial.settings,
                percent(trial.dev.accuracy)
            );
            match trial.settings {
                Settings::Head { .. } => activity.set_message(line),
                _ => activity.suspend(|| progress::report(&line)),
            }
        }
        _ => {}
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn describe(Summary { report, test }: &Summary, folder: &Path) -> String {
    let line = |name: &str, scores: &Scores| {
        let [low, high] = scores.accuracy_interval.map(percent);
        format!(
            "  {name:9} {} rows: accuracy {} (95% interval {low} to {high}; majority {}){}\n",
            scores.rows,
            percent(scores.accuracy),
            percent(scores.majority),
            scores
                .auc
                .map(|auc| format!(", AUC {auc:.2}"))
                .unwrap_or_default(),
        )
    };
    format!(
        "Trained the {task} discriminator on {} rows\n  model     {}\n  settings  {}\n{}{}\n\
         Use it with: generica judge --as {task} --discriminator {}\n",
        report.training_rows,
        printable(&report.model),
        report.chosen.settings,
        line("dev", &report.chosen.dev),
        test.map(|test| line("test", &test)).unwrap_or_default(),
        printable(&folder.display().to_string()),
        task = report.task,
    )
}
