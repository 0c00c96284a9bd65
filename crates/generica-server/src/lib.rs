//! Generica's web page and JSON API, on a [`Workbench`].
//!
//! One thread speaks HTTP. It hands each request's rows to the lane for its command's cost, so that a
//! sentence's strength never waits behind another's exemplars. Routes, options and fields all come
//! from the library's table of commands.
//!
//! `generica serve` starts it. This crate has no stable interface.

mod admission;
mod answer;
mod downloads;
mod failure;
mod guard;
mod lane;
mod openapi;
mod page;
mod policy;
mod routes;
mod state;

use std::io;
use std::net::TcpListener;
use std::num::NonZeroU16;
use std::sync::Arc;

use generica::workbench::Workbench;

/// What a server is started with.
pub struct Settings {
    /// Its resources are the only ones that requests may use.
    pub bench: Workbench,
    /// The name of the model that scores.
    pub model: String,
    /// What every request must bear, if anything.
    pub token: Option<String>,
    /// The most requests under way or waiting.
    pub queue: NonZeroU16,
}

/// Answers requests until the process ends.
pub fn serve(listener: TcpListener, settings: Settings) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let Settings {
        bench,
        model,
        token,
        queue,
    } = settings;
    let router = routes::router(Arc::new(state::Server::start(bench, model, queue)?), token);
    // These threads read bodies. More of them than cores would only hold more in memory.
    let cores = std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(cores)
        .enable_all()
        .build()?;
    runtime
        .block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await })
}
