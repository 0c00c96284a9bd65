//! Attention over a tree of tokens, with a cache of keys and values.
//!
//! A block of rows gathers the slots that any of them sees and masks the rest, so the work follows
//! the length of the prefixes and not the size of the cache.

use candle_core::{Device, Tensor};

use super::{capped, log_softmax};
use crate::Result;
use crate::backend::{Heads, Pass, Plans};

const BLOCK_ROWS: usize = 256;
/// Gives no weight beside any real score. Metal's fast arithmetic does not promise infinities.
const HIDDEN: f32 = -1e30;

#[derive(Default)]
pub(crate) struct Cache {
    /// For each layer, `[capacity, keys then values]`, filled up to `slots`.
    layers: Vec<Tensor>,
    slots: usize,
}

impl Cache {
    pub fn compact(&mut self, slots: &[u32]) -> Result<()> {
        if slots.is_empty() {
            self.layers.clear();
        }
        for layer in &mut self.layers {
            *layer = layer.index_select(&Tensor::new(slots, layer.device())?, 0)?;
        }
        self.slots = slots.len();
        Ok(())
    }

    /// Writes `rows` from slot `first` on. Capacity grows by half, so that a step seldom copies.
    fn write(&mut self, layer: usize, first: usize, rows: &Tensor) -> Result<()> {
        let (count, width) = rows.dims2()?;
        let Some(stored) = self.layers.get_mut(layer) else {
            self.layers.push(rows.clone());
            return Ok(());
        };
        if stored.dim(0)? < first + count {
            let capacity = (first + count) * 3 / 2;
            let larger = Tensor::zeros((capacity, width), rows.dtype(), rows.device())?;
            larger.slice_set(stored, 0, 0)?;
            *stored = larger;
        }
        Ok(stored.slice_set(rows, 0, first)?)
    }
}

/// Consecutive rows of queries, and what they see.
struct Block {
    /// The slots that are seen in the cache, if any, and then in this pass, where a row sees itself.
    cached: Option<Tensor>,
    fresh: Tensor,
    /// `[rows, slots]`: what is added to the scores.
    mask: Tensor,
}

impl Block {
    /// `seen` has the slots that each row sees.
    fn new(seen: Vec<Vec<u32>>, cached_slots: usize, device: &Device) -> Result<Self> {
        let rows = seen.len();
        let mut slots = seen.concat();
        slots.sort_unstable();
        slots.dedup();
        let mut mask = vec![HIDDEN; rows * slots.len()];
        for (mask, seen) in mask.chunks_mut(slots.len()).zip(seen) {
            for slot in seen {
                mask[slots.partition_point(|&each| each < slot)] = 0.0;
            }
        }
        let first_fresh = cached_slots as u32;
        let (cached, fresh) = slots.split_at(slots.partition_point(|&slot| slot < first_fresh));
        let fresh: Vec<_> = fresh.iter().map(|slot| slot - first_fresh).collect();
        Ok(Self {
            cached: (!cached.is_empty())
                .then(|| Tensor::new(cached, device))
                .transpose()?,
            fresh: Tensor::new(fresh, device)?,
            mask: Tensor::from_vec(mask, (rows, slots.len()), device)?,
        })
    }

    /// `queries` is `[rows, width]` and `seen` is `[slots, keys then values]`.
    fn attend(&self, heads: Heads, queries: &Tensor, seen: &Tensor) -> Result<Tensor> {
        let (rows, slots) = self.mask.dims2()?;
        let size = heads.size;
        // [2 × key heads, slots, size]
        let seen = seen.reshape((slots, 2 * heads.keys, size))?;
        let seen = seen.transpose(0, 1)?.contiguous()?;
        let keys = seen.narrow(0, 0, heads.keys)?;
        let values = seen.narrow(0, heads.keys, heads.keys)?;
        // [key heads, group × rows, size]: the query heads that share a key head are adjacent.
        let queries = queries.reshape((rows, heads.queries, size))?;
        let queries = queries.transpose(0, 1)?.contiguous()?;
        let queries = (queries.reshape((heads.keys, (), size))? * f64::from(heads.scale))?;

        let scores = capped(queries.matmul(&keys.t()?)?, heads.cap)?;
        let scores = scores.reshape((heads.queries, rows, slots))?;
        let weights = log_softmax(&scores.broadcast_add(&self.mask)?)?.exp()?;
        let mixed = weights.reshape((heads.keys, (), slots))?.matmul(&values)?;
        let mixed = mixed.reshape((heads.queries, rows, size))?;
        Ok(mixed.transpose(0, 1)?.reshape((rows, ()))?)
    }
}

/// The state of attention during one pass.
pub(crate) struct TreeAttention<'a> {
    cache: &'a mut Cache,
    cached_slots: usize,
    remember: bool,
    plans: Plans<'a, Vec<Block>>,
}

impl<'a> TreeAttention<'a> {
    pub fn new(pass: &'a Pass, cache: &'a mut Cache, remember: bool) -> Self {
        let cached_slots = cache.slots;
        if remember {
            cache.slots += pass.tokens.len();
        }
        Self {
            cache,
            cached_slots,
            remember,
            plans: Plans::new(pass),
        }
    }

    pub fn attend(
        &mut self,
        layer: usize,
        heads: Heads,
        [queries, keys, values]: [&Tensor; 3],
    ) -> Result<Tensor> {
        let fresh = Tensor::cat(&[keys, values], 1)?.contiguous()?;
        let blocks = self.plans.of(layer, heads, |pass, rows, window| {
            let block = |rows: &[usize]| {
                let seen = rows.iter().map(|&row| pass.visible_slots(row, window));
                Block::new(seen.collect(), self.cached_slots, fresh.device())
            };
            rows.chunks(BLOCK_ROWS).map(block).collect()
        })?;
        let mut outputs = Vec::new();
        for (index, block) in blocks.iter().enumerate() {
            let mut seen = Vec::new();
            if let Some(slots) = &block.cached {
                seen.push(self.cache.layers[layer].index_select(slots, 0)?);
            }
            seen.push(fresh.index_select(&block.fresh, 0)?);
            let queries = queries.narrow(0, index * BLOCK_ROWS, block.mask.dim(0)?)?;
            outputs.push(block.attend(heads, &queries, &Tensor::cat(&seen, 0)?)?);
        }
        if self.remember {
            self.cache.write(layer, self.cached_slots, &fresh)?;
        }
        Ok(Tensor::cat(&outputs, 0)?)
    }
}
