//! Lets every command that gives rows take the same flags for models, so that a script can pass them
//! to all. Those that change nothing are hidden, and give a warning.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args};
use generica::workbench::{Arithmetic, Command, Resources, Workbench};

use crate::progress;

/// The heading of a flag that changes nothing, which no help shows.
const IDLE: &str = "Idle";

/// The flags that choose models and how they run.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct BenchArgs {
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    arithmetic: Arithmetic,
}

impl BenchArgs {
    pub fn workbench(&self) -> Workbench {
        let bench = Workbench::default().using(self.resources.clone());
        progress::shown(bench.at(self.arithmetic.precision))
    }
}

/// The same, for a command that names its models itself.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct HardwareArgs {
    #[command(flatten)]
    pub hardware: generica::workbench::Hardware,
    #[command(flatten)]
    pub arithmetic: Arithmetic,
}

impl HardwareArgs {
    pub fn workbench(&self) -> Workbench {
        let mut resources = Resources::default();
        resources.hardware = self.hardware.clone();
        BenchArgs {
            resources,
            arithmetic: self.arithmetic,
        }
        .workbench()
    }
}

/// [`Command::COMMON_OPTIONS`], whose values are checked even where they change nothing.
#[derive(clap::Args)]
struct CommonOptions {
    #[arg(long)]
    recipe: Option<generica::Recipe>,
    #[arg(long)]
    seed: Option<u64>,
}

/// Gives a command of the library its summary and the common flags.
pub fn complete(flags: clap::Command) -> clap::Command {
    let Ok(command) = Command::named(flags.get_name()) else {
        return flags;
    };
    let idle = |flag: Arg| flag.help_heading(IDLE).hide(true);
    let has = |flags: &clap::Command, id: &str| flags.get_arguments().any(|it| it.get_id() == id);
    let common = CommonOptions::augment_args(clap::Command::new(""));
    let missing: Vec<_> = common
        .get_arguments()
        .filter(|flag| !has(&flags, flag.get_id().as_str()))
        .map(|flag| idle(flag.clone()))
        .collect();
    let shared = BenchArgs::augment_args(clap::Command::new(""));
    let is_idle = |id: &str| has(&shared, id) && !Resources::concerns(id, command.roles);
    (flags.about(command.summary()).long_about(None))
        .mut_args(|flag| {
            if is_idle(flag.get_id().as_str()) {
                idle(flag)
            } else {
                flag
            }
        })
        .args(missing)
}

pub fn warn_of_idle(definition: &clap::Command, matches: &ArgMatches) {
    let Some((name, given)) = matches.subcommand() else {
        return;
    };
    let flags = definition
        .find_subcommand(name)
        .into_iter()
        .flat_map(|it| it.get_arguments());
    for flag in flags.filter(|flag| flag.get_help_heading() == Some(IDLE)) {
        if given.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine) {
            let long = flag.get_long().unwrap_or_default();
            progress::report_warning(&format!("--{long} changes nothing in {name}"));
        }
    }
}
