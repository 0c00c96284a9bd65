//! The words that hold a claim back: hedges and quantifiers.

use generica_english::syntax::Tag;

use super::sentence::{Word, main_verb};

const HEDGES: &str = "may might could possibly potentially probably perhaps presumably apparently";
const HEDGES_BEFORE_TO: &str = "appear appears appeared seem seems seemed thought believed";
const HEDGING_FRAMES: &str = "suggest suggests suggested suggesting suggestive hint hints";
const QUANTIFIERS: &str = "some many most several few certain";
const SHARES: &str = "% percent cent half third thirds quarter quarters minority majority subset";
const FREQUENCIES: &str = "often sometimes occasionally usually typically frequently rarely seldom";

/// The first hedge on a claim itself: "may", "appears to".
pub(super) fn hedge(words: &[Word]) -> Option<&[Word]> {
    (0..words.len()).find_map(|at| {
        let word = &words[at];
        if word.is_in(HEDGES_BEFORE_TO) {
            return words
                .get(at..at + 2)
                .filter(|pair| pair[1].lower == "to" || pair[1].tag.is_adjective());
        }
        let is_hedge = word.is_in(HEDGES) && word.tag != Tag::ProperNoun
            || word.is_in("likely unlikely") && !is_compared(words, at);
        is_hedge.then(|| &words[at..=at])
    })
}

/// The words around a clause's verb, where a hedge or an adverb bears on the whole clause.
pub(super) fn around_verb(clause: &[Word]) -> &[Word] {
    let Some(verb) = main_verb(clause) else {
        return clause;
    };
    let adverbs = clause[..verb]
        .iter()
        .rev()
        .take_while(|it| it.tag.is_adverb());
    let after = clause[verb + 1..].iter().take_while(|it| {
        !it.tag.is_noun() && !matches!(it.tag, Tag::Determiner | Tag::Preposition)
    });
    &clause[verb - adverbs.count()..=verb + after.count()]
}

/// The verb that offers a claim without vouching for it: "suggests".
pub(super) fn hedging_frame(words: &[Word]) -> Option<&[Word]> {
    words.chunks(1).find(|word| word[0].is_in(HEDGING_FRAMES))
}

/// "More likely" and "as often" measure, and hold nothing back.
fn is_compared(words: &[Word], at: usize) -> bool {
    at > 0 && words[at - 1].is_in("more less most least as equally how")
}

/// The adverb that says how often a clause holds.
pub(super) fn frequency(words: &[Word]) -> Option<&[Word]> {
    let at =
        (0..words.len()).find(|&at| words[at].is_in(FREQUENCIES) && !is_compared(words, at))?;
    Some(&words[at..=at])
}

/// The quantifier of a clause's subject, or of the cases it holds in, and the words after it.
pub(super) fn quantifier(clause: &[Word]) -> Option<(&[Word], &[Word])> {
    let verb = main_verb(clause)?;
    (0..clause.len()).find_map(|at| {
        let opens = match at.checked_sub(1).map(|before| &clause[before]) {
            Some(before) if before.is_in("in among") => true,
            Some(before) => at < verb && before.is_in(", : ; that but and only about although"),
            None => true,
        };
        let length = quantifier_length(&clause[at..]).filter(|_| opens)?;
        Some(clause[at..].split_at(length))
    })
}

/// The length of the quantifier that `words` start with: "some", "a third of", "12 of".
fn quantifier_length(words: &[Word]) -> Option<usize> {
    let is_amount = |word: &Word| word.tag == Tag::Numeral || word.is_in(SHARES);
    let amount = words
        .iter()
        .take_while(|word| is_amount(word) || word.is_in("a the per small"))
        .count();
    let next = words.get(amount)?;
    if next.lower == "of" && words[..amount].last().is_some_and(is_amount) {
        return Some(amount + 1);
    }
    // Not "most importantly".
    let is_determiner = words[0].is_in(QUANTIFIERS) && !words.get(1)?.tag.is_adverb();
    is_determiner.then_some(1)
}

/// Whether a claim says, in any way, that it holds only of some or at times.
pub(super) fn is_quantified(words: &[Word]) -> bool {
    let lists = [QUANTIFIERS, SHARES, FREQUENCIES, "tend tends always"];
    (0..words.len()).any(|at| {
        lists.iter().any(|list| words[at].is_in(list)) || quantifier_length(&words[at..]).is_some()
    })
}
