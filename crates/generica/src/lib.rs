//! A workbench for generics: their strength, instantiations and exceptions.

pub mod data;
pub mod generic;
pub mod records;
