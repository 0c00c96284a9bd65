//! Reads the rows that are to be rated.

use std::collections::HashMap;

use generica_tables::records::Record;
use generica_tables::records::Reshape;
use serde_json::{Map, Value};

use super::RatingTask;
use super::scale::plain;
use crate::judge::normalize::matching_key;

/// The fields of `generica exemplars` that hold its lists, and the `kind` of each.
const LISTS: [(&str, &str); 2] = [
    ("exceptions", "exception"),
    ("instantiations", "instantiation"),
];
/// What an earlier command said of its own run.
const STALE: [&str; 3] = ["status", "reason", "notes"];

/// The exemplars in `record` that `task` rates, each as a flat row with `generic`, `exemplar`,
/// `kind`, `rank` and `system`; or for other tasks the record itself.
pub(super) fn rows(record: &Record, task: RatingTask) -> Result<Vec<Record>, String> {
    let mut columns = record.columns().clone();
    columns.retain(|name, _| !STALE.contains(&name.as_str()));
    let text_column = record.text_column().unwrap_or_default();
    let text = columns.shift_remove(text_column).unwrap_or_default();
    if !task.rates_exemplars() {
        columns.shift_insert(0, "text".into(), text);
        return Ok(vec![record.with_columns(columns)]);
    }
    columns.shift_remove("generic");
    columns.shift_insert(0, "generic".into(), text);

    let lists = LISTS.map(|(field, kind)| (kind, columns.shift_remove(field)));
    let mut rows = Vec::new();
    for (kind, list) in &lists {
        let items = list.iter().filter_map(Value::as_array).flatten();
        for (item, rank) in items.zip(1_u64..) {
            rows.push(flatten(&columns, kind, rank, item));
        }
    }
    if lists.iter().all(|(_, list)| list.is_none()) && record.get("exemplar").is_some() {
        rows.push(columns);
    }

    let mut wanted = Vec::new();
    for row in rows.into_iter().map(|row| record.with_columns(row)) {
        if row.get("exemplar").is_none() {
            return Err(format!("{}: an exemplar has no text", record.place()));
        }
        if task == RatingTask::Viability || !is_of_other_kind(&row, task) {
            wanted.push(row);
        }
    }
    Ok(wanted)
}

/// Whether `row` is an exception where instantiations are `wanted`, or the reverse. In a user's own
/// file, `kind` may mean something else.
pub(crate) fn is_of_other_kind(row: &Record, wanted: impl ToString) -> bool {
    let kind = row.get("kind").map(|kind| kind.to_lowercase());
    kind.is_some_and(|kind| {
        LISTS.iter().any(|(_, known)| *known == kind) && kind != wanted.to_string()
    })
}

fn flatten(shared: &Map<String, Value>, kind: &str, rank: u64, item: &Value) -> Map<String, Value> {
    let mut fields = item.as_object().cloned().unwrap_or_default();
    let text = (item.is_string().then(|| item.clone())).or(fields.shift_remove("text"));
    let own = [
        ("kind", kind.into()),
        ("rank", rank.into()),
        ("exemplar", text.unwrap_or_default()),
    ];
    let mut row = shared.clone();
    let own = own.into_iter().map(|(name, value)| (name.into(), value));
    for (name, value) in own.chain(fields) {
        if let Some(earlier) = row.insert(name.clone(), value) {
            row.insert(format!("input_{name}"), earlier);
        }
    }
    row
}

/// Says which system made each exemplar, and how it ranked it.
#[derive(Default)]
pub(super) struct Ranking(HashMap<[String; 3], usize>);

impl Ranking {
    /// The row's `system`, or else its file's name, and its `rank`, or else its place among the
    /// exemplars of its generic.
    pub fn of(&mut self, row: &Record, generic: &str) -> Result<(String, usize), String> {
        let system = row
            .get("system")
            .map_or_else(|| row.source().to_owned(), |system| system.into_owned());
        let list = [
            system.clone(),
            row.get("kind").unwrap_or_default().into_owned(),
            matching_key(generic),
        ];
        let count = self.0.entry(list).or_default();
        *count += 1;
        let Some(rank) = row.get("rank") else {
            return Ok((system, *count));
        };
        match plain(&rank).parse::<usize>() {
            Ok(rank @ 1..) => Ok((system, rank)),
            _ => Err(format!(
                "{}: the rank {rank:?} is not a whole number from 1 up",
                row.place()
            )),
        }
    }
}
