//! Rebuilds embedded assets and runs benchmarks.

fn main() {}
