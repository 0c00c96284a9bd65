//! Cuts out the text of each row. `serde_json` cannot go on after an error, so this is what keeps
//! a malformed row from spoiling the rest.

use std::sync::Arc;

use super::parse;
use crate::records::lines::{Line, Lines};
use crate::records::record::Row;

pub(super) struct Splitter {
    /// The column for a row that is just a string.
    text_column: String,
    /// Inside the array: the current line, and the byte reached in it.
    array: Option<(Arc<Line>, usize)>,
    items: u64,
    /// The length of the rows so far.
    pub bytes: usize,
}

impl Splitter {
    pub fn new(lines: &mut Lines, text_column: &str) -> Self {
        while lines
            .skip_blank_lines()
            .is_some_and(|line| line.raw.starts_with("//"))
        {
            lines.next_line();
        }
        let start = lines.peek(0).and_then(|line| {
            let inside = line.raw.trim_start().strip_prefix('[')?;
            Some(line.raw.len() - inside.len())
        });
        Self {
            text_column: text_column.to_owned(),
            array: start.and_then(|offset| Some((lines.next_piece()?, offset))),
            items: 0,
            bytes: 0,
        }
    }

    pub fn next_row(&mut self, lines: &mut Lines) -> Option<Row> {
        let mut item = None;
        while item.is_none() && self.array.is_some() {
            item = self.next_item(lines);
        }
        let row = item.or_else(|| self.next_line(lines))?;
        let unused = self
            .array
            .as_ref()
            .map(|(line, offset)| line.raw.len() - offset);
        let share = Some(lines.share(unused.unwrap_or(0)));
        Some(Row { share, ..row })
    }

    fn next_line(&mut self, lines: &mut Lines) -> Option<Row> {
        let limit = lines.holding.max_row_bytes();
        lines.skip_blank_lines()?;
        let first = lines.next_line()?;
        let mut text = first.raw.clone();
        let mut problem = first.problem.clone();
        let mut nesting = Nesting::default();
        nesting.pass(&text);
        // An unfinished object goes on over indented lines, but not over the start of the next.
        let continues =
            |line: Arc<Line>| line.raw.starts_with([' ', '\t', '}', ']', '"', '\r', '\n']);
        while nesting.depth > 0 && text.len() < limit && lines.peek(0).is_some_and(continues) {
            let line = lines.next_line()?;
            nesting.pass(&line.raw);
            text.push_str(&line.raw);
            problem = problem.or_else(|| line.problem.clone());
        }
        if first.is_cut || (nesting.depth > 0 && text.len() >= limit) {
            return Some(parse::unparsed(
                first.number,
                &text,
                lines.holding.too_long(),
            ));
        }
        Some(
            self.parse(first.number, text.trim().trim_end_matches(','))
                .with_problem(problem),
        )
    }

    /// Reads to the array's next comma or its end. `None` if nothing stood there.
    fn next_item(&mut self, lines: &mut Lines) -> Option<Row> {
        let limit = lines.holding.max_row_bytes();
        let (mut line, mut offset) = self.array.take()?;
        let mut text = String::new();
        let mut problem = None;
        let mut nesting = Nesting::default();
        loop {
            let rest = &line.raw[offset..];
            let end = rest.bytes().position(|byte| {
                let is_outside = nesting.depth == 0 && !nesting.in_string;
                nesting.step(byte);
                is_outside && matches!(byte, b',' | b']')
            });
            let part = &rest[..end.unwrap_or(rest.len())];
            if text.len() <= limit {
                text.push_str(part);
            }
            if part.contains('\u{FFFD}') {
                problem = problem.or_else(|| line.problem.clone());
            }
            match end.map(|end| rest.split_at(end + 1)) {
                Some((item, _)) if item.ends_with(',') => {
                    self.array = Some((line.clone(), offset + item.len()));
                    break;
                }
                Some((_, after)) if after.trim().is_empty() => break,
                Some(_) => {
                    let cause = "text follows the bracket that ends the JSON array";
                    lines.abandon(self.items + 2, cause.to_owned());
                    break;
                }
                None => {}
            }
            let Some(next) = lines.next_piece() else {
                let cause = "the JSON array never ends: it is cut short, or a bracket is missing";
                lines.fail(self.items + 1, cause.to_owned());
                return None;
            };
            line = next;
            offset = 0;
        }
        if text.trim().is_empty() {
            return None;
        }
        self.items += 1;
        if text.len() > limit {
            return Some(parse::unparsed(self.items, &text, lines.holding.too_long()));
        }
        Some(self.parse(self.items, text.trim()).with_problem(problem))
    }

    fn parse(&mut self, number: u64, text: &str) -> Row {
        self.bytes += text.len();
        parse::row(number, text, &self.text_column)
    }
}

/// Follows strings and brackets through JSON text, well-formed or not.
#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Nesting {
    fn pass(&mut self, text: &str) {
        text.bytes().for_each(|byte| self.step(byte));
    }

    fn step(&mut self, byte: u8) {
        let is_escaped = std::mem::take(&mut self.is_escaped);
        match byte {
            // No string spans lines, so a missing quote does not reach the next.
            b'\n' | b'\r' => self.in_string = false,
            _ if is_escaped => {}
            b'\\' => self.is_escaped = self.in_string,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => {}
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
    }
}
