//! Generica's web page and JSON API, on a [`Workbench`].
//!
//! One thread speaks HTTP. Rows whose answers it does not remember take turns on a few seats, which
//! `turns` gives out so that a sentence never waits for long work. Routes, options and fields all
//! come from the library's table of commands.
//!
//! `generica serve` starts it. This crate has no stable interface.

mod admission;
mod answer;
mod budget;
mod connections;
mod downloads;
mod failure;
mod guard;
mod job;
mod limits;
mod memory;
mod openapi;
mod page;
mod policy;
mod routes;
mod seat;
mod state;
mod turns;

use std::io;
use std::net::TcpListener;
use std::num::NonZeroU16;
use std::sync::Arc;
use std::time::Duration;

use generica::workbench::Workbench;

/// How long a client may take over a head, or go without sending its body or taking its reply.
const PATIENCE: Duration = Duration::from_secs(30);
/// These read bodies. Large ones may have only a few of them.
const MOST_THREADS_ASIDE: usize = 8;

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
    serve_with(listener, settings, PATIENCE)
}

fn serve_with(listener: TcpListener, settings: Settings, patience: Duration) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let Settings {
        bench,
        model,
        token,
        queue,
    } = settings;
    let server = state::Server::start(bench, model, admission::Admission::new(queue, patience))?;
    let router = routes::router(Arc::new(server), token);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(MOST_THREADS_ASIDE)
        .enable_all()
        .build()?;
    runtime.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        connections::serve(listener, router, patience).await;
        Ok(())
    })
}
