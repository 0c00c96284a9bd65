//! Where an export goes. A file appears whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use generica_tables::records::{OutputFormat, WriteError, Writer, escaping, refuse_input};
use tempfile::TempDir;

use super::statement::Topic;
use super::turtle::Turtle;
use super::{ExportError, conceptnet, triples};
use crate::OptionError;

/// What to turn results into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Target {
    /// RDF, for a graph store
    Turtle,
    /// The assertions of ConceptNet's dump
    Conceptnet,
    /// A table with a row for each statement
    Triples,
}

type Stream = BufWriter<Box<dyn Write + Send>>;

enum Sink {
    Turtle(Box<Turtle<Stream>>),
    Conceptnet(Stream),
    Triples(Box<Writer>),
}

/// A stream or a file, with what is to be written to it.
pub struct Output {
    name: String,
    sink: Sink,
    draft: Option<Draft>,
}

/// The file so far, under its own name in a folder beside its place.
struct Draft {
    _folder: TempDir,
    path: PathBuf,
    place: PathBuf,
}

impl Output {
    /// A stream, which messages call `name`. Triples are written to it as CSV.
    pub fn stream(stream: impl Write + Send + 'static, name: &str, target: Target) -> Self {
        let buffered = |stream| BufWriter::new(Box::new(stream) as Box<dyn Write + Send>);
        let sink = match target {
            Target::Turtle => Sink::Turtle(Turtle::new(buffered(stream)).into()),
            Target::Conceptnet => Sink::Conceptnet(buffered(stream)),
            Target::Triples => Sink::Triples(
                Writer::new(stream, name, OutputFormat::Csv, triples::layout()).into(),
            ),
        };
        Self {
            name: name.into(),
            sink,
            draft: None,
        }
    }

    /// A file. Without a `target`, `.ttl` is Turtle and the extension of any table is triples.
    ///
    /// An existing file is replaced only with `force`, and never if it is one of `inputs`.
    pub fn create(
        path: &Path,
        target: Option<Target>,
        inputs: &[&Path],
        force: bool,
    ) -> Result<Self, ExportError> {
        let name = path.display().to_string();
        let failed = |cause| WriteError::io(&name, cause);
        refuse_input(path, inputs)?;
        if path.exists() && !path.is_file() {
            let device = File::options().write(true).open(path).map_err(failed)?;
            return Ok(Self::stream(
                escaping(device),
                &name,
                target.unwrap_or(Target::Turtle),
            ));
        }
        let target = Target::for_file(path, target)?;
        if path.exists() && !force {
            return Err(WriteError::Exists(path.into()).into());
        }
        let place = path
            .canonicalize()
            .or_else(|_| std::path::absolute(path))
            .map_err(failed)?;
        let folder = TempDir::new_in(place.parent().unwrap_or(&place)).map_err(failed)?;
        let draft = folder.path().join(path.file_name().unwrap_or_default());
        let sink = match target {
            Target::Triples => {
                Sink::Triples(Writer::create(&draft, None, triples::layout(), &[], false)?.into())
            }
            _ => Self::stream(File::create(&draft).map_err(failed)?, &name, target).sink,
        };
        let draft = Some(Draft {
            _folder: folder,
            path: draft,
            place,
        });
        Ok(Self { name, sink, draft })
    }

    pub(super) fn write(&mut self, topic: &Topic) -> Result<(), WriteError> {
        let written = match &mut self.sink {
            Sink::Turtle(turtle) => turtle.write(topic),
            Sink::Conceptnet(stream) => conceptnet::write(topic, stream),
            Sink::Triples(writer) => return triples::write(topic, writer),
        };
        written.map_err(|cause| WriteError::io(&self.name, cause))
    }

    pub(super) fn finish(self) -> Result<(), WriteError> {
        let flushed: io::Result<()> = match self.sink {
            Sink::Turtle(turtle) => turtle.finish().and_then(|mut stream| stream.flush()),
            Sink::Conceptnet(mut stream) => stream.flush(),
            Sink::Triples(writer) => writer.finish().map(Ok)?,
        };
        let place = |draft: Draft| std::fs::rename(&draft.path, &draft.place);
        (flushed.and_then(|()| self.draft.map_or(Ok(()), place)))
            .map_err(|cause| WriteError::io(&self.name, cause))
    }
}

impl Target {
    fn for_file(path: &Path, given: Option<Self>) -> Result<Self, OptionError> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let table = OutputFormat::of_file(path).ok();
        let named = if extension == "ttl" {
            Some(Self::Turtle)
        } else {
            table.map(|_| Self::Triples)
        };
        let is_packed = ["gz", "zst", "zstd"].iter().any(|it| extension == *it)
            || table.is_some_and(OutputFormat::is_binary);
        let path = path.display();
        match given.or(named) {
            None => Err(OptionError::new(
                "to",
                format!(
                    "is needed, since the name {path} ends neither in .ttl nor as a table's does"
                ),
            )),
            Some(Self::Triples) if table.is_none() => Err(OptionError::general(format!(
                "end the name {path} in .csv, .tsv, .jsonl, .json, .parquet or .xlsx, for the format of the triples"
            ))),
            Some(Self::Turtle | Self::Conceptnet) if is_packed => {
                Err(OptionError::general(format!(
                    "Turtle and assertions are plain text, which the name {path} is not for; to compress them, pipe them to gzip"
                )))
            }
            Some(target) => Ok(target),
        }
    }
}

impl std::fmt::Debug for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Output")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
