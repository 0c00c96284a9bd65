//! The share of a kind that has a property.
