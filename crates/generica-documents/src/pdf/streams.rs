//! Checks streams before `hayro-syntax` unpacks them, which heeds no size and no checksum.

use std::borrow::Cow;
use std::io::{self, Read};

use flate2::bufread::{DeflateDecoder, ZlibDecoder};
use hayro_syntax::Filter;
use hayro_syntax::object::{Dict, Object, Stream};
use hayro_syntax::reader::{Reader, ReaderExt};
use memchr::memmem;

use crate::Refusal;
use crate::limits::{Deadline, MAX_PART_BYTES};

pub(super) const TOO_LARGE: Refusal = Refusal::TooLarge("an unpacked stream", MAX_PART_BYTES);

/// What cannot be measured is refused if its worst case is this large.
const MAX_WORST_CASE: usize = 8 * MAX_PART_BYTES;

pub(super) fn unpack<'a>(stream: &Stream<'a>) -> Result<Cow<'a, [u8]>, Refusal> {
    check(stream)?;
    (stream.decoded_data()).map_err(|_| Refusal::damaged("a stream cannot be unpacked"))
}

/// Checks the streams that loading a font unpacks.
pub(super) fn check_font(font: &Dict) -> Result<(), Refusal> {
    let descendant = (font.get::<Object>("DescendantFonts")).and_then(|it| match it {
        Object::Array(fonts) => fonts.iter::<Dict>().next(),
        other => other.into_dict(),
    });
    for font in [Some(font.clone()), descendant].into_iter().flatten() {
        let descriptor = font.get::<Dict>("FontDescriptor").unwrap_or_default();
        for dict in [font, descriptor] {
            let mut streams = dict.keys().filter_map(|key| dict.get::<Stream>(key));
            streams.try_for_each(|stream| check(&stream))?;
        }
    }
    Ok(())
}

/// Checks the sizes of the streams that opening a file unpacks: those of objects and of their index.
pub(super) fn check_structure(file: &[u8], deadline: Deadline) -> Result<(), Refusal> {
    for at in memmem::find_iter(file, b"obj") {
        deadline.check()?;
        let mut reader = Reader::new(file[at + 3..].trim_ascii_start());
        let Some(dict) = reader.read_without_context::<Dict>() else {
            continue;
        };
        let rest = reader.tail().unwrap_or_default().trim_ascii_start();
        if let Some(data) = rest.strip_prefix(b"stream")
            && (dict.contains_key("First") || dict.contains_key("W"))
        {
            // Encrypted data fails to inflate here, and is no damage.
            let mut data = inflate(data.trim_ascii_start())?;
            while !data.is_empty() {
                deadline.check()?;
                data = inflate(&data)?;
            }
        }
    }
    Ok(())
}

/// As much of zlib data as is sound.
fn inflate(data: &[u8]) -> Result<Vec<u8>, Refusal> {
    let mut unpacked = Vec::new();
    let mut decoder = ZlibDecoder::new(data).take(MAX_PART_BYTES as u64 + 1);
    let _ = decoder.read_to_end(&mut unpacked);
    (unpacked.len() <= MAX_PART_BYTES)
        .then_some(unpacked)
        .ok_or(TOO_LARGE)
}

fn check(stream: &Stream) -> Result<(), Refusal> {
    let (data, filters) = (stream.raw_data(), stream.filters());
    let (size, unmeasured) = match &filters[..] {
        [Filter::FlateDecode, rest @ ..] if !data.is_empty() => (inflated_size(&data)?, rest),
        all => (data.len(), all),
    };
    let worst_case = unmeasured.iter().fold(size, |size, filter| {
        size.saturating_mul(match filter {
            Filter::FlateDecode => 1032,
            Filter::LzwDecode => 2731,
            Filter::RunLengthDecode => 64,
            _ => 1,
        })
    });
    if size > MAX_PART_BYTES || worst_case > MAX_WORST_CASE {
        return Err(TOO_LARGE);
    }
    Ok(())
}

fn inflated_size(data: &[u8]) -> Result<usize, Refusal> {
    let size = |decoder: &mut dyn Read| {
        io::copy(
            &mut decoder.take(MAX_PART_BYTES as u64 + 1),
            &mut io::sink(),
        )
    };
    size(&mut ZlibDecoder::new(data))
        .or_else(|error| match error.kind() {
            // Some writers leave the checksum off.
            io::ErrorKind::UnexpectedEof => {
                size(&mut DeflateDecoder::new(data.get(2..).unwrap_or_default()))
            }
            _ => Err(error),
        })
        .map(|size| size as usize)
        .map_err(Refusal::damaged)
}
