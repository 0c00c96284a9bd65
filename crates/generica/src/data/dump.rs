//! Streams the English edges out of a ConceptNet dump.
//!
//! A dump has an edge a line, in five tab-separated fields: its id, the relation, the start, the
//! end, and details in JSON.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use super::{DataError, InstallEvent};

const MAX_LINE_BYTES: u64 = 16 << 20;
const LINES_PER_EVENT: u64 = 50_000;

/// An edge between two English terms.
pub(super) struct Edge<'a> {
    /// Such as `IsA`.
    pub relation: &'a str,
    pub start: Node<'a>,
    pub end: Node<'a>,
    details: &'a str,
}

/// `/c/en/polar_bear/n/wn/animal` is the term `polar_bear` with the tag `n`.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub term: &'a str,
    pub tag: Option<&'a str>,
}

impl Edge<'_> {
    /// Parsed only on request, since few of the edges are wanted.
    pub fn weight(&self) -> Result<f32, String> {
        #[derive(serde::Deserialize)]
        struct Details {
            weight: f32,
        }
        let details = serde_json::from_str::<Details>(self.details);
        details
            .map(|details| details.weight)
            .map_err(|_| "has no weight in valid JSON".to_owned())
    }
}

/// Calls `on_edge` for each English edge of a plain or gzipped dump. Its error finishes the
/// sentence "line 7 ...".
pub(super) fn read(
    path: &Path,
    name: &str,
    on_event: &mut dyn FnMut(InstallEvent),
    mut on_edge: impl FnMut(Edge) -> Result<(), String>,
) -> Result<(), DataError> {
    let file = File::open(path).map_err(DataError::at(path))?;
    let total_bytes = file.metadata().map_err(DataError::at(path))?.len();
    let done = Cell::new(0);
    let mut stored = BufReader::with_capacity(256 << 10, Counted(file, &done));
    let is_packed = stored
        .fill_buf()
        .map_err(DataError::at(path))?
        .starts_with(b"\x1F\x8B");
    let mut input: Box<dyn BufRead> = if is_packed {
        Box::new(BufReader::with_capacity(
            256 << 10,
            MultiGzDecoder::new(stored),
        ))
    } else {
        Box::new(stored)
    };
    let mut report = || {
        on_event(InstallEvent::Indexing {
            done_bytes: done.get(),
            total_bytes,
        })
    };
    let bad = |cause| DataError::BadDump {
        file: name.to_owned(),
        cause,
    };

    let mut line = Vec::new();
    for number in 1_u64.. {
        if number % LINES_PER_EVENT == 1 {
            report();
        }
        line.clear();
        match input
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)
        {
            Ok(0) => break,
            Ok(_) => {}
            Err(error) if error.raw_os_error().is_some() => return Err(DataError::at(path)(error)),
            Err(error) => {
                return Err(bad(format!(
                    "its gzip data is damaged or cut short at line {number} ({error})"
                )));
            }
        }
        let used = parse(line.trim_ascii()).and_then(|edge| edge.map_or(Ok(()), &mut on_edge));
        used.map_err(|cause| bad(format!("line {number} {cause}")))?;
    }
    report();
    Ok(())
}

/// `None` for a blank line, or an edge with an end in another language.
fn parse(line: &[u8]) -> Result<Option<Edge<'_>>, String> {
    if line.is_empty() {
        return Ok(None);
    }
    let line = str::from_utf8(line).map_err(|_| "is not UTF-8 text")?;
    let mut fields = line.splitn(5, '\t');
    let [_, Some(relation), Some(start), Some(end), Some(details)] =
        [(); 5].map(|()| fields.next())
    else {
        return Err("does not have five tab-separated fields".to_owned());
    };
    let relation = relation
        .strip_prefix("/r/")
        .ok_or("has no relation in its second field")?;
    if !details.ends_with('}') {
        return Err("is cut short".to_owned());
    }
    let ends = english(start).zip(english(end));
    Ok(ends.map(|(start, end)| Edge {
        relation,
        start,
        end,
        details,
    }))
}

fn english(uri: &str) -> Option<Node<'_>> {
    let mut parts = uri.strip_prefix("/c/en/")?.split('/');
    let term = parts.next()?;
    Some(Node {
        term,
        tag: parts.next(),
    })
}

/// Counts the bytes that are read from a file.
struct Counted<'a>(File, &'a Cell<u64>);

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.set(self.1.get() + length as u64);
        Ok(length)
    }
}
