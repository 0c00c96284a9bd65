//! One tensor of a mapped file, left in its stored type.

use std::ops::Range;
use std::sync::Arc;

use memmap2::{Mmap, MmapMut};
use rayon::prelude::*;

use super::element::Element;
use super::mapped::Mapped;
use crate::{EngineError, Result};

/// A row-major matrix of weights; a vector has one row.
#[derive(Clone)]
pub(crate) struct Stored {
    pub(super) map: Arc<Mmap>,
    /// The file that `map` shows; `None` for a copy in memory.
    pub(super) file: Option<Arc<Mapped>>,
    pub(super) offset: usize,
    pub element: Element,
    pub rows: usize,
    pub columns: usize,
}

impl Stored {
    pub fn row_bytes(&self) -> usize {
        self.element.bytes(self.columns)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map[self.offset..][..self.rows * self.row_bytes()]
    }

    /// The stored form of `columns` of one `row`. They start and end at the bounds of blocks.
    #[inline]
    pub fn part(&self, row: usize, columns: Range<usize>) -> &[u8] {
        &self.bytes()[row * self.row_bytes() + self.element.bytes(columns.start)..]
            [..self.element.bytes(columns.len())]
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
        let mut values = vec![0.0; self.rows * self.columns];
        self.element.widen(self.bytes(), &mut values);
        values
    }

    /// Frees its memory until it is next read, if it lies in a file.
    pub fn release(&self) {
        if let Some(file) = &self.file {
            file.release(self.offset..self.offset + self.bytes().len());
        }
    }

    /// A transposed copy of a matrix that is not quantised.
    pub(super) fn transposed(&self) -> Result<Self> {
        self.rearranged(self.element, self.columns, self.rows, |copy| {
            match self.element {
                Element::F32 => transpose::<4>(self.bytes(), copy, self.rows),
                _ => transpose::<2>(self.bytes(), copy, self.rows),
            }
        })
    }

    /// A copy of these runs of rows, one after another.
    pub fn gathered(&self, runs: &[Range<usize>]) -> Result<Self> {
        self.rearranged(
            self.element,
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

    /// A copy in f32, with 1 added to every value.
    pub fn plus_one(&self) -> Result<Self> {
        self.rearranged(Element::F32, self.rows, self.columns, |copy| {
            for (target, value) in copy.as_chunks_mut().0.iter_mut().zip(self.to_f32()) {
                *target = (value + 1.0).to_le_bytes();
            }
        })
    }

    /// A matrix that `fill` writes. This one's pages are released, so that only the copy stays resident.
    fn rearranged(
        &self,
        element: Element,
        rows: usize,
        columns: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<Self> {
        let no_memory =
            |cause| EngineError::Backend(format!("cannot allocate memory for weights: {cause}"));
        let mut copy = MmapMut::map_anon(rows * element.bytes(columns)).map_err(no_memory)?;
        #[cfg(target_os = "linux")]
        let _ = copy.advise(memmap2::Advice::HugePage);
        fill(&mut copy);
        self.release();
        let map = Arc::new(copy.make_read_only().map_err(no_memory)?);
        Ok(Self {
            map,
            file: None,
            offset: 0,
            element,
            rows,
            columns,
        })
    }
}

fn transpose<const BYTES: usize>(source: &[u8], target: &mut [u8], source_rows: usize) {
    /// Target rows filled together, so that each cache line of the source is read once.
    const BAND: usize = 16;
    let source = source.as_chunks::<BYTES>().0;
    let target = target.as_chunks_mut::<BYTES>().0;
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

#[cfg(test)]
mod tests {
    use crate::gguf::tests::blocks;

    #[test]
    fn a_copy_survives_being_copied() {
        let original = blocks("Q8_0.values");
        let swapped = original.gathered(&[1..2, 0..1]).unwrap();
        let restored = swapped.gathered(&[1..2, 0..1]).unwrap();
        assert_eq!(restored.bytes(), original.bytes());
        assert_eq!(swapped.part(0, 0..256), original.part(1, 0..256));
    }
}
