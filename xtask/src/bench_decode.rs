//! Times NeuroLogic against the plain beam search of `transformers`, in alternation in one run.

use std::io::{BufRead, BufReader, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use generica::decode::{Constraints, DecodeOptions, Ending, complete};
use generica::models::{Models, Precision};
use serde::Deserialize;
use serde_json::json;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../bench/transformers_beam.py");
/// Prompts like those of the exemplar pipeline.
const SUBJECTS: [&str; 4] = ["penguins", "chickens", "ducks", "parrots"];
const REQUIRED: [&str; 4] = ["fly", "flies", "flying", "flight"];

#[derive(clap::Args)]
pub struct Args {
    /// A Python that has PyTorch and transformers
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    #[arg(long, default_value = "openai-community/gpt2")]
    model: String,
    /// Ours; transformers always runs in 32-bit floats
    #[arg(long, default_value = "exact")]
    precision: Precision,
    #[arg(long, default_value_t = 10)]
    beam: usize,
    /// The new tokens of every text
    #[arg(long, default_value_t = 20)]
    tokens: usize,
    /// Timed rounds of each, after a short warm-up
    #[arg(long, default_value = "3")]
    rounds: NonZeroUsize,
}

#[derive(Deserialize)]
struct Reply {
    seconds: f64,
    new_tokens: usize,
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn run(args: &Args) -> Result<()> {
    let threads = std::thread::available_parallelism()?;
    let model = Models::new(Some(threads))?.language_model(&args.model, &mut drop)?;
    let prompts = SUBJECTS.map(|subject| format!("Birds can fly. However, {subject} cannot"));

    let ours = |prompts: &[String], tokens: usize, look_ahead: usize| -> Result<f64> {
        let mut options = DecodeOptions::default();
        (options.beam, options.look_ahead, options.ending) = (args.beam, look_ahead, Ending::Text);
        (options.min_tokens, options.max_tokens) = (tokens, tokens);
        let constraints = Constraints {
            require: vec![REQUIRED.map(String::from).to_vec()],
            ban: Vec::new(),
        };
        let prompts: Vec<_> = prompts
            .iter()
            .map(|each| (each, constraints.clone()))
            .collect();
        let started = Instant::now();
        for outcome in complete(model.as_ref(), args.precision, &prompts, &options)? {
            let is_met = outcome?.first().is_some_and(|best| best.unmet.is_empty());
            ensure!(is_met, "a text lacks its required word");
        }
        Ok(started.elapsed().as_secs_f64())
    };

    let mut python = Command::new(&args.python)
        .args([SCRIPT, &args.model, &threads.to_string()])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {}", args.python.display()))?;
    let mut requests = python.stdin.take().context("no pipe")?;
    let mut replies = BufReader::new(python.stdout.take().context("no pipe")?).lines();
    let mut theirs = |prompts: &[String], tokens: usize| -> Result<f64> {
        let request = json!({"prompts": prompts, "beam": args.beam, "tokens": tokens});
        writeln!(requests, "{request}")?;
        let line = replies
            .next()
            .context("transformers stopped; see its message above")?;
        let Reply {
            seconds,
            new_tokens,
        } = serde_json::from_str(&line?)?;
        ensure!(
            new_tokens == tokens,
            "transformers wrote {new_tokens} tokens, not {tokens}"
        );
        Ok(seconds)
    };

    theirs(&prompts, 2)?;
    ours(&prompts, 2, 0)?;
    println!(
        "{}, beam {}, {} new tokens, {threads} threads; seconds",
        args.model, args.beam, args.tokens
    );
    println!("prompts  transformers  Generica  ratio  with look-ahead");
    let mut summary = Vec::new();
    for batch in [&prompts[..1], &prompts] {
        let (mut ratios, mut cost) = (Vec::new(), 0.0);
        for round in 0..args.rounds.get() {
            let baseline = theirs(batch, args.tokens)?;
            let plain = ours(batch, args.tokens, 0)?;
            let (count, ratio) = (batch.len(), baseline / plain);
            print!("{count:7}  {baseline:12.2}  {plain:8.2}  {ratio:5.2}");
            ratios.push(ratio);
            // Look-ahead is slow enough that one round of it will do.
            if round == 0 {
                let seconds = ours(batch, args.tokens, DecodeOptions::default().look_ahead)?;
                print!("  {seconds:15.2}");
                cost = seconds / plain;
            }
            println!();
        }
        summary.push((batch.len(), median(ratios), cost));
    }
    for (count, ratio, cost) in summary {
        println!(
            "{count} at once: median ratio {ratio:.2}; look-ahead takes {cost:.1} times as long"
        );
    }
    drop(requests);
    python.wait()?;
    Ok(())
}
