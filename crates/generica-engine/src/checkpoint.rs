//! Tensors of safetensors files, mapped and left in their stored type.

use std::collections::HashMap;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memmap2::{Mmap, MmapMut};
use rayon::prelude::*;
use safetensors::{Dtype, SafeTensors};

use crate::{EngineError, Result};

/// The type in which a weight is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    F32,
    F16,
    Bf16,
}

impl Element {
    pub fn bytes(self) -> usize {
        if self == Self::F32 { 4 } else { 2 }
    }
}

/// A row-major matrix of weights; a vector has one row.
#[derive(Clone)]
pub(crate) struct Stored {
    map: Arc<Mmap>,
    offset: usize,
    pub element: Element,
    pub rows: usize,
    pub columns: usize,
}

impl Stored {
    pub fn row_bytes(&self) -> usize {
        self.columns * self.element.bytes()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map[self.offset..][..self.rows * self.row_bytes()]
    }

    pub fn slice_rows(&self, rows: Range<usize>) -> Self {
        Self {
            offset: self.offset + rows.start * self.row_bytes(),
            rows: rows.len(),
            ..self.clone()
        }
    }

    /// A vector as one column, so that it can be sliced like the rows of its matrix.
    pub fn as_column(&self) -> Self {
        Self {
            rows: self.rows * self.columns,
            columns: 1,
            ..self.clone()
        }
    }

    pub fn to_f32(&self) -> Vec<f32> {
        let halves = || {
            self.bytes()
                .as_chunks::<2>()
                .0
                .iter()
                .map(|&half| u16::from_le_bytes(half))
        };
        match self.element {
            Element::F32 => self
                .bytes()
                .as_chunks::<4>()
                .0
                .iter()
                .map(|&word| f32::from_le_bytes(word))
                .collect(),
            Element::F16 => halves().map(rten_simd::float16::f16_to_f32).collect(),
            Element::Bf16 => halves()
                .map(|half| f32::from_bits(u32::from(half) << 16))
                .collect(),
        }
    }

    /// A transposed copy.
    pub fn transposed(&self) -> Result<Self> {
        self.rearranged(self.columns, self.rows, |copy| match self.element {
            Element::F32 => transpose::<4>(self.bytes(), copy, self.rows),
            Element::F16 | Element::Bf16 => transpose::<2>(self.bytes(), copy, self.rows),
        })
    }

    /// A copy of these runs of rows, one after another.
    pub fn gathered(&self, runs: &[Range<usize>]) -> Result<Self> {
        self.rearranged(
            runs.iter().map(Range::len).sum(),
            self.columns,
            |mut copy| {
                for run in runs {
                    let source = self.slice_rows(run.clone());
                    let (target, rest) = copy.split_at_mut(source.bytes().len());
                    target.copy_from_slice(source.bytes());
                    copy = rest;
                }
            },
        )
    }

    /// A matrix that `fill` writes. This one's pages are released, so that only the copy stays resident.
    fn rearranged(
        &self,
        rows: usize,
        columns: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<Self> {
        let no_memory =
            |cause| EngineError::Backend(format!("cannot allocate memory for weights: {cause}"));
        let mut copy =
            MmapMut::map_anon(rows * columns * self.element.bytes()).map_err(no_memory)?;
        #[cfg(target_os = "linux")]
        let _ = copy.advise(memmap2::Advice::HugePage);
        fill(&mut copy);
        #[cfg(unix)]
        // SAFETY: this is only called on read-only file mappings, whose dropped pages are read again on demand.
        let _ = unsafe {
            self.map.unchecked_advise_range(
                memmap2::UncheckedAdvice::DontNeed,
                self.offset,
                self.bytes().len(),
            )
        };
        let map = Arc::new(copy.make_read_only().map_err(no_memory)?);
        Ok(Self {
            map,
            offset: 0,
            element: self.element,
            rows,
            columns,
        })
    }
}

fn transpose<const BYTES: usize>(source: &[u8], target: &mut [u8], source_rows: usize) {
    /// Target rows filled together, so that each cache line of the source is read once.
    const BAND: usize = 16;
    let (source, target) = (
        source.as_chunks::<BYTES>().0,
        target.as_chunks_mut::<BYTES>().0,
    );
    let source_columns = source.len() / source_rows;
    target
        .par_chunks_mut(BAND * source_rows)
        .enumerate()
        .for_each(|(band, target)| {
            for first_row in (0..source_rows).step_by(BAND) {
                for (column, target_row) in target.chunks_exact_mut(source_rows).enumerate() {
                    for row in first_row..source_rows.min(first_row + BAND) {
                        target_row[row] = source[row * source_columns + band * BAND + column];
                    }
                }
            }
        });
}

struct Entry {
    file: usize,
    offset: usize,
    dtype: Dtype,
    shape: Vec<usize>,
}

/// The tensors of one model, from one file or several shards.
pub(crate) struct Checkpoint {
    files: Vec<(PathBuf, Arc<Mmap>)>,
    entries: HashMap<String, Entry>,
}

impl Checkpoint {
    /// Opens `paths`. Names are looked up without `base_prefix`, which only some exports write.
    pub fn open(paths: &[PathBuf], base_prefix: &str) -> Result<Self> {
        let mut checkpoint = Self {
            files: Vec::new(),
            entries: HashMap::new(),
        };
        for (file, path) in paths.iter().enumerate() {
            let map = map_file(path).map_err(|cause| EngineError::bad_file(path, cause))?;
            let (header_bytes, header) = SafeTensors::read_metadata(&map).map_err(|cause| {
                EngineError::bad_file(
                    path,
                    format!("it is truncated, corrupt or not a safetensors file ({cause})"),
                )
            })?;
            for (name, info) in header.tensors() {
                let offset = size_of::<u64>() + header_bytes + info.data_offsets.0;
                let entry = Entry {
                    file,
                    offset,
                    dtype: info.dtype,
                    shape: info.shape.clone(),
                };
                checkpoint.entries.insert(
                    name.strip_prefix(base_prefix).unwrap_or(&name).into(),
                    entry,
                );
            }
            checkpoint.files.push((path.clone(), Arc::new(map)));
        }
        Ok(checkpoint)
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// Fails with `cause` if any tensor's name starts with `prefix`.
    pub fn refuse_any(&self, prefix: &str, cause: &str) -> Result<()> {
        let found = self
            .entries
            .iter()
            .find(|(name, _)| name.starts_with(prefix));
        found.map_or(Ok(()), |(_, entry)| {
            Err(EngineError::bad_file(&self.files[entry.file].0, cause))
        })
    }

    /// The vector or matrix `name`, which must have `shape`.
    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Stored> {
        let Some(entry) = self.entries.get(name) else {
            let path = self
                .files
                .first()
                .map(|(path, _)| path.clone())
                .unwrap_or_default();
            return Err(EngineError::bad_file(
                path,
                format!("the tensor {name} is missing"),
            ));
        };
        let (path, map) = &self.files[entry.file];
        if entry.shape != shape {
            let cause = format!(
                "{name} has shape {:?}, but config.json implies {shape:?}",
                entry.shape
            );
            return Err(EngineError::bad_file(path, cause));
        }
        let element = match entry.dtype {
            Dtype::F32 => Element::F32,
            Dtype::F16 => Element::F16,
            Dtype::BF16 => Element::Bf16,
            other => {
                let cause =
                    format!("{name} is stored as {other:?}; only F32, F16 and BF16 are supported");
                return Err(EngineError::bad_file(path, cause));
            }
        };
        let columns = shape[shape.len() - 1];
        let rows = shape.iter().product::<usize>() / columns;
        Ok(Stored {
            map: map.clone(),
            offset: entry.offset,
            element,
            rows,
            columns,
        })
    }
}

fn map_file(path: &Path) -> std::io::Result<Mmap> {
    // SAFETY: model files are replaced by renaming and never rewritten in place.
    unsafe { Mmap::map(&File::open(path)?) }
}
