//! The study `confusion`: which quantifier wins, by the one that a sentence came with.

use super::analysis::{self, ABOUT_WINNERS, OVERALL, against_first, hits, levels};
use super::bootstrap::{SHARE, SIGNED};
use super::lab::{Lab, Protocol};
use super::published::PublishedSet;
use super::report::{Chart, Findings, Table, Unit};
use super::strength::{self, Scored, Scoring};
use super::{Design, Result};

pub(super) struct Confusion;

impl Design for Confusion {
    type Observations = Vec<Scored<Scoring>>;

    fn measure(lab: &mut Lab<'_>) -> Result<Self::Observations> {
        let trials = strength::labelled(lab, |_| Ok(()))?;
        strength::score_under_options(lab, trials)
    }

    fn report(run: &Protocol, rows: &Self::Observations) -> Findings {
        let bootstrap = run.bootstrap();
        let quantifiers = run.quantifiers();
        let models = levels(rows, |row| &row.model);
        let of = |truth: &str| {
            let truth = truth.to_owned();
            move |row: &Scored<Scoring>| row.is_as_chosen() && row.came_with(&truth)
        };
        let wins = |model, truth, winner: &str| {
            hits(rows, model, of(truth), |row| row.verdict.winner == winner)
        };

        let mut confusion = Table::new("confusion", "Which quantifier wins", ("Share of the row", Unit::Share), &["model", "true quantifier", "winner"])
            .chart(Chart::Matrix)
            .note_if(run.is_on(PublishedSet::ConGen), "The paper reports that \"all\" is confused with \"most\" but not with \"some\", \"some\" with \"most\", \"most\" with both, and the generic with every quantifier.");
        let mut pattern = Table::new("pattern", "Are mistakes between neighbours?", ("Difference in share", Unit::Difference), &["contrast", "model"])
            .note("Above 0, a quantifier is mistaken more often for the next in strength than for the far one.");
        for &model in &models {
            for &truth in &quantifiers {
                for &winner in &quantifiers {
                    confusion.add(
                        &[model, truth, winner],
                        bootstrap.mean(&wins(model, truth, winner), SHARE),
                    );
                }
            }
            if ["all", "most", "some"]
                .iter()
                .all(|name| quantifiers.contains(name))
            {
                for (truth, far) in [("all", "some"), ("some", "all")] {
                    let gap = bootstrap.paired(
                        &wins(model, truth, "most"),
                        &wins(model, truth, far),
                        SIGNED,
                    );
                    pattern.add(
                        &[&format!("{truth} taken for most, less for {far}"), model],
                        gap,
                    );
                }
            }
        }

        let mut accuracy = Table::new(
            "accuracy",
            "How often the true quantifier wins",
            ("Accuracy", Unit::Share),
            &["true quantifier", "model"],
        )
        .chart(Chart::Points)
        .note(format!(
            "Guessing would give {:.0}%.",
            100.0 / quantifiers.len() as f64
        ));
        let mut compared = Table::new(
            "models",
            "The models compared, sentence by sentence",
            ("Difference in accuracy", Unit::Difference),
            &["true quantifier", "models"],
        )
        .chart(Chart::Points);
        for &truth in quantifiers.iter().chain(&[OVERALL]) {
            let right = |model| hits(rows, model, of(truth), Scored::is_right);
            for &model in &models {
                accuracy.add(&[truth, model], bootstrap.mean(&right(model), SHARE));
            }
            for (model, first, name) in against_first(&models) {
                compared.add(
                    &[truth, &name],
                    bootstrap.paired(&right(model), &right(first), SIGNED),
                );
            }
        }

        let options = analysis::effect_of_options(run, rows, "accuracy", Scored::is_right, |row| {
            Some(&row.verdict.winner)
        });
        let margins = rows
            .iter()
            .filter(|row| row.is_as_chosen())
            .map(|row| row.verdict.margin);
        Findings {
            title: "Confusion between quantifiers",
            about: vec![
                "Each sentence loses its own quantifier and is scored under every one; \"gen\" is the bare generic. Does the one that its author chose win?".into(),
                format!("{ABOUT_WINNERS} {}", analysis::near_ties(margins)),
                crate::quantify::CAVEAT.into(),
            ],
            tables: [confusion, pattern, accuracy, compared].into_iter().chain(options).collect(),
            examples: Vec::new(),
        }
    }
}
