//! The classifier's precision and recall, beside those of the parser alone.

use std::path::Path;

use anyhow::Result;
use generica::mine::training::{Classifier, Example, Labelled};
use generica::mine::{Markup, MineOptions, Miner};
use generica::records::{ReadOptions, Reader};
use generica::train::Scores;

use super::sitent::Fold;
use super::{Data, PENALTY, Training, after, labelled_sentences};

const FOLDS: usize = 5;
const TARGET_RECALL: f64 = 0.75;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: Data,
    /// Report the embedded classifier on held-out text, instead of cross-validating
    #[arg(long)]
    test: bool,
    /// The penalties to cross-validate
    #[arg(long, value_delimiter = ',', default_values_t = [PENALTY], conflicts_with = "test")]
    penalty: Vec<f64>,
}

/// A probability and its label.
type Rated = (f64, bool);

pub fn run(args: &Args) -> Result<()> {
    if args.test {
        return test(&args.data.data);
    }
    let training = Training::read(&args.data.data)?;
    for &penalty in &args.penalty {
        println!("Penalty {penalty}, in {FOLDS} folds of whole documents");
        let fit = |fold| training.fit(penalty, |at| at % FOLDS != fold, |at| at % FOLDS != fold);
        let classifiers: Vec<_> = (0..FOLDS).map(fit).collect();
        print_fold(&training.sitent, |document| &classifiers[document % FOLDS]);
        let short = training.short.iter().enumerate();
        print(
            "short sentences",
            short
                .map(|(at, each)| rate(&classifiers[at % FOLDS], each))
                .collect(),
        );
    }
    Ok(())
}

fn test(data: &Path) -> Result<()> {
    let fold = Fold::read(data, "test")?;
    print_fold(&fold, |_| Classifier::embedded());

    let probability = |prose: &str, text: &str| {
        after(prose, text).map_or(0.0, |example| {
            Classifier::embedded().probability(&example.features)
        })
    };
    let short = labelled_sentences("eval/mining-sentences.csv")?;
    print(
        "short, alone",
        short
            .iter()
            .map(|(text, label)| (probability("", text), *label))
            .collect(),
    );
    for (name, is_wikipedia) in [
        ("short, after Wikipedia", true),
        ("short, after MASC", false),
    ] {
        let texts = fold
            .texts
            .iter()
            .zip(&fold.is_wikipedia)
            .filter(|(_, is)| **is == is_wikipedia);
        let rated = short
            .iter()
            .zip(texts.cycle())
            .map(|((text, label), (prose, _))| {
                (
                    probability(&prose[..prose.floor_char_boundary(1500)], text),
                    *label,
                )
            });
        print(name, rated.collect());
    }

    let miner = Miner::new(&MineOptions::default())?;
    let (mut rows, mut parsed, mut kept) = (0, 0, 0);
    for record in Reader::open(&data.join("congen/sentences.csv"), &ReadOptions::default())? {
        let record = record?;
        rows += 1;
        parsed += usize::from(after("", record.text()).is_some());
        kept += usize::from(!miner.mine(record.text(), Markup::Text).is_empty());
    }
    println!("ConGen: of {rows} sentences, {parsed} are candidates and {kept} are kept");
    Ok(())
}

fn rate(classifier: &Classifier, candidate: &Labelled<Example>) -> Rated {
    (
        classifier.probability(&candidate.item.features),
        candidate.is_generic,
    )
}

fn print_fold<'a>(fold: &Fold, classifier_for: impl Fn(usize) -> &'a Classifier) {
    println!(
        "{} documents; {} more candidates have no label",
        fold.texts.len(),
        fold.unlabelled
    );
    for (name, sources) in [
        ("SitEnt", &[true, false][..]),
        ("its Wikipedia", &[true]),
        ("its MASC", &[false]),
    ] {
        let rated = fold.candidates.iter().filter_map(|candidate| {
            let document = candidate
                .document
                .filter(|&at| sources.contains(&fold.is_wikipedia[at]))?;
            Some(rate(classifier_for(document), candidate))
        });
        print(name, rated.collect());
    }
}

fn print(name: &str, mut rated: Vec<Rated>) {
    rated.sort_by(|a, b| b.0.total_cmp(&a.0));
    let generics = |rated: &[Rated]| rated.iter().filter(|each| each.1).count() as f64;
    let precision = |kept: usize| generics(&rated[..kept]) / kept as f64;
    let recall = |kept: usize| generics(&rated[..kept]) / generics(&rated);
    let enough = (1..=rated.len())
        .find(|&kept| recall(kept) >= TARGET_RECALL)
        .unwrap_or(0);
    let threshold = MineOptions::default().min_confidence;
    let kept = rated.partition_point(|each| each.0 >= threshold);
    println!(
        "{name:24} n {:4}  parser alone {:.3}  at recall {TARGET_RECALL}: {:.3} (from {:.2})  \
         from {threshold}: precision {:.3}, recall {:.3}  AUC {:.3}",
        rated.len(),
        precision(rated.len()),
        precision(enough),
        rated
            .get(enough.saturating_sub(1))
            .map_or(0.0, |each| each.0),
        precision(kept),
        recall(kept),
        Scores::of(rated.iter().map(|&(p, label)| (p as f32, label)))
            .auc
            .unwrap_or(f64::NAN),
    );
}
