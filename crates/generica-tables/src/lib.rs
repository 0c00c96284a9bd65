//! Generica's files: rows in, results out, and runs that survive being killed.
//!
//! Every format becomes a stream of [`Record`](records::Record)s, and a fault in one row travels with
//! that row, so that the output has a row for every row of the input. It knows nothing of models.
//!
//! [`records`] reads and writes rows, and [`run`] builds on it. This crate has no stable interface.

pub mod records;
pub mod run;
pub mod stored;
