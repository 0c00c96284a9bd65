//! Runs work so that Python can interrupt it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use generica::models::interruptible;
use pyo3::prelude::*;

use crate::errors;

/// How often Python gets to handle signals.
const SIGNAL_PAUSE: Duration = Duration::from_millis(50);
/// How long interrupted work is given to let go of its files.
const GRACE: Duration = Duration::from_millis(500);
/// That of a main thread, where the command line does the same work.
const STACK_BYTES: usize = 8 << 20;

/// Runs `work` on a thread of its own and waits without the GIL, since only a thread that comes
/// back to Python can be interrupted. `work` is given the question whether it should stop.
pub fn wait_for<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&dyn Fn() -> bool) -> T + Send + 'static,
) -> PyResult<T> {
    let is_stopped = Arc::new(AtomicBool::new(false));
    let should_stop = {
        let is_stopped = is_stopped.clone();
        move || is_stopped.load(Relaxed)
    };
    let (sender, receiver) = channel();
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || {
            let result = interruptible(should_stop.clone(), || work(&should_stop));
            let _ = sender.send(result);
        })?;
    let receiver = Mutex::new(receiver);
    let wait = |time| {
        py.detach(|| {
            receiver
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .recv_timeout(time)
        })
    };
    loop {
        match wait(SIGNAL_PAUSE) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Disconnected) => return Err(errors::crash()),
            Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| {
                is_stopped.store(true, Relaxed);
                let _ = wait(GRACE);
            })?,
        }
    }
}
