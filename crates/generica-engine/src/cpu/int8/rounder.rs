//! Makes one model's weights ready for 8-bit products, once, and keeps them on disk.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memmap2::MmapMut;

use super::balance::{self, InputSquares};
use super::{GROUP, PANEL_ROWS, WeightGroup, round};
use crate::checkpoint::Stored;
use crate::cpu::{Instructions, Weights};
use crate::disk_cache::{Kept, Shelf};
use crate::{EngineError, Result};

const SURVEY_KEY: &str = "squares of inputs";

#[derive(Default)]
pub(in crate::cpu) struct Rounder {
    shelf: Option<Shelf>,
    matrices: AtomicUsize,
    inputs: OnceLock<InputSquares>,
}

/// A matrix in 8 bits.
pub(super) struct Packed<'a> {
    /// What each input is multiplied by.
    pub scales: &'a [f32],
    /// `[panels, groups]`
    pub weights: &'a [WeightGroup],
}

impl Rounder {
    pub fn new(shelf: Option<Shelf>) -> Self {
        Self {
            shelf,
            ..Self::default()
        }
    }

    /// Matrices are known by the order in which they are loaded.
    pub fn next_number(&self) -> usize {
        self.matrices.fetch_add(1, Relaxed)
    }

    /// Must come before any matrix is rounded. `survey` runs only if its result is not at hand.
    pub fn learn_inputs(&self, survey: impl FnOnce() -> Result<InputSquares>) -> Result<()> {
        if self.inputs.get().is_some() {
            return Ok(());
        }
        let kept = self.shelf.as_ref().and_then(|shelf| shelf.get(SURVEY_KEY));
        let inputs = match kept {
            Some(kept) => unflatten(bytemuck::cast_slice(&kept)),
            None => survey().inspect(|inputs| {
                if let Some(shelf) = &self.shelf {
                    shelf.put(SURVEY_KEY, bytemuck::cast_slice(&flatten(inputs)));
                }
            })?,
        };
        let _ = self.inputs.set(inputs);
        Ok(())
    }

    pub(super) fn packed<'a>(
        &self,
        instructions: Instructions,
        weights: &'a Weights,
    ) -> Result<Packed<'a>> {
        // Not `get_or_init` alone: a thread that waits for its tasks may take up another that needs these.
        let bytes = match weights.in_8_bits.get() {
            Some(bytes) => bytes,
            None => {
                let found = self.find(instructions, weights)?;
                weights.in_8_bits.get_or_init(|| found)
            }
        };
        let (scales, groups) = bytes.split_at(scale_bytes(&weights.stored));
        Ok(Packed {
            scales: bytemuck::cast_slice(scales),
            weights: bytemuck::cast_slice(groups),
        })
    }

    fn find(&self, instructions: Instructions, weights: &Weights) -> Result<Kept> {
        let key = format!("matrix {} in 8 bits", weights.number);
        if let Some(kept) = self.shelf.as_ref().and_then(|shelf| shelf.get(&key)) {
            return Ok(kept);
        }
        let stored = &weights.stored;
        let inputs = self.inputs.get().and_then(|all| all.get(&weights.number));
        let balance = balance::of(instructions, stored, inputs.map(Vec::as_slice));
        let fresh = pack(instructions, stored, &balance).map_err(|cause| {
            EngineError::Backend(format!("cannot allocate memory for weights: {cause}"))
        })?;
        stored.release();
        // Processes share the pages of a file.
        let kept = self.shelf.as_ref().and_then(|shelf| {
            shelf.put(&key, &fresh);
            shelf.get(&key)
        });
        Ok(kept.unwrap_or(fresh))
    }
}

fn scale_bytes(weight: &Stored) -> usize {
    weight.columns * size_of::<f32>()
}

fn pack(instructions: Instructions, weight: &Stored, balance: &[f32]) -> std::io::Result<Kept> {
    let groups = weight.rows.div_ceil(PANEL_ROWS) * weight.columns.div_ceil(GROUP);
    let mut map = MmapMut::map_anon(scale_bytes(weight) + groups * size_of::<WeightGroup>())?;
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    let (scales, groups) = map.split_at_mut(scale_bytes(weight));
    let scales: &mut [f32] = bytemuck::cast_slice_mut(scales);
    (scales.iter_mut().zip(balance)).for_each(|(scale, by)| *scale = by.recip());
    round::weights(
        instructions,
        weight,
        balance,
        bytemuck::cast_slice_mut(groups),
    );
    Ok(map.make_read_only()?.into())
}

/// Each matrix as its number, its length and its values.
fn flatten(inputs: &InputSquares) -> Vec<u32> {
    let mut words = Vec::new();
    for (&number, squares) in inputs {
        words.extend([number as u32, squares.len() as u32]);
        words.extend(squares.iter().map(|square| square.to_bits()));
    }
    words
}

fn unflatten(mut words: &[u32]) -> InputSquares {
    let mut inputs = InputSquares::new();
    while let [number, length, rest @ ..] = words {
        let squares;
        (squares, words) = rest.split_at(*length as usize);
        inputs.insert(*number as usize, bytemuck::cast_slice(squares).to_vec());
    }
    inputs
}
