//! The commands. One that only answers rows needs no module here.

mod data;
mod documents;
mod export;
mod judge;
mod labels;
mod manual;
mod mine;
mod models;
mod review;
mod serve;
mod study;
mod train;

use anyhow::Result;
use generica::workbench::{Assess, Complete, Exemplify, Explain, Parse, Quantify};

use crate::rows::SentenceArgs;

// Those with no comment take their summary from the library.
#[derive(clap::Subcommand)]
pub enum Command {
    Explain(SentenceArgs<Explain>),
    Quantify(SentenceArgs<Quantify>),
    Exemplars(SentenceArgs<Exemplify>),
    Prevalence(SentenceArgs<Assess>),
    Mine(mine::Args),
    Review(review::Args),
    /// Turn results into Turtle, ConceptNet's assertions or a table of triples
    Export(export::Args),
    /// Serve a web page and a JSON API
    Serve(serve::Args),
    /// Run an experiment, and write its report, figures and rows
    Study(study::Args),
    Parse(SentenceArgs<Parse>),
    #[command(mut_arg("sentences", |arg| arg.value_name("PROMPT").help(
        "Prompts to continue; or give --input, with columns prompt, require and ban"
    )))]
    Complete(SentenceArgs<Complete>),
    Judge(judge::Args),
    /// Write rating sheets, and combine what raters answered
    Labels(labels::Args),
    /// Fit a discriminator or a probe to your own labels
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
    /// `definition` gives the whole command line, for its manual.
    pub fn run(self, definition: fn() -> clap::Command) -> Result<()> {
        match self {
            Self::Explain(args) => args.run(),
            Self::Exemplars(args) => args.run(),
            Self::Quantify(args) => args.run(),
            Self::Prevalence(args) => args.run(),
            Self::Parse(args) => args.run(),
            Self::Complete(args) => args.run(),
            Self::Judge(args) => judge::run(&args),
            Self::Mine(args) => mine::run(&args),
            Self::Review(args) => review::run(&args),
            Self::Export(args) => export::run(&args),
            Self::Train(args) => train::run(&args),
            Self::Study(args) => study::run(&args),
            Self::Labels(args) => labels::run(&args),
            Self::Models(args) => models::run(&args),
            Self::Data(args) => data::run(&args),
            Self::Serve(args) => serve::run(&args),
            Self::Completions(args) => manual::completions(&args, definition()),
            Self::Man(args) => manual::man(&args, definition()),
        }
    }
}
