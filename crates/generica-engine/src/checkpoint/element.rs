//! The types that weights are stored in, and widening them to f32.
//!
//! The quantised types are ggml's. A block holds small integers and the scales that restore them.

use rten_simd::float16::f16_to_f32;

/// The type in which a weight is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    F32,
    F16,
    Bf16,
    Q4_0,
    Q4_1,
    Q5_0,
    Q5_1,
    Q8_0,
    Q4K,
    Q5K,
    Q6K,
}

/// Runs `$widen` on each block. A closure would not be compiled with the caller's vector instructions.
macro_rules! blocks {
    ($element:expr, $stored:ident, $values:ident, $widen:expr) => {{
        const BLOCK: (usize, usize) = $element.block();
        let targets = $values.as_chunks_mut::<{ BLOCK.0 }>().0;
        for (values, block) in targets.iter_mut().zip($stored.as_chunks::<{ BLOCK.1 }>().0) {
            $widen(block, values);
            if BLOCK.0 > 1 {
                keep_apart();
            }
        }
    }};
}

impl Element {
    /// The values in a block, and its bytes.
    pub const fn block(self) -> (usize, usize) {
        match self {
            Self::F32 => (1, 4),
            Self::F16 | Self::Bf16 => (1, 2),
            Self::Q4_0 => (32, 18),
            Self::Q4_1 => (32, 20),
            Self::Q5_0 => (32, 22),
            Self::Q5_1 => (32, 24),
            Self::Q8_0 => (32, 34),
            Self::Q4K => (256, 144),
            Self::Q5K => (256, 176),
            Self::Q6K => (256, 210),
        }
    }

    /// The bytes that hold `values`.
    pub fn bytes(self, values: usize) -> usize {
        let (block_values, block_bytes) = self.block();
        (values * block_bytes) >> block_values.trailing_zeros()
    }

    /// Fills `values` from whole `stored` blocks.
    #[inline(always)]
    pub fn widen(self, stored: &[u8], values: &mut [f32]) {
        match self {
            Self::F32 => blocks!(Element::F32, stored, values, single),
            Self::F16 => blocks!(Element::F16, stored, values, half),
            Self::Bf16 => blocks!(Element::Bf16, stored, values, brain),
            Self::Q4_0 => blocks!(Element::Q4_0, stored, values, nibbles::<18, false, false>),
            Self::Q4_1 => blocks!(Element::Q4_1, stored, values, nibbles::<20, true, false>),
            Self::Q5_0 => blocks!(Element::Q5_0, stored, values, nibbles::<22, false, true>),
            Self::Q5_1 => blocks!(Element::Q5_1, stored, values, nibbles::<24, true, true>),
            Self::Q8_0 => blocks!(Element::Q8_0, stored, values, octets),
            Self::Q4K => blocks!(Element::Q4K, stored, values, grouped_nibbles::<144, false>),
            Self::Q5K => blocks!(Element::Q5K, stored, values, grouped_nibbles::<176, true>),
            Self::Q6K => blocks!(Element::Q6K, stored, values, sextets),
        }
    }
}

/// Stops the compiler from vectorising across the turns of a loop, with gathers, in place of within each.
#[inline(always)]
fn keep_apart() {
    std::hint::black_box(());
}

#[inline(always)]
fn f16_at(bytes: &[u8], at: usize) -> f32 {
    f16_to_f32(u16::from_le_bytes([bytes[at], bytes[at + 1]]))
}

#[inline(always)]
fn single(block: &[u8; 4], value: &mut [f32; 1]) {
    value[0] = f32::from_le_bytes(*block);
}

#[inline(always)]
fn half(block: &[u8; 2], value: &mut [f32; 1]) {
    value[0] = f16_at(block, 0);
}

#[inline(always)]
fn brain(block: &[u8; 2], value: &mut [f32; 1]) {
    value[0] = f32::from_bits(u32::from(u16::from_le_bytes(*block)) << 16);
}

/// A scale, then signed bytes.
#[inline(always)]
fn octets(block: &[u8; 34], values: &mut [f32; 32]) {
    let scale = f16_at(block, 0);
    for index in 0..32 {
        values[index] = scale * f32::from(block[2 + index] as i8);
    }
}

/// A scale, perhaps a minimum, perhaps a word of fifth bits, then bytes that each hold a value from
/// either half. Without a minimum, the integers are centred on zero.
#[inline(always)]
fn nibbles<const BYTES: usize, const MINIMUM: bool, const FIFTH_BITS: bool>(
    block: &[u8; BYTES],
    values: &mut [f32; 32],
) {
    let scale = f16_at(block, 0);
    let low = &block[BYTES - 16..];
    let (high, middle) = match block[..BYTES - 16].last_chunk() {
        Some(&word) if FIFTH_BITS => (u32::from_le_bytes(word), 16.0),
        _ => (0, 8.0),
    };
    let minimum = if MINIMUM {
        f16_at(block, 2)
    } else {
        -middle * scale
    };
    for half in 0..2 {
        let high = high >> (16 * half);
        for index in 0..16 {
            let level = (u32::from(low[index]) >> (4 * half) & 15) | (high >> index & 1) << 4;
            values[16 * half + index] = scale * level as i32 as f32 + minimum;
        }
    }
}

/// Two scales, a six-bit scale and offset for each group of 32, perhaps fifth bits, then nibbles.
#[inline(always)]
fn grouped_nibbles<const BYTES: usize, const FIFTH_BITS: bool>(
    block: &[u8; BYTES],
    values: &mut [f32; 256],
) {
    let scale_unit = f16_at(block, 0);
    let offset_unit = f16_at(block, 2);
    let packed = &block[4..16];
    let mut scales = [0; 8];
    let mut offsets = [0; 8];
    for index in 0..4 {
        let scale = packed[index];
        let offset = packed[index + 4];
        let mixed = packed[index + 8];
        scales[index] = scale & 63;
        scales[index + 4] = mixed & 15 | scale >> 6 << 4;
        offsets[index] = offset & 63;
        offsets[index + 4] = mixed >> 4 | offset >> 6 << 4;
    }
    // Two groups share each run of bytes.
    for (pair, values) in values.as_chunks_mut::<64>().0.iter_mut().enumerate() {
        let high = &block[16..48];
        let low = &block[BYTES - 128 + 32 * pair..][..32];
        let both = |integers: [u8; 8], unit: f32| {
            [0, 1].map(|half| unit * f32::from(integers[2 * pair + half]))
        };
        let scales = both(scales, scale_unit);
        let offsets = both(offsets, offset_unit);
        for index in 0..32 {
            for half in 0..2 {
                let mut level = i32::from(low[index]) >> (4 * half) & 15;
                if FIFTH_BITS {
                    level |= (i32::from(high[index]) >> (2 * pair + half) & 1) << 4;
                }
                values[32 * half + index] = scales[half] * level as f32 - offsets[half];
            }
        }
        keep_apart();
    }
}

/// Nibbles, pairs of high bits, a signed scale for each group of 16, then the scales' unit.
#[inline(always)]
fn sextets(block: &[u8; 210], values: &mut [f32; 256]) {
    let unit = f16_at(block, 208);
    for (group, values) in values.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let half = group / 8;
        let place = group % 8;
        let scale = unit * f32::from(block[192 + group] as i8);
        let low = &block[64 * half + place % 4 * 16..][..16];
        let high = &block[128 + 32 * half + place % 2 * 16..][..16];
        for index in 0..16 {
            let level = (i32::from(low[index]) >> (place / 4 * 4) & 15)
                | (i32::from(high[index]) >> (place / 2 * 2) & 3) << 4;
            values[index] = scale * (level - 32) as f32;
        }
        keep_apart();
    }
}
