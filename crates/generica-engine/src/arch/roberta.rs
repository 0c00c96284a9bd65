//! RoBERTa (Liu et al. 2019), with its masked-LM and classification heads.

use super::Sizes;
use super::layers::{Linear, Loader, Norm, narrowed};
use crate::Result;
use crate::backend::{Activation, Backend, Heads, Pass};
use crate::config::Config;

pub(crate) struct RobertaConfig {
    pub sizes: Sizes,
    heads: Heads,
    inner_width: usize,
    epsilon: f32,
    activation: Activation,
    token_types: usize,
    /// Positions count from just after the padding token's id.
    first_position: usize,
}

impl RobertaConfig {
    pub fn new(config: &Config) -> Result<Self> {
        match config.model_type()? {
            "roberta" => {}
            other => {
                return Err(config.unsupported(format!(
                    "its architecture is {other:?}, and this needs an encoder of type \"roberta\""
                )));
            }
        }
        if let Some(kind) = config
            .get("position_embedding_type")
            .filter(|&kind| kind != "absolute")
        {
            return Err(config.unsupported(format!("it uses {kind} position embeddings")));
        }
        let width = config.size("hidden_size")?;
        let heads = config.size("num_attention_heads")?;
        let first_position = config.token("pad_token_id").unwrap_or(1) as usize + 1;
        let window = config
            .size("max_position_embeddings")?
            .checked_sub(first_position);
        Ok(Self {
            sizes: Sizes {
                vocabulary: config.size("vocab_size")?,
                window: window.ok_or_else(|| {
                    config.bad("pad_token_id lies beyond max_position_embeddings")
                })?,
                width,
                layers: config.size("num_hidden_layers")?,
            },
            heads: config.plain_heads(width, heads)?,
            inner_width: config.size("intermediate_size")?,
            epsilon: config.number_or("layer_norm_eps", 1e-12)?,
            activation: config.activation_or("hidden_act", Activation::Gelu)?,
            token_types: config.size_or("type_vocab_size", 2)?,
            first_position,
        })
    }
}

struct Block<B: Backend> {
    query: Linear<B>,
    key: Linear<B>,
    value: Linear<B>,
    attention_output: Linear<B>,
    attention_norm: Norm<B>,
    intermediate: Linear<B>,
    output: Linear<B>,
    output_norm: Norm<B>,
}

pub(crate) struct Roberta<B: Backend> {
    pub word_embeddings: B::Matrix,
    position_embeddings: B::Matrix,
    token_type_embeddings: B::Matrix,
    embedding_norm: Norm<B>,
    blocks: Vec<Block<B>>,
    heads: Heads,
    activation: Activation,
    first_position: u32,
}

impl<B: Backend> Roberta<B> {
    pub fn load(loader: &Loader<'_, B>, config: &RobertaConfig) -> Result<Self> {
        let RobertaConfig {
            sizes,
            heads,
            inner_width,
            epsilon,
            activation,
            token_types,
            first_position,
        } = *config;
        let Sizes {
            vocabulary,
            window,
            width,
            layers,
        } = sizes;
        let block = |index| {
            let linear = |name, outputs, inputs| {
                loader.linear(
                    &format!("encoder.layer.{index}.{name}"),
                    outputs,
                    inputs,
                    true,
                )
            };
            let norm =
                |name| loader.layer_norm(&format!("encoder.layer.{index}.{name}"), width, epsilon);
            Ok(Block {
                query: linear("attention.self.query", width, width)?,
                key: linear("attention.self.key", width, width)?,
                value: linear("attention.self.value", width, width)?,
                attention_output: linear("attention.output.dense", width, width)?,
                attention_norm: norm("attention.output.LayerNorm")?,
                intermediate: linear("intermediate.dense", inner_width, width)?,
                output: linear("output.dense", width, inner_width)?,
                output_norm: norm("output.LayerNorm")?,
            })
        };
        Ok(Self {
            word_embeddings: loader.matrix("embeddings.word_embeddings", vocabulary, width)?,
            position_embeddings: loader.matrix(
                "embeddings.position_embeddings",
                first_position + window,
                width,
            )?,
            token_type_embeddings: loader.matrix(
                "embeddings.token_type_embeddings",
                token_types,
                width,
            )?,
            embedding_norm: loader.layer_norm("embeddings.LayerNorm", width, epsilon)?,
            blocks: loader.blocks("encoder.layer", layers, block)?,
            heads,
            activation,
            first_position: first_position as u32,
        })
    }

    /// The wanted rows' hidden states after `pass.layers` layers. `observe` sees every row's state
    /// before each layer, with the number of layers run so far.
    pub fn forward(
        &self,
        backend: &B,
        pass: &Pass,
        attention: &mut B::Attention<'_>,
        observe: &mut dyn FnMut(usize, &B::Tensor),
    ) -> Result<B::Tensor> {
        let positions: Vec<_> = pass
            .positions
            .iter()
            .map(|position| position + self.first_position)
            .collect();
        let mut x = backend.embed(&self.word_embeddings, &pass.tokens)?;
        x = backend.add(
            x,
            &backend.embed(&self.token_type_embeddings, &vec![0; positions.len()])?,
        )?;
        x = backend.add(x, &backend.embed(&self.position_embeddings, &positions)?)?;
        x = backend.dropout(self.embedding_norm.apply(backend, &x)?)?;
        for (layer, block) in self.blocks[..pass.layers].iter().enumerate() {
            crate::interrupt::check()?;
            observe(layer, &x);
            let keys = block.key.apply(backend, &x)?;
            let values = block.value.apply(backend, &x)?;
            x = narrowed(backend, pass, layer, x)?;
            let attended = backend.attend(
                attention,
                layer,
                self.heads,
                [&block.query.apply(backend, &x)?, &keys, &values],
            )?;
            let attended = backend.dropout(block.attention_output.apply(backend, &attended)?)?;
            x = block
                .attention_norm
                .apply(backend, &backend.add(attended, &x)?)?;

            let inner = backend.activate(
                block.intermediate.apply(backend, &x)?,
                self.activation,
                None,
            )?;
            let output = backend.dropout(block.output.apply(backend, &inner)?)?;
            x = block
                .output_norm
                .apply(backend, &backend.add(output, &x)?)?;
        }
        Ok(x)
    }
}

/// Predicts masked tokens.
pub(crate) struct MaskedLmHead<B: Backend> {
    dense: Linear<B>,
    norm: Norm<B>,
    pub decoder: B::Matrix,
    pub bias: B::Vector,
}

impl<B: Backend> MaskedLmHead<B> {
    pub fn load(loader: &Loader<'_, B>, config: &RobertaConfig) -> Result<Self> {
        let Sizes {
            vocabulary, width, ..
        } = config.sizes;
        let names = ["embeddings.word_embeddings", "lm_head.decoder"];
        let [_, decoder] = loader.embedding_and_head(names, true, config.sizes)?;
        Ok(Self {
            decoder,
            dense: loader.linear("lm_head.dense", width, width, true)?,
            norm: loader.layer_norm("lm_head.layer_norm", width, config.epsilon)?,
            bias: loader.vector("lm_head.bias", vocabulary)?,
        })
    }

    /// What the decoder is applied to.
    pub fn transform(&self, backend: &B, x: &B::Tensor) -> Result<B::Tensor> {
        self.norm.apply(
            backend,
            &backend.activate(self.dense.apply(backend, x)?, Activation::Gelu, None)?,
        )
    }
}

/// Classifies a sequence from its first token.
pub(crate) struct ClassifierHead<B: Backend> {
    pub dense: Linear<B>,
    pub out_proj: Linear<B>,
}

impl<B: Backend> ClassifierHead<B> {
    pub fn load(loader: &Loader<'_, B>, config: &RobertaConfig, labels: usize) -> Result<Self> {
        let width = config.sizes.width;
        Ok(Self {
            dense: loader.linear("classifier.dense", width, width, true)?,
            out_proj: loader.linear("classifier.out_proj", labels, width, true)?,
        })
    }

    pub fn logits(&self, backend: &B, first_tokens: B::Tensor) -> Result<B::Tensor> {
        let x = self.dense.apply(backend, &backend.dropout(first_tokens)?)?;
        self.out_proj.apply(
            backend,
            &backend.dropout(backend.activate(x, Activation::Tanh, None)?)?,
        )
    }
}
