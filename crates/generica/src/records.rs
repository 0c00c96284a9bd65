//! Reads rows from users' files, one at a time.
//!
//! A fault in one row travels with that row, as [`Record::problem`], so that the output has a
//! row for every row of the input. Only a fault in the whole file is an error.
//!
//! ```
//! use generica::records::{ReadOptions, Reader};
//!
//! let file = "ID;Sentence\r\n7;Birds can fly\r\n".as_bytes();
//! let mut reader = Reader::new(file, "birds.csv", &ReadOptions::default())?;
//! let record = reader.next().unwrap()?;
//! assert_eq!(record.text(), "Birds can fly");
//! assert_eq!(record.get("id").as_deref(), Some("7"));
//! # Ok::<(), generica::records::ReadError>(())
//! ```

pub use generica_tables::records::{
    InputFormat, ReadError, ReadOptions, ReadProgress, Reader, Record, WriteError,
};

use generica_tables::records::generations;

use crate::{Sentence, choices};

impl From<&Record> for Sentence {
    fn from(record: &Record) -> Self {
        let column = |name| record.get(name).map(String::from);
        Self {
            text: record.text().into(),
            context: record.context().map(String::from),
            property: choices::property(record),
            category: column("category"),
            sense: choices::sense(record),
            members: members(record),
        }
    }
}

/// The names in a row's `members`. In results, that column holds our answers, and the names that were
/// asked about have given way to it.
fn members(record: &Record) -> Vec<String> {
    let columns = generations(record, "members").into_iter();
    let mut cells = columns.filter_map(|name| record.verbatim(name));
    let is_answer = |cell: &str| cell.trim_start().starts_with("[{") || cell.trim() == "[]";
    let Some(cell) = cells.find(|cell| !is_answer(cell)) else {
        return Vec::new();
    };
    // A data frame writes a list into a table as ['owls', 'emus'].
    let split = |_| {
        let parts = cell.split([',', ';', '|', '\n']);
        let names = parts.map(|part| part.trim().trim_matches(['[', ']', '\'', '"']));
        names.map(String::from).collect()
    };
    let names: Vec<String> = serde_json::from_str(&cell).unwrap_or_else(split);
    let names = names.iter().map(|name| name.trim());
    names
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect()
}
