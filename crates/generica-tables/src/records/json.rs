//! Reads JSON Lines, indented objects one after another, or an array, a row at a time.
//!
//! Each row's text is cut out first and parsed by itself, so a malformed one spoils no other.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::columns::Required;
use super::limits::{Holding, MAX_NESTING, MAX_TITLE_ROWS, excerpt};
use super::lines::{Line, Lines};
use super::record::{Row, Rows};
use super::{ReadError, frames};

/// Holds the text of a row that is not a JSON object.
pub(super) const UNPARSED: &str = "unparsed";

/// How many rows are read first, to learn the columns.
const SAMPLE_ROWS: usize = 1000;
const SAMPLE_BYTES: usize = 16 << 20;

/// Whether the next line, or the first after some comments, starts JSON, unlike "[1] Birds fly".
pub(super) fn starts_json(lines: &mut Lines) -> bool {
    let mut ahead = (0..MAX_TITLE_ROWS).map_while(|index| lines.peek(index));
    let Some(line) = ahead.find(|line| !line.is_blank() && !line.raw.starts_with("//")) else {
        return false;
    };
    let line = line.raw.trim();
    let inside = line.strip_prefix('[').map(str::trim_start);
    line.starts_with('{')
        || inside.is_some_and(|rest| rest.is_empty() || rest.starts_with(['{', '"', ']']))
}

/// Reads the first rows, to learn the columns; of a live stream, only up to the first usable one.
pub(super) fn open(mut lines: Lines, required: &Required) -> Result<Rows, ReadError> {
    let mut json = Json::new(&mut lines, required.text_name());
    let (mut sample, mut may_grow) = (Vec::new(), false);
    while !may_grow && let Some(row) = json.next_row(&mut lines) {
        may_grow = (lines.is_live() && is_usable(&row, required))
            || sample.len() + 1 == SAMPLE_ROWS
            || (json.bytes > SAMPLE_BYTES && (!sample.is_empty() || is_usable(&row, required)));
        sample.push(row);
    }
    if let [only] = &mut sample[..]
        && !may_grow
        && let Some(rows) = frames::unfold(only, required, &lines.log)
    {
        sample = rows;
    }
    let (columns, nested) = names(&sample);
    if !required.are_in(&columns)
        && let Some(failure) = lines.take_failure()
    {
        return Err(failure);
    }
    let is_sized = !lines.is_live();
    let rest = lines.into_rows(move |lines| json.next_row(lines));
    Ok(Rows {
        nested,
        may_grow,
        ..Rows::new(columns, is_sized, sample.into_iter().map(Ok).chain(rest))
    })
}

/// One row for each of `items`, whatever it holds.
pub(super) fn list(items: Vec<String>, required: &Required, holding: Holding) -> Rows {
    let mut json = Json {
        text_column: required.text_name().to_owned(),
        array: None,
        items: 0,
        bytes: 0,
    };
    let count = items.len() as f64;
    let rows = Vec::from_iter(items.into_iter().zip(1..).map(|(item, number)| {
        let row = match item.len() > holding.max_row_bytes() {
            true => unparsed(number, &item, holding.too_long()),
            false => json.parse(number, &item),
        };
        let share = Some(number as f64 / count);
        Row { share, ..row }
    }));
    let (columns, nested) = names(&rows);
    Rows {
        nested,
        ..Rows::new(columns, true, rows.into_iter().map(Ok))
    }
}

/// The columns of `rows`, and the fields inside them.
fn names(rows: &[Row]) -> (Vec<String>, Vec<String>) {
    let keys = IndexSet::<&String>::from_iter(rows.iter().flat_map(|row| row.columns.keys()));
    let nested = IndexSet::<String>::from_iter(rows.iter().flat_map(|row| fields(&row.columns)));
    (keys.into_iter().cloned().collect(), Vec::from_iter(nested))
}

fn is_usable(row: &Row, required: &Required) -> bool {
    let names = Vec::from_iter(row.columns.keys().cloned());
    let text = required
        .text_columns(&names)
        .first()
        .map(|&name| &row.columns[name]);
    // A list or an object in the text's place may be a whole column of texts.
    !text.is_some_and(|text| text.is_array() || text.is_object())
        && required
            .clone()
            .settle("", &names, &fields(&row.columns))
            .is_ok()
}

/// The paths of the fields inside an object's columns.
fn fields(object: &Map<String, Value>) -> Vec<String> {
    const MOST: usize = 1000;
    let mut paths = Vec::new();
    for (name, value) in object.iter().filter(|(name, _)| name.len() < MOST) {
        if let Value::Object(inner) = value {
            let inside = inner.keys().cloned().chain(fields(inner));
            paths.extend(
                inside
                    .take(MOST - paths.len())
                    .map(|path| format!("{name}.{path}")),
            );
        }
    }
    paths
}

struct Json {
    /// The column for a row that is just a string.
    text_column: String,
    /// Inside the array: the current line, and the byte reached in it.
    array: Option<(Arc<Line>, usize)>,
    items: u64,
    /// The length of the rows so far.
    bytes: usize,
}

impl Json {
    fn new(lines: &mut Lines, text_column: &str) -> Self {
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

    fn next_row(&mut self, lines: &mut Lines) -> Option<Row> {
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
        let (mut text, mut problem) = (first.raw.clone(), first.problem.clone());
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
            return Some(unparsed(first.number, &text, lines.holding.too_long()));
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
        let (mut text, mut problem) = (String::new(), None);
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
            (line, offset) = (next, 0);
        }
        if text.trim().is_empty() {
            return None;
        }
        self.items += 1;
        Some(match text.len() > limit {
            true => unparsed(self.items, &text, lines.holding.too_long()),
            false => self.parse(self.items, text.trim()).with_problem(problem),
        })
    }

    fn parse(&mut self, number: u64, text: &str) -> Row {
        self.bytes += text.len();
        let prepared = Prepared::new(text);
        match serde_json::from_str(&prepared.text) {
            Ok(Value::Object(columns)) => Row {
                number,
                problem: (prepared.keys > columns.len()).then(|| "a key appears twice".to_owned()),
                columns,
                big_integers: prepared.big_integers,
                ..Row::default()
            },
            Ok(Value::String(sentence)) if prepared.big_integers.is_empty() => {
                Row::single(number, &self.text_column, &sentence)
            }
            Ok(_) => unparsed(
                number,
                text,
                "it is neither a JSON object nor a string".to_owned(),
            ),
            Err(error) if error.to_string().starts_with("recursion limit") => {
                let cause = format!("it is nested deeper than the limit of {MAX_NESTING} levels");
                unparsed(number, text, cause)
            }
            Err(error) => {
                // The parser counts lines within the row, which would read as the file's.
                let cause = error.to_string().replace(" at line 1 column", " at column");
                unparsed(number, text, format!("it is not valid JSON ({cause})"))
            }
        }
    }
}

fn unparsed(number: u64, text: &str, problem: String) -> Row {
    Row::single(number, UNPARSED, &excerpt(text.trim(), 1000)).with_problem(Some(problem))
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

/// A row's text, made ready for `serde_json`, which rounds huge integers, refuses the `NaN` that
/// Python writes and the last comma that people type, and keeps quiet about repeated keys. Its `arbitrary_precision` feature is no
/// way out: it changes how every crate in the build reads numbers.
#[derive(Default)]
struct Prepared {
    text: String,
    big_integers: Vec<String>,
    /// How many keys the outermost object has.
    keys: usize,
}

impl Prepared {
    fn new(source: &str) -> Self {
        let mut prepared = Self::default();
        let mut nesting = Nesting::default();
        let mut rest = source;
        while let Some(first) = rest.chars().next() {
            if nesting.in_string && !nesting.is_escaped {
                let is_special = |byte| matches!(byte, b'"' | b'\\' | b'\n' | b'\r');
                let plain = rest.bytes().position(is_special).unwrap_or(rest.len());
                if plain > 0 {
                    prepared.text.push_str(&rest[..plain]);
                    rest = &rest[plain..];
                    continue;
                }
            }
            let in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '+' | '.');
            if nesting.in_string || !in_word(first) {
                if !nesting.in_string && matches!(first, '}' | ']') {
                    prepared.blank_last_comma();
                }
                prepared.keys +=
                    usize::from(first == ':' && !nesting.in_string && nesting.depth == 1);
                nesting.step(rest.as_bytes()[0]);
                prepared.text.push(first);
                rest = &rest[first.len_utf8()..];
                continue;
            }
            let word;
            (word, rest) = rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len()));
            if matches!(word, "NaN" | "Infinity" | "-Infinity") {
                prepared.text.push_str("null");
            } else if is_big_integer(word) {
                prepared.text.extend(["\"", word, "\""]);
                prepared.big_integers.push(word.to_owned());
            } else {
                prepared.text.push_str(word);
            }
        }
        prepared
    }

    fn blank_last_comma(&mut self) {
        if let Some(place) = self.text.trim_end().strip_suffix(',').map(str::len) {
            self.text.replace_range(place..=place, " ");
        }
    }
}

fn is_big_integer(word: &str) -> bool {
    let digits = word.strip_prefix('-').unwrap_or(word);
    digits.starts_with(|c| matches!(c, '1'..='9'))
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && word.parse::<i64>().is_err()
        && word.parse::<u64>().is_err()
}

/// A value as JSON text, with the row's big integers as numbers again.
pub(super) fn to_text(value: &Value, big_integers: &[String]) -> String {
    let inner = |value| to_text(value, big_integers);
    match value {
        _ if big_integers.is_empty() => value.to_string(),
        Value::String(digits) if big_integers.contains(digits) => digits.clone(),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inner)).join(",")),
        Value::Object(map) => {
            let pair = |(key, value): (&String, _)| {
                format!("{}:{}", Value::from(key.as_str()), inner(value))
            };
            format!("{{{}}}", Vec::from_iter(map.iter().map(pair)).join(","))
        }
        _ => value.to_string(),
    }
}
