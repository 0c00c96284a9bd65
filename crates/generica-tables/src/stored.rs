//! Reads the JSON files that carry a `version`.

use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The clause for a file that does not parse.
pub fn damaged(cause: serde_json::Error) -> String {
    format!("it is damaged ({cause})")
}

/// The version alone, since a newer file may differ in everything else.
pub fn version(text: &str) -> Result<u64, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }

    let Versioned { version } = serde_json::from_str(text).map_err(damaged)?;
    Ok(version)
}

/// Parses `text`, or says in a clause why it cannot be used.
pub fn parse<T: DeserializeOwned>(text: &str, supported: u64) -> Result<T, String> {
    let version = version(text)?;
    if version != supported {
        return Err(format!(
            "its format is version {version}, and this release reads version {supported}; upgrade generica or make it again"
        ));
    }
    serde_json::from_str(text).map_err(damaged)
}
