//! Rows that leave their file, to be answered in another process as they would be in place.

use super::columns::Required;
use super::limits::Holding;
use super::record::Rows;
use super::{Record, json};

/// Some rows of a file.
#[derive(Debug)]
pub struct Excerpt {
    /// The columns of the whole, which these rows may not all have.
    pub columns: Vec<String>,
    /// In their order.
    pub rows: Vec<LooseRow>,
}

/// A row's number in its file, its columns as JSON, and what kept it from being read whole.
pub type LooseRow = (u64, String, Option<String>);

/// `record`, for an [`Excerpt`].
pub fn loosen(record: Record) -> LooseRow {
    let row = record.row;
    let columns = json::to_text(&row.columns.into(), &row.big_integers);
    (
        row.number,
        columns,
        row.problem.filter(|_| !record.is_whole),
    )
}

impl Excerpt {
    pub(super) fn into_rows(self, required: &Required, holding: Holding) -> Rows {
        let mut rows = json::list(self.rows, required, holding);
        let seen: indexmap::IndexSet<_> = self.columns.into_iter().chain(rows.columns).collect();
        rows.columns = seen.into_iter().collect();
        rows
    }
}
