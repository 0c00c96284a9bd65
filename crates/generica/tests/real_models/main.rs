//! Tests on small real models, which are downloaded on first use.

mod discriminators;
mod surprisals;

use std::io::Write;
use std::path::PathBuf;

/// A path under `../shared/data`, beside the repository. Without it a test is skipped, except in CI.
fn shared_data(name: &str) -> Option<PathBuf> {
    let path =
        PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data")).join(name);
    if !path.exists() {
        assert!(
            std::env::var("CI").as_deref() != Ok("true"),
            "{} is missing",
            path.display()
        );
        // Unlike `eprintln!`, this is not swallowed when the test passes.
        let message = format!("skipped: {} is missing\n", path.display());
        std::io::stderr().write_all(message.as_bytes()).unwrap();
        return None;
    }
    Some(path)
}
