//! Writes the envelope that assets are read from.

use std::io::Write;

use flate2::{Compression, write::DeflateEncoder};
use serde::Serialize;

use crate::asset::Rows;

/// Packs `value` as the bytes of an asset file.
pub fn pack(version: u8, value: &impl Serialize) -> Vec<u8> {
    let plain = postcard::to_allocvec(value).expect("assets hold only plain data");
    let mut encoder = DeflateEncoder::new(vec![version], Compression::best());
    encoder
        .write_all(&plain)
        .and_then(|()| encoder.finish())
        .expect("writing to memory cannot fail")
}

impl<T, Row: IntoIterator<Item = T>> FromIterator<Row> for Rows<T> {
    fn from_iter<I: IntoIterator<Item = Row>>(rows: I) -> Self {
        let mut ends = Vec::new();
        let mut items = Vec::new();
        for row in rows {
            items.extend(row);
            ends.push(items.len() as u32);
        }
        Self { ends, items }
    }
}
