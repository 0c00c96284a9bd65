//! The tree of shared prefixes, and how a set of prefixes is packed into a forward pass.

use std::collections::HashMap;

use crate::Token;
use crate::backend::{Pass, Sight};

/// Tokens whose keys and values have been, or are about to be, computed. A node's index is its
/// slot in the cache, and a parent always comes before its children.
#[derive(Default)]
pub(crate) struct PrefixTree {
    parents: Vec<Option<u32>>,
    tokens: Vec<Token>,
    children: HashMap<(Option<u32>, Token), u32>,
}

impl PrefixTree {
    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    fn push(&mut self, parent: Option<u32>, token: Token) -> u32 {
        let slot = self.len() as u32;
        self.parents.push(parent);
        self.tokens.push(token);
        self.children.entry((parent, token)).or_insert(slot);
        slot
    }

    /// Adds the nodes of `prefix`, and returns how many of them were known.
    pub fn insert(&mut self, prefix: &[Token]) -> usize {
        let known = self.slots_along(&[prefix]);
        let mut node = known.last().copied();
        for &token in &prefix[known.len()..] {
            node = Some(self.push(node, token));
        }
        known.len()
    }

    /// Forgets the nodes from `length` on.
    pub fn truncate(&mut self, length: usize) {
        for slot in length..self.len() {
            let edge = (self.parents[slot], self.tokens[slot]);
            if self.children.get(&edge) == Some(&(slot as u32)) {
                self.children.remove(&edge);
            }
        }
        self.parents.truncate(length);
        self.tokens.truncate(length);
    }

    /// The known nodes along `prefixes`, ascending.
    pub fn slots_along(&self, prefixes: &[&[Token]]) -> Vec<u32> {
        let mut slots = Vec::new();
        for prefix in prefixes {
            let mut node = None;
            slots.extend(prefix.iter().map_while(|&token| {
                node = self.children.get(&(node, token)).copied();
                node
            }));
        }
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    /// Keeps only `slots`, as given by [`Self::slots_along`], and renumbers them from zero.
    pub fn compact(&mut self, slots: &[u32]) {
        let old = std::mem::take(self);
        for &slot in slots {
            let parent = old.parents[slot as usize]
                .map(|parent| slots.partition_point(|&each| each < parent) as u32);
            self.push(parent, old.tokens[slot as usize]);
        }
    }

    /// Adds the leading `prefixes`, which are sorted and distinct, until about `row_budget` nodes are
    /// new. The pass computes the new nodes, and wants one row for each prefix that it took.
    pub fn pack(&mut self, prefixes: &[&[Token]], row_budget: usize, layers: usize) -> Pass {
        let cached = self.len();
        let mut positions = Vec::new();
        let mut wanted = Vec::new();
        let mut path: Vec<u32> = Vec::new();
        let mut previous: &[Token] = &[];
        for &prefix in prefixes {
            let shared = prefix
                .iter()
                .zip(previous)
                .take_while(|(a, b)| a == b)
                .count();
            path.truncate(shared);
            // The next pass may compute the shared part again, so run on while that would be costly.
            let repeated = path.iter().filter(|&&slot| slot as usize >= cached).count();
            if positions.len() >= row_budget + 4 * repeated {
                break;
            }
            for (position, &token) in prefix.iter().enumerate().skip(shared) {
                let parent = path.last().copied();
                let known = self.children.get(&(parent, token)).copied();
                let is_last = position + 1 == prefix.len();
                // Only keys and values are cached, so a wanted token is computed even if it is known.
                let fresh = (known.is_none() || is_last).then(|| {
                    positions.push(position as u32);
                    self.push(parent, token)
                });
                path.extend(known.or(fresh));
            }
            wanted.push(positions.len() - 1);
            previous = prefix;
        }
        Pass {
            tokens: self.tokens[cached..].to_vec(),
            positions,
            sight: Sight::Ancestors(self.parents.clone()),
            wanted,
            layers,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_tokens_are_packed_once() {
        let pass = PrefixTree::default().pack(&[&[0, 1], &[0, 1, 2], &[0, 3, 2]], 100, 1);
        assert_eq!(pass.tokens, [0, 1, 2, 3, 2]);
        assert_eq!(pass.positions, [0, 1, 2, 1, 2]);
        assert_eq!(pass.wanted, [1, 2, 4]);
        assert_eq!(pass.visible_slots(4, None), [0, 3, 4]);
        assert_eq!(pass.visible_slots(4, Some(2)), [3, 4]);
    }

    #[test]
    fn extending_a_known_prefix_costs_one_row() {
        let mut tree = PrefixTree::default();
        tree.pack(&[&[0, 1, 2], &[0, 5]], 100, 1);
        tree.compact(&tree.slots_along(&[&[0, 5]]));
        let pass = tree.pack(&[&[0, 5, 7]], 100, 1);
        assert_eq!(
            (pass.tokens.as_slice(), pass.visible_slots(0, None)),
            (&[7][..], vec![0, 1, 2])
        );
    }
}
