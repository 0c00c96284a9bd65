//! Tiny models with random weights, written to a folder as the Hub would lay them out.

use std::io;
use std::path::Path;

use safetensors::tensor::{Dtype, TensorView};
use serde_json::{Map, Value, json};
use tokenizers::pre_tokenizers::byte_level::ByteLevel;

// Sizes that leave a tail in every vector loop and panel.
const WIDTH: usize = 36;
const INNER: usize = 53;
const LAYERS: usize = 3;
const VOCABULARY: usize = 811;
const SPECIAL: [&str; 4] = ["<s>", "<pad>", "</s>", "<mask>"];

/// The architecture of a [`TinyModel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    /// With learned positions.
    Gpt2,
    /// With rotary positions and grouped-query attention.
    Llama,
    /// With a masked-LM head and an NLI head.
    Roberta,
}

/// The type in which weights are written.
#[derive(Clone, Copy, Debug)]
pub enum Storage {
    /// Single precision.
    F32,
    /// Half precision.
    F16,
    /// The upper half of single precision.
    Bf16,
}

/// A random model with one token for each byte.
#[derive(Clone, Copy, Debug)]
pub struct TinyModel {
    /// Its layers and heads.
    pub architecture: Architecture,
    /// The type of its weights.
    pub storage: Storage,
    /// How many files hold its weights.
    pub shards: usize,
    /// The most tokens in a sequence.
    pub window: usize,
    /// Whether its tokenizer puts BOS before a text unasked, as Llama's does.
    pub tokenizer_adds_bos: bool,
}

type Shapes = Vec<(String, Vec<usize>)>;

impl TinyModel {
    /// A model in one file of f32.
    pub fn new(architecture: Architecture) -> Self {
        Self {
            architecture,
            storage: Storage::F32,
            shards: 1,
            window: 1024,
            tokenizer_adds_bos: false,
        }
    }

    /// Writes its settings, tokenizer and weights, which are the same every time.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let (mut config, shapes) = match self.architecture {
            Architecture::Gpt2 => self.gpt2(),
            Architecture::Llama => self.llama(),
            Architecture::Roberta => self.roberta(),
        };
        config["vocab_size"] = VOCABULARY.into();
        config["bos_token_id"] = 0.into();
        config["eos_token_id"] = 2.into();
        std::fs::create_dir_all(folder)?;
        std::fs::write(folder.join("config.json"), config.to_string())?;
        std::fs::write(folder.join("tokenizer.json"), self.tokenizer().to_string())?;

        let mut random = fastrand::Rng::with_seed(7);
        let mut weight_map = Map::new();
        for (shard, shapes) in shapes
            .chunks(shapes.len().div_ceil(self.shards))
            .enumerate()
        {
            let file = if self.shards == 1 {
                "model.safetensors".into()
            } else {
                format!("model-{shard}.safetensors")
            };
            let values: Vec<_> = shapes
                .iter()
                .map(|(_, shape)| self.random_tensor(shape, &mut random))
                .collect();
            let mut views = Vec::new();
            for ((name, shape), (dtype, bytes)) in shapes.iter().zip(&values) {
                views.push((
                    name,
                    TensorView::new(*dtype, shape.clone(), bytes).map_err(io::Error::other)?,
                ));
                weight_map.insert(name.clone(), file.as_str().into());
            }
            safetensors::serialize_to_file(views, None, &folder.join(file))
                .map_err(io::Error::other)?;
        }
        if self.shards > 1 {
            std::fs::write(
                folder.join("model.safetensors.index.json"),
                json!({ "weight_map": weight_map }).to_string(),
            )?;
        }
        Ok(())
    }

    fn random_tensor(&self, shape: &[usize], random: &mut fastrand::Rng) -> (Dtype, Vec<u8>) {
        let spread = if shape.len() == 1 { 2.0 } else { 0.7 };
        let values = (0..shape.iter().product()).map(|_| (random.f32() - 0.5) * spread);
        match self.storage {
            Storage::F32 => (Dtype::F32, values.flat_map(f32::to_le_bytes).collect()),
            Storage::F16 => (
                Dtype::F16,
                values
                    .flat_map(|value| rten_simd::float16::f32_to_f16(value).to_le_bytes())
                    .collect(),
            ),
            Storage::Bf16 => (
                Dtype::BF16,
                values
                    .flat_map(|value| ((value.to_bits() >> 16) as u16).to_le_bytes())
                    .collect(),
            ),
        }
    }

    fn tokenizer(&self) -> Value {
        let mut alphabet: Vec<_> = ByteLevel::alphabet()
            .into_iter()
            .map(String::from)
            .collect();
        alphabet.sort();
        let pieces = SPECIAL.iter().map(ToString::to_string).chain(alphabet);
        let vocab: Map<_, _> = pieces
            .zip(0..)
            .map(|(piece, id)| (piece, id.into()))
            .collect();
        let special = |(id, content)| json!({"id": id, "content": content, "special": true, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false});
        let bytes = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true});
        let with_bos = json!([{"SpecialToken": {"id": "<s>", "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}]);
        let adds_bos = json!({"type": "TemplateProcessing", "single": with_bos, "pair": with_bos,
            "special_tokens": {"<s>": {"id": "<s>", "ids": [0], "tokens": ["<s>"]}}});
        json!({
            "version": "1.0",
            "added_tokens": SPECIAL.iter().enumerate().map(special).collect::<Vec<_>>(),
            "pre_tokenizer": bytes,
            "post_processor": if self.tokenizer_adds_bos { &adds_bos } else { &bytes },
            "decoder": bytes,
            "model": {"type": "BPE", "vocab": vocab, "merges": []},
        })
    }

    fn gpt2(&self) -> (Value, Shapes) {
        let mut shapes = vec![
            weight("wte", &[VOCABULARY, WIDTH]),
            weight("wpe", &[self.window, WIDTH]),
        ];
        shapes.extend(biased("ln_f", &[WIDTH], WIDTH));
        let block: [(_, &[_]); 6] = [
            ("ln_1", &[WIDTH]),
            ("ln_2", &[WIDTH]),
            ("attn.c_attn", &[WIDTH, 3 * WIDTH]),
            ("attn.c_proj", &[WIDTH, WIDTH]),
            ("mlp.c_fc", &[WIDTH, INNER]),
            ("mlp.c_proj", &[INNER, WIDTH]),
        ];
        for layer in 0..LAYERS {
            shapes.extend(block.iter().flat_map(|(name, shape)| {
                biased(&format!("h.{layer}.{name}"), shape, shape[shape.len() - 1])
            }));
        }
        (
            json!({"model_type": "gpt2", "n_embd": WIDTH, "n_inner": INNER, "n_head": 3, "n_layer": LAYERS, "n_positions": self.window}),
            shapes,
        )
    }

    fn llama(&self) -> (Value, Shapes) {
        let mut shapes = vec![
            weight("model.embed_tokens", &[VOCABULARY, WIDTH]),
            weight("model.norm", &[WIDTH]),
            weight("lm_head", &[VOCABULARY, WIDTH]),
        ];
        let block: [(_, &[_]); 9] = [
            ("input_layernorm", &[WIDTH]),
            ("post_attention_layernorm", &[WIDTH]),
            ("self_attn.q_proj", &[WIDTH, WIDTH]),
            ("self_attn.k_proj", &[WIDTH / 3, WIDTH]),
            ("self_attn.v_proj", &[WIDTH / 3, WIDTH]),
            ("self_attn.o_proj", &[WIDTH, WIDTH]),
            ("mlp.gate_proj", &[INNER, WIDTH]),
            ("mlp.up_proj", &[INNER, WIDTH]),
            ("mlp.down_proj", &[WIDTH, INNER]),
        ];
        for layer in 0..LAYERS {
            shapes.extend(
                block
                    .iter()
                    .map(|(name, shape)| weight(&format!("model.layers.{layer}.{name}"), shape)),
            );
        }
        let config = json!({"model_type": "llama", "hidden_size": WIDTH, "intermediate_size": INNER, "num_attention_heads": 6,
            "num_key_value_heads": 2, "num_hidden_layers": LAYERS, "max_position_embeddings": self.window});
        (config, shapes)
    }

    fn roberta(&self) -> (Value, Shapes) {
        let mut shapes = vec![
            weight("roberta.embeddings.word_embeddings", &[VOCABULARY, WIDTH]),
            weight(
                "roberta.embeddings.position_embeddings",
                &[self.window + 2, WIDTH],
            ),
            weight("roberta.embeddings.token_type_embeddings", &[1, WIDTH]),
            ("lm_head.bias".into(), vec![VOCABULARY]),
        ];
        let outer: [(_, &[_]); 5] = [
            ("roberta.embeddings.LayerNorm", &[WIDTH]),
            ("lm_head.dense", &[WIDTH, WIDTH]),
            ("lm_head.layer_norm", &[WIDTH]),
            ("classifier.dense", &[WIDTH, WIDTH]),
            ("classifier.out_proj", &[3, WIDTH]),
        ];
        let block: [(_, &[_]); 8] = [
            ("attention.self.query", &[WIDTH, WIDTH]),
            ("attention.self.key", &[WIDTH, WIDTH]),
            ("attention.self.value", &[WIDTH, WIDTH]),
            ("attention.output.dense", &[WIDTH, WIDTH]),
            ("attention.output.LayerNorm", &[WIDTH]),
            ("intermediate.dense", &[INNER, WIDTH]),
            ("output.dense", &[WIDTH, INNER]),
            ("output.LayerNorm", &[WIDTH]),
        ];
        shapes.extend(
            outer
                .iter()
                .flat_map(|(name, shape)| biased(name, shape, shape[0])),
        );
        for layer in 0..LAYERS {
            shapes.extend(block.iter().flat_map(|(name, shape)| {
                biased(
                    &format!("roberta.encoder.layer.{layer}.{name}"),
                    shape,
                    shape[0],
                )
            }));
        }
        let config = json!({"model_type": "roberta", "hidden_size": WIDTH, "intermediate_size": INNER, "num_attention_heads": 3,
            "num_hidden_layers": LAYERS, "max_position_embeddings": self.window + 2, "type_vocab_size": 1, "pad_token_id": 1,
            "layer_norm_eps": 1e-5, "id2label": {"0": "CONTRADICTION", "1": "NEUTRAL", "2": "ENTAILMENT"}});
        (config, shapes)
    }
}

fn weight(layer: &str, shape: &[usize]) -> (String, Vec<usize>) {
    (format!("{layer}.weight"), shape.to_vec())
}

fn biased(layer: &str, shape: &[usize], outputs: usize) -> [(String, Vec<usize>); 2] {
    [
        weight(layer, shape),
        (format!("{layer}.bias"), vec![outputs]),
    ]
}
