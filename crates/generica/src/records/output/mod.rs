//! Writes results beside the rows that they answer.

mod error;
mod format;
mod formula;
mod layout;
mod writer;

pub use error::WriteError;
pub use format::OutputFormat;
pub use layout::Layout;
pub use writer::Writer;

pub(super) use formula::unguard;
