//! Finds generic and quantified sentences in running text.
