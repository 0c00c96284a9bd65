//! The discriminators' figures: test accuracy, and AUC on the paper's rated outputs.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use generica::judge::{Discriminators, Judge, NliFilter, Rating, Task};
use generica::records::{ReadOptions, Reader};
use generica::train::{self, Example, Scores};
use generica_engine::{Precision, Runtime};

use super::{CachedEncoder, Data, load_encoder, negated_exceptions};

/// The paper's Table 13, in the order of `Task::ALL`.
const PAPER_ACCURACY: [f64; 3] = [75.0, 77.4, 75.2];
const RESAMPLES: usize = 2000;
const PRECISION_SAMPLE: usize = 40;

#[derive(clap::Args)]
pub struct Measurement {
    #[command(flatten)]
    data: Data,
    /// Measure a trained folder in place of the embedded heads
    #[arg(long)]
    discriminator: Option<PathBuf>,
}

pub fn measure(
    Measurement {
        data,
        discriminator,
    }: &Measurement,
) -> Result<()> {
    let runtime = Runtime::new(None)?;
    let encoder = Arc::new(CachedEncoder::open(load_encoder(&runtime)?, &data.cache)?);
    let discriminators = match discriminator {
        Some(folder) => Discriminators::load(folder, &runtime)?,
        None => Discriminators::embedded(),
    };
    let [fast, exact] = [Precision::Fast, Precision::Exact]
        .map(|precision| Judge::new(encoder.clone(), precision, discriminators.clone()));
    for (task, paper) in Task::ALL.into_iter().zip(PAPER_ACCURACY) {
        if discriminator.is_some() && discriminators.folder(task).is_none() {
            continue;
        }
        let test = data.read(task, "test")?;
        let scores = train::evaluate(&fast, &test)?;
        let [low, high] = scores.accuracy_interval.map(|end| 100.0 * end);
        println!(
            "{task}\n  test: {} rows, accuracy {:.1} ({low:.1}-{high:.1}), paper {paper:.1}, majority {:.1}, AUC {:.3}",
            scores.rows,
            100.0 * scores.accuracy,
            100.0 * scores.majority,
            scores.auc.unwrap_or(f64::NAN),
        );
        let sample = &test.rows[..PRECISION_SAMPLE.min(test.rows.len())];
        let both = rate(&fast, task, sample)?
            .into_iter()
            .zip(rate(&exact, task, sample)?);
        let gap = both.map(|(fast, exact)| (fast.probability - exact.probability).abs());
        let gap = gap.fold(0.0, f32::max);
        println!(
            "  fast against exact precision, {} rows: at most {gap:.4} apart",
            sample.len()
        );
        if task == Task::Exception {
            for dev in [data.read(task, "dev")?, negated_exceptions("dev")?] {
                let Scores {
                    rows,
                    accuracy,
                    auc,
                    log_loss,
                    ..
                } = train::evaluate(&fast, &dev)?;
                println!(
                    "  {}: {rows} rows, accuracy {accuracy:.3}, AUC {auc:.3?}, loss {log_loss:.3}",
                    dev.file
                );
            }
        }
        if task == Task::Viability {
            report_negated(&fast, test.rows)?;
        } else {
            report_rated(&fast, task, &unseen_rated_outputs(data, task)?)?;
        }
    }
    Ok(())
}

fn rate(judge: &Judge, task: Task, rows: &[Example]) -> Result<Vec<Rating>> {
    let pairs: Vec<_> = rows
        .iter()
        .map(|row| (&*row.generic, &*row.exemplar))
        .collect();
    Ok(judge
        .rate(task, &pairs)?
        .into_iter()
        .collect::<Result<_, _>>()?)
}

fn report_negated(judge: &Judge, mut rows: Vec<Example>) -> Result<()> {
    rows.retain(|row| row.exemplar.contains(" not "));
    let ratings = rate(judge, Task::Viability, &rows)?;
    let accepted = ratings.iter().filter(|rating| rating.probability >= 0.5);
    println!(
        "  {} test rows with \"not\": people accepted {}, the discriminator {}",
        rows.len(),
        rows.iter().filter(|row| row.label).count(),
        accepted.count(),
    );
    Ok(())
}

/// The rated outputs whose generic is in neither train.csv nor dev.csv, each at its first rating.
fn unseen_rated_outputs(data: &Data, task: Task) -> Result<Vec<Example>> {
    let seen = [
        data.training_rows(task, "train")?.rows,
        data.training_rows(task, "dev")?.rows,
    ]
    .concat();
    let seen = HashSet::<_>::from_iter(seen.iter().map(|example| example.keys().0));
    let options = ReadOptions::default().requiring(&["generic", "exception", "human_label"]);
    let mut rows = Vec::new();
    let mut met = HashSet::new();
    for record in Reader::open(
        &data.data.join(format!("exemplars/rated-{task}s.csv")),
        &options,
    )? {
        let record = record?;
        let cell = |name| {
            record
                .get(name)
                .with_context(|| format!("row {} has no {name}", record.row()))
        };
        let label = cell("human_label")?.parse::<f64>()? == 1.0;
        let example = Example::new(record.text(), &cell("exception")?, label, record.row());
        if !seen.contains(&example.keys().0) && met.insert(example.keys()) {
            rows.push(example);
        }
    }
    Ok(rows)
}

fn report_rated(judge: &Judge, task: Task, rows: &[Example]) -> Result<()> {
    let ratings = rate(judge, task, rows)?;
    let mut generics = BTreeMap::<_, Vec<_>>::new();
    let mut relations = Vec::new();
    for (row, rating) in rows.iter().zip(ratings) {
        let rated = generics.entry(row.keys().0).or_default();
        rated.push((rating.probability, row.label));
        relations.push((rating.nli.context("the encoder gives no NLI")?, row.label));
    }
    let generics = Vec::from_iter(generics.into_values());
    let auc = |rated: Vec<(f32, bool)>| Scores::of(rated).auc.unwrap_or(f64::NAN);
    // Outputs of one generic are not independent, so whole generics are resampled.
    let mut random = fastrand::Rng::with_seed(0);
    let mut resampled: Vec<_> = (0..RESAMPLES)
        .map(|_| {
            let drawn = (0..generics.len()).map(|_| &generics[random.usize(..generics.len())]);
            auc(drawn.flatten().copied().collect())
        })
        .collect();
    resampled.sort_by(f64::total_cmp);
    println!(
        "  rated outputs: {} rows of {} unseen generics, AUC {:.3} ({:.3}-{:.3}); by the aligned NLI label alone {:.3}",
        rows.len(),
        generics.len(),
        auc(generics.concat()),
        resampled[RESAMPLES / 40],
        resampled[RESAMPLES - 1 - RESAMPLES / 40],
        auc(relations
            .iter()
            .map(|(nli, label)| (nli.aligned(task), *label))
            .collect()),
    );
    for filter in [
        None,
        Some(NliFilter::Sim),
        Some(NliFilter::Neu),
        Some(NliFilter::NeuSim),
    ] {
        let kept = relations
            .iter()
            .filter(|(nli, _)| filter.is_none_or(|filter| filter.keeps(task, nli)));
        let count = kept.clone().count();
        let valid = kept.filter(|(_, label)| *label).count();
        let share = 100.0 * valid as f64 / count as f64;
        println!("    filter {filter:?}: keeps {count}, {share:.1}% of them valid");
    }
    Ok(())
}
