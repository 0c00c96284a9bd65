//! candle for answering: weights that do not change, a cache, and the output head.

use candle_core::{Device, Tensor};

use super::tree_attention::{Cache, TreeAttention};
use super::weights::Weights;
use super::{Mode, add_bias, capped, log_softmax, table_rows};
use crate::backend::{Backend, Heads, Pass};
use crate::checkpoint::Stored;
use crate::cpu::Asked;
use crate::inference::Inference;
use crate::{EngineError, Precision, Prediction, Result, Token};

/// Rows whose logits are held at a time: 130 MB for a vocabulary of 128,000.
const HEAD_ROWS: usize = 256;

#[derive(Clone)]
pub(crate) struct Frozen(pub Device);

impl Mode for Frozen {
    type Weights = Weights;
    type State<'a> = TreeAttention<'a>;

    fn device(&self) -> &Device {
        &self.0
    }

    fn load_matrix(&self, _name: &str, stored: Stored) -> Result<Weights> {
        Ok(Weights::new(stored))
    }

    fn load_vector(&self, _name: &str, stored: Stored) -> Result<Tensor> {
        Ok(Tensor::new(stored.to_f32(), &self.0)?)
    }

    fn look_up(&self, table: &Weights, rows: &[u32]) -> Result<Tensor> {
        self.tensor(&table_rows(&table.stored, rows), table.stored.columns)
    }

    fn project(&self, x: &Tensor, weight: &Weights, bias: Option<&Tensor>) -> Result<Tensor> {
        add_bias(weight.multiply(x)?, bias)
    }

    fn mix(
        &self,
        state: &mut TreeAttention<'_>,
        layer: usize,
        heads: Heads,
        queries_keys_values: [&Tensor; 3],
    ) -> Result<Tensor> {
        state.attend(layer, heads, queries_keys_values)
    }
}

impl Inference for Frozen {
    type Cache = Cache;

    /// candle's 16-bit products round their sums too, which near-ties could not be guarded against.
    fn at(&self, _precision: Precision) -> Self {
        self.clone()
    }

    fn precision(&self) -> Precision {
        Precision::Exact
    }

    fn attention<'a>(
        &self,
        pass: &'a Pass,
        cache: &'a mut Cache,
        remember: bool,
    ) -> Result<TreeAttention<'a>> {
        Ok(TreeAttention::new(pass, cache, remember))
    }

    fn compact(&self, cache: &mut Cache, slots: &[u32]) -> Result<()> {
        cache.compact(slots)
    }

    fn predict(
        &self,
        x: &Tensor,
        weight: &Weights,
        bias: Option<&Tensor>,
        cap: Option<f32>,
        asked: &[Asked],
    ) -> Result<Vec<Prediction>> {
        let mut predictions = Vec::new();
        for asked in asked.chunks(HEAD_ROWS) {
            let x = x.narrow(0, predictions.len(), asked.len())?;
            let scores = log_softmax(&capped(self.project(&x, weight, bias)?, cap)?)?;
            predictions.extend(self.read(&scores, asked)?);
        }
        Ok(predictions)
    }
}

impl Frozen {
    /// `None` for the CPU, which has a better back end.
    pub fn on_gpu(device: crate::Device) -> Result<Option<Self>> {
        let opened = match device {
            crate::Device::Cpu => return Ok(None),
            crate::Device::Cuda => Device::new_cuda(0),
            crate::Device::Metal => Device::new_metal(0),
        };
        opened.map(|opened| Some(Self(opened))).map_err(|cause| {
            EngineError::Backend(format!("cannot open the {} device: {cause}", device.name()))
        })
    }

    /// Fetches from `[rows, vocabulary]` scores only the chosen ones, and the rows that want ranking.
    fn read(&self, scores: &Tensor, asked: &[Asked]) -> Result<Vec<Prediction>> {
        let vocabulary = scores.dim(1)?;
        let fetch = |scores: &Tensor, rows: Vec<usize>| {
            if rows.is_empty() {
                Ok(Vec::new())
            } else {
                self.values(&self.select(scores, &rows)?)
            }
        };
        let places = asked.iter().enumerate().flat_map(|(row, asked)| {
            let chosen = asked.chosen.iter();
            chosen.map(move |&token| row * vocabulary + token as usize)
        });
        let mut chosen = fetch(&scores.reshape(((), 1))?, places.collect())?.into_iter();
        let ranked = (0..asked.len()).filter(|&row| asked[row].top > 0);
        let ranked = fetch(scores, ranked.collect())?;
        let mut ranked = ranked.chunks(vocabulary);
        let prediction = |asked: &Asked| Prediction {
            chosen: chosen.by_ref().take(asked.chosen.len()).collect(),
            top: match asked.top {
                0 => Vec::new(),
                top => likeliest(ranked.next().unwrap_or_default(), top),
            },
        };
        Ok(asked.iter().map(prediction).collect())
    }
}

fn likeliest(scores: &[f32], count: usize) -> Vec<(Token, f32)> {
    let order = |a: &(Token, f32), b: &(Token, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    let mut best: Vec<_> = (0..).zip(scores.iter().copied()).collect();
    if count < best.len() {
        best.select_nth_unstable_by(count, order);
        best.truncate(count);
        best.shrink_to_fit();
    }
    best.sort_unstable_by(order);
    best
}
