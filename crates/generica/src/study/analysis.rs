//! What the reports on scored sentences share.

use indexmap::{IndexMap, IndexSet};

use super::bootstrap::{Bootstrap, Datum, SHARE, SIGNED};
use super::lab::Protocol;
use super::report::{Chart, Statements, Table, Unit};
use super::strength::{AS_CHOSEN, Scored, Scoring};
use crate::quantify::{GENERIC, NEAR_TIE};

pub(super) const OVERALL: &str = "overall";
pub(super) const ABOUT_WINNERS: &str = "A winner is the quantifier under which the model finds the property least surprising. It is what the model finds most natural, and no claim about what the sentence means.";

impl Protocol {
    pub fn bootstrap(&self) -> Bootstrap {
        Bootstrap::new(
            self.settings
                .get("seed")
                .and_then(|seed| seed.as_u64())
                .unwrap_or_default(),
        )
    }

    pub fn quantifiers(&self) -> Vec<&str> {
        let listed = self
            .settings
            .get("quantifiers")
            .and_then(|list| list.as_array());
        listed
            .into_iter()
            .flatten()
            .filter_map(|name| name.as_str())
            .collect()
    }

    pub fn explicit_quantifiers(&self) -> Vec<&str> {
        self.quantifiers()
            .into_iter()
            .filter(|name| *name != GENERIC)
            .collect()
    }
}

/// The distinct values of `key`, in the order in which they occur.
pub(super) fn levels<'r, T>(rows: &'r [T], key: impl Fn(&'r T) -> &'r str) -> IndexSet<&'r str> {
    rows.iter().map(key).collect()
}

/// Each level after the first, with the first and the name of their difference.
pub(super) fn against_first<'l>(levels: &IndexSet<&'l str>) -> Vec<(&'l str, &'l str, String)> {
    let others = levels.iter().skip(1);
    others
        .map(|&level| (level, levels[0], format!("{level} − {}", levels[0])))
        .collect()
}

/// For each of the `model`'s rows that `keep` passes, 1 if it is a `hit` and else 0.
pub(super) fn hits<'r, C>(
    rows: &'r [Scored<C>],
    model: &str,
    keep: impl Fn(&Scored<C>) -> bool,
    hit: impl Fn(&Scored<C>) -> bool,
) -> Vec<Datum<'r>> {
    let datum = |row: &'r Scored<C>| Datum {
        cluster: &row.place.cluster,
        item: row.place.item,
        value: f64::from(hit(row)),
    };
    rows.iter()
        .filter(|row| row.model == model && keep(row))
        .map(datum)
        .collect()
}

impl<C> Scored<C> {
    pub fn is_right(&self) -> bool {
        self.verdict.winner == self.place.true_quantifier
    }

    /// Whether its true quantifier is `name`, or `name` stands for all.
    pub fn came_with(&self, name: &str) -> bool {
        name == OVERALL || self.place.true_quantifier == name
    }

    pub fn implies(&self, name: &str) -> bool {
        self.verdict.implicit.as_deref() == Some(name)
    }
}

impl Scored<Scoring> {
    pub fn is_as_chosen(&self) -> bool {
        self.place.condition.scoring == AS_CHOSEN
    }
}

/// Says how many of the winners are close calls.
pub(super) fn near_ties(margins: impl Iterator<Item = Option<f64>>) -> String {
    let margins: Vec<_> = margins.flatten().collect();
    let close = margins.iter().filter(|&&margin| margin < NEAR_TIE).count();
    let share = 100.0 * close as f64 / margins.len().max(1) as f64;
    format!(
        "{share:.0}% of the winners lead by less than {NEAR_TIE} nats, so trust shares and not single sentences."
    )
}

/// How each other scoring option moves the share of `hit`s, which is called `measure`, and how many `winner`s it keeps.
pub(super) fn effect_of_options(
    run: &Protocol,
    rows: &[Scored<Scoring>],
    measure: &str,
    hit: impl Fn(&Scored<Scoring>) -> bool + Copy,
    winner: impl Fn(&Scored<Scoring>) -> Option<&str>,
) -> [Table; 2] {
    let dimensions = ["scoring option", "model"];
    let mut change = Table::new("options", "The effect of the scoring options", (&format!("Change in {measure}"), Unit::Difference), &dimensions)
        .chart(Chart::Points)
        .note("Each option is changed alone, on the same sample of sentences, and compared with the chosen settings sentence by sentence.");
    let mut kept = Table::new(
        "stability",
        "Winners that survive another scoring option",
        ("Same winner", Unit::Share),
        &dimensions,
    );
    for scoring in levels(rows, |row| &row.place.condition.scoring)
        .into_iter()
        .filter(|name| *name != AS_CHOSEN)
    {
        for model in levels(rows, |row| &row.model) {
            let is_changed = |row: &Scored<Scoring>| row.place.condition.scoring == scoring;
            let after = hits(rows, model, is_changed, hit);
            let before = hits(rows, model, Scored::is_as_chosen, hit);
            change.add(
                &[scoring, model],
                run.bootstrap().paired(&after, &before, SIGNED),
            );
            let chosen = rows
                .iter()
                .filter(|row| row.model == model && row.is_as_chosen());
            let winners: std::collections::HashMap<_, _> =
                chosen.map(|row| (row.place.item, winner(row))).collect();
            let has_both =
                |row: &Scored<Scoring>| is_changed(row) && winners.contains_key(&row.place.item);
            let same = hits(rows, model, has_both, |row| {
                winners[&row.place.item] == winner(row)
            });
            kept.add(&[scoring, model], run.bootstrap().mean(&same, SHARE));
        }
    }
    [change, kept]
}

/// Names the scoring options that move `measure`, from the first of [`effect_of_options`].
pub(super) fn say_options(change: &Table, measure: &str, found: &mut Statements) {
    let mut moves = IndexMap::<_, Vec<_>>::new();
    for ([option, model], gap) in change.all_supported() {
        let change = gap.change(["higher", "lower"]);
        (moves.entry(model).or_default()).extend(change.map(|it| format!("{option}, {it}")));
    }
    for (model, moves) in moves.into_iter().filter(|(_, moves)| !moves.is_empty()) {
        let moves = moves.join("; ");
        found.say(
            model,
            format!("Other scoring options move {measure}: {moves}."),
        );
    }
}
