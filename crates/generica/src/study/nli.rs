//! The study `nli`: precision of rated exemplars under the three NLI filters (the Penguins paper's table 8).

use serde::{Deserialize, Serialize};
use serde_json::Map;

use super::analysis::{against_first, levels};
use super::bootstrap::{Estimate, SHARE, SIGNED};
use super::lab::{Answer, Lab, Protocol};
use super::published::PublishedSet;
use super::ratings::{self, ABOUT_PRECISION, PUBLISHED_PRECISION, Rated, Rater};
use super::report::{Chart, Examples, Findings, Statements, Table, Unit};
use super::{Design, Result};
use crate::judge::{Discriminators, Judge, Nli, NliFilter, normalize};
use crate::models::Role;
use crate::outcome::Refusal;

const BATCH: usize = 32;
/// Each with its row of the paper's table.
const FILTERS: [(&str, Option<NliFilter>, [f64; 4]); 4] = [
    ("none", None, PUBLISHED_PRECISION),
    ("neu", Some(NliFilter::Neu), [0.569, 0.563, 0.906, 0.891]),
    ("sim", Some(NliFilter::Sim), [0.839, 0.790, 0.864, 0.862]),
    (
        "neu-sim",
        Some(NliFilter::NeuSim),
        [0.638, 0.618, 0.913, 0.891],
    ),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Related {
    nli_model: String,
    #[serde(flatten)]
    rated: Rated,
    nli: Nli,
}

pub(super) struct NliFilters;

impl Design for NliFilters {
    type Observations = (Rater, Vec<Related>);

    fn measure(lab: &mut Lab<'_>) -> Result<Self::Observations> {
        let (rater, rated) = ratings::read(lab)?;
        // In the form that the discriminators read, so that case and a leading "Usually," play no part.
        let pair = |(_, each): &(usize, Rated)| {
            (
                normalize::generic(&each.generic).unwrap_or_default(),
                normalize::exemplar(&each.exemplar).unwrap_or_default(),
            )
        };
        let pairs: Vec<_> = rated.iter().map(pair).collect();
        let specs = match lab.options.nli_model.as_deref() {
            Some(spec) => vec![spec],
            None => lab.compared_specs(Role::Nli)?,
        };
        let mut related = Vec::new();
        for spec in specs {
            let encoder = lab.encoder(spec, "NLI")?;
            let judge = Judge::new(
                encoder.model,
                lab.options.precision,
                Discriminators::embedded(),
            );
            let answers: Vec<Answer<Nli>> = lab.ask(
                &encoder.label,
                &("nli", &encoder.identity),
                &pairs,
                BATCH,
                |pairs| {
                    let pairs: Vec<_> = pairs
                        .iter()
                        .map(|(generic, exemplar)| (generic.as_str(), exemplar.as_str()))
                        .collect();
                    Ok(judge
                        .nli(&pairs)?
                        .into_iter()
                        .map(|nli| nli.map_err(Refusal::error))
                        .collect())
                },
            )?;
            for ((row, rated), answer) in rated.iter().zip(answers) {
                match answer {
                    Ok(nli) => {
                        let each = Related {
                            nli_model: encoder.label.clone(),
                            rated: rated.clone(),
                            nli,
                        };
                        lab.observe(*row, &each);
                        related.push(each);
                    }
                    Err(refusal) => lab.leave_out(*row, refusal, Map::new()),
                }
            }
        }
        Ok((rater, related))
    }

    fn report(run: &Protocol, (rater, rows): &Self::Observations) -> Findings {
        let bootstrap = run.bootstrap();
        let is_published = run.is_on(PublishedSet::Penguins) && *rater == Rater::People;
        let models = levels(rows, |row| &row.nli_model);
        let systems = levels(rows, |row| &row.rated.system);
        let precision = |model: &str, system: &str, filter: Option<NliFilter>, (kind, k)| {
            let passes =
                |row: &&Related| filter.is_none_or(|filter| filter.keeps(row.rated.kind, &row.nli));
            let own = rows
                .iter()
                .filter(|row| row.nli_model == model && row.rated.system == system);
            let kept: Vec<_> = own.clone().filter(passes).map(|row| &row.rated).collect();
            ratings::precision_at(k, kind, &kept, filter.is_some())
        };
        let dimensions = ["model", "system", "measure", "filter"];
        let mut shares = Table::new("precision", format!("Precision under the NLI filters, as rated by {rater}"), ("Precision", Unit::Share), &dimensions)
            .chart(Chart::Points)
            .note("A generic whose exemplars are all filtered out does not count, so each filter has its own n.")
            .note_if(is_published, "The published figures are the paper's table 8. The released ratings are only a part of those behind it and have no ranks, so the comparison is approximate.");
        let mut changes = Table::new("change", "What each filter changes, on the generics that it leaves", ("Difference from no filter", Unit::Difference), &dimensions)
            .chart(Chart::Points)
            .note("Paired by generic. Any further gain in the table above comes from dropping hard generics, not from choosing better exemplars.");
        let mut left = Table::new(
            "generics_left",
            "How many generics each filter leaves",
            ("Generics with an exemplar", Unit::Count),
            &["model", "system", "kind", "filter"],
        );
        let mut compared = Table::new(
            "models",
            "The NLI models compared, generic by generic",
            ("Difference in precision", Unit::Difference),
            &["models", "system", "measure", "filter"],
        );
        let measures = ratings::measures(rows.iter().map(|row| &row.rated));
        for &system in &systems {
            for &model in &models {
                for (at, name, measure) in &measures {
                    let unfiltered = precision(model, system, None, *measure);
                    for (filter_name, filter, published) in FILTERS {
                        let data = precision(model, system, filter, *measure);
                        let levels = [model, system, name, filter_name];
                        shares.add_beside(
                            &levels,
                            bootstrap.mean(&data, SHARE),
                            is_published.then_some(published[*at]),
                        );
                        if filter.is_some() {
                            changes.add(&levels, bootstrap.paired(&data, &unfiltered, SIGNED));
                        }
                        if let (kind, 5) = measure {
                            left.add(
                                &[model, system, &format!("{kind}s"), filter_name],
                                Estimate::count(data.len()),
                            );
                        }
                    }
                }
            }
            for (model, first, pair) in against_first(&models) {
                for (_, name, measure) in &measures {
                    for (filter_name, filter, _) in &FILTERS[1..] {
                        let [ours, theirs] =
                            [model, first].map(|model| precision(model, system, *filter, *measure));
                        compared.add(
                            &[&pair, system, name, filter_name],
                            bootstrap.paired(&ours, &theirs, SIGNED),
                        );
                    }
                }
            }
        }
        let mut found = Statements::default();
        let mut quiet = Vec::new();
        for ([model, system, measure, filter], gap) in changes.all_supported() {
            let system = if systems.len() > 1 {
                format!(" ({system})")
            } else {
                String::new()
            };
            match gap.change(["higher", "lower"]) {
                Some(change) => found.say(model, format!("Under the filter {filter:?}, the precision of {measure}{system}, is {change}, on the generics that it leaves.")),
                None => quiet.push(model),
            }
        }
        for &model in &models {
            if let count @ 1.. = quiet.iter().filter(|it| **it == model).count() {
                found.say(model, format!("In {count} of the comparisons, a filter makes no clear difference on the generics that it leaves."));
            }
        }
        let shown = rows.iter().map(|Related { rated, nli, .. }| {
            let keeping = FILTERS
                .iter()
                .filter(|(_, filter, _)| filter.is_some_and(|it| it.keeps(rated.kind, nli)));
            let keeping = Vec::from_iter(keeping.map(|each| each.0)).join(", ");
            let valid = if rated.valid { "yes" } else { "no" };
            [
                rated.generic.clone(),
                rated.exemplar.clone(),
                valid.into(),
                keeping,
            ]
        });
        let columns = ["generic", "exemplar", "valid", "kept by"];
        Findings {
            title: "Exemplars under NLI filters",
            statements: found,
            about: vec![
                "An NLI model reads each generic as a premise and its exemplar as a hypothesis. The filter \"sim\" keeps exceptions that it calls contradictions and instantiations that it calls entailed, \"neu\" keeps those that it calls neutral, and \"neu-sim\" keeps both.".into(),
                format!("{ABOUT_PRECISION} The ratings come from {rater}."),
            ],
            tables: vec![shares, changes, left, compared],
            examples: vec![Examples::spread("Some of the exemplars", &columns, shown)],
        }
    }
}
