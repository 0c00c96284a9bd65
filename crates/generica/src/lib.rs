//! A workbench for generics: their strength, instantiations and exceptions.

pub mod data;
pub mod decode;
pub mod generic;
pub mod records;
