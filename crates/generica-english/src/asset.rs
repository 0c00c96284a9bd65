//! The envelope of every embedded asset: a format version, then deflated `postcard`.

use std::io::Read;

use flate2::bufread::DeflateDecoder;
use serde::{Deserialize, Serialize};

/// Unpacks an embedded asset, once: its bytes are leaked so that strings can borrow from them.
///
/// A stale or corrupt asset is a fault of the build, not of any input, hence the panics.
pub(crate) fn unpack<T: Deserialize<'static>>(name: &str, version: u8, packed: &[u8]) -> T {
    assert_eq!(
        packed.first(),
        Some(&version),
        "the {name} asset has another format version; rebuild it with `cargo xtask`"
    );
    let mut plain = Vec::with_capacity(packed.len() * 4);
    DeflateDecoder::new(&packed[1..])
        .read_to_end(&mut plain)
        .unwrap_or_else(|error| panic!("the {name} asset is corrupt: {error}"));
    postcard::from_bytes(plain.leak())
        .unwrap_or_else(|error| panic!("the {name} asset is corrupt: {error}"))
}

/// Rows of different lengths in one allocation, which loads far faster than a `Vec` of `Vec`s.
#[derive(Serialize, Deserialize)]
pub struct Rows<T> {
    #[serde(with = "differences")]
    pub(crate) ends: Vec<u32>,
    pub(crate) items: Vec<T>,
}

impl<T> Rows<T> {
    /// The items of one row.
    pub fn row(&self, index: u32) -> &[T] {
        self.items(self.span(index))
    }

    /// Where a row lies, for those who look it up so often that they keep an index of their own.
    pub(crate) fn span(&self, index: u32) -> (u32, u32) {
        let index = index as usize;
        (
            index.checked_sub(1).map_or(0, |before| self.ends[before]),
            self.ends[index],
        )
    }

    pub(crate) fn items(&self, (start, end): (u32, u32)) -> &[T] {
        &self.items[start as usize..end as usize]
    }
}

/// Stores an ascending list as the differences between neighbours, which compress well.
pub(crate) mod differences {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(values: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
        let mut last = 0;
        serializer.collect_seq(values.iter().map(|&v| v - std::mem::replace(&mut last, v)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u32>, D::Error> {
        let mut values = Vec::<u32>::deserialize(deserializer)?;
        for index in 1..values.len() {
            values[index] += values[index - 1];
        }
        Ok(values)
    }
}
