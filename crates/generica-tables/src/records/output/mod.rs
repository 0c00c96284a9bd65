//! Writes results beside the rows that they answer.
//!
//! Rows are first encoded as plain text. Parquet, xlsx and compressed files are packed from that
//! text when the last row is in, so their bytes do not depend on when a run paused, and a Parquet
//! column's type can follow from all its values.

mod encoder;
mod error;
mod format;
mod layout;
mod overwrite;
mod packing;
mod parquet;
mod survey;
mod terminal;
mod writer;
mod xlsx;

pub use error::WriteError;
pub use format::OutputFormat;
pub use layout::Layout;
pub use terminal::{escape, escaping};
pub use writer::Writer;

pub(crate) use encoder::{EncoderPosition, RowEncoder};
pub(crate) use overwrite::is_stream;
pub use overwrite::refuse_input;
pub(crate) use packing::Packing;
