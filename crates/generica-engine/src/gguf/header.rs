//! The header of one GGUF file (versions 2 and 3): its metadata, and where its tensors lie.
//!
//! No count in the file is trusted: each is checked against the bytes that are left.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::Result;
use crate::checkpoint::{Element, Entry, Mapped};
use crate::hub::GGUF_MAGIC;

const DEFAULT_ALIGNMENT: u64 = 32;
const ALIGNMENT_LIMIT: u64 = 1 << 30;
const MOST_DIMENSIONS: u32 = 4;
/// Several times the largest vocabulary and its merges together.
const MOST_VALUES: usize = 1 << 23;
const READABLE: &str = "F32, F16, BF16, Q8_0, Q6_K, Q5_K, Q4_K, Q5_0, Q5_1, Q4_0 and Q4_1";

pub(super) struct Header {
    pub metadata: Map<String, Value>,
    pub tensors: HashMap<String, Entry>,
}

struct Cursor<'a> {
    file: &'a Arc<Mapped>,
    rest: &'a [u8],
    values_left: usize,
}

impl Header {
    pub fn read(file: &Arc<Mapped>) -> Result<Self> {
        let Some(rest) = file.bytes().strip_prefix(GGUF_MAGIC) else {
            return Err(file.bad("it is not a GGUF file"));
        };
        let mut cursor = Cursor {
            file,
            rest,
            values_left: MOST_VALUES,
        };
        let version = cursor.u32()?;
        if !matches!(version, 2 | 3) {
            return Err(file.bad(format!(
                "it is GGUF version {version}; little-endian versions 2 and 3 can be read"
            )));
        }
        let tensor_count = cursor.count()?;
        let key_count = cursor.count()?;

        let mut metadata = Map::new();
        for _ in 0..key_count {
            let key = cursor.string()?;
            let kind = cursor.u32()?;
            if metadata.insert(key.clone(), cursor.value(kind)?).is_some() {
                return Err(file.bad(format!("it has the key {key:?} twice")));
            }
        }
        let mut tensors = Vec::new();
        for _ in 0..tensor_count {
            tensors.push(cursor.tensor()?);
        }

        let alignment = metadata
            .get("general.alignment")
            .map_or(Some(DEFAULT_ALIGNMENT), Value::as_u64);
        let alignment = alignment
            .filter(|&bytes| bytes.is_power_of_two() && bytes < ALIGNMENT_LIMIT)
            .ok_or_else(|| file.bad("its alignment is not a power of two"))?;
        let header_bytes = file.bytes().len() - cursor.rest.len();
        Ok(Self {
            metadata,
            tensors: place(file, tensors, header_bytes, alignment as usize)?,
        })
    }
}

/// A tensor as the header lists it, with its offset counted from the end of the header.
struct Listed {
    name: String,
    shape: Vec<usize>,
    element: Element,
    offset: u64,
    bytes: usize,
}

/// Writers leave no gaps but padding, so a wrong type, shape or offset shows as one that does not fit.
fn place(
    file: &Arc<Mapped>,
    mut listed: Vec<Listed>,
    header_bytes: usize,
    alignment: usize,
) -> Result<HashMap<String, Entry>> {
    listed.sort_by_key(|tensor| tensor.offset);
    let start = header_bytes.next_multiple_of(alignment);
    let mut offset = start;
    let mut entries = HashMap::new();
    for Listed {
        name,
        shape,
        element,
        offset: stated,
        bytes,
    } in listed
    {
        if stated != (offset - start) as u64 {
            return Err(file.bad(format!(
                "it is inconsistent: {name:?} does not start where the tensor before it ends"
            )));
        }
        if bytes > file.bytes().len().saturating_sub(offset) {
            return Err(file.bad(format!(
                "it is truncated: it ends after {} bytes, within the tensor {name:?}; download it again",
                file.bytes().len()
            )));
        }
        let entry = Entry {
            file: file.clone(),
            offset,
            element: Ok(element),
            shape,
            interleaved: None,
        };
        if entries.insert(name.clone(), entry).is_some() {
            return Err(file.bad(format!("it has the tensor {name:?} twice")));
        }
        offset += bytes.next_multiple_of(alignment);
    }
    if offset < file.bytes().len() {
        return Err(file.bad("it is inconsistent: it goes on after its last tensor"));
    }
    Ok(entries)
}

impl<'a> Cursor<'a> {
    fn take(&mut self, bytes: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..bytes).ok_or_else(|| {
            self.file
                .bad("it is truncated or corrupt: it ends within its header; download it again")
        })
    }

    fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let taken = self.take(N)?;
        Ok(std::array::from_fn(|index| taken[index]))
    }

    fn u32(&mut self) -> Result<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn size(&mut self) -> Result<usize> {
        Ok(u64::from_le_bytes(self.bytes()?)
            .try_into()
            .unwrap_or(usize::MAX))
    }

    /// The length of a list, all of which will be held in memory.
    fn count(&mut self) -> Result<usize> {
        let count = self.size()?;
        self.values_left = self.values_left.checked_sub(count).ok_or_else(|| {
            self.file.bad(format!(
                "it is corrupt: its header claims a list of {count} items"
            ))
        })?;
        Ok(count)
    }

    fn string(&mut self) -> Result<String> {
        let length = self.size()?;
        let text = std::str::from_utf8(self.take(length)?);
        Ok(text
            .map_err(|_| {
                self.file
                    .bad("it is corrupt: its header holds text that is not UTF-8")
            })?
            .into())
    }

    fn value(&mut self, kind: u32) -> Result<Value> {
        const ARRAY: u32 = 9;
        Ok(match kind {
            0 => u8::from_le_bytes(self.bytes()?).into(),
            1 => i8::from_le_bytes(self.bytes()?).into(),
            2 => u16::from_le_bytes(self.bytes()?).into(),
            3 => i16::from_le_bytes(self.bytes()?).into(),
            4 => self.u32()?.into(),
            5 => i32::from_le_bytes(self.bytes()?).into(),
            6 => self.float(|cursor| cursor.bytes().map(f32::from_le_bytes).map(f64::from))?,
            7 => (self.bytes()? != [0]).into(),
            8 => self.string()?.into(),
            ARRAY => match (self.u32()?, self.count()?) {
                (ARRAY, _) => {
                    return Err(self
                        .file
                        .bad("its header nests lists, which llama.cpp forbids too"));
                }
                (kind, count) => (0..count)
                    .map(|_| self.value(kind))
                    .collect::<Result<_>>()?,
            },
            10 => u64::from_le_bytes(self.bytes()?).into(),
            11 => i64::from_le_bytes(self.bytes()?).into(),
            12 => self.float(|cursor| cursor.bytes().map(f64::from_le_bytes))?,
            _ => {
                return Err(self.file.bad(format!(
                    "it is corrupt: its header holds a value of unknown type {kind}"
                )));
            }
        })
    }

    /// JSON would turn NaN and infinity into null, which reads as "use the default".
    fn float(&mut self, read: fn(&mut Self) -> Result<f64>) -> Result<Value> {
        let number = read(self)?;
        Ok(if number.is_finite() {
            number.into()
        } else {
            number.to_string().into()
        })
    }

    fn tensor(&mut self) -> Result<Listed> {
        let file = self.file;
        let name = self.string()?;
        let dimensions = self.u32()?;
        let misshapen = || {
            file.bad(format!(
                "it is corrupt: the tensor {name:?} has an impossible shape"
            ))
        };
        if !(1..=MOST_DIMENSIONS).contains(&dimensions) {
            return Err(misshapen());
        }
        // GGUF lists the innermost dimension first.
        let mut shape = (0..dimensions)
            .map(|_| self.size())
            .collect::<Result<Vec<_>>>()?;
        let columns = shape[0];
        shape.reverse();
        let element = element(self.u32()?).map_err(|other| {
            file.bad(format!("{name:?} is stored as {other}; {READABLE} can be read, so choose a file such as Q4_K_M or Q8_0"))
        })?;
        let (block_values, block_bytes) = element.block();
        let bytes = shape
            .iter()
            .try_fold(block_bytes, |product, &size| product.checked_mul(size))
            .filter(|&product| product > 0 && columns.is_multiple_of(block_values))
            .filter(|_| dimensions > 1 || block_values == 1)
            .ok_or_else(misshapen)?
            / block_values;
        let offset = u64::from_le_bytes(self.bytes()?);
        Ok(Listed {
            name,
            shape,
            element,
            offset,
            bytes,
        })
    }
}

/// The type that ggml numbers `code`, or else a name for it.
fn element(code: u32) -> Result<Element, String> {
    Ok(match code {
        0 => Element::F32,
        1 => Element::F16,
        2 => Element::Q4_0,
        3 => Element::Q4_1,
        6 => Element::Q5_0,
        7 => Element::Q5_1,
        8 => Element::Q8_0,
        12 => Element::Q4K,
        13 => Element::Q5K,
        14 => Element::Q6K,
        30 => Element::Bf16,
        10 => return Err("Q2_K".into()),
        11 => return Err("Q3_K".into()),
        16..=23 | 29 => return Err("an IQ type".into()),
        _ => return Err(format!("type {code}")),
    })
}
