//! Words the faults of a Parquet file.

use parquet::errors::ParquetError;

use crate::records::limits::{EXCERPT_CHARACTERS, MAX_BLOCK_BYTES, excerpt};

const OVER_LIMIT: &str = "is larger than the limit of";

pub(super) fn damaged(cause: &str) -> ParquetError {
    ParquetError::General(cause.to_owned())
}

pub(super) fn over_limit(what: &str) -> std::io::Error {
    let limit = MAX_BLOCK_BYTES >> 20;
    std::io::Error::other(format!(
        "{what} {OVER_LIMIT} {limit} MiB when unpacked; write the file again with smaller row groups"
    ))
}

/// Each layer of the crates puts the name of its error in front, as in "Arrow: Parquet error: …".
pub(super) fn describe(error: ParquetError) -> String {
    let message = error.to_string();
    let is_label = |part: &&str| ["Arrow", "External"].contains(part) || part.ends_with(" error");
    let parts: Vec<_> = message.split(": ").skip_while(is_label).collect();
    let cause = excerpt(&parts.join(": "), EXCERPT_CHARACTERS);
    if cause.contains(OVER_LIMIT) {
        cause
    } else if let Some(feature) = cause.strip_prefix("NYI: ") {
        format!("it uses a feature of Parquet that cannot be read ({feature})")
    } else {
        format!("the Parquet data is damaged or cut short ({cause})")
    }
}
