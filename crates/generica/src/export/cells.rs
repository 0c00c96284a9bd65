//! A row's fields, whether they kept their types or became the text of a table.

use generica_english::wordnet::Synset;
use generica_tables::records::{Record, Reshape};
use serde::de::DeserializeOwned;

use super::ExportError;

pub(super) type Read<T> = Result<T, ExportError>;

pub(super) fn fault(record: &Record, cause: impl std::fmt::Display) -> ExportError {
    ExportError::BadData(format!("{}: {cause}", record.place()))
}

pub(super) fn text(record: &Record, column: &str) -> Option<String> {
    record.get(column).map(String::from)
}

/// One of the words that `T` is written as, in any letter case.
pub(super) fn word<T: DeserializeOwned>(record: &Record, column: &str) -> Read<Option<T>> {
    let read = |cell: String| {
        serde_json::from_value(cell.to_lowercase().into()).map_err(|cause| {
            fault(
                record,
                format!("{column:?} is not as Generica writes it: {cause}"),
            )
        })
    };
    text(record, column).map(read).transpose()
}

pub(super) fn share(record: &Record, column: &str) -> Read<Option<f64>> {
    let read = |cell: String| {
        // No share has thousands, so a comma is a spreadsheet's decimal mark.
        let share = cell.replace(',', ".").parse().ok();
        (share.filter(|share| (0.0..=1.0).contains(share))).ok_or_else(|| {
            fault(
                record,
                format!("{column:?} is {cell:?}, not a number from 0 to 1"),
            )
        })
    };
    text(record, column).map(read).transpose()
}

pub(super) fn synset(record: &Record, column: &str) -> Read<Option<Synset>> {
    let read = |id: String| {
        Synset::from_id(&id)
            .ok_or_else(|| fault(record, format!("{column:?} is {id:?}, which WordNet lacks")))
    };
    text(record, column).map(read).transpose()
}

/// The objects in a list, each as a row of its own. Anything but such a list is a user's column.
pub(super) fn items(record: &Record, column: &str) -> Read<Vec<Record>> {
    let Some(list) = record
        .verbatim(column)
        .filter(|it| it.trim_start().starts_with("[{"))
    else {
        return Ok(Vec::new());
    };
    let items: Vec<_> = serde_json::from_str(&list).map_err(|cause| {
        fault(
            record,
            format!("{column:?} is not a list of objects in JSON: {cause}"),
        )
    })?;
    Ok(items
        .into_iter()
        .map(|item| record.with_columns(item))
        .collect())
}

pub(super) fn needed<T>(record: &Record, what: &str, column: &str, value: Option<T>) -> Read<T> {
    value.ok_or_else(|| fault(record, format!("{what} has no {column:?}")))
}
