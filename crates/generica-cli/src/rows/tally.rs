//! The count of rows that were not ok, reported at the end of a run.

use anyhow::{Result, bail};
use generica::records::Record;
use generica::{Outcome, Status};

use crate::progress;

#[derive(Default)]
pub(super) struct Tally {
    pub rows: u64,
    skipped: u64,
    errors: u64,
    first_fault: Option<String>,
}

impl Tally {
    pub(super) fn count<T>(&mut self, record: &Record, outcome: &Outcome<T>) {
        self.rows += 1;
        self.skipped += u64::from(outcome.status == Status::Skipped);
        self.errors += u64::from(outcome.status == Status::Error);
        if let (None, Some(reason)) = (&self.first_fault, &outcome.reason) {
            self.first_fault = record.problem().or_else(|| {
                Some(format!(
                    "{}, row {}: {reason}",
                    record.source(),
                    record.row()
                ))
            });
        }
    }

    pub(super) fn conclude(self, strict: bool) -> Result<()> {
        let Self {
            rows,
            skipped,
            errors,
            first_fault,
        } = self;
        let Some(first) = first_fault else {
            if rows == 0 {
                progress::report_warning("the input has no rows");
            }
            return Ok(());
        };
        let summary = format!(
            "{} of {rows} rows not ok ({skipped} skipped, {errors} in error); the first: {first}",
            skipped + errors
        );
        if strict {
            bail!(summary);
        }
        progress::report_warning(&summary);
        Ok(())
    }
}
