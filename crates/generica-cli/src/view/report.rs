//! Prints what a command has to say of a whole run.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use crate::terminal;

/// A table is for a person, and JSON Lines for a program.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum ReportFormat {
    Table,
    #[value(alias = "json")]
    Jsonl,
}

impl ReportFormat {
    /// Prints the `table` on a terminal and the `rows` as JSON elsewhere, unless `format` chooses.
    pub fn print(
        format: Option<Self>,
        rows: &[impl Serialize],
        table: impl Fn() -> String,
    ) -> Result<()> {
        if format.map_or(terminal::is_watched(), |format| format == Self::Table) {
            return Ok(terminal::show(table)?);
        }
        let mut screen = terminal::output();
        for row in rows {
            writeln!(screen, "{}", serde_json::to_string(row)?)?;
        }
        Ok(())
    }
}
