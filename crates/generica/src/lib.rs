//! A workbench for generics: their strength, instantiations and exceptions.
//!
//! Each method takes a batch of [`Sentence`]s and gives one [`Outcome`] for each, so that a bad row
//! never costs the others. The library never prints; progress goes to callbacks.
//!
//! ```
//! let parts = generica::parse(&"Most birds can fly.".into()).answer.unwrap();
//! assert_eq!((&*parts.quantifier, &*parts.property), ("most", "fly"));
//! ```

pub mod data;
pub mod decode;
mod error;
pub mod exemplars;
mod explain;
pub mod generic;
mod identity;
pub mod judge;
pub mod labels;
pub mod mine;
pub mod models;
mod outcome;
mod parts;
pub mod prevalence;
pub mod quantify;
mod recipe;
pub mod records;
pub mod run;
mod stored;
pub mod study;
pub mod train;

pub use error::{Error, Result};
pub use explain::Explanation;
pub use outcome::{Outcome, Sentence, Status};
pub use parts::{Parts, parse};
pub use recipe::Recipe;
