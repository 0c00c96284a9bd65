//! Runs commands on rows.

mod batches;
mod pace;

pub use self::batches::Batches;
pub use self::pace::Pace;
