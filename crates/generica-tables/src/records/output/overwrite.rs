//! Tells what writing to a path would destroy.

use std::path::Path;

use same_file::Handle;

use super::WriteError;

/// Whether `path` is a device or a named pipe, where writing destroys nothing.
pub(crate) fn is_stream(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Fails if `path` is one of `inputs`, under any name, or standard input.
pub fn refuse_input(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<(), WriteError> {
    // Only regular files are compared, since opening a named pipe would wait.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
    let is_input = handle(path).is_some_and(|output| {
        let inputs = inputs.iter().filter_map(|path| handle(path.as_ref()));
        inputs.chain(Handle::stdin()).any(|input| input == output)
    });
    if is_input {
        return Err(WriteError::IsInput(path.to_owned()));
    }
    Ok(())
}
