//! NeuroLogic A*esque (Lu et al. 2021, 2022), which is plain beam search when no clause is open.

use generica_engine::{EngineError, Prediction, Token};

use super::Completion;
use super::hypothesis::{Extension, Hypothesis, Problem};
use super::lockstep::{Decoding, Question, Size};
use super::look_ahead::Probe;
use super::pool::Pool;
use super::seating::{Proposal, seat};

/// Tokens asked for beyond twice the beam's width, to replace those that are masked.
const SPARE_TOKENS: usize = 8;
/// An end that is not among a hypothesis's likeliest tokens needs this log-probability (0.1%).
const PLAUSIBLE_END: f32 = -6.9;
/// A call with fewer rows costs as much, so look-ahead that may prove needless fills it up.
const FEWEST_PROBES: usize = 16;

/// The search for one prompt. A step expands the beam, then looks ahead until the seats are certain.
pub(super) struct Search<'a> {
    pub problem: Problem<'a>,
    beam: Vec<Hypothesis>,
    pool: Pool,
    /// This step's proposals, likeliest first.
    pub proposals: Vec<Proposal>,
    /// Proposals that will probably die at the next token. They ride along without taking a seat.
    precarious: Vec<Hypothesis>,
    /// The look-ahead under way, by index of proposal.
    probes: Vec<(usize, Probe)>,
    /// Whether this step is being repeated because all the likeliest tokens were masked.
    whole_vocabulary: bool,
}

impl<'a> Search<'a> {
    pub fn new(problem: Problem<'a>) -> Self {
        Self {
            beam: vec![problem.root.clone()],
            problem,
            pool: Pool::default(),
            proposals: Vec::new(),
            precarious: Vec::new(),
            probes: Vec::new(),
            whole_vocabulary: false,
        }
    }

    /// The tokens to propose however unlikely they are, and whether each is shielded from ending
    /// the text: those that advance a required phrase or, when none is open, those that end it.
    fn forced_tokens(&self, parent: &Hypothesis) -> Vec<(Token, bool)> {
        let guide = &self.problem.guide;
        let open = self.problem.open(parent);
        if open == 0 {
            let ends = self.problem.end_tokens.iter();
            return ends.map(|&token| (token, false)).collect();
        }
        let mut forced: Vec<_> = (guide.whole(parent.tokens.len(), open))
            .chain(guide.begun(&parent.tokens, open))
            .map(|phrase| {
                let is_inside = phrase.written > 0 || phrase.tokens.len() > 1;
                (phrase.tokens[0], phrase.has_stop && is_inside)
            })
            .collect();
        forced.sort_unstable_by_key(|&(token, shielded)| (token, !shielded));
        forced.dedup_by_key(|each| each.0);
        forced
    }

    fn top_count(&self) -> usize {
        let Problem {
            options,
            vocabulary,
            ..
        } = self.problem;
        if self.whole_vocabulary {
            return vocabulary;
        }
        let ranked = self.pruning_rank().unwrap_or(0);
        (2 * options.beam + SPARE_TOKENS)
            .max(ranked)
            .min(vocabulary)
    }

    /// How many extensions survive likelihood pruning, unless all do.
    fn pruning_rank(&self) -> Option<usize> {
        let extensions = self.beam.len() * self.problem.vocabulary;
        (self.problem.options.likeliest).filter(|&count| count < extensions)
    }

    /// The lowest log-probability that survives likelihood pruning.
    fn likelihood_floor(&self, predictions: &[Prediction]) -> f64 {
        let Some(rank) = self.pruning_rank() else {
            return f64::NEG_INFINITY;
        };
        let mut all = Vec::new();
        for (parent, prediction) in self.beam.iter().zip(predictions) {
            let top = prediction.top.iter();
            all.extend(top.map(|each| parent.log_probability + f64::from(each.1)));
        }
        if all.len() < rank {
            return f64::NEG_INFINITY;
        }
        *all.select_nth_unstable_by(rank - 1, |a, b| b.total_cmp(a))
            .1
    }

    /// The live extensions of `parent` that are worth proposing. Finished ones go to the pool.
    fn children(
        &mut self,
        parent: &Hypothesis,
        prediction: &Prediction,
    ) -> Result<Vec<Hypothesis>, EngineError> {
        let forced = self.forced_tokens(parent);
        let problem = &self.problem;
        let mut children = Vec::new();
        // Returns whether the extension is one that could fill a seat.
        let mut propose = |next: (Token, f32), shielded: bool| {
            match problem.extend(parent, next, shielded)? {
                Extension::Live(child) => {
                    let is_safe = !problem.is_precarious(&child);
                    children.push(child);
                    return Ok(is_safe);
                }
                Extension::Finished(child) => self.pool.offer(problem, &child, true),
                Extension::Banned | Extension::Masked => {}
            }
            Ok::<_, EngineError>(false)
        };
        let mut steered = Vec::new();
        let is_steering = problem.open(parent) != 0;
        for ((token, shielded), &log_probability) in forced.into_iter().zip(&prediction.chosen) {
            if is_steering || log_probability >= PLAUSIBLE_END {
                steered.push((token, propose((token, log_probability), shielded)?));
            }
        }
        let mut wanted = problem.options.beam;
        for &(token, log_probability) in &prediction.top {
            let counts = match steered.iter().find(|each| each.0 == token) {
                Some(&(_, counts)) => counts,
                None if repeats(&parent.tokens, token, problem.options.no_repeat_ngram) => false,
                None => propose((token, log_probability), false)?,
            };
            wanted -= usize::from(counts);
            if wanted == 0 {
                break;
            }
        }
        Ok(children)
    }

    /// Turns the beam into proposals, or ends the search.
    pub fn expand(&mut self, predictions: &[Prediction]) -> Result<(), EngineError> {
        let floor = self.likelihood_floor(predictions);
        let saw_every_token = self.top_count() == self.problem.vocabulary;
        let parents = std::mem::take(&mut self.beam);
        let mut children = Vec::new();
        for (parent, prediction) in parents.iter().zip(predictions) {
            let was_done = self.problem.open(parent) == 0;
            let own = self.children(parent, prediction)?;
            children.extend(own.into_iter().map(|child| (child, was_done)));
        }
        children.sort_by(|(a, _), (b, _)| {
            let by_token = || a.tokens.last().cmp(&b.tokens.last());
            (b.log_probability.total_cmp(&a.log_probability)).then_with(by_token)
        });
        let likely = children.partition_point(|(child, _)| child.log_probability >= floor);
        children.truncate(likely.max(self.problem.options.beam));
        let at_limit =
            |(child, _): &mut (Hypothesis, _)| child.tokens.len() == self.problem.max_tokens;
        for (child, _) in children.extract_if(.., at_limit) {
            self.pool.offer(&self.problem, &child, false);
        }
        let is_stuck = children.is_empty() && self.pool.is_empty();
        self.whole_vocabulary = is_stuck && !saw_every_token;
        if is_stuck && saw_every_token {
            for parent in &parents {
                self.pool.offer(&self.problem, parent, false);
            }
        }
        self.prune(children);
        if self.whole_vocabulary || !self.proposals.is_empty() || !self.precarious.is_empty() {
            self.beam = parents;
        }
        Ok(())
    }

    /// Keeps those of `children` (likeliest first) that could still win and meet enough clauses.
    fn prune(&mut self, children: Vec<(Hypothesis, bool)>) {
        let problem = &self.problem;
        let width = self.problem.options.beam;
        for (child, was_done) in children {
            let among_best = self.proposals.len() < width;
            if !self.pool.could_take(problem, &child) {
                break;
            }
            let mut proposal = Proposal::new(problem, child);
            proposal.privileged = among_best && was_done && proposal.open == 0;
            if proposal.written > 0 || !problem.is_precarious(&proposal.hypothesis) {
                self.proposals.push(proposal);
            } else if among_best && self.precarious.len() < width {
                self.precarious.push(proposal.hypothesis);
            }
        }
        let open_count = |proposal: &Proposal| proposal.open.count_ones() as usize;
        let fewest = self.proposals.iter().map(open_count).min().unwrap_or(0);
        let tolerance = problem.options.tolerance;
        self.proposals
            .retain(|each| open_count(each) - fewest <= tolerance);
    }

    /// Fills the next beam if its seats are certain, and otherwise looks ahead where they are not.
    pub fn settle(&mut self) {
        let width = self.problem.options.beam;
        let mut seated = seat(&self.proposals, 0..self.proposals.len(), width);
        if seated.iter().all(|&index| self.proposals[index].evaluated) {
            self.probes.clear();
            self.beam = (self.proposals.drain(..).enumerate())
                .filter(|(index, _)| seated.binary_search(index).is_ok())
                .map(|(_, proposal)| proposal.hypothesis)
                .chain(self.precarious.drain(..))
                .collect();
            return;
        }
        let mut probed = vec![false; self.proposals.len()];
        self.probes.iter().for_each(|each| probed[each.0] = true);
        loop {
            for index in seated {
                let proposal = &self.proposals[index];
                if !proposal.evaluated && !std::mem::replace(&mut probed[index], true) {
                    let probe = Probe::new(&self.problem, &proposal.hypothesis);
                    self.probes.push((index, probe));
                }
            }
            if self.probes.len() >= FEWEST_PROBES {
                return;
            }
            // Next in line are those that would be seated if every probe came to nothing.
            let others = (0..probed.len()).filter(|&index| !probed[index]);
            seated = seat(&self.proposals, others, width);
            seated.retain(|&index| !self.proposals[index].evaluated);
            seated.truncate(FEWEST_PROBES - self.probes.len());
            if seated.is_empty() {
                return;
            }
        }
    }

    fn look_ahead(&mut self, mut predictions: &[Prediction]) {
        self.probes.retain_mut(|(index, probe)| {
            let own = predictions.split_off(..probe.question_count());
            probe.answer(&self.problem, own.unwrap_or_default());
            if probe.question_count() == 0 {
                self.proposals[*index].evaluate(&self.problem, probe.best);
            }
            probe.question_count() > 0
        });
    }
}

impl Decoding for Search<'_> {
    fn size(&self) -> Size {
        self.problem.size(self.problem.options.beam)
    }

    fn questions(&self) -> Vec<Question> {
        if !self.probes.is_empty() {
            let probes = self.probes.iter();
            return probes.flat_map(|(_, probe)| probe.questions()).collect();
        }
        let question = |parent| Question {
            prefix: self.problem.prefix(parent),
            chosen: (self.forced_tokens(parent).iter().map(|each| each.0)).collect(),
            top: self.top_count(),
        };
        self.beam.iter().map(question).collect()
    }

    fn answer(&mut self, predictions: &[Prediction]) -> Result<(), EngineError> {
        if self.probes.is_empty() {
            self.expand(predictions)?;
        } else {
            self.look_ahead(predictions);
        }
        if !self.whole_vocabulary {
            self.settle();
        }
        Ok(())
    }

    fn worth_keeping(&self) -> Vec<Vec<Token>> {
        let beam = self.beam.iter().map(|each| self.problem.prefix(each));
        let paths = self.probes.iter().map(|(_, probe)| probe.path.clone());
        beam.chain(paths).collect()
    }

    fn completions(&mut self) -> Vec<Completion> {
        self.pool.take()
    }
}

/// Whether `next` would end a run of `length` tokens that `tokens` already has.
fn repeats(tokens: &[Token], next: Token, length: usize) -> bool {
    length > 0
        && (tokens.windows(length))
            .any(|run| run[length - 1] == next && tokens.ends_with(&run[..length - 1]))
}
