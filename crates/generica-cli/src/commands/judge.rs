//! `generica judge`, whose arguments are a generic and then its exemplars.

use anyhow::{Result, bail};
use generica::judge::Task;
use generica::workbench::{Input, Rate};
use serde_json::json;

use crate::failure::usage;
use crate::rows::SentenceArgs;

#[derive(clap::Args)]
#[command(
    after_help = "As arguments, give a generic and then its exemplars; for viability, exemplars alone:\n  \
        generica judge --as exception \"Birds can fly\" \"Ostriches cannot fly\"\n\
        A file has the columns generic and exemplar."
)]
pub struct Args {
    #[command(flatten)]
    sentences: SentenceArgs<Rate>,
}

pub fn run(Args { sentences: args }: &Args) -> Result<()> {
    match &args.sentences[..] {
        _ if args.request.task == Task::Viability => args.run(),
        [] => args.run(),
        [_] => bail!(usage(
            "give the generic and then the exemplar, each in quotes"
        )),
        [generic, exemplars @ ..] => {
            let column = args
                .reading
                .text_column
                .as_deref()
                .unwrap_or(Rate::EXEMPLAR_COLUMN);
            let row = |exemplar| json!({ &args.request.generic_column: generic, column: exemplar });
            args.run_on(Input::Json(
                exemplars.iter().map(|it| row(it).to_string()).collect(),
            ))
        }
    }
}
