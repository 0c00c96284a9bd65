//! Reads Parquet through Arrow, holding one page of each column.
//!
//! The `parquet` crate trusts the sizes and the depth that a file claims, and running out of memory
//! or stack cannot be caught. So `footer` and `pages` check those claims before the crate acts.

mod error;
mod file;
pub(super) mod folder;
mod footer;
mod pages;
mod rows;
mod spelling;

pub(super) use self::file::ParquetFile;
pub(super) use self::rows::{open, spell_row};
