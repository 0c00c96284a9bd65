//! Times `generica mine` against spaCy in one run, and says how far their filters agree.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::in_repository;

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds openstax-biology/
    #[arg(long, default_value_os_t = in_repository("../shared/data"))]
    data: PathBuf,
    /// A Python that has spaCy and en_core_web_sm
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    /// The binary to time
    #[arg(long, default_value_os_t = in_repository("target/release/generica"))]
    generica: PathBuf,
    /// Our threads, and spaCy's processes
    #[arg(long, default_value_t = 1)]
    threads: usize,
    /// Rounds of each, of which the fastest counts
    #[arg(long, default_value_t = 3)]
    rounds: usize,
}

#[derive(Deserialize)]
struct Row {
    doc_id: String,
    start: usize,
    end: usize,
}

/// What `bench/spacy_miner.py` prints.
#[derive(Deserialize)]
struct Rival {
    words: f64,
    seconds: f64,
    rows: Vec<Row>,
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(output.stdout)
}

pub fn run(args: &Args) -> Result<()> {
    let textbook = args.data.join("openstax-biology/sections.jsonl");
    let threads = args.threads.to_string();
    let mut generica = Command::new(&args.generica);
    generica
        .arg("mine")
        .arg(&textbook)
        .args(["--threads", &threads, "--min-confidence", "0"])
        .args(["--recipe", "paper"]);
    let mut spacy = Command::new(&args.python);
    spacy
        .arg(in_repository("bench/spacy_miner.py"))
        .arg(&textbook)
        .arg(&threads);

    let mut ours = f64::INFINITY;
    let mut theirs = f64::INFINITY;
    let mut last = None;
    for _ in 0..args.rounds {
        let start = Instant::now();
        let rows = output_of(&mut generica)?;
        ours = ours.min(start.elapsed().as_secs_f64());
        let rival: Rival = serde_json::from_slice(&output_of(&mut spacy)?)?;
        theirs = theirs.min(rival.seconds);
        last = Some((rows, rival));
    }
    let (rows, rival) = last.context("--rounds must be at least 1")?;
    let rows = serde_json::Deserializer::from_slice(&rows).into_iter();
    let rows: Vec<Row> = rows.collect::<Result<_, _>>()?;

    let mut spans = HashMap::<&str, Vec<Range<usize>>>::new();
    for row in &rows {
        spans
            .entry(&row.doc_id)
            .or_default()
            .push(row.start..row.end);
    }
    let is_shared = |row: &&Row| {
        let mut spans = spans.get(&*row.doc_id).into_iter().flatten();
        spans.any(|span| span.start < row.end && row.start < span.end)
    };
    println!("{} words on {threads} threads", rival.words);
    println!(
        "generica: {:.0} words a second, loading included; {} candidates",
        rival.words / ours,
        rows.len()
    );
    println!(
        "spaCy: {:.0} words a second, loading left out; {} candidates",
        rival.words / theirs,
        rival.rows.len()
    );
    println!(
        "{:.1} times as fast; {} candidates are shared",
        theirs / ours,
        rival.rows.iter().filter(is_shared).count()
    );
    Ok(())
}
