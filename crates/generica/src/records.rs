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
        }
    }
}
