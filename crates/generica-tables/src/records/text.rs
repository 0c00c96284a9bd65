//! Reads plain text: a sentence a line, perhaps numbered or bulleted.

use super::limits::{EXCERPT_CHARACTERS, excerpt};
use super::lines::Lines;
use super::record::{Row, Rows};

pub(super) fn open(lines: Lines, column: &str) -> Rows {
    let columns = vec![column.to_owned()];
    let column = column.to_owned();
    let is_sized = !lines.is_live();
    let rows = lines.into_rows(move |lines| next_row(lines, &column));
    Rows::new(columns, is_sized, rows)
}

fn next_row(lines: &mut Lines, column: &str) -> Option<Row> {
    lines.skip_blank_lines()?;
    let line = lines.next_line()?;
    let sentence = without_list_marker(line.text());
    if line.is_cut {
        let row = Row::single(line.number, column, &excerpt(sentence, EXCERPT_CHARACTERS));
        return Some(row.with_problem(Some(lines.holding.too_long())));
    }
    Some(Row::single(line.number, column, sentence).with_problem(line.problem.clone()))
}

/// Drops a leading `-`, `•`, `12.`, `12)`, `(12)`, `[12]` or `b)`.
///
/// A bare number ("3 is prime") and an initial ("E. coli") belong to the sentence.
pub(super) fn without_list_marker(line: &str) -> &str {
    let line = line.trim();
    if let Some(rest) = line.strip_prefix(['•', '◦', '▪', '‣', '●', '·', '\u{F0B7}']) {
        return rest.trim_start();
    }
    let Some((marker, rest)) = line.split_once(char::is_whitespace) else {
        return line;
    };
    let is_number = |label: &str| !label.is_empty() && label.bytes().all(|b| b.is_ascii_digit());
    let is_letter = |label: &str| matches!(label.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z']);
    let in_brackets = marker
        .trim_start_matches(['(', '['])
        .strip_suffix([')', ']']);
    let is_marker = matches!(marker, "-" | "*" | "+" | "–" | "—")
        || marker.strip_suffix('.').is_some_and(is_number)
        || in_brackets.is_some_and(|label| is_number(label) || is_letter(label));
    if is_marker { rest.trim_start() } else { line }
}
