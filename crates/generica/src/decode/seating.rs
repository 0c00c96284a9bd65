//! Chooses which proposals fill the beam, so that costly required words survive beside fluent text.

use std::collections::HashMap;

use super::hypothesis::{Hypothesis, Problem};
use super::matcher::Clauses;

/// A hypothesis that competes for a seat in the next beam.
pub(super) struct Proposal {
    pub hypothesis: Hypothesis,
    pub open: Clauses,
    /// The tokens written of the required phrase that is furthest along, and their share of it.
    pub written: usize,
    progress: f64,
    /// An upper bound until the proposal is `evaluated`.
    pub priority: f64,
    pub evaluated: bool,
    /// Whether it is seated before all others, being among the likeliest with nothing left to meet.
    pub privileged: bool,
}

impl Proposal {
    pub fn new(problem: &Problem, hypothesis: Hypothesis) -> Self {
        let options = problem.options;
        let open = problem.open(&hypothesis);
        let (written, progress) = (problem.guide.begun(&hypothesis.tokens, open))
            .map(|phrase| (phrase.written, phrase.progress()))
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap_or_default();
        let mut priority = hypothesis.log_probability / hypothesis.tokens.len() as f64;
        if options.look_ahead == 0 {
            priority += options.progress_weight * progress;
        }
        Self {
            hypothesis,
            open,
            written,
            progress,
            priority,
            evaluated: open == 0 || options.look_ahead == 0 || options.look_ahead_weight == 0.0,
            privileged: false,
        }
    }

    /// Adds the look-ahead's `estimate`, which is never positive.
    pub fn evaluate(&mut self, problem: &Problem, estimate: f64) {
        self.priority += problem.options.look_ahead_weight * estimate.min(0.0);
        self.evaluated = true;
    }
}

/// The `width` of `candidates` (ascending indices into `proposals`) that get a seat.
///
/// Proposals are grouped by their open clauses and by how far into a phrase they are. Seats go round
/// the groups: the best of each, then the second best of each. One is kept for the proposal that is
/// nearest to meeting every clause, which would get none when groups outnumber seats.
///
/// Lowering the priority of a proposal without a seat changes nothing, so look-ahead can be lazy.
pub(super) fn seat(
    proposals: &[Proposal],
    candidates: impl Iterator<Item = usize>,
    width: usize,
) -> Vec<usize> {
    let mut order: Vec<_> = candidates.collect();
    order.sort_by(|&a, &b| proposals[b].priority.total_cmp(&proposals[a].priority));
    let leader = order.iter().copied().min_by(|&a, &b| {
        let a = &proposals[a];
        let b = &proposals[b];
        (a.open.count_ones().cmp(&b.open.count_ones())).then(b.progress.total_cmp(&a.progress))
    });
    let must_queue = |index: usize| !proposals[index].privileged && Some(index) != leader;
    order.sort_by_key(|&index| must_queue(index));

    let mut group_sizes = HashMap::new();
    let with_round = |index: usize| {
        let group = (proposals[index].open, proposals[index].written);
        let size = group_sizes.entry(group).or_insert(0_usize);
        *size += 1;
        (if must_queue(index) { *size } else { 0 }, index)
    };
    let mut rounds: Vec<_> = order.into_iter().map(with_round).collect();
    rounds.sort_by_key(|&(round, _)| round);
    let mut seated: Vec<_> = rounds.iter().take(width).map(|each| each.1).collect();
    seated.sort_unstable();
    seated
}
