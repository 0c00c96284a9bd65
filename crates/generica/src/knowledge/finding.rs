//! What a probe and WordNet make of a statement.

use super::probe::{self, Probe};
use super::reader::Question;
use super::share::rounded;
use super::{Belief, Grounds, Knowledge, Prevalence, Statement, Verdict, taxonomy};
use crate::Result;

/// The least interval of a sentence that the probe cannot place.
const GUESS: (f64, f64) = (0.05, 0.95);
/// The probe takes what it does not know for false, so in a longer sentence a rejection means little.
const LONGEST_REJECTED: usize = 9;
/// It knows less of a narrow kind, or a sentence of more words than this, which fail only below
/// these log-odds.
const LONGEST_PLAIN: usize = 6;
const FIRM_REJECTION: f64 = -2.5;

/// The evidence on a statement's affirmative form.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub(super) share: Prevalence,
    /// Absent if the probe learned shares alone.
    pub belief: Option<Belief>,
    pub(super) is_of_kind: bool,
    /// Whether the probe rejects it, but too faintly for a sentence of its sort.
    pub(super) is_faint: bool,
    /// Whether WordNet decided, so that what is true of the kind is true of every subtype.
    pub is_settled: bool,
    pub(super) baseline: Option<Baseline>,
    /// Why the sentence is unfamiliar, or the verdict withheld.
    pub(super) doubts: Vec<String>,
}

/// The mean share among comparable kinds.
#[derive(Clone, Debug)]
pub(super) struct Baseline {
    pub share: f64,
    /// What those and the kind all are: "insects".
    pub group: String,
}

impl Knowledge<'_> {
    /// A finding for each statement, or none at all without a probe.
    pub fn weigh(&mut self, statements: &[&Statement]) -> Result<Vec<Finding>> {
        let Some(probe) = self.probe else {
            return Ok(Vec::new());
        };
        let questions = statements
            .iter()
            .map(|each| Question::holds(&each.in_its_sense()));
        let features = self.features(probe, &Vec::from_iter(questions))?;
        let findings = statements.iter().zip(features);
        Ok(findings
            .map(|(statement, features)| Finding::new(probe, statement, &features))
            .collect())
    }

    /// As [`Self::weigh`], with baselines. The statements' senses must have been settled.
    pub fn weigh_and_compare(&mut self, statements: &[&Statement]) -> Result<Vec<Finding>> {
        let mut findings = self.weigh(statements)?;
        let Some((probe, _)) = self.fitted() else {
            return Ok(findings);
        };
        let tokenizer = self.prompter.model().tokenizer();
        for (statement, finding) in statements.iter().zip(&mut findings) {
            let sense = statement.sense.filter(|_| !finding.is_of_kind);
            let Some((group, kinds)) = sense.and_then(|it| taxonomy::comparable(it, tokenizer))
            else {
                continue;
            };
            let questions = kinds
                .iter()
                .map(|kind| Question::holds(&statement.said_of(kind)));
            let features = self.features(probe, &Vec::from_iter(questions))?;
            let shares = features.iter().map(|each| probe.share_at(each).prevalence);
            let share = shares.sum::<f64>() / kinds.len() as f64;
            finding.baseline = Some(Baseline { share, group });
        }
        Ok(findings)
    }
}

impl Finding {
    fn new(probe: &Probe, statement: &Statement, features: &[f32]) -> Self {
        let heads = probe.heads.as_ref();
        if let Some(is_true) = heads.and_then(|_| taxonomy::settles(statement)) {
            return Self::certain(is_true);
        }
        let may_be_false = (probe.falsity.as_ref())
            .is_some_and(|falsity| falsity.weights.score(features) > falsity.limit);
        let is_distant = probe::length(features) > probe.distance_limit
            && !probe.view.has_example(&statement.text);
        let belief = heads.map(|heads| heads.belief(features));
        let words = statement.text.split(' ').count();
        let is_long = words > LONGEST_REJECTED;
        let is_narrow = words > LONGEST_PLAIN || statement.is_modified();
        let is_rejected = belief.is_some_and(|belief| belief.holds < 0.0);
        let doubts = [
            (is_rejected && taxonomy::is_true_in_some_sense(statement)).then(|| {
                "the model does not recognise this as true, but it is in a rarer sense that WordNet has".into()
            }),
            (is_long && is_rejected).then(|| {
                "the model does not recognise this as true, which says little of so long a sentence".into()
            }),
            may_be_false.then(|| format!(
                "\"{}\" may be false; the probe learned from true sentences, and gives false ones too high a prevalence",
                statement.text
            )),
            (statement.is_abstract() && !probe.knows_abstract_kinds).then(|| {
                "the kind is abstract, and the probe learned the prevalence of concrete things".into()
            }),
            is_distant.then(|| {
                "the sentence is far from those that the probe learned from, so its prevalence is a guess".into()
            }),
            heads.is_some_and(|heads| heads.unknown.at(features) > 0.0).then(|| {
                "the model does not seem to know some of these words, so the prevalence is a guess".into()
            }),
        ];
        let doubts: Vec<_> = doubts.into_iter().flatten().collect();
        let mut share = probe.share_at(features);
        share.unfamiliar = !doubts.is_empty();
        if may_be_false {
            share.low = 0.0;
        } else if share.unfamiliar && heads.is_some() {
            (share.low, share.high) = (share.low.min(GUESS.0), share.high.max(GUESS.1));
        }
        Self {
            share,
            belief,
            is_settled: false,
            is_faint: is_narrow
                && belief.is_some_and(|it| (FIRM_REJECTION..0.0).contains(&it.holds)),
            is_of_kind: heads.is_some_and(|heads| heads.of_kind.at(features) > 0.0),
            baseline: None,
            doubts,
        }
    }

    pub(super) fn certain(is_true: bool) -> Self {
        let (share, odds) = if is_true {
            (1.0, Belief::SUREST)
        } else {
            (0.0, -Belief::SUREST)
        };
        Self {
            share: Prevalence::new(share, share, share),
            belief: Some(Belief::new(odds, odds)),
            is_of_kind: false,
            is_settled: true,
            is_faint: false,
            baseline: None,
            doubts: Vec::new(),
        }
    }

    /// The share that the statement's predicate is true of, negation and all.
    pub fn prevalence(&self, statement: &Statement) -> Option<Prevalence> {
        let share = (!self.is_of_kind).then_some(self.share)?;
        Some(if statement.is_denied {
            share.complement()
        } else {
            share
        })
    }

    pub(super) fn baseline(&self, statement: &Statement) -> Option<f64> {
        let share = self.baseline.as_ref()?.share;
        Some(rounded(if statement.is_denied {
            1.0 - share
        } else {
            share
        }))
    }

    /// Those of the affirmative generic, or of its denial.
    pub fn grounds(&self, is_denied: bool) -> Option<Grounds> {
        let belief = self
            .belief
            .filter(|_| !self.share.unfamiliar && !self.is_faint)?;
        let share = (!self.is_of_kind).then_some(self.share.prevalence);
        let baseline = self.baseline.as_ref().map(|baseline| baseline.share);
        let grounds = Grounds::of(belief.holds, share, baseline)?;
        Some(if is_denied {
            grounds.of_denial(self.is_of_kind)
        } else {
            grounds
        })
    }

    /// Whether the affirmative generic, or its denial, fails.
    pub fn fails(&self, is_denied: bool) -> bool {
        Grounds::verdict(self.grounds(is_denied)) == Verdict::Fails
    }

    /// Whether the generic neither holds nor fails.
    pub fn is_unsure(&self) -> bool {
        self.grounds(false).is_none()
    }

    /// Whether a probe that knows truth could not place the sentence.
    pub fn is_guess(&self) -> bool {
        self.belief.is_some() && self.share.unfamiliar
    }

    /// What a user should know about the estimate.
    pub fn notes(&self, statement: &Statement) -> Vec<String> {
        let turned = (statement.is_denied && !self.is_of_kind).then(|| {
            format!(
                "the sentence is negated, so its prevalence is what is left by that of \"{}\"",
                statement.text
            )
        });
        let notes = statement.notes.iter().cloned().chain(turned);
        notes.chain(self.doubts.iter().cloned()).collect()
    }
}
