//! Turns bytes into text: a whole input if its encoding is known, and else a line at a time.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::ReadError;
use super::input::Bytes;
use super::log::Log;

/// Judges each line alone, so that a stray byte spoils no other.
pub(super) struct LineDecoder {
    encoding: Option<&'static Encoding>,
    has_guessed: bool,
}

impl LineDecoder {
    /// Also returns `bytes`, which begin with `start`, in the form that [`Self::decode`] takes.
    pub fn new(
        start: &[u8],
        bytes: Bytes,
        label: Option<&str>,
    ) -> Result<(Self, Bytes), ReadError> {
        let named = label.map(encoding_named).transpose()?;
        let marked = Encoding::for_bom(start).map(|(encoding, _)| encoding);
        let encoding = marked.or(named).or(match start {
            [1..=255, 0, 1..=255, 0, ..] => Some(UTF_16LE),
            [0, 1..=255, 0, 1..=255, ..] => Some(UTF_16BE),
            _ => None,
        });
        let bytes = match encoding.filter(|&encoding| encoding != UTF_8) {
            None => bytes,
            other => Box::new(DecodeReaderBytesBuilder::new().encoding(other).build(bytes)),
        };
        let has_guessed = false;
        Ok((
            Self {
                encoding,
                has_guessed,
            },
            bytes,
        ))
    }

    /// The text of line `number`, and why some of its bytes could not be decoded.
    pub fn decode(&mut self, bytes: Vec<u8>, number: u64, log: &Log) -> (String, Option<String>) {
        let encoding = self.encoding.unwrap_or(UTF_8);
        let invalid = || {
            let name = encoding.name();
            Some(format!(
                "it has bytes that are not {name}; name the file's encoding with --encoding"
            ))
        };
        match String::from_utf8(bytes) {
            Ok(text) if encoding != UTF_8 && text.contains('\u{FFFD}') => (text, invalid()),
            Ok(text) => {
                // Other encodings hardly ever make valid UTF-8 by chance.
                if !text.is_ascii() && !self.has_guessed {
                    self.encoding = Some(encoding);
                }
                (text, None)
            }
            Err(error) if self.encoding.is_none() && suits_windows_1252(error.as_bytes()) => {
                if !std::mem::replace(&mut self.has_guessed, true) {
                    log.warn(format!(
                        "row {number} is not UTF-8, so such rows are read as Windows-1252; \
                         --encoding names another encoding"
                    ));
                }
                let (text, _) = WINDOWS_1252.decode_without_bom_handling(error.as_bytes());
                (text.into_owned(), None)
            }
            Err(error) => (
                String::from_utf8_lossy(error.as_bytes()).into_owned(),
                invalid(),
            ),
        }
    }
}

/// Takes Python's spellings (`utf_8`, `latin-1`, `utf-8-sig`) as well as the web's.
fn encoding_named(label: &str) -> Result<&'static Encoding, ReadError> {
    let dashed = label.to_lowercase().replace('_', "-");
    let dashed = dashed.trim_end_matches("-sig").replace("16-", "16");
    [label, &dashed, &dashed.replace('-', "")]
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or_else(|| ReadError::UnknownEncoding(label.to_owned()))
}

/// Any bytes decode as Windows-1252, so this rules out those that English text would not have:
/// unassigned codes, þ and ÿ, the long runs of other scripts, and UTF-8 with a damaged byte.
fn suits_windows_1252(bytes: &[u8]) -> bool {
    !bytes
        .iter()
        .any(|byte| matches!(byte, 0x81 | 0x8D | 0x8F | 0x90 | 0x9D | 0xFE | 0xFF))
        && !bytes
            .windows(4)
            .any(|run| run.iter().all(|&byte| byte >= 0xC0))
        && !bytes
            .windows(2)
            .any(|pair| matches!(pair, [0xC3, 0xA0..=0xBF] | [0xE2, 0x80]))
}
