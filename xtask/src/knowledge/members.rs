//! Members' verdicts against Leuven's raters, on the rows where all four said no, or all four yes.

use std::collections::BTreeMap;

use anyhow::Result;
use generica::Sentence;
use generica::models::Precision;
use generica::prevalence::{Estimator, Verdict};
use generica::records::Record;

use super::ratings::{DEVELOPMENT_CATEGORIES, Learned, Ratings, cell, share};

/// The share from which a member is best called true on the development categories.
const BEST_SHARE: f64 = 0.4;
const RULES: [&str; 4] = [
    "every member inherits",
    "each alone, by its verdict",
    "each alone, by its share",
    "members",
];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    probe: super::Args,
    /// How many generics to draw (default: all)
    #[arg(long)]
    generics: Option<usize>,
    /// Use three other categories, and a probe that saw none of the six, to tune on
    #[arg(long)]
    dev: bool,
}

/// What the raters and each of [`RULES`] say of one member.
struct Rated {
    category: String,
    is_true: bool,
    /// Whether the raters give most members of its category the property.
    is_usual: bool,
    verdicts: [Option<Verdict>; RULES.len()],
}

pub fn run(args: &Args) -> Result<()> {
    let leuven = Ratings::read(&args.probe.data)?.leuven;
    let (learned, mut records) = match args.dev {
        true => (Learned::AllButDevelopment, leuven.training),
        false => (Learned::AllButHeldOut, leuven.held_out),
    };
    records.retain(|it| !args.dev || DEVELOPMENT_CATEGORIES.contains(&&*cell(it, "category")));
    let mut generics = BTreeMap::<_, Vec<_>>::new();
    for record in records {
        let rows = generics.entry(cell(&record, "generic")).or_default();
        rows.push((share(&record)?, record));
    }
    let mut generics = Vec::from_iter(generics);
    fastrand::Rng::with_seed(0).shuffle(&mut generics);
    generics.truncate(args.generics.unwrap_or(usize::MAX));

    let probe = args.probe.twin(learned)?;
    let estimator = Estimator::new(args.probe.model()?, Some(probe), Precision::Int8)?;
    let mut rated = Vec::new();
    for (done, (generic, rows)) in generics.iter().enumerate() {
        eprint!("\r{done} of {} generics", generics.len());
        rated.extend(rate(&estimator, generic, rows)?);
    }
    report("\nAll", rated.iter());
    report(
        "Under a generic that most members have",
        rated.iter().filter(|it| it.is_usual),
    );
    for category in std::collections::BTreeSet::from_iter(rated.iter().map(|it| &it.category)) {
        report(category, rated.iter().filter(|it| it.category == *category));
    }
    Ok(())
}

fn rate(estimator: &Estimator, generic: &str, rows: &[(f64, Record)]) -> Result<Vec<Rated>> {
    let is_usual = 2 * rows.iter().filter(|(votes, _)| *votes > 0.5).count() > rows.len();
    let rows: Vec<_> = rows
        .iter()
        .filter(|(votes, _)| votes.fract() == 0.0)
        .collect();
    let mut sentence = Sentence::from(generic);
    sentence.members = rows.iter().map(|(_, row)| cell(row, "kind")).collect();
    let answer = estimator.assess(&[sentence])?.remove(0).answer;
    let members = answer.as_ref().and_then(|it| it.members.as_ref());
    let texts: Vec<_> = rows.iter().map(|(_, row)| row.text().into()).collect();
    let alone = estimator.judge_unguarded(&texts)?;
    let by_share = |share| {
        if share >= BEST_SHARE {
            Verdict::Holds
        } else {
            Verdict::Fails
        }
    };
    let rate = |(place, (votes, row)): (usize, &&(f64, Record))| Rated {
        category: cell(row, "category"),
        is_true: *votes == 1.0,
        is_usual,
        verdicts: [
            answer.as_ref().map(|it| it.ruling.verdict),
            alone[place].as_ref().map(|it| it.ruling.verdict),
            (alone[place].as_ref()).and_then(|it| Some(by_share(it.prevalence?.prevalence))),
            members.and_then(|it| it.members[place].verdict),
        ],
    };
    Ok(rows.iter().enumerate().map(rate).collect())
}

fn report<'a>(name: &str, rows: impl Iterator<Item = &'a Rated>) {
    let (yes, no): (Vec<_>, Vec<_>) = rows.partition(|it| it.is_true);
    println!(
        "{name}: {} rows with four votes, {} with none",
        yes.len(),
        no.len()
    );
    for (rule, name) in RULES.iter().enumerate() {
        let count = |rows: &[&Rated], verdict| {
            rows.iter()
                .filter(|it| it.verdicts[rule] == verdict)
                .count() as f64
        };
        let held = count(&yes, Some(Verdict::Holds)) / yes.len() as f64;
        let failed = count(&no, Some(Verdict::Fails)) / no.len() as f64;
        let overall =
            |verdict| (count(&yes, verdict) + count(&no, verdict)) / (yes.len() + no.len()) as f64;
        println!(
            "  {name}: balanced accuracy {:.3} ({held:.3}, {failed:.3}); unsure {:.3}, refused {:.3}",
            (held + failed) / 2.0,
            overall(Some(Verdict::Unsure)),
            overall(None),
        );
    }
}
