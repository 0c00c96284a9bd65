//! Parses the text of one row with `serde_json`.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::{Map, Value};

use crate::records::limits::{MAX_NESTING, excerpt};
use crate::records::record::Row;

/// Holds the text of a row that is not a JSON object.
pub const UNPARSED: &str = "unparsed";
const UNPARSED_CHARACTERS: usize = 1000;

/// A string on its own is a row with that text in `text_column`.
pub(super) fn row(number: u64, text: &str, text_column: &str) -> Row {
    let mut big_integers = Vec::new();
    let item = serde_json::from_str(text)
        .ok()
        .filter(|item: &Item| !item.columns.values().any(may_be_rounded))
        .map_or_else(
            || serde_json::from_slice(&mend(text, &mut big_integers)),
            Ok,
        );
    let problem = match item {
        Ok(Item {
            sentence: Some(sentence),
            ..
        }) if big_integers.is_empty() => {
            return Row::single(number, text_column, &sentence);
        }
        Ok(item) if item.sentence.is_none() => {
            return Row {
                number,
                columns: item.columns,
                problem: item.repeats_key.then(|| "a key appears twice".to_owned()),
                big_integers,
                ..Row::default()
            };
        }
        Err(error) if error.to_string().starts_with("recursion limit") => {
            format!("it is nested deeper than the limit of {MAX_NESTING} levels")
        }
        Err(error) if !error.is_data() => {
            // The parser counts lines within the row, which would read as the file's.
            let cause = error.to_string().replace(" at line 1 column", " at column");
            format!("it is not valid JSON ({cause})")
        }
        _ => "it is neither a JSON object nor a string".to_owned(),
    };
    unparsed(number, text, problem)
}

pub(super) fn unparsed(number: u64, text: &str, problem: String) -> Row {
    let start = excerpt(text.trim(), UNPARSED_CHARACTERS);
    Row::single(number, UNPARSED, &start).with_problem(Some(problem))
}

/// An object or a string. As a `Value`, an object would lose a repeated key unnoticed.
#[derive(Default)]
struct Item {
    columns: Map<String, Value>,
    repeats_key: bool,
    sentence: Option<String>,
}

impl<'de> Deserialize<'de> for Item {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Item {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object or a string")
    }

    fn visit_str<E>(mut self, sentence: &str) -> Result<Self, E> {
        self.sentence = Some(sentence.to_owned());
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = entries.next_entry()? {
            self.repeats_key |= self.columns.insert(key, value).is_some();
        }
        Ok(self)
    }
}

/// `serde_json` makes a float of an integer beyond 64 bits. Its `arbitrary_precision` feature is no
/// way out: it changes how every crate in the build reads numbers.
fn may_be_rounded(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(may_be_rounded),
        Value::Object(fields) => fields.values().any(may_be_rounded),
        _ => value.is_f64() && value.as_f64().map(f64::abs) >= Some(i64::MAX as f64),
    }
}

/// Makes `null` of the `NaN` that Python writes, drops the last comma that people type, and puts
/// integers beyond 64 bits in quotes.
fn mend<'a>(text: &'a str, big_integers: &mut Vec<String>) -> Cow<'a, [u8]> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let token = r#"(?-u)"(?:[^"\\]|\\.)*"?|[\w.+-]+|,\s*[\]}]"#;
        Regex::new(token).expect("the pattern is valid")
    });
    TOKEN.replace_all(
        text.as_bytes(),
        |token: &Captures| match &*String::from_utf8_lossy(&token[0]) {
            "NaN" | "Infinity" | "-Infinity" => "null".to_owned(),
            comma if comma.starts_with(',') => comma.replace(',', " "),
            digits if is_big_integer(digits) => {
                big_integers.push(digits.to_owned());
                format!("\"{digits}\"")
            }
            other => other.to_owned(),
        },
    )
}

fn is_big_integer(word: &str) -> bool {
    let digits = word.strip_prefix('-').unwrap_or(word);
    digits.starts_with(|c| matches!(c, '1'..='9'))
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && word.parse::<i64>().is_err()
        && word.parse::<u64>().is_err()
}
