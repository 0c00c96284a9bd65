//! Reads rows from users' files and writes results beside them, one row at a time.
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

mod bytes;
mod cells;
mod columns;
mod error;
mod format;
mod header;
mod json;
mod lines;
mod output;
mod reader;
mod record;
mod table;
mod text;

pub use error::ReadError;
pub use format::InputFormat;
pub use output::*;
pub use reader::{ReadOptions, Reader};
pub use record::Record;

/// The longest row that is read. It bounds memory whatever the file holds.
const MAX_ROW_BYTES: usize = 16 << 20;
