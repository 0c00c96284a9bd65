//! Reads the JSON files that carry a `version`.

use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Parses `text`, or says in a clause why it cannot be used. The version is read first, since a
/// newer file may differ in everything else.
pub(crate) fn parse<T: DeserializeOwned>(text: &str, supported: u64) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }

    let damaged = |cause| format!("it is damaged ({cause})");
    let Versioned { version } = serde_json::from_str(text).map_err(damaged)?;
    if version != supported {
        return Err(format!(
            "its format is version {version}, and this release reads version {supported}; upgrade generica or make it again"
        ));
    }
    serde_json::from_str(text).map_err(damaged)
}
