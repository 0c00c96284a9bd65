//! Claims an output file for a run, and decides what becomes of one that is there.

use std::path::{Path, PathBuf};

use super::file::RunFile;
use super::manifest::Manifest;
use super::paths::{Lock, Paths};
use super::{Provenance, Run, RunError, Sink, resume};
use crate::records::{
    Layout, OutputFormat, Packing, RowEncoder, WriteError, Writer, is_stream, list_folder,
    refuse_input,
};

/// What to do if the output exists. If it does not, a new run starts in every case.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum IfExists {
    /// Fail.
    #[default]
    Refuse,
    /// Replace it, once the first row is ready.
    Replace,
    /// Go on with its run, or fail if that was not the same run.
    Resume,
    /// The same, except that a file that is not an unfinished run is replaced instead of failing.
    ResumeOrReplace,
}

/// An output file that no other run can claim. Nothing is written to it before the first row.
pub struct Destination {
    paths: Paths,
    format: OutputFormat,
    packing: Option<Packing>,
    if_exists: IfExists,
    inputs: Vec<PathBuf>,
    /// `None` for a device or a named pipe, which has no record.
    lock: Option<Lock>,
}

impl Destination {
    /// Claims `path`, to be written in `format` or else that of its extension. This is quick, so
    /// it can come before models are loaded.
    ///
    /// `inputs` are the files or folders of Parquet that the run reads, in order. They are never
    /// overwritten, and their digests are recorded. Name standard input `-`.
    pub fn claim(
        path: &Path,
        format: Option<OutputFormat>,
        if_exists: IfExists,
        inputs: &[PathBuf],
    ) -> Result<Self, RunError> {
        let (format, packing) = OutputFormat::choose(path, format)?;
        let paths = Paths::of(path);
        if path.is_dir() {
            return Err(RunError::writing(path)(
                std::io::ErrorKind::IsADirectory.into(),
            ));
        }
        let inputs = input_files(inputs, &paths.target, format)?;
        for path in paths.all() {
            refuse_input(path, &inputs)?;
        }
        let lock = (!is_stream(path)).then(|| paths.lock()).transpose()?;
        match (if_exists, &lock) {
            (IfExists::Resume | IfExists::ResumeOrReplace, None) => {
                return Err(paths.cannot_resume("it is not a regular file"));
            }
            (IfExists::Refuse, Some(_)) if path.exists() || paths.spool.exists() => {
                return Err(refusal(paths));
            }
            _ => {}
        }
        Ok(Self {
            paths,
            format,
            packing,
            if_exists,
            inputs,
            lock,
        })
    }

    /// Starts or resumes the run. This reads each input file once, for its digest.
    pub fn start(self, provenance: &Provenance, layout: Layout) -> Result<Run, RunError> {
        let Self {
            paths,
            format,
            packing,
            ..
        } = self;
        let Some(lock) = self.lock else {
            return Ok(Writer::create(&paths.output, Some(format), layout, &[], false)?.into());
        };
        let (files, streams): (Vec<_>, Vec<_>) = self
            .inputs
            .into_iter()
            .partition(|path| can_be_read_twice(path));
        let manifest = Manifest::new(provenance, format, &layout, &files)?;
        let resumed = match self.if_exists {
            IfExists::Refuse | IfExists::Replace => None,
            if_exists => match resume::find(&paths, packing, &manifest) {
                Err(RunError::CannotResume { .. })
                    if if_exists == IfExists::ResumeOrReplace && !is_unfinished(&paths) =>
                {
                    None
                }
                resumed => resumed?,
            },
        };
        let reads_stream = files.is_empty() || !streams.is_empty();
        let encoder = RowEncoder::new(format, layout);
        let mut file = RunFile::new(paths, lock, packing, encoder, manifest, reads_stream);
        let earlier = resumed.map(|resumed| file.resume(resumed));
        Ok(Run::new(
            Sink::File(file.into()),
            earlier.unwrap_or_default(),
        ))
    }
}

/// `inputs`, with a folder's Parquet files in its place.
fn input_files(
    inputs: &[PathBuf],
    output: &Path,
    format: OutputFormat,
) -> Result<Vec<PathBuf>, RunError> {
    let mut files = Vec::new();
    for input in inputs {
        if !input.is_dir() {
            files.push(input.clone());
        } else if format == OutputFormat::Parquet && is_inside(output, input) {
            return Err(WriteError::InsideInput(output.to_owned()).into());
        } else {
            let (parts, _) = list_folder(input).map_err(RunError::reading(input))?;
            files.extend(parts);
        }
    }
    Ok(files)
}

fn is_inside(file: &Path, folder: &Path) -> bool {
    let parent = Path::new(".").join(file).with_file_name("");
    let paths = parent.canonicalize().ok().zip(folder.canonicalize().ok());
    paths.is_some_and(|(parent, folder)| parent.starts_with(folder))
}

/// Why the output or its spool, one of which exists, is left alone.
fn refusal(paths: Paths) -> RunError {
    if is_unfinished(&paths) {
        RunError::Unfinished(paths.output)
    } else if paths.output.exists() {
        WriteError::Exists(paths.output).into()
    } else {
        WriteError::Exists(paths.spool).into()
    }
}

/// A record that cannot be read may be that of an unfinished run.
fn is_unfinished(paths: &Paths) -> bool {
    Manifest::load(paths).map_or(true, |manifest| {
        manifest.is_some_and(|manifest| manifest.finished.is_none())
    })
}

/// On some systems, opening standard input by its name shares the place in the file.
fn can_be_read_twice(path: &Path) -> bool {
    let is_descriptor =
        ["-", "/dev/stdin"].map(Path::new).contains(&path) || path.starts_with("/dev/fd");
    path.is_file() && !is_descriptor
}

impl std::fmt::Debug for Destination {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Destination")
            .field("path", &self.paths.output)
            .finish_non_exhaustive()
    }
}
