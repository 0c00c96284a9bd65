//! The `generica` command.

fn main() {}
