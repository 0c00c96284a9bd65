//! The best distinct texts found so far for one prompt.

use super::Completion;
use super::hypothesis::{Hypothesis, Problem};

/// Orders texts, best first: by open clauses, then finished before cut off, then by score.
type Rank = (u32, bool, f64);

#[derive(Default)]
pub(super) struct Pool {
    entries: Vec<(Rank, Completion)>,
}

impl Pool {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Keeps `hypothesis` if it is among the best, and may stop where it is.
    pub fn offer(&mut self, problem: &Problem, hypothesis: &Hypothesis, finished: bool) {
        let score = problem.score(hypothesis.log_probability, hypothesis.tokens.len());
        let rank = (problem.open(hypothesis).count_ones(), !finished, -score);
        let place = self.entries.partition_point(|entry| entry.0 <= rank);
        if place >= problem.options.results || problem.ends_in_ban(hypothesis) {
            return;
        }
        let completion = problem.completion(hypothesis, finished);
        let same_text = |entry: &(Rank, Completion)| entry.1.text == completion.text;
        if !self.entries[..place].iter().any(same_text) {
            self.entries.retain(|entry| !same_text(entry));
            self.entries.insert(place, (rank, completion));
            self.entries.truncate(problem.options.results);
        }
    }

    /// Whether any continuation of `hypothesis` could still be kept.
    pub fn could_take(&self, problem: &Problem, hypothesis: &Hypothesis) -> bool {
        match self.entries.get(problem.options.results - 1) {
            // At best, every further token is certain and the text runs to the limit.
            Some(((0, false, _), worst)) => {
                problem.score(hypothesis.log_probability, problem.max_tokens) > worst.score
            }
            _ => true,
        }
    }

    /// The texts, best first, without those that leave more clauses open than the best.
    pub fn take(&mut self) -> Vec<Completion> {
        let fewest_open = self.entries.first().map(|(rank, _)| rank.0);
        let entries = self.entries.drain(..);
        let mut completions: Vec<_> = entries
            .filter(|(rank, _)| Some(rank.0) == fewest_open)
            .map(|(_, completion)| completion)
            .collect();
        // A strategy that does not steer has no open clauses, but may have met some by chance.
        completions.sort_by_key(|completion| completion.unmet.len());
        completions
    }
}
