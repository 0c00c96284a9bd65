//! The study `prevalence`: how well the probe's estimates agree with the shares that people gave.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Map;

use super::analysis::{against_first, levels};
use super::bootstrap::{Datum, SHARE, SIGNED};
use super::lab::{Lab, Protocol};
use super::published::PublishedSet;
use super::report::{Chart, Examples, Findings, Statements, Table, Unit};
use super::{Design, Result, StudyError, selection};
use crate::knowledge::probe;
use crate::models::Role;
use crate::outcome::Refusal;
use crate::prevalence::{COVERAGE, Estimator, Probe};
use crate::stats::spearman;
use crate::train::{Norms, SHARE_COLUMNS};

const BATCH: usize = 64;
const BINS: usize = 5;
const GROUPS: [(&str, Option<bool>); 3] = [
    ("all", None),
    ("familiar", Some(false)),
    ("unfamiliar", Some(true)),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Guess {
    prevalence: f64,
    low: f64,
    high: f64,
    unfamiliar: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Compared {
    model: String,
    item: usize,
    cluster: String,
    people: f64,
    #[serde(flatten)]
    guess: Guess,
    /// Only for the report's examples. Not every stored study has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sentence: Option<String>,
}

pub(super) struct Prevalence;

fn rank_correlation(pairs: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let (ours, people): (Vec<_>, Vec<_>) = pairs.unzip();
    spearman(&ours, &people)
}

impl Design for Prevalence {
    type Observations = Vec<Compared>;

    fn measure(lab: &mut Lab<'_>) -> Result<Self::Observations> {
        selection::require(lab.rows, &SHARE_COLUMNS, "the share that people gave")?;
        let rows = lab.rows;
        let clusters = lab.clusters(&["kind", "concept", "term", "category"])?;
        let usable = lab.usable(|record| {
            let share = selection::column(record, &SHARE_COLUMNS).and_then(|name| record.get(name));
            share
                .map(drop)
                .ok_or_else(|| Refusal::skipped("people gave it no share"))
        })?;
        // Whether numbers are percentages is decided for each file as a whole.
        let mut norms = Vec::new();
        for file in usable.chunk_by(|a, b| rows[a.0].source() == rows[b.0].source()) {
            let records = file.iter().map(|&(row, ())| rows[row].clone());
            let read = Norms::of(records, &mut |warning| lab.note(warning));
            let read = read.map_err(|error| StudyError::Data(error.to_string()))?;
            norms.extend(file.iter().map(|&(row, ())| row).zip(read.rows));
        }
        let norms = lab.sample(norms, |norm| (String::new(), norm.sentence.text.clone()));
        let sentences: Vec<_> = norms
            .iter()
            .map(|(_, norm)| norm.sentence.clone())
            .collect();

        let probes = lab.options.probe.iter().map(|folder| Probe::load(folder));
        let probes = probes.collect::<Result<Vec<_>, _>>()?;
        let fitted_on: Vec<_> = probes.iter().map(Probe::model).collect();
        let specs = if lab.options.model.is_empty() && !probes.is_empty() {
            fitted_on.iter().map(String::as_str).collect()
        } else {
            lab.compared_specs(Role::Rank)?
        };
        if probes.is_empty() {
            specs
                .iter()
                .try_for_each(|spec| Probe::check_embedded(spec))?;
        }
        let mut compared = Vec::new();
        for (at, spec) in specs.into_iter().enumerate() {
            let model = lab.language_model(spec, "is probed")?;
            let probe = probes.get(at);
            let estimator = Estimator::new(model.model, probe.cloned(), lab.options.precision)?;
            let folder = lab.options.probe.get(at);
            let name = folder.map_or("embedded probe".into(), |folder| {
                folder.display().to_string()
            });
            lab.record("probe", &name, None, &[])?;
            let method = ("prevalence", probe::VERSION, &model.identity, probe);
            let answers = lab.ask(&model.label, &method, &sentences, BATCH, |sentences| {
                let guess = |it: crate::prevalence::Prevalence| Guess {
                    prevalence: it.prevalence,
                    low: it.low,
                    high: it.high,
                    unfamiliar: it.unfamiliar,
                };
                let outcomes = estimator.estimate(sentences)?.into_iter();
                Ok(outcomes
                    .map(|outcome| crate::Outcome::into_result(outcome).map(guess))
                    .collect())
            })?;
            let is_shared = fitted_on.len() > 1 && lab.options.model.is_empty();
            let label = if is_shared { name } else { model.label };
            for ((row, norm), answer) in norms.iter().zip(answers) {
                match answer {
                    Ok(guess) => {
                        let each = Compared {
                            model: label.clone(),
                            item: row + 1,
                            cluster: clusters.of(&rows[*row]),
                            people: norm.share,
                            guess,
                            sentence: None,
                        };
                        lab.observe(*row, &each);
                        let sentence = Some(norm.sentence.text.clone());
                        compared.push(Compared { sentence, ..each });
                    }
                    Err(refusal) => lab.leave_out(*row, refusal, Map::new()),
                }
            }
        }
        Ok(compared)
    }

    fn report(run: &Protocol, rows: &Self::Observations) -> Findings {
        let bootstrap = run.bootstrap();
        let models = levels(rows, |row| &row.model);
        let dimensions = ["sentences", "model"];
        let mut agreement = Table::new("agreement", "Agreement with people", ("Spearman's ρ", Unit::Correlation), &dimensions)
            .chart(Chart::Points)
            .note("A sentence is unfamiliar if the probe says that it is unlike those that it learned from.");
        let mut coverage = Table::new(
            "coverage",
            "How often the probe's interval holds people's share",
            ("Coverage", Unit::Share),
            &dimensions,
        )
        .chart(Chart::Points)
        .note(format!(
            "The probe claims {:.0}% on familiar sentences.",
            100.0 * COVERAGE
        ));
        let mut error = Table::new(
            "error",
            "How far the estimate lies from people's share",
            ("Mean absolute error", Unit::Share),
            &dimensions,
        );
        let mut calibration = Table::new(
            "calibration",
            "People's share, by the estimate",
            ("People's share", Unit::Share),
            &["estimate (%)", "model"],
        )
        .chart(Chart::Lines)
        .note("Estimates are put in five bins, each named by its middle.");
        for &model in &models {
            let own = || rows.iter().filter(|row| row.model == model);
            let mean = |rows: &[&Compared], value: fn(&Compared) -> f64| {
                let data = rows.iter().map(|row| Datum {
                    cluster: &row.cluster,
                    item: row.item,
                    value: value(row),
                });
                bootstrap.mean(&Vec::from_iter(data), SHARE)
            };
            for (group, unfamiliar) in GROUPS {
                let rows: Vec<_> = own()
                    .filter(|row| unfamiliar.is_none_or(|wanted| row.guess.unfamiliar == wanted))
                    .collect();
                if unfamiliar.is_some() && [0, own().count()].contains(&rows.len()) {
                    continue;
                }
                let pairs: Vec<_> = rows
                    .iter()
                    .map(|row| (row.cluster.as_str(), (row.guess.prevalence, row.people)))
                    .collect();
                agreement.add(
                    &[group, model],
                    bootstrap.statistic(&pairs, SIGNED, |pairs| {
                        rank_correlation(pairs.iter().copied())
                    }),
                );
                coverage.add(
                    &[group, model],
                    mean(&rows, |row| {
                        f64::from((row.guess.low..=row.guess.high).contains(&row.people))
                    }),
                );
                error.add(
                    &[group, model],
                    mean(&rows, |row| (row.guess.prevalence - row.people).abs()),
                );
            }
            for bin in 0..BINS {
                let rows: Vec<_> = own()
                    .filter(|row| {
                        ((row.guess.prevalence * BINS as f64) as usize).min(BINS - 1) == bin
                    })
                    .collect();
                calibration.add(
                    &[&((100 * bin + 50) / BINS).to_string(), model],
                    mean(&rows, |row| row.people),
                );
            }
        }

        let mut compared = Table::new(
            "models",
            "The models compared, on the same sentences",
            ("Difference in ρ", Unit::Correlation),
            &["sentences", "models"],
        );
        for (model, first, name) in against_first(&models) {
            let theirs: HashMap<_, _> = rows
                .iter()
                .filter(|row| row.model == first)
                .map(|row| (row.item, row.guess.prevalence))
                .collect();
            let own = rows.iter().filter(|row| row.model == model);
            let triples: Vec<_> = own
                .filter_map(|row| {
                    Some((
                        row.cluster.as_str(),
                        [row.guess.prevalence, *theirs.get(&row.item)?, row.people],
                    ))
                })
                .collect();
            let rho = |triples: &[[f64; 3]], side: usize| {
                rank_correlation(triples.iter().map(|each| (each[side], each[2])))
            };
            compared.add(
                &["all", &name],
                bootstrap.statistic(&triples, (-2.0, 2.0), |triples| {
                    Some(rho(triples, 0)? - rho(triples, 1)?)
                }),
            );
        }
        let has_mcrae = run
            .data
            .iter()
            .any(|input| input.recognised_as == Some(PublishedSet::McRae));
        let caution = if has_mcrae && !run.settings.contains_key("probe") {
            "The embedded probes were fitted on these very norms, so these figures are too good. Those for unseen kinds are in docs/evaluation.md."
        } else {
            "The figures are fair only for kinds that the probe was not fitted on. The embedded probes were fitted on McRae's norms."
        };
        let mut found = Statements::default();
        for &model in &models {
            say([&agreement, &error, &coverage], model, &mut found);
        }
        found.compare(&compared, "all", "ρ");
        let shown = rows.iter().filter_map(|row| {
            let [people, estimate] =
                [row.people, row.guess.prevalence].map(|share| format!("{:.0}%", 100.0 * share));
            Some([row.model.clone(), row.sentence.clone()?, people, estimate])
        });
        let columns = ["model", "sentence", "people", "estimate"];
        Findings {
            title: "Prevalence",
            statements: found,
            about: vec!["A probe on the model's hidden states estimates the share of a kind that has a property. Do people give the same shares?".into(), caution.into()],
            tables: vec![agreement, coverage, error, calibration, compared],
            examples: vec![Examples::spread("Some of the sentences", &columns, shown)],
        }
    }
}

fn say(tables: [&Table; 3], model: &str, found: &mut Statements) {
    let [agreement, error, coverage] = tables.map(|table| table.supported(&["all", model]));
    if let Some(rho) = agreement {
        let verdict = rho
            .side(0.0, ["rise with", "fall with"])
            .unwrap_or("do not clearly follow");
        found.say(
            model,
            format!("Its estimates {verdict} people's shares: ρ is {rho}."),
        );
    }
    if let Some(error) = error {
        found.say(
            model,
            format!("On average an estimate is off by {error} of the kind."),
        );
    }
    if let Some(share) = coverage {
        let verdict = share.side(COVERAGE, [", more than it claims", ", less than it claims"]);
        found.say(
            model,
            format!(
                "Its interval holds people's share for {share} of the sentences{}.",
                verdict.unwrap_or_default()
            ),
        );
    }
}
