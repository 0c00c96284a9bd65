//! Puts a header's names to the cells below it, in a delimited file or a workbook.

use std::collections::HashSet;

use indexmap::IndexSet;
use serde_json::Value;

use super::log::Log;
use super::record::Row;

pub(super) struct Table {
    /// As in the header: trimmed, but possibly empty or repeated.
    pub names: Vec<String>,
    /// A distinct name for each.
    columns: IndexSet<String>,
    /// Columns with no name and nothing in their first rows, such as a margin. A row has them
    /// only if it fills them.
    is_spare: Vec<bool>,
    has_repeated_header: bool,
    log: Log,
}

impl Table {
    /// `sample` is the first rows; without any, no column is spare.
    pub fn new(names: Vec<String>, sample: &[Vec<String>], log: &Log) -> Self {
        let is_spare = |(index, name): (usize, &String)| {
            let is_empty =
                |row: &Vec<String>| row.get(index).is_none_or(|cell| cell.trim().is_empty());
            name.is_empty() && !sample.is_empty() && sample.iter().all(is_empty)
        };
        Self {
            columns: distinct_names(&names, log).into_iter().collect(),
            is_spare: names.iter().enumerate().map(is_spare).collect(),
            names,
            has_repeated_header: false,
            log: log.clone(),
        }
    }

    /// The columns that every row has.
    pub fn columns(&self) -> Vec<String> {
        let columns = self.columns.iter().zip(&self.is_spare);
        columns
            .filter(|(_, is_spare)| !**is_spare)
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Whether a row is the header again, as in files that were joined. Warns of the first.
    pub fn is_header<'a>(&mut self, number: u64, cells: impl Iterator<Item = &'a str>) -> bool {
        let is_header = self.names.len() > 1 && cells.map(str::trim).eq(&self.names);
        if is_header && !std::mem::replace(&mut self.has_repeated_header, true) {
            self.log.warn(format!(
                "row {number} repeats the header; such rows are left out"
            ));
        }
        is_header
    }

    /// `cells` must be at least as many as the names. Any more are spare columns.
    pub fn row(&self, number: u64, cells: impl IntoIterator<Item = Value>) -> Row {
        let mut row = Row {
            number,
            ..Row::default()
        };
        for (index, cell) in cells.into_iter().enumerate() {
            if self.is_spare.get(index).is_none_or(|&is_spare| is_spare) && is_blank(&cell) {
                continue;
            }
            let name = self.columns.get_index(index).cloned();
            let taken =
                |name: &String| self.columns.contains(name) || row.columns.contains_key(name);
            let mut unnamed = (index + 1..).map(|place| format!("column_{place}"));
            let name = name.or_else(|| unnamed.find(|name| !taken(name)));
            row.columns.extend(name.map(|name| (name, cell)));
        }
        row
    }
}

pub(super) fn is_blank(cell: &Value) -> bool {
    cell.is_null() || cell.as_str().is_some_and(|text| text.trim().is_empty())
}

/// Names an unnamed column `column_3` for its place, and a repeated one `note_2`.
pub(super) fn distinct_names(names: &[String], log: &Log) -> Vec<String> {
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    let mut seen = HashSet::new();
    let distinct = |(index, name): (usize, &String)| {
        if !name.is_empty() && seen.insert(name.clone()) {
            return name.clone();
        }
        let (stem, mut number) = if name.is_empty() {
            ("column", index + 1)
        } else {
            (name.as_str(), 2)
        };
        while !taken.insert(format!("{stem}_{number}")) {
            number = (number + 1).max(index + 1);
        }
        if !name.is_empty() {
            log.warn(format!(
                "the header repeats {name:?}; the later one is now \"{stem}_{number}\""
            ));
        }
        format!("{stem}_{number}")
    };
    names.iter().enumerate().map(distinct).collect()
}
