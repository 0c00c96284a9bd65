//! Embedded English: sentences, tags, dependencies, inflection and WordNet.
//!
//! Everything is compiled in and unpacked on first use, so that reading a sentence needs no
//! download and no set-up, and the whole API can be plain functions. All offsets are in bytes.
//!
//! ```
//! use generica_english::{inflect, syntax, wordnet};
//!
//! let tokens = syntax::parse("Owls hunt mice.");
//! assert_eq!(tokens[1].dependency, syntax::Dependency::Root);
//! assert_eq!(inflect::plural("bird of prey"), "birds of prey");
//! let owl = wordnet::senses("owl", wordnet::Pos::Noun)[0];
//! assert!(owl.is_a(wordnet::Synset::from_id("bird.n.01").unwrap()));
//! ```

mod abbreviation;
mod asset;
mod closed;
pub mod inflect;
#[cfg(feature = "rebuild")]
pub mod rebuild;
pub mod segment;
pub mod spelling;
pub mod syntax;
pub mod wordnet;

pub use abbreviation::letter_ends_sentence;
pub use closed::is_function_word;
