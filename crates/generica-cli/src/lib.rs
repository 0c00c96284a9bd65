//! The `generica` command. It only wires the library's workbench to arguments, files and the terminal.
//!
//! To use Generica from Rust, depend on the crate `generica`. This one has no stable interface.

mod commands;
mod common_flags;
mod failure;
pub mod progress;
mod rows;
mod terminal;
mod view;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser};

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

/// Runs the command line `arguments`, the program's name first, and returns the exit status:
/// 0 if the run finished, 1 if it failed, and 2 for wrong usage.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match parse(arguments) {
        Ok(cli) => {
            (cli.command.run(definition)).map_or_else(|error| failure::report(&error), |()| 0)
        }
        Err(help_or_error) => {
            let _ = help_or_error.print();
            if help_or_error.use_stderr() {
                failure::USAGE
            } else {
                0
            }
        }
    }
}

fn definition() -> clap::Command {
    Cli::command().mut_subcommands(common_flags::complete)
}

fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Cli, clap::Error> {
    let mut definition = definition();
    let matches = definition.try_get_matches_from_mut(arguments)?;
    common_flags::warn_of_idle(&definition, &matches);
    Cli::from_arg_matches(&matches)
}
