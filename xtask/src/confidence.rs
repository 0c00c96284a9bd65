//! Rebuilds the regressions behind an exemplar's confidence, and lists candidates to label for them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use generica::Recipe;
use generica::exemplars::fit::{self, HeldOut, LabelledClaim, Measured};
use generica::exemplars::{ExemplarModels, ExemplarOptions, Exemplifier, Template};
use generica::judge::{Discriminators, Judge};
use generica::models::{Models, Precision, Role};
use generica::records::{ReadOptions, Reader};

use crate::reliability;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[derive(clap::Args)]
pub struct Proposal {
    /// A file of generics
    input: PathBuf,
    #[arg(long, value_delimiter = ',')]
    templates: Vec<Template>,
}

#[derive(clap::Args)]
pub struct Fit {
    /// Keep the evidence in this file, and reuse it if it is there
    #[arg(long)]
    cache: Option<PathBuf>,
}

fn load(with_judge: bool) -> Result<ExemplarModels> {
    let models = Models::new(None)?;
    let language_model = |role: Role| models.language_model(role.default_model(false), &mut drop);
    let mut loaded = ExemplarModels::new(language_model(Role::Score)?, language_model(Role::Rank)?);
    if with_judge {
        let encoder = models.encoder(Role::Nli.default_model(false), &mut drop)?;
        loaded.judge = Some(Judge::new(
            encoder,
            Precision::Fast,
            Discriminators::embedded(),
        ));
    }
    Ok(loaded)
}

pub fn propose(args: &Proposal) -> Result<()> {
    let models = load(false)?;
    let mut options = ExemplarOptions::default();
    options.templates = args.templates.clone();
    let mut exemplifier = Exemplifier::new(&models, &options, Recipe::Default, Precision::Int8)?;
    let mut output = csv::Writer::from_writer(std::io::stdout());
    for record in Reader::open(&args.input, &ReadOptions::default())? {
        exemplifier
            .candidates(record?.text())?
            .into_iter()
            .try_for_each(|candidate| output.serialize(candidate))?;
        output.flush()?;
    }
    Ok(())
}

fn measure() -> Result<Vec<Measured>> {
    let models = &load(true)?;
    let mut exemplifier = Exemplifier::new(
        models,
        &ExemplarOptions::default(),
        Recipe::Default,
        Precision::Int8,
    )?;
    let mut labelled: Vec<LabelledClaim> =
        csv::Reader::from_path(Path::new(ROOT).join("eval/candidates-dev.csv"))?
            .deserialize()
            .collect::<Result<_, _>>()?;
    labelled.retain(|candidate| candidate.label.is_some());
    let mut measured = Vec::new();
    for same_generic in labelled.chunk_by(|a, b| a.generic == b.generic) {
        measured.extend(exemplifier.measure(same_generic)?);
    }
    Ok(measured)
}

pub fn fit(args: &Fit) -> Result<()> {
    let mut measured = match args.cache.as_ref().filter(|cache| cache.exists()) {
        Some(cache) => serde_json::from_slice(&std::fs::read(cache)?)
            .with_context(|| format!("cannot read {}", cache.display()))?,
        None => measure()?,
    };
    if let Some(cache) = &args.cache {
        std::fs::write(cache, serde_json::to_vec(&measured)?)?;
    }
    let (calibration, mut held_out) = fit::fit(&mut measured)?;
    std::fs::write(
        Path::new(ROOT).join("crates/generica/assets/confidence.json"),
        calibration + "\n",
    )?;
    println!("Cross-validated on the development generics, at the default least confidence");
    report(&held_out);
    println!("\nWith --nli-model");
    held_out
        .iter_mut()
        .for_each(|row| row.confidence = row.with_judge);
    report(&held_out);
    Ok(())
}

fn report(held_out: &[HeldOut<'_>]) {
    use Template::*;
    for family in [&[T1, T2][..], &[T3], &[T4], &[T5], &[T6, T7]] {
        let rows: Vec<_> = held_out
            .iter()
            .filter(|row| family.contains(&row.template))
            .collect();
        let generics: Vec<_> = rows
            .chunk_by(|a, b| a.candidate.generic == b.candidate.generic)
            .collect();
        let firsts = generics.iter().filter_map(|rows| {
            rows.iter()
                .max_by(|a, b| a.confidence.total_cmp(&b.confidence))
        });
        let (shown, withheld): (Vec<&&HeldOut<'_>>, Vec<_>) =
            firsts.partition(|first| first.confidence >= first.template.least_confidence());
        let right = |firsts: &[&&HeldOut<'_>]| firsts.iter().filter(|first| first.is_right).count();
        println!(
            "{family:?}: {} of {} shown were right, and {} of {} withheld",
            right(&shown),
            shown.len(),
            right(&withheld),
            withheld.len()
        );
        for wrong in shown.iter().filter(|first| !first.is_right) {
            let LabelledClaim {
                generic,
                subtype,
                property,
                ..
            } = wrong.candidate;
            println!(
                "    {generic} {} {:.2}",
                [subtype, property]
                    .into_iter()
                    .flatten()
                    .cloned()
                    .collect::<Vec<_>>()
                    .join(": "),
                wrong.confidence
            );
        }
    }
    reliability::print(
        held_out
            .iter()
            .map(|row| (row.confidence, row.is_right))
            .collect(),
    );
}
