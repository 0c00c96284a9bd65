//! The gated feed-forward layer of the Llama family, alone or as a mixture of experts (Jiang et al. 2024).

use super::layers::{Linear, Loader};
use crate::Result;
use crate::backend::{Activation, Backend};

#[derive(Clone, Copy)]
pub(super) struct FeedForwardConfig {
    pub inner_width: usize,
    pub activation: Activation,
    pub biased: bool,
    /// Whether one matrix holds the gate, then the way up.
    pub fused: bool,
    pub experts: Option<Experts>,
}

#[derive(Clone, Copy)]
pub(super) struct Experts {
    pub count: usize,
    pub per_token: usize,
    /// Whether the weights of a token's experts add up to 1, rather than those of all experts.
    pub renormalised: bool,
}

pub(super) struct Gated<B: Backend> {
    gate: Linear<B>,
    up: Linear<B>,
    down: Linear<B>,
    activation: Activation,
}

impl<B: Backend> Gated<B> {
    fn load(
        loader: &Loader<'_, B>,
        layer: &str,
        width: usize,
        config: FeedForwardConfig,
    ) -> Result<Self> {
        let inner = config.inner_width;
        // `first` is where its outputs start if the two are fused.
        let input = |name, first| {
            if config.fused {
                let layer = format!("{layer}.gate_up_proj");
                loader.part_of_linear(&layer, first..first + inner, 2 * inner, width)
            } else {
                loader.linear(&format!("{layer}.{name}"), inner, width, config.biased)
            }
        };
        Ok(Self {
            gate: input("gate_proj", 0)?,
            up: input("up_proj", inner)?,
            down: loader.linear(&format!("{layer}.down_proj"), width, inner, config.biased)?,
            activation: config.activation,
        })
    }

    fn apply(&self, backend: &B, x: &B::Tensor) -> Result<B::Tensor> {
        let up = self.up.apply(backend, x)?;
        self.down.apply(
            backend,
            &backend.activate(self.gate.apply(backend, x)?, self.activation, Some(&up))?,
        )
    }
}

pub(super) enum FeedForward<B: Backend> {
    Dense(Gated<B>),
    Mixture {
        router: Linear<B>,
        experts: Vec<Gated<B>>,
        routing: Experts,
        width: usize,
    },
}

impl<B: Backend> FeedForward<B> {
    pub fn load(
        loader: &Loader<'_, B>,
        layer: &str,
        width: usize,
        config: FeedForwardConfig,
    ) -> Result<Self> {
        let Some(routing) = config.experts else {
            return Gated::load(loader, layer, width, config).map(Self::Dense);
        };
        let expert =
            |index| Gated::load(loader, &format!("{layer}.experts.{index}"), width, config);
        Ok(Self::Mixture {
            router: loader.linear(&format!("{layer}.gate"), routing.count, width, false)?,
            experts: (0..routing.count).map(expert).collect::<Result<_>>()?,
            routing,
            width,
        })
    }

    pub fn apply(&self, backend: &B, x: &B::Tensor) -> Result<B::Tensor> {
        match self {
            Self::Dense(layer) => layer.apply(backend, x),
            Self::Mixture {
                router,
                experts,
                routing,
                width,
            } => {
                let logits = backend.values(&router.apply(backend, x)?)?;
                let zeros = vec![0.0; logits.len() / routing.count * width];
                let mut sum = backend.tensor(&zeros, *width)?;
                for (expert, (rows, weights)) in experts.iter().zip(routing.route(&logits)) {
                    if !rows.is_empty() {
                        let output = expert.apply(backend, &backend.select(x, &rows)?)?;
                        sum = backend.add_to_rows(sum, &rows, &weights, &output)?;
                    }
                }
                Ok(sum)
            }
        }
    }
}

impl Experts {
    /// For each expert, the rows that go to it and their weights, which are a softmax of `logits`.
    fn route(self, logits: &[f32]) -> Vec<(Vec<usize>, Vec<f32>)> {
        let mut routed = vec![(Vec::new(), Vec::new()); self.count];
        for (row, logits) in logits.chunks(self.count).enumerate() {
            let mut ranked: Vec<_> = (0..self.count).collect();
            ranked.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
            let chosen = &ranked[..self.per_token.min(self.count)];
            let weight = |expert: usize| (logits[expert] - logits[ranked[0]]).exp();
            let summed = if self.renormalised { chosen } else { &ranked };
            let total: f32 = summed.iter().copied().map(weight).sum();
            for &expert in chosen {
                routed[expert].0.push(row);
                routed[expert].1.push(weight(expert) / total);
            }
        }
        routed
    }
}
