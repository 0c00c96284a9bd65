//! A workbench for generics: their strength, instantiations and exceptions.
//!
//! A [`Workbench`](workbench::Workbench) runs any command, and fetches the models that it needs:
//!
//! ```no_run
//! use generica::workbench::{Explain, Workbench};
//!
//! let rows = Workbench::default().run(&Explain::default(), "Birds can fly")?;
//! println!("{:?}", rows[0].answer);
//! # Ok::<(), generica::Error>(())
//! ```
//!
//! Below it, each method takes a batch of [`Sentence`]s and gives one [`Outcome`] for each, so that a
//! bad row never costs the others. The library never prints; progress goes to callbacks.
//!
//! ```
//! let parts = generica::parse(&"Most birds can fly.".into()).answer.unwrap();
//! assert_eq!((&*parts.quantifier, &*parts.property), ("most", "fly"));
//! ```
//!
//! [`Models`](models::Models) downloads and loads each model once, and a method borrows it:
//!
//! ```
//! use generica::Recipe;
//! use generica::models::{Models, Precision, Role};
//! use generica::quantify::{Quantifier, QuantifyOptions};
//!
//! let small = Role::Score.default_model(true);
//! let model = Models::new(None)?.language_model(small, &mut |_download| {})?;
//! let mut options = QuantifyOptions::default();
//! options.quantifiers = vec!["all".into(), "few".into()];
//! let quantifier = Quantifier::new(model, &options, Recipe::Default, Precision::Exact)?;
//!
//! let outcomes = quantifier.quantify(&["Triangles have three sides.".into(), "Hello!".into()])?;
//! assert_eq!(outcomes[0].answer.as_ref().unwrap().winner, "all");
//! assert_eq!(outcomes[1].status, generica::Status::Skipped);
//! # Ok::<(), generica::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Find a generic's strength | [`quantify::Quantifier`] |
//! | Say whether it holds, and of how many | [`prevalence::Estimator`] |
//! | Find its exceptions and instantiations | [`exemplars::Exemplifier`] |
//! | Rate exemplars | [`judge::Referee`], or [`judge::Judge`] for the paper's discriminators alone |
//! | Decode under constraints | [`decode::complete`] |
//! | Find generics in documents | [`mine::Miner`] |
//! | Say which of them go too far | [`workbench::Review`] |
//! | Write results for a knowledge base | [`export::export`] |
//! | Run an experiment | [`study::run`] |
//! | Read rows from a file | [`records::Reader`] |
//!
//! # Stability
//!
//! What these pages show keeps working in later versions. The other `generica-` crates serve the
//! front ends and may change, and so may the types of theirs that this one does not re-export.
//! [`LanguageModel`](models::LanguageModel)
//! and [`Encoder`](models::Encoder) are handles to pass along: they are not for implementing.

mod choices;
pub mod data;
pub mod decode;
mod error;
pub mod exemplars;
mod explain;
pub mod export;
pub mod generic;
mod home;
mod identity;
pub mod judge;
mod knowledge;
pub mod labels;
pub mod mine;
pub mod models;
mod option_error;
mod outcome;
mod parts;
pub mod prevalence;
mod prompter;
mod prose;
pub mod quantify;
mod recipe;
pub mod records;
pub mod review;
mod schemas;
mod stats;
pub mod study;
pub mod train;
pub mod workbench;

pub use error::{Error, Fault, Result};
pub use explain::Explanation;
pub use option_error::OptionError;
pub use outcome::{Outcome, Sentence, Status};
pub use parts::{Parts, parse};
pub use recipe::Recipe;
