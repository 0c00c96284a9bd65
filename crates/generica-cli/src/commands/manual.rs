//! `generica completions` and `generica man`, from the definitions that `--help` comes from.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap_complete::Shell;

use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "For bash, add this to ~/.bashrc: source <(generica completions bash)")]
pub struct CompletionArgs {
    /// The shell
    shell: Shell,
}

pub fn completions(args: &CompletionArgs, mut definition: clap::Command) -> Result<()> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut definition, "generica", &mut script);
    Ok(terminal::output().write_all(&script)?)
}

#[derive(clap::Args)]
#[command(after_help = "To install the pages: generica man -o ~/.local/share/man/man1")]
pub struct ManArgs {
    /// Write generica.1, generica-explain.1 and the rest into this folder
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn man(args: &ManArgs, definition: clap::Command) -> Result<()> {
    let command = definition.disable_help_subcommand(true);
    match &args.output {
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(command, folder))
            .with_context(|| format!("cannot write to {}", folder.display())),
        None => Ok(clap_mangen::Man::new(command).render(&mut terminal::output())?),
    }
}
