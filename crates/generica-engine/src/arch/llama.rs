//! The Llama architecture (Touvron et al. 2023), with the options that [its relatives](super::family) need.

use super::family::{LayerConfig, LlamaConfig, NormNames, NormSpan};
use super::feed_forward::FeedForward;
use super::layers::{Linear, Loader, Norm, narrowed};
use super::rotary::{Angles, Rotary};
use super::{Body, Decoder, Observer};
use crate::Result;
use crate::backend::{Backend, Heads, Pass};

/// A norm that only some families have.
struct OptionalNorm<B: Backend>(Option<Norm<B>>);

impl<B: Backend> OptionalNorm<B> {
    /// For an `x` that is still needed; `None` if it stands for itself.
    fn beside(&self, backend: &B, x: &B::Tensor) -> Result<Option<B::Tensor>> {
        (self.0.as_ref().map(|norm| norm.apply(backend, x))).transpose()
    }

    fn apply(&self, backend: &B, x: B::Tensor) -> Result<B::Tensor> {
        Ok(self.beside(backend, &x)?.unwrap_or(x))
    }
}

/// The norms around one half of a block.
struct Norms<B: Backend> {
    input: OptionalNorm<B>,
    output: OptionalNorm<B>,
}

/// A projection to queries or keys.
struct Projection<B: Backend>(Linear<B>, OptionalNorm<B>);

impl<B: Backend> Projection<B> {
    fn apply(&self, backend: &B, x: &B::Tensor, angles: Option<&Angles<B>>) -> Result<B::Tensor> {
        let projected = self.1.apply(backend, self.0.apply(backend, x)?)?;
        match angles {
            Some(angles) => angles.rotate(backend, projected),
            None => Ok(projected),
        }
    }
}

struct Block<B: Backend> {
    heads: Heads,
    rotary: Option<usize>,
    attention_norms: Norms<B>,
    q_proj: Projection<B>,
    k_proj: Projection<B>,
    v_proj: Linear<B>,
    o_proj: Linear<B>,
    mlp_norms: Norms<B>,
    mlp: FeedForward<B>,
}

pub(super) struct Llama<B: Backend> {
    embed_tokens: B::Matrix,
    embedding_scale: Option<f32>,
    blocks: Vec<Block<B>>,
    rotaries: Vec<Rotary>,
}

fn load_norm<B: Backend>(
    loader: &Loader<'_, B>,
    config: &LlamaConfig,
    name: &str,
    width: usize,
) -> Result<Norm<B>> {
    if config.offset_norms {
        loader.offset_rms_norm(name, width, config.epsilon)
    } else {
        loader.rms_norm(name, width, config.epsilon)
    }
}

fn load_block<B: Backend>(
    loader: &Loader<'_, B>,
    config: &LlamaConfig,
    index: usize,
) -> Result<Block<B>> {
    let LayerConfig {
        heads,
        rotary,
        feed_forward,
    } = config.layers[index];
    let width = config.sizes.width;
    let query_width = heads.queries * heads.size;
    let key_width = heads.keys * heads.size;
    let name = |name: &str| format!("layers.{index}.{name}");
    let norm = |own: Option<&str>, width| {
        let norm = own.map(|own| load_norm(loader, config, &name(own), width));
        norm.transpose().map(OptionalNorm)
    };
    let norms = |names: NormNames| -> Result<_> {
        Ok(Norms {
            input: norm(names.input, width)?,
            output: norm(names.output, width)?,
        })
    };
    // `first` is where its outputs start if the three are fused.
    let input = |letter: &str, first: usize, outputs: usize| {
        if config.fused_attention {
            let all = query_width + 2 * key_width;
            loader.part_of_linear(
                &name("self_attn.qkv_proj"),
                first..first + outputs,
                all,
                width,
            )
        } else {
            let layer = name(&format!("self_attn.{letter}_proj"));
            loader.linear(&layer, outputs, width, config.input_bias)
        }
    };
    let projection = |letter: &str, first, outputs| -> Result<_> {
        let own = format!("self_attn.{letter}_norm");
        let norm = match config.query_and_key_norms {
            Some(NormSpan::Head) => norm(Some(&own), heads.size)?,
            Some(NormSpan::AllHeads) => norm(Some(&own), outputs)?,
            None => OptionalNorm(None),
        };
        Ok(Projection(input(letter, first, outputs)?, norm))
    };
    Ok(Block {
        heads,
        rotary,
        attention_norms: norms(config.norms[0])?,
        q_proj: projection("q", 0, query_width)?,
        k_proj: projection("k", query_width, key_width)?,
        v_proj: input("v", query_width + key_width, key_width)?,
        o_proj: loader.linear(
            &name("self_attn.o_proj"),
            width,
            query_width,
            config.output_bias,
        )?,
        mlp_norms: norms(config.norms[1])?,
        mlp: FeedForward::load(loader, &name("mlp"), width, feed_forward)?,
    })
}

pub(super) fn load<B: Backend>(loader: &Loader<'_, B>, config: &LlamaConfig) -> Result<Decoder<B>> {
    let sizes = config.sizes;
    let [embed_tokens, head] =
        loader.embedding_and_head(["embed_tokens", "lm_head"], config.tied_head, sizes)?;
    let body = Llama {
        embed_tokens,
        embedding_scale: config.embedding_scale,
        blocks: loader.blocks("layers", sizes.layers, |index| {
            load_block(loader, config, index)
        })?,
        rotaries: config.rotaries.clone(),
    };
    Ok(Decoder {
        body: Body::Llama(body),
        sizes,
        final_norm: load_norm(loader, config, "norm", sizes.width)?,
        head,
        logit_cap: config.logit_cap,
    })
}

impl<B: Backend> Llama<B> {
    pub fn forward(
        &self,
        backend: &B,
        pass: &Pass,
        attention: &mut B::Attention<'_>,
        observe: &mut Observer<'_, B>,
    ) -> Result<B::Tensor> {
        let mut all_angles = (self.rotaries.iter())
            .map(|rotary| rotary.angles(backend, pass))
            .collect::<Result<Vec<_>>>()?;
        let mut x = backend.embed(&self.embed_tokens, &pass.tokens)?;
        if let Some(scale) = self.embedding_scale {
            x = backend.times(x, scale)?;
        }
        for (layer, block) in self.blocks[..pass.layers].iter().enumerate() {
            crate::interrupt::check()?;
            observe(layer, &x)?;
            let normed = block.attention_norms.input.beside(backend, &x)?;
            let input = normed.as_ref().unwrap_or(&x);
            let angles = block.rotary.map(|index| &all_angles[index]);
            let keys = block.k_proj.apply(backend, input, angles)?;
            let values = block.v_proj.apply(backend, input)?;

            let narrow = |tensor| narrowed(backend, pass, layer, tensor);
            x = narrow(x)?;
            let normed = normed.map(narrow).transpose()?;
            all_angles = (all_angles.into_iter())
                .map(|angles| angles.narrowed(backend, pass, layer))
                .collect::<Result<_>>()?;
            let input = normed.as_ref().unwrap_or(&x);
            let angles = block.rotary.map(|index| &all_angles[index]);
            let queries = block.q_proj.apply(backend, input, angles)?;
            let attended =
                backend.attend(attention, layer, block.heads, [&queries, &keys, &values])?;
            let output = block.o_proj.apply(backend, &attended)?;
            x = backend.add(x, &block.attention_norms.output.apply(backend, output)?)?;

            let normed = block.mlp_norms.input.beside(backend, &x)?;
            let output = block.mlp.apply(backend, normed.as_ref().unwrap_or(&x))?;
            x = backend.add(x, &block.mlp_norms.output.apply(backend, output)?)?;
        }
        Ok(x)
    }
}
