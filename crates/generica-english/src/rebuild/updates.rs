//! How the tagger, the parser and the labeller each learn from one sentence.

use super::learner::Learner;
use crate::syntax::labeller::{features, guess};
use crate::syntax::lexicon::Word;
use crate::syntax::parser::{LEFT, RIGHT, SHIFT, State};
use crate::syntax::perceptron::{Features, Model, best_class};
use crate::syntax::tagger::{Scores, transition};
use crate::syntax::{Dependency, Tag};

pub fn learn_tags(learner: &mut Learner, words: &[Features], gold: &[Tag]) {
    /// The right tags must win by this much, which generalises better than merely winning.
    const MARGIN: i32 = 20;

    learner.step();
    let mut scores = Scores::new(learner, words);
    for (emission, &tag) in scores.emissions.iter_mut().zip(gold) {
        emission[tag as usize] -= MARGIN;
    }
    let (guess, _) = scores.search(&|_, _| true).expect("every tag is allowed");
    for index in 0..gold.len() {
        let before = |tags: &[Tag]| index.checked_sub(1).map(|i| tags[i]);
        if guess[index] != gold[index] {
            learner.update(&words[index], gold[index] as usize, 1);
            learner.update(&words[index], guess[index] as usize, -1);
        }
        if (before(&guess), guess[index]) != (before(gold), gold[index]) {
            learner.update(&transition(before(gold)), gold[index] as usize, 1);
            learner.update(&transition(before(&guess)), guess[index] as usize, -1);
        }
    }
}

/// With `explore` it follows its own mistakes, and learns to recover.
pub fn learn_heads(
    learner: &mut Learner,
    words: &[Word],
    tags: &[Tag],
    gold: &[Option<usize>],
    explore: bool,
) {
    /// The right action must win by this much, which generalises better than merely winning.
    const MARGIN: i32 = 40;

    let mut state = State::new(words, tags);
    while !state.is_finished() {
        learner.step();
        let features = state.features();
        let mut scores = [0; 3];
        learner.score(&features, &mut scores);
        let costs = [SHIFT, LEFT, RIGHT].map(|a| state.allows(a).then(|| cost(&state, a, gold)));
        let least = costs.into_iter().flatten().min();
        let right = best_class(&scores, |a| costs[a] == least).expect("some action is allowed");
        let mut action = right;
        if let Some(wrong) = best_class(&scores, |a| costs[a] > least) {
            if scores[wrong] + MARGIN > scores[right] {
                learner.update(&features, right, 1);
                learner.update(&features, wrong, -1);
            }
            if explore && scores[wrong] > scores[right] {
                action = wrong;
            }
        }
        state.apply(action);
    }
}

/// The dynamic oracle: how many right arcs the action would put out of reach.
fn cost(state: &State, action: usize, gold: &[Option<usize>]) -> usize {
    let next = state.next;
    let Some((&top, beneath)) = state.stack.split_last() else {
        return 0;
    };
    if action == SHIFT {
        let dependents = state
            .stack
            .iter()
            .filter(|&&word| gold[word] == Some(next))
            .count();
        return dependents + usize::from(gold[next].is_none_or(|head| beneath.contains(&head)));
    }
    let dependents = gold[next..]
        .iter()
        .filter(|&&head| head == Some(top))
        .count();
    let loses_head = match gold[top] {
        None => beneath.is_empty(),
        Some(head) if action == LEFT => head > next || beneath.last() == Some(&head),
        Some(head) => head >= next,
    };
    dependents + usize::from(loses_head)
}

pub fn learn_labels(
    learner: &mut Learner,
    words: &[Word],
    tags: &[Tag],
    heads: &[Option<usize>],
    gold: &[Dependency],
) {
    for (arc, &right) in features(words, tags, heads).zip(gold) {
        let Some(features) = arc else { continue };
        learner.step();
        let guessed = guess(learner, &features);
        if guessed != right as usize {
            learner.update(&features, right as usize, 1);
            learner.update(&features, guessed, -1);
        }
    }
}
