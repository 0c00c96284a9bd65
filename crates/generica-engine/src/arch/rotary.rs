//! Rotary position embeddings (Su et al. 2021), with linear and Llama 3 scaling.

use std::f32::consts::TAU;

use serde_json::Value;

use super::layers::narrowed;
use crate::Result;
use crate::backend::{Backend, Pass};
use crate::config::Config;

#[derive(Clone)]
pub(super) struct Rotary {
    /// Radians per position, for each pair of the features that turn.
    frequencies: Vec<f32>,
    head_size: usize,
}

/// The angles of a pass's rows.
pub(super) struct Angles<B: Backend> {
    cos: B::Tensor,
    sin: B::Tensor,
    head_size: usize,
}

impl Rotary {
    /// `theta` and the `share` of a head that turns are the architecture's defaults.
    pub fn new(config: &Config, head_size: usize, theta: f32, share: f32) -> Result<Self> {
        // `transformers` 5 writes `rope_parameters`; earlier versions write `rope_scaling` and top-level keys.
        let rope = config.get("rope_parameters").or(config.get("rope_scaling"));
        let field = |key| rope.and_then(|rope| rope.get(key));
        let number = |key| {
            field(key)
                .and_then(Value::as_f64)
                .map(|number| number as f32)
        };
        let positive = |key| {
            number(key)
                .filter(|&value| value > 0.0)
                .ok_or_else(|| config.bad(format!("its rotary scaling has no {key}")))
        };
        let theta = number("rope_theta").unwrap_or(
            config.number_or("rope_theta", config.number_or("rotary_emb_base", theta)?)?,
        );
        let share = number("partial_rotary_factor").unwrap_or(config.number_or(
            "partial_rotary_factor",
            config.number_or("rotary_pct", share)?,
        )?);

        let turning = (head_size as f32 * share) as usize;
        if !(2..=head_size).contains(&turning) || !turning.is_multiple_of(2) {
            return Err(config.bad(format!(
                "{turning} of a head's {head_size} features cannot be rotated in pairs"
            )));
        }
        let mut frequencies: Vec<_> = (0..turning / 2)
            .map(|pair| 1.0 / theta.powf((2 * pair) as f32 / turning as f32))
            .collect();
        match field("rope_type")
            .or(field("type"))
            .map(|kind| kind.as_str().unwrap_or("unnamed"))
        {
            None | Some("default") => {}
            Some("linear") => {
                let factor = positive("factor")?;
                frequencies
                    .iter_mut()
                    .for_each(|frequency| *frequency /= factor);
            }
            Some("llama3") => {
                let factor = positive("factor")?;
                let trained_window = positive("original_max_position_embeddings")?;
                let low = positive("low_freq_factor")?;
                let high = positive("high_freq_factor")?;
                for frequency in &mut frequencies {
                    // Fast waves stay, slow ones are stretched, and those between are blended.
                    let kept =
                        ((trained_window * *frequency / TAU - low) / (high - low)).clamp(0.0, 1.0);
                    *frequency *= kept + (1.0 - kept) / factor;
                }
            }
            Some(other) => {
                return Err(config.unsupported(format!("it uses {other:?} rotary scaling")));
            }
        }
        if let Some(divisors) = field("divisors").and_then(Value::as_array) {
            for (frequency, divisor) in frequencies.iter_mut().zip(divisors) {
                *frequency /= divisor.as_f64().unwrap_or(f64::NAN) as f32;
            }
        }
        Ok(Self {
            frequencies,
            head_size,
        })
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
