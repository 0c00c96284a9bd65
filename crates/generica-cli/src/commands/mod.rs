//! The commands, a module each.

mod complete;
mod data;
mod exemplars;
mod explain;
pub mod judge;
mod labels;
mod mine;
mod models;
mod parse;
mod prevalence;
mod quantify;
mod study;
mod train;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show how strong a generic is, when it fails and when it holds
    Explain(explain::Args),
    /// Find the quantifier that a language model finds most natural for a generic
    Quantify(quantify::Args),
    /// Find a generic's exceptions and instantiations
    Exemplars(exemplars::Args),
    /// Estimate the share of a kind that has a property
    Prevalence(prevalence::Args),
    /// Find generic and quantified sentences in documents; needs no download
    Mine(mine::Args),
    /// Run an experiment, and write its report, figures and rows
    Study(study::Args),
    /// Split a generic into quantifier, concept, relation and property; needs no download
    Parse(parse::Args),
    /// Continue a prompt with text that has some words and avoids others
    Complete(complete::Args),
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
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Explain(args) => explain::run(&args),
            Self::Exemplars(args) => exemplars::run(&args),
            Self::Quantify(args) => quantify::run(&args),
            Self::Parse(args) => parse::run(&args),
            Self::Complete(args) => complete::run(&args),
            Self::Judge(args) => judge::run(&args),
            Self::Train(args) => train::run(&args),
            Self::Mine(args) => mine::run(&args),
            Self::Study(args) => study::run(&args),
            Self::Labels(args) => labels::run(&args),
            Self::Prevalence(args) => prevalence::run(&args),
            Self::Models(args) => models::run(&args),
            Self::Data(args) => data::run(&args),
        }
    }
}
