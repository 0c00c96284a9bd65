//! Recognises a model that is a folder or a file, which has no revision, without reading gigabytes.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::digest::Digest;

/// A file up to this size is read whole.
const WHOLE_BYTES: u64 = 64 << 20;
/// Of a larger one, this many evenly spread pieces are read. A model has a few hundred matrices,
/// so retraining any one of them shows.
const PIECES: u64 = 2048;
const PIECE_BYTES: u64 = 4096;

/// A digest of the weights, configuration and tokenizer at `path`. Moving or copying keeps it.
pub fn of_model(path: &Path) -> io::Result<String> {
    let mut digest = Digest::default();
    let files = walkdir::WalkDir::new(path).max_depth(1).follow_links(true);
    // Only a model's own files count, so that a broken link or a result beside them does no harm.
    for entry in files.sort_by_file_name().into_iter().flatten() {
        let is_part = entry.depth() == 0 || is_model_file(&entry.file_name().to_string_lossy());
        if is_part && entry.file_type().is_file() {
            add_sample(File::open(entry.path())?, &mut digest)?;
        }
    }
    Ok(digest.hex())
}

fn is_model_file(name: &str) -> bool {
    let known = [
        "config.json",
        "tokenizer.json",
        "tokenizer_config.json",
        "discriminator.json",
    ];
    known.contains(&name) || name.ends_with(".safetensors") || name.ends_with(".gguf")
}

fn add_sample(mut file: File, digest: &mut Digest) -> io::Result<()> {
    let length = file.metadata()?.len();
    digest.add(&length.to_le_bytes());
    if length <= WHOLE_BYTES {
        return digest.add_all(file);
    }
    for piece in 0..PIECES {
        file.seek(SeekFrom::Start(
            (length - PIECE_BYTES) * piece / (PIECES - 1),
        ))?;
        digest.add_all((&file).take(PIECE_BYTES))?;
    }
    Ok(())
}
