//! The figures of docs/evaluation.md for shares, verdicts, the guard and `judge`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use generica::Sentence;
use generica::generic::Generic;
use generica::judge::{Discriminators, Judge, NLI_MODEL, Referee, Task};
use generica::models::{LanguageModel, Models, Precision};
use generica::prevalence::{Agreement, Estimator, Prevalence, Probe, Verdict};
use generica::records::Record;

use super::ratings::{EVAL, HELD_OUT_SAMPLE, Ratings, cell, read, share};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// The development verdicts, with every miss
    Dev,
    Shares,
    Verdicts,
    Guard,
    Judge,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    probe: super::Args,
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "shares,verdicts,guard,judge"
    )]
    parts: Vec<Part>,
}

pub fn run(args: &Args) -> Result<()> {
    let model = args.probe.model()?;
    let ratings = Ratings::read(&args.probe.data)?;
    let twin = || -> Result<Estimator> {
        let probe = args.probe.held_out_probe()?;
        Ok(Estimator::new(model.clone(), Some(probe), Precision::Int8)?)
    };
    let eval = |name| read(&Path::new(EVAL).join(name));
    for part in &args.parts {
        match part {
            Part::Dev => verdicts(&twin()?, &eval("verdict-dev.csv")?, true)?,
            Part::Shares => shares(&twin()?, &ratings)?,
            Part::Verdicts => {
                println!("Tessler's items");
                verdicts(&twin()?, &ratings.items, false)?;
                println!("Model-labelled sentences");
                verdicts(&twin()?, &eval("verdict-test.csv")?, false)?;
            }
            // No lesson has one of these subjects, so the embedded probe itself is measured.
            Part::Guard => {
                let embedded = Estimator::new(model.clone(), None, Precision::Int8)?;
                guard(&embedded, &eval("people-test.csv")?)?;
            }
            Part::Judge => {
                let pair = |it: &Record| {
                    (
                        cell(it, "generic"),
                        cell(it, "exemplar"),
                        cell(it, "label") == "1",
                    )
                };
                let probe = args.probe.held_out_probe()?;
                let rows = eval("judge-test.csv")?;
                for task in [Task::Exception, Task::Instantiation] {
                    let rows = rows.iter().filter(|row| cell(row, "task") == task.name());
                    judge(
                        model.clone(),
                        &probe,
                        task,
                        &rows.map(pair).collect::<Vec<_>>(),
                    )?;
                }
            }
        }
    }
    Ok(())
}

fn sentences(records: &[Record]) -> Vec<Sentence> {
    records.iter().map(|record| record.text().into()).collect()
}

fn shares(estimator: &Estimator, ratings: &Ratings) -> Result<()> {
    let estimate = |name: &str, records: &[Record]| -> Result<Vec<(Prevalence, f64)>> {
        let mut pairs = Vec::new();
        for (outcome, record) in estimator
            .estimate(&sentences(records))?
            .into_iter()
            .zip(records)
        {
            pairs.extend(outcome.answer.zip(Some(share(record)?)));
        }
        let scores = Agreement::of(&pairs);
        let of_false: Vec<_> = pairs.iter().filter(|pair| pair.1 <= 0.05).collect();
        println!(
            "{name}: {} of {} answered; Spearman {:.3}, mean error {:.3}, coverage {:.3}, mean width {:.3}; {} of {} false ones over 30%",
            scores.rows,
            records.len(),
            scores.spearman.unwrap_or(f64::NAN),
            scores.mean_error,
            scores.coverage,
            scores.mean_width,
            of_false
                .iter()
                .filter(|pair| pair.0.prevalence > 0.3)
                .count(),
            of_false.len(),
        );
        Ok(pairs)
    };
    estimate("Rare properties", &ratings.rare.held_out)?;
    estimate("Tessler's priors", &ratings.priors)?;
    estimate("McRae", &ratings.mcrae.held_out)?;
    let is_unanimous = |record: &&Record| ["0", "4"].contains(&&*cell(record, "votes"));
    let unanimous = ratings.leuven.held_out[..HELD_OUT_SAMPLE]
        .iter()
        .filter(is_unanimous);
    let pairs = estimate("Leuven", &unanimous.cloned().collect::<Vec<_>>())?;
    let (yes, no): (Vec<&(Prevalence, f64)>, Vec<_>) = pairs.iter().partition(|pair| pair.1 > 0.5);
    let order = |(yes, no): (&Prevalence, &Prevalence)| {
        f64::from(yes.prevalence.total_cmp(&no.prevalence) as i8 + 1) / 2.0
    };
    let wins = yes
        .iter()
        .flat_map(|yes| no.iter().map(|no| order((&yes.0, &no.0))));
    println!(
        "  AUC {:.3}",
        wins.sum::<f64>() / (yes.len() * no.len()) as f64
    );
    Ok(())
}

fn verdicts(estimator: &Estimator, records: &[Record], shows_misses: bool) -> Result<()> {
    let mut counts = BTreeMap::<String, [usize; 3]>::new();
    for (outcome, record) in estimator
        .assess(&sentences(records))?
        .into_iter()
        .zip(records)
    {
        let endorsement = cell(record, "endorsement").parse::<f64>();
        let holds = endorsement.map_or(cell(record, "verdict") == "holds", |share| share > 0.5);
        let result = match outcome.answer.as_ref().map(|it| it.ruling.verdict) {
            None | Some(Verdict::Unsure) => 1,
            Some(verdict) if (verdict == Verdict::Holds) == holds => 0,
            Some(_) => 2,
        };
        for sort in [cell(record, "sort"), "all".into()]
            .into_iter()
            .filter(|sort| !sort.is_empty())
        {
            counts.entry(sort).or_default()[result] += 1;
        }
        if shows_misses && result > 0 {
            println!("{} {}", record.text(), serde_json::to_string(&outcome)?);
        }
    }
    for (sort, [right, unsure, opposite]) in counts {
        println!("  {sort}: {right} right, {unsure} unsure or skipped, {opposite} opposite");
    }
    Ok(())
}

fn guard(estimator: &Estimator, records: &[Record]) -> Result<()> {
    let outcomes = estimator.estimate(&sentences(records))?;
    for (name, label) in [("Groups of people", "true"), ("Things", "false")] {
        let rows = outcomes
            .iter()
            .zip(records)
            .filter(|row| cell(row.1, "people") == label);
        let rows = Vec::from_iter(rows);
        let by_words =
            |record: &Record| Generic::parse(record.text()).is_ok_and(|it| !it.is_about_people());
        println!(
            "{name}: {} of {} pass; by their words alone, {}",
            rows.iter().filter(|row| row.0.answer.is_some()).count(),
            rows.len(),
            rows.iter().filter(|row| by_words(row.1)).count(),
        );
    }
    Ok(())
}

/// How many of the generics and exemplars each recipe puts on the side of .5 that their label is on.
pub fn judge(
    model: Arc<dyn LanguageModel>,
    probe: &Probe,
    task: Task,
    rows: &[(String, String, bool)],
) -> Result<()> {
    let encoder = Models::new(None)?.encoder(NLI_MODEL, &mut drop)?;
    let judge = Judge::new(encoder, Precision::Fast, Discriminators::embedded());
    let pairs: Vec<_> = rows.iter().map(|row| (&*row.0, &*row.1)).collect();
    let paper: Vec<_> = judge
        .rate(task, &pairs)?
        .into_iter()
        .map(Result::ok)
        .collect();
    let ours = Referee::new(judge, model, Some(probe.clone()))?.rate(task, &pairs)?;
    let ours: Vec<_> = ours.into_iter().map(|outcome| outcome.answer).collect();
    let [ours, paper] = [ours, paper].map(|ratings| {
        let rated = ratings.into_iter().zip(rows);
        rated
            .filter(|(rating, row)| rating.is_some_and(|it| (it.probability > 0.5) == row.2))
            .count()
    });
    println!(
        "Judged as {task}: {ours} of {} right; by the paper's recipe, {paper}",
        rows.len()
    );
    Ok(())
}
