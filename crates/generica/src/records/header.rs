//! Finds a table's header and delimiter, and tells a table from plain text.

use super::cells::{self, Cells, MAX_ROW_LINES};
use super::columns::Required;
use super::lines::Lines;
use super::{InputFormat, output, text};

/// How far down the header may be.
const MAX_TITLE_LINES: usize = 30;

pub(super) struct Header {
    /// Trimmed, but possibly empty or repeated.
    pub names: Vec<String>,
    /// `None` in a table of one column, where a comma is part of the sentence.
    pub delimiter: Option<char>,
    /// The number of its line, and how many lines ahead the first row is.
    pub number: u64,
    pub end: usize,
    pub is_below_title: bool,
}

/// Finds the row that names the required columns, or failing that the likeliest header, so that
/// the error can list it. With no `format`, `None` means that the input is plain text.
pub(super) fn find(
    lines: &mut Lines,
    required: &Required,
    format: Option<InputFormat>,
) -> Option<Header> {
    let declared = take_declared_delimiter(lines);
    let is_table = format.is_some() || declared.is_some();
    let delimiters = match (declared, format) {
        (Some(delimiter), _) => vec![delimiter],
        (None, Some(InputFormat::Tsv)) => vec!['\t', ',', ';', '|'],
        (None, _) => vec![',', ';', '\t', '|'],
    };
    let max_lines = if is_table || !lines.is_live {
        MAX_ROW_LINES
    } else {
        1
    };

    let mut likeliest: Option<(usize, Header)> = None;
    // The widest row since the last blank one. A data row that happens to hold the word
    // "generic" has a row as wide above it, and a header has not.
    let mut widest_above = 0;
    for index in 0..MAX_TITLE_LINES {
        let line = if is_table {
            lines.peek(index)
        } else {
            lines.peek_if_ready(index)
        };
        let Some(line) = line else { break };
        let splits = delimiters.iter().filter_map(|&delimiter| {
            let row = cells::peek_row(lines, index, Some(delimiter), max_lines)?;
            Some((row.filled(), header(&row, delimiter, index)))
        });
        // Reversed, so that the earlier delimiter wins a tie.
        let (width, header) = splits.rev().max_by_key(|(width, header)| {
            (
                required.are_in(header.names.iter()),
                *width,
                header.names.len(),
            )
        })?;
        if required.are_in(header.names.iter()) {
            let stands_out = width > widest_above || (is_table && widest_above == 1);
            let is_prose = width > 1 && looks_like_prose(line.text(), &header);
            if stands_out && (is_table || (!is_prose && (index == 0 || width > 1))) {
                return Some(header);
            }
        }
        let is_empty = header
            .names
            .iter()
            .all(|name| name.chars().all(|c| delimiters.contains(&c)));
        // A header may leave its first columns unnamed, as pandas does its index.
        let unnamed = header.names.iter().take_while(|name| name.is_empty());
        let extent = if width > 1 {
            width + unnamed.count()
        } else {
            width
        };
        widest_above = if is_empty {
            0
        } else {
            widest_above.max(extent)
        };
        let is_candidate = is_table || (index == 0 && looks_tabular(line.text(), &header));
        if is_candidate
            && likeliest
                .as_ref()
                .is_none_or(|(widest, _)| *widest < width.min(2))
        {
            likeliest = Some((width, header));
        }
    }
    likeliest.map(|(_, header)| header)
}

/// Excel's `sep=;` line.
fn take_declared_delimiter(lines: &mut Lines) -> Option<char> {
    let line = lines.peek(0)?;
    let declaration = line.text().trim_matches('"');
    let (_, rest) = declaration
        .split_once('=')
        .filter(|(key, _)| key.eq_ignore_ascii_case("sep"))?;
    let delimiter = rest.chars().next().filter(|c| !c.is_alphanumeric())?;
    lines.next_line();
    Some(delimiter)
}

fn header(row: &Cells, delimiter: char, index: usize) -> Header {
    let name = |cell: &String| output::unguard(cell.trim().to_owned());
    Header {
        names: row.cells.iter().map(name).collect(),
        delimiter: (row.cells.len() > 1).then_some(delimiter),
        number: row.number,
        end: index + row.line_count,
        is_below_title: index > 0,
    }
}

/// Tells "Words, text, and pictures inform" from the header "id, text, true label".
fn looks_like_prose(line: &str, header: &Header) -> bool {
    let ends_sentence = line.trim_end().ends_with(['.', '!', '?']);
    header.delimiter == Some(',')
        && line.contains(", ")
        && (ends_sentence || !has_short_names(header))
}

fn has_short_names(header: &Header) -> bool {
    header
        .names
        .iter()
        .all(|name| name.split_whitespace().count() <= 2)
}

/// Whether a first line is a row of cells, though not with the columns that are needed. Reading
/// it as text would score "7,Birds fly" as a sentence.
fn looks_tabular(line: &str, header: &Header) -> bool {
    let sentence = text::without_list_marker(line);
    let Some(delimiter) = header
        .delimiter
        .filter(|&delimiter| sentence.contains(delimiter))
    else {
        return false;
    };
    // Prose has a space after its commas, except within numbers.
    let splits_words = sentence.match_indices(delimiter).any(|(at, _)| {
        let (before, after) = (&sentence[..at], &sentence[at + delimiter.len_utf8()..]);
        let is_digit = |c: char| c.is_ascii_digit();
        let is_in_number = before.ends_with(is_digit) && after.starts_with(is_digit);
        after.starts_with(|c: char| !c.is_whitespace()) && !is_in_number
    });
    let starts_with_id = header.names[0].parse::<u64>().is_ok();
    delimiter == '\t' || (splits_words && (starts_with_id || has_short_names(header)))
}
