//! Language-model inference over packed tokens with shared prefixes.
//!
//! The work that this engine is for is many short sequences that begin alike: variants behind one
//! context, candidates behind one prompt, beams behind one history. So there is one forward pass,
//! over a tree of tokens with no padding, and the output head runs only where a [`Query`] asks.
//! Algorithms see a model through [`LanguageModel`] or [`Encoder`], and can be tested on fakes.
//!
//! Imports point down this list:
//!
//! | Modules | Job |
//! |---|---|
//! | `causal`, `session`, `encoder`, `tuner`, [`remote`], [`chat`] | Models that answer questions, or learn |
//! | `runtime`, `inference` | The choice of a back end, and its threads |
//! | `arch` | Each architecture, written once against `backend` |
//! | `cpu`, `candle` | The arithmetic |
//! | `format`, `gguf`, `tokenizer`, `config`, `checkpoint` | Reading a model's files |
//! | `disk_cache` | Keeping what was computed from them |
//! | [`hub`] | Finding and downloading them |
//!
//! This crate serves the crate `generica`, and has no stable interface of its own.

mod arch;
mod backend;
#[cfg(feature = "train")]
mod candle;
mod causal;
pub mod chat;
mod checkpoint;
mod config;
mod cpu;
mod disk_cache;
mod encoder;
mod error;
mod format;
mod gguf;
pub mod hub;
mod inference;
mod interrupt;
#[cfg(feature = "testing")]
mod ledger;
mod memory;
mod model;
#[cfg(test)]
mod naive;
pub mod remote;
mod runtime;
mod session;
#[cfg(feature = "testing")]
pub mod testing;
mod tokenizer;
mod tree;
#[cfg(feature = "train")]
mod tuner;

pub use causal::CausalModel;
pub use disk_cache::DiskCache;
pub use encoder::{Encoded, Encoder, Reading, RobertaEncoder, TokenStates};
pub use error::{EngineError, Result};
pub use interrupt::interruptible;
pub use model::{
    Continuation, Encoding, LanguageModel, ModelInfo, Precision, Prediction, Query, Session, Token,
    Tokenizer,
};
pub use runtime::{Device, Runtime, use_own_threads};
#[cfg(feature = "train")]
pub use tuner::FineTuner;
