//! Writes safetensors files, and reads back their notes.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use safetensors::{Dtype, View};

use crate::{EngineError, Result};

/// A tensor to be written.
pub(super) struct Floats<'a> {
    pub shape: Vec<usize>,
    pub values: Cow<'a, [f32]>,
}

impl View for Floats<'_> {
    fn dtype(&self) -> Dtype {
        Dtype::F32
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        self.values
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect()
    }

    fn data_len(&self) -> usize {
        size_of_val(&*self.values)
    }
}

pub(super) fn write<const NOTES: usize>(
    path: &Path,
    tensors: Vec<(String, Floats<'_>)>,
    notes: [(&str, &str); NOTES],
) -> Result<()> {
    let notes = notes.map(|(key, note)| (key.to_owned(), note.to_owned()));
    safetensors::serialize_to_file(tensors, Some(notes.into()), path)
        .map_err(|cause| EngineError::Backend(cause.to_string()))
}

/// The note `key` in the file's header, without touching its tensors.
pub(super) fn read_note(path: &Path, key: &str) -> Result<String> {
    #[derive(serde::Deserialize)]
    struct Header {
        #[serde(rename = "__metadata__")]
        notes: HashMap<String, String>,
    }

    let read = || -> io::Result<Header> {
        let mut file = File::open(path)?;
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let header = io::BufReader::new(file.take(u64::from_le_bytes(length)));
        Ok(serde_json::from_reader(header)?)
    };
    let damaged =
        |cause| EngineError::bad_file(path, format!("it is not a whole checkpoint ({cause})"));
    let mut header = read().map_err(|cause| damaged(cause.to_string()))?;
    header
        .notes
        .remove(key)
        .ok_or_else(|| damaged(format!("it has no {key}")))
}
