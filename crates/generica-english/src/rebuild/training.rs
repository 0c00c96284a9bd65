//! Trains the tagger and the parser.

use super::learner::Learner;
use super::pack::pack;
use super::updates::{learn_heads, learn_labels, learn_tags};
use crate::syntax::lexicon::{self, Word};
use crate::syntax::perceptron::{Features, Weights};
use crate::syntax::{Dependency, Tag, VERSION, tagger};

/// How long a model trains, and how many features its asset has room for.
#[derive(Clone, Copy)]
struct Budget {
    epochs: usize,
    features: usize,
}

const TAGGER: Budget = Budget {
    epochs: 6,
    features: 130_000,
};
const HELD_OUT_TAGGER: Budget = Budget {
    epochs: 2,
    features: usize::MAX,
};
const PARSER: Budget = Budget {
    epochs: 7,
    features: 200_000,
};
const LABELLER: Budget = Budget {
    epochs: 4,
    features: 40_000,
};

/// A sentence with its right analysis.
#[derive(Clone, Default)]
pub struct Example {
    /// The words as written.
    pub words: Vec<String>,
    /// The tag of each word.
    pub tags: Vec<Tag>,
    /// The head of each word; `None` for the root.
    pub heads: Vec<Option<usize>>,
    /// The relation of each word to its head.
    pub dependencies: Vec<Dependency>,
}

impl Example {
    fn describe(&self) -> Vec<Word> {
        lexicon::describe(&self.words.iter().map(String::as_str).collect::<Vec<_>>())
    }
}

/// The bytes of the tagger's asset.
pub fn train_tagger(examples: &[Example]) -> Vec<u8> {
    let features: Vec<_> = examples
        .iter()
        .map(|e| tagger::features(&e.describe()))
        .collect();
    let all: Vec<usize> = (0..examples.len()).collect();
    pack(VERSION, &fit_tagger(examples, &features, all, TAGGER))
}

/// The bytes of the parser's asset.
pub fn train_parser(examples: &[Example]) -> Vec<u8> {
    let words: Vec<Vec<Word>> = examples.iter().map(Example::describe).collect();
    let tags = held_out_tags(examples, &words);
    let all: Vec<usize> = (0..examples.len()).collect();
    let attaching = fit(all.clone(), PARSER, |learner, epoch, i| {
        learn_heads(learner, &words[i], &tags[i], &examples[i].heads, epoch > 0);
    });
    let labelling = fit(all, LABELLER, |learner, _, i| {
        let Example {
            heads,
            dependencies,
            ..
        } = &examples[i];
        learn_labels(learner, &words[i], &tags[i], heads, dependencies);
    });
    pack(VERSION, &(attaching, labelling))
}

/// Tags each example with a tagger that never saw it, so that the parser learns from tags as
/// faulty as those it will be given.
fn held_out_tags(examples: &[Example], words: &[Vec<Word>]) -> Vec<Vec<Tag>> {
    const FOLDS: usize = 3;
    let features: Vec<_> = words.iter().map(|words| tagger::features(words)).collect();
    let taggers: Vec<Weights> = (0..FOLDS)
        .map(|fold| (0..examples.len()).filter(|i| i % FOLDS != fold).collect())
        .map(|others| fit_tagger(examples, &features, others, HELD_OUT_TAGGER))
        .collect();
    (0..examples.len())
        .map(|i| tagger::Scores::new(&taggers[i % FOLDS], &features[i]))
        .map(|scores| scores.search(&|_, _| true).expect("every tag is allowed").0)
        .collect()
}

fn fit_tagger(
    examples: &[Example],
    features: &[Vec<Features>],
    chosen: Vec<usize>,
    budget: Budget,
) -> Weights {
    fit(chosen, budget, |learner, _, i| {
        learn_tags(learner, &features[i], &examples[i].tags)
    })
}

/// Calls `learn(learner, epoch, example)` on the chosen examples, in a seeded order.
///
/// A short first run picks the features. Training again on those alone loses less than pruning.
fn fit(
    mut chosen: Vec<usize>,
    budget: Budget,
    mut learn: impl FnMut(&mut Learner, usize, usize),
) -> Weights {
    const TRIAL_EPOCHS: usize = 2;
    let mut random = fastrand::Rng::with_seed(1);
    let mut run = |mut learner: Learner, epochs: usize| {
        for epoch in 0..epochs {
            random.shuffle(&mut chosen);
            for &example in &chosen {
                learn(&mut learner, epoch, example);
            }
        }
        learner.average(budget.features)
    };
    let trial = run(Learner::default(), TRIAL_EPOCHS);
    if budget.epochs <= TRIAL_EPOCHS {
        return trial;
    }
    run(Learner::limited_to(&trial), budget.epochs)
}
