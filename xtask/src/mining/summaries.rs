//! How well `wider_than_source` tells the press releases that outdo their abstracts.

use anyhow::{Context, Result};
use generica::mine::{EncoderMiner, Markup, MineOptions, Miner};
use generica::models::{Models, Precision, Role};
use generica::review::{Flag, Reviewer};
use generica_english::syntax::{self, Tag};
use serde::Deserialize;

use super::in_repository;
use super::measure::Args;

#[derive(Deserialize)]
struct Pair {
    press_release_conclusion: String,
    abstract_conclusion: String,
}

#[derive(Deserialize)]
struct Label {
    /// The pair's line, from 1.
    row: usize,
    wider: u8,
}

pub fn run(args: &Args) -> Result<()> {
    let path = args.data.data.join("summaries/insciout.jsonl");
    let lines = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    let pairs: Vec<Pair> = lines
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<_, _>>()?;
    let split = if args.test { "test" } else { "dev" };
    let mut table = csv::Reader::from_path(in_repository(&format!("eval/summaries-{split}.csv")))?;
    let labels: Vec<Label> = table.deserialize().collect::<Result<_, _>>()?;

    let miner = Miner::new(&MineOptions::default())?;
    let encoder = Models::new(None)?.encoder(Role::Classify.default_model(false), &mut drop)?;
    let summary = |label: &Label| &pairs[label.row - 1].press_release_conclusion;
    let passages = labels
        .iter()
        .map(|it| miner.passages("", summary(it), Markup::Text).remove(0));
    let passages: Vec<_> = passages.collect();
    let miner = EncoderMiner::new(miner, encoder, Precision::Exact);
    let claims = miner.mine_passages(&Vec::from_iter(&passages))?;

    let (mut ours, mut baseline) = (Vec::new(), Vec::new());
    for ((label, passage), claims) in labels.iter().zip(&passages).zip(claims) {
        let source = &pairs[label.row - 1].abstract_conclusion;
        let is_past = syntax::parse(source)
            .iter()
            .any(|word| word.tag == Tag::PastVerb);
        baseline.push(is_past && !claims.is_empty());
        let reviewer = Reviewer::new(Some(source))?;
        let mut is_wider = false;
        for claim in claims {
            let row = reviewer.review(passage, claim, None)?;
            is_wider |= row.flags.contains(&Flag::WiderThanSource);
        }
        ours.push(is_wider);
    }
    let wider = labels.iter().filter(|it| it.wider == 1).count();
    println!("{wider} of {} pairs are wider", labels.len());
    for (name, flags) in [("review", ours), ("tense alone", baseline)] {
        let flagged: Vec<_> = labels.iter().zip(flags).filter(|it| it.1).collect();
        let right = flagged.iter().filter(|it| it.0.wider == 1).count() as f64;
        let (precision, recall) = (right / flagged.len() as f64, right / wider as f64);
        println!("{name:12} precision {precision:.2}, recall {recall:.2}");
    }
    Ok(())
}
