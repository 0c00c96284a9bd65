//! Operations on one block of tokens that mix no tokens: sums, activations, norms and rotation.

use rten_simd::ops::{BitOps, FloatOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{ApproxGelu, Gelu, Silu, Tanh};

use super::tiles::{LANES, Lanes};
use crate::backend::Activation;

/// Adding 1.5 × 2²³ to a number leaves the nearest integer in its low bits.
pub(super) const ROUNDING_SHIFT: f32 = 12_582_912.0;

pub(super) struct Add<'a> {
    pub x: &'a mut [Lanes],
    pub y: &'a [Lanes],
}

impl SimdOp for Add<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.f32();
        for (x, y) in self.x.iter_mut().zip(self.y) {
            for lane in (0..LANES).step_by(ops.len()) {
                ops.store(
                    ops.add(ops.load(&x.0[lane..]), ops.load(&y.0[lane..])),
                    &mut x.0[lane..],
                );
            }
        }
    }
}

pub(super) struct Activate<'a> {
    pub x: &'a mut [Lanes],
    pub activation: Activation,
    pub gate: Option<&'a [Lanes]>,
}

impl Activate<'_> {
    #[inline(always)]
    fn with<I: Isa>(self, isa: I, function: impl SimdUnaryOp<f32>) {
        let ops = isa.f32();
        for (feature, x) in self.x.iter_mut().enumerate() {
            for lane in (0..LANES).step_by(ops.len()) {
                let mut value = function.eval(isa, ops.load(&x.0[lane..]));
                if let Some(gate) = self.gate {
                    value = ops.mul(value, ops.load(&gate[feature].0[lane..]));
                }
                ops.store(value, &mut x.0[lane..]);
            }
        }
    }
}

impl SimdOp for Activate<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        match self.activation {
            Activation::Gelu => self.with(isa, Gelu {}),
            Activation::TanhGelu => self.with(isa, ApproxGelu {}),
            Activation::Silu => self.with(isa, Silu {}),
            Activation::Tanh => self.with(isa, Tanh {}),
        }
    }
}

pub(super) struct Normalize<'a> {
    pub x: &'a [Lanes],
    pub y: &'a mut [Lanes],
    pub scale: &'a [f32],
    pub shift: Option<&'a [f32]>,
    pub epsilon: f32,
}

impl SimdOp for Normalize<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        /// Features summed apart before joining the total, to keep rounding small beside outliers.
        const RUN: usize = 32;
        let ops = isa.f32();
        let count = ops.splat(self.x.len() as f32);
        for lane in (0..LANES).step_by(ops.len()) {
            let mut mean = ops.zero();
            if self.shift.is_some() {
                for x in self.x {
                    mean = ops.add(mean, ops.load(&x.0[lane..]));
                }
                mean = ops.div(mean, count);
            }
            let mut squares = ops.zero();
            for run in self.x.chunks(RUN) {
                let mut partial = ops.zero();
                for x in run {
                    let centred = ops.sub(ops.load(&x.0[lane..]), mean);
                    partial = ops.mul_add(centred, centred, partial);
                }
                squares = ops.add(squares, partial);
            }
            let mut variances = [1.0; LANES];
            ops.store(ops.div(squares, count), &mut variances);
            let inverse_deviation =
                ops.load(&variances.map(|variance| 1.0 / (variance + self.epsilon).sqrt()));

            for (feature, (x, y)) in self.x.iter().zip(self.y.iter_mut()).enumerate() {
                let standard = ops.mul(ops.sub(ops.load(&x.0[lane..]), mean), inverse_deviation);
                let shift = ops.splat(self.shift.map_or(0.0, |shift| shift[feature]));
                ops.store(
                    ops.mul_add(standard, ops.splat(self.scale[feature]), shift),
                    &mut y.0[lane..],
                );
            }
        }
    }
}

pub(super) struct Rotate<'a> {
    pub x: &'a mut [Lanes],
    pub head_size: usize,
    pub cos: &'a [Lanes],
    pub sin: &'a [Lanes],
}

impl SimdOp for Rotate<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.f32();
        let half = self.cos.len();
        for head in self.x.chunks_exact_mut(self.head_size) {
            for pair in 0..half {
                for lane in (0..LANES).step_by(ops.len()) {
                    let cos = ops.load(&self.cos[pair].0[lane..]);
                    let sin = ops.load(&self.sin[pair].0[lane..]);
                    let first = ops.load(&head[pair].0[lane..]);
                    let second = ops.load(&head[half + pair].0[lane..]);
                    ops.store(
                        ops.sub(ops.mul(first, cos), ops.mul(second, sin)),
                        &mut head[pair].0[lane..],
                    );
                    ops.store(
                        ops.add(ops.mul(second, cos), ops.mul(first, sin)),
                        &mut head[half + pair].0[lane..],
                    );
                }
            }
        }
    }
}

/// `cap · tanh(x / cap)`
#[inline(always)]
pub(super) fn capped<I: Isa>(isa: I, x: I::F32, cap: f32) -> I::F32 {
    let ops = isa.f32();
    let cap = ops.splat(cap);
    ops.mul(Tanh {}.eval(isa, ops.div(x, cap)), cap)
}

/// `exp(x)` for `x <= 0`, flushed to zero before it turns subnormal, which some CPUs handle slowly.
#[inline(always)]
pub(super) fn exp_flushed<I: Isa>(isa: I, x: I::F32) -> I::F32 {
    let ops = isa.f32();
    let floor = isa.f32().splat(-60.0);
    let negligible = ops.lt(x, floor);
    ops.select(
        ops.zero(),
        rten_vecmath::Exp {}.eval(isa, ops.select(floor, x, negligible)),
        negligible,
    )
}
