//! The count of rows that were not ok.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::records::Record;

/// How many rows a run has, and how many of them are not ok.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// The results. One that a flat format spreads over several rows counts once.
    pub rows: u64,
    /// Those that the method does not apply to.
    pub skipped: u64,
    /// Those in error, and the units that were [rejected](super::Run::reject).
    pub errors: u64,
    /// Why the first of either is not ok, with its file and row.
    pub first_fault: Option<String>,
}

impl Tally {
    /// Counts a result by its `status` and `reason`. One with no status is ok.
    pub fn count(&mut self, record: Option<&Record>, fields: &Map<String, Value>) {
        let field = |name| fields.get(name).and_then(Value::as_str);
        self.rows += 1;
        match field("status") {
            Some("skipped") => self.skipped += 1,
            Some("error") => self.errors += 1,
            _ => return,
        }
        let reason = field("reason").unwrap_or_default();
        self.first_fault.get_or_insert_with(|| match record {
            Some(record) => record
                .problem()
                .unwrap_or_else(|| format!("{}, row {}: {reason}", record.source(), record.row())),
            None => reason.to_owned(),
        });
    }

    pub(super) fn count_rejection(&mut self, cause: &str) {
        self.errors += 1;
        self.first_fault.get_or_insert_with(|| cause.to_owned());
    }
}
