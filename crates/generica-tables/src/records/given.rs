//! Input that a program hands over in memory.

use super::columns::Required;
use super::input::ByteSource;
use super::limits::Holding;
use super::log::Log;
use super::{Documents, ReadError, ReadOptions, Reader, json};

/// Input from the server's clients or from Python.
#[derive(Debug)]
pub enum Given {
    /// The JSON text of each row: an object, or a string. Every one becomes a record.
    Rows(Vec<String>),
    /// The bytes of a file.
    File(Vec<u8>),
}

impl Given {
    /// Reads sentences. Messages call the input `name`, whose extension tells a file's format.
    pub fn into_reader(self, name: &str, options: &ReadOptions) -> Result<Reader, ReadError> {
        let holding = Holding::Sentences;
        match self {
            Self::Rows(rows) => list(rows, name, options, holding),
            Self::File(bytes) => {
                Reader::start(ByteSource::in_memory(bytes, name)?, options, holding)
            }
        }
    }

    /// Reads documents.
    pub fn into_corpus(self, name: &str, options: &ReadOptions) -> Result<Documents, ReadError> {
        match self {
            Self::Rows(rows) => Ok(Documents::Rows(
                list(rows, name, options, Holding::Documents)?.into(),
            )),
            Self::File(bytes) => Documents::open(ByteSource::in_memory(bytes, name)?, options),
        }
    }
}

fn list(
    rows: Vec<String>,
    name: &str,
    options: &ReadOptions,
    holding: Holding,
) -> Result<Reader, ReadError> {
    let rows = json::list(rows, &Required::new(options), holding);
    Reader::with_rows(rows, Log::new(name), options, holding)
}
