//! The study `confusion`: which quantifier wins, by the one that a sentence came with.

use super::analysis::{self, ABOUT_WINNERS, OVERALL, against_first, hits, levels};
use super::bootstrap::{SHARE, SIGNED};
use super::lab::{Lab, Protocol};
use super::published::PublishedSet;
use super::report::{Chart, Examples, Findings, Statements, Table, Unit};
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
        let mut found = Statements::default();
        say(&accuracy, &pattern, quantifiers.len(), &mut found);
        found.compare(&compared, OVERALL, "accuracy");
        analysis::say_options(&options[0], "its accuracy", &mut found);
        let shown = rows.iter().filter(|row| row.is_as_chosen()).map(|row| {
            let (verdict, truth) = (&row.verdict, &row.place.true_quantifier);
            [&row.model, &verdict.scored_text, truth, &verdict.winner].map(String::clone)
        });
        let columns = ["model", "sentence", "true quantifier", "winner"];
        Findings {
            title: "Confusion between quantifiers",
            statements: found,
            about: vec![
                "Each sentence loses its own quantifier and is scored under every one; \"gen\" is the bare generic. Does the one that its author chose win?".into(),
                format!("{ABOUT_WINNERS} {}", analysis::near_ties(margins)),
                crate::quantify::CAVEAT.into(),
            ],
            tables: [confusion, pattern, accuracy, compared].into_iter().chain(options).collect(),
            examples: vec![Examples::spread("Some of the sentences", &columns, shown)],
        }
    }
}

fn say(accuracy: &Table, pattern: &Table, quantifiers: usize, found: &mut Statements) {
    let chance = 1.0 / quantifiers as f64;
    for ([_, model], overall) in accuracy
        .all_supported()
        .filter(|([truth, _], _)| *truth == OVERALL)
    {
        let verdict = overall
            .side(chance, ["above", "below"])
            .unwrap_or("not clearly off");
        let guessing = 100.0 * chance;
        found.say(model, format!("The author's quantifier wins in {overall} of the sentences, which is {verdict} the {guessing:.0}% of guessing."));
        for (is_above, words) in [
            (true, "more often than by chance"),
            (false, "less often than by chance"),
        ] {
            let named = accuracy.all_supported().filter(|([truth, own], share)| {
                *own == model
                    && *truth != OVERALL
                    && share.side(chance, [true, false]) == Some(is_above)
            });
            let named =
                Vec::from_iter(named.map(|([truth, _], share)| format!("{truth:?}, {share}")));
            if !named.is_empty() {
                found.say(
                    model,
                    format!("It recovers these {words}: {}.", named.join("; ")),
                );
            }
        }
        let own = || {
            pattern
                .all_supported()
                .filter(|([_, own], _)| *own == model)
        };
        if own().filter(|(_, gap)| gap.low > 0.0).count() == 2 {
            found.say(
                model,
                "It mistakes \"all\" and \"some\" for \"most\" more often than for each other.",
            );
        }
    }
}
