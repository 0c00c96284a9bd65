//! Opens a file or a stream, unpacks it, and tells from its first bytes what it is.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flate2::bufread::MultiGzDecoder;

use super::log::Log;
use super::{InputFormat, ReadError};

pub(super) type Bytes = Box<dyn Read + Send>;

const UNPACK: &str = "unpack it first, or compress it with gzip or zstd";

/// Signature, kind of file, and what to do with it.
const UNSUPPORTED: &[(&[u8], &str, &str)] = &[
    (
        b"\xD0\xCF\x11\xE0",
        "an xls or doc file, or a workbook with a password",
        "save it as xlsx with no password, or as CSV or plain text",
    ),
    (b"\xFF\xFF\xFF\xFF", "an Arrow stream", "save it as Parquet"),
    (b"%PDF", "a PDF file", "save it as plain text"),
    (b"{\\rt", "an RTF file", "save it as plain text"),
    (b"\xFD7zX", "compressed with xz", UNPACK),
    (b"BZh9", "compressed with bzip2", UNPACK),
    (b"7z\xBC\xAF", "a 7-Zip archive", UNPACK),
    (b"\xFF\xFE\0\0", "in UTF-32", "save it as UTF-8"),
    (b"\0\0\xFE\xFF", "in UTF-32", "save it as UTF-8"),
];

/// The largest window that `zstd --long` writes, as in the Reddit dumps: 2 GiB.
const ZSTD_WINDOW_LOG: u32 = if usize::BITS > 32 { 31 } else { 30 };

/// A file or a stream, with any gzip or zstd undone.
pub struct Input {
    pub(super) log: Log,
    /// The first bytes of `bytes`.
    pub(super) start: Vec<u8>,
    pub(super) bytes: Bytes,
    /// `None` for a pipe or a terminal, where looking ahead could wait for ever.
    pub(super) stored: Option<Stored>,
    /// The file itself, unless it is compressed.
    plain: Option<File>,
}

/// How much has been taken from a file, as it is stored.
#[derive(Clone)]
pub(super) struct Stored {
    taken: Arc<AtomicU64>,
    length: u64,
}

impl Stored {
    pub fn share(&self) -> f64 {
        self.taken.load(Relaxed) as f64 / self.length.max(1) as f64
    }
}

impl Input {
    /// Opens a file.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        Self::open_with(path, Log::new(&path.display().to_string()))
    }

    /// A stream, such as standard input, which messages call `name`.
    pub fn stream(input: impl Read + Send + 'static, name: &str) -> Result<Self, ReadError> {
        Self::unpack(Box::new(input), Log::new(name), None, None)
    }

    /// Unlike a stream, this is read exactly as a file of that name would be.
    pub fn in_memory(bytes: Vec<u8>, name: &str) -> Result<Self, ReadError> {
        let (taken, length) = (Arc::<AtomicU64>::default(), bytes.len() as u64);
        let counted = Box::new(Counted(Cursor::new(bytes), taken.clone()));
        Self::unpack(
            counted,
            Log::new(name),
            Some(Stored { taken, length }),
            None,
        )
    }

    pub(super) fn open_with(path: &Path, log: Log) -> Result<Self, ReadError> {
        if path.is_dir() {
            return Err(log.invalid("it is a folder; give one of its files"));
        }
        let opened =
            File::open(path).and_then(|file| Ok((file.metadata()?, file.try_clone()?, file)));
        let (metadata, plain, file) = opened.map_err(|cause| log.unreadable(cause))?;
        if !metadata.is_file() {
            return Self::unpack(Box::new(file), log, None, None);
        }
        let (taken, length) = (Arc::<AtomicU64>::default(), metadata.len());
        let counted = Box::new(Counted(file, taken.clone()));
        Self::unpack(counted, log, Some(Stored { taken, length }), Some(plain))
    }

    fn unpack(
        bytes: Bytes,
        log: Log,
        stored: Option<Stored>,
        mut plain: Option<File>,
    ) -> Result<Self, ReadError> {
        let unreadable = |cause| log.unreadable(cause);
        let (mut start, mut bytes) = peek(bytes).map_err(unreadable)?;
        let is_gzip = start.starts_with(b"\x1F\x8B");
        // A zstd file may open with a frame that is to be skipped.
        let is_zstd = matches!(
            start[..],
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..]
        );
        if is_gzip || is_zstd {
            let packed = BufReader::new(bytes);
            let unpacked = if is_gzip {
                Unpacked("gzip", Box::new(MultiGzDecoder::new(packed)))
            } else {
                let mut decoder = zstd::Decoder::with_buffer(packed).map_err(unreadable)?;
                decoder
                    .window_log_max(ZSTD_WINDOW_LOG)
                    .map_err(unreadable)?;
                Unpacked("zstd", Box::new(decoder))
            };
            (start, bytes) = peek(Box::new(unpacked)).map_err(unreadable)?;
            plain = None;
        }
        match UNSUPPORTED
            .iter()
            .find(|(magic, ..)| start.starts_with(magic))
        {
            Some(&(_, kind, advice)) => Err(log.unsupported(kind, advice)),
            None => Ok(Self {
                log,
                start,
                bytes,
                stored,
                plain,
            }),
        }
    }

    /// The format that the signature, `given` or the extension settles, in that order.
    pub(super) fn format(
        &self,
        given: Option<InputFormat>,
    ) -> Result<Option<InputFormat>, ReadError> {
        let named = given.or_else(|| InputFormat::of_file(&self.log.file));
        let unlike = |kind| {
            Err(self.log.invalid(format!(
                "it does not start as {kind} does; if it is undamaged, name its format with --input-format"
            )))
        };
        match (&self.start[..], named) {
            // The fifth byte tells it from a text about the gene PAR1.
            ([b'P', b'A', b'R', b'1', 0..=8 | 14..=31], _)
            | ([b'P', b'A', b'R', b'1', ..], Some(InputFormat::Parquet)) => {
                Ok(Some(InputFormat::Parquet))
            }
            ([b'P', b'K', 3, 4, ..], _) => Ok(Some(InputFormat::Xlsx)),
            (_, Some(InputFormat::Parquet)) => unlike("a Parquet file"),
            (_, Some(InputFormat::Xlsx)) => unlike("an xlsx file"),
            _ => Ok(named),
        }
    }

    /// For formats that are read from their end. A stream is first copied to a temporary file.
    pub(super) fn into_file(mut self) -> Result<File, ReadError> {
        let mut spool = || {
            let no_room = |error: io::Error| {
                let folder = std::env::temp_dir();
                let cause = format!(
                    "no copy of it can be made in {} ({error})",
                    folder.display()
                );
                io::Error::new(error.kind(), cause)
            };
            let mut copy = tempfile::tempfile().map_err(no_room)?;
            match io::copy(&mut self.bytes, &mut copy) {
                Err(error) if error.kind() == io::ErrorKind::StorageFull => Err(no_room(error)),
                copied => copied.map(|_| copy),
            }
        };
        let file = self.plain.map_or_else(&mut spool, Ok);
        file.and_then(|mut file| file.rewind().map(|()| file))
            .map_err(|cause| self.log.unreadable(cause))
    }
}

/// The first bytes, and the whole input again.
fn peek(mut input: Bytes) -> io::Result<(Vec<u8>, Bytes)> {
    const LENGTH: usize = 5;
    let mut start = Vec::new();
    input.by_ref().take(LENGTH as u64).read_to_end(&mut start)?;
    // A terminal gives the end of input only once, so it must not be asked again.
    if start.len() < LENGTH {
        input = Box::new(io::empty());
    }
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}

struct Counted<R>(R, Arc<AtomicU64>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.fetch_add(length as u64, Relaxed);
        Ok(length)
    }
}

/// Says that a failure comes from unpacking, which the decoders' messages leave out.
struct Unpacked(&'static str, Bytes);

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| {
            let message = format!("the {} data is damaged or cut short ({error})", self.0);
            io::Error::new(error.kind(), message)
        })
    }
}
