//! Makes the embedded assets. Only `cargo xtask` turns on the feature `rebuild`.

mod learner;
mod pack;
mod training;
mod updates;

pub use self::pack::pack;
pub use self::training::{Example, train_parser, train_tagger};
pub use crate::asset::Rows;
pub use crate::wordnet::data::{FILES, Index, WORDNET_VERSION, pos_of_file};
