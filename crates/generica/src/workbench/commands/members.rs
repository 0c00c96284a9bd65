//! The option `members`, of `prevalence` and `explain`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::knowledge::MOST_MEMBERS;
use crate::workbench::Cost;
use crate::{OptionError, Sentence};

/// Which members of a generic's kind to ask about.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[serde(default)]
#[non_exhaustive]
pub struct MemberOptions {
    /// Say whether it holds of each of these, such as penguins,owls, for rows that give none; "known" stands for the kind's familiar subtypes
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "LIST", value_delimiter = ',')
    )]
    pub members: Vec<String>,
}

impl MemberOptions {
    pub(super) fn check(&self) -> Result<(), OptionError> {
        if self.members.len() > MOST_MEMBERS {
            let cause = format!("takes at most {MOST_MEMBERS} names");
            return Err(OptionError::new("members", cause));
        }
        Ok(())
    }

    pub(super) fn cost(&self, without: Cost) -> Cost {
        if self.members.is_empty() {
            without
        } else {
            Cost::Slow
        }
    }

    /// `sentence` with these members, unless it has its own.
    pub(super) fn add_to(&self, mut sentence: Sentence) -> Sentence {
        if sentence.members.is_empty() {
            let names = self.members.iter().map(|name| name.trim());
            sentence.members = names
                .filter(|name| !name.is_empty())
                .map(String::from)
                .collect();
        }
        sentence
    }
}
