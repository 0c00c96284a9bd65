//! Writes results to a stream, or to a file in one go. Nothing written here can be resumed.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Map, Value};

use super::{
    Layout, OutputFormat, Packing, RowEncoder, WriteError, escaping, is_stream, refuse_input,
};
use crate::records::Record;

/// Rows are handed on when this many bytes wait.
const BUFFER_BYTES: usize = 64 << 10;

/// Writes results. Call [`finish`](Self::finish) at the end, or rows are lost.
pub struct Writer {
    name: String,
    encoder: RowEncoder,
    buffer: Vec<u8>,
    output: Box<dyn Write + Send>,
    packing: Option<Packing>,
    /// A temporary file, where rows wait to be packed.
    spool: Option<File>,
}

impl Writer {
    /// Writes to a stream, such as standard output, which messages call `name`.
    pub fn new(
        output: impl Write + Send + 'static,
        name: &str,
        format: OutputFormat,
        layout: Layout,
    ) -> Self {
        Self {
            name: name.to_owned(),
            encoder: RowEncoder::new(format, layout),
            buffer: Vec::new(),
            output: Box::new(output),
            packing: format.packing(),
            spool: None,
        }
    }

    /// Creates a file, in `format` or else that of its extension. A name that ends in `.gz` or
    /// `.zst` asks for compression.
    ///
    /// An existing file is replaced only with `force`, and never if it is one of `inputs` (under
    /// any name) or standard input.
    pub fn create(
        path: &Path,
        format: Option<OutputFormat>,
        layout: Layout,
        inputs: &[&Path],
        force: bool,
    ) -> Result<Self, WriteError> {
        let (format, packing) = OutputFormat::choose(path, format)?;
        refuse_input(path, inputs)?;
        let name = path.display().to_string();
        let mut options = OpenOptions::new();
        options
            .write(true)
            .create(true)
            .truncate(true)
            .create_new(!force && !is_stream(path));
        match options.open(path) {
            Ok(file) => Ok(Self {
                packing,
                ..Self::new(escaping(file), &name, format, layout)
            }),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Err(WriteError::Exists(path.to_owned()))
            }
            Err(error) => Err(WriteError::io(&name, error)),
        }
    }

    /// Writes the record's columns, then `fields`, which the layout must declare.
    pub fn write(&mut self, record: &Record, fields: Map<String, Value>) -> Result<(), WriteError> {
        self.write_rows(Some(record), [fields])
    }

    pub(crate) fn write_rows(
        &mut self,
        record: Option<&Record>,
        results: impl IntoIterator<Item = Map<String, Value>>,
    ) -> Result<(), WriteError> {
        self.encoder.encode(record, results, &mut self.buffer)?;
        if self.buffer.len() > BUFFER_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    /// Hands the rows so far to the system, so that a reader sees them. Parquet, xlsx and
    /// compressed rows appear only at the end.
    pub fn flush(&mut self) -> Result<(), WriteError> {
        let result = match self.packing {
            None => (self.output.write_all(&self.buffer))
                .and_then(|()| self.output.flush())
                .map_err(|error| WriteError::io(&self.name, error)),
            Some(_) => self.spool_buffer().map_err(|error| {
                let folder = tempfile::env::temp_dir();
                WriteError::io(&format!("a temporary file in {}", folder.display()), error)
            }),
        };
        self.buffer.clear();
        result
    }

    fn spool_buffer(&mut self) -> io::Result<()> {
        let spool = match &mut self.spool {
            Some(spool) => spool,
            none => none.insert(tempfile::tempfile()?),
        };
        spool.write_all(&Packing::frame(&self.buffer)?)
    }

    /// Ends the output. A table without rows still gets a header.
    pub fn finish(mut self) -> Result<(), WriteError> {
        self.buffer.extend(self.encoder.ending());
        self.flush()?;
        let Some((packing, spool)) = self.packing.zip(self.spool) else {
            return Ok(());
        };
        let packed = packing.pack(&spool, &mut self.output);
        (packed.and_then(|()| self.output.flush()))
            .map_err(|error| WriteError::io(&self.name, error))
    }
}

impl std::fmt::Debug for Writer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Writer")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
