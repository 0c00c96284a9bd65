//! Finds where an earlier run can be taken up, without changing any file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::RunError;
use super::digest::Digest;
use super::manifest::{Checkpoint, Finished, Manifest};
use super::paths::Paths;
use crate::records::Packing;

/// What stands of an earlier run.
pub(super) struct Resumed {
    /// The last is the one to go on from.
    pub checkpoints: Vec<Checkpoint>,
    pub finished: Option<Finished>,
    /// Of the stored rows up to that checkpoint; `None` if they have to be unpacked first.
    pub stored: Option<Digest>,
}

/// `None` if there are no rows to keep.
pub(super) fn find(
    paths: &Paths,
    packing: Option<Packing>,
    now: &Manifest,
) -> Result<Option<Resumed>, RunError> {
    let has_bytes = |path: &Path| path.metadata().is_ok_and(|metadata| metadata.len() > 0);
    let name = paths.manifest.display();
    if !has_bytes(&paths.target) && !has_bytes(&paths.spool) && !is_under_way(paths) {
        return Ok(None);
    }
    let earlier = Manifest::load(paths)?;
    let earlier = earlier.ok_or_else(|| paths.cannot_resume(format!("it has no record {name}")))?;
    let changes = now.changes_from(&earlier);
    if !changes.is_empty() {
        return Err(paths.cannot_resume(changes.join("; ")));
    }
    if now.columns != earlier.columns {
        return Err(
            paths.cannot_resume("it was begun by a build whose results may have other columns")
        );
    }
    let mut checkpoints = earlier.checkpoints;
    let finished = earlier.finished;
    if let Some(finished) = &finished {
        let output = Digest::of_file(&paths.target).map_err(RunError::reading(&paths.output))?;
        if output.content() != finished.output {
            return Err(paths.cannot_resume("it was edited after its run finished"));
        }
    }
    let stored = match (packing, &finished) {
        (Some(_), Some(_)) if !checkpoints.is_empty() => None,
        (Some(_), _) => Some(last_intact(paths, &paths.spool, &mut checkpoints)?),
        (None, _) => Some(last_intact(paths, &paths.target, &mut checkpoints)?),
    };
    Ok(Some(Resumed {
        checkpoints,
        finished,
        stored,
    }))
}

/// A run may have come far and found nothing to write yet.
fn is_under_way(paths: &Paths) -> bool {
    let is_empty =
        |checkpoint: &Checkpoint| checkpoint.progress.units > 0 && checkpoint.stored.bytes == 0;
    let earlier = Manifest::load(paths).ok().flatten();
    (paths.target.exists() || paths.spool.exists())
        && earlier.is_some_and(|earlier| earlier.checkpoints.last().is_some_and(is_empty))
}

/// Drops the checkpoints that lie beyond the end of `file`, and checks its bytes against the rest.
fn last_intact(
    paths: &Paths,
    file: &Path,
    checkpoints: &mut Vec<Checkpoint>,
) -> Result<Digest, RunError> {
    let name = file.display();
    let rows = File::open(file);
    let rows =
        rows.map_err(|cause| paths.cannot_resume(format!("cannot read {name} ({cause})")))?;
    let length = rows.metadata().map_err(RunError::reading(file))?.len();
    checkpoints.retain(|checkpoint| checkpoint.stored.bytes <= length);
    let last = checkpoints.last();
    let last = last.ok_or_else(|| paths.cannot_resume(format!("{name} has lost rows")))?;
    let mut digest = Digest::default();
    (digest.add_all(rows.take(last.stored.bytes))).map_err(RunError::reading(file))?;
    if digest.content() != last.stored {
        return Err(paths.cannot_resume(format!("{name} was edited after the run stopped")));
    }
    Ok(digest)
}
