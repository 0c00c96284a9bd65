//! Rated exemplars, and their precision at k.

use std::collections::{HashMap, HashSet};
use std::fmt;

use generica_tables::records::Record;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::bootstrap::Datum;
use super::lab::{Answer, Lab};
use super::{Result, selection};
use crate::exemplars::Template;
use crate::judge::Task;
use crate::judge::normalize::matching_key;
use crate::labels;
use crate::outcome::Refusal;

pub(super) const EXEMPLAR_COLUMNS: [&str; 3] = ["exemplar", "exception", "instantiation"];
const PEOPLE_COLUMNS: [&str; 2] = ["label", "human_label"];
const RATING_COLUMNS: [&str; 3] = ["label", "human_label", "discriminator_label"];
const TEMPLATE_COLUMNS: [&str; 2] = ["template", "template_number"];

pub(super) const ABOUT_PRECISION: &str = "P@k is the share of a generic's best k exemplars that are valid, or of all where it has fewer, averaged over generics.";
/// P@1 and P@5 of the paper's exceptions, then of its instantiations.
pub(super) const PUBLISHED_PRECISION: [f64; 4] = [0.632, 0.616, 0.911, 0.882];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Rater {
    People,
    Discriminator,
}

impl fmt::Display for Rater {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::People => "people",
            Self::Discriminator => "a discriminator",
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Rated {
    pub generic: String,
    pub system: String,
    pub kind: Task,
    /// From 1.
    pub rank: usize,
    pub template: Option<Template>,
    pub exemplar: String,
    pub valid: bool,
    pub rated_by: Rater,
}

/// The generic of a row, which may hold an exemplar's `text` as well.
pub(super) fn generic(record: &Record) -> Answer<String> {
    cell(record, &["generic"]).or_else(|refusal| {
        if record.has_column("generic") {
            Err(refusal)
        } else {
            Ok(record.text().into())
        }
    })
}

fn cell(record: &Record, names: &[&str]) -> Answer<String> {
    let name = selection::column(record, names).unwrap_or(names[0]);
    record
        .get(name)
        .map(String::from)
        .ok_or_else(|| Refusal::skipped(format!("{name:?} is empty")))
}

/// A number as a spreadsheet may write it: 2, 2.0 or 2,0.
pub(super) fn whole_number(text: &str) -> Option<usize> {
    let number: f64 = text.replace(',', ".").parse().ok()?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as usize)
}

fn template(record: &Record) -> Answer<Option<Template>> {
    let parse = |text: String| {
        let number = whole_number(text.trim_start_matches(['t', 'T']));
        let template = number.and_then(|number| Template::ALL.get(number.checked_sub(1)?));
        template
            .copied()
            .ok_or_else(|| Refusal::error(format!("the template {text:?} is not one of t1 to t7")))
    };
    cell(record, &TEMPLATE_COLUMNS).ok().map(parse).transpose()
}

fn kind(record: &Record, template: Option<Template>) -> Answer<Task> {
    let named = record
        .get("kind")
        .and_then(|kind| kind.to_lowercase().trim_end_matches('s').parse().ok());
    match (
        named.filter(|task| *task != Task::Viability),
        template.map(Template::task),
    ) {
        (Some(named), Some(implied)) if named != implied => Err(Refusal::error(format!(
            "its kind is {named}, but its template makes an {implied}"
        ))),
        (named, implied) => named.or(implied).ok_or_else(|| {
            Refusal::error(
                "it has no template, and its kind is neither exception nor instantiation",
            )
        }),
    }
}

fn is_valid(label: &str) -> Answer<bool> {
    labels::is_yes(label)
        .ok_or_else(|| Refusal::error(format!("the label {label:?} is neither 1 nor 0")))
}

/// Whether the rows hold exemplars with ratings, as opposed to generics.
pub(super) fn are_in(rows: &[Record]) -> bool {
    let has = |names| {
        rows.iter()
            .any(|row| selection::column(row, names).is_some())
    };
    has(&EXEMPLAR_COLUMNS) && has(&RATING_COLUMNS)
}

/// The sample of the rated exemplars. Ratings by people and by a discriminator are never mixed.
pub(super) fn read(lab: &mut Lab<'_>) -> Result<(Rater, Vec<(usize, Rated)>)> {
    let (rated_by, columns) = if lab
        .rows
        .iter()
        .any(|row| selection::column(row, &PEOPLE_COLUMNS).is_some())
    {
        (Rater::People, &PEOPLE_COLUMNS[..])
    } else {
        (Rater::Discriminator, &RATING_COLUMNS[..])
    };
    selection::require(lab.rows, &EXEMPLAR_COLUMNS, "the sentence that was rated")?;
    selection::require(
        lab.rows,
        columns,
        "1 if it is valid, else 0, as `generica labels` writes it",
    )?;
    selection::require(
        lab.rows,
        &["kind", "template", "template_number"],
        "to tell exceptions from instantiations",
    )?;
    let mut spellings = HashMap::new();
    let mut counts = HashMap::new();
    let rated = lab.usable(|record| {
        let generic = generic(record)?;
        let template = template(record)?;
        let generic = spellings
            .entry(matching_key(&generic))
            .or_insert(generic)
            .clone();
        let exemplar = cell(record, &EXEMPLAR_COLUMNS)?;
        let kind = kind(record, template)?;
        let system = record.get("system").map_or("as rated".into(), String::from);
        let place = counts
            .entry((system.clone(), kind, generic.clone()))
            .or_insert(0);
        *place += 1;
        let rank = record.get("rank").map_or(Ok(*place), |rank| {
            let number = whole_number(&rank).filter(|&number| number > 0);
            number.ok_or_else(|| {
                Refusal::error(format!("the rank {rank:?} is not a whole number from 1 up"))
            })
        })?;
        let valid = is_valid(&cell(record, columns)?)?;
        Ok(Rated {
            generic,
            system,
            kind,
            rank,
            template,
            exemplar,
            valid,
            rated_by,
        })
    })?;
    let rated = lab.sample(rated, |each| (String::new(), each.generic.clone()));

    if rated
        .iter()
        .any(|(row, _)| lab.rows[*row].get("rank").is_none())
    {
        lab.note(
            "Where rows have no rank, a generic's exemplars are ranked in the order of the file.",
        );
    }
    let distinct: HashSet<_> = rated
        .iter()
        .map(|(_, each)| (&each.system, each.kind, &each.generic, &each.exemplar))
        .collect();
    if let repeats @ 1.. = rated.len() - distinct.len() {
        lab.note(format!(
            "An exemplar that stands twice under one generic counts twice (repeats: {repeats})."
        ));
    }
    lab.run.settings.insert("rated_by".into(), json!(rated_by));
    Ok((rated_by, rated))
}

/// P@1 and P@5 for each kind among `rated`: its place in the paper's tables, its name, its kind and k.
pub(super) fn measures<'r>(
    rated: impl Iterator<Item = &'r Rated>,
) -> Vec<(usize, String, (Task, usize))> {
    let kinds: HashSet<_> = rated.map(|each| each.kind).collect();
    let all = [Task::Exception, Task::Instantiation]
        .into_iter()
        .flat_map(|kind| [(kind, 1), (kind, 5)]);
    let present = all
        .enumerate()
        .filter(|(_, (kind, _))| kinds.contains(kind));
    present
        .map(|(at, (kind, k))| (at, format!("{kind}s, P@{k}"), (kind, k)))
        .collect()
}

/// Each generic's precision at `k`. After a filter the ranks `close_up`; otherwise an exemplar that
/// has no rating keeps its place, and the next does not move into it.
pub(super) fn precision_at<'r>(
    k: usize,
    kind: Task,
    rated: &[&'r Rated],
    close_up: bool,
) -> Vec<Datum<'r>> {
    let mut lists = IndexMap::<_, Vec<&Rated>>::new();
    for &each in rated
        .iter()
        .filter(|each| each.kind == kind && (close_up || each.rank <= k))
    {
        lists.entry(each.generic.as_str()).or_default().push(each);
    }
    let precision = |(cluster, mut list): (_, Vec<&Rated>)| {
        list.sort_by_key(|each| each.rank);
        list.truncate(k);
        Datum {
            cluster,
            item: 0,
            value: list.iter().filter(|each| each.valid).count() as f64 / list.len() as f64,
        }
    };
    lists.into_iter().map(precision).collect()
}
