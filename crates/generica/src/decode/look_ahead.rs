//! The A*esque heuristic: how likely a required phrase is to come in the next few tokens.
//!
//! A hypothesis is extended greedily, and each phrase of an open clause is scored as if it began at
//! each position. The estimate is the greatest joint log-probability. A further token can only
//! lower that, so a phrase is followed only while it beats the best complete one.

use generica_engine::{Prediction, Token};

use super::hypothesis::{Hypothesis, Problem};
use super::lockstep::Question;
use super::matcher::Clauses;

/// The lowest estimate, which is also that of a hypothesis after which no phrase is possible.
pub(super) const HOPELESS: f64 = -50.0;
/// The most unfinished phrases that are followed in one call.
const MOST_TRAILS: usize = 8;

/// Phrases that have been scored up to the end of `prefix`.
struct Trail {
    prefix: Vec<Token>,
    log_probability: f64,
    /// The tokens that remain of each.
    remainders: Vec<Vec<Token>>,
}

impl Trail {
    fn question(&self, top: usize) -> Question {
        Question {
            prefix: self.prefix.clone(),
            chosen: self.remainders.iter().map(|tokens| tokens[0]).collect(),
            top,
        }
    }
}

/// The look-ahead from one hypothesis, under way.
pub(super) struct Probe {
    /// The hypothesis and its greedy extension so far.
    pub path: Vec<Token>,
    /// The estimate, once the probe is done.
    pub best: f64,
    open: Clauses,
    /// The greedy positions that are yet to be scored.
    positions_left: usize,
    asking: Vec<Trail>,
    waiting: Vec<Trail>,
    /// Doubles with each call: the likeliest trail often makes the others needless.
    trails_at_once: usize,
}

impl Probe {
    pub fn new(problem: &Problem, hypothesis: &Hypothesis) -> Self {
        let mut probe = Self {
            path: problem.prefix(hypothesis),
            best: HOPELESS,
            open: problem.open(hypothesis),
            positions_left: problem.options.look_ahead,
            asking: Vec::new(),
            waiting: Vec::new(),
            trails_at_once: 1,
        };
        let mut first = probe.trail_from_path(problem);
        let begun = problem.guide.begun(&hypothesis.tokens, probe.open);
        first
            .remainders
            .extend(begun.map(|each| each.tokens.to_vec()));
        probe.asking.push(first);
        probe
    }

    fn trail_from_path(&self, problem: &Problem) -> Trail {
        let generated = self.path.len() - problem.prompt.len();
        let phrases = problem.guide.whole(generated, self.open);
        Trail {
            prefix: self.path.clone(),
            log_probability: 0.0,
            remainders: phrases.map(|each| each.tokens.to_vec()).collect(),
        }
    }

    /// How many questions it has; none once it is done.
    pub fn question_count(&self) -> usize {
        self.asking.len()
    }

    pub fn questions(&self) -> impl Iterator<Item = Question> {
        let top = usize::from(self.positions_left > 1);
        self.asking.iter().map(move |trail| trail.question(top))
    }

    pub fn answer(&mut self, problem: &Problem, predictions: &[Prediction]) {
        for (trail, prediction) in std::mem::take(&mut self.asking)
            .into_iter()
            .zip(predictions)
        {
            self.follow(problem, trail, &prediction.chosen);
        }
        let greedy = predictions.first().and_then(|each| each.top.first());
        if let Some((token, _)) = greedy
            && !problem.end_tokens.contains(token)
            && self.path.len() < problem.window
        {
            self.positions_left -= 1;
            self.path.push(*token);
            self.asking.push(self.trail_from_path(problem));
            return;
        }
        self.positions_left = 0;
        self.waiting
            .retain(|trail| trail.log_probability > self.best);
        self.waiting
            .sort_by(|a, b| a.log_probability.total_cmp(&b.log_probability));
        let unasked = self.waiting.len().saturating_sub(self.trails_at_once);
        self.asking = self.waiting.split_off(unasked);
        self.trails_at_once = MOST_TRAILS.min(2 * self.trails_at_once);
    }

    /// Scores one more token of each phrase of `trail`.
    fn follow(&mut self, problem: &Problem, trail: Trail, next: &[f32]) {
        let first_branch = self.waiting.len();
        for (mut remainder, &log_probability) in trail.remainders.into_iter().zip(next) {
            let token = remainder.remove(0);
            let log_probability = trail.log_probability + f64::from(log_probability);
            let mut branches = self.waiting[first_branch..].iter_mut();
            if remainder.is_empty() {
                self.best = self.best.max(log_probability);
            } else if let Some(branch) = branches.find(|each| each.prefix.ends_with(&[token])) {
                branch.remainders.push(remainder);
            } else if log_probability > self.best && trail.prefix.len() < problem.window {
                self.waiting.push(Trail {
                    prefix: [trail.prefix.as_slice(), &[token]].concat(),
                    log_probability,
                    remainders: vec![remainder],
                });
            }
        }
    }
}
