//! Weights that stay in their stored type on the device, and are widened a band at a time.

use std::sync::OnceLock;

use candle_core::quantized::{GgmlDType, QTensor, ggml_file::qtensor_from_ggml};
use candle_core::{DType, Device, Tensor};

use crate::checkpoint::{Element, Stored};
use crate::{EngineError, Result};

/// The most weights that are held as f32 at a time: 256 MB, or in tests less than a tiny head.
const BAND_VALUES: usize = if cfg!(test) { 1 << 14 } else { 1 << 26 };

/// A matrix goes to the device when it is first multiplied by. So an embedding table never does,
/// and one that is also the output head is there once.
pub(crate) struct Weights {
    pub stored: Stored,
    resident: OnceLock<Resident>,
}

enum Resident {
    Plain(Tensor),
    Quantised(Box<QTensor>),
}

impl Resident {
    fn upload(stored: &Stored, device: &Device) -> candle_core::Result<Self> {
        let shape = [stored.rows, stored.columns];
        let plain = |kind| Tensor::from_raw_buffer(stored.bytes(), kind, &shape, device);
        let kind = match stored.element {
            Element::F32 => return plain(DType::F32).map(Self::Plain),
            Element::F16 => return plain(DType::F16).map(Self::Plain),
            Element::Bf16 => return plain(DType::BF16).map(Self::Plain),
            Element::Q4_0 => GgmlDType::Q4_0,
            Element::Q4_1 => GgmlDType::Q4_1,
            Element::Q5_0 => GgmlDType::Q5_0,
            Element::Q5_1 => GgmlDType::Q5_1,
            Element::Q8_0 => GgmlDType::Q8_0,
            Element::Q4K => GgmlDType::Q4K,
            Element::Q5K => GgmlDType::Q5K,
            Element::Q6K => GgmlDType::Q6K,
        };
        // candle reads the bytes as blocks in place, and does not check this.
        if !stored.bytes().as_ptr().cast::<u16>().is_aligned() {
            candle_core::bail!("its blocks are not aligned in the file");
        }
        qtensor_from_ggml(kind, stored.bytes(), shape.into(), device)
            .map(|tensor| Self::Quantised(tensor.into()))
    }

    fn widen(&self, first: usize, rows: usize, device: &Device) -> candle_core::Result<Tensor> {
        match self {
            Self::Plain(tensor) => tensor.narrow(0, first, rows)?.to_dtype(DType::F32),
            // Unlike `dequantize`, this stays on the GPU under Metal too.
            Self::Quantised(tensor) => {
                let rows = Tensor::arange(first as u32, (first + rows) as u32, device)?;
                tensor.embedding(&rows)
            }
        }
    }
}

impl Weights {
    pub fn new(stored: Stored) -> Self {
        Self {
            stored,
            resident: OnceLock::new(),
        }
    }

    fn resident(&self, device: &Device) -> Result<&Resident> {
        if let Some(resident) = self.resident.get() {
            return Ok(resident);
        }
        let resident = Resident::upload(&self.stored, device).map_err(|cause| {
            EngineError::Backend(format!(
                "cannot put the model on the GPU: {cause}; if it does not fit, choose a smaller one or a quantised GGUF file"
            ))
        })?;
        Ok(self.resident.get_or_init(|| resident))
    }

    /// `x · weightsᵀ`, in f32.
    pub fn multiply(&self, x: &Tensor) -> Result<Tensor> {
        let Stored { rows, columns, .. } = self.stored;
        let resident = self.resident(x.device())?;
        let x = x.contiguous()?;
        let band = (BAND_VALUES / columns).max(1);
        let mut products = Vec::new();
        for first in (0..rows).step_by(band) {
            let widened = resident.widen(first, band.min(rows - first), x.device())?;
            products.push(x.matmul(&widened.t()?)?);
        }
        Ok(Tensor::cat(&products, 1)?)
    }
}
