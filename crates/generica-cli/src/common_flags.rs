//! Lets every sentence command take the common flags, so that a script can pass the same to all.
//!
//! A command declares those that it acts on. The rest are added here, hidden, and give a warning.

use std::num::NonZeroUsize;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use generica::Recipe;
use generica::models::{Device, Precision};

use crate::progress;

/// Starts the id of a flag that was added here.
const IDLE: &str = "idle ";

fn common_flags() -> [Arg; 8] {
    let flag = |id: &'static str| Arg::new(id).long(&id[IDLE.len()..]).hide(true);
    [
        flag("idle model").short('m'),
        flag("idle small").action(ArgAction::SetTrue),
        flag("idle threads").value_parser(value_parser!(NonZeroUsize)),
        flag("idle device").value_parser(value_parser!(Device)),
        flag("idle precision").value_parser(value_parser!(Precision)),
        flag("idle endpoint"),
        flag("idle recipe").value_parser(value_parser!(Recipe)),
        flag("idle seed").value_parser(value_parser!(u64)),
    ]
}

/// Whether every sentence command takes the flag `name`.
pub fn has(name: &str) -> bool {
    common_flags()
        .iter()
        .any(|flag| flag.get_long() == Some(name))
}

pub fn add_to(command: Command) -> Command {
    let has = |name: &str| {
        command
            .get_arguments()
            .any(|flag| flag.get_long() == Some(name))
    };
    let writes_rows = has("format") && has("resume");
    let is_missing = |flag: &Arg| writes_rows && !flag.get_long().is_some_and(has);
    let missing = Vec::from_iter(common_flags().into_iter().filter(is_missing));
    command.args(missing)
}

pub fn warn_of_idle(matches: &ArgMatches) {
    let Some((command, matches)) = matches.subcommand() else {
        return;
    };
    for id in matches.ids().map(clap::Id::as_str) {
        let is_given = matches.value_source(id) == Some(clap::parser::ValueSource::CommandLine);
        if let (Some(flag), true) = (id.strip_prefix(IDLE), is_given) {
            progress::report_warning(&format!("--{flag} changes nothing in {command}"));
        }
    }
}
