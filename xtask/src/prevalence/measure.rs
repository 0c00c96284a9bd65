//! The figures of docs/prevalence.md.

use anyhow::Result;
use generica::Sentence;
use generica::prevalence::{Agreement, Estimator, Norms, Prevalence, Probe};
use generica::records::Record;
use generica_engine::Precision;
use sha2::{Digest, Sha256};

use super::{Args, NORMS};

/// A few words of each warning.
const WARNINGS: [&str; 3] = ["may be false", "is abstract", "is far from"];
const CORPUS_SAMPLE: usize = 300;

struct Estimate {
    answer: Prevalence,
    notes: String,
}

pub fn run(args: &Args) -> Result<()> {
    let (model, norms) = (args.model()?, args.norms(NORMS)?);
    let (mut training, mut held_out) = (norms.clone(), norms.clone());
    let records = args.open(NORMS)?.map(|record| Ok(is_held_out(&record?)));
    let sides: Vec<bool> = records.collect::<Result<_>>()?;
    for (part, wanted) in [(&mut training, false), (&mut held_out, true)] {
        let mut sides = sides.iter();
        part.rows.retain(|_| sides.next() == Some(&wanted));
    }
    let probe = Probe::load(&args.fit(&model, &training)?)?;
    let unseen = Estimator::new(model.clone(), Some(probe), Precision::Exact)?;
    let mut pairs = compare("held-out kinds", &unseen, &held_out)?;
    pairs.sort_by(|a, b| a.0.prevalence.total_cmp(&b.0.prevalence));
    for third in pairs.chunks(pairs.len().div_ceil(3)) {
        let (first, last) = (third[0].0.prevalence, third[third.len() - 1].0.prevalence);
        show(&format!("  estimates of {first:.2} to {last:.2}"), third);
    }

    let embedded = Estimator::new(model, None, Precision::Exact)?;
    let tessler = args.norms("prevalence/tessler-items.tsv")?;
    let pairs = compare("Tessler's items", &embedded, &tessler)?;
    let (rare, others): (Vec<_>, Vec<_>) = pairs.iter().copied().partition(|pair| pair.1 < 0.1);
    show("  under 10% by people", &rare);
    show("  the others", &others);
    let warned = rare.iter().filter(|pair| pair.0.unfamiliar).count();
    println!("  warnings on those under 10%: {warned}");

    let probes = include_str!("../../data/prevalence-warnings.csv");
    for sort in ["true", "false", "abstract"] {
        let texts = probes
            .lines()
            .filter_map(|line| line.strip_prefix(sort)?.strip_prefix(','));
        let sentences = Vec::from_iter(texts.map(Sentence::from));
        estimate(
            &format!("{sort} sentences, model-labelled"),
            &embedded,
            &sentences,
        )?;
    }
    let congen = args
        .open("congen/sentences.csv")?
        .map(|record| Ok(Sentence::from(&record?)));
    let mut congen: Vec<_> = congen.collect::<Result<_>>()?;
    fastrand::Rng::with_seed(0).shuffle(&mut congen);
    congen.truncate(CORPUS_SAMPLE);
    estimate("ConGen", &embedded, &congen).map(drop)
}

/// A fifth of the kinds played no part in choosing the prompts, the layer or the method.
fn is_held_out(record: &Record) -> bool {
    Sha256::digest(&*record.get("kind").unwrap_or_default())[0] % 5 == 0
}

/// Estimates the sentences, and prints how many got each warning.
fn estimate(
    name: &str,
    estimator: &Estimator,
    sentences: &[Sentence],
) -> Result<Vec<Option<Estimate>>> {
    let estimates = Vec::from_iter(estimator.estimate(sentences)?.into_iter().map(|outcome| {
        let notes = outcome.notes.concat();
        outcome.answer.map(|answer| Estimate { answer, notes })
    }));
    let answered = || estimates.iter().flatten();
    let warned = WARNINGS.map(|words| answered().filter(|each| each.notes.contains(words)).count());
    println!(
        "{name}: {} of {} answered, mean {:.2}; {} unfamiliar, of which {WARNINGS:?} {warned:?}",
        answered().count(),
        sentences.len(),
        answered().map(|each| each.answer.prevalence).sum::<f64>() / answered().count() as f64,
        answered().filter(|each| each.answer.unfamiliar).count(),
    );
    Ok(estimates)
}

fn compare(name: &str, estimator: &Estimator, norms: &Norms) -> Result<Vec<(Prevalence, f64)>> {
    let sentences = Vec::from_iter(norms.rows.iter().map(|norm| norm.sentence.clone()));
    let estimates = estimate(name, estimator, &sentences)?
        .into_iter()
        .zip(&norms.rows);
    let pairs = Vec::from_iter(estimates.filter_map(|(own, norm)| Some((own?.answer, norm.share))));
    let (warned, familiar): (Vec<_>, Vec<_>) =
        pairs.iter().copied().partition(|pair| pair.0.unfamiliar);
    show("  all", &pairs);
    show("  with no warning", &familiar);
    show("  with a warning", &warned);
    Ok(pairs)
}

fn show(name: &str, pairs: &[(Prevalence, f64)]) {
    let scores = Agreement::of(pairs);
    println!(
        "{name}: {} rows, Spearman {:.3}, mean error {:.3}, coverage {:.3}, mean width {:.3}",
        scores.rows,
        scores.spearman.unwrap_or(f64::NAN),
        scores.mean_error,
        scores.coverage,
        scores.mean_width,
    );
}
