//! Suggests the tokens that would begin or continue a required phrase.

use std::collections::HashMap;

use generica_engine::Token;

use super::ending::STOPS;
use super::matcher::{Clauses, Matcher, is_word, tidy};
use super::speller::Speller;

/// The usual tokens of one required phrase.
struct Spelling {
    tokens: Vec<Token>,
    clause: Clauses,
    /// Whether it lacks a leading space, and so can only open the text.
    opens_text: bool,
    has_stop: bool,
}

/// The tokens that remain to be written of a required phrase. There is at least one.
#[derive(Clone, Copy)]
pub(super) struct Remainder<'a> {
    pub tokens: &'a [Token],
    pub written: usize,
    /// Whether the phrase has a mark that would otherwise end the sentence, as "Yahoo! Mail" has.
    pub has_stop: bool,
}

impl Remainder<'_> {
    /// The share of the phrase that has been written.
    pub fn progress(&self) -> f64 {
        self.written as f64 / (self.written + self.tokens.len()) as f64
    }
}

#[derive(Default)]
pub(super) struct Guide {
    spellings: Vec<Spelling>,
    /// For a token: the spellings that go on after it, and how many tokens they have up to there.
    places: HashMap<Token, Vec<(usize, usize)>>,
    /// The clauses with a phrase that is not banned and that the model can write.
    pub attainable: Clauses,
}

impl Guide {
    pub fn new(
        speller: &Speller,
        matcher: &Matcher,
        prompt: &str,
        clauses: &[Vec<String>],
    ) -> Self {
        let mut guide = Self::default();
        let needs_no_space = prompt.chars().next_back().is_none_or(|last| {
            last.is_whitespace() || matches!(last, '"' | '“' | '(' | '[' | '-' | '/')
        });
        for (index, clause) in clauses.iter().enumerate() {
            for phrase in clause.iter().filter(|phrase| matcher.allows(phrase)) {
                let phrase = tidy(phrase);
                let mut add = |tokens: Option<Vec<Token>>, opens_text| {
                    guide.spellings.extend(tokens.map(|tokens| Spelling {
                        tokens,
                        clause: 1 << index,
                        opens_text,
                        has_stop: phrase.contains(STOPS),
                    }));
                };
                add(speller.after_word(&format!(" {phrase}")), false);
                if !phrase.starts_with(is_word) {
                    add(speller.after_word(&phrase), false);
                } else if needs_no_space {
                    add(speller.alone(&phrase), true);
                }
            }
        }
        for (index, spelling) in guide.spellings.iter().enumerate() {
            guide.attainable |= spelling.clause;
            for written in 1..spelling.tokens.len() {
                let places = guide.places.entry(spelling.tokens[written - 1]);
                places.or_default().push((index, written));
            }
        }
        guide
    }

    /// The phrases of `open` clauses, whole, that could begin after `generated` tokens.
    pub fn whole(&self, generated: usize, open: Clauses) -> impl Iterator<Item = Remainder<'_>> {
        self.spellings
            .iter()
            .filter(move |each| each.clause & open != 0 && (generated == 0 || !each.opens_text))
            .map(|each| each.remainder(0))
    }

    /// What remains of the phrases of `open` clauses that `generated` ends in the middle of.
    pub fn begun(&self, generated: &[Token], open: Clauses) -> impl Iterator<Item = Remainder<'_>> {
        let places = generated.last().and_then(|last| self.places.get(last));
        let remainder = move |&(index, written): &(usize, usize)| {
            let spelling = &self.spellings[index];
            let fits = spelling.clause & open != 0
                && generated.ends_with(&spelling.tokens[..written])
                && (!spelling.opens_text || generated.len() == written);
            fits.then(|| spelling.remainder(written))
        };
        places.into_iter().flatten().filter_map(remainder)
    }
}

impl Spelling {
    fn remainder(&self, written: usize) -> Remainder<'_> {
        Remainder {
            tokens: &self.tokens[written..],
            written,
            has_stop: self.has_stop,
        }
    }
}
