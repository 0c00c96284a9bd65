//! A matrix of weights as the CPU keeps it, and widening its stored values with vector instructions.

use std::sync::OnceLock;

use rten_simd::ops::{BitOps, Extend};
use rten_simd::{Isa, SimdOp};

use super::Instructions;
use crate::checkpoint::{Element, Stored};
use crate::disk_cache::Kept;

pub(crate) struct Weights {
    pub(super) stored: Stored,
    /// Before rounding to 16 bits, each column is multiplied by its entry here and the matching input is divided by it.
    pub(super) balance: Option<Vec<f32>>,
    /// What one unit stands for when each row is rounded to integers. Found on first use.
    #[cfg_attr(
        not(target_arch = "x86_64"),
        expect(dead_code, reason = "only x86 has integer products")
    )]
    pub(super) units: OnceLock<Vec<f32>>,
    /// Its place among the model's matrices.
    pub(super) number: usize,
    pub(super) in_8_bits: OnceLock<Kept>,
}

impl Weights {
    pub(super) fn new(stored: Stored, number: usize) -> Self {
        Self {
            stored,
            balance: None,
            units: OnceLock::new(),
            number,
            in_8_bits: OnceLock::new(),
        }
    }

    /// Readies these weights for inputs that come from a norm with this `scale`. GPT-2's last one blows a
    /// few features up tenfold, and the rest would be rounded five times as coarsely.
    pub(super) fn balance_against(&mut self, scale: &[f32]) {
        let typical = scale.iter().map(|each| each.abs()).sum::<f32>() / scale.len() as f32;
        self.balance = Some(
            scale
                .iter()
                .map(|each| (each.abs() / typical).max(1.0))
                .collect(),
        );
    }
}

impl Instructions {
    /// [`Element::widen`], on these instructions.
    #[inline(never)]
    pub(crate) fn widen(self, element: Element, stored: &[u8], values: &mut [f32]) {
        self.run(Widen {
            element,
            stored,
            values,
        });
    }
}

struct Widen<'a> {
    element: Element,
    stored: &'a [u8],
    values: &'a mut [f32],
}

impl SimdOp for Widen<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self {
            element,
            stored,
            values,
        } = self;
        let mut done = 0;
        // The compiler does not find the CPU's own conversion of f16.
        if element == Element::F16 {
            let halves = isa.f16();
            let singles = isa.f32();
            // SAFETY: every bit pattern is an f16.
            let (unaligned, stored, _) = unsafe { stored.align_to::<rten_simd::f16>() };
            while unaligned.is_empty() && done + halves.len() <= values.len() {
                let vector = halves.load(&stored[done..]);
                singles.store(halves.extend_low(vector), &mut values[done..]);
                singles.store(
                    halves.extend_high(vector),
                    &mut values[done + singles.len()..],
                );
                done += halves.len();
            }
        }
        element.widen(&stored[2 * done..], &mut values[done..]);
    }
}
