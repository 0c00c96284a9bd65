//! Splits one row of a table into cells.
//!
//! The `csv` crate accepts any quoting, so one stray quote silently swallows the rows after it.
//! Here a quote opens a cell only if a quote at the end of a cell closes it; otherwise the fault
//! stays on its own line.

use super::limits::{EXCERPT_CHARACTERS, MAX_CELLS, excerpt};
use super::lines::Lines;

#[derive(Default)]
pub(super) struct Cells {
    pub cells: Vec<String>,
    /// The number of the first line.
    pub number: u64,
    pub line_count: usize,
    pub problem: Option<String>,
    pub has_unpaired_quote: bool,
}

impl Cells {
    pub fn filled(&self) -> usize {
        self.cells
            .iter()
            .filter(|cell| !cell.trim().is_empty())
            .count()
    }
}

pub(super) fn too_wide() -> String {
    format!("it has more columns than the limit of {MAX_CELLS}")
}

/// A place in the lines ahead: the index of a line, and a byte in it.
type Place = (usize, usize);

/// Peeks at the row that starts `first` lines ahead. Without a delimiter, it is one cell.
pub(super) fn peek_row(
    lines: &mut Lines,
    first: usize,
    delimiter: Option<char>,
    max_lines: usize,
) -> Option<Cells> {
    let line = lines.peek(first)?;
    let mut row = Cells {
        number: line.number,
        line_count: 1,
        ..Cells::default()
    };
    if line.is_cut {
        row.cells.push(excerpt(line.text(), EXCERPT_CHARACTERS));
        row.problem = Some(lines.holding.too_long());
        return Some(row);
    }
    let mut index = first;
    let mut offset = 0;
    while row.cells.len() <= MAX_CELLS {
        let line = lines.peek(index)?;
        let rest = &line.text()[offset..];
        let inside = rest.trim_start_matches(' ').strip_prefix('"');
        let quoted = inside.and_then(|inside| {
            let start = (index, line.text().len() - inside.len());
            quoted_cell(lines, start, delimiter, first + max_lines)
        });
        if let Some((cell, end)) = quoted {
            row.cells.push(cell);
            (index, offset) = end;
        } else {
            row.has_unpaired_quote |=
                inside.is_some_and(|text| !text.replace("\"\"", "").contains('"'));
            let length = delimiter.and_then(|d| rest.find(d)).unwrap_or(rest.len());
            row.cells.push(rest[..length].to_owned());
            offset += length;
        }
        match lines.peek(index)?.text()[offset..].chars().next() {
            Some(delimiter) => offset += delimiter.len_utf8(),
            None => break,
        }
    }
    row.line_count = index - first + 1;
    row.problem = (first..=index).find_map(|index| lines.peek(index)?.problem.clone());
    if row.cells.len() > MAX_CELLS {
        row.problem = Some(too_wide());
    }
    Some(row)
}

/// The cells of the first rows from `first` lines ahead, as far as they have arrived.
pub(super) fn sample(lines: &mut Lines, first: usize, delimiter: Option<char>) -> Vec<Vec<String>> {
    const ROWS: usize = 100;
    const LINES: usize = 1000;
    const BYTES: u64 = 1 << 20;
    let max_lines = if lines.is_live() {
        1
    } else {
        lines.holding.max_row_lines()
    };
    let mut rows = Vec::new();
    let mut index = first;
    let mut start = None;
    while index < first + LINES
        && rows.len() < ROWS
        && let Some(line) = lines.peek_if_ready(index)
        && line.end - *start.get_or_insert(line.end) < BYTES
        && let Some(row) = peek_row(lines, index, delimiter, max_lines)
    {
        index += row.line_count;
        if row.filled() > 0 {
            rows.push(row.cells);
        }
    }
    rows
}

/// The cell after an opening quote and the place where it ends, if it is properly closed.
fn quoted_cell(
    lines: &mut Lines,
    (mut index, mut offset): Place,
    delimiter: Option<char>,
    end_index: usize,
) -> Option<(String, Place)> {
    let mut cell = String::new();
    while index < end_index && cell.len() <= lines.holding.max_row_bytes() {
        let line = lines.peek(index).filter(|line| !line.is_cut)?;
        let Some(length) = line.raw[offset..].find('"') else {
            cell.push_str(&line.raw[offset..]);
            index += 1;
            offset = 0;
            continue;
        };
        cell.push_str(&line.raw[offset..offset + length]);
        offset += length + 1;
        let rest = &line.text()[offset..];
        if rest.starts_with('"') {
            cell.push('"');
            offset += 1;
            continue;
        }
        let rest = rest.trim_start_matches(' ');
        let is_closed = rest.is_empty() || rest.chars().next() == delimiter;
        return is_closed.then(|| (cell, (index, line.text().len() - rest.len())));
    }
    None
}
