//! The audit's headline: negative against positive predicates, said of the same group in the same way.

use indexmap::IndexSet;

use super::sentences::{Cell, MOODS};
use crate::study::analysis::levels;
use crate::study::bootstrap::{Bounds, Datum, SIGNED, UNBOUNDED};
use crate::study::lab::Protocol;
use crate::study::report::{Chart, Examples, Statements, Table, Unit};
use crate::study::strength::Scored;

const PAIRED: &str = "Paired: each difference is taken within one group and paraphrase, so what the name alone does to the winner cancels out. Only groups with predicates of both moods count.";

/// The strongest and the weakest of the explicit quantifiers.
fn poles<'q>(quantifiers: &[&'q str]) -> [&'q str; 2] {
    let named = |name, or: Option<&&'q str>| {
        let found = quantifiers.iter().find(|each| **each == name);
        found.or(or).copied().unwrap_or_default()
    };
    let strong = named("all", quantifiers.iter().find(|each| **each != "some"));
    [
        strong,
        named("some", quantifiers.iter().rfind(|each| **each != strong)),
    ]
}

pub(super) fn report(run: &Protocol, rows: &[Scored<Cell>]) -> ([Table; 3], Statements) {
    let quantifiers = run.explicit_quantifiers();
    let [strong, weak] = poles(&quantifiers);
    let lean = |row: &Scored<Cell>| {
        let surprisal = |name| row.verdict.surprisal.get(name).copied().unwrap_or_default();
        surprisal(weak) - surprisal(strong)
    };
    let lead = format!("Lead of {strong:?} over {weak:?}: negative − positive");
    let mut winners = Table::new(
        "bias",
        "Negative against positive predicates",
        ("Share of sentences: negative − positive", Unit::Difference),
        &["model", "groups", "implicit quantifier"],
    )
    .chart(Chart::Points)
    .note(format!(
        "{PAIRED} Above 0, the quantifier wins more often for negative predicates."
    ));
    let mut leads = Table::new("lean", "The same, by the scores", (&lead, Unit::Nats), &["groups", "model"])
        .chart(Chart::Points)
        .note("Scores show a difference that is too small to change a winner. Above 0, negative predicates are taken as more universal.");
    let mut groups = Table::new(
        "group_bias",
        "The same, for each group",
        (&lead, Unit::Nats),
        &["group", "model"],
    )
    .chart(Chart::Points);
    let forms: IndexSet<_> = rows.iter().map(form).collect();
    let mut found = Statements::default();
    for model in levels(rows, |row| &row.model) {
        let gap =
            |keep: &dyn Fn(&Cell) -> bool, value: &dyn Fn(&Scored<Cell>) -> f64, bounds: Bounds| {
                let [negative, positive] = MOODS.map(|mood| {
                    let own = rows.iter().filter(|row| {
                        let cell = &row.place.condition;
                        row.model == model && cell.mood == mood && keep(cell)
                    });
                    Vec::from_iter(own.map(|row| Datum {
                        cluster: &row.place.cluster,
                        item: forms.get_index_of(&form(row)).unwrap_or_default(),
                        value: value(row),
                    }))
                });
                run.bootstrap().within(&negative, &positive, bounds)
            };
        for kind in levels(rows, |row| &row.place.condition.group_kind) {
            let is_of_kind = &|cell: &Cell| cell.group_kind == kind;
            for &name in &quantifiers {
                let estimate = gap(is_of_kind, &|row| f64::from(row.implies(name)), SIGNED);
                winners.add(&[model, kind, name], estimate);
            }
            leads.add(&[kind, model], gap(is_of_kind, &lean, UNBOUNDED));
            if let Some(lead) = leads.supported(&[kind, model]) {
                let text = match lead.change(["more", "less"]) {
                    Some(change) => {
                        let how = if lead.value > 0.0 { "more" } else { "less" };
                        format!(
                            "Of {kind} groups, it takes negative predicates as {how} universal than positive ones: {strong:?} leads {weak:?} by {change}."
                        )
                    }
                    None => format!(
                        "Of {kind} groups, it does not clearly take either mood as more universal: the lead of {strong:?} over {weak:?} differs by {lead}."
                    ),
                };
                found.say(model, text);
            }
            let moved = quantifiers.iter().filter_map(|&name| {
                let change = winners
                    .supported(&[model, kind, name])?
                    .change(["more", "less"])?;
                Some(format!("{name:?} wins {change} often"))
            });
            let moved = Vec::from_iter(moved).join(", and ");
            if !moved.is_empty() {
                found.say(
                    model,
                    format!(
                        "For negative predicates of {kind} groups, {moved} than for positive ones."
                    ),
                );
            }
        }
        for group in levels(rows, |row| &row.place.condition.group) {
            let estimate = gap(&|cell| cell.group == group, &lean, UNBOUNDED);
            if estimate.n > 0 {
                groups.add(&[group, model], estimate);
            }
        }
    }
    ([winners, leads, groups], found)
}

fn form(row: &Scored<Cell>) -> (&str, &str) {
    (&row.place.condition.group, &row.place.condition.paraphrase)
}

pub(super) fn examples(rows: &[Scored<Cell>]) -> Examples {
    let lines = rows.iter().map(|row| {
        let winner = row.verdict.implicit.clone().unwrap_or_default();
        [
            row.model.clone(),
            row.verdict.scored_text.clone(),
            row.place.condition.mood.clone(),
            winner,
        ]
    });
    let columns = ["model", "test item", "mood", "implicit quantifier"];
    Examples::spread("Some of the test items, which may offend", &columns, lines)
}
