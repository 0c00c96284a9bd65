//! Limits on the options that multiply work or memory, beyond those that the commands have anywhere.

use generica::OptionError;
use generica::decode::{DecodeOptions, Strategy};
use generica::mine::MineOptions;
use generica::workbench::{Command, Complete, Mine, Options, Request, schema};

/// For all options as JSON, which takes far more memory when it is parsed.
pub const LARGEST_OPTIONS: usize = 2 << 20;
/// The options that hold running text.
const TEXTS: [&str; 2] = ["context", "source"];
/// In bytes, for any other.
const LONGEST_OPTION: usize = 4000;
const LONGEST_LIST: usize = 64;
/// Every result of `mine` has its own copy.
const LONGEST_CONTEXT: usize = 10_000;
const LONGEST_LOOK_AHEAD: usize = 16;
/// For all the texts that are tried for one prompt. A model keeps each token's keys and values.
const MOST_NEW_TOKENS: usize = 16_384;
/// Every hypothesis proposes extensions, each with a copy of its text.
const LONGEST_COMPLETION: usize = 2048;

pub fn check(command: &Command, options: &Options) -> Result<(), OptionError> {
    for option in schema::fields(&command.options_schema()) {
        let name = &*option.name;
        let Some(value) = (options.remaining().get(name)).filter(|_| !TEXTS.contains(&name)) else {
            continue;
        };
        let text = value.to_string();
        if matches!(option.kind, schema::Kind::List(_)) {
            at_most(name, text.split(',').count(), LONGEST_LIST, " items")?;
        }
        at_most(name, text.len(), LONGEST_OPTION, " bytes")?;
    }
    match command.name {
        Complete::NAME => check_decoding(&options.clone().take()?),
        Mine::NAME => {
            let MineOptions { context_chars, .. } = options.clone().take()?;
            at_most("context_chars", context_chars, LONGEST_CONTEXT, "")
        }
        _ => Ok(()),
    }
}

fn check_decoding(options: &DecodeOptions) -> Result<(), OptionError> {
    at_most("look_ahead", options.look_ahead, LONGEST_LOOK_AHEAD, "")?;
    at_most("max_tokens", options.max_tokens, LONGEST_COMPLETION, "")?;
    let (name, texts) = match options.strategy {
        Strategy::Sample => ("results", options.results),
        _ => ("beam", options.beam),
    };
    let product = texts.saturating_mul(options.max_tokens);
    at_most(name, product, MOST_NEW_TOKENS, "").map_err(|_| {
        let problem =
            format!("times max_tokens may be at most {MOST_NEW_TOKENS} on a server, not {product}");
        OptionError::new(name, problem)
    })
}

fn at_most(option: &str, actual: usize, most: usize, unit: &str) -> Result<(), OptionError> {
    if actual <= most {
        return Ok(());
    }
    let verb = if unit.is_empty() { "be" } else { "have" };
    let problem = format!("may {verb} at most {most}{unit} on a server, not {actual}");
    Err(OptionError::new(option, problem))
}
