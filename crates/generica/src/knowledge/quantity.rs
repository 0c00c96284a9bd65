//! What a quantifier asks of a share.

use super::Verdict;

/// How many of a kind a sentence claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Amount {
    All,
    Most,
    Many,
    Some,
}

/// "No" denies "some", "few" denies "many", and "not all" denies "all".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Quantity {
    pub(super) amount: Amount,
    pub is_denied: bool,
}

/// What is known of those that a predicate is true of.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub share: f64,
    /// Whether people would accept that the kind has it, as they may of a few.
    pub is_accepted: bool,
    /// Whether any subtype has it, and whether any lacks it, if subtypes were looked at.
    pub cases: Option<(bool, bool)>,
}

impl Quantity {
    /// `None` for a bare generic, and for "never" and its like, which deny the predicate.
    pub fn of(quantifier: &str) -> Option<Self> {
        let (amount, is_denied) = match quantifier {
            "gen" => return None,
            adverb if crate::generic::NEGATIVE_ADVERBS.contains(&adverb) => return None,
            "all" | "every" | "each" | "any" | "always" => (Amount::All, false),
            "not all" | "not every" => (Amount::All, true),
            "many" | "much" | "a lot of" | "lots of" | "often" | "frequently" | "commonly" => {
                (Amount::Many, false)
            }
            "few" | "very few" | "almost no" | "not many" => (Amount::Many, true),
            "some" | "several" | "various" | "a few" | "sometimes" | "occasionally" => {
                (Amount::Some, false)
            }
            "no" => (Amount::Some, true),
            _ => (Amount::Most, false),
        };
        Some(Self { amount, is_denied })
    }

    /// Whether a frame takes the sentence for a denial of its predicate: "No birds swim".
    pub fn turns_the_frame(self) -> bool {
        self.is_denied && self.amount != Amount::All
    }

    /// As "all", "most", "many" or "some", and whether its frame must then be denied: "not all fly"
    /// is "some do not fly". The frames of "no" and "few" are denials already.
    pub fn plain(self) -> (&'static str, bool) {
        match (self.amount, self.is_denied) {
            (Amount::All, false) | (Amount::Some, true) => ("all", false),
            (Amount::Most, _) | (Amount::Many, true) => ("most", false),
            (Amount::Many, false) => ("many", false),
            (Amount::Some, false) => ("some", false),
            (Amount::All, true) => ("some", true),
        }
    }

    /// A share cannot tell all from nearly all, nor none from very few: that takes subtypes.
    pub(super) fn verdict(
        self,
        Extent {
            share,
            is_accepted,
            cases,
        }: Extent,
    ) -> Verdict {
        let (has_instance, has_exception) = cases.unwrap_or_default();
        let was_searched = cases.is_some();
        let (holds, fails) = match self.amount {
            Amount::All => (was_searched && share >= 0.85, has_exception || share < 0.7),
            Amount::Most => (share >= 0.6, share <= 0.4),
            Amount::Many => (share >= 0.4, share <= 0.2 && !is_accepted),
            Amount::Some => {
                let holds = has_instance || is_accepted || share >= 0.3;
                (holds, was_searched && !holds && share <= 0.15)
            }
        };
        match (holds, fails) {
            (false, false) => Verdict::Unsure,
            _ if fails == self.is_denied => Verdict::Holds,
            _ => Verdict::Fails,
        }
    }
}
