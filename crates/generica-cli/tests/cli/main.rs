//! The real binary, on tiny models with random weights.

mod complete;
mod desk;
mod discriminators;
mod exemplars;
mod models;
mod rows;
