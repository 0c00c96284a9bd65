//! MACE (Hovy, Berg-Kirkpatrick, Vaswani and Hovy 2013): on each item a rater either knows the
//! true class, or guesses by a habit of their own. Fitted by variational Bayes, with the defaults
//! of the authors' program.

const RESTARTS: usize = 10;
const ITERATIONS: usize = 50;
/// Both parameters of the Beta prior on knowing: a rater is likely either good or bad.
const KNOWING_PRIOR: f64 = 0.5;
/// Each parameter of the Dirichlet prior on a habit.
const HABIT_PRIOR: f64 = 10.0;
/// Restarts begin at weights between 1 and 1 plus this.
const NOISE: f64 = 0.5;
/// Allaway et al. (2023) drop a rater below this competence, or below the median if that is lower.
const LEAST_COMPETENCE: f64 = 0.5;

/// One rater's answer on one item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Vote {
    pub rater: usize,
    pub class: usize,
}

pub(super) struct Mace {
    raters: Vec<Rater>,
    classes: usize,
}

/// Weights, or else expected counts.
#[derive(Clone)]
struct Rater {
    knows: f64,
    guesses: f64,
    habit: Vec<f64>,
}

impl Mace {
    /// The likeliest of several fits to the votes on each item.
    pub fn fit(items: &[Vec<Vote>], raters: usize, classes: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        let fits = (0..RESTARTS).map(|_| {
            let mut mace = Self::random(raters, classes, &mut random);
            (0..ITERATIONS).for_each(|_| mace.improve(items));
            let likelihood: f64 = items.iter().map(|votes| mace.infer(votes).1).sum();
            (likelihood, mace)
        });
        let best = fits.max_by(|a, b| a.0.total_cmp(&b.0));
        best.expect("there is at least one restart").1
    }

    /// The probability that the rater knows, as opposed to guessing.
    pub fn competence(&self, rater: usize) -> f64 {
        self.raters[rater].knows
    }

    /// The probability of each class, given an item's votes.
    pub fn posterior(&self, votes: &[Vote]) -> Vec<f64> {
        self.infer(votes).0
    }

    fn random(raters: usize, classes: usize, random: &mut fastrand::Rng) -> Self {
        let mut shares = |count| normalised((0..count).map(|_| 1.0 + NOISE * random.f64()));
        let rater = |_| {
            let knowing = shares(2);
            Rater {
                knows: knowing[0],
                guesses: knowing[1],
                habit: shares(classes),
            }
        };
        Self {
            raters: (0..raters).map(rater).collect(),
            classes,
        }
    }

    /// The weights of casting this vote by knowing, if it is right, and by guessing.
    fn weights(&self, vote: Vote) -> (f64, f64) {
        let rater = &self.raters[vote.rater];
        (rater.knows, rater.guesses * rater.habit[vote.class])
    }

    /// The posterior, and the log-likelihood of the votes but for a constant.
    fn infer(&self, votes: &[Vote]) -> (Vec<f64>, f64) {
        // Each class starts from "everyone guessed", and gains by the votes for it.
        let mut gains = vec![0.0; self.classes];
        let mut all_guessed = 0.0;
        for &vote in votes {
            let (known, guessed) = self.weights(vote);
            gains[vote.class] += (known / guessed).ln_1p();
            all_guessed += guessed.ln();
        }
        let most = gains.iter().copied().fold(0.0, f64::max);
        let odds = || gains.iter().map(|gain| (gain - most).exp());
        let likelihood = all_guessed + most + odds().sum::<f64>().ln();
        (normalised(odds()), likelihood)
    }

    /// One step of expectation, and one of variational maximisation.
    fn improve(&mut self, items: &[Vec<Vote>]) {
        let prior = Rater {
            knows: KNOWING_PRIOR,
            guesses: KNOWING_PRIOR,
            habit: vec![HABIT_PRIOR; self.classes],
        };
        let mut counts = vec![prior; self.raters.len()];
        for votes in items {
            let posterior = self.posterior(votes);
            for &vote in votes {
                let (known, guessed) = self.weights(vote);
                let knew = posterior[vote.class] * known / (known + guessed);
                let count = &mut counts[vote.rater];
                count.knows += knew;
                count.guesses += 1.0 - knew;
                count.habit[vote.class] += 1.0 - knew;
            }
        }
        let weight = |count, total| (digamma(count) - digamma(total)).exp();
        for (rater, count) in self.raters.iter_mut().zip(counts) {
            let votes = count.knows + count.guesses;
            let guesses = count.habit.iter().sum();
            *rater = Rater {
                knows: weight(count.knows, votes),
                guesses: weight(count.guesses, votes),
                habit: count
                    .habit
                    .iter()
                    .map(|&each| weight(each, guesses))
                    .collect::<Vec<_>>(),
            };
        }
    }
}

/// The competence below which a rater is dropped.
pub(super) fn least_competence(mut competences: Vec<f64>) -> Option<f64> {
    competences.sort_by(f64::total_cmp);
    let last = competences.len().checked_sub(1)?;
    let median = (competences[last / 2] + competences[last.div_ceil(2)]) / 2.0;
    Some(median.min(LEAST_COMPETENCE))
}

fn normalised(weights: impl Iterator<Item = f64>) -> Vec<f64> {
    let weights = Vec::from_iter(weights);
    let total: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

/// For a positive `x`: by recurrence up to 10, and from there by the asymptotic series.
fn digamma(mut x: f64) -> f64 {
    let mut sum = 0.0;
    while x < 10.0 {
        sum -= 1.0 / x;
        x += 1.0;
    }
    let small = x.powi(-2);
    sum + x.ln() - 0.5 / x - small * (1.0 / 12.0 - small * (1.0 / 120.0 - small / 252.0))
}
