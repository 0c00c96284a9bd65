//! A compact file of values by key, which opens without being unpacked.
//!
//! It holds `MAGIC`, the version, blocks, and a CRC-32 of all that; numbers are little-endian
//! `u32`. A block is its first key and its deflated `key\tvalue\n` lines, each after its length.
//! Keys are in order and never span blocks, so a look-up unpacks one block.

use std::io::{Read, Write};
use std::ops::Range;

use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;

const MAGIC: &[u8] = b"generica index\n";
/// Raised whenever this layout, or the meaning of the values in it, changes.
const VERSION: u32 = 1;
const BLOCK_BYTES: usize = 16 << 10;

/// Makes the file from `key\tvalue` lines, in any order.
pub(super) fn encode(mut entries: Vec<String>) -> Vec<u8> {
    entries.sort_unstable_by(|a, b| key(a).cmp(key(b)).then_with(|| a.cmp(b)));
    entries.dedup();
    let mut file = [MAGIC, &VERSION.to_le_bytes()].concat();
    let mut groups = entries.chunk_by(|a, b| key(a) == key(b)).peekable();
    let mut block = String::new();
    while let Some(group) = groups.next() {
        block.extend(group.iter().flat_map(|entry| [entry.as_str(), "\n"]));
        if block.len() >= BLOCK_BYTES || groups.peek().is_none() {
            let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
            let packed = encoder
                .write_all(block.as_bytes())
                .and_then(|()| encoder.finish());
            let packed = packed.expect("writing to memory cannot fail");
            for part in [key(&block).as_bytes(), &packed] {
                file.extend((part.len() as u32).to_le_bytes());
                file.extend(part);
            }
            block.clear();
        }
    }
    file.extend(checksum(&file).to_le_bytes());
    file
}

fn key(entry: &str) -> &str {
    entry.split_once('\t').map_or(entry, |(key, _)| key)
}

pub(super) fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

pub(super) struct Index {
    file: Vec<u8>,
    /// Where each block's first key and its lines are in the file.
    blocks: Vec<(Range<usize>, Range<usize>)>,
}

impl Index {
    /// Checks the whole file, so that look-ups cannot fail. The error finishes "the index ...".
    pub fn decode(mut file: Vec<u8>) -> Result<Self, String> {
        let damaged = || "is damaged or cut short".to_owned();
        let version = number_at(&file, MAGIC.len()).filter(|_| file.starts_with(MAGIC));
        let version = version.ok_or_else(damaged)?;
        if version != VERSION {
            return Err(format!(
                "has format {version}, but this version of Generica reads format {VERSION}"
            ));
        }
        let sum = file.split_off(file.len() - 4);
        if sum != checksum(&file).to_le_bytes() {
            return Err(damaged());
        }
        let part_at = |position: usize| {
            let end = (position + 4).checked_add(number_at(&file, position)? as usize)?;
            (end <= file.len()).then_some(position + 4..end)
        };
        let mut blocks = Vec::new();
        let mut position = MAGIC.len() + 4;
        while position < file.len() {
            let first_key = part_at(position).ok_or_else(damaged)?;
            let lines = part_at(first_key.end).ok_or_else(damaged)?;
            position = lines.end;
            blocks.push((first_key, lines));
        }
        Ok(Self { file, blocks })
    }

    pub fn values(&self, key: &str) -> Vec<String> {
        let starts_by_key =
            |(first_key, _): &(Range<usize>, _)| self.file[first_key.clone()] <= *key.as_bytes();
        let Some((_, lines)) = self.blocks[..self.blocks.partition_point(starts_by_key)].last()
        else {
            return Vec::new();
        };
        let mut block = String::new();
        // The checksum has shown that these are the bytes that `encode` wrote.
        let _ = DeflateDecoder::new(&self.file[lines.clone()]).read_to_string(&mut block);
        let values = block
            .lines()
            .filter_map(|line| line.strip_prefix(key)?.strip_prefix('\t'));
        values.map(str::to_owned).collect()
    }
}

fn number_at(bytes: &[u8], position: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(position..)?.first_chunk()?))
}
