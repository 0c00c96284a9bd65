//! Parsing and rephrasing generics, through the public API.

mod bare;
mod corpora;
mod frame;
mod parse;

use generica::generic::Generic;

fn parsed(text: &str) -> Generic {
    Generic::parse(text).unwrap_or_else(|reason| panic!("{text:?}: {reason}"))
}
