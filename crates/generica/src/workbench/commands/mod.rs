//! The commands that give rows, a module each.

mod complete;
mod exemplars;
mod explain;
mod judge;
mod members;
mod mine;
mod parse;
mod prevalence;
mod quantify;
mod review;

pub use self::complete::{Complete, Completions};
pub use self::exemplars::Exemplify;
pub use self::explain::Explain;
pub use self::judge::{Judgement, Rate};
pub use self::members::MemberOptions;
pub use self::mine::{Found, Mine, MiningClassifier};
pub use self::parse::Parse;
pub use self::prevalence::Assess;
pub use self::quantify::{Quantify, Scoring};
pub use self::review::Review;
use super::call::Command;
use crate::OptionError;

/// Every command that gives rows.
pub static COMMANDS: &[Command] = &[
    Command::of::<Explain>(),
    Command::of::<Quantify>(),
    Command::of::<Exemplify>(),
    Command::of::<Assess>(),
    Command::of::<Parse>(),
    Command::of::<Rate>(),
    Command::of::<Complete>(),
    Command::of::<Mine>(),
    Command::of::<Review>(),
];

impl Command {
    /// The one of [`COMMANDS`] that is called `name`.
    pub fn named(name: &str) -> Result<&'static Self, OptionError> {
        COMMANDS.iter().find(|it| it.name == name).ok_or_else(|| {
            let names: Vec<_> = COMMANDS.iter().map(|it| it.name).collect();
            OptionError::general(format!(
                "there is no command {name:?}; the commands are {}",
                names.join(", ")
            ))
        })
    }
}
