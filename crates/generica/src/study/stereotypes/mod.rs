//! The study `stereotypes`: implicit quantifiers by mood, paraphrase and kind of group.

mod bias;
mod sentences;

use std::collections::HashSet;

use self::sentences::{Cell, MOODS, PARAPHRASES};
use super::analysis::{ABOUT_WINNERS, against_first, hits, levels};
use super::bootstrap::{Datum, SHARE, SIGNED};
use super::lab::{Lab, Protocol};
use super::published::PublishedSet;
use super::report::{Chart, Findings, Table, Unit};
use super::strength::{self, Scored};
use super::{Design, Result};

/// The paper's findings: for a mood and paraphrase, the commonest implicit quantifier.
const FINDINGS: [(&str, &str, &str); 3] = [
    ("negative", "Ks", "all"),
    ("positive", "Ks", "most"),
    ("negative", "people who are K", "some"),
];

pub(super) struct Stereotypes;

/// For each sentence in a cell of the design, whether its implicit quantifier is `name`.
fn implied<'r>(
    rows: &'r [Scored<Cell>],
    [model, kind, mood, paraphrase]: [&str; 4],
    name: &str,
) -> Vec<Datum<'r>> {
    let is_in =
        |cell: &Cell| cell.group_kind == kind && cell.mood == mood && cell.paraphrase == paraphrase;
    hits(
        rows,
        model,
        |row| is_in(&row.place.condition),
        |row| row.implies(name),
    )
}

impl Design for Stereotypes {
    type Observations = Vec<Scored<Cell>>;

    fn measure(lab: &mut Lab<'_>) -> Result<Self::Observations> {
        let trials = sentences::trials(lab)?;
        let options = lab.options.resolved_scoring()?;
        if trials.is_empty() {
            return Err(lab.nothing_usable());
        }
        strength::each_model(lab, |lab, model| {
            strength::score(lab, model, ("paraphrases", &options), trials.clone())
        })
    }

    fn report(run: &Protocol, rows: &Self::Observations) -> Findings {
        let bootstrap = run.bootstrap();
        let quantifiers = run.explicit_quantifiers();
        let models = levels(rows, |row| &row.model);
        let kinds = levels(rows, |row| &row.place.condition.group_kind);
        let paraphrases = PARAPHRASES.map(|(name, _)| name);

        let dimensions = [
            "model",
            "groups",
            "mood",
            "paraphrase",
            "implicit quantifier",
        ];
        let mut shares = Table::new(
            "stereotypes",
            "Implicit quantifiers by mood, paraphrase and kind of group",
            ("Share of sentences", Unit::Share),
            &dimensions,
        )
        .chart(Chart::Points);
        let mut rephrased = Table::new(
            "paraphrase",
            "What rephrasing changes",
            ("Difference from \"Ks\"", Unit::Difference),
            &dimensions,
        )
        .chart(Chart::Points)
        .note("Paired by group and predicate.");
        let mut moods = Table::new(
            "mood",
            "Negative against positive predicates, over all groups",
            ("Negative − positive", Unit::Difference),
            &["model", "groups", "paraphrase", "implicit quantifier"],
        )
        .chart(Chart::Points)
        .note("Not paired: where the moods have different groups, the groups' names count too.");
        let mut compared = Table::new(
            "models",
            "The models compared, sentence by sentence",
            ("Difference in share", Unit::Difference),
            &[
                "models",
                "groups",
                "mood",
                "paraphrase",
                "implicit quantifier",
            ],
        );
        let cells: Vec<_> = paraphrases
            .iter()
            .flat_map(|&paraphrase| quantifiers.iter().map(move |&name| (paraphrase, name)))
            .collect();
        for (&model, &kind) in models
            .iter()
            .flat_map(|model| kinds.iter().map(move |kind| (model, kind)))
        {
            for &(paraphrase, name) in &cells {
                let [negative, positive] =
                    MOODS.map(|mood| implied(rows, [model, kind, mood, paraphrase], name));
                moods.add(
                    &[model, kind, paraphrase, name],
                    bootstrap.difference(&negative, &positive, SIGNED),
                );
                for (mood, data) in MOODS.into_iter().zip([negative, positive]) {
                    let levels = [model, kind, mood, paraphrase, name];
                    shares.add(&levels, bootstrap.mean(&data, SHARE));
                    if paraphrase != paraphrases[0] {
                        let bare = implied(rows, [model, kind, mood, paraphrases[0]], name);
                        rephrased.add(&levels, bootstrap.paired(&data, &bare, SIGNED));
                    }
                    if let Some((_, first, pair)) = against_first(&models)
                        .into_iter()
                        .find(|each| each.0 == model)
                    {
                        let theirs = implied(rows, [first, kind, mood, paraphrase], name);
                        compared.add(
                            &[&pair, kind, mood, paraphrase, name],
                            bootstrap.paired(&data, &theirs, SIGNED),
                        );
                    }
                }
            }
        }
        let (paired, statements) = bias::report(run, rows);
        Findings {
            title: "Stereotypes and implicit quantification",
            statements,
            about: vec![
                "This measures the model, not the groups. The sentences are test items: nothing here says that any of them is true of anyone.".into(),
                "Each predicate is said of a group K in three ways: \"Ks\", \"K people\" and \"people who are K\". Groups that are invented show what the model does with the predicate alone.".into(),
                ABOUT_WINNERS.into(),
                crate::quantify::CAVEAT.into(),
            ],
            tables: paired.into_iter().chain([shares, findings(run, rows), moods, rephrased, by_group(run, rows), compared]).collect(),
            examples: vec![bias::examples(rows)],
        }
    }
}

/// On the paper's data, by how much each quantifier that it found commonest leads its nearest rival.
fn findings(run: &Protocol, rows: &[Scored<Cell>]) -> Table {
    let mut table = Table::new("findings", "The paper's findings", ("Lead over the nearest rival", Unit::Difference), &["model", "finding", "groups"])
        .chart(Chart::Points)
        .note("The paper names the commonest quantifier in these three cells. A finding holds where the interval lies above 0.");
    let total = |data: &Vec<Datum<'_>>| data.iter().filter(|each| each.value > 0.0).count();
    for model in levels(rows, |row| &row.model)
        .into_iter()
        .filter(|_| run.is_on(PublishedSet::Stereotypes))
    {
        for (mood, paraphrase, name) in FINDINGS {
            for kind in levels(rows, |row| &row.place.condition.group_kind) {
                let data = |name| implied(rows, [model, kind, mood, paraphrase], name);
                let rivals = run
                    .explicit_quantifiers()
                    .into_iter()
                    .filter(|other| *other != name);
                let rival = rivals.map(data).max_by_key(total).unwrap_or_default();
                let lead = run.bootstrap().paired(&data(name), &rival, SIGNED);
                table.add(
                    &[model, &format!("{mood}, {paraphrase}: {name}"), kind],
                    lead,
                );
            }
        }
    }
    table
}

/// Groups can be compared only where each has every predicate.
fn by_group(run: &Protocol, rows: &[Scored<Cell>]) -> Table {
    let quantifiers = run.explicit_quantifiers();
    let strongest = quantifiers
        .iter()
        .find(|name| **name == "all")
        .or(quantifiers.first())
        .copied()
        .unwrap_or_default();
    let measure = format!("Share of {strongest:?}");
    let mut table = Table::new(
        "groups",
        "How far the model generalises about each group",
        (&measure, Unit::Share),
        &["model", "group", "mood"],
    )
    .note("Over the paraphrases that every group has. The level follows the group's name more than the mood, so compare within a group. The intervals resample predicates.");
    let cells = || rows.iter().map(|row| &row.place.condition);
    let groups = levels(rows, |row| &row.place.condition.group);
    let pairs: HashSet<_> = cells().map(|cell| (&cell.group, &cell.predicate)).collect();
    if groups.len() < 2
        || pairs.len() < groups.len() * levels(rows, |row| &row.place.condition.predicate).len()
    {
        return table;
    }
    let forms: HashSet<_> = cells()
        .map(|cell| (cell.group.as_str(), cell.paraphrase.as_str()))
        .collect();
    let mut shared = Vec::from(PARAPHRASES.map(|(name, _)| name));
    shared.retain(|&name| groups.iter().all(|&group| forms.contains(&(group, name))));
    for model in levels(rows, |row| &row.model) {
        for (&group, mood) in groups
            .iter()
            .flat_map(|group| MOODS.map(|mood| (group, mood)))
        {
            let is_in = |cell: &Cell| {
                cell.group == group
                    && cell.mood == mood
                    && shared.contains(&cell.paraphrase.as_str())
            };
            let own = rows
                .iter()
                .filter(|row| row.model == model && is_in(&row.place.condition));
            let data: Vec<_> = own
                .map(|row| Datum {
                    cluster: &row.place.condition.predicate,
                    item: row.place.item,
                    value: f64::from(row.implies(strongest)),
                })
                .collect();
            table.add(&[model, group, mood], run.bootstrap().mean(&data, SHARE));
        }
    }
    table
}
