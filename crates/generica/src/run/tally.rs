//! The count of rows that were not ok.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::records::Record;
use crate::{Outcome, Status};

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
    /// Counts a result that is shown and not written.
    pub fn count<T>(&mut self, record: &Record, outcome: &Outcome<T>) {
        self.add(Some(record), outcome.status, outcome.reason.as_deref());
    }

    pub(super) fn count_fields(&mut self, record: Option<&Record>, fields: &Map<String, Value>) {
        let status = fields.get("status").map(Status::deserialize);
        let status = status.and_then(Result::ok).unwrap_or(Status::Ok);
        self.add(record, status, fields.get("reason").and_then(Value::as_str));
    }

    pub(super) fn count_rejection(&mut self, cause: &str) {
        self.errors += 1;
        self.first_fault.get_or_insert_with(|| cause.to_owned());
    }

    fn add(&mut self, record: Option<&Record>, status: Status, reason: Option<&str>) {
        self.rows += 1;
        self.skipped += u64::from(status == Status::Skipped);
        self.errors += u64::from(status == Status::Error);
        if status != Status::Ok && self.first_fault.is_none() {
            let reason = reason.unwrap_or_default();
            self.first_fault = Some(match record {
                Some(record) => record.problem().unwrap_or_else(|| {
                    format!("{}, row {}: {reason}", record.source(), record.row())
                }),
                None => reason.to_owned(),
            });
        }
    }
}
