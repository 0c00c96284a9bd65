//! Public data sets that are installed on request, and the folder that holds them.

mod conceptnet;
mod dump;
mod error;
mod index;
mod sets;
mod store;

pub use conceptnet::ConceptNet;
pub use conceptnet::{Link, LinkKind, WordClass};
pub use error::DataError;
pub use sets::DataSet;
pub use store::{DataStore, InstallEvent};
