//! Opens a file or a stream, unpacks it, and tells from its first bytes what it is.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flate2::bufread::MultiGzDecoder;

use super::log::Log;
use super::watch::{Watch, Watched};
use super::{InputFormat, ReadError};

pub(super) type Bytes = Box<dyn Read + Send>;

pub(super) const BUFFER_BYTES: usize = 64 << 10;
/// Enough to tell compression, Parquet and workbooks.
const SIGNATURE_BYTES: usize = 5;
/// How much of a file its encoding is told from. A stream is not waited for.
const SAMPLE_BYTES: usize = 1 << 20;

const UNPACK: &str = "unpack it first, or compress it with gzip or zstd";

/// Signature, kind of file, and what to do with it.
const UNSUPPORTED: &[(&[u8], &str, &str)] = &[
    (
        b"\xD0\xCF\x11\xE0",
        "an xls or doc file, or a workbook with a password",
        "save it as xlsx with no password, or as CSV or plain text",
    ),
    (b"\xFF\xFF\xFF\xFF", "an Arrow stream", "save it as Parquet"),
    (
        b"%PDF",
        "a PDF file",
        "find its sentences with `generica mine`",
    ),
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
pub struct ByteSource {
    pub(super) log: Log,
    /// The first bytes of `bytes`.
    pub(super) start: Vec<u8>,
    pub(super) bytes: Bytes,
    /// `None` for a pipe or a terminal, where looking ahead could wait for ever.
    pub(super) stored: Option<Stored>,
    /// The file itself, unless it is compressed; or else its copy, once that is made.
    plain: Option<File>,
    /// For those who read the file itself, and not `bytes`.
    pub(super) watch: Option<Watch>,
}

/// How much has been taken from a file, as it is stored.
#[derive(Clone)]
pub(super) struct Stored {
    taken: Arc<AtomicU64>,
    length: u64,
}

impl Stored {
    fn new(length: u64) -> Self {
        Self {
            taken: Arc::default(),
            length,
        }
    }

    pub fn share(&self) -> f64 {
        self.taken.load(Relaxed) as f64 / self.length.max(1) as f64
    }
}

impl ByteSource {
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
        let stored = Stored::new(bytes.len() as u64);
        let counted = Box::new(Counted(Cursor::new(bytes), stored.taken.clone()));
        Self::unpack(counted, Log::new(name), Some(stored), None)
    }

    pub(super) fn open_with(path: &Path, log: Log) -> Result<Self, ReadError> {
        if path.is_dir() {
            return Err(log.invalid("it is a folder; give one of its files"));
        }
        let unreadable = |cause| log.unreadable(cause);
        let file = File::open(path).map_err(unreadable)?;
        let metadata = file.metadata().map_err(unreadable)?;
        if !metadata.is_file() {
            return Self::unpack(Box::new(file), log, None, None);
        }
        let plain = file.try_clone().map_err(unreadable)?;
        let watch = Watch::of(&file).map_err(unreadable)?;
        let stored = Stored::new(metadata.len());
        let counted = Box::new(Counted(Watched(file, watch.clone()), stored.taken.clone()));
        let source = Self::unpack(counted, log, Some(stored), Some(plain))?;
        Ok(Self { watch, ..source })
    }

    fn unpack(
        bytes: Bytes,
        log: Log,
        stored: Option<Stored>,
        mut plain: Option<File>,
    ) -> Result<Self, ReadError> {
        let unreadable = |cause| log.unreadable(cause);
        let (mut start, mut bytes) = peek(bytes, SIGNATURE_BYTES).map_err(unreadable)?;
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
            (start, bytes) = peek(Box::new(unpacked), SIGNATURE_BYTES).map_err(unreadable)?;
            plain = None;
        }
        if stored.is_some() {
            (start, bytes) = peek(bytes, SAMPLE_BYTES).map_err(unreadable)?;
        }
        Ok(Self {
            log,
            start,
            bytes,
            stored,
            plain,
            watch: None,
        })
    }

    /// Its first bytes: at least five, if it has as many.
    pub fn start(&self) -> &[u8] {
        &self.start
    }

    /// Its bytes, up to `limit`.
    pub fn into_bytes(mut self, limit: usize) -> Result<Vec<u8>, ReadError> {
        if self.plain.is_some() {
            self.bytes = Box::new(Watched(self.file()?, self.watch.clone()));
        }
        let mut bytes = Vec::new();
        let read = self.bytes.take(limit as u64).read_to_end(&mut bytes);
        read.map(|_| bytes)
            .map_err(|cause| self.log.unreadable(cause))
    }

    /// The format that the signature, `given` or the extension settles, in that order.
    pub(super) fn format(
        &self,
        given: Option<InputFormat>,
    ) -> Result<Option<InputFormat>, ReadError> {
        let mut unsupported = UNSUPPORTED.iter();
        if let Some(&(_, kind, advice)) = unsupported.find(|it| self.start.starts_with(it.0)) {
            return Err(self.log.unsupported(kind, advice));
        }
        let named = given.or_else(|| InputFormat::of_file(&self.log.file));
        let unlike = |kind| {
            Err(self.log.invalid(format!(
                "it does not start as {kind} does; if it is undamaged, name its format with --input-format"
            )))
        };
        match (&self.start[..], named) {
            // The fifth byte tells it from a text about the gene PAR1.
            ([b'P', b'A', b'R', b'1', 0..=8 | 14..=31, ..], _)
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
    pub fn file(&mut self) -> Result<File, ReadError> {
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
        let file = self.plain.take().map_or_else(&mut spool, Ok);
        file.and_then(|file| self.plain.insert(file).try_clone())
            .and_then(|mut file| file.rewind().map(|()| file))
            .map_err(|cause| self.log.unreadable(cause))
    }
}

/// What has arrived of `input` once that is `wanted` bytes or all of it, and the whole input again.
fn peek(mut input: Bytes, wanted: usize) -> io::Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    let mut buffer = vec![0; BUFFER_BYTES];
    while start.len() < wanted {
        match input.read(&mut buffer) {
            // A terminal gives the end of input only once, so it must not be asked again.
            Ok(0) => return Ok((start.clone(), Box::new(Cursor::new(start)))),
            Ok(length) => start.extend(&buffer[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) if start.len() < SIGNATURE_BYTES => return Err(error),
            // The rows before the damage are still to be read.
            Err(error) => {
                input = Box::new(Failing(Some(error)));
                break;
            }
        }
    }
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}

struct Failing(Option<io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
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
