//! GPT-2 (Radford et al. 2019, "Language Models are Unsupervised Multitask Learners").

use super::layers::{Linear, Loader, Norm, narrowed};
use super::{Body, Decoder, Observer, Sizes};
use crate::Result;
use crate::backend::{Activation, Backend, Heads, Pass};
use crate::config::Config;

pub(crate) struct Gpt2Config {
    pub sizes: Sizes,
    heads: Heads,
    inner_width: usize,
    epsilon: f32,
    activation: Activation,
    tied_head: bool,
}

impl Gpt2Config {
    pub fn new(config: &Config) -> Result<Self> {
        if !config.flag_or("scale_attn_weights", true)?
            || config.flag_or("scale_attn_by_inverse_layer_idx", false)?
        {
            return Err(config.unsupported("it scales attention differently from GPT-2"));
        }
        let width = config.size("n_embd")?;
        let heads = config.size("n_head")?;
        Ok(Self {
            sizes: Sizes {
                vocabulary: config.size("vocab_size")?,
                window: config.size("n_positions")?,
                width,
                layers: config.size("n_layer")?,
            },
            heads: config.plain_heads(width, heads)?,
            inner_width: config.size_or("n_inner", 4 * width)?,
            epsilon: config.number_or("layer_norm_epsilon", 1e-5)?,
            activation: config.activation_or("activation_function", Activation::TanhGelu)?,
            tied_head: config.flag_or("tie_word_embeddings", true)?,
        })
    }
}

struct Block<B: Backend> {
    ln_1: Norm<B>,
    /// Queries, keys and values.
    c_attn: [Linear<B>; 3],
    attn_proj: Linear<B>,
    ln_2: Norm<B>,
    c_fc: Linear<B>,
    mlp_proj: Linear<B>,
}

pub(super) struct Gpt2<B: Backend> {
    wte: B::Matrix,
    wpe: B::Matrix,
    blocks: Vec<Block<B>>,
    heads: Heads,
    activation: Activation,
}

/// GPT-2 stores its linear layers as `[inputs, outputs]`, with `PARTS` of them side by side.
fn conv1d<B: Backend, const PARTS: usize>(
    loader: &Loader<'_, B>,
    layer: &str,
    outputs: usize,
    inputs: usize,
) -> Result<[Linear<B>; PARTS]> {
    let weights =
        loader
            .checkpoint
            .transposed(&format!("{layer}.weight"), PARTS * outputs, inputs)?;
    let biases = loader
        .checkpoint
        .tensor(&format!("{layer}.bias"), &[PARTS * outputs])?
        .as_column();
    let mut parts = Vec::new();
    for part in 0..PARTS {
        let rows = part * outputs..(part + 1) * outputs;
        parts.push(Linear {
            weight: loader.backend.matrix(
                &format!("{layer}.{part}.weight"),
                weights.slice_rows(rows.clone()),
            )?,
            bias: Some(
                loader
                    .backend
                    .vector(&format!("{layer}.{part}.bias"), biases.slice_rows(rows))?,
            ),
        });
    }
    Ok(parts
        .try_into()
        .unwrap_or_else(|_| unreachable!("one layer was pushed for each part")))
}

pub(super) fn load<B: Backend>(loader: &Loader<'_, B>, config: &Gpt2Config) -> Result<Decoder<B>> {
    let Gpt2Config {
        sizes,
        heads,
        inner_width,
        epsilon,
        activation,
        tied_head,
    } = *config;
    let Sizes {
        window,
        width,
        layers,
        ..
    } = sizes;
    let block = |index| {
        let [attn_proj] = conv1d(loader, &format!("h.{index}.attn.c_proj"), width, width)?;
        let [c_fc] = conv1d(loader, &format!("h.{index}.mlp.c_fc"), inner_width, width)?;
        let [mlp_proj] = conv1d(loader, &format!("h.{index}.mlp.c_proj"), width, inner_width)?;
        Ok(Block {
            ln_1: loader.layer_norm(&format!("h.{index}.ln_1"), width, epsilon)?,
            c_attn: conv1d(loader, &format!("h.{index}.attn.c_attn"), width, width)?,
            attn_proj,
            ln_2: loader.layer_norm(&format!("h.{index}.ln_2"), width, epsilon)?,
            c_fc,
            mlp_proj,
        })
    };
    let [wte, head] = loader.embedding_and_head(["wte", "lm_head"], tied_head, sizes)?;
    let body = Gpt2 {
        wte,
        wpe: loader.matrix("wpe", window, width)?,
        blocks: loader.blocks("h", layers, block)?,
        heads,
        activation,
    };
    Ok(Decoder {
        body: Body::Gpt2(body),
        sizes,
        logit_cap: None,
        final_norm: loader.layer_norm("ln_f", width, epsilon)?,
        head,
    })
}

impl<B: Backend> Gpt2<B> {
    pub fn forward(
        &self,
        backend: &B,
        pass: &Pass,
        attention: &mut B::Attention<'_>,
        observe: &mut Observer<'_, B>,
    ) -> Result<B::Tensor> {
        let mut x = backend.add(
            backend.embed(&self.wte, &pass.tokens)?,
            &backend.embed(&self.wpe, &pass.positions)?,
        )?;
        for (layer, block) in self.blocks[..pass.layers].iter().enumerate() {
            crate::interrupt::check()?;
            observe(layer, &x)?;
            let [query, key, value] = &block.c_attn;
            let normed = block.ln_1.apply(backend, &x)?;
            let keys = key.apply(backend, &normed)?;
            let values = value.apply(backend, &normed)?;
            let queries = query.apply(backend, &narrowed(backend, pass, layer, normed)?)?;
            let attended =
                backend.attend(attention, layer, self.heads, [&queries, &keys, &values])?;
            x = backend.add(
                narrowed(backend, pass, layer, x)?,
                &block.attn_proj.apply(backend, &attended)?,
            )?;

            let inner = block.c_fc.apply(backend, &block.ln_2.apply(backend, &x)?)?;
            let inner = backend.activate(inner, self.activation, None)?;
            x = backend.add(x, &block.mlp_proj.apply(backend, &inner)?)?;
        }
        Ok(x)
    }
}
