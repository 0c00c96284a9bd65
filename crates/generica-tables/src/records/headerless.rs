//! Names the columns of a table whose first row is data, if its cells leave no doubt.

use super::columns::Required;
use super::log::Log;

/// How many of its cells tell what a column holds.
const MOSTLY_PERCENT: usize = 80;

/// Names for the columns of `sample`, the first rows, of which the one with sentences is the text.
pub(super) fn guess(sample: &[Vec<String>], required: &Required) -> Option<Vec<String>> {
    let first = sample.first().filter(|_| required.is_text_alone())?;
    let cells = |rows: &'_ [Vec<String>], column: usize| -> Vec<String> {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells
            .map(|cell| cell.trim().to_owned())
            .filter(|cell| !cell.is_empty())
            .collect()
    };
    let mostly = |column, test: fn(&str) -> bool| {
        let cells = cells(sample, column);
        let passing = cells.iter().filter(|cell| test(cell)).count();
        !cells.is_empty() && 100 * passing >= MOSTLY_PERCENT * cells.len()
    };
    let mut prose: Vec<_> = (0..first.len())
        .filter(|&column| mostly(column, |cell| words(cell) > 1))
        .collect();
    if prose.iter().any(|&column| mostly(column, is_sentence)) {
        // Terms of two words, such as "polar bear".
        prose.retain(|&column| {
            mostly(column, is_sentence) || !mostly(column, |cell| words(cell) < 3)
        });
    }
    let [text] = prose[..] else { return None };

    // The first row's cells above columns of numbers: numbers in a row of data, names in a header.
    let is_numeric = |&column: &usize| {
        let below = cells(&sample[1..], column);
        below.iter().all(|cell| is_number(cell)) && (!below.is_empty() || is_number(&first[column]))
    };
    let tops = (0..first.len())
        .filter(is_numeric)
        .map(|column| first[column].trim());
    let tops: Vec<_> = tops.filter(|top| !top.is_empty()).collect();
    let is_data = if tops.is_empty() {
        is_sentence(&first[text]) || (first.len() == 1 && words(&first[text]) > 2)
    } else {
        tops.iter().all(|top| is_number(top)) && words(&first[text]) > 1
    };
    let name = |column| {
        if column == text {
            required.text_name().to_owned()
        } else {
            format!("column_{}", column + 1)
        }
    };
    is_data.then(|| (0..first.len()).map(name).collect())
}

pub(super) fn warn(names: &[String], log: &Log) {
    log.warn(format!(
        "it has no header, so its columns are taken as {}; --column-names gives other names, \
         and --header-row 1 makes the first row the header",
        names.join(",")
    ));
}

fn words(cell: &str) -> usize {
    let words = cell.split_whitespace();
    words
        .filter(|word| word.contains(char::is_alphabetic))
        .count()
}

fn is_sentence(cell: &str) -> bool {
    words(cell) > 1 && cell.trim_end().ends_with(['.', '!'])
}

pub(super) fn is_number(cell: &str) -> bool {
    let cell = cell.trim();
    cell.ends_with(|c: char| c.is_ascii_digit()) && cell.replace(',', ".").parse::<f64>().is_ok()
}
