//! Reads rows from users' files, one at a time, and writes results beside them.
//!
//! `input` unpacks bytes and tells their format. Text goes through `encoding` and `lines` to `text`,
//! `delimited` or `json`; the rest to `parquet` or `workbook`. Each of these yields rows, which
//! `reader` checks against the required `columns` and hands out as [`Record`]s.

mod cells;
mod columns;
mod contexts;
mod corpus;
mod delimited;
mod derived;
mod encoding;
mod error;
mod excerpt;
mod fed_back;
mod format;
mod formula;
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
mod panics;
mod parquet;
mod progress;
mod reader;
mod record;
mod table;
mod text;
mod typed;
mod watch;
mod workbook;

pub use corpus::{Documents, RunningText};
pub use derived::Reshape;
pub use error::ReadError;
pub use excerpt::{Excerpt, LooseRow, loosen};
pub use fed_back::{Echoed, Lineage, generations};
pub use format::InputFormat;
pub use formula::guard;
pub use given::Given;
pub use input::ByteSource;
pub use limits::excerpt;
pub use options::ReadOptions;
pub use output::*;
pub(crate) use parquet::folder::list as list_folder;
pub use progress::ReadProgress;
pub use reader::Reader;
pub use record::Record;
pub use watch::standard_input;
pub use workbook::sheet_names;
