//! Takes the rows out of a JSON file that is one object, as pandas and web services write them.

use indexmap::IndexSet;
use serde_json::{Map, Value};

use crate::records::columns::Required;
use crate::records::log::Log;
use crate::records::record::Row;

type Object = Map<String, Value>;

/// The rows that `whole` holds, if it is a table and not a row.
pub(super) fn unfold(whole: &Row, required: &Required, log: &Log) -> Option<Vec<Row>> {
    let object = whole.problem.is_none().then_some(&whole.columns)?;
    let rows = (by_column(object, required))
        .or_else(|| by_label(object, required))
        .or_else(|| split(object))
        .or_else(|| wrapped(object, required, log))?;
    let count = rows.len() as f64;
    let row = |(columns, number): (Object, u64)| Row {
        number,
        columns,
        big_integers: whole.big_integers.clone(),
        share: Some(number as f64 / count),
        ..Row::default()
    };
    Some(rows.into_iter().zip(1..).map(row).collect())
}

fn has_columns(object: &Object, required: &Required) -> bool {
    required.are_in(&object.keys().cloned().collect::<Vec<_>>())
}

/// `{"text": {"0": "Birds fly"}}`, which is pandas' default, or `{"text": ["Birds fly"]}`.
fn by_column(object: &Object, required: &Required) -> Option<Vec<Object>> {
    let first = object
        .values()
        .next()
        .filter(|_| has_columns(object, required))?;
    let row = |cell: &dyn Fn(&Value) -> Option<Value>| {
        let named = |(name, column): (&String, _)| Some((name.clone(), cell(column)?));
        object.iter().map(named).collect::<Option<Object>>()
    };
    if let Some(first) = first.as_array() {
        let is_as_long = |column: &Value| {
            column
                .as_array()
                .is_some_and(|cells| cells.len() == first.len())
        };
        let places = object.values().all(is_as_long).then_some(0..first.len())?;
        return places
            .map(|place| row(&|column| column.get(place).cloned()))
            .collect();
    }
    let columns: Vec<&Object> = object
        .values()
        .map(Value::as_object)
        .collect::<Option<_>>()?;
    let labels: IndexSet<_> = columns.into_iter().flat_map(Object::keys).collect();
    labels
        .into_iter()
        .map(|label| row(&|column| column.get(label).cloned()))
        .collect()
}

/// `{"0": {"text": "Birds fly"}}`
fn by_label(object: &Object, required: &Required) -> Option<Vec<Object>> {
    let row = |(label, row): (&String, &Value)| {
        let row = row.as_object().filter(|row| has_columns(row, required))?;
        label.parse::<i64>().is_ok().then(|| row.clone())
    };
    let rows: Vec<_> = object.iter().map(row).collect::<Option<_>>()?;
    Some(rows).filter(|rows| !rows.is_empty())
}

/// `{"columns": ["text"], "data": [["Birds fly"]]}`
fn split(object: &Object) -> Option<Vec<Object>> {
    let names = object.get("columns")?.as_array()?.iter();
    let names: Vec<&str> = names.map(Value::as_str).collect::<Option<_>>()?;
    let row = |cells: &Value| {
        let cells = cells.as_array()?;
        let row: Object = names
            .iter()
            .map(ToString::to_string)
            .zip(cells.iter().cloned())
            .collect();
        (row.len() == cells.len() && row.len() == names.len()).then_some(row)
    };
    object.get("data")?.as_array()?.iter().map(row).collect()
}

/// `{"data": [{"text": "Birds fly"}]}` or `{"sentences": ["Birds fly"]}`, under any key.
fn wrapped(object: &Object, required: &Required, log: &Log) -> Option<Vec<Object>> {
    let row = |item: &Value| match item {
        Value::Object(row) => Some(row.clone()),
        Value::String(_) if object.len() == 1 => Some(Object::from_iter([(
            required.text_name().to_owned(),
            item.clone(),
        )])),
        _ => None,
    };
    let mut tables = object.iter().filter_map(|(key, value)| {
        let rows: Vec<Object> = value.as_array()?.iter().map(row).collect::<Option<_>>()?;
        has_columns(rows.first()?, required).then_some((key, rows))
    });
    let (key, rows) = tables.next().filter(|_| !has_columns(object, required))?;
    if tables.next().is_some() {
        return None;
    }
    if object.len() > 1 {
        log.warn(format!(
            "the rows are taken from {key:?}; the other keys are left out"
        ));
    }
    Some(rows)
}
