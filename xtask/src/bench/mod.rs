//! Times Generica against minicons, tuned PyTorch, `transformers` and llama.cpp, on the same input and threads.

pub mod commands;
mod footprint;
mod race;
mod rivals;
mod stages;
mod workloads;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use generica::Sentence;
use generica::models::{Models, Role};
use generica::records::{ReadOptions, Reader};

use self::race::Track;
use self::rivals::Rivals;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Workload {
    /// Four variants of each sentence
    Score,
    /// The same, each behind its context
    Context,
    /// 200 candidates behind one prompt
    Rank,
    /// Beam search, and NeuroLogic
    Beam,
    /// Pairs for roberta-large-mnli
    Nli,
    /// Long prompts on the ranking model, in each precision
    Prompts,
    /// Time to the first result, and peak memory
    Footprint,
}

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds reference/timing-context.csv
    #[arg(long, default_value = "../shared/data")]
    data: PathBuf,
    /// A Python that has minicons, and with it PyTorch and transformers
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    /// The ranking model as GGUF, for llama.cpp to run; the Python must then have llama-cpp-python
    #[arg(long)]
    gguf: Option<PathBuf>,
    /// The binary whose start-up and memory are measured
    #[arg(long, default_value = "target/release/generica")]
    generica: PathBuf,
    /// Of the GPT-2 or Llama architecture; may be repeated
    #[arg(long, default_values = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"])]
    model: Vec<String>,
    /// Models of which only the memory is measured
    #[arg(long, default_values = [Role::Rank.default_model(false)])]
    large_model: Vec<String>,
    /// The workloads to run (default: all)
    #[arg(long, value_delimiter = ',')]
    only: Vec<Workload>,
    /// Timed rounds; minicons, transformers and look-ahead are slow, and run in the first alone
    #[arg(long, default_value = "3")]
    rounds: NonZeroUsize,
    /// Leave out what runs in the first round alone
    #[arg(long)]
    quick: bool,
    /// Default: one for each core
    #[arg(long)]
    threads: Option<NonZeroUsize>,
}

pub fn run(args: &Args) -> Result<()> {
    let input = args.data.join("reference/timing-context.csv");
    let rows = Reader::open(&input, &ReadOptions::default())?;
    let sentences = rows
        .map(|record| Ok(Sentence::from(&record?)))
        .collect::<Result<Vec<_>>>()?;
    ensure!(
        sentences.len() >= workloads::SENTENCES
            && sentences
                .iter()
                .all(|each| each.property.is_some() && each.context.is_some()),
        "{} must have {} rows, each with a property and a context",
        input.display(),
        workloads::SENTENCES
    );
    let wanted = |workload| args.only.is_empty() || args.only.contains(&workload);
    let threads = args
        .threads
        .map_or_else(std::thread::available_parallelism, Ok)?;
    let models = Models::new(Some(threads))?;
    let track = Track::new(threads.get(), args.rounds.get(), args.quick)?;
    let rivals =
        |model: &str| Rivals::start(&args.python, model, threads.get(), track.instructions);

    let uses_small_models = [
        Workload::Score,
        Workload::Context,
        Workload::Rank,
        Workload::Beam,
    ]
    .into_iter()
    .any(wanted);
    for name in args.model.iter().filter(|_| uses_small_models) {
        let model = models.language_model(name, &mut drop)?;
        let rivals = rivals(name)?;
        if wanted(Workload::Score) {
            workloads::score(&track, &model, &rivals, &sentences, false)?;
        }
        if wanted(Workload::Context) {
            workloads::score(&track, &model, &rivals, &sentences, true)?;
        }
        if wanted(Workload::Rank) {
            workloads::rank(&track, &*model, &rivals, &sentences)?;
        }
        if wanted(Workload::Beam) {
            workloads::beam(&track, &*model, &rivals)?;
        }
    }
    if wanted(Workload::Nli) {
        let name = Role::Nli.default_model(false);
        workloads::nli(
            &track,
            &*models.encoder(name, &mut drop)?,
            &rivals(name)?,
            &sentences,
        )?;
    }
    if wanted(Workload::Prompts) {
        let model = models.language_model(Role::Rank.default_model(false), &mut drop)?;
        let start = |gguf: &PathBuf| Rivals::llama_cpp(&args.python, gguf, threads.get());
        let rival = args.gguf.as_ref().map(start).transpose()?;
        workloads::prompts(&track, &*model, rival.as_ref(), &sentences)?;
    }
    if wanted(Workload::Footprint) {
        footprint::report(args, models.hub(), &sentences, threads.get())?;
    }
    Ok(())
}
