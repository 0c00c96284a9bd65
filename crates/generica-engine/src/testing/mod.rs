//! Models and instruments for the workspace's tests and benchmarks, behind the feature `testing`.

mod fake;
mod served;
mod server;
mod shared;
mod tiny;

pub use crate::cpu::peak::{multiply_adds, peak_multiply_adds};
pub use crate::ledger::{Expense, take_expenses};
pub use fake::FakeModel;
pub use served::{Engine, ServedModel};
pub use server::{Reply, Request, Server};
pub use shared::shared_data;
pub use tiny::{Architecture, Storage, TinyModel};
