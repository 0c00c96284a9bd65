//! Why a file is not read.

use std::time::Duration;

/// Its message follows "cannot read FILE: ".
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Refusal {
    #[error(
        "it has no text, so it may be a scan; run OCR on it first, for example with `ocrmypdf`"
    )]
    Scanned,

    #[error(
        "its fonts do not say which letters they show; run OCR on it first, for example with `ocrmypdf --force-ocr`"
    )]
    Illegible,

    #[error("it is encrypted; save a copy without the password")]
    Encrypted,

    #[error("it is in an old Office format, such as doc or xls; save it as docx or xlsx")]
    OldOffice,

    #[error("it is neither a docx file nor a PDF; save it as one, or give it its true extension")]
    OtherKind,

    #[error("it is damaged or cut short ({0})")]
    Damaged(String),

    #[error("{0} is larger than the limit of {limit} MiB", limit = .1 >> 20)]
    TooLarge(&'static str, usize),

    #[error("it takes longer than the limit of {} seconds; split it", .0.as_secs_f32())]
    TooSlow(Duration),

    #[error("no thread can be started for it ({0})")]
    NoThread(std::io::Error),
}

impl Refusal {
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}
