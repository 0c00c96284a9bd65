//! How the evidence on a member and on its generic come to one belief.
//!
//! The weights are logistic regressions on Leuven's development categories and on the subtypes of
//! `eval/candidates-dev.csv`, as a probe that never saw the former reads them.

use super::{Belief, Finding, Verdict};

/// Log-odds nearer to zero than this are no grounds either way.
const GROUNDS: f64 = 0.25;

/// The log-odds of the affirmative for a member, or `None` if it is unsure. It has no `generic` to
/// inherit from if it is no member after all.
pub(super) fn odds(own: &Finding, generic: Option<&Finding>) -> Option<f64> {
    let Belief { holds, any } = own.belief?;
    let share = own.share.prevalence;
    let weighed = match generic.and_then(|it| Some((it, it.belief?))) {
        _ if own.is_settled => return Some(holds),
        Some((generic, belief)) if generic.is_settled && belief.holds > 0.0 => {
            return Some(belief.holds);
        }
        // What the probe does not know, it takes for false.
        _ if own.share.unfamiliar => 0.0,
        // A predicate that seems true of anything says less of this member, hence the minus.
        Some((generic, belief)) => {
            let inherited = 2.45 * generic.share.prevalence - 0.27 * belief.any;
            0.26 * holds + 0.59 * any + 0.31 * share + inherited - 1.27
        }
        None => 0.31 * holds + 0.31 * any + 1.94 * share - 1.13,
    };
    if weighed.abs() >= GROUNDS {
        return Some(weighed);
    }
    match super::Grounds::verdict(generic?.grounds(false)) {
        Verdict::Holds => Some(GROUNDS),
        Verdict::Fails => Some(-GROUNDS),
        Verdict::Unsure => None,
    }
}
