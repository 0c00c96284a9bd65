//! Layers that the architectures share, and their loading.

use std::ops::Range;

use super::Sizes;
use crate::Result;
use crate::backend::{Backend, Pass};
use crate::checkpoint::Checkpoint;

pub(crate) struct Linear<B: Backend> {
    pub weight: B::Matrix,
    pub bias: Option<B::Vector>,
}

impl<B: Backend> Linear<B> {
    pub fn apply(&self, backend: &B, x: &B::Tensor) -> Result<B::Tensor> {
        backend.linear(x, &self.weight, self.bias.as_ref())
    }
}

pub(crate) struct Norm<B: Backend> {
    pub scale: B::Vector,
    shift: Option<B::Vector>,
    epsilon: f32,
}

impl<B: Backend> Norm<B> {
    pub fn apply(&self, backend: &B, x: &B::Tensor) -> Result<B::Tensor> {
        backend.normalize(x, &self.scale, self.shift.as_ref(), self.epsilon)
    }
}

/// `x` cut down to the wanted rows if `layer` is the last of the pass, since nothing reads the others.
pub(crate) fn narrowed<B: Backend>(
    backend: &B,
    pass: &Pass,
    layer: usize,
    x: B::Tensor,
) -> Result<B::Tensor> {
    if layer + 1 == pass.layers {
        backend.select(&x, &pass.wanted)
    } else {
        Ok(x)
    }
}

/// Hands a checkpoint's tensors to a back end.
pub(crate) struct Loader<'a, B> {
    pub backend: &'a B,
    pub checkpoint: &'a Checkpoint,
}

impl<B: Backend> Loader<'_, B> {
    /// `count` blocks, whose tensors are named `{stack}.{index}.…`. Leaving a further one out would
    /// give plausible but wrong numbers, so that is refused.
    pub fn blocks<T>(
        &self,
        stack: &str,
        count: usize,
        block: impl Fn(usize) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.checkpoint.refuse_any(
            &format!("{stack}.{count}."),
            "it has more layers than its settings say",
        )?;
        (0..count).map(block).collect()
    }

    /// The matrix `{layer}.weight`.
    pub fn matrix(&self, layer: &str, rows: usize, columns: usize) -> Result<B::Matrix> {
        let name = format!("{layer}.weight");
        self.backend
            .matrix(&name, self.checkpoint.tensor(&name, &[rows, columns])?)
    }

    /// A decoder's embedding table and output head, from their names. Where the two are `tied`,
    /// either stands in for the other if that is not stored.
    pub fn embedding_and_head(
        &self,
        [embedding, head]: [&str; 2],
        tied: bool,
        sizes: Sizes,
    ) -> Result<[B::Matrix; 2]> {
        let is_stored = |layer| self.checkpoint.has(&format!("{layer}.weight"));
        let load = |own, other| {
            let stands_in = tied && !is_stored(own) && is_stored(other);
            self.matrix(
                if stands_in { other } else { own },
                sizes.vocabulary,
                sizes.width,
            )
        };
        Ok([load(embedding, head)?, load(head, embedding)?])
    }

    pub fn vector(&self, name: &str, length: usize) -> Result<B::Vector> {
        self.backend
            .vector(name, self.checkpoint.tensor(name, &[length])?)
    }

    pub fn linear(
        &self,
        layer: &str,
        outputs: usize,
        inputs: usize,
        biased: bool,
    ) -> Result<Linear<B>> {
        let bias = biased
            .then(|| self.vector(&format!("{layer}.bias"), outputs))
            .transpose()?;
        Ok(Linear {
            weight: self.matrix(layer, outputs, inputs)?,
            bias,
        })
    }

    /// Some `rows` of a layer without a bias, whose `outputs` are those of several layers.
    pub fn part_of_linear(
        &self,
        layer: &str,
        rows: Range<usize>,
        outputs: usize,
        inputs: usize,
    ) -> Result<Linear<B>> {
        let name = format!("{layer}.weight");
        let whole = self.checkpoint.tensor(&name, &[outputs, inputs])?;
        Ok(Linear {
            weight: self.backend.matrix(&name, whole.slice_rows(rows))?,
            bias: None,
        })
    }

    /// One whose scale `transformers` stores less 1, as in Gemma.
    pub fn offset_rms_norm(&self, layer: &str, width: usize, epsilon: f32) -> Result<Norm<B>> {
        if self.checkpoint.is_regular {
            return self.rms_norm(layer, width, epsilon);
        }
        let name = format!("{layer}.weight");
        let scale = self.checkpoint.tensor(&name, &[width])?.plus_one()?;
        Ok(Norm {
            scale: self.backend.vector(&name, scale)?,
            shift: None,
            epsilon,
        })
    }

    pub fn rms_norm(&self, layer: &str, width: usize, epsilon: f32) -> Result<Norm<B>> {
        Ok(Norm {
            scale: self.vector(&format!("{layer}.weight"), width)?,
            shift: None,
            epsilon,
        })
    }

    pub fn layer_norm(&self, layer: &str, width: usize, epsilon: f32) -> Result<Norm<B>> {
        let shift = Some(self.vector(&format!("{layer}.bias"), width)?);
        Ok(Norm {
            shift,
            ..self.rms_norm(layer, width, epsilon)?
        })
    }
}
