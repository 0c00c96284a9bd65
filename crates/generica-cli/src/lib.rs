//! The `generica` command. It only wires the library to arguments, files, the terminal and HTTP.
//!
//! To use Generica from Rust, depend on the crate `generica`. This one has no stable interface.

#[doc(hidden)]
pub mod calls;
mod commands;
mod common_flags;
mod exemplar_args;
mod host;
mod model_args;
mod progress;
mod rows;
mod serve;
mod view;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::sync::{Mutex, MutexGuard, PoisonError};

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};

/// A workbench for generics: sentences such as "Birds can fly" that generalise without saying how many
#[derive(Parser)]
#[command(
    name = "generica",
    bin_name = "generica",
    version,
    max_term_width = 110,
    after_help = "Start with: generica explain \"Birds can fly\""
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// A mistake in how the command was called, as opposed to a failure of the run.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

/// Runs the command line `arguments`, the program's name first, and returns the exit status:
/// 0 if the run finished, 1 if it failed, and 2 for wrong usage.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let (cli, matches) = match parse(arguments) {
        Ok(parsed) => parsed,
        Err(help_or_error) => {
            let _ = help_or_error.print();
            return if help_or_error.use_stderr() { 2 } else { 0 };
        }
    };
    let given = matches.subcommand().map_or(&matches, |(_, given)| given);
    match cli.command.run(given) {
        Ok(()) => 0,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            progress::report_error(&format!("{error:#}"));
            let is_usage = error.is::<Usage>()
                || matches!(error.downcast_ref(), Some(generica::Error::Options(_)));
            if is_usage { 2 } else { 1 }
        }
    }
}

fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<(Cli, ArgMatches), clap::Error> {
    let command = Cli::command().mut_subcommands(common_flags::add_to);
    let matches = command.try_get_matches_from(arguments)?;
    common_flags::warn_of_idle(&matches);
    Ok((Cli::from_arg_matches(&matches)?, matches))
}

/// None of our locks guards a value that a panic could leave half changed.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the reader of our output, such as `head`, has simply seen enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    use generica_tables::records::WriteError::ClosedPipe;
    matches!(error.downcast_ref(), Some(ClosedPipe))
        || matches!(
            error.downcast_ref(),
            Some(generica_tables::run::RunError::Write(ClosedPipe))
        )
        || error
            .downcast_ref()
            .is_some_and(|error: &std::io::Error| error.kind() == ErrorKind::BrokenPipe)
}
