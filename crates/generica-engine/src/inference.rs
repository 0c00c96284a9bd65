//! What a back end needs, beyond arithmetic, to answer questions with a loaded model.

use crate::backend::{Backend, Pass};
use crate::cpu::{self, Asked, Cpu, KeyValueCache, PassAttention};
use crate::{Precision, Prediction, Result};

/// A back end that sessions and encoders can run on.
pub(crate) trait Inference:
    Backend<Matrix: Send + Sync, Vector: Send + Sync> + Clone + Send + Sync + 'static
{
    /// The keys and values of earlier passes.
    type Cache: Default + Send;

    /// The same back end at `precision`, or exact if it has nothing faster.
    fn at(&self, precision: Precision) -> Self;
    fn precision(&self) -> Precision;
    /// The state of attention for `pass`, whose keys and values join `cache` if it is to `remember`.
    fn attention<'a>(
        &self,
        pass: &'a Pass,
        cache: &'a mut Self::Cache,
        remember: bool,
    ) -> Result<Self::Attention<'a>>;
    /// Keeps only `slots`, which ascend, and renumbers them from zero.
    fn compact(&self, cache: &mut Self::Cache, slots: &[u32]) -> Result<()>;
    /// The log-softmax of `x · weightᵀ + bias`, where each row is asked. A `cap` first turns each
    /// logit `s` into `cap · tanh(s / cap)`.
    fn predict(
        &self,
        x: &Self::Tensor,
        weight: &Self::Matrix,
        bias: Option<&Self::Vector>,
        cap: Option<f32>,
        asked: &[Asked],
    ) -> Result<Vec<Prediction>>;

    /// Lets a back end that rounds coarsely see the model `read` a text, on another of its choosing.
    fn calibrate(&self, _read: impl FnOnce(Self) -> Result<()>) -> Result<()> {
        Ok(())
    }
    /// The cache, if it is in this computer's memory.
    fn in_memory(_cache: &mut Self::Cache) -> Option<&mut KeyValueCache> {
        None
    }
}

impl Inference for Cpu {
    type Cache = KeyValueCache;

    fn at(&self, precision: Precision) -> Self {
        self.with(precision)
    }

    fn precision(&self) -> Precision {
        self.precision
    }

    fn attention<'a>(
        &self,
        pass: &'a Pass,
        cache: &'a mut KeyValueCache,
        remember: bool,
    ) -> Result<PassAttention<'a>> {
        Ok(PassAttention::new(pass, cache, remember))
    }

    fn compact(&self, cache: &mut KeyValueCache, slots: &[u32]) -> Result<()> {
        cache.compact(slots);
        Ok(())
    }

    fn predict(
        &self,
        x: &Self::Tensor,
        weight: &Self::Matrix,
        bias: Option<&Self::Vector>,
        cap: Option<f32>,
        asked: &[Asked],
    ) -> Result<Vec<Prediction>> {
        cpu::predict(self, x, weight, bias.map(Vec::as_slice), cap, asked)
    }

    fn calibrate(&self, read: impl FnOnce(Self) -> Result<()>) -> Result<()> {
        Self::calibrate(self, read)
    }

    fn in_memory(cache: &mut KeyValueCache) -> Option<&mut KeyValueCache> {
        Some(cache)
    }
}
