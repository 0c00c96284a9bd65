//! Takes records apart and makes new ones, for commands whose rows are not their input's.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::limits::Holding;
use super::record::{Origin, Row};
use super::{Record, columns};

/// What commands need of a record, beyond the stable interface.
pub trait Reshape: Sized {
    /// The rows of a table that has every column of any of them, and which messages call `name`.
    fn table<'a>(
        name: &str,
        rows: impl Iterator<Item = &'a Map<String, Value>> + Clone,
    ) -> Vec<Self>;
    /// The same row of the same file, with other columns.
    fn with_columns(&self, columns: Map<String, Value>) -> Self;
    /// Its columns but for `names`, in any letter case.
    fn columns_without<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Map<String, Value>;
    /// The column that [`Self::text`] is from.
    fn text_column(&self) -> Option<&str>;
    /// Its [problem](Self::problem), unless that is only what a required column holds or lacks.
    fn damage(&self) -> Option<String>;
}

impl Reshape for Record {
    fn table<'a>(
        name: &str,
        rows: impl Iterator<Item = &'a Map<String, Value>> + Clone,
    ) -> Vec<Self> {
        let names: IndexSet<_> = rows.clone().flat_map(Map::keys).collect();
        let origin = Arc::new(Origin {
            file: name.into(),
            columns: names.into_iter().cloned().collect(),
            may_grow: false,
            text_columns: Vec::new(),
            context_column: "context".into(),
            stand_ins: Vec::new(),
        });
        let record = |(columns, number): (&Map<_, _>, u64)| {
            let row = Row {
                number,
                columns: columns.clone(),
                ..Row::default()
            };
            Self::new(origin.clone(), row, Holding::Sentences)
        };
        rows.zip(1..).map(record).collect()
    }

    fn with_columns(&self, columns: Map<String, Value>) -> Self {
        let mut record = self.clone();
        record.row.columns = columns;
        record.row.typed = None;
        record
    }

    fn columns_without<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Map<String, Value> {
        let find = |name| columns::find(self.columns().keys(), name);
        let dropped: HashSet<_> = names.into_iter().filter_map(find).collect();
        let mut kept = self.columns().clone();
        kept.retain(|name, _| !dropped.contains(name));
        kept
    }

    fn text_column(&self) -> Option<&str> {
        Some(self.text_cell()?.0)
    }

    fn damage(&self) -> Option<String> {
        self.problem().filter(|_| !self.is_whole)
    }
}

impl Record {
    /// Whether it has the column, in any letter case, be it empty.
    pub fn has_column(&self, name: &str) -> bool {
        columns::find(self.columns().keys(), name).is_some()
    }

    /// Its file and row, for a message.
    pub fn place(&self) -> String {
        format!("{}, row {}", self.source(), self.row())
    }
}
