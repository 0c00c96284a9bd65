//! Names the arcs of a finished tree, where a word's dependents and siblings are all in view.

use super::lexicon::Word;
use super::perceptron::{Features, Model, best_class};
use super::{Dependency, Tag};

/// The relation of each word to its head.
pub fn label(
    model: &impl Model,
    words: &[Word],
    tags: &[Tag],
    heads: &[Option<usize>],
) -> Vec<Dependency> {
    let label_of = |features: Features| Dependency::ALL[guess(model, &features)];
    features(words, tags, heads)
        .map(|arc| arc.map_or(Dependency::Root, label_of))
        .collect()
}

/// The number of the best label.
pub fn guess(model: &impl Model, features: &Features) -> usize {
    let mut scores = [0; Dependency::ALL.len()];
    model.score(features, &mut scores);
    best_class(&scores, |class| class != Dependency::Root as usize).expect("there are many labels")
}

/// The features of each word's arc; `None` for the root.
pub fn features<'a>(
    words: &'a [Word],
    tags: &'a [Tag],
    heads: &'a [Option<usize>],
) -> impl Iterator<Item = Option<Features>> + 'a {
    let mut dependents = vec![Vec::new(); words.len()];
    for (index, head) in heads.iter().enumerate() {
        if let Some(head) = *head {
            dependents[head].push(index);
        }
    }
    let word = |at: Option<usize>| at.and_then(|i| words.get(i)).map_or(0, |word| word.lower);
    let tag = |at: Option<usize>| {
        at.and_then(|i| tags.get(i))
            .map_or(0, |&tag| tag as u32 + 1)
    };
    (0..words.len()).map(move |index| {
        let head = heads[index]?;
        let own = &dependents[index];
        let siblings = &dependents[head];
        let place = siblings.partition_point(|&sibling| sibling < index);
        let before = place.checked_sub(1).map(|p| siblings[p]);
        let after = siblings.get(place + 1).copied();
        let before_head = siblings
            .partition_point(|&s| s < head)
            .checked_sub(1)
            .map(|p| siblings[p]);
        let first = own.first().copied();
        let second = own.get(1).copied();
        let side = u32::from(index < head);
        let own_tag = tag(Some(index)) * 2 + side;
        let pair = own_tag * 64 + tag(Some(head));

        let mut f = Features::with_capacity(20);
        f.add([own_tag]);
        f.add([pair]);
        f.add([words[index].lower, side]);
        f.add([words[index].lower, pair]);
        f.add([words[head].lower, own_tag]);
        f.add([words[index].lower, words[head].lower]);
        f.add([pair, index.abs_diff(head).min(4) as u32]);
        f.add([pair, words[index].files[0]]);
        f.add([pair, tag(heads[head])]);
        f.add([pair, tag(before), tag(after)]);
        f.add([pair, word(after)]);
        f.add([pair, word(before_head)]);
        f.add([pair, tag(first), tag(second)]);
        f.add([side, tag(Some(head)), tag(first)]);
        f.add([side, word(first)]);
        f.add([side, tag(second)]);
        f.add([own_tag, tag(own.last().copied())]);
        f.add([own_tag, tag(index.checked_sub(1)), tag(Some(index + 1))]);
        Some(f)
    })
}
