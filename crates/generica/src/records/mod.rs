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

mod cells;
mod columns;
mod contexts;
mod corpus;
mod decoder;
mod delimited;
mod derived;
mod encoding;
mod error;
mod format;
mod frames;
mod given;
mod header;
mod headerless;
mod input;
mod json;
mod limits;
mod lines;
mod log;
mod options;
mod output;
mod parquet;
mod progress;
mod reader;
mod record;
mod table;
mod text;
mod workbook;

pub(crate) use corpus::{Corpus, RunningText};
pub use error::ReadError;
pub use format::InputFormat;
#[doc(hidden)]
pub use given::Given;
pub(crate) use input::Input;
pub use options::ReadOptions;
pub use output::*;
pub use progress::ReadProgress;
pub use reader::Reader;
pub use record::Record;
