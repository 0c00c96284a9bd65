//! A greedy arc-hybrid dependency parser with a dynamic oracle (Goldberg and Nivre 2013).

use super::Tag;
use super::lexicon::Word;
use super::perceptron::{Features, Model, best_class};

/// Push the next word on the stack.
pub const SHIFT: usize = 0;
/// Pop the stack's top and attach it to the next word.
pub const LEFT: usize = 1;
/// Pop the stack's top and attach it to the word beneath.
pub const RIGHT: usize = 2;

/// The dependents found so far on one side of a word.
#[derive(Clone, Copy, Default)]
struct Side {
    outermost: Option<usize>,
    second: Option<usize>,
    count: u32,
    /// One bit for each tag among them.
    tags: u64,
}

pub struct State<'a> {
    words: &'a [Word],
    tags: &'a [Tag],
    pub stack: Vec<usize>,
    pub next: usize,
    heads: Vec<Option<usize>>,
    left: Vec<Side>,
    right: Vec<Side>,
}

impl<'a> State<'a> {
    pub fn new(words: &'a [Word], tags: &'a [Tag]) -> Self {
        let sides = vec![Side::default(); words.len()];
        let heads = vec![None; words.len()];
        Self {
            words,
            tags,
            stack: Vec::new(),
            next: 0,
            heads,
            left: sides.clone(),
            right: sides,
        }
    }

    /// The word left alone on the stack at the end is the root.
    pub fn is_finished(&self) -> bool {
        self.next == self.words.len() && self.stack.len() <= 1
    }

    pub fn allows(&self, action: usize) -> bool {
        match action {
            SHIFT => self.next < self.words.len(),
            LEFT => self.next < self.words.len() && !self.stack.is_empty(),
            RIGHT => self.stack.len() > 1,
            _ => false,
        }
    }

    pub fn apply(&mut self, action: usize) {
        if action == SHIFT {
            self.stack.push(self.next);
            self.next += 1;
            return;
        }
        let dependent = self.stack.pop().expect("the action is allowed");
        let head = if action == LEFT {
            self.next
        } else {
            self.stack[self.stack.len() - 1]
        };
        let side = if action == LEFT {
            &mut self.left[head]
        } else {
            &mut self.right[head]
        };
        side.second = side.outermost.replace(dependent);
        side.count += 1;
        side.tags |= 1 << self.tags[dependent] as u64;
        self.heads[dependent] = Some(head);
    }

    /// Named as in Zhang and Nivre (2011): s for the stack, b for the words to come.
    pub fn features(&self) -> Features {
        let stacked = |depth: usize| self.stack.iter().rev().nth(depth).copied();
        let coming = |ahead: usize| Some(self.next + ahead).filter(|&i| i < self.words.len());
        let word = |at: Option<usize>| at.map_or(0, |i| self.words[i].lower);
        let tag = |at: Option<usize>| at.map_or(0, |i| self.tags[i] as u32 + 1);
        let file = |at: Option<usize>| {
            at.map_or(0, |i| {
                self.words[i].files[usize::from(self.tags[i].is_verb())]
            })
        };
        let left = |at: Option<usize>| at.map_or(Side::default(), |i| self.left[i]);
        let right = |at: Option<usize>| at.map_or(Side::default(), |i| self.right[i]);
        let set = |side: Side| (side.tags ^ (side.tags >> 29)) as u32;
        let [s0, s1, s2] = [0, 1, 2].map(stacked);
        let [b0, b1, b2, b3] = [0, 1, 2, 3].map(coming);

        let mut f = Features::with_capacity(80);
        for at in [s0, s1, b0, b1] {
            f.add([tag(at)]);
            f.add([word(at), tag(at)]);
        }
        for (a, b) in [(s0, b0), (s1, s0)] {
            let distance = a
                .zip(b)
                .map_or(0, |(a, b)| (b - a).min(5) + usize::from(b - a > 9));
            f.add([word(a), word(b)]);
            f.add([word(a), tag(a), tag(b)]);
            f.add([tag(a), word(b), tag(b)]);
            f.add([tag(a), tag(b)]);
            f.add([tag(a), tag(b), distance as u32]);
            f.add([tag(a), file(a), tag(b), file(b)]);
            f.add([word(a), word(left(b).outermost)]);
            f.add([tag(a), file(a), word(left(b).outermost)]);
            f.add([tag(a), tag(b), set(left(a))]);
            f.add([tag(a), tag(b), set(left(b))]);
            f.add([
                tag(a),
                tag(b),
                tag(left(a).outermost),
                tag(left(b).outermost),
            ]);
            for side in [left(a), right(a), left(b)] {
                f.add([tag(a), tag(b), tag(side.outermost), tag(side.second)]);
                f.add([tag(a), tag(b), word(side.outermost)]);
            }
        }
        f.add([tag(s0), tag(b0), tag(b1)]);
        f.add([tag(s0), word(b0), tag(b1)]);
        f.add([tag(s0), tag(b0), word(b1)]);
        f.add([tag(s0), tag(b0), tag(b1), tag(b2)]);
        f.add([tag(b0), tag(b1), tag(b2), tag(b3)]);
        f.add([tag(s1), tag(s0), tag(b0)]);
        f.add([tag(s1), tag(s0), word(b0)]);
        f.add([tag(s1), word(s0), tag(b0)]);
        f.add([word(s1), tag(s0), tag(b0)]);
        f.add([tag(s1), tag(s0), tag(b0), tag(b1)]);
        f.add([tag(s2), tag(s1), tag(s0)]);
        f.add([tag(s2), tag(s1), tag(s0), tag(b0)]);
        f.add([word(s0), word(b0), tag(b1)]);
        f.add([word(b0), word(b1)]);
        f.add([word(b2)]);
        f.add([tag(s0), left(s0).count, right(s0).count]);
        f.add([word(s0), right(s0).count]);
        f.add([tag(s0), set(right(s0)), tag(b0)]);
        f.add([tag(s1), set(right(s1)), tag(s0)]);
        f.add([tag(s0), tag(b0), self.stack.len().min(4) as u32]);
        f.add([tag(s1), tag(s0), word(left(s0).outermost), word(b0)]);
        f
    }
}

/// The head of each word.
pub fn attach(model: &impl Model, words: &[Word], tags: &[Tag]) -> Vec<Option<usize>> {
    let mut state = State::new(words, tags);
    while !state.is_finished() {
        let mut scores = [0; 3];
        model.score(&state.features(), &mut scores);
        state.apply(best_class(&scores, |a| state.allows(a)).expect("some action is allowed"));
    }
    state.heads
}
