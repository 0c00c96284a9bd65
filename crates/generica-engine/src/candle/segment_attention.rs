//! Attention within segments of packed rows, for training.
//!
//! Rows are padded here and nowhere else: one mask over all packed rows would grow with the square
//! of the batch, and element-wise work is candle's slow part.

use candle_core::{Device, Tensor};

use super::{indices, log_softmax};
use crate::backend::Heads;
use crate::{Result, Token};

/// Low enough to give no weight, and finite so that gradients stay numbers.
const HIDDEN: f32 = -1e4;

/// For a pass from [`crate::encoder::segment_pass`], which wants one row of each segment.
pub(crate) struct SegmentAttention {
    segments: usize,
    layers: usize,
    /// `[segments × longest]`: the packed row in each padded place.
    padding: Tensor,
    /// `[rows]`: the padded place of each packed row.
    packing: Tensor,
    /// `[segments, 1, 1, longest]`: what is added to the scores.
    mask: Tensor,
}

impl SegmentAttention {
    pub fn new(sequences: &[Vec<Token>], layers: usize, device: &Device) -> Result<Self> {
        let longest = sequences.iter().map(Vec::len).max().unwrap_or_default();
        let mut padding = Vec::new();
        let mut packing = Vec::new();
        let mut mask = Vec::new();
        for sequence in sequences {
            for place in 0..longest {
                let is_token = place < sequence.len();
                padding.push(if is_token { packing.len() } else { 0 });
                packing.extend(is_token.then_some(mask.len()));
                mask.push(if is_token { 0.0 } else { HIDDEN });
            }
        }
        Ok(Self {
            segments: sequences.len(),
            layers,
            padding: indices(padding, device)?,
            packing: indices(packing, device)?,
            mask: Tensor::from_vec(mask, (sequences.len(), 1, 1, longest), device)?,
        })
    }

    pub fn attend(
        &self,
        layer: usize,
        heads: Heads,
        [queries, keys, values]: [&Tensor; 3],
        dropout: impl FnOnce(Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        // [segments × places, width] to [segments, heads, places, head size]
        let by_head = |x: &Tensor| {
            let x = x.reshape((self.segments, (), heads.queries, heads.size))?;
            x.transpose(1, 2)?.contiguous()
        };
        let padded = |x: &Tensor| by_head(&x.index_select(&self.padding, 0)?);
        let is_last = layer + 1 == self.layers;
        let queries = if is_last {
            by_head(queries)?
        } else {
            padded(queries)?
        };
        let scores = (queries.matmul(&padded(keys)?.t()?)? / (heads.size as f64).sqrt())?;
        let weights = dropout(log_softmax(&scores.broadcast_add(&self.mask)?)?.exp()?)?;
        let mixed = weights.matmul(&padded(values)?)?.transpose(1, 2)?;
        let rows = mixed.reshape(((), heads.queries * heads.size))?;
        Ok(if is_last {
            rows
        } else {
            rows.index_select(&self.packing, 0)?
        })
    }
}
