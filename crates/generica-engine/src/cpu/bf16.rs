//! Matrix products on AVX-512's bf16 instruction, which does two multiplications in each lane.

use std::arch::x86_64::{
    __m512, __m512bh, _mm512_dpbf16_ps, _mm512_loadu_ps, _mm512_set1_ps, _mm512_storeu_ps,
};
use std::mem::transmute;

use rayon::prelude::*;

use super::kernel::{Arithmetic, Product, copy_words};
use super::tiles::{LANES, Tiles};
use crate::checkpoint::Element;

/// Proof that the CPU has the instruction.
#[derive(Clone, Copy)]
pub(super) struct Bf16(());

/// Two values, rounded to the nearest bf16, in one word.
#[inline(always)]
fn pair(low: f32, high: f32) -> f32 {
    let round = |value: f32| {
        value
            .to_bits()
            .wrapping_add(0x7fff + (value.to_bits() >> 16 & 1))
    };
    f32::from_bits(round(low) >> 16 | round(high) & 0xffff_0000)
}

impl Bf16 {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("avx512bw");
        found.then_some(Self(()))
    }

    /// `x`, whose feature count is even, with each two features in one word.
    pub fn pack(self, x: &Tiles) -> Tiles {
        #[target_feature(enable = "avx512f")]
        fn pack_block(source: &[super::tiles::Lanes], target: &mut [super::tiles::Lanes]) {
            for (target, [low, high]) in target.iter_mut().zip(source.as_chunks::<2>().0) {
                for lane in 0..LANES {
                    target.0[lane] = pair(low.0[lane], high.0[lane]);
                }
            }
        }
        let mut packed = Tiles::scratch(x.rows, x.features / 2);
        // SAFETY: `self` proves the feature.
        packed
            .blocks_mut()
            .enumerate()
            .for_each(|(index, block)| unsafe { pack_block(x.block(index), block) });
        packed
    }

    pub fn multiply(self, product: Product<'_>) {
        #[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
        fn run(arithmetic: Bf16, product: Product<'_>) {
            product.run_wide(arithmetic);
        }
        // SAFETY: `self` proves the features.
        unsafe { run(self, product) }
    }
}

impl Arithmetic for Bf16 {
    type Vector = __m512;
    const INPUTS_PER_STEP: usize = 2;

    #[inline(always)]
    fn width(self) -> usize {
        LANES
    }
    #[inline(always)]
    fn splat(self, word: f32) -> __m512 {
        // SAFETY: `self` proves the feature.
        unsafe { _mm512_set1_ps(word) }
    }
    #[inline(always)]
    unsafe fn load(self, words: *const f32) -> __m512 {
        // SAFETY: `self` proves the feature, and the caller the pointer.
        unsafe { _mm512_loadu_ps(words) }
    }
    #[inline(always)]
    fn store(self, vector: __m512, words: &mut [f32]) {
        // SAFETY: `self` proves the feature, and the slice is cut to a whole vector.
        unsafe { _mm512_storeu_ps(words[..LANES].as_mut_ptr(), vector) }
    }
    #[inline(always)]
    fn multiply_add(self, x: __m512, weight: __m512, sum: __m512) -> __m512 {
        // SAFETY: `self` proves the feature, and both vector types are 64 plain bytes.
        unsafe {
            _mm512_dpbf16_ps(
                sum,
                transmute::<__m512, __m512bh>(x),
                transmute::<__m512, __m512bh>(weight),
            )
        }
    }
    #[inline(always)]
    fn fill(self, element: Element, stored: &[u8], words: &mut [f32]) {
        match element {
            Element::Bf16 => copy_words(stored, words),
            Element::F32 => {
                for (word, &bytes) in words.iter_mut().zip(stored.as_chunks::<8>().0) {
                    let both = u64::from_le_bytes(bytes);
                    *word = pair(
                        f32::from_bits(both as u32),
                        f32::from_bits((both >> 32) as u32),
                    );
                }
            }
            Element::F16 => unreachable!("f16 weights are always multiplied exactly"),
        }
    }
}
