//! Activations, laid out so that a vector's lanes are tokens.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// Tokens in a block.
pub(crate) const LANES: usize = 16;

/// One feature of a block's tokens: a cache line.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lanes(pub [f32; LANES]);

impl Lanes {
    pub fn flat(lines: &mut [Self]) -> &mut [f32] {
        bytemuck::cast_slice_mut(lines)
    }
}

/// Buffers of dropped tensors. Fresh pages would cost a fault each, in every layer.
static SPARE: Mutex<Vec<Vec<Lanes>>> = Mutex::new(Vec::new());
const MOST_SPARE_BUFFERS: usize = 16;

/// A `[rows, features]` tensor stored as `[blocks, features, LANES]`. The lanes beyond the last
/// row hold arbitrary values, which never reach another lane.
pub(crate) struct Tiles {
    buffer: Vec<Lanes>,
    pub rows: usize,
    pub features: usize,
}

impl Tiles {
    /// A tensor of leftover values, for the caller to overwrite.
    pub fn scratch(rows: usize, features: usize) -> Self {
        let length = rows.div_ceil(LANES) * features;
        let mut spare = SPARE.lock().unwrap_or_else(PoisonError::into_inner);
        let fitting = (0..spare.len()).filter(|&index| spare[index].len() >= length);
        let buffer = match fitting.min_by_key(|&index| spare[index].len()) {
            Some(index) => spare.remove(index),
            None => {
                // Retire one that is too small, so that the pool follows the sizes in use.
                let largest = (0..spare.len()).max_by_key(|&index| spare[index].len());
                largest.map(|index| spare.remove(index));
                drop(spare);
                vec![Lanes::default(); length]
            }
        };
        Self {
            buffer,
            rows,
            features,
        }
    }

    /// Builds a tensor from the values of each row.
    pub fn from_rows<Row: IntoIterator<Item = f32>>(
        rows: usize,
        features: usize,
        row: impl Fn(usize) -> Row + Sync,
    ) -> Self {
        let mut tiles = Self::scratch(rows, features);
        tiles.blocks_mut().enumerate().for_each(|(index, block)| {
            block.fill(Lanes::default());
            for lane in 0..LANES.min(rows - index * LANES) {
                for (feature, value) in block.iter_mut().zip(row(index * LANES + lane)) {
                    feature.0[lane] = value;
                }
            }
        });
        tiles
    }

    pub fn block_count(&self) -> usize {
        self.rows.div_ceil(LANES)
    }

    pub fn lanes(&self) -> &[Lanes] {
        &self.buffer[..self.block_count() * self.features]
    }

    pub fn lanes_mut(&mut self) -> &mut [Lanes] {
        let length = self.block_count() * self.features;
        &mut self.buffer[..length]
    }

    pub fn block(&self, index: usize) -> &[Lanes] {
        &self.lanes()[index * self.features..][..self.features]
    }

    pub fn blocks_mut(&mut self) -> rayon::slice::ChunksMut<'_, Lanes> {
        let features = self.features;
        self.lanes_mut().par_chunks_mut(features)
    }

    pub fn row_mut(&mut self, row: usize) -> impl Iterator<Item = &mut f32> {
        let block = &mut self.buffer[row / LANES * self.features..][..self.features];
        block
            .iter_mut()
            .map(move |feature| &mut feature.0[row % LANES])
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        self.block(row / LANES)
            .iter()
            .map(move |feature| feature.0[row % LANES])
    }
}

impl Drop for Tiles {
    fn drop(&mut self) {
        let mut spare = SPARE.lock().unwrap_or_else(PoisonError::into_inner);
        if spare.len() == MOST_SPARE_BUFFERS {
            spare.remove(0);
        }
        spare.push(std::mem::take(&mut self.buffer));
    }
}
