//! The gated feed-forward layer of the Llama family, alone or as a mixture of experts (Jiang et al. 2024).

use super::layers::{Linear, Loader};
use crate::Result;
use crate::backend::{Activation, Backend};
use crate::config::Config;

#[derive(Clone, Copy)]
pub(super) struct FeedForwardConfig {
    inner_width: usize,
    activation: Activation,
    biased: bool,
    /// How many experts there are, and how many each token goes to.
    experts: Option<(usize, usize)>,
}

impl FeedForwardConfig {
    pub fn new(config: &Config, has_experts: bool) -> Result<Self> {
        let experts = if has_experts {
            Some((
                config.size_or("num_local_experts", 8)?,
                config.size_or("num_experts_per_tok", 2)?,
            ))
        } else {
            None
        };
        Ok(Self {
            inner_width: config.size("intermediate_size")?,
            activation: config.activation_or("hidden_act", Activation::Silu)?,
            biased: config.flag_or("mlp_bias", false)?,
            experts,
        })
    }
}

pub(super) struct Gated<B: Backend> {
    gate: Linear<B>,
    up: Linear<B>,
    down: Linear<B>,
    activation: Activation,
}

impl<B: Backend> Gated<B> {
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
        per_token: usize,
    },
}

impl<B: Backend> FeedForward<B> {
    pub fn load(
        loader: &Loader<'_, B>,
        layer: &str,
        width: usize,
        config: FeedForwardConfig,
    ) -> Result<Self> {
        let FeedForwardConfig {
            inner_width,
            activation,
            biased,
            experts,
        } = config;
        let gated = |prefix: &str, [gate, up, down]: [&str; 3]| {
            Ok(Gated {
                gate: loader.linear(&format!("{prefix}.{gate}"), inner_width, width, biased)?,
                up: loader.linear(&format!("{prefix}.{up}"), inner_width, width, biased)?,
                down: loader.linear(&format!("{prefix}.{down}"), width, inner_width, biased)?,
                activation,
            })
        };
        let Some((count, per_token)) = experts else {
            return gated(
                &format!("{layer}.mlp"),
                ["gate_proj", "up_proj", "down_proj"],
            )
            .map(Self::Dense);
        };
        let router = loader.linear(
            &format!("{layer}.block_sparse_moe.gate"),
            count,
            width,
            false,
        )?;
        let expert = |index| {
            gated(
                &format!("{layer}.block_sparse_moe.experts.{index}"),
                ["w1", "w3", "w2"],
            )
        };
        Ok(Self::Mixture {
            router,
            experts: (0..count).map(expert).collect::<Result<_>>()?,
            per_token,
        })
    }

    /// `residual` plus this layer's output for `x`.
    pub fn add_to(&self, backend: &B, mut residual: B::Tensor, x: &B::Tensor) -> Result<B::Tensor> {
        match self {
            Self::Dense(layer) => backend.add(residual, &layer.apply(backend, x)?),
            Self::Mixture {
                router,
                experts,
                per_token,
            } => {
                let logits = backend.values(&router.apply(backend, x)?)?;
                for (expert, (rows, weights)) in
                    experts
                        .iter()
                        .zip(route(&logits, experts.len(), *per_token))
                {
                    if !rows.is_empty() {
                        let output = expert.apply(backend, &backend.select(x, &rows)?)?;
                        residual = backend.add_to_rows(residual, &rows, &weights, &output)?;
                    }
                }
                Ok(residual)
            }
        }
    }
}

/// For each expert, the rows that go to it and their weights: a softmax over each row's best logits.
fn route(logits: &[f32], experts: usize, per_token: usize) -> Vec<(Vec<usize>, Vec<f32>)> {
    let mut routed = vec![(Vec::new(), Vec::new()); experts];
    for (row, logits) in logits.chunks(experts).enumerate() {
        let mut best: Vec<_> = (0..experts).collect();
        best.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
        best.truncate(per_token);
        let weight = |expert: usize| (logits[expert] - logits[best[0]]).exp();
        let total: f32 = best.iter().copied().map(weight).sum();
        for &expert in &best {
            routed[expert].0.push(row);
            routed[expert].1.push(weight(expert) / total);
        }
    }
    routed
}
