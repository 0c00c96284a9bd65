//! The fields that a command adds to each row, and how they lie in a flat table.

use serde_json::{Map, Value};

use super::{OutputFormat, RowEncoder};

/// The fields of every command.
const COMMON_FIELDS: [&str; 3] = ["status", "reason", "notes"];

/// The fields that a command may write. They are declared first because a table's header is
/// written before the rows, and the first rows may be skipped ones that have no fields.
///
/// ```
/// # use generica_tables::records::Layout;
/// let layout = Layout::new(["surprisal.all", "surprisal.some", "winner"]).explode(
///     [("exceptions", "exception"), ("instantiations", "instantiation")],
///     "exemplar",
///     ["template", "confidence"],
/// );
/// ```
#[derive(Debug, Clone)]
pub struct Layout {
    fields: Vec<String>,
    /// The field of each exploded list, and the `kind` of its rows.
    lists: Vec<(String, String)>,
    /// The column of an item's `text`.
    item_text_column: String,
    item_fields: Vec<String>,
}

impl Layout {
    /// `status`, `reason` and `notes`, then `fields`, each a column in a flat table.
    ///
    /// `surprisal.all` is the key `all` of the object `surprisal`, in the column `surprisal_all`.
    pub fn new(fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let common = COMMON_FIELDS.map(String::from).into_iter();
        Self::without_status(common.chain(fields.into_iter().map(Into::into)))
    }

    /// Just `fields`, for rows that are findings and not answers to an input row.
    pub fn without_status(fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut all = Vec::new();
        for field in fields.into_iter().map(Into::into) {
            if !all.contains(&field) {
                all.push(field);
            }
        }
        Self {
            fields: all,
            lists: Vec::new(),
            item_text_column: String::new(),
            item_fields: Vec::new(),
        }
    }

    /// One more field.
    #[must_use]
    pub fn and(mut self, field: &str) -> Self {
        self.fields.push(field.to_owned());
        self
    }

    /// Declares lists of objects, as pairs of field and kind. A flat table gives each item a
    /// row, with `kind`, `rank`, the item's `text` in `text_column`, and its `item_fields`.
    pub fn explode<'a>(
        mut self,
        lists: impl IntoIterator<Item = (&'a str, &'a str)>,
        text_column: &str,
        item_fields: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.lists = lists
            .into_iter()
            .map(|(list, kind)| (list.into(), kind.into()))
            .collect::<Vec<_>>();
        self.item_text_column = text_column.to_owned();
        self.item_fields = item_fields.into_iter().map(Into::into).collect();
        self
    }

    /// The keys that a row's fields may have.
    pub(super) fn keys(&self) -> impl Iterator<Item = &str> {
        let fields = self.fields.iter().filter_map(|path| path.split('.').next());
        fields.chain(self.lists.iter().map(|(list, _)| list.as_str()))
    }

    /// Those of an input's `columns` that give way to a field, each with its name in the output.
    pub fn renamed<'a>(
        &self,
        columns: impl Iterator<Item = &'a String>,
        format: OutputFormat,
    ) -> Map<String, Value> {
        let encoder = RowEncoder::new(format, self.clone());
        let names = columns.map(|column| (column.clone(), encoder.output_name(column)));
        let changed = names.filter(|(before, after)| before != after);
        changed
            .map(|(before, after)| (before, after.into()))
            .collect()
    }

    /// The header of a flat table, after the input's columns.
    pub fn flat_columns(&self) -> Vec<String> {
        let mut paths: Vec<_> = self.fields.iter().map(String::as_str).collect();
        if !self.lists.is_empty() {
            paths.extend(["kind", "rank", &self.item_text_column]);
            paths.extend(self.item_fields.iter().map(String::as_str));
        }
        paths.iter().map(|path| path.replace('.', "_")).collect()
    }

    /// The cells under `flat_columns`: a row for each item of the lists, and at least one.
    pub fn flat_rows(&self, fields: &Map<String, Value>) -> Vec<Vec<Value>> {
        let cell_at = |map, path: &str| look_up(map, path).cloned().unwrap_or_default();
        let shared: Vec<_> = self
            .fields
            .iter()
            .map(|path| cell_at(fields, path))
            .collect();
        let mut rows = Vec::new();
        for (list, kind) in &self.lists {
            let items = fields
                .get(list)
                .and_then(Value::as_array)
                .into_iter()
                .flatten();
            for (item, rank) in items.zip(1_u64..) {
                let item_cell = |path: &str| item.as_object().map(|item| cell_at(item, path));
                let text = item_cell("text").unwrap_or_else(|| item.clone());
                let mut row = shared.clone();
                row.extend([kind.as_str().into(), rank.into(), text]);
                row.extend(
                    self.item_fields
                        .iter()
                        .map(|path| item_cell(path).unwrap_or_default()),
                );
                rows.push(row);
            }
        }
        if rows.is_empty() {
            let item_columns = if self.lists.is_empty() {
                0
            } else {
                3 + self.item_fields.len()
            };
            rows.push([shared, vec![Value::Null; item_columns]].concat());
        }
        rows
    }
}

/// A key may hold a dot itself, as the quantifier "99.9% of" does.
fn look_up<'a>(map: &'a Map<String, Value>, path: &str) -> Option<&'a Value> {
    map.get(path).or_else(|| {
        let mut dots = path.match_indices('.');
        dots.find_map(|(at, _)| look_up(map.get(&path[..at])?.as_object()?, &path[at + 1..]))
    })
}

/// A value as the text of one cell.
pub(super) fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(items) if items.iter().all(Value::is_string) => items
            .iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join("; "),
        other => other.to_string(),
    }
}
