//! Reads JSON Lines, indented objects one after another, or an array, a row at a time.

mod frames;
mod parse;
mod split;

use indexmap::IndexSet;
use serde_json::{Map, Value};

pub(super) use self::parse::UNPARSED;
use self::split::Splitter;
use super::columns::Required;
use super::limits::{Holding, MAX_TITLE_ROWS};
use super::lines::Lines;
use super::record::{Row, Rows};
use super::{LooseRow, ReadError};

/// How many rows are read first, to learn the columns.
const SAMPLE_ROWS: usize = 1000;
const SAMPLE_BYTES: usize = 16 << 20;
/// Bounds on the fields of one row that are offered as columns.
const MAX_FIELDS: usize = 1000;
const MAX_NAME_BYTES: usize = 1000;

/// Whether the next line, or the first after some comments, starts JSON, unlike "[1] Birds fly".
pub(super) fn starts_json(lines: &mut Lines) -> bool {
    let mut ahead = (0..MAX_TITLE_ROWS).map_while(|index| lines.peek(index));
    let Some(line) = ahead.find(|line| !line.is_blank() && !line.raw.starts_with("//")) else {
        return false;
    };
    let line = line.raw.trim();
    let inside = line.strip_prefix('[').map(str::trim_start);
    line.starts_with('{')
        || inside.is_some_and(|rest| rest.is_empty() || rest.starts_with(['{', '"', ']']))
}

/// Reads the first rows, to learn the columns; of a live stream, only up to the first usable one.
pub(super) fn open(mut lines: Lines, required: &Required) -> Result<Rows, ReadError> {
    let mut splitter = Splitter::new(&mut lines, required.text_name());
    let mut sample = Vec::new();
    let mut may_grow = false;
    while !may_grow && let Some(row) = splitter.next_row(&mut lines) {
        may_grow = (lines.is_live() && is_usable(&row, required))
            || sample.len() + 1 == SAMPLE_ROWS
            || (splitter.bytes > SAMPLE_BYTES && (!sample.is_empty() || is_usable(&row, required)));
        sample.push(row);
    }
    if let [only] = &mut sample[..]
        && !may_grow
        && let Some(rows) = frames::unfold(only, required, &lines.log)
    {
        sample = rows;
    }
    let (columns, nested) = names(&sample);
    if !required.are_in(&columns)
        && let Some(failure) = lines.take_failure()
    {
        return Err(failure);
    }
    let is_sized = !lines.is_live();
    let rest = lines.into_rows(move |lines| splitter.next_row(lines));
    Ok(Rows {
        nested,
        may_grow,
        ..Rows::new(columns, is_sized, sample.into_iter().map(Ok).chain(rest))
    })
}

/// One row for each of `items`, whatever it holds.
pub(super) fn list(items: Vec<LooseRow>, required: &Required, holding: Holding) -> Rows {
    let count = items.len() as f64;
    let row = |((number, item, damage), done): (LooseRow, u64)| {
        let mut row = if item.len() > holding.max_row_bytes() {
            parse::unparsed(number, &item, holding.too_long())
        } else {
            parse::row(number, &item, required.text_name())
        };
        row.share = Some(done as f64 / count);
        row.with_problem(damage)
    };
    let rows: Vec<_> = items.into_iter().zip(1..).map(row).collect();
    let (columns, nested) = names(&rows);
    Rows {
        nested,
        ..Rows::new(columns, true, rows.into_iter().map(Ok))
    }
}

/// The columns of `rows`, and the fields inside them.
fn names(rows: &[Row]) -> (Vec<String>, Vec<String>) {
    let keys: IndexSet<_> = rows.iter().flat_map(|row| row.columns.keys()).collect();
    let nested: IndexSet<_> = rows.iter().flat_map(|row| fields(&row.columns)).collect();
    (
        keys.into_iter().cloned().collect(),
        nested.into_iter().collect(),
    )
}

fn is_usable(row: &Row, required: &Required) -> bool {
    let names: Vec<_> = row.columns.keys().cloned().collect();
    let text = required
        .text_columns(&names)
        .first()
        .map(|&name| &row.columns[name]);
    // A list or an object in the text's place may be a whole column of texts.
    !text.is_some_and(|text| text.is_array() || text.is_object())
        && required
            .clone()
            .settle("", &names, &fields(&row.columns))
            .is_ok()
}

/// The paths of the fields inside an object's columns.
fn fields(object: &Map<String, Value>) -> Vec<String> {
    let mut paths = Vec::new();
    for (name, value) in object
        .iter()
        .filter(|(name, _)| name.len() < MAX_NAME_BYTES)
    {
        if let Value::Object(inner) = value {
            let inside = inner.keys().cloned().chain(fields(inner));
            paths.extend(
                inside
                    .take(MAX_FIELDS - paths.len())
                    .map(|path| format!("{name}.{path}")),
            );
        }
    }
    paths
}

/// A value as JSON text, with the row's big integers as numbers again.
pub(super) fn to_text(value: &Value, big_integers: &[String]) -> String {
    let inner = |value| to_text(value, big_integers);
    match value {
        _ if big_integers.is_empty() => value.to_string(),
        Value::String(digits) if big_integers.contains(digits) => digits.clone(),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(inner).collect::<Vec<_>>().join(",")
        ),
        Value::Object(map) => {
            let pair = |(key, value): (&String, _)| {
                format!("{}:{}", Value::from(key.as_str()), inner(value))
            };
            format!("{{{}}}", map.iter().map(pair).collect::<Vec<_>>().join(","))
        }
        _ => value.to_string(),
    }
}
