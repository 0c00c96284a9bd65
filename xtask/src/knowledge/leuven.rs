//! Exemplars and `judge` against Leuven's raters: under a generic that most members have, one with no
//! votes is an exception, and one with all four an instantiation.

use std::collections::BTreeMap;

use anyhow::Result;
use generica::Recipe;
use generica::exemplars::{ExemplarModels, ExemplarOptions, Exemplifier, Template};
use generica::generic::{Generic, Polarity};
use generica::judge::Task;
use generica::models::{Models, Precision, Role};
use generica_english::inflect;

use super::measure;
use super::ratings::{Ratings, cell, share};

/// Of each generic, for `judge`.
const JUDGED: usize = 2;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    probe: super::Args,
    /// How many generics to draw, of those that most members have and some lack
    #[arg(long, default_value_t = 30)]
    generics: usize,
    /// Use the training categories, to tune on
    #[arg(long)]
    dev: bool,
}

struct Member {
    name: String,
    sentence: String,
    /// The share of the raters who said that it has the property.
    votes: f64,
}

fn plain(name: &str) -> String {
    inflect::singular(&name.to_lowercase()).replace([' ', '-'], "")
}

pub fn run(args: &Args) -> Result<()> {
    let leuven = Ratings::read(&args.probe.data)?.leuven;
    let mut members = BTreeMap::<String, Vec<Member>>::new();
    for record in if args.dev {
        &leuven.training
    } else {
        &leuven.held_out
    } {
        members
            .entry(cell(record, "generic"))
            .or_default()
            .push(Member {
                name: plain(&cell(record, "kind")),
                sentence: record.text().into(),
                votes: share(record)?,
            });
    }
    let mut generics = Vec::from_iter(members);
    generics.retain(|(_, members)| {
        2 * members.iter().filter(|it| it.votes > 0.5).count() > members.len()
            && members.iter().any(|it| it.votes == 0.0)
    });
    fastrand::Rng::with_seed(0).shuffle(&mut generics);
    generics.truncate(args.generics);

    let rank = args.probe.model()?;
    let mut options = ExemplarOptions::default();
    let score = Models::new(None)?.language_model(Role::Score.default_model(false), &mut drop)?;
    let mut models = ExemplarModels::new(score, rank.clone());
    let probe = args.probe.held_out_probe()?;
    models.probe = Some(probe.clone());
    (options.templates, options.top) = (vec![Template::T4, Template::T5], 10.try_into()?);
    let mut exemplifier = Exemplifier::new(&models, &options, Recipe::Default, Precision::Int8)?;
    let mut agreed = 0;
    let mut rated = 0;
    let mut found = 0;
    let mut exceptions = 0;
    let mut pairs = Vec::new();
    for (generic, members) in &generics {
        let shown = exemplifier.exemplify(&generic.as_str().into(), &mut |_| {})?;
        let shown = shown.answer.unwrap_or_default();
        if args.dev {
            let lacking: Vec<_> = members
                .iter()
                .filter(|it| it.votes == 0.0)
                .map(|it| &it.name)
                .collect();
            let names: Vec<_> = shown.exceptions.iter().flat_map(|it| &it.subtype).collect();
            println!("{generic}\n  people {lacking:?}\n  shown {names:?}");
        }
        for exemplar in shown.exceptions.iter().chain(&shown.instantiations) {
            let name = exemplar.subtype.as_deref().map(plain);
            let member = members.iter().find(|it| Some(&it.name) == name.as_ref());
            // Two votes of four say nothing.
            if let Some(member) = member.filter(|member| member.votes != 0.5) {
                let is_exception = exemplar.template.is_exception();
                rated += 1;
                agreed += usize::from(is_exception == (member.votes < 0.5));
                found += usize::from(is_exception && member.votes == 0.0);
            }
        }
        exceptions += members.iter().filter(|it| it.votes == 0.0).count();
        for votes in [0.0, 1.0] {
            for member in members.iter().filter(|it| it.votes == votes).take(JUDGED) {
                if let Ok(frame) = Generic::parse(&member.sentence).and_then(|it| it.frame()) {
                    let denial = frame.sentence(frame.kind(), Polarity::Opposite, None);
                    pairs.push((generic.clone(), denial, votes == 0.0));
                }
            }
        }
    }
    println!(
        "{} generics: {agreed} of {rated} rated exemplars agree; {found} of {exceptions} exceptions found",
        generics.len()
    );
    measure::judge(rank, &probe, Task::Exception, &pairs)
}
