//! Reads a Parquet file's footer, and checks what the `parquet` crate takes on trust.

use std::fs::File;

use parquet::errors::ParquetError;
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{FooterTail, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length};

use super::error::{damaged, describe, over_limit};
use super::pages::{signed, varint};
use crate::records::limits::{MAX_BLOCK_BYTES, MAX_NESTING};

pub(super) fn read(file: &File) -> Result<ParquetMetaData, String> {
    let bytes = footer_bytes(file).map_err(describe)?;
    match is_too_deep(&bytes) {
        Some(false) => {}
        Some(true) => {
            return Err(format!(
                "its columns are nested deeper than the limit of {MAX_NESTING} levels"
            ));
        }
        None => return Err(describe(damaged("its list of columns is malformed"))),
    }
    let metadata = ParquetMetaDataReader::decode_metadata(&bytes).map_err(describe)?;
    check(&metadata).map_err(|cause| describe(damaged(cause)))?;
    Ok(metadata)
}

fn footer_bytes(file: &File) -> Result<bytes::Bytes, ParquetError> {
    let no_footer = || damaged("it has no footer");
    let end = file.len().checked_sub(FOOTER_SIZE as u64);
    let end = end.ok_or_else(no_footer)?;
    let tail = FooterTail::try_from(&file.get_bytes(end, FOOTER_SIZE)?[..])?;
    if tail.is_encrypted_footer() {
        return Err(ParquetError::NYI("encryption".to_owned()));
    }
    let length = tail.metadata_length() as u64;
    let start = end.checked_sub(length).ok_or_else(no_footer)?;
    if length > MAX_BLOCK_BYTES {
        return Err(over_limit("its footer").into());
    }
    file.get_bytes(start, length as usize)
}

fn check(metadata: &ParquetMetaData) -> Result<(), &'static str> {
    let file = metadata.file_metadata();
    let groups = metadata.row_groups();
    if file.schema_descr().num_columns() == 0 {
        return Err("it has no columns");
    }
    let rows = groups.iter().try_fold(0, |sum: i64, group| {
        sum.checked_add(group.num_rows())
            .filter(|_| group.num_rows() >= 0)
    });
    if rows != Some(file.num_rows()) {
        return Err("its groups do not add up to its number of rows");
    }
    let is_misplaced = groups
        .iter()
        .flat_map(|group| group.columns())
        .any(|chunk| {
            let start = chunk
                .dictionary_page_offset()
                .unwrap_or(chunk.data_page_offset());
            start < 0 || chunk.compressed_size() < 0
        });
    if is_misplaced {
        return Err("a column lies outside the file");
    }
    Ok(())
}

// The types of Thrift's compact protocol that a schema is made of.
const STOP: u8 = 0;
const BYTE: u8 = 3;
const I32: u8 = 5;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const STRUCT: u8 = 12;
/// How deep the structs in one element of a schema may be.
const MAX_ELEMENT_DEPTH: u8 = 8;

/// Whether the columns are nested too deeply. The crate would overflow the stack before it could tell.
///
/// The footer opens with a version and then the schema: a list of elements, depth first, each with
/// the number of its children.
fn is_too_deep(mut bytes: &[u8]) -> Option<bool> {
    let bytes = &mut bytes;
    take(bytes)
        .filter(|&field| field == 1 << 4 | I32)
        .and_then(|_| varint(bytes))?;
    take(bytes).filter(|&field| field == 1 << 4 | LIST)?;
    let count = match take(bytes)? >> 4 {
        15 => varint(bytes)?,
        short => short.into(),
    };
    // For each open group, the children that are still to come.
    let mut open = Vec::new();
    for _ in 0..count {
        while open.pop_if(|left| *left == 0).is_some() {}
        if let Some(left) = open.last_mut() {
            *left -= 1;
        }
        open.push(children(bytes, MAX_ELEMENT_DEPTH)?.max(0));
        if open.len() > MAX_NESTING + 2 {
            return Some(true);
        }
    }
    Some(false)
}

/// Passes over a struct, and returns its fifth field: in a schema element, the number of children.
fn children(bytes: &mut &[u8], depth: u8) -> Option<i64> {
    let mut id = 0_i64;
    let mut children = 0;
    loop {
        let field = take(bytes)?;
        if field & 15 == STOP {
            return Some(children);
        }
        id = match field >> 4 {
            0 => signed(varint(bytes)?),
            step => id.checked_add(step.into())?,
        };
        match field & 15 {
            I32 if id == 5 => children = signed(varint(bytes)?),
            1 | 2 => {}
            BYTE => _ = take(bytes)?,
            4..=6 => _ = varint(bytes)?,
            BINARY => {
                let length = usize::try_from(varint(bytes)?).ok()?;
                *bytes = bytes.get(length..)?;
            }
            STRUCT => _ = self::children(bytes, depth.checked_sub(1)?)?,
            _ => return None,
        }
    }
}

fn take(bytes: &mut &[u8]) -> Option<u8> {
    bytes.split_off_first().copied()
}
