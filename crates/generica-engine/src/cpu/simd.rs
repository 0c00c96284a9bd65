//! The choice of vector instructions, made at run time.

use rten_simd::SimdOp;
use rten_simd::isa::GenericIsa;

use crate::{EngineError, Result};

/// An instruction set that this CPU was found to have.
#[derive(Clone, Copy)]
pub(crate) enum Instructions {
    #[cfg(target_arch = "x86_64")]
    Avx512(rten_simd::isa::Avx512Isa),
    /// AVX2 with fused integer products.
    #[cfg(target_arch = "x86_64")]
    AvxVnni(rten_simd::isa::Avx2Isa),
    #[cfg(target_arch = "x86_64")]
    Avx2(rten_simd::isa::Avx2Isa),
    #[cfg(target_arch = "aarch64")]
    Neon(rten_simd::isa::ArmNeonIsa),
    Portable,
}

impl Instructions {
    /// All that this CPU has, fastest first.
    pub fn available() -> Vec<Self> {
        let mut found = Vec::new();
        #[cfg(target_arch = "x86_64")]
        {
            found.extend(rten_simd::isa::Avx512Isa::new().map(Self::Avx512));
            let avx2 = rten_simd::isa::Avx2Isa::new();
            found.extend(
                avx2.filter(|_| is_x86_feature_detected!("avxvnni"))
                    .map(Self::AvxVnni),
            );
            found.extend(avx2.map(Self::Avx2));
        }
        #[cfg(target_arch = "aarch64")]
        found.extend(rten_simd::isa::ArmNeonIsa::new().map(Self::Neon));
        found.push(Self::Portable);
        found
    }

    /// The fastest, unless `GENERICA_SIMD` names another.
    pub fn from_env() -> Result<Self> {
        let available = Self::available();
        let Some(asked) = std::env::var("GENERICA_SIMD")
            .ok()
            .filter(|asked| !asked.is_empty())
        else {
            return Ok(available[0]);
        };
        available
            .iter()
            .copied()
            .find(|each| each.name().eq_ignore_ascii_case(&asked))
            .ok_or_else(|| {
                let names: Vec<_> = available.iter().map(|each| each.name()).collect();
                EngineError::Backend(format!(
                    "GENERICA_SIMD is {asked:?}, but this CPU offers: {}",
                    names.join(", ")
                ))
            })
    }

    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni(_) => "avx-vnni",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
            Self::Portable => "portable",
        }
    }

    /// Whether 16-bit integers multiply faster than f32.
    pub fn has_integer_products(self) -> bool {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => is_x86_feature_detected!("avx512vnni"),
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni(_) | Self::Avx2(_) => true,
            _ => false,
        }
    }

    /// Runs `op`, whose `eval` must be `#[inline(always)]` to be compiled with these instructions.
    pub fn run<Op: SimdOp>(self, op: Op) -> Op::Output {
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,f16c")]
        fn with_avx512<Op: SimdOp>(isa: impl rten_simd::Isa, op: Op) -> Op::Output {
            op.eval(isa)
        }
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx,avx2,fma,f16c")]
        fn with_avx2<Op: SimdOp>(isa: impl rten_simd::Isa, op: Op) -> Op::Output {
            op.eval(isa)
        }
        match self {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: an `Avx512Isa` exists only where these features were detected.
            Self::Avx512(isa) => unsafe { with_avx512(isa, op) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: an `Avx2Isa` exists only where these features were detected.
            Self::AvxVnni(isa) | Self::Avx2(isa) => unsafe { with_avx2(isa, op) },
            #[cfg(target_arch = "aarch64")]
            Self::Neon(isa) => op.eval(isa),
            Self::Portable => op.eval(GenericIsa::new()),
        }
    }
}
