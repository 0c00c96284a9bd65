//! Public data sets that are installed on request, and the folder that holds them.

mod conceptnet;
mod dump;
mod error;
mod index;
mod store;

pub use conceptnet::{ConceptNet, Link, LinkKind, WordClass};
pub use error::DataError;
pub use store::{DataSet, DataStore, InstallEvent};
