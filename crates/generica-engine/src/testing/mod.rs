//! Models for the workspace's tests. Not part of the stable interface.

#![allow(missing_docs)]

mod fake;
mod shared;
mod tiny;

pub use fake::FakeModel;
pub use shared::shared_data;
pub use tiny::{Architecture, Storage, TinyModel};
