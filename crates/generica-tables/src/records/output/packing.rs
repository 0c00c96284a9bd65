//! Turns a spool of encoded rows into the finished file, and back.
//!
//! A spool is a series of zstd frames, so it is small and can be cut after any of them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use super::{EncoderPosition, parquet, xlsx};

/// The fastest level, since a spool is written once and soon removed.
const SPOOL_LEVEL: i32 = 1;
const BLOCK_BYTES: u64 = 64 << 10;

/// What is done to the encoded rows when the last is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Packing {
    Gzip,
    Zstd,
    Parquet,
    Xlsx,
}

impl Packing {
    /// Encoded rows as a piece of a spool.
    pub fn frame(rows: &[u8]) -> io::Result<Vec<u8>> {
        zstd::bulk::compress(rows, SPOOL_LEVEL)
    }

    /// Writes the file that `spool`, which has at least one frame, stands for.
    pub fn pack(self, spool: &File, output: impl Write + Send) -> io::Result<()> {
        let mut output = BufWriter::new(output);
        match self {
            Self::Gzip => {
                let mut encoder = GzEncoder::new(&mut output, flate2::Compression::default());
                copy_in_blocks(read_spool(spool)?, &mut encoder)?;
                encoder.finish()?;
            }
            Self::Zstd => {
                let mut encoder = zstd::Encoder::new(&mut output, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                copy_in_blocks(read_spool(spool)?, &mut encoder)?;
                encoder.finish()?;
            }
            Self::Parquet => parquet::pack(|| read_spool(spool), &mut output)?,
            Self::Xlsx => xlsx::pack(read_spool(spool)?, &mut output)?,
        }
        output.flush()
    }

    /// Makes the spool of a finished file again, as far as `position`, so that rows can be added.
    pub fn unpack(self, file: File, position: &EncoderPosition, spool: &File) -> io::Result<()> {
        let mut spool = zstd::Encoder::new(spool, SPOOL_LEVEL)?;
        let mut copy = |rows: &mut dyn Read| io::copy(&mut rows.take(position.bytes), &mut spool);
        match self {
            Self::Gzip => copy(&mut MultiGzDecoder::new(file)).map(drop),
            Self::Zstd => copy(&mut zstd::Decoder::new(file)?).map(drop),
            Self::Parquet => {
                parquet::unpack(file, position.rows, position.typed_columns, &mut spool)
            }
            Self::Xlsx => xlsx::unpack(file, position.rows, &mut spool),
        }?;
        spool.finish().map(drop)
    }
}

fn read_spool(mut spool: &File) -> io::Result<impl BufRead> {
    spool.rewind()?;
    Ok(BufReader::new(zstd::Decoder::new(spool)?))
}

/// A compressor's output depends on how its input is cut, which must not follow the spool's frames.
fn copy_in_blocks(mut input: impl Read, output: &mut impl Write) -> io::Result<()> {
    let mut block = Vec::new();
    while input.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? > 0 {
        output.write_all(&block)?;
        block.clear();
    }
    Ok(())
}
