//! Says which item a rating is about, where there is no key.

use std::collections::HashMap;

use generica_tables::records::Record;
use unicode_normalization::UnicodeNormalization;

use super::mturk;

/// A row's item is told by the first of these, or else by all of the next, or else by the last.
const ID_COLUMNS: [&str; 4] = ["item", "item id", "id", mturk::ITEM];
const TEXT_COLUMNS: [&str; 6] = [
    "generic",
    "exemplar",
    "context",
    "statement",
    "sentence",
    "text",
];
/// Crowd-Kit's name for an item. Beside sentences it more likely says what was asked.
const TASK_COLUMN: &str = "task";

/// The sentences of each item, by its id and their column, with the row that first showed them.
#[derive(Debug, Default)]
pub(super) struct Items(HashMap<(String, &'static str), (String, String)>);

impl Items {
    /// The id of the row's item, which is `named` if the user has chosen a column for it.
    pub fn identify(&mut self, record: &Record, named: Option<String>) -> Result<String, String> {
        let texts = TEXT_COLUMNS.map(|name| record.get(name).unwrap_or_default());
        let column = ID_COLUMNS.into_iter().find(|name| record.has_column(name));
        let id = match (named, column) {
            (Some(id), _) => id,
            (None, Some(name)) => filled(record, name)?,
            _ if texts.iter().any(|text| !text.is_empty()) => {
                return Ok(texts.map(|text| text.to_lowercase()).join("\0"));
            }
            _ if record.has_column(TASK_COLUMN) => filled(record, TASK_COLUMN)?,
            _ => {
                return Err(
                    "nothing says what was rated; name its column with --item-column".into(),
                );
            }
        };
        let shown = TEXT_COLUMNS.into_iter().zip(texts);
        for (column, text) in shown.filter(|(_, text)| !text.is_empty()) {
            let first = self.0.entry((plain_id(&id), column));
            let (earlier, there) = first.or_insert_with(|| (text.to_string(), record.place()));
            if !letters(earlier).eq(letters(&text)) {
                return Err(format!(
                    "the item {id} is {text:?} here, but {earlier:?} at {there}; give each its own id, or name another column with --item-column"
                ));
            }
        }
        Ok(plain_id(&id))
    }
}

/// The value of a column that must have one.
pub(super) fn filled(record: &Record, column: &str) -> Result<String, String> {
    let value = record.get(column).map(String::from);
    value.ok_or_else(|| format!("{column:?} is empty"))
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    let letters = text.nfkc().filter(|it| it.is_alphanumeric());
    letters.flat_map(char::to_lowercase)
}

/// One spelling of a whole number, which spreadsheets and data frames turn from "001" into "1",
/// "1.0", "1,00" or "1e+00". Any other id, such as "1.10", stays as it is.
pub(super) fn plain_id(id: &str) -> String {
    let id: String = id.nfkc().collect();
    let digits = match id.split_once(['.', ',']) {
        Some((whole, "0" | "00")) => whole,
        _ => &id,
    };
    let in_powers = || {
        let number: f64 = id.parse().ok().filter(|_| id.contains('+'))?;
        // Beyond this a float has lost digits, and different ids would become one.
        (number.fract() == 0.0 && (0.0..1e15).contains(&number)).then_some(number as u128)
    };
    let number = digits.parse::<u128>().ok().or_else(in_powers);
    number.map_or(id, |number| number.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_spellings_of_a_whole_number_are_one_id() {
        for id in [
            "100",
            "100.0",
            "100,00",
            "00100",
            "1e+02",
            "1.00E+02",
            "１００",
        ] {
            assert_eq!(plain_id(id), "100");
        }
        for id in [
            "1.10",
            "1,000",
            "1e2",
            "a.0",
            "A7",
            "9007199254740993",
            "1.2e+18",
        ] {
            assert_eq!(plain_id(id), id);
        }
    }
}
