//! Times whole commands on the default models: stage by stage, and against another build.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use generica::models::Precision;
use generica::workbench::{Assess, Exemplify, Explain, Input, Review, Workbench};

use super::race::median;
use super::stages;
use crate::scaling::usage::Usage;

/// Everyday generics that hold, and so cost the most.
const GENERICS: [&str; 5] = [
    "Lizards have legs",
    "Cheeses are made from milk",
    "Trees lose their leaves",
    "Boats have sails",
    "Spiders spin webs",
];
const SEED: u64 = 14;
/// Of the textbook, which are about vertebrates.
const REVIEWED_WORDS: usize = 2000;
/// Rows that a build is given at a time, so that both meet the machine in the same states.
const TURN: usize = 25;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Workload {
    Explain,
    Exemplars,
    Prevalence,
    Review,
}

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds genericskb/ and openstax-biology/
    #[arg(long, default_value = "../shared/data")]
    data: PathBuf,
    /// The commands to run (default: all)
    #[arg(long, value_delimiter = ',')]
    only: Vec<Workload>,
    /// Random rows of GenericsKB, for exemplars and prevalence
    #[arg(long, default_value = "100")]
    rows: usize,
    /// For the stages
    #[arg(long, default_value = "auto")]
    precision: Precision,
    /// Another build, to race whole processes against in place of the stages
    #[arg(long, value_name = "BINARY")]
    against: Option<PathBuf>,
    /// This build, for that race
    #[arg(long, default_value = "target/release/generica")]
    generica: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let wanted = |workload| args.only.is_empty() || args.only.contains(&workload);
    let rows = sample(&args.data, args.rows)?;
    if let Some(other) = &args.against {
        let builds = [&*args.generica, other];
        // Either may have weights to read from the disk, or a cache to fill.
        for build in builds {
            process(build, "explain", &["Owls hunt mice"])?;
        }
        if wanted(Workload::Explain) {
            race_explain(builds)?;
        }
        for (workload, name) in [
            (Workload::Exemplars, "exemplars"),
            (Workload::Prevalence, "prevalence"),
        ] {
            if wanted(workload) {
                race_rows(builds, name, &rows)?;
            }
        }
        return Ok(());
    }

    let bench = Workbench::default().at(args.precision);
    bench.run(&Explain::default(), "Owls hunt mice")?;
    if wanted(Workload::Explain) {
        let inputs = GENERICS.map(Input::from).into();
        stages::report(
            &bench,
            &Explain::default(),
            inputs,
            GENERICS.len(),
            "explain, for an everyday generic",
        )?;
    }
    if wanted(Workload::Exemplars) {
        let inputs = rows.iter().map(|row| Input::from(&**row)).collect();
        stages::report(
            &bench,
            &Exemplify::default(),
            inputs,
            rows.len(),
            "exemplars, for a row of GenericsKB",
        )?;
    }
    if wanted(Workload::Prevalence) {
        let inputs = vec![Input::Texts(rows.clone())];
        stages::report(
            &bench,
            &Assess::default(),
            inputs,
            rows.len(),
            "prevalence, for a row of GenericsKB",
        )?;
    }
    if wanted(Workload::Review) {
        let inputs = vec![Input::from(&*textbook(&args.data)?)];
        let title = format!("review, for {REVIEWED_WORDS} words of a textbook");
        stages::report(&bench, &Review::default(), inputs, 1, &title)?;
    }
    Ok(())
}

fn sample(data: &Path, count: usize) -> Result<Vec<String>> {
    let path = data.join("genericskb/GenericsKB-50k-3col.tsv.gz");
    let file = fs::File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut rows = Vec::new();
    for line in BufReader::new(flate2::read::GzDecoder::new(file)).lines() {
        rows.extend(line?.split('\t').nth(1).map(String::from));
    }
    fastrand::Rng::with_seed(SEED).shuffle(&mut rows);
    rows.truncate(count);
    Ok(rows)
}

fn textbook(data: &Path) -> Result<String> {
    let path = data.join("openstax-biology/sections.jsonl");
    let sections =
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    for line in sections.lines() {
        let section: serde_json::Value = serde_json::from_str(line)?;
        if let (Some("Vertebrates"), Some(text)) =
            (section["title"].as_str(), section["text"].as_str())
        {
            return Ok(text.split_inclusive(' ').take(REVIEWED_WORDS).collect());
        }
    }
    anyhow::bail!("{} has no section on vertebrates", path.display())
}

fn process(build: &Path, command: &str, sentences: &[impl AsRef<str>]) -> Result<Usage> {
    let sentences = sentences.iter().map(AsRef::as_ref);
    Usage::of(
        Command::new(build)
            .args([command, "--"])
            .args(sentences)
            .stdout(Stdio::null()),
    )
}

/// The seconds until `explain` shows its verdict on a terminal, which `script` provides.
fn verdict_seconds(build: &Path, generic: &str) -> Result<f64> {
    let started = Instant::now();
    let mut child = Command::new("script")
        .args([
            "-qec",
            r#"stty cols 120 rows 40; exec "$BUILD" explain "$GENERIC""#,
            "/dev/null",
        ])
        .envs([
            ("BUILD", build.as_os_str()),
            ("GENERIC", generic.as_ref()),
            ("TERM", "xterm".as_ref()),
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot start script")?;
    let mut seconds = None;
    // A progress display ends its lines with padding, and not with line breaks.
    for piece in BufReader::new(child.stdout.take().context("no pipe")?).split(b':') {
        if piece?.ends_with(generic.as_bytes()) {
            seconds.get_or_insert(started.elapsed().as_secs_f64());
        }
    }
    child.wait()?;
    seconds.context("no verdict was shown")
}

fn race_explain([own, other]: [&Path; 2]) -> Result<()> {
    println!(
        "\nexplain, in a new process\n  {:<30}{:>9}{:>9}{:>9}{:>9}{:>10}",
        "", "verdict", "seconds", "other's", "MB", "other's"
    );
    let mut ratios = Vec::new();
    for generic in GENERICS {
        let [ours, theirs] = [
            process(own, "explain", &[generic])?,
            process(other, "explain", &[generic])?,
        ];
        let verdict = verdict_seconds(own, generic)?;
        println!(
            "  {generic:<30}{verdict:>9.2}{:>9.2}{:>9.2}{:>9.0}{:>10.0}",
            ours.wall_seconds, theirs.wall_seconds, ours.peak_megabytes, theirs.peak_megabytes
        );
        ratios.push([ours.wall_seconds, verdict].map(|seconds| theirs.wall_seconds / seconds));
    }
    let [whole, verdict] = [0, 1].map(|at| median(ratios.iter().map(|each| each[at])));
    println!(
        "  The other takes {whole:.1} times as long, and {verdict:.1} times as long as the verdict"
    );
    Ok(())
}

fn race_rows(builds: [&Path; 2], command: &str, rows: &[String]) -> Result<()> {
    println!("\n{command}, on rows of GenericsKB");
    let mut seconds = [0.0; 2];
    let mut done = 0;
    for turn in rows.chunks(TURN) {
        for (build, seconds) in builds.iter().zip(&mut seconds) {
            *seconds += process(build, command, turn)?.wall_seconds;
        }
        done += turn.len();
        let [ours, theirs] = seconds;
        println!(
            "  {done} rows: {ours:.1} s; the other {theirs:.1} s, {:.1} times as long",
            theirs / ours
        );
    }
    Ok(())
}
