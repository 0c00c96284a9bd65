//! Whether a generic holds, and on what grounds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Members, Prevalence};

/// Log-odds nearer to zero than this leave a verdict open.
const SURE: f64 = 1.0;
/// A myth ("Bats are blind") looks much like a truth about a minority, which therefore needs more.
const SURE_OF_MINORITY: f64 = 1.5;
/// Below this share a property is rare in its kind.
const RARE: f64 = 0.3;
/// From this share on, a rejection is more often the probe's mistake than people's view.
const NEARLY_ALL: f64 = 0.7;
/// A minority is not distinctive if comparable kinds outdo it by this much.
const OUTDONE: f64 = 0.25;

/// Whether a sentence holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// People would accept it.
    Holds,
    /// They would not.
    Fails,
    /// The evidence is weak or at odds.
    Unsure,
}

/// Why a generic holds or fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Grounds {
    /// It holds, as most have the property.
    Majority,
    /// It holds of a minority, which marks the kind out.
    Distinctive,
    /// It holds of the kind as a whole: "Dinosaurs are extinct".
    Kind,
    /// It fails, as few or none have the property.
    Rare,
    /// It fails though many have the property, which does not mark the kind out.
    Commonplace,
}

/// The answer to a sentence.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Ruling {
    /// Whether it holds, with its negation and its quantifier.
    pub verdict: Verdict,
    /// Why; `None` if the verdict is unsure.
    pub grounds: Option<Grounds>,
    /// The probability that the verdict is right; `None` if that is unsure, or rests on a quantifier.
    pub verdict_confidence: Option<f64>,
    /// The mean prevalence of the same predicate among comparable kinds, if WordNet has any.
    pub baseline: Option<f64>,
    /// The answer as one plain sentence.
    pub summary: String,
}

/// Whether a sentence holds, and of how many.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Assessment {
    /// Whether it holds.
    #[serde(flatten)]
    pub ruling: Ruling,
    /// `None` if it is said of the kind as a whole.
    #[serde(flatten)]
    pub prevalence: Option<Prevalence>,
    /// `None` if no member was asked about.
    #[serde(flatten)]
    pub members: Option<Members>,
    /// What it is about, and who says so.
    #[serde(flatten)]
    pub basis: Basis,
}

/// What an answer is about, and which model gave it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Basis {
    /// The concept's WordNet sense, if WordNet has the whole concept and the sense is sure.
    pub concept_synset: Option<String>,
    /// The model that said what is true: a folder, or `ID@REVISION`.
    pub rank_model: Option<String>,
}

impl Verdict {
    /// Its name in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Fails => "fails",
            Self::Unsure => "unsure",
        }
    }
}

impl Grounds {
    pub(super) fn verdict(grounds: Option<Self>) -> Verdict {
        match grounds {
            Some(Self::Majority | Self::Distinctive | Self::Kind) => Verdict::Holds,
            Some(Self::Rare | Self::Commonplace) => Verdict::Fails,
            None => Verdict::Unsure,
        }
    }

    /// For an affirmative generic, from the log-odds that people accept it. It has no `share` if it
    /// is said of the kind.
    pub(super) fn of(accepted: f64, share: Option<f64>, baseline: Option<f64>) -> Option<Self> {
        if accepted.abs() < SURE {
            return None;
        }
        let is_outdone = |share| baseline.is_some_and(|baseline| baseline > share + OUTDONE);
        match (accepted > 0.0, share) {
            (true, None) => Some(Self::Kind),
            (true, Some(0.5..)) => Some(Self::Majority),
            (true, Some(share)) => {
                (accepted >= SURE_OF_MINORITY && !is_outdone(share)).then_some(Self::Distinctive)
            }
            (false, None | Some(..RARE)) => Some(Self::Rare),
            (false, Some(share)) => (share < NEARLY_ALL).then_some(Self::Commonplace),
        }
    }

    /// Those of the denial. It is no mirror image: people reject both "Robins are female" and "Robins
    /// are not female", and "Mosquitoes do not carry malaria" though that is true of most.
    pub(super) fn of_denial(self, is_of_kind: bool) -> Self {
        match self {
            Self::Majority | Self::Kind => Self::Rare,
            Self::Distinctive | Self::Commonplace => Self::Commonplace,
            Self::Rare if is_of_kind => Self::Kind,
            Self::Rare => Self::Majority,
        }
    }

    /// For a quantified sentence, whose `verdict` rests on the share alone.
    pub(super) fn of_quantified(verdict: Verdict, share: f64) -> Option<Self> {
        match verdict {
            Verdict::Holds if share >= 0.5 => Some(Self::Majority),
            Verdict::Holds => Some(Self::Distinctive),
            Verdict::Fails if share < RARE => Some(Self::Rare),
            Verdict::Fails => Some(Self::Commonplace),
            Verdict::Unsure => None,
        }
    }
}
