//! A workbench for generics: their strength, instantiations and exceptions.
