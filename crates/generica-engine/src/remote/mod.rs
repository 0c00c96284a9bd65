//! Models on a server that speaks OpenAI's protocol.
//!
//! Any such server can generate, but few can score a text that they are given, and the others do
//! not say so: they answer with the scores of some other tokens. So a server is tried on a known
//! text before it is used, and every reply is checked against what was sent.

mod address;
mod catalogue;
mod chat;
mod endpoint;
mod generate;
mod score;

pub use self::chat::ServedRespondent;
pub use self::endpoint::{Endpoint, EndpointOptions};
pub use self::generate::{Generator, Line, Sampling};
pub use self::score::RemoteModel;

/// Some servers take a signed 32-bit seed, and read -1 as none.
fn seed(seed: u32) -> serde_json::Value {
    (seed & i32::MAX as u32).into()
}
