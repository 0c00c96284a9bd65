//! What bounds memory and time, whatever a file holds. `docs/files.md` states each limit.

/// The longest sentence, exemplar or prompt. Methods may have lower limits of their own.
pub(super) const MAX_TEXT_CHARACTERS: usize = 20_000;
/// The most of a document that becomes a sentence's context.
pub(super) const MAX_CONTEXT_CHARACTERS: usize = 100_000;
/// The most cells in a row of CSV or TSV.
pub(super) const MAX_CELLS: usize = 100_000;
/// How far down a header may be.
pub(super) const MAX_TITLE_ROWS: usize = 30;
/// The deepest nesting of a Parquet schema. It is `serde_json`'s limit for JSON too.
pub(super) const MAX_NESTING: usize = 127;
/// A Parquet page or footer, or the parts of a workbook that are held in memory, when unpacked.
pub(super) const MAX_BLOCK_BYTES: u64 = 512 << 20;
/// All of a workbook's sheets, when unpacked.
pub(super) const MAX_SHEET_BYTES: u64 = 4 << 30;
/// Excel's own limits on a sheet. It counts characters as UTF-16 does.
pub(super) const EXCEL_ROWS: u64 = 1_048_576;
pub(super) const EXCEL_COLUMNS: usize = 16_384;
pub(super) const EXCEL_CELL_CHARACTERS: usize = 32_767;
/// How much of a faulty line or cell is shown or kept.
pub(super) const EXCERPT_CHARACTERS: usize = 200;

/// What an input's rows hold, which decides how large they may be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Holding {
    Sentences,
    /// Texts as long as a book, which are never tidied.
    Documents,
    /// No rows, but running text, whose longer lines come in pieces.
    Text,
}

impl Holding {
    pub const fn max_row_bytes(self) -> usize {
        match self {
            Self::Sentences => 16 << 20,
            Self::Documents => 256 << 20,
            Self::Text => 1 << 20,
        }
    }

    pub const fn max_row_lines(self) -> usize {
        match self {
            Self::Sentences => 100_000,
            Self::Documents | Self::Text => 2_000_000,
        }
    }

    pub fn too_long(self) -> String {
        let limit = self.max_row_bytes() >> 20;
        format!("it is longer than the limit of {limit} MiB")
    }
}

/// The start of a text that may be too long to show or keep.
pub fn excerpt(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
