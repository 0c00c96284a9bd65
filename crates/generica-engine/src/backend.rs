//! The operations that every architecture is written against.

use std::collections::hash_map::{Entry, HashMap};

use crate::checkpoint::Stored;
use crate::{Result, Token};

/// Rows in a pass: enough to amortise reading the weights, few enough to keep activations small.
pub(crate) const ROW_BUDGET: usize = 1536;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activation {
    Gelu,
    TanhGelu,
    Silu,
    Tanh,
}

/// The shape of an attention layer, and how it scores keys.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Heads {
    pub queries: usize,
    /// Fewer than `queries` under grouped-query attention.
    pub keys: usize,
    pub size: usize,
    /// What the product of a query and a key is multiplied by.
    pub scale: f32,
    /// Turns each score `s` into `cap · tanh(s / cap)`.
    pub cap: Option<f32>,
    /// How many tokens, its own included, a token attends to; `None` for all that it could.
    pub sliding_window: Option<usize>,
}

impl Heads {
    pub fn new(queries: usize, keys: usize, size: usize) -> Self {
        Self {
            queries,
            keys,
            size,
            scale: 1.0 / (size as f32).sqrt(),
            cap: None,
            sliding_window: None,
        }
    }
}

/// What the rows of a [`Pass`] attend to. Keys are numbered in *slots*: those that earlier passes
/// cached come first, then one for each row.
#[derive(Clone, Debug)]
pub(crate) enum Sight {
    /// Each row sees itself and its ancestors; this holds the parent of every slot.
    Ancestors(Vec<Option<u32>>),
    /// Each row sees its whole segment; this holds the first row of each segment, then the row count.
    Segments(Vec<usize>),
}

/// One forward pass over packed tokens, with no padding.
#[derive(Clone, Debug)]
pub(crate) struct Pass {
    pub tokens: Vec<Token>,
    pub positions: Vec<u32>,
    pub sight: Sight,
    /// The rows whose output is needed. The last layer runs on these alone.
    pub wanted: Vec<usize>,
    /// How many layers to run.
    pub layers: usize,
}

impl Pass {
    /// The slots that `row` attends to, in ascending order.
    pub fn visible_slots(&self, row: usize, sliding_window: Option<usize>) -> Vec<u32> {
        match &self.sight {
            Sight::Ancestors(parents) => {
                let own = (parents.len() - self.tokens.len() + row) as u32;
                let mut slots: Vec<_> =
                    std::iter::successors(Some(own), |&slot| parents[slot as usize])
                        .take(sliding_window.unwrap_or(usize::MAX))
                        .collect();
                slots.reverse();
                slots
            }
            Sight::Segments(starts) => {
                let next = starts.partition_point(|&start| start <= row);
                (starts[next - 1] as u32..starts[next] as u32).collect()
            }
        }
    }
}

/// What the queries of a pass see, in a back end's own form. Layers that see alike share a plan.
pub(crate) struct Plans<'a, P> {
    pass: &'a Pass,
    made: HashMap<(bool, Option<usize>), P>,
}

impl<'a, P> Plans<'a, P> {
    pub fn new(pass: &'a Pass) -> Self {
        Self {
            pass,
            made: HashMap::new(),
        }
    }

    /// If the plan of `layer` is new, `make` is given the rows that have queries, and their window.
    pub fn of(
        &mut self,
        layer: usize,
        heads: Heads,
        make: impl FnOnce(&Pass, &[usize], Option<usize>) -> Result<P>,
    ) -> Result<&P> {
        let pass = self.pass;
        let hides_any = |&window: &usize| pass.positions.iter().any(|&it| it as usize >= window);
        let window = heads.sliding_window.filter(hides_any);
        let is_last = layer + 1 == pass.layers;
        Ok(match self.made.entry((is_last, window)) {
            Entry::Occupied(made) => made.into_mut(),
            Entry::Vacant(place) if is_last => place.insert(make(pass, &pass.wanted, window)?),
            Entry::Vacant(place) => {
                let rows: Vec<_> = (0..pass.tokens.len()).collect();
                place.insert(make(pass, &rows, window)?)
            }
        })
    }
}

/// Arithmetic on `[rows, features]` tensors.
pub(crate) trait Backend {
    type Tensor;
    /// `[outputs, inputs]` weights, or a `[tokens, features]` embedding table.
    type Matrix;
    type Vector;
    /// The state of attention during one pass: its masks, and any cached keys and values.
    type Attention<'a>;

    fn matrix(&self, name: &str, stored: Stored) -> Result<Self::Matrix>;
    fn vector(&self, name: &str, stored: Stored) -> Result<Self::Vector>;
    /// Says that the inputs of `matrix` come from a norm with this scale, which helps to round them.
    fn balance(&self, _matrix: &mut Self::Matrix, _norm_scale: &Self::Vector) {}
    /// A tensor from row-major `values`.
    fn tensor(&self, values: &[f32], features: usize) -> Result<Self::Tensor>;

    /// The values of `x`, row by row.
    fn values(&self, x: &Self::Tensor) -> Result<Vec<f32>>;

    fn embed(&self, table: &Self::Matrix, indices: &[u32]) -> Result<Self::Tensor>;
    fn select(&self, x: &Self::Tensor, rows: &[usize]) -> Result<Self::Tensor>;
    fn linear(
        &self,
        x: &Self::Tensor,
        weight: &Self::Matrix,
        bias: Option<&Self::Vector>,
    ) -> Result<Self::Tensor>;
    fn add(&self, x: Self::Tensor, y: &Self::Tensor) -> Result<Self::Tensor>;
    fn times(&self, x: Self::Tensor, factor: f32) -> Result<Self::Tensor>;
    /// Adds each row of `y`, times its weight, to the row of `x` that `rows` names.
    fn add_to_rows(
        &self,
        x: Self::Tensor,
        rows: &[usize],
        weights: &[f32],
        y: &Self::Tensor,
    ) -> Result<Self::Tensor>;
    /// `activation(x)`, times `gate` if there is one.
    fn activate(
        &self,
        x: Self::Tensor,
        activation: Activation,
        gate: Option<&Self::Tensor>,
    ) -> Result<Self::Tensor>;
    /// Layer normalisation with a `shift`; RMS normalisation without. Each run of features as
    /// long as `scale` is normalised by itself.
    fn normalize(
        &self,
        x: &Self::Tensor,
        scale: &Self::Vector,
        shift: Option<&Self::Vector>,
        epsilon: f32,
    ) -> Result<Self::Tensor>;
    /// Rotates the first `pairs` features of each head with the next `pairs`, by the angles whose `cos`
    /// and `sin` are `[rows, pairs]`.
    fn rotate(
        &self,
        x: Self::Tensor,
        head_size: usize,
        cos: &Self::Tensor,
        sin: &Self::Tensor,
    ) -> Result<Self::Tensor>;
    /// Scaled dot-product attention. Keys and values cover every row of the pass; so do the queries,
    /// except in its last layer, where they cover the wanted rows.
    fn attend(
        &self,
        state: &mut Self::Attention<'_>,
        layer: usize,
        heads: Heads,
        queries_keys_values: [&Self::Tensor; 3],
    ) -> Result<Self::Tensor>;
    /// Does nothing, except in training.
    fn dropout(&self, x: Self::Tensor) -> Result<Self::Tensor> {
        Ok(x)
    }
}
