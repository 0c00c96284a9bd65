//! Times `quantify` against minicons in one run, and checks that their scores agree.

use std::io::{BufRead, BufReader, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use generica::generic::Bare;
use generica::models::{Models, Precision};
use generica::quantify::{GENERIC, Quantifier, QuantifyOptions};
use generica::records::{ReadOptions, Reader};
use generica::{Recipe, Sentence};
use serde_json::{Value, json};

const TOLERANCE: f64 = 0.001;

#[derive(clap::Args)]
pub struct Args {
    /// Sentences, with columns text and property, and perhaps context
    input: PathBuf,
    /// A Python that has minicons
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    #[arg(long, default_value = "openai-community/gpt2")]
    model: String,
    /// Timed rounds of each, after a short warm-up
    #[arg(long, default_value = "3")]
    rounds: NonZeroUsize,
}

/// Every variant, cut in two before its property.
fn minicons_request(sentences: &[Sentence], options: &QuantifyOptions) -> Result<Value> {
    let (mut prefixes, mut properties) = (Vec::new(), Vec::new());
    for sentence in sentences {
        let bare = Bare::with_property(
            &sentence.text,
            sentence
                .property
                .as_deref()
                .context("a row has no property")?,
        )?;
        let lead = sentence
            .context
            .as_ref()
            .map(|context| format!("{context} "))
            .unwrap_or_default();
        for quantifier in &options.quantifiers {
            let variant = bare.variant(
                Some(quantifier.as_str()).filter(|&name| name != GENERIC),
                false,
                false,
            );
            prefixes.push(format!("{lead}{}", &variant.text[..variant.property.start]));
            properties.push(variant.text[variant.property].trim_start().to_owned());
        }
    }
    Ok(json!({"prefixes": prefixes, "properties": properties}))
}

pub fn run(args: &Args) -> Result<()> {
    let rows = Reader::open(&args.input, &ReadOptions::default())?;
    let sentences = rows
        .map(|record| Ok(Sentence::from(&record?)))
        .collect::<Result<Vec<_>>>()?;
    let (options, threads) = (
        QuantifyOptions::default(),
        std::thread::available_parallelism()?,
    );
    let model = Models::new(Some(threads))?.language_model(&args.model, &mut drop)?;
    let quantifier = Quantifier::new(model, &options, Recipe::Default, Precision::Exact)?;

    let mut python = Command::new(&args.python)
        .args([
            concat!(env!("CARGO_MANIFEST_DIR"), "/../bench/minicons_scorer.py"),
            &args.model,
            &threads.to_string(),
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {}", args.python.display()))?;
    let (mut requests, mut replies) = (
        python.stdin.take().context("no pipe")?,
        BufReader::new(python.stdout.take().context("no pipe")?).lines(),
    );

    let mut round = |sentences: &[Sentence]| -> Result<(f64, f64, f64)> {
        writeln!(requests, "{}", minicons_request(sentences, &options)?)?;
        let reply: Value = serde_json::from_str(
            &replies
                .next()
                .context("minicons stopped; see its message above")??,
        )?;
        let started = Instant::now();
        let outcomes = quantifier.quantify(sentences)?;
        let seconds = started.elapsed().as_secs_f64();

        let ours: Vec<f64> = outcomes
            .into_iter()
            .flat_map(|outcome| outcome.answer)
            .flat_map(|answer| answer.surprisal.into_values())
            .collect();
        let theirs: Vec<f64> = serde_json::from_value(reply["surprisals"].clone())?;
        ensure!(
            ours.len() == theirs.len(),
            "Generica gave {} scores and minicons {}",
            ours.len(),
            theirs.len()
        );
        let difference = ours
            .iter()
            .zip(theirs)
            .map(|(ours, theirs)| (ours - theirs).abs())
            .fold(0.0, f64::max);
        ensure!(
            difference <= TOLERANCE,
            "the scores differ by up to {difference} nats"
        );
        let count = sentences.len() as f64;
        Ok((
            count / seconds,
            count / reply["seconds"].as_f64().context("no time was reported")?,
            difference,
        ))
    };
    round(&sentences[..sentences.len().min(16)])?;
    println!(
        "{}, {} sentences of four variants, {threads} threads; sentences a second",
        args.model,
        sentences.len()
    );
    let mut ratios = Vec::new();
    for _ in 0..args.rounds.get() {
        let (ours, theirs, difference) = round(&sentences)?;
        println!(
            "Generica {ours:6.1}   minicons {theirs:6.1}   ratio {:5.2}   largest difference {difference:.6} nats",
            ours / theirs
        );
        ratios.push(ours / theirs);
    }
    ratios.sort_by(f64::total_cmp);
    println!("Median ratio: {:.2}", ratios[ratios.len() / 2]);
    drop(requests);
    python.wait()?;
    Ok(())
}
