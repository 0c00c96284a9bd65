//! The native half of the Python package. Rows, options and results cross as JSON.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use generica::models::interruptible;
use generica_cli::calls::{self, Fault, Host, Shape, Source};
use pyo3::prelude::*;
use serde_json::{Map, Value};

pyo3::import_exception!(generica._errors, GenericaError);
pyo3::import_exception!(generica._errors, OptionError);
pyo3::import_exception!(generica._errors, InputError);
pyo3::import_exception!(generica._errors, ModelError);
pyo3::import_exception!(generica._errors, OutputError);

/// How often Python gets to handle signals.
const SIGNAL_PAUSE: Duration = Duration::from_millis(50);
/// How long interrupted work is given to let go of its files.
const GRACE: Duration = Duration::from_millis(500);
/// That of a main thread, where the command line does the same work.
const STACK_BYTES: usize = 8 << 20;

/// The loaded models, and the process that they belong to.
static HOST: Mutex<Option<(u32, Arc<Host>)>> = Mutex::new(None);

fn take_host(slot: &mut Option<(u32, Arc<Host>)>) -> Option<Arc<Host>> {
    let (process, host) = slot.take()?;
    if process == std::process::id() {
        return Some(host);
    }
    // A forked child has none of its parent's threads, so it can neither use nor stop them.
    std::mem::forget(host);
    None
}

fn host() -> Arc<Host> {
    let mut slot = HOST.lock().unwrap_or_else(PoisonError::into_inner);
    let host = take_host(&mut slot).unwrap_or_default();
    slot.insert((std::process::id(), host)).1.clone()
}

/// Runs `work` on a thread of its own and waits without the GIL, since only a thread that comes
/// back to Python can be interrupted.
fn run<T: Send + 'static>(
    py: Python<'_>,
    method: &str,
    options: &str,
    work: impl FnOnce(&Host, &Map<String, Value>, &dyn Fn() -> bool) -> anyhow::Result<T>
    + Send
    + 'static,
) -> PyResult<T> {
    let options = parse(options)?;
    let (host, is_stopped) = (host(), Arc::new(AtomicBool::new(false)));
    let should_stop = {
        let is_stopped = is_stopped.clone();
        move || is_stopped.load(Relaxed)
    };
    let (sender, receiver) = channel();
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || {
            let result = interruptible(should_stop.clone(), || work(&host, &options, &should_stop));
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
            Ok(result) => return result.map_err(|error| exception(method, &error)),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(GenericaError::new_err(
                    "the work failed through a bug; standard error has the details",
                ));
            }
            Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| {
                is_stopped.store(true, Relaxed);
                let _ = wait(GRACE);
            })?,
        }
    }
}

fn parse(options: &str) -> PyResult<Map<String, Value>> {
    serde_json::from_str(options).map_err(|cause| OptionError::new_err(cause.to_string()))
}

fn exception(method: &str, error: &anyhow::Error) -> PyErr {
    let message = calls::spell_for_python(method, &format!("{error:#}"));
    match Fault::of(error) {
        Fault::Options => OptionError::new_err(message),
        Fault::Input => InputError::new_err(message),
        Fault::Model => ModelError::new_err(message),
        Fault::Output => OutputError::new_err(message),
    }
}

#[pyfunction]
fn answer(
    py: Python<'_>,
    method: &str,
    rows: Vec<String>,
    paths: Vec<PathBuf>,
    options: &str,
    flat: bool,
) -> PyResult<String> {
    let source = if paths.is_empty() {
        Source::Rows(rows)
    } else {
        Source::Paths(paths)
    };
    let (name, shape) = (
        method.to_owned(),
        if flat { Shape::Flat } else { Shape::Nested },
    );
    run(py, method, options, move |host, options, should_stop| {
        let reply = calls::answer(host, &name, source, options, shape, should_stop)?;
        Ok(serde_json::to_string(&reply)?)
    })
}

#[pyfunction]
fn study(
    py: Python<'_>,
    name: String,
    data: Option<Vec<String>>,
    predicates: Option<Vec<String>>,
    options: &str,
) -> PyResult<Vec<String>> {
    run(py, "study", options, move |host, options, _| {
        calls::study(host, &name, data, predicates, options)
    })
}

#[pyfunction]
fn check(method: &str, options: &str) -> PyResult<()> {
    calls::check(method, &parse(options)?).map_err(|error| exception(method, &error))
}

#[pyfunction]
fn option_names(method: &str) -> PyResult<Vec<String>> {
    calls::option_names(method).map_err(|error| exception(method, &error))
}

#[pyfunction]
fn unload() {
    take_host(&mut HOST.lock().unwrap_or_else(PoisonError::into_inner));
}

#[pyfunction]
fn command_line(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    let status = py.detach(|| generica_cli::run(arguments));
    // Python does not flush Rust's buffer when it exits.
    let _ = std::io::Write::flush(&mut std::io::stdout());
    status
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(answer, module)?)?;
    module.add_function(wrap_pyfunction!(study, module)?)?;
    module.add_function(wrap_pyfunction!(check, module)?)?;
    module.add_function(wrap_pyfunction!(option_names, module)?)?;
    module.add_function(wrap_pyfunction!(unload, module)?)?;
    module.add_function(wrap_pyfunction!(command_line, module)?)
}
