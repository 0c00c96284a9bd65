//! Rotary position embeddings (Su et al. 2021), and the ways of stretching them over a longer window.

use std::f32::consts::TAU;

use serde_json::{Value, json};

use super::layers::narrowed;
use crate::Result;
use crate::backend::{Backend, Pass};
use crate::config::Config;

#[derive(Clone)]
pub(super) struct Rotary {
    /// Radians per position, for each pair of the features that turn.
    frequencies: Vec<f32>,
    /// What the features that turn are also multiplied by.
    magnitude: f32,
    head_size: usize,
    /// The most tokens that these frequencies serve.
    pub reach: usize,
}

/// The angles of a pass's rows.
pub(super) struct Angles<B: Backend> {
    cos: B::Tensor,
    sin: B::Tensor,
    head_size: usize,
}

impl Rotary {
    pub fn new(config: &Config, head_size: usize) -> Result<Self> {
        // `transformers` 5 writes `rope_parameters`, but lets the older key replace them whole.
        let scaling = config.get("rope_scaling").filter(|&it| *it != json!({}));
        let rope = config.part(scaling.or(config.get("rope_parameters")));
        if rope.get("full_attention").is_some() {
            return Err(config.unsupported("its rotary settings differ between layers"));
        }
        Self::with(config, &rope, head_size)
    }

    /// Gemma 3's two: for the layers that see everything, and for those with a sliding window.
    pub fn global_and_local(config: &Config, head_size: usize) -> Result<[Self; 2]> {
        let by_layer_type = config.part(config.get("rope_parameters"));
        let global = (config.part(config.get("rope_scaling")))
            .with_defaults(json!(by_layer_type.get("full_attention")));
        let local = (config.part(by_layer_type.get("sliding_attention")))
            .with_defaults(json!({"rope_theta": config.positive("rope_local_base_freq")?}));
        Ok([
            Self::with(config, &global, head_size)?,
            Self::with(config, &local, head_size)?,
        ])
    }

    /// What `rope` leaves out may stand in `config`, under its usual name or GPT-NeoX's.
    fn with(config: &Config, rope: &Config, head_size: usize) -> Result<Self> {
        let number = |usual, neox, default| {
            rope.number_or(
                usual,
                config.number_or(usual, config.number_or(neox, default)?)?,
            )
        };
        let theta = number("rope_theta", "rotary_emb_base", 1e4)?;
        let share = number("partial_rotary_factor", "rotary_pct", 1.0)?;
        let turning = (head_size as f32 * share) as usize;
        if !(2..=head_size).contains(&turning) || !turning.is_multiple_of(2) {
            return Err(config.bad(format!(
                "{turning} of a head's {head_size} features cannot be rotated in pairs"
            )));
        }
        let mut rotary = Self {
            frequencies: (0..turning / 2)
                .map(|pair| 1.0 / theta.powf((2 * pair) as f32 / turning as f32))
                .collect(),
            magnitude: 1.0,
            head_size,
            reach: usize::MAX,
        };

        let window = config.size("max_position_embeddings")?;
        let original = "original_max_position_embeddings";
        let trained_window = config.size_or(original, rope.size_or(original, window)?)?;
        let kind = rope.get("rope_type").or(rope.get("type"));
        match kind.map_or("default", |kind| kind.as_str().unwrap_or("unnamed")) {
            // Dynamic scaling begins only beyond the window.
            "default" | "dynamic" => {}
            "linear" => rotary.slow_down(rope.positive("factor")?, |_, _| 0.0),
            "llama3" => {
                let low = rope.positive("low_freq_factor")?;
                let high = rope.positive("high_freq_factor")?;
                rotary.slow_down(rope.positive("factor")?, |_, frequency| {
                    (trained_window as f32 * frequency / TAU - low) / (high - low)
                });
            }
            // Phi-3 has called LongRoPE by all three names.
            "longrope" | "su" | "yarn" if rope.get("short_factor").is_some() => {
                rotary.divide(rope, "short_factor")?;
                let stretch = rope.number_or("factor", window as f32 / trained_window as f32)?;
                let usual = (1.0 + stretch.max(1.0).ln() / (trained_window as f32).ln()).sqrt();
                rotary.magnitude = rope.number_or("attention_factor", usual)?;
                // A longer text turns all its tokens otherwise, so it could share none with its prefix.
                rotary.reach = trained_window;
            }
            "yarn" => rotary.yarn(rope, theta, trained_window as f32)?,
            other => return Err(config.unsupported(format!("it uses {other:?} rotary scaling"))),
        }
        rotary.divide(rope, "divisors")?;
        Ok(rotary)
    }

    /// Divides the frequencies by `factor`, but for the share that is `kept` of each pair's frequency.
    fn slow_down(&mut self, factor: f32, kept: impl Fn(f32, f32) -> f32) {
        for (pair, frequency) in self.frequencies.iter_mut().enumerate() {
            let kept = kept(pair as f32, *frequency).clamp(0.0, 1.0);
            *frequency *= kept + (1.0 - kept) / factor;
        }
    }

    /// Divides each frequency by its entry in the list `key`, if there is one.
    fn divide(&mut self, rope: &Config, key: &str) -> Result<()> {
        let divisors = rope.list_if_any(key, self.frequencies.len(), Value::as_f64)?;
        for (frequency, divisor) in self
            .frequencies
            .iter_mut()
            .zip(divisors.unwrap_or_default())
        {
            *frequency /= divisor as f32;
        }
        Ok(())
    }

    /// YaRN (Peng et al. 2023): fast waves stay, slow ones are stretched, and those between are blended.
    fn yarn(&mut self, rope: &Config, theta: f32, trained_window: f32) -> Result<()> {
        let factor = rope.positive("factor")?;
        let pairs = self.frequencies.len() as f32;
        let pair_with = |turns: f32| pairs * (trained_window / (turns * TAU)).ln() / theta.ln();
        let mut low = pair_with(rope.positive_if_any("beta_fast")?.unwrap_or(32.0));
        let mut high = pair_with(rope.positive_if_any("beta_slow")?.unwrap_or(1.0));
        if rope.flag_or("truncate", true)? {
            low = low.floor();
            high = high.ceil();
        }
        let low = low.max(0.0);
        let high = high.min(2.0 * pairs - 1.0);
        let span = if high == low { 0.001 } else { high - low };
        self.slow_down(factor, |pair, _| 1.0 - (pair - low) / span);

        let magnitude = |weight: f32| 1.0 + 0.1 * weight * factor.max(1.0).ln();
        let weights = ["mscale", "mscale_all_dim"].map(|key| rope.positive(key));
        let usual = match weights {
            [Ok(own), Ok(all)] => magnitude(own) / magnitude(all),
            _ => magnitude(1.0),
        };
        self.magnitude = rope.number_or("attention_factor", usual)?;
        Ok(())
    }

    pub fn angles<B: Backend>(&self, backend: &B, pass: &Pass) -> Result<Angles<B>> {
        let angles = |&position: &u32| {
            self.frequencies
                .iter()
                .map(move |frequency| position as f32 * frequency)
        };
        let (sin, cos): (Vec<_>, Vec<_>) = pass
            .positions
            .iter()
            .flat_map(angles)
            .map(f32::sin_cos)
            .map(|(sin, cos)| (sin * self.magnitude, cos * self.magnitude))
            .unzip();
        let pairs = self.frequencies.len();
        Ok(Angles {
            cos: backend.tensor(&cos, pairs)?,
            sin: backend.tensor(&sin, pairs)?,
            head_size: self.head_size,
        })
    }
}

impl<B: Backend> Angles<B> {
    pub fn rotate(&self, backend: &B, x: B::Tensor) -> Result<B::Tensor> {
        backend.rotate(x, self.head_size, &self.cos, &self.sin)
    }

    /// The angles of the rows that `layer` computes queries for.
    pub fn narrowed(self, backend: &B, pass: &Pass, layer: usize) -> Result<Self> {
        Ok(Self {
            cos: narrowed(backend, pass, layer, self.cos)?,
            sin: narrowed(backend, pass, layer, self.sin)?,
            ..self
        })
    }
}
