//! Language-model inference over packed tokens with shared prefixes.

pub mod hub;
