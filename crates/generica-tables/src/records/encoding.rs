//! Turns an input's bytes into UTF-8.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::ReadError;
use super::input::Bytes;
use super::log::Log;

/// Makes the detector expect the encodings of English text.
const ENGLISH_DOMAIN: &[u8] = b"uk";

/// Decodes `bytes`, which begin with `start`, and returns the encoding too. UTF-8 passes unchecked,
/// so that a stray byte can be reported in its row.
pub(super) fn to_utf8(
    bytes: Bytes,
    start: &[u8],
    label: Option<&str>,
    log: &Log,
) -> Result<(Bytes, &'static Encoding), ReadError> {
    let named = label.map(named).transpose()?;
    let marked = Encoding::for_bom(start).map(|(encoding, _)| encoding);
    let encoding = marked.or(named).unwrap_or_else(|| detect(start, log));
    let decoded = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding).filter(|&encoding| encoding != UTF_8))
        .bom_sniffing(false)
        .build(bytes);
    Ok((Box::new(decoded), encoding))
}

fn detect(start: &[u8], log: &Log) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // Text that has UTF-8 in it stays UTF-8: for one stray byte, the detector would garble the rest.
    if start.utf8_chunks().all(|chunk| chunk.valid().is_ascii()) {
        detector.feed(start, false);
    }
    let encoding = detector.guess(Some(ENGLISH_DOMAIN), Utf8Detection::Allow);
    if encoding != UTF_8 {
        let name = encoding.name();
        log.warn(format!(
            "it is not UTF-8, so it is read as {name}; --encoding names another encoding"
        ));
    }
    encoding
}

/// Takes Python's spellings (`utf_8`, `latin-1`, `utf-8-sig`) as well as the web's.
fn named(label: &str) -> Result<&'static Encoding, ReadError> {
    let dashed = label.to_lowercase().replace('_', "-");
    let dashed = dashed.trim_end_matches("-sig").replace("16-", "16");
    [label, &dashed, &dashed.replace('-', "")]
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or_else(|| ReadError::UnknownEncoding(label.to_owned()))
}
