//! The `generica` command. It only wires the library to arguments, files and the terminal.

mod commands;
mod common_flags;
mod exemplar_args;
mod model_args;
mod progress;
mod rows;
mod view;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::{CommandFactory, FromArgMatches, Parser};

/// A workbench for generics: sentences such as "Birds can fly" that generalise without saying how many
#[derive(Parser)]
#[command(
    name = "generica",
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
    let command = match parse(arguments) {
        Ok(cli) => cli.command,
        Err(help_or_error) => {
            let _ = help_or_error.print();
            return if help_or_error.use_stderr() { 2 } else { 0 };
        }
    };
    match command.run() {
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

fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Cli, clap::Error> {
    let command = Cli::command().mut_subcommands(common_flags::add_to);
    let matches = command.try_get_matches_from(arguments)?;
    common_flags::warn_of_idle(&matches);
    Cli::from_arg_matches(&matches)
}

/// Whether the reader of our output, such as `head`, has simply seen enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    use generica::records::WriteError::ClosedPipe;
    matches!(error.downcast_ref(), Some(ClosedPipe))
        || matches!(
            error.downcast_ref(),
            Some(generica::run::RunError::Write(ClosedPipe))
        )
        || error
            .downcast_ref()
            .is_some_and(|error: &std::io::Error| error.kind() == ErrorKind::BrokenPipe)
}
