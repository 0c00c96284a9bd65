//! Shows that ten times the input takes ten times as long, and no more memory.

mod inputs;
pub mod usage;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use generica_engine::testing::{Architecture, TinyModel};

use self::usage::Usage;

/// The ratios above which the task fails. They leave room for noise and for the allocator.
const MOST_CPU_RATIO: f64 = 12.0;
const MOST_MEMORY_RATIO: f64 = 1.15;

const CASES: [&str; 8] = [
    "parse -i rows.csv -o out.csv",
    "parse -i rows.csv -o out.parquet",
    "mine documents.jsonl -o out.jsonl",
    "mine book.txt -o out.jsonl",
    "quantify -m tiny -i rows.csv -o out.jsonl",
    "export -i results.jsonl -o out.ttl",
    "export -i results.jsonl --to conceptnet -o out.csv",
    "export -i results.jsonl -o out.csv",
];

#[derive(clap::Subcommand)]
pub enum Task {
    /// Compare the time and memory of commands on some rows and on ten times as many (Linux only)
    Scaling(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// The rows of the smaller input
    #[arg(long, default_value = "50000")]
    rows: usize,
    /// Only the commands that contain this text
    #[arg(long, default_value = "")]
    only: String,
    /// The binary to measure (default: build it)
    #[arg(long)]
    binary: Option<PathBuf>,
}

fn build() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--workspace", "--bin", "generica"]);
    ensure!(cargo.status()?.success(), "cannot build generica");
    Ok(std::env::current_exe()?.with_file_name("generica"))
}

fn measure(binary: &Path, case: &str, folder: &Path) -> Result<Usage> {
    let mut command = Command::new(binary);
    // Each thread has its own bounded cache of words, which the smaller input fills only on one.
    command.args(case.split(' ')).arg("--force");
    if !case.starts_with("export") {
        command.args(["--threads", "1"]);
    }
    Usage::of(command.current_dir(folder))
}

pub fn run(Task::Scaling(args): &Task) -> Result<()> {
    let binary = args.binary.clone().map_or_else(build, Ok)?.canonicalize()?;
    let small = tempfile::tempdir()?;
    let large = tempfile::tempdir()?;
    for (folder, rows) in [(&small, args.rows), (&large, args.rows * 10)] {
        inputs::write(folder.path(), rows)?;
        TinyModel::new(Architecture::Llama).write(&folder.path().join("tiny"))?;
    }
    println!("From {} rows to {}:\n", args.rows, args.rows * 10);
    println!("| Command | Wall time (s) | CPU time (s) | Peak memory (MB) |\n|---|---|---|---|");
    let mut misses = Vec::new();
    for case in CASES.into_iter().filter(|case| case.contains(&args.only)) {
        let small = measure(&binary, case, small.path())?;
        let large = measure(&binary, case, large.path())?;
        let ratio = |of: fn(&Usage) -> f64| of(&large) / of(&small);
        let cell = |of: fn(&Usage) -> f64| {
            format!("{:.1} → {:.1} (×{:.2})", of(&small), of(&large), ratio(of))
        };
        println!(
            "| `{case}` | {} | {} | {} |",
            cell(|usage| usage.wall_seconds),
            cell(|usage| usage.cpu_seconds),
            cell(|usage| usage.peak_megabytes)
        );
        if ratio(|usage| usage.cpu_seconds) > MOST_CPU_RATIO
            || ratio(|usage| usage.peak_megabytes) > MOST_MEMORY_RATIO
        {
            misses.push(case);
        }
    }
    ensure!(misses.is_empty(), "these do not scale: {misses:?}");
    Ok(())
}
