//! Checks a workbook's zip archive before `calamine` reads it, which heeds no size and no checksum.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use zip::ZipArchive;

use crate::records::ReadError;
use crate::records::input::BUFFER_BYTES;
use crate::records::limits::{Holding, MAX_BLOCK_BYTES, MAX_SHEET_BYTES};
use crate::records::log::Log;

pub(super) fn damaged(cause: impl std::fmt::Display) -> String {
    format!("the xlsx data is damaged or cut short ({cause})")
}

pub(super) fn check(mut file: &File, log: &Log) -> Result<(), ReadError> {
    let broken = |cause| log.invalid(damaged(cause));
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(broken)?;
    let mut parts = Vec::new();
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(broken)?;
        parts.push((
            index,
            part.name().map_err(broken)?.to_lowercase(),
            part.size(),
        ));
    }
    if !parts
        .iter()
        .any(|(_, name, _)| name.contains("workbook") && name.ends_with(".xml"))
    {
        let kind = "a zip, docx, ods or xlsb file";
        return Err(log.unsupported(kind, "unpack it, or save it as xlsx, CSV or plain text"));
    }

    // Pictures and the like are never unpacked.
    parts.retain(|(_, name, _)| name.ends_with(".xml") || name.ends_with(".rels"));
    let size_of = |is_wanted: fn(&str) -> bool| {
        let sizes = parts.iter().filter(|(_, name, _)| is_wanted(name));
        sizes.fold(0, |sum: u64, (.., size)| sum.saturating_add(*size))
    };
    for (what, size, limit) in [
        (
            "its strings and styles",
            size_of(|name| !name.contains("worksheets")),
            MAX_BLOCK_BYTES,
        ),
        (
            "its sheets",
            size_of(|name| name.contains("worksheets")),
            MAX_SHEET_BYTES,
        ),
    ] {
        if size > limit {
            let size = size >> 20;
            let limit = limit >> 20;
            return Err(log.invalid(format!(
                "{what} unpack to {size} MiB, and the limit is {limit} MiB; save it as CSV"
            )));
        }
    }
    for (index, _, size) in parts {
        let part = archive.by_index(index).map_err(broken)?;
        check_part(part, size).map_err(|cause| log.invalid(cause))?;
    }
    file.rewind().map_err(|cause| log.unreadable(cause))
}

/// Reads a part to its end, where the archive checks its checksum.
fn check_part(part: impl Read, size: u64) -> Result<(), String> {
    const MAX_TEXT_BYTES: usize = Holding::Sentences.max_row_bytes();
    let mut part = part.take(size + 1);
    let mut buffer = vec![0; BUFFER_BYTES];
    let mut since_tag = 0;
    loop {
        let bytes = match part.read(&mut buffer) {
            Ok(0) if part.limit() == 1 => return Ok(()),
            Ok(0) => return Err(damaged("a part has another size than it claims")),
            Ok(length) => &buffer[..length],
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(damaged(error)),
        };
        let after_tag = bytes.iter().rev().position(|&byte| byte == b'<');
        since_tag = after_tag.unwrap_or(since_tag + bytes.len());
        if since_tag > MAX_TEXT_BYTES {
            return Err(format!(
                "a cell is longer than the limit of {} MiB",
                MAX_TEXT_BYTES >> 20
            ));
        }
    }
}
