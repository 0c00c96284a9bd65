//! The paragraphs of docx and PDF files, in reading order and without what only the page needs.
//!
//! It knows no language, so a word that is hyphenated across two [`Line`]s is left for the caller
//! to mend. This crate has no stable interface.

mod docx;
mod limits;
mod paragraph;
mod pdf;
mod refusal;

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

pub use docx::is_docx;
use limits::Deadline;
pub use limits::{MAX_FILE_BYTES, MAX_TIME};
use memchr::memmem;
pub use paragraph::{Line, Paragraph, Role};
pub use refusal::Refusal;

/// The PDF parser recurses into nested objects, and a thread's usual stack is small.
const STACK_BYTES: usize = 64 << 20;

/// The text of a file.
#[derive(Debug, Default)]
pub struct Document {
    /// None of them is empty.
    pub paragraphs: Vec<Paragraph>,
    /// What could not be read.
    pub warnings: Vec<String>,
}

/// What a file's first bytes show it to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// A PDF.
    Pdf,
    /// A docx file, if [`is_docx`] says so.
    Zip,
    /// Office's older container, which also wraps a docx file that has a password.
    Ole,
}

impl Signature {
    /// It needs five bytes.
    pub fn of(start: &[u8]) -> Option<Self> {
        match start.trim_ascii_start() {
            [b'%', b'P', b'D', b'F', b'-', ..] => Some(Self::Pdf),
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            [0xD0, 0xCF, 0x11, 0xE0, ..] => Some(Self::Ole),
            _ => None,
        }
    }
}

/// Reads a docx or PDF file, or gives up after `time`.
pub fn read(bytes: Vec<u8>, time: Duration) -> Result<Document, Refusal> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Refusal::TooLarge("it", MAX_FILE_BYTES));
    }
    // The thread heeds the deadline itself, but cannot inside a parser, which may also panic.
    let deadline = Deadline::after(time);
    let (sender, receiver) = channel();
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || sender.send(read_here(bytes, deadline)).is_ok())
        .map_err(Refusal::NoThread)?;
    match receiver.recv_timeout(time) {
        Ok(document) => document,
        Err(RecvTimeoutError::Timeout) => Err(Refusal::TooSlow(time)),
        Err(RecvTimeoutError::Disconnected) => Err(Refusal::damaged("its parser failed")),
    }
}

fn read_here(bytes: Vec<u8>, deadline: Deadline) -> Result<Document, Refusal> {
    match Signature::of(&bytes) {
        Some(Signature::Zip) => docx::read(&bytes, deadline),
        Some(Signature::Ole) => {
            let name = "EncryptedPackage".encode_utf16();
            let name: Vec<u8> = name.flat_map(u16::to_le_bytes).collect();
            Err(memmem::find(&bytes, &name).map_or(Refusal::OldOffice, |_| Refusal::Encrypted))
        }
        // Viewers allow some bytes before the signature.
        _ if memmem::find(&bytes[..bytes.len().min(1024)], b"%PDF-").is_some() => {
            pdf::read(bytes, deadline)
        }
        _ => Err(Refusal::OtherKind),
    }
}
