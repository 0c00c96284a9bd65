//! Scores the output of `generica exemplars` on a set of labelled generics.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use generica::exemplars::Template;
use serde::Deserialize;

use crate::reliability;

const VERDICTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../eval/verdicts.csv");

#[derive(clap::Args)]
pub struct Args {
    /// JSON Lines from `generica exemplars -i eval/exceptions-test.csv`
    results: PathBuf,
    /// Also check every exemplar, for the reliability of its confidence
    #[arg(long)]
    reliability: bool,
}

#[derive(Deserialize)]
struct Row {
    text: String,
    true_exceptions: String,
    #[serde(default)]
    exceptions: Vec<Exemplar>,
    #[serde(default)]
    instantiations: Vec<Exemplar>,
}

#[derive(Deserialize)]
struct Exemplar {
    text: String,
    template: Template,
    subtype: Option<String>,
    confidence: f64,
}

impl Row {
    fn all(&self) -> impl Iterator<Item = &Exemplar> {
        self.exceptions.iter().chain(&self.instantiations)
    }

    fn first(&self, templates: &[Template]) -> Option<&Exemplar> {
        self.all()
            .find(|exemplar| templates.contains(&exemplar.template))
    }

    /// Whether the exemplar's subtype is among the exceptions that were listed before any run.
    fn lists(&self, exemplar: &Exemplar) -> bool {
        let plain = |name: &str| {
            generica_english::inflect::singular(name.trim_start_matches("the ")).to_lowercase()
        };
        exemplar.subtype.as_ref().is_some_and(|subtype| {
            self.true_exceptions
                .split('|')
                .any(|listed| plain(listed) == plain(subtype))
        })
    }
}

/// Labels of exemplars, by generic and exemplar. Those that are missing are printed, to be filled in.
struct Verdicts {
    known: HashMap<(String, String), bool>,
    missing: Vec<(String, String)>,
}

impl Verdicts {
    fn is_right(&mut self, row: &Row, exemplar: Option<&Exemplar>) -> bool {
        let Some(exemplar) = exemplar else {
            return false;
        };
        let key = (row.text.clone(), exemplar.text.clone());
        self.known.get(&key).copied().unwrap_or_else(|| {
            if !self.missing.contains(&key) {
                self.missing.push(key);
            }
            false
        })
    }
}

pub fn measure(args: &Args) -> Result<()> {
    let text = std::fs::read_to_string(&args.results)
        .with_context(|| format!("cannot read {}", args.results.display()))?;
    let rows: Vec<Row> = text
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<_, _>>()?;
    let labelled: Vec<(String, String, bool)> = csv::Reader::from_path(VERDICTS)?
        .deserialize()
        .collect::<Result<_, _>>()?;
    let known = labelled
        .into_iter()
        .map(|(generic, exemplar, is_right)| ((generic, exemplar), is_right))
        .collect();
    let mut verdicts = Verdicts {
        known,
        missing: Vec::new(),
    };

    let all: Vec<_> = rows.iter().collect();
    let (with, without): (Vec<_>, Vec<_>) =
        rows.iter().partition(|row| !row.true_exceptions.is_empty());
    let mut lines = Vec::new();
    let mut count = |name: &str, rows: &[&Row], holds: &mut dyn FnMut(&Row) -> bool| {
        lines.push(format!(
            "{name}: {} of {}",
            rows.iter().filter(|row| holds(row)).count(),
            rows.len()
        ));
    };
    use Template::*;
    count("True t4 exception first", &with, &mut |row| {
        verdicts.is_right(row, row.first(&[T4]))
    });
    count("  of those listed beforehand", &with, &mut |row| {
        row.first(&[T4]).is_some_and(|first| row.lists(first))
    });
    count(
        "No t4 exception where there is none",
        &without,
        &mut |row| row.first(&[T4]).is_none(),
    );
    for (name, templates) in [
        ("True instantiation first", &[T5, T6, T7][..]),
        ("Valid t1 or t2 exception first", &[T1, T2]),
    ] {
        count(name, &all, &mut |row| {
            verdicts.is_right(row, row.first(templates))
        });
        count("  had any", &all, &mut |row| row.first(templates).is_some());
    }
    let shown = rows
        .iter()
        .flat_map(|row| row.all().map(move |exemplar| (row, exemplar)))
        .filter(|_| args.reliability);
    let rated: Vec<_> = shown
        .map(|(row, exemplar)| (exemplar.confidence, verdicts.is_right(row, Some(exemplar))))
        .collect();

    if !verdicts.missing.is_empty() {
        let mut output = csv::Writer::from_writer(std::io::stdout());
        verdicts
            .missing
            .iter()
            .try_for_each(|pair| output.serialize(pair))?;
        bail!(
            "{} exemplars have no verdict; add them to eval/verdicts.csv",
            verdicts.missing.len()
        );
    }
    println!("{}", lines.join("\n"));
    if args.reliability {
        reliability::print(rated);
    }
    Ok(())
}
