//! Reads the rows of a CSV or TSV table.

use serde_json::Value;

use super::cells::{self, Cells};
use super::columns::Required;
use super::header::Header;
use super::limits::{EXCERPT_CHARACTERS, MAX_CELLS, excerpt};
use super::lines::Lines;
use super::record::{Row, Rows};
use super::table::Table;
use super::{InputFormat, ReadError, ReadOptions, formula};

/// Mechanical Turk ends its header with these, and writes no cells for them.
const LEFT_TO_FILL: [&str; 2] = ["Approve", "Reject"];

struct Delimited {
    table: Table,
    delimiter: Option<char>,
    is_spaced: bool,
    /// Many programs write TSV with no quoting at all.
    may_be_unquoted: bool,
    has_ignored_quotes: bool,
}

pub(super) fn open(
    mut lines: Lines,
    header: Header,
    required: &Required,
    options: &ReadOptions,
) -> Result<Rows, ReadError> {
    if !required.are_in(&header.names)
        && let Some(failure) = lines.take_failure()
    {
        return Err(failure);
    }
    if header.names.len() > MAX_CELLS {
        return Err(lines.log.invalid(cells::too_wide()));
    }
    for _ in 0..header.end {
        lines.next_line();
    }
    let sample = if header.names.iter().any(String::is_empty) {
        cells::sample(&mut lines, 0, header.delimiter)
    } else {
        Vec::new()
    };
    let sample: Vec<_> = sample.into_iter().filter(|cells| !is_rule(cells)).collect();
    let format = options
        .format
        .or_else(|| InputFormat::of_file(&lines.log.file));
    let mut reader = Delimited {
        table: Table::new(header.names, &sample, &lines.log),
        delimiter: header.delimiter,
        may_be_unquoted: header.delimiter == Some('\t') && format != Some(InputFormat::Csv),
        is_spaced: header.is_spaced,
        has_ignored_quotes: false,
    };
    let columns = reader.table.columns();
    let is_sized = !lines.is_live();
    let rows = lines.into_rows(move |lines| reader.next_row(lines));
    Ok(Rows::new(columns, is_sized, rows))
}

impl Delimited {
    fn next_row(&mut self, lines: &mut Lines) -> Option<Row> {
        loop {
            let row = self.take_cells(lines)?;
            let is_layout = self
                .table
                .is_header(row.number, row.cells.iter().map(String::as_str))
                || (self.delimiter == Some('|') && is_rule(&row.cells));
            if !is_layout && (row.filled() > 0 || row.problem.is_some()) {
                let problem = row.problem.clone().or_else(|| self.fault(&row));
                let cells = row
                    .cells
                    .into_iter()
                    .map(|cell| formula::unguard(self.unpadded(cell)));
                let cells = cells
                    .chain(std::iter::repeat(String::new()))
                    .map(Value::from);
                let cells = cells.take(self.table.names.len());
                return Some(self.table.row(row.number, cells).with_problem(problem));
            }
        }
    }

    /// Spaces that the header has too are layout, and would else become part of a context.
    fn unpadded(&self, cell: String) -> String {
        match (self.is_spaced, self.delimiter) {
            (false, _) => cell,
            (true, Some('|')) => cell.trim_matches(' ').to_owned(),
            (true, _) => cell.trim_start_matches(' ').to_owned(),
        }
    }

    fn take_cells(&mut self, lines: &mut Lines) -> Option<Cells> {
        let mut row = cells::peek_row(lines, 0, self.delimiter, lines.holding.max_row_lines())?;
        // Quotes that would join lines or cells which are whole rows by themselves are just text.
        let width = self.table.names.len();
        let is_whole = |index| {
            lines
                .peek(index)
                .is_some_and(|line| line.text().split('\t').count() == width)
        };
        if self.may_be_unquoted
            && (row.line_count > 1 || row.cells.len() < width)
            && (0..row.line_count).all(is_whole)
        {
            let line = lines.peek(0).filter(|line| !line.is_cut);
            if let Some(line) = line {
                row.cells = line.text().split('\t').map(String::from).collect();
                row.line_count = 1;
                row.problem = line.problem.clone();
                if !std::mem::replace(&mut self.has_ignored_quotes, true) {
                    lines.log.warn(format!(
                        "a quote in row {} would join whole cells or rows, so it is read as text; \
                         --input-format csv reads it as in CSV",
                        row.number
                    ));
                }
            }
        }
        for _ in 0..row.line_count {
            lines.next_line();
        }
        Some(row)
    }

    fn fault(&self, row: &Cells) -> Option<String> {
        if row.has_unpaired_quote && self.delimiter != Some('\t') {
            return Some("a cell opens with a quote (\") that nothing closes".to_owned());
        }
        let expected = self.table.names.len();
        let actual = row.cells.len();
        let counts = || format!("the header has {expected} cells, but this row has {actual}");
        let extra = row.cells.get(expected..).unwrap_or_default();
        if extra.iter().any(|cell| !cell.trim().is_empty()) {
            let delimiter = self.delimiter?;
            let extra = excerpt(&extra.join(&delimiter.to_string()), EXCERPT_CHARACTERS);
            return Some(format!(
                "{} ({extra:?} is left over); put quotes around a cell that holds {delimiter:?}",
                counts()
            ));
        }
        // A short row may have lost a cell anywhere, so its columns cannot be trusted.
        let unfilled = self.table.names.get(actual..).unwrap_or_default();
        let is_needed = |name: &String| !name.is_empty() && !LEFT_TO_FILL.contains(&name.as_str());
        unfilled.iter().any(is_needed).then(counts)
    }
}

/// The `|---|:--:|` below the header of a table in Markdown.
fn is_rule(cells: &[String]) -> bool {
    let is_dashes = |cell: &String| cell.trim().chars().all(|c| matches!(c, '-' | ':'));
    cells.iter().all(is_dashes) && cells.iter().any(|cell| cell.contains("--"))
}
