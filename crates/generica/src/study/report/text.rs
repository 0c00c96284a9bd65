//! The findings and the main table, for a terminal.

use std::fmt;

use super::{Cell, Summary};

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (about, sentences) in self.findings.by_subject() {
            if !about.is_empty() {
                writeln!(formatter, "{about}")?;
            }
            for sentence in sentences {
                writeln!(formatter, "- {sentence}")?;
            }
            writeln!(formatter)?;
        }
        let Some(table) = self.tables.values().next() else {
            return Ok(());
        };
        writeln!(
            formatter,
            "{}\n{}, with 95% intervals",
            table.title,
            table.axis_label()
        )?;
        let series = table.series();
        let show = |cell: &Cell| {
            let value = cell
                .estimate
                .value
                .map(|value| table.unit.show(value) + " ");
            let range = cell
                .estimate
                .interval()
                .map(|range| table.unit.show_range(range));
            let paper = cell
                .published
                .map(|each| format!(" paper: {}", each.show(table.unit)));
            format!(
                "{}({}){}",
                value.unwrap_or_default(),
                range.as_deref().unwrap_or(cell.excuse()),
                paper.unwrap_or_default()
            )
        };
        for panel in table.panels() {
            let header = [table.row_dimension()]
                .into_iter()
                .chain(series.iter().copied());
            let mut lines = vec![header.map(String::from).collect::<Vec<_>>()];
            for (row, cells) in &panel.rows {
                let cells = series
                    .iter()
                    .map(|name| cells.get(name).map(|cell| show(cell)).unwrap_or_default());
                lines.push([row.to_string()].into_iter().chain(cells).collect());
            }
            writeln!(formatter)?;
            if !panel.title.is_empty() {
                writeln!(formatter, "{}", panel.title)?;
            }
            let width = |column: usize| {
                lines
                    .iter()
                    .map(|line| line[column].chars().count())
                    .max()
                    .unwrap_or_default()
            };
            for line in &lines {
                let cells = line
                    .iter()
                    .enumerate()
                    .map(|(column, cell)| format!("  {cell:0$}", width(column)));
                writeln!(formatter, "{}", String::from_iter(cells).trim_end())?;
            }
        }
        Ok(())
    }
}
