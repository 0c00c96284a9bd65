//! The inner loops of the 8-bit product, and the instructions that they are made of.

use super::{InputGroup, OFFSET, PANEL_ROWS, STEPS, WeightGroup};
use crate::cpu::Instructions;
use crate::cpu::kernel::prefetch;
use crate::cpu::tiles::{LANES, Lanes};

/// Groups of inputs that are reused from the second-level cache: 320 KiB.
const CACHED_GROUPS: usize = 150;
/// Groups of a panel that are reused from the first-level cache.
const PANEL_GROUPS: usize = 16;
/// How far ahead weights are fetched, in bytes.
const AHEAD: usize = 4096;

/// One thread's share of `y += inputs · weightsᵀ`.
pub(super) struct Product<'a, 'b> {
    /// `[blocks, groups]`
    pub inputs: &'a [InputGroup],
    /// `[panels, groups]`
    pub weights: &'a [WeightGroup],
    pub groups: usize,
    /// How many of the blocks' lanes are in use.
    pub tokens: usize,
    /// For each block, a line for each row of the panels. The last panel may have fewer.
    pub y: &'a mut [&'b mut [Lanes]],
}

/// Instructions for 8-bit products. Only [`Self::of`] makes one, so the CPU has them.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Kernel(pub(super) unsafe fn(Product<'_, '_>));

impl Kernel {
    pub fn of(instructions: Instructions) -> Option<Self> {
        Some(Self(match instructions {
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512(_) if is_x86_feature_detected!("avx512vnni") => x86::on_avx512,
            #[cfg(target_arch = "x86_64")]
            Instructions::AvxVnni(_) => x86::on_avx_vnni,
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512(_) | Instructions::Avx2(_) => x86::on_avx2,
            #[cfg(target_arch = "aarch64")]
            Instructions::Neon(_) if std::arch::is_aarch64_feature_detected!("dotprod") => {
                arm::on_neon
            }
            _ => return None,
        }))
    }

    pub(super) fn run(self, product: Product<'_, '_>) {
        // SAFETY: `of` found the instructions that the function is compiled for.
        unsafe { self.0(product) }
    }
}

/// A vector of sums, one for each of some tokens.
///
/// # Safety
/// Every method needs the CPU to have the type's instructions, and a whole vector behind each pointer.
pub(super) trait Sums: Copy {
    const TOKENS: usize = size_of::<Self>() / size_of::<f32>();
    unsafe fn load(words: *const f32) -> Self;
    /// What cancels the weights' offset, given the sums of a group's two halves.
    unsafe fn start(halves: Self) -> Self;
    unsafe fn multiply_add(self, inputs: Self, weights: [u8; 4]) -> Self;
    /// Adds `self · input_units · weight_unit` to `y`.
    unsafe fn add_to(self, y: *mut f32, input_units: *const f32, weight_unit: f32);
}

impl Product<'_, '_> {
    /// Takes `MANY` vectors of tokens at a time while there are as many, then a block of `FEW`, and
    /// a last block that is mostly empty as `FEWEST`.
    /// Groups are added in order, so the result does not depend on the tiling.
    #[inline(always)]
    pub unsafe fn run<S: Sums, const MANY: usize, const FEW: usize, const FEWEST: usize>(mut self) {
        let blocks = self.y.len();
        let deepest = (CACHED_GROUPS / blocks).clamp(1, PANEL_GROUPS);
        // A single block is bound by memory, which is quickest read in order.
        let deepest = if blocks == 1 { self.groups } else { deepest };
        let depth = self.groups.div_ceil(self.groups.div_ceil(deepest));
        for first in (0..self.groups).step_by(depth) {
            for (panel, weights) in self.weights.chunks(self.groups).enumerate() {
                let weights = &weights[first..self.groups.min(first + depth)];
                let mut block = 0;
                while block < blocks {
                    // SAFETY: passed on to the caller.
                    block += unsafe {
                        if MANY > FEW && blocks - block >= MANY / FEW {
                            self.tile::<S, MANY>(weights, first, panel, block)
                        } else if FEW > FEWEST && self.tokens <= block * LANES + FEWEST * S::TOKENS
                        {
                            self.tile::<S, FEWEST>(weights, first, panel, block)
                        } else {
                            self.tile::<S, FEW>(weights, first, panel, block)
                        }
                    };
                }
            }
        }
    }

    /// Adds some groups of one panel to `VECTORS` vectors of tokens, and returns how many blocks those are.
    #[inline(always)]
    #[allow(
        clippy::needless_range_loop,
        reason = "constant index ranges keep the sums in registers"
    )]
    unsafe fn tile<S: Sums, const VECTORS: usize>(
        &mut self,
        weights: &[WeightGroup],
        first_group: usize,
        panel: usize,
        first_block: usize,
    ) -> usize {
        let place = |vector: usize| {
            (
                first_block + vector * S::TOKENS / LANES,
                vector * S::TOKENS % LANES,
            )
        };
        let rows = PANEL_ROWS.min(self.y[0].len() - panel * PANEL_ROWS);
        let mut inputs = [&self.inputs[..0]; VECTORS];
        let mut y = [std::ptr::null_mut::<Lanes>(); VECTORS];
        for vector in 0..VECTORS {
            let block = place(vector).0;
            inputs[vector] = &self.inputs[block * self.groups + first_group..][..weights.len()];
            y[vector] = if place(vector).1 > 0 {
                y[vector - 1]
            } else {
                self.y[block][panel * PANEL_ROWS..][..rows].as_mut_ptr()
            };
        }
        let ahead = if weights.len() == self.groups {
            AHEAD
        } else {
            self.groups * size_of::<WeightGroup>()
        };
        for (group, weights) in weights.iter().enumerate() {
            let at = |line: &Lanes, vector: usize| line.0[place(vector).1..].as_ptr();
            // SAFETY: a vector ends with its line at the latest, and `y` was sliced to `rows` lines.
            unsafe {
                let mut x = [S::load(inputs[0][group].sums.0.as_ptr()); VECTORS];
                for vector in 0..VECTORS {
                    x[vector] = S::start(S::load(at(&inputs[vector][group].sums, vector)));
                }
                let mut sums = [x; PANEL_ROWS];
                for step in 0..STEPS {
                    if step % 2 == 0 {
                        prefetch(
                            weights.steps[step]
                                .as_ptr()
                                .cast::<u8>()
                                .wrapping_add(ahead),
                        );
                    }
                    for vector in 0..VECTORS {
                        x[vector] = S::load(at(&inputs[vector][group].steps[step], vector));
                    }
                    for row in 0..PANEL_ROWS {
                        for vector in 0..VECTORS {
                            sums[row][vector] =
                                sums[row][vector].multiply_add(x[vector], weights.steps[step][row]);
                        }
                    }
                }
                for row in 0..PANEL_ROWS {
                    for vector in 0..VECTORS {
                        if row < rows {
                            sums[row][vector].add_to(
                                y[vector].add(row).cast::<f32>().add(place(vector).1),
                                at(&inputs[vector][group].units, vector),
                                weights.units[row],
                            );
                        }
                    }
                }
            }
        }
        (VECTORS * S::TOKENS).div_ceil(LANES)
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(
    unsafe_op_in_unsafe_fn,
    reason = "each body is the instructions that `Sums` requires"
)]
mod x86 {
    use std::arch::x86_64::*;

    use super::{OFFSET, Product, Sums};

    #[target_feature(enable = "avx2,fma")]
    pub unsafe fn on_avx2(product: Product<'_, '_>) {
        product.run::<Avx2, 2, 2, 1>();
    }

    #[target_feature(enable = "avx2,avxvnni,fma")]
    pub unsafe fn on_avx_vnni(product: Product<'_, '_>) {
        product.run::<AvxVnni, 2, 2, 1>();
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
    pub unsafe fn on_avx512(product: Product<'_, '_>) {
        product.run::<Avx512Vnni, 3, 1, 1>();
    }

    /// Two sums of 16 bits for each token. They wrap on the way, and end within range.
    #[derive(Clone, Copy)]
    struct Avx2(__m256i);

    impl Sums for Avx2 {
        #[inline(always)]
        unsafe fn load(words: *const f32) -> Self {
            Self(_mm256_loadu_si256(words.cast()))
        }
        #[inline(always)]
        unsafe fn start(halves: Self) -> Self {
            Self(_mm256_mullo_epi16(halves.0, _mm256_set1_epi16(-OFFSET)))
        }
        #[inline(always)]
        unsafe fn multiply_add(self, inputs: Self, weights: [u8; 4]) -> Self {
            let weights = _mm256_set1_epi32(i32::from_le_bytes(weights));
            Self(_mm256_add_epi16(
                self.0,
                _mm256_maddubs_epi16(weights, inputs.0),
            ))
        }
        #[inline(always)]
        unsafe fn add_to(self, y: *mut f32, input_units: *const f32, weight_unit: f32) {
            AvxVnni(_mm256_madd_epi16(self.0, _mm256_set1_epi16(1))).add_to(
                y,
                input_units,
                weight_unit,
            );
        }
    }

    #[derive(Clone, Copy)]
    struct AvxVnni(__m256i);

    impl Sums for AvxVnni {
        #[inline(always)]
        unsafe fn load(words: *const f32) -> Self {
            Self(_mm256_loadu_si256(words.cast()))
        }
        #[inline(always)]
        unsafe fn start(halves: Self) -> Self {
            Self(_mm256_madd_epi16(halves.0, _mm256_set1_epi16(-OFFSET)))
        }
        #[inline(always)]
        unsafe fn multiply_add(self, inputs: Self, weights: [u8; 4]) -> Self {
            let weights = _mm256_set1_epi32(i32::from_le_bytes(weights));
            Self(_mm256_dpbusd_avx_epi32(self.0, weights, inputs.0))
        }
        #[inline(always)]
        unsafe fn add_to(self, y: *mut f32, input_units: *const f32, weight_unit: f32) {
            let scaled = _mm256_mul_ps(_mm256_cvtepi32_ps(self.0), _mm256_loadu_ps(input_units));
            let sum = _mm256_fmadd_ps(scaled, _mm256_set1_ps(weight_unit), _mm256_loadu_ps(y));
            _mm256_storeu_ps(y, sum);
        }
    }

    #[derive(Clone, Copy)]
    struct Avx512Vnni(__m512i);

    impl Sums for Avx512Vnni {
        #[inline(always)]
        unsafe fn load(words: *const f32) -> Self {
            Self(_mm512_loadu_si512(words.cast()))
        }
        #[inline(always)]
        unsafe fn start(halves: Self) -> Self {
            Self(_mm512_madd_epi16(halves.0, _mm512_set1_epi16(-OFFSET)))
        }
        #[inline(always)]
        unsafe fn multiply_add(self, inputs: Self, weights: [u8; 4]) -> Self {
            let weights = _mm512_set1_epi32(i32::from_le_bytes(weights));
            Self(_mm512_dpbusd_epi32(self.0, weights, inputs.0))
        }
        #[inline(always)]
        unsafe fn add_to(self, y: *mut f32, input_units: *const f32, weight_unit: f32) {
            let scaled = _mm512_mul_ps(_mm512_cvtepi32_ps(self.0), _mm512_loadu_ps(input_units));
            let sum = _mm512_fmadd_ps(scaled, _mm512_set1_ps(weight_unit), _mm512_loadu_ps(y));
            _mm512_storeu_ps(y, sum);
        }
    }
}

#[cfg(target_arch = "aarch64")]
#[allow(
    unsafe_op_in_unsafe_fn,
    reason = "each body is the instructions that `Sums` requires"
)]
mod arm {
    use std::arch::aarch64::*;

    use super::{OFFSET, Product, Sums};

    #[target_feature(enable = "neon,dotprod")]
    pub unsafe fn on_neon(product: Product<'_, '_>) {
        product.run::<Neon, 4, 4, 2>();
    }

    #[derive(Clone, Copy)]
    struct Neon(int32x4_t);

    /// Rust's `vdotq_s32` is not stable.
    #[inline]
    #[target_feature(enable = "neon,dotprod")]
    unsafe fn dot(mut sums: int32x4_t, inputs: int32x4_t, weights: int32x4_t) -> int32x4_t {
        std::arch::asm!(
            "sdot {sums:v}.4s, {inputs:v}.16b, {weights:v}.16b",
            sums = inout(vreg) sums,
            inputs = in(vreg) inputs,
            weights = in(vreg) weights,
            options(pure, nomem, nostack, preserves_flags),
        );
        sums
    }

    impl Sums for Neon {
        #[inline(always)]
        unsafe fn load(words: *const f32) -> Self {
            Self(vld1q_s32(words.cast()))
        }
        #[inline(always)]
        unsafe fn start(halves: Self) -> Self {
            let whole = vpaddlq_s16(vreinterpretq_s16_s32(halves.0));
            Self(vmulq_n_s32(whole, (-OFFSET).into()))
        }
        #[inline(always)]
        unsafe fn multiply_add(self, inputs: Self, weights: [u8; 4]) -> Self {
            Self(dot(
                self.0,
                inputs.0,
                vdupq_n_s32(i32::from_le_bytes(weights)),
            ))
        }
        #[inline(always)]
        unsafe fn add_to(self, y: *mut f32, input_units: *const f32, weight_unit: f32) {
            let scaled = vmulq_f32(vcvtq_f32_s32(self.0), vld1q_f32(input_units));
            vst1q_f32(y, vfmaq_n_f32(vld1q_f32(y), scaled, weight_unit));
        }
    }
}
