//! Input that a program hands over in memory.

use super::columns::Required;
use super::input::ByteSource;
use super::limits::Holding;
use super::log::Log;
use super::{Documents, Excerpt, ReadError, ReadOptions, Reader};

/// Input from the server's clients or from Python.
#[derive(Debug)]
pub enum Given {
    /// The JSON text of each row: an object, or a string. Every one becomes a record.
    Rows(Vec<String>),
    /// Some rows of a file.
    Excerpt(Excerpt),
    /// The bytes of a file.
    File(Vec<u8>),
}

impl Given {
    /// Reads sentences. Messages call the input `name`, whose extension tells a file's format.
    pub fn into_reader(self, name: &str, options: &ReadOptions) -> Result<Reader, ReadError> {
        self.read(name, options, Holding::Sentences)
    }

    /// Reads documents.
    pub fn into_corpus(self, name: &str, options: &ReadOptions) -> Result<Documents, ReadError> {
        match self {
            Self::File(bytes) => Documents::open(ByteSource::in_memory(bytes, name)?, options),
            rows => Ok(Documents::Rows(
                rows.read(name, options, Holding::Documents)?.into(),
            )),
        }
    }

    fn read(
        self,
        name: &str,
        options: &ReadOptions,
        holding: Holding,
    ) -> Result<Reader, ReadError> {
        let excerpt = match self {
            Self::File(bytes) => {
                return Reader::start(ByteSource::in_memory(bytes, name)?, options, holding);
            }
            Self::Excerpt(excerpt) => excerpt,
            Self::Rows(rows) => Excerpt {
                columns: Vec::new(),
                rows: (1..)
                    .zip(rows)
                    .map(|(number, row)| (number, row, None))
                    .collect(),
            },
        };
        let rows = excerpt.into_rows(&Required::new(options), holding);
        Reader::with_rows(rows, Log::new(name), options, holding)
    }
}
