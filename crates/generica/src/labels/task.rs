//! What raters can be asked, and what they are told.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::scale::Scale;

/// What raters are asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RatingTask {
    /// Whether an exemplar contradicts "ALL K r P" or "K r ONLY P"
    Exception,
    /// Whether an exemplar is a case of its generic
    Instantiation,
    /// Whether an exemplar is true and specific enough
    Viability,
    /// A generic's category, first pass: characterizing or not
    #[serde(rename = "category-1")]
    #[cfg_attr(feature = "clap", value(name = "category-1", alias = "category"))]
    Category1,
    /// Second pass, on the labels of the first: quasi-definitional or principled
    #[serde(rename = "category-2")]
    #[cfg_attr(feature = "clap", value(name = "category-2"))]
    Category2,
    /// Which of ConGen's quantifiers fits a sentence: gen, all, most or some
    Quantifier,
    /// How many of the kind have the property: all, most, some, few or none
    Prevalence,
}

const HOW_TO_ANSWER: &str = "\
Open your sheet in a spreadsheet program, and widen the columns until you can read the sentences.
Type one answer into the column \"answer\" of each row. Leave it empty to pass over a row, and put
any remark under \"comment\". You may sort whole rows, but leave the other columns as they are.
Work alone. When you are done, save the sheet as CSV or xlsx under the same name, and send it back.
";

impl RatingTask {
    pub(super) fn rates_exemplars(self) -> bool {
        matches!(
            self,
            Self::Exception | Self::Instantiation | Self::Viability
        )
    }

    pub(super) fn scale(self) -> Scale {
        match self {
            Self::Exception | Self::Instantiation | Self::Viability => Scale::yes_or_no(),
            Self::Category1 | Self::Category2 => Scale::yes_no_or_unclear(),
            Self::Quantifier => Scale::quantifiers(),
            Self::Prevalence => Scale::shares(),
        }
    }

    /// The question that stands in each row of a sheet.
    pub(super) fn question(self) -> &'static str {
        match self {
            Self::Exception => "Does the sentence contradict the statement? (yes, no)",
            Self::Instantiation => "Is the sentence a case of the statement? (yes, no)",
            Self::Viability => "Is the sentence true? (yes, no, vague, unclear)",
            Self::Category1 => {
                "Is the property fundamental to the kind, or strongly associated with it? (yes, no, unclear)"
            }
            Self::Category2 => "Does the property define the kind? (yes, no, unclear)",
            Self::Quantifier => "Which word fits the gap best? (gen, all, most, some, unclear)",
            Self::Prevalence => "Of how many is this true? (all, most, some, few, none)",
        }
    }

    pub(super) fn instructions(self) -> String {
        let meaning = match self {
            Self::Exception => include_str!("instructions/exception.txt"),
            Self::Instantiation => include_str!("instructions/instantiation.txt"),
            Self::Viability => include_str!("instructions/viability.txt"),
            Self::Category1 => include_str!("instructions/category-1.txt"),
            Self::Category2 => include_str!("instructions/category-2.txt"),
            Self::Quantifier => include_str!("instructions/quantifier.txt"),
            Self::Prevalence => include_str!("instructions/prevalence.txt"),
        };
        format!("{}\n\n{meaning}\n{HOW_TO_ANSWER}", self.question())
    }
}

impl fmt::Display for RatingTask {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Exception => "exception",
            Self::Instantiation => "instantiation",
            Self::Viability => "viability",
            Self::Category1 => "category-1",
            Self::Category2 => "category-2",
            Self::Quantifier => "quantifier",
            Self::Prevalence => "prevalence",
        })
    }
}
