//! Time to the first result and peak memory, of whole processes.

use std::ffi::OsStr;
use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use generica::Sentence;
use generica_engine::hub::Hub;
use serde_json::json;

use super::race::median;
use super::{Args, rivals, workloads};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../bench/footprint.py");
/// Enough, with their contexts, to fill a pass.
const SENTENCES: usize = 24;

#[derive(serde::Deserialize)]
struct Footprint {
    first_line_seconds: f64,
    peak_bytes: f64,
}

fn measure(args: &Args, command: &[&OsStr], input: &str) -> Result<Footprint> {
    let mut child = Command::new(&args.python)
        .arg(SCRIPT)
        .args(command)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    child
        .stdin
        .take()
        .context("no pipe")?
        .write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{} failed", command[0].display());
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub fn report(args: &Args, hub: &Hub, sentences: &[Sentence], threads: usize) -> Result<()> {
    ensure!(
        args.generica.is_file(),
        "{} is missing; run `cargo build --release`",
        args.generica.display()
    );
    let threads = threads.to_string();
    let generica = |model: &str, sentences: &[Sentence]| {
        let row = |each: &Sentence| {
            format!(
                "{}\n",
                json!({"text": each.text, "property": each.property, "context": each.context})
            )
        };
        let mut command = vec![args.generica.as_os_str()];
        command.extend(["quantify", "--model", model, "--threads", &threads].map(OsStr::new));
        measure(
            args,
            &command,
            &sentences.iter().map(row).collect::<String>(),
        )
    };
    let minicons = |model: &str, sentences: &[Sentence]| {
        let request = json!({"task": "minicons", "pairs": workloads::variants(sentences)?});
        let mut command = vec![args.python.as_os_str()];
        command.extend([rivals::SCRIPT, model, &threads].map(OsStr::new));
        measure(args, &command, &format!("{request}\n"))
    };
    let mut one = [sentences[0].clone()];
    one[0].context = None;

    println!("\nStart to first result, and peak memory on {SENTENCES} sentences with context");
    for model in args.model.iter().chain(&args.large_model) {
        let sizes = hub
            .locate(model, &mut drop)?
            .weights
            .into_iter()
            .map(|path| Ok(path.metadata()?.len()));
        let weights = sizes.sum::<Result<u64>>()? as f64 / 1e6;
        let peak = generica(model, &sentences[..SENTENCES])?.peak_bytes / 1e6;
        println!("  {model}\n    memory: {peak:.0} MB, with {weights:.0} MB of weights");
        if args.model.contains(model) {
            let rounds = (0..args.rounds.get())
                .map(|_| Ok((generica(model, &one)?, minicons(model, &one)?)));
            let rounds = rounds.collect::<Result<Vec<_>>>()?;
            let ours = median(rounds.iter().map(|round| round.0.first_line_seconds));
            let theirs = median(rounds.iter().map(|round| round.1.first_line_seconds));
            println!(
                "    start: {ours:.2} s; minicons {theirs:.2} s ({:.1} times as long) and {:.0} MB for one sentence",
                theirs / ours,
                rounds[0].1.peak_bytes / 1e6
            );
        }
    }
    Ok(())
}
