//! The native half of the Python package. Rows, options and results cross as JSON.

mod errors;
mod rows;
mod shards;
mod study;
mod waiting;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use generica::workbench::schema::{self, Field};
use generica::workbench::{Command, Input, Options, Review, Workbench, spell_as_options};
use generica_tables::records::{Excerpt, LooseRow};
use pyo3::prelude::*;

use self::errors::Failure;
use self::waiting::wait_for;

/// The workbench that keeps the loaded models, and the process that they belong to.
static BENCH: Mutex<Option<(u32, Workbench)>> = Mutex::new(None);

fn take_bench(slot: &mut Option<(u32, Workbench)>) -> Option<Workbench> {
    let (process, bench) = slot.take()?;
    if process == std::process::id() {
        return Some(bench);
    }
    // A forked child has none of its parent's threads, so it can neither use nor stop them.
    std::mem::forget(bench);
    None
}

fn bench() -> Workbench {
    let mut slot = BENCH.lock().unwrap_or_else(PoisonError::into_inner);
    let bench = take_bench(&mut slot).unwrap_or_default();
    generica_cli::progress::shown(slot.insert((std::process::id(), bench)).1.clone())
}

/// The keyword arguments of the function `name`.
fn keywords(name: &str) -> Vec<Field> {
    match Command::named(name) {
        Ok(command) => [command.options_schema(), command.resources_schema()]
            .iter()
            .flat_map(schema::fields)
            .collect(),
        Err(_) => study::options(),
    }
}

fn parse(options: &str) -> PyResult<Options> {
    let refusal = |cause| Failure::from(generica::OptionError::general(cause)).into_exception(&[]);
    Ok(Options::new(
        serde_json::from_str(options).map_err(refusal)?,
    ))
}

#[pyfunction]
fn answer(
    py: Python<'_>,
    command: String,
    rows: Vec<String>,
    paths: Vec<PathBuf>,
    options: &str,
    flat: bool,
) -> PyResult<String> {
    let input = if paths.is_empty() {
        Input::Json(rows)
    } else {
        Input::Paths(paths)
    };
    reply(py, &command, input, options, flat)
}

/// As a flat `answer`, for some `rows` of the `file` that has these `columns`.
#[pyfunction]
fn answer_excerpt(
    py: Python<'_>,
    command: &str,
    file: String,
    columns: Vec<String>,
    rows: Vec<LooseRow>,
    options: &str,
) -> PyResult<String> {
    let input = Input::Excerpt(file, Excerpt { columns, rows });
    reply(py, command, input, options, true)
}

fn reply(
    py: Python<'_>,
    command: &str,
    input: Input,
    options: &str,
    flat: bool,
) -> PyResult<String> {
    let keywords = keywords(command);
    let raise = |failure: Failure| failure.into_exception(&keywords);
    let call = rows::prepare(bench(), command, parse(options)?).map_err(raise)?;
    let reply = wait_for(py, move |should_stop| {
        rows::answer(call, input, flat, should_stop)
    })?;
    Ok(reply
        .map_err(raise)?
        .into_json(|warning| spell_as_options(warning, &keywords)))
}

#[pyfunction]
#[pyo3(name = "study")]
fn run_study(
    py: Python<'_>,
    name: String,
    output: PathBuf,
    data: study::Table,
    predicates: study::Table,
    redraw: bool,
    options: &str,
) -> PyResult<Vec<String>> {
    let arguments = study::Arguments {
        name,
        output,
        data,
        predicates,
        redraw,
    };
    let options = parse(options)?;
    let warnings = wait_for(py, move |_| study::run(bench(), arguments, options))?;
    warnings.map_err(|failure| failure.into_exception(&study::options()))
}

#[pyfunction]
fn check(command: &str, options: &str) -> PyResult<()> {
    let call = rows::prepare(bench(), command, parse(options)?);
    call.map(drop)
        .map_err(|failure| failure.into_exception(&keywords(command)))
}

#[pyfunction]
fn read_source(py: Python<'_>, path: PathBuf) -> PyResult<(String, Vec<String>)> {
    let prose = wait_for(py, move |_| Review::read_source(Input::from(&*path)))?;
    prose.map_err(|error| Failure::from(error).into_exception(&keywords("review")))
}

#[pyfunction]
fn options(function: &str) -> String {
    serde_json::json!(keywords(function)).to_string()
}

#[pyfunction]
fn unload() {
    take_bench(&mut BENCH.lock().unwrap_or_else(PoisonError::into_inner));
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
    module.add_function(wrap_pyfunction!(answer_excerpt, module)?)?;
    module.add_function(wrap_pyfunction!(shards::models, module)?)?;
    module.add_class::<shards::JsonShard>()?;
    module.add_function(wrap_pyfunction!(run_study, module)?)?;
    module.add_function(wrap_pyfunction!(check, module)?)?;
    module.add_function(wrap_pyfunction!(read_source, module)?)?;
    module.add_function(wrap_pyfunction!(options, module)?)?;
    module.add_function(wrap_pyfunction!(unload, module)?)?;
    module.add_function(wrap_pyfunction!(command_line, module)?)
}
