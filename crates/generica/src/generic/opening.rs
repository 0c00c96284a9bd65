//! Reads what precedes the subject: adverbs, a fronted phrase and a quantifier.

use std::ops::Range;

use generica_english::syntax::Tag;

use super::words::Word;

/// Longer ones come before their prefixes.
const DETERMINERS: &[&str] = &[
    "not all",
    "not every",
    "not many",
    "almost all",
    "nearly all",
    "virtually all",
    "almost no",
    "almost every",
    "nearly every",
    "very few",
    "a few",
    "a lot of",
    "lots of",
    "all",
    "most",
    "some",
    "no",
    "few",
    "many",
    "much",
    "several",
    "various",
    "every",
    "each",
    "any",
];

/// Adverbs that say how often, and can be dropped without reversing the claim.
pub const FREQUENCY_ADVERBS: &[&str] = &[
    "usually",
    "typically",
    "generally",
    "normally",
    "always",
    "often",
    "sometimes",
    "frequently",
    "occasionally",
    "ordinarily",
    "commonly",
];
const FREQUENCY_PHRASES: &[&str] = &["generally speaking", "in general", "as a rule"];

/// Ranges index the sentence's words, and are empty where it has no such part.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    pub adverb: Range<usize>,
    /// "In winter", without its comma.
    pub fronted: Range<usize>,
    pub determiner: Range<usize>,
    /// Where the subject starts.
    pub subject: usize,
}

impl Opening {
    pub fn read(words: &[Word]) -> Self {
        let mut opening = Self::default();
        let mut at = 0;
        loop {
            let rest = &words[at..];
            let adverb = frequency_length(rest);
            if adverb > 0 {
                opening.adverb = at..at + adverb;
                at += adverb;
            } else if is_connective(rest) {
                at += 1;
            } else if let Some(length) = fronted_length(rest).filter(|_| opening.fronted.is_empty())
            {
                opening.fronted = at..at + length;
                at += length;
            } else {
                break;
            }
            at += usize::from(words.get(at).is_some_and(|word| word.is(",")));
        }
        opening.subject = at + determiner_length(&words[at..]);
        opening.determiner = at..opening.subject;
        opening
    }

    /// The place in "In a hotel, you will find ...", given where the subject ends.
    pub fn place(&self, words: &[Word], subject_end: usize) -> Option<Range<usize>> {
        let is_impersonal =
            matches!(&words[self.subject..subject_end], [w] if w.is_any(&["you", "one", "there"]));
        let is_place = self.fronted.len() > 1
            && !self.states_purpose(words)
            && !words[self.fronted.clone()]
                .iter()
                .any(|word| word.opens_clause() || word.tag.is_finite());
        (is_impersonal && is_place).then(|| self.fronted.start + 1..self.fronted.end)
    }

    pub fn states_purpose(&self, words: &[Word]) -> bool {
        phrase_length(
            &words[self.fronted.clone()],
            &["in order to", "in order for"],
        ) > 0
    }
}

/// How many words a leading quantifier takes up, be it a determiner or an adverb with its comma.
pub fn quantifier_length(words: &[Word]) -> usize {
    match frequency_length(words) {
        0 => determiner_length(words),
        length => length + usize::from(words.get(length).is_some_and(|word| word.is(","))),
    }
}

fn determiner_length(words: &[Word]) -> usize {
    phrase_length(words, DETERMINERS)
}

fn frequency_length(words: &[Word]) -> usize {
    // In "Commonly used drugs ...", the adverb belongs to the subject.
    let modifies_next = words.get(1).is_some_and(|next| next.tag == Tag::Participle);
    match phrase_length(words, FREQUENCY_PHRASES) {
        0 if !modifies_next => phrase_length(words, FREQUENCY_ADVERBS),
        length => length,
    }
}

/// "However, ..." and "But ...".
fn is_connective(words: &[Word]) -> bool {
    let [first, second, ..] = words else {
        return false;
    };
    first.is_any(&["but", "and"])
        || (first.tag == Tag::Adverb && second.is(",") && first.lower != "never")
}

fn fronted_length(words: &[Word]) -> Option<usize> {
    let first = words.first()?;
    if !matches!(first.tag, Tag::Preposition | Tag::To | Tag::WhAdverb) {
        return None;
    }
    let comma = words.iter().position(|word| word.is(","));
    let pronoun = || {
        words
            .iter()
            .skip(2)
            .position(|w| w.is_any(&["you", "there"]))
            .map(|at| at + 2)
    };
    comma.or_else(pronoun)
}

/// The length of the first of `phrases` that `words` start with and go on after, or 0.
fn phrase_length(words: &[Word], phrases: &[&str]) -> usize {
    let lengths = phrases.iter().filter_map(|phrase| {
        let length = phrase.split(' ').count();
        let fits = words.len() > length && phrase.split(' ').zip(words).all(|(p, word)| word.is(p));
        fits.then_some(length)
    });
    lengths.into_iter().next().unwrap_or(0)
}
