//! Reads one row's share of a leaf column: its values, and the levels that place them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{AsBytes, DataType};
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;
use serde_json::Value;

use super::pages::{PagedFile, Pages};
use super::values::{self, Meaning};

pub(super) struct Column {
    reader: ColumnReader,
    description: ColumnDescPtr,
    meaning: Meaning,
    row_bytes: Arc<AtomicU64>,
    entries: Entries,
    pub is_too_long: bool,
    pub has_bad_text: bool,
}

/// An entry is a value, or a place where something on the way to it is null or empty.
#[derive(Default)]
struct Entries {
    /// How many of the optional and repeated fields on the way are present; empty if there are none.
    definitions: Vec<i16>,
    /// Which of the lists on the way the entry continues; empty if there are none.
    repetitions: Vec<i16>,
    values: std::vec::IntoIter<Value>,
    count: usize,
    next: usize,
}

impl Column {
    pub fn open(file: &Arc<PagedFile>, chunk: &ColumnChunkMetaData, rows: usize) -> Result<Self> {
        let (description, row_bytes) = (chunk.column_descr_ptr(), Arc::<AtomicU64>::default());
        let pages = Pages {
            pages: SerializedPageReader::new(file.clone(), chunk, rows, None)?,
            column: description.clone(),
            row_bytes: (description.max_rep_level() > 0).then(|| row_bytes.clone()),
        };
        Ok(Self {
            reader: get_column_reader(description.clone(), Box::new(pages)),
            meaning: Meaning::of(&description),
            description,
            row_bytes,
            entries: Entries::default(),
            is_too_long: false,
            has_bad_text: false,
        })
    }

    /// Moves to the next row, if there is one, and takes its size from `room`.
    pub fn read_row(&mut self, room: &mut usize) -> Result<bool> {
        self.row_bytes.store(0, Relaxed);
        let (entries, meaning, description) = (&mut self.entries, self.meaning, &self.description);
        let mut has_bad_text = false;
        let mut bytes = |bytes: &_| values::bytes(bytes, meaning, description, &mut has_bad_text);
        let fits = match &mut self.reader {
            ColumnReader::BoolColumnReader(reader) => {
                entries.read(reader, room, |&value| value.into())
            }
            ColumnReader::Int32ColumnReader(reader) => {
                entries.read(reader, room, |&value| values::int32(value, meaning))
            }
            ColumnReader::Int64ColumnReader(reader) => {
                entries.read(reader, room, |&value| values::int64(value, meaning))
            }
            ColumnReader::Int96ColumnReader(reader) => entries.read(reader, room, values::int96),
            ColumnReader::FloatColumnReader(reader) => {
                entries.read(reader, room, |&value| values::float(value))
            }
            ColumnReader::DoubleColumnReader(reader) => {
                entries.read(reader, room, |&value| value.into())
            }
            ColumnReader::ByteArrayColumnReader(reader) => entries.read(reader, room, bytes),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                entries.read(reader, room, |value| bytes(value))
            }
        }?;
        (self.is_too_long, self.has_bad_text) = (!fits, has_bad_text);
        Ok(self.entries.count > 0)
    }

    pub fn is_used_up(&self) -> bool {
        self.entries.next == self.entries.count
    }

    /// The definition and repetition levels of the row's next entry.
    pub fn levels(&self) -> Option<(i16, i16)> {
        let level = |levels: &[i16]| levels.get(self.entries.next).copied().unwrap_or(0);
        let levels = (
            level(&self.entries.definitions),
            level(&self.entries.repetitions),
        );
        (!self.is_used_up()).then_some(levels)
    }

    /// The next entry's value, or null if it has none.
    pub fn take(&mut self) -> Option<Value> {
        let (definition, _) = self.levels()?;
        self.entries.next += 1;
        match definition.cmp(&self.description.max_def_level()) {
            std::cmp::Ordering::Less => Some(Value::Null),
            std::cmp::Ordering::Equal => self.entries.values.next(),
            std::cmp::Ordering::Greater => None,
        }
    }
}

impl Entries {
    /// Returns whether the row fits in `room`. If not, its values are never spelled out.
    fn read<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        room: &mut usize,
        convert: impl FnMut(&T::T) -> Value,
    ) -> Result<bool> {
        self.definitions.clear();
        self.repetitions.clear();
        let mut values = Vec::new();
        let (definitions, repetitions) = (Some(&mut self.definitions), Some(&mut self.repetitions));
        (_, _, self.count) = reader.read_records(1, definitions, repetitions, &mut values)?;
        self.next = 0;
        let size = 8 * self.count
            + values
                .iter()
                .map(|value| value.as_bytes().len())
                .sum::<usize>();
        let Some(left) = room.checked_sub(size) else {
            return Ok(false);
        };
        *room = left;
        self.values = Vec::from_iter(values.iter().map(convert)).into_iter();
        Ok(true)
    }
}
