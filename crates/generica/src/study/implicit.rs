//! The study `implicit`: which quantifier wins for a bare generic, when the generic itself may not.

use serde_json::Map;

use super::analysis::{self, ABOUT_WINNERS, against_first, hits, levels};
use super::bootstrap::{SHARE, SIGNED};
use super::lab::{Lab, Protocol};
use super::published::PublishedSet;
use super::report::{Chart, Examples, Findings, Published, Statements, Table, Unit};
use super::strength::{self, Scored, Scoring};
use super::{Design, Result};
use crate::outcome::Refusal;
use crate::quantify::GENERIC;

const QUANTIFIED: &str = "it has a quantifier, so it is no bare generic";
const PUBLISHED_WEAK: Published = Published {
    low: 0.18,
    high: 0.23,
};
const EXAMPLES: usize = 12;

pub(super) struct Implicit;

impl Design for Implicit {
    type Observations = Vec<Scored<Scoring>>;

    fn measure(lab: &mut Lab<'_>) -> Result<Self::Observations> {
        let mut trials = strength::trials(lab, |record| match strength::label(record) {
            Some(label) if label != GENERIC => Err(Refusal::skipped(QUANTIFIED)),
            _ => Ok(GENERIC.into()),
        })?;
        // Only now are unlabelled sentences parsed, so that a sample of a million rows is quick.
        trials.retain(|trial| {
            let record = &lab.rows[trial.row];
            let is_quantified = strength::label(record).is_none()
                && strength::own_quantifier(record).is_ok_and(|own| own != GENERIC);
            if is_quantified {
                lab.leave_out(trial.row, Refusal::skipped(QUANTIFIED), Map::new());
            }
            !is_quantified
        });
        if trials.is_empty() {
            return Err(lab.nothing_usable());
        }
        strength::score_under_options(lab, trials)
    }

    fn report(run: &Protocol, rows: &Self::Observations) -> Findings {
        let bootstrap = run.bootstrap();
        let quantifiers = run.explicit_quantifiers();
        let models = levels(rows, |row| &row.model);
        let weak = quantifiers
            .iter()
            .find(|name| **name == "some")
            .or(quantifiers.last())
            .copied()
            .unwrap_or_default();
        let is_published = run.is_on(PublishedSet::ConGen) || run.is_on(PublishedSet::GenericsKb);

        let mut shares = Table::new(
            "implicit",
            "The implicit quantifiers of generics",
            ("Share of generics", Unit::Share),
            &["implicit quantifier", "model"],
        )
        .chart(Chart::Points)
        .note_if(
            is_published,
            "The published figure is the range over the paper's two data sets and all its models.",
        );
        let mut compared = Table::new(
            "models",
            "The models compared, sentence by sentence",
            ("Difference in share", Unit::Difference),
            &["implicit quantifier", "models"],
        )
        .chart(Chart::Points);
        for &name in &quantifiers {
            let implied = |model| hits(rows, model, Scored::is_as_chosen, |row| row.implies(name));
            for &model in &models {
                let published = (is_published && name == "some").then_some(PUBLISHED_WEAK);
                shares.add_beside(
                    &[name, model],
                    bootstrap.mean(&implied(model), SHARE),
                    published,
                );
            }
            for (model, first, pair) in against_first(&models) {
                compared.add(
                    &[name, &pair],
                    bootstrap.paired(&implied(model), &implied(first), SIGNED),
                );
            }
        }

        let measure = format!("the share of {weak:?}");
        let options = analysis::effect_of_options(
            run,
            rows,
            &measure,
            |row| row.implies(weak),
            |row| row.verdict.implicit.as_deref(),
        );
        let margins = rows
            .iter()
            .filter(|row| row.is_as_chosen())
            .map(|row| row.verdict.implicit_margin);
        let mut found = Statements::default();
        for &model in &models {
            say(&shares, model, weak, &mut found);
        }
        found.compare(&compared, weak, &measure);
        analysis::say_options(&options[0], &measure, &mut found);
        Findings {
            title: "Implicit quantification",
            statements: found,
            about: vec![
                format!(
                    "Each bare generic is scored under every explicit quantifier, and the winner is its implicit quantifier. One whose winner is {weak:?} is a weak generic."
                ),
                format!("{ABOUT_WINNERS} {}", analysis::near_ties(margins)),
                crate::quantify::CAVEAT.into(),
            ],
            tables: [shares, compared].into_iter().chain(options).collect(),
            examples: models
                .iter()
                .map(|model| clearest(rows, model, weak))
                .collect(),
        }
    }
}

fn say(shares: &Table, model: &str, weak: &str, found: &mut Statements) {
    let own = || shares.all_supported().filter(|([_, own], _)| *own == model);
    for ([name, _], share) in own() {
        if own().all(|([other, _], rival)| other == name || rival.high < share.low) {
            found.say(
                model,
                format!(
                    "Its commonest implicit quantifier is {name:?}, for {share} of the generics."
                ),
            );
        }
    }
    if let Some(share) = shares.supported(&[weak, model]) {
        found.say(
            model,
            format!("It takes {share} of the generics as weak: their winner is {weak:?}."),
        );
    }
}

fn clearest(rows: &[Scored<Scoring>], model: &str, weak: &str) -> Examples {
    let margin = |row: &Scored<Scoring>| row.verdict.implicit_margin.unwrap_or_default();
    let mut found: Vec<_> = rows
        .iter()
        .filter(|row| row.model == model && row.is_as_chosen() && row.implies(weak))
        .collect();
    found.sort_by(|a, b| margin(b).total_cmp(&margin(a)));
    let line = |row: &&Scored<Scoring>| {
        vec![
            row.verdict.scored_text.clone(),
            row.verdict.property.clone(),
            format!("{:.2}", margin(row)),
        ]
    };
    Examples {
        title: format!("The clearest weak generics, for {model}"),
        columns: vec!["generic", "property", "margin (nats)"],
        rows: found.iter().take(EXAMPLES).map(line).collect(),
    }
}
