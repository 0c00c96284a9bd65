//! Reads the rows of a CSV or TSV table under its header.

use std::collections::HashSet;

use super::cells::{self, Cells, MAX_ROW_LINES};
use super::header::Header;
use super::lines::Lines;
use super::output;
use super::record::{Row, excerpt};

pub(super) struct Table {
    header: Header,
    /// A distinct name for every cell of the header.
    pub columns: Vec<String>,
    has_repeated_header: bool,
}

impl Table {
    pub fn new(lines: &mut Lines, header: Header) -> Self {
        for _ in 0..header.end {
            lines.next_line();
        }
        if header.is_below_title {
            lines.warn(format!(
                "the header is row {}; the lines above it are left out",
                header.number
            ));
        }
        Self {
            columns: distinct_names(&header.names, lines),
            header,
            has_repeated_header: false,
        }
    }

    pub fn next_row(&mut self, lines: &mut Lines) -> Option<Row> {
        loop {
            let row = cells::peek_row(lines, 0, self.header.delimiter, MAX_ROW_LINES)?;
            for _ in 0..row.line_count {
                lines.next_line();
            }
            if self.columns.len() > 1
                && row
                    .cells
                    .iter()
                    .map(|cell| cell.trim())
                    .eq(&self.header.names)
            {
                if !std::mem::replace(&mut self.has_repeated_header, true) {
                    lines.warn(format!(
                        "row {} repeats the header; such rows are left out",
                        row.number
                    ));
                }
            } else if row.filled() > 0 || row.problem.is_some() {
                return Some(self.named(row));
            }
        }
    }

    fn named(&self, row: Cells) -> Row {
        let problem = row.problem.clone().or_else(|| self.fault(&row));
        let cells = row
            .cells
            .into_iter()
            .map(output::unguard)
            .chain(std::iter::repeat(String::new()));
        Row {
            number: row.number,
            columns: self
                .columns
                .iter()
                .cloned()
                .zip(cells.map(Into::into))
                .collect(),
            problem,
            ..Row::default()
        }
    }

    fn fault(&self, row: &Cells) -> Option<String> {
        // Many programs write TSV with no quoting at all.
        if row.has_unpaired_quote && self.header.delimiter != Some('\t') {
            return Some("a cell opens with a quote (\") that nothing closes".to_owned());
        }
        let (expected, actual) = (self.columns.len(), row.cells.len());
        let counts = || format!("the header has {expected} cells, but this row has {actual}");
        let extra = row.cells.get(expected..).unwrap_or_default();
        if extra.iter().any(|cell| !cell.trim().is_empty()) {
            let delimiter = self.header.delimiter?;
            let extra = excerpt(&extra.join(&delimiter.to_string()), 200);
            return Some(format!(
                "{} ({extra:?} is left over); put quotes around a cell that holds {delimiter:?}",
                counts()
            ));
        }
        // A short row may have lost a cell anywhere, so its columns cannot be trusted.
        let unfilled = self.header.names.get(actual..).unwrap_or_default();
        unfilled.iter().any(|name| !name.is_empty()).then(counts)
    }
}

/// Names an unnamed column `column_3` for its place, and a repeated one `note_2`.
fn distinct_names(names: &[String], lines: &mut Lines) -> Vec<String> {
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
            lines.warn(format!(
                "the header repeats {name:?}; the later one is now \"{stem}_{number}\""
            ));
        }
        format!("{stem}_{number}")
    };
    names.iter().enumerate().map(distinct).collect()
}
