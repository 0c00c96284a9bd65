//! Seeded top-p sampling (Holtzman et al. 2020) that honours bans.

use generica_engine::{EngineError, Prediction, Token};

use super::Completion;
use super::hypothesis::{Extension, Hypothesis, Problem};
use super::lockstep::{Decoding, Question, Size};
use super::pool::Pool;

/// Samples of one prompt that are drawn at a time; each needs the whole vocabulary at each step.
const SAMPLES_AT_ONCE: usize = 16;

/// One sample under way.
struct Walk {
    random: fastrand::Rng,
    current: Hypothesis,
    /// The tokens after `current` that led nowhere.
    rejected: Vec<Token>,
    /// The earlier values of those two, to step back to.
    history: Vec<(Hypothesis, Vec<Token>)>,
    /// Bounds the work on a model that insists on what is banned.
    retreats_left: usize,
}

pub(super) struct Sampler<'a> {
    problem: Problem<'a>,
    /// Gives each sample its own generator.
    seeds: fastrand::Rng,
    unstarted: usize,
    walks: Vec<Walk>,
    pool: Pool,
}

impl<'a> Sampler<'a> {
    pub fn new(problem: Problem<'a>) -> Self {
        let mix = |seed, &token| fastrand::Rng::with_seed(seed).u64(..) ^ u64::from(token);
        let seed = problem.prompt.iter().fold(problem.options.seed, mix);
        let mut sampler = Self {
            seeds: fastrand::Rng::with_seed(seed),
            unstarted: problem.options.results,
            problem,
            walks: Vec::new(),
            pool: Pool::default(),
        };
        sampler.start_walks();
        sampler
    }

    fn start_walks(&mut self) {
        while self.unstarted > 0 && self.walks.len() < SAMPLES_AT_ONCE {
            self.unstarted -= 1;
            self.walks.push(Walk {
                random: self.seeds.fork(),
                current: self.problem.root.clone(),
                rejected: Vec::new(),
                history: Vec::new(),
                retreats_left: self.problem.max_tokens,
            });
        }
    }
}

/// The weights of the fewest first tokens of `ranked` that have `top_p` of the tempered probability.
fn nucleus(ranked: &[(Token, f32)], temperature: f64, top_p: f64) -> Vec<f64> {
    let greatest = ranked.first().map_or(0.0, |each| each.1);
    let weigh = |each: &(Token, f32)| (f64::from(each.1 - greatest) / temperature).exp();
    let mut weights: Vec<_> = ranked.iter().map(weigh).collect();
    let mut missing = top_p * weights.iter().sum::<f64>();
    weights.retain(|&weight| {
        let is_needed = missing > 0.0;
        missing -= weight;
        is_needed
    });
    weights
}

/// An index drawn in proportion to `weights`, unless they are all zero.
fn draw(random: &mut fastrand::Rng, weights: &[f64]) -> Option<usize> {
    let mut remaining = random.f64() * weights.iter().sum::<f64>();
    let drawn = weights.iter().position(|weight| {
        remaining -= weight;
        remaining < 0.0
    });
    drawn.or_else(|| weights.iter().rposition(|&weight| weight > 0.0))
}

impl Walk {
    /// Draws from the nucleus until a token is allowed. If none is, takes the likeliest that is.
    fn choose(
        &mut self,
        problem: &Problem,
        ranked: &[(Token, f32)],
    ) -> Result<Extension, EngineError> {
        let mut weights = nucleus(ranked, problem.options.temperature, problem.options.top_p);
        let mut outside = weights.len()..ranked.len();
        // Refusing every word boundary after a banned word would force it into a longer word, however
        // unlikely. So the word is taken back instead.
        let may_retreat = problem.ends_in_ban(&self.current) && self.retreats_left > 0;
        while let Some(index) = draw(&mut self.random, &weights).or_else(|| outside.next()) {
            if !self.rejected.contains(&ranked[index].0) {
                match problem.extend(&self.current, ranked[index], false)? {
                    Extension::Banned if may_retreat => break,
                    Extension::Live(child)
                        if child.tokens.len() == problem.max_tokens
                            && problem.ends_in_ban(&child) => {}
                    Extension::Banned | Extension::Masked => {}
                    allowed => return Ok(allowed),
                }
            }
            match weights.get_mut(index) {
                Some(weight) => *weight = 0.0,
                None => weights.clear(),
            }
        }
        Ok(Extension::Masked)
    }

    /// Adds a token or takes one back, and returns whether the walk goes on.
    fn step(
        &mut self,
        problem: &Problem,
        ranked: &[(Token, f32)],
        pool: &mut Pool,
    ) -> Result<bool, EngineError> {
        match self.choose(problem, ranked)? {
            Extension::Finished(child) => pool.offer(problem, &child, true),
            Extension::Live(child) if child.tokens.len() == problem.max_tokens => {
                pool.offer(problem, &child, false);
            }
            Extension::Live(child) => {
                let parent = std::mem::replace(&mut self.current, child);
                self.history
                    .push((parent, std::mem::take(&mut self.rejected)));
                return Ok(true);
            }
            Extension::Banned | Extension::Masked => {
                if self.retreats_left > 0
                    && let Some((parent, mut rejected)) = self.history.pop()
                {
                    self.retreats_left -= 1;
                    rejected.extend(self.current.tokens.last());
                    (self.current, self.rejected) = (parent, rejected);
                    return Ok(true);
                }
                let earlier = self.history.iter().rev().map(|each| &each.0);
                let mut path = [&self.current].into_iter().chain(earlier);
                if let Some(longest) = path.find(|each| !problem.is_precarious(each)) {
                    pool.offer(problem, longest, false);
                }
            }
        }
        Ok(false)
    }
}

impl Decoding for Sampler<'_> {
    fn size(&self) -> Size {
        self.problem.size(self.walks.len())
    }

    fn questions(&self) -> Vec<Question> {
        let question = |walk: &Walk| Question {
            prefix: self.problem.prefix(&walk.current),
            chosen: Vec::new(),
            top: self.problem.vocabulary,
        };
        self.walks.iter().map(question).collect()
    }

    fn answer(&mut self, predictions: &[Prediction]) -> Result<(), EngineError> {
        for (mut walk, prediction) in std::mem::take(&mut self.walks).into_iter().zip(predictions) {
            if walk.step(&self.problem, &prediction.top, &mut self.pool)? {
                self.walks.push(walk);
            }
        }
        self.start_walks();
        Ok(())
    }

    fn worth_keeping(&self) -> Vec<Vec<Token>> {
        Vec::new()
    }

    fn completions(&mut self) -> Vec<Completion> {
        self.pool.take()
    }
}
