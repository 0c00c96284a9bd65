//! Public data sets that are installed on request, and the folder that holds them.

mod conceptnet;
mod dump;
mod error;
mod index;
mod sets;
mod store;

pub use conceptnet::ConceptNet;
#[doc(hidden)]
pub use conceptnet::{Link, LinkKind, WordClass};
pub use error::DataError;
#[doc(hidden)]
pub use sets::DataSet;
#[doc(hidden)]
pub use store::{DataStore, InstallEvent};
