//! Public data sets that lie beside the repository.

use std::io::Write;
use std::path::PathBuf;

/// A path under `../shared/data`. Without it a test says that it is skipped, except in CI, where it fails.
pub fn shared_data(name: &str) -> Option<PathBuf> {
    let path =
        PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data")).join(name);
    if path.exists() {
        return Some(path);
    }
    let message = format!("{} is missing\n", path.display());
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{message}");
    // Unlike `eprintln!`, this is not swallowed when the test passes.
    let _ = write!(std::io::stderr(), "skipped: {message}");
    None
}
