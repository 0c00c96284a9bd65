//! Finds a table's header and delimiter, and tells a table from plain text.

use super::cells::{self, Cells};
use super::columns::Required;
use super::limits::MAX_TITLE_ROWS;
use super::lines::Lines;
use super::log::Log;
use super::{InputFormat, ReadError, ReadOptions, formula, headerless, text};

pub(super) struct Header {
    /// Trimmed, but possibly empty or repeated.
    pub names: Vec<String>,
    /// `None` in a table of one column, where a comma is part of the sentence.
    pub delimiter: Option<char>,
    /// Whether a space follows each delimiter, as in `id, text`.
    pub is_spaced: bool,
    /// The number of its line.
    number: u64,
    /// How many lines ahead it starts, and the first row does.
    start: usize,
    pub end: usize,
}

/// The widest row since the last blank one. A data row that happens to hold the word "generic"
/// has a row as wide above it, and a header has not.
#[derive(Default)]
pub(super) struct Above(usize);

impl Above {
    /// `may_have_title` allows a header of one column below a title.
    pub fn allows_header(&self, names: &[String], may_have_title: bool) -> bool {
        filled(names) > self.0 || (may_have_title && self.0 == 1)
    }

    pub fn pass(&mut self, names: &[String]) {
        // A header may leave its first columns unnamed, as pandas does its index.
        let unnamed = names.iter().take_while(|name| name.is_empty()).count();
        self.0 = match filled(names) {
            0 => 0,
            1 => self.0.max(1),
            width => self.0.max(width + unnamed),
        };
    }
}

pub(super) fn filled(names: &[String]) -> usize {
    names.iter().filter(|name| !name.is_empty()).count()
}

pub(super) fn warn_of_title(number: u64, log: &Log) {
    log.warn(format!(
        "the header is row {number}; the rows above it are left out, and --header-row chooses another"
    ));
}

/// Finds the row that names the required columns, or failing that the likeliest header, so that
/// the error can list it. With no `format`, `None` means that the input is plain text.
pub(super) fn find(
    lines: &mut Lines,
    required: &Required,
    format: Option<InputFormat>,
    options: &ReadOptions,
) -> Result<Option<Header>, ReadError> {
    let declared = take_declared_delimiter(lines);
    let search = Search {
        required,
        is_table: format.is_some() || declared.is_some(),
        delimiters: match (options.delimiter.or(declared), format) {
            (Some(delimiter), _) => vec![delimiter],
            (None, Some(InputFormat::Tsv)) => vec!['\t', ',', ';', '|'],
            (None, _) => vec![',', ';', '\t', '|'],
        },
    };
    if options.header_row.is_some() || !options.column_names.is_empty() {
        return search.as_told(lines, options).map(Some);
    }
    let header = search.named_or_likeliest(lines);
    let is_named = header
        .as_ref()
        .is_some_and(|header| required.are_in(&header.names));
    if let Some(likeliest) = header
        .as_ref()
        .filter(|_| !is_named && options.text_column.is_none())
        && let Some(guessed) = search.headerless(lines, likeliest)
    {
        headerless::warn(&guessed.names, &lines.log);
        return Ok(Some(guessed));
    }
    if let Some(header) = header.as_ref().filter(|header| header.start > 0) {
        warn_of_title(header.number, &lines.log);
    }
    Ok(header)
}

struct Search<'a> {
    required: &'a Required,
    /// Whether the input is known to be a table.
    is_table: bool,
    delimiters: Vec<char>,
}

impl Search<'_> {
    /// The row `index` lines ahead, as each of the delimiters splits it.
    fn splits(&self, lines: &mut Lines, index: usize) -> Vec<Header> {
        let max_lines = if self.is_table || !lines.is_live() {
            lines.holding.max_row_lines()
        } else {
            1
        };
        let split = |&delimiter| {
            let row = cells::peek_row(lines, index, Some(delimiter), max_lines)?;
            Some(header(&row, delimiter, index))
        };
        self.delimiters.iter().filter_map(split).collect()
    }

    fn best_split(&self, lines: &mut Lines, index: usize) -> Option<Header> {
        let line = lines.peek(index)?;
        // Reversed, so that the earlier delimiter wins a tie.
        self.splits(lines, index)
            .into_iter()
            .rev()
            .max_by_key(|header| {
                let names = &header.names;
                let is_tight = header
                    .delimiter
                    .is_some_and(|delimiter| splits_words(line.text(), delimiter));
                (
                    self.required.are_in(names),
                    is_tight,
                    filled(names),
                    names.len(),
                )
            })
    }

    fn as_told(&self, lines: &mut Lines, options: &ReadOptions) -> Result<Header, ReadError> {
        if let Some(row) = options.header_row.map(u64::from) {
            while lines.peek(0).is_some_and(|line| line.number < row) {
                lines.next_line();
            }
            if lines
                .peek(0)
                .is_none_or(|line| line.number > row || line.is_blank())
            {
                let cause = format!("row {row}, which --header-row names, is empty or absent");
                return Err(lines.take_failure().unwrap_or(lines.log.invalid(cause)));
            }
        }
        let names: Vec<_> = options
            .column_names
            .iter()
            .map(|name| name.trim().to_owned())
            .collect();
        let fitting = self
            .splits(lines, 0)
            .into_iter()
            .find(|row| row.names.len() == names.len());
        let Some(mut header) = fitting.or_else(|| self.best_split(lines, 0)) else {
            return Err(lines.log.invalid("it has no rows"));
        };
        if names.len() > 1 && names.len() != header.names.len() {
            return Err(lines.log.invalid(format!(
                "--column-names gives {} names, but row {} has {} cells; --delimiter says what is between them",
                names.len(),
                header.number,
                header.names.len()
            )));
        }
        if !names.is_empty() {
            header.delimiter = header.delimiter.filter(|_| names.len() > 1);
            header.names = names;
        }
        if options.header_row.is_none() {
            header.end = 0;
        }
        Ok(header)
    }

    fn named_or_likeliest(&self, lines: &mut Lines) -> Option<Header> {
        let mut likeliest = None::<Header>;
        let mut above = Above::default();
        for index in 0..MAX_TITLE_ROWS {
            let line = if self.is_table {
                lines.peek(index)
            } else {
                lines.peek_if_ready(index)
            };
            let Some(line) = line else { break };
            let header = self.best_split(lines, index)?;
            let width = filled(&header.names);
            if self.required.are_in(&header.names)
                && above.allows_header(&header.names, self.is_table)
            {
                let is_prose = width > 1 && looks_like_prose(line.text(), &header);
                if self.is_table || (!is_prose && (index == 0 || width > 1)) {
                    return Some(header);
                }
            }
            let is_empty = |name: &String| name.chars().all(|c| self.delimiters.contains(&c));
            above.pass(if header.names.iter().all(is_empty) {
                &[]
            } else {
                &header.names
            });
            let is_candidate = self.is_table || (index == 0 && looks_tabular(line.text(), &header));
            if is_candidate
                && likeliest
                    .as_ref()
                    .is_none_or(|best| filled(&best.names) < width.min(2))
            {
                likeliest = Some(header);
            }
        }
        likeliest
    }

    /// The first row as data: of one column, in which delimiters are punctuation, or of several.
    fn headerless(&self, lines: &mut Lines, likeliest: &Header) -> Option<Header> {
        let mut delimiter = likeliest.delimiter;
        let mut sample = cells::sample(lines, 0, delimiter);
        let is_punctuated = |row: &Vec<String>| row[1..].iter().all(|cell| cell.starts_with(' '));
        let is_regular = sample.len() > 1 && sample.iter().all(|row| row.len() == sample[0].len());
        if matches!(delimiter, Some(',' | ';')) && sample.iter().all(is_punctuated) && !is_regular {
            delimiter = None;
            sample = cells::sample(lines, 0, None);
        } else if likeliest.start > 0 {
            return None;
        }
        Some(Header {
            names: headerless::guess(&sample, self.required)?,
            delimiter,
            is_spaced: delimiter.is_some() && likeliest.is_spaced,
            number: likeliest.number,
            start: 0,
            end: 0,
        })
    }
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
    let name = |cell: &String| formula::unguard(cell.trim().to_owned());
    Header {
        names: row.cells.iter().map(name).collect(),
        delimiter: (row.cells.len() > 1).then_some(delimiter),
        is_spaced: row.cells.len() > 1
            && row.cells[1].starts_with(' ')
            && row.cells[1..]
                .iter()
                .all(|cell| cell.is_empty() || cell.starts_with(' ')),
        number: row.number,
        end: index + row.line_count,
        start: index,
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
    let ends = [header.names.first(), header.names.last()];
    let has_number = ends
        .into_iter()
        .flatten()
        .any(|cell| headerless::is_number(cell));
    let follows_period = sentence.contains(&format!(".{delimiter}"));
    let is_like_cells = has_number || follows_period || has_short_names(header);
    delimiter == '\t' || (splits_words(sentence, delimiter) && is_like_cells)
}

/// Prose has a space after its commas, except within numbers.
fn splits_words(line: &str, delimiter: char) -> bool {
    line.match_indices(delimiter).any(|(at, _)| {
        let before = &line[..at];
        let after = &line[at + delimiter.len_utf8()..];
        let is_digit = |c: char| c.is_ascii_digit();
        let is_in_number = before.ends_with(is_digit) && after.starts_with(is_digit);
        after.starts_with(|c: char| !c.is_whitespace()) && !is_in_number
    })
}
