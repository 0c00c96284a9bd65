//! The commands, a module each.

pub mod complete;
mod data;
pub mod exemplars;
pub mod explain;
pub mod judge;
mod labels;
mod manual;
pub mod mine;
mod models;
pub mod parse;
pub mod prevalence;
pub mod quantify;
pub mod study;
mod train;

use anyhow::Result;

use crate::rows::SentenceArgs;
use crate::serve;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show how strong a generic is, when it fails and when it holds
    Explain(SentenceArgs<explain::Flags>),
    /// Find the quantifier that a language model finds most natural for a generic
    Quantify(SentenceArgs<quantify::Flags>),
    /// Find a generic's exceptions and instantiations
    Exemplars(SentenceArgs<exemplars::Flags>),
    /// Estimate the share of a kind that has a property
    Prevalence(SentenceArgs<prevalence::Flags>),
    /// Find generic and quantified sentences in documents; needs no download
    Mine(mine::Args),
    /// Serve a web page and a JSON API
    Serve(serve::Args),
    /// Run an experiment, and write its report, figures and rows
    Study(study::Args),
    /// Split a generic into quantifier, concept, relation and property; needs no download
    Parse(SentenceArgs<parse::Flags>),
    /// Continue a prompt with text that has some words and avoids others
    #[command(mut_arg("sentences", |arg| arg.value_name("PROMPT").help(
        "Prompts to continue; or give --input, with columns prompt, require and ban"
    )))]
    Complete(SentenceArgs<complete::Flags>),
    /// Rate exemplars as exceptions, as instantiations, or for viability
    Judge(judge::Args),
    /// Write rating sheets, and combine what raters answered
    Labels(labels::Args),
    /// Fit a discriminator or a prevalence probe to your own labels
    Train(train::Args),
    /// List, download and remove models
    Models(models::Args),
    /// List, download and remove public data sets
    Data(data::Args),
    /// Print a script that completes commands and flags in a shell
    Completions(manual::CompletionArgs),
    /// Print the man page, or write one for each command
    Man(manual::ManArgs),
}

impl Command {
    /// `given` is the command's own part of the command line.
    pub fn run(self, given: &clap::ArgMatches) -> Result<()> {
        match self {
            Self::Explain(args) => args.run(),
            Self::Exemplars(args) => args.run(),
            Self::Quantify(args) => args.run(),
            Self::Parse(args) => args.run(),
            Self::Complete(args) => args.run(),
            Self::Judge(args) => judge::run(&args),
            Self::Train(args) => train::run(&args),
            Self::Mine(args) => mine::run(&args),
            Self::Study(args) => study::run(&args),
            Self::Labels(args) => labels::run(&args),
            Self::Prevalence(args) => args.run(),
            Self::Models(args) => models::run(&args),
            Self::Data(args) => data::run(&args),
            Self::Serve(args) => serve::run(&args, given),
            Self::Completions(args) => manual::completions(&args),
            Self::Man(args) => manual::man(&args),
        }
    }
}
