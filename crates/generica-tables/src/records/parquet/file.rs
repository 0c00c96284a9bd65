//! One Parquet file, read in small batches of rows.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow_array::RecordBatch;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups};
use parquet::column::page::{PageIterator, PageReader};
use parquet::errors::Result;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::serialized_reader::SerializedPageReader;

use super::error::{damaged, describe};
use super::footer;
use super::pages::{PagedFile, Pages};
use crate::records::panics;
use crate::records::typed::{Schema, TypedRow};

/// A batch has about this many bytes, by its group's average, and at most this many rows.
const BATCH_BYTES: i64 = 1 << 20;
const BATCH_ROWS: i64 = 64;

pub struct ParquetFile {
    pub schema: Arc<Schema>,
    file: Arc<PagedFile>,
    metadata: ParquetMetaData,
    /// The row group that is being read, and how many of its rows are still to come.
    group: usize,
    rows_left: i64,
    batches: Option<ParquetRecordBatchReader>,
    /// The current batch, and the rows of it that are still to come.
    batch: Option<(Arc<RecordBatch>, Range<usize>)>,
    /// What the pages of lists take up in the current batch.
    list_bytes: Arc<AtomicU64>,
}

impl ParquetFile {
    pub fn open(file: File) -> Result<Self, String> {
        panics::decode(|| {
            let metadata = footer::read(&file)?;
            Ok(Self {
                schema: Schema::of(metadata.file_metadata())
                    .map_err(describe)?
                    .into(),
                file: Arc::new(PagedFile(file)),
                metadata,
                group: 0,
                rows_left: 0,
                batches: None,
                batch: None,
                list_bytes: Arc::default(),
            })
        })
    }

    pub fn row_count(&self) -> u64 {
        self.metadata.file_metadata().num_rows() as u64
    }

    pub fn next_row(&mut self) -> Result<Option<TypedRow>, String> {
        loop {
            if let Some((batch, rows)) = &mut self.batch
                && let Some(index) = rows.next()
            {
                return Ok(Some(TypedRow {
                    schema: self.schema.clone(),
                    batch: batch.clone(),
                    index,
                }));
            }
            let Some(batch) = panics::decode(|| self.read_batch().map_err(describe))? else {
                return Ok(None);
            };
            let rows = 0..batch.num_rows();
            self.batch = Some((Arc::new(batch), rows));
        }
    }

    fn read_batch(&mut self) -> Result<Option<RecordBatch>> {
        while let Some(group) = self.metadata.row_groups().get(self.group) {
            if self.batches.is_none() && group.num_rows() > 0 {
                self.rows_left = group.num_rows();
                let row_bytes = (group.total_byte_size() / group.num_rows()).max(1);
                let rows = (BATCH_BYTES / row_bytes).clamp(1, BATCH_ROWS) as usize;
                let levels = &self.schema.levels;
                let batches =
                    ParquetRecordBatchReader::try_new_with_row_groups(levels, self, rows, None)?;
                self.batches = Some(batches);
            }
            self.list_bytes.store(0, Relaxed);
            let batch = self.batches.as_mut().and_then(Iterator::next).transpose()?;
            self.rows_left -= batch.as_ref().map_or(0, RecordBatch::num_rows) as i64;
            match (batch, self.rows_left) {
                (Some(batch), 0..) => return Ok(Some(batch)),
                (None, 0) => self.batches = None,
                _ => return Err(damaged("a group has other rows than it claims")),
            }
            self.group += 1;
        }
        Ok(None)
    }
}

/// The current group alone, with its pages checked.
impl RowGroups for ParquetFile {
    fn num_rows(&self) -> usize {
        self.metadata.row_group(self.group).num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>> {
        let chunk = self.metadata.row_group(self.group).column(leaf);
        let pages = Pages {
            pages: SerializedPageReader::new(self.file.clone(), chunk, self.num_rows(), None)?,
            column: chunk.column_descr_ptr(),
            list_bytes: self.list_bytes.clone(),
        };
        Ok(Box::new(OneChunk(Some(Box::new(pages)))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.metadata.row_group(self.group)))
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.metadata
    }
}

struct OneChunk(Option<Box<dyn PageReader>>);

impl PageIterator for OneChunk {}

impl Iterator for OneChunk {
    type Item = Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}
