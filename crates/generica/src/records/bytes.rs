//! Tells from an input's first bytes whether it is compressed, text, or something else.

use std::io::{self, Cursor, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::ReadError;

pub(super) type Bytes = Box<dyn Read + Send>;

const EXPORT: &str = "save it as CSV or JSON Lines";
const UNPACK: &str = "unpack it first, or compress it with gzip";

/// Signature, kind of file, and what to do with it.
const UNSUPPORTED: &[(&[u8], &str, &str)] = &[
    (b"PAR1", "a Parquet file", EXPORT),
    (
        b"PK\x03\x04",
        "an xlsx, docx or zip file",
        "save or unpack it as CSV or plain text",
    ),
    (
        b"\xD0\xCF\x11\xE0",
        "an xls or doc file",
        "save it as CSV or plain text",
    ),
    (b"%PDF", "a PDF file", "save it as plain text"),
    (b"{\\rt", "an RTF file", "save it as plain text"),
    (b"\x28\xB5\x2F\xFD", "compressed with zstd", UNPACK),
    (b"\xFD7zX", "compressed with xz", UNPACK),
    (b"BZh9", "compressed with bzip2", UNPACK),
    (b"\xFF\xFE\0\0", "in UTF-32", "save it as UTF-8"),
    (b"\0\0\xFE\xFF", "in UTF-32", "save it as UTF-8"),
];

/// Unpacks and decodes an input. The bytes are UTF-8 if an encoding is returned, except that
/// UTF-8 itself, like an unknown encoding, passes unchecked so that each row is judged alone.
pub(super) fn decode(
    input: Bytes,
    file: &str,
    label: Option<&str>,
) -> Result<(Bytes, Option<&'static Encoding>), ReadError> {
    let named = label.map(encoding_named).transpose()?;
    let unreadable = |cause| ReadError::Open {
        file: file.to_owned(),
        cause,
    };
    let (mut start, mut input) = peek(input).map_err(unreadable)?;
    if start.starts_with(b"\x1F\x8B") {
        (start, input) = peek(Box::new(Gzip(MultiGzDecoder::new(input)))).map_err(unreadable)?;
    }
    if let Some(&(_, kind, advice)) = UNSUPPORTED.iter().find(|(magic, ..)| start == *magic) {
        let file = file.to_owned();
        return Err(ReadError::Unsupported { file, kind, advice });
    }
    let marked = Encoding::for_bom(&start).map(|(encoding, _)| encoding);
    let encoding = marked.or(named).or(match start[..] {
        [1..=255, 0, 1..=255, 0] => Some(UTF_16LE),
        [0, 1..=255, 0, 1..=255] => Some(UTF_16BE),
        _ => None,
    });
    if encoding.is_some_and(|encoding| encoding != UTF_8) {
        input = Box::new(
            DecodeReaderBytesBuilder::new()
                .encoding(encoding)
                .build(input),
        );
    }
    Ok((input, encoding))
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

/// The first four bytes, and the whole input again.
fn peek(mut input: Bytes) -> io::Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    input.by_ref().take(4).read_to_end(&mut start)?;
    // A terminal gives the end of input only once, so it must not be asked again.
    if start.len() < 4 {
        input = Box::new(io::empty());
    }
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}

/// Says that a failure comes from unpacking, which `flate2`'s messages leave out.
struct Gzip(MultiGzDecoder<Bytes>);

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            let message = format!("the gzip data is damaged or cut short ({error})");
            io::Error::new(error.kind(), message)
        })
    }
}
