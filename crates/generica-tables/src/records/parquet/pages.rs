//! Refuses a page that claims more memory than the limit, before the `parquet` crate reserves it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parquet::basic::Encoding;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::Result;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;

use super::error::{damaged, over_limit};
use crate::records::limits::MAX_BLOCK_BYTES;

/// What an entry of a list, and the length of a string, take in memory.
const ENTRY_BYTES: u64 = 8;
const LENGTH_BYTES: u64 = 4;

/// A file of which only pages are read: their headers as streams, and their bodies as bytes.
pub(super) struct PagedFile(pub File);

impl Length for PagedFile {
    fn len(&self) -> u64 {
        self.0.len()
    }
}

impl ChunkReader for PagedFile {
    type T = PageHeader;

    fn get_read(&self, start: u64) -> Result<PageHeader> {
        let bytes = self.0.get_read(start)?;
        Ok(PageHeader {
            bytes,
            is_checked: false,
        })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<bytes::Bytes> {
        self.0.get_bytes(start, length)
    }
}

/// Checked when it is first read, since the crate also opens streams that it never reads.
pub(super) struct PageHeader {
    bytes: BufReader<File>,
    is_checked: bool,
}

impl Read for PageHeader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !std::mem::replace(&mut self.is_checked, true) {
            // A header opens with three integers: the page's type, unpacked size and stored size.
            let mut start = self.bytes.fill_buf()?;
            let mut integer = || {
                start = start.strip_prefix(b"\x15")?;
                u64::try_from(signed(varint(&mut start)?)).ok()
            };
            let [Some(_), Some(unpacked), Some(stored)] = [integer(), integer(), integer()] else {
                return Err(io::Error::other("a page has a malformed header"));
            };
            if unpacked.max(stored) > MAX_BLOCK_BYTES {
                return Err(over_limit("a page"));
            }
        }
        self.bytes.read(buffer)
    }
}

/// A column's pages, with their counts of values checked.
pub(super) struct Pages {
    pub pages: SerializedPageReader<PagedFile>,
    pub column: ColumnDescPtr,
    /// What the pages of lists take up in the current batch.
    pub list_bytes: Arc<AtomicU64>,
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(page) = self.pages.get_next_page()? else {
            return Ok(None);
        };
        let values = u64::from(page.num_values());
        let bytes = page.buffer().len() as u64;
        if page.is_dictionary_page() {
            // An entry takes at least a byte, but for the two booleans.
            if values > bytes + 1 {
                return Err(damaged("a dictionary claims more entries than it holds"));
            }
        } else if self.column.max_rep_level() > 0 {
            // Runs are so compact that a few bytes can hold a list of billions.
            let size = bytes + ENTRY_BYTES * values;
            if self.list_bytes.fetch_add(size, Relaxed) + size > 2 * MAX_BLOCK_BYTES {
                return Err(over_limit("a page of lists").into());
            }
        }
        let length_lists = match page.encoding() {
            Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
            Encoding::DELTA_BYTE_ARRAY => 2,
            _ => return Ok(Some(page)),
        };
        // These encodings open with the strings' lengths, which the crate unpacks all at once.
        if LENGTH_BYTES * values > MAX_BLOCK_BYTES {
            return Err(over_limit("a page").into());
        }
        let mut rest = self.encoded_values(&page).unwrap_or_default();
        let is_sound =
            rest.is_empty() || (0..length_lists).all(|_| pass_deltas(&mut rest, values).is_some());
        if !is_sound {
            return Err(damaged("a page claims more strings than it holds"));
        }
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.pages.at_record_boundary()
    }
}

impl Pages {
    /// What follows a data page's levels.
    fn encoded_values<'a>(&self, page: &'a Page) -> Option<&'a [u8]> {
        let mut bytes = &page.buffer()[..];
        if let Page::DataPageV2 {
            def_levels_byte_len,
            rep_levels_byte_len,
            ..
        } = page
        {
            return bytes.get(*def_levels_byte_len as usize + *rep_levels_byte_len as usize..);
        }
        let levels = [self.column.max_rep_level(), self.column.max_def_level()];
        for _ in levels.iter().filter(|&&level| level > 0) {
            let (length, rest) = bytes.split_first_chunk()?;
            bytes = rest.get(u32::from_le_bytes(*length) as usize..)?;
        }
        Some(bytes)
    }
}

/// Passes over a list of at most `most` integers in Parquet's delta encoding.
fn pass_deltas(bytes: &mut &[u8], most: u64) -> Option<()> {
    let block = varint(bytes)?;
    let parts = varint(bytes)?;
    let count = varint(bytes)?;
    let _first = varint(bytes)?;
    let part = block
        .checked_div(parts)
        .filter(|&part| part > 0 && count <= most)?;
    let mut left = count.saturating_sub(1);
    while left > 0 {
        let _least = varint(bytes)?;
        for &bits in bytes.split_off(..usize::try_from(parts).ok()?)? {
            if left > 0 {
                // A writer need not pad the last part.
                let length = usize::try_from(part.checked_mul(bits.into())? / 8).ok()?;
                *bytes = bytes.get(length..).unwrap_or_default();
                left = left.saturating_sub(part);
            }
        }
    }
    Some(())
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

/// Takes an integer that is stored seven bits a byte, the lowest first.
pub(super) fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = bytes.split_off_first()?;
        value |= u64::from(byte & 0x7F) << shift;
        if byte & 0x80 == 0 {
            return Some(value);
        }
    }
    None
}

/// Undoes zigzag coding, in which the lowest bit is the sign.
pub(super) fn signed(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}
