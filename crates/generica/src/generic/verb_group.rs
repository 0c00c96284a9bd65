//! Reads the auxiliaries, adverbs and negation around a finite verb, down to the main verb.

use generica_english::inflect::{self, VerbForm};
use generica_english::syntax::Tag;
use generica_english::wordnet::{self, Pos};

use super::opening::FREQUENCY_ADVERBS;
use super::words::Word;

/// Adverbs that deny the claim, or nearly do.
pub const NEGATIVE_ADVERBS: &[&str] = &["never", "rarely", "seldom", "hardly", "scarcely"];

/// Indices into the sentence's words.
#[derive(Clone, Debug)]
pub struct VerbGroup {
    /// The first word after the subject: the finite verb, or an adverb before it.
    pub start: usize,
    pub finite: usize,
    pub main: usize,
    /// Where the property starts.
    pub property: usize,
    pub not: Option<usize>,
    pub negative_adverb: Option<usize>,
    pub frequency_adverb: Option<usize>,
}

impl VerbGroup {
    /// Also mends the tags of the verbs. `None` if the group stops at a modal: "Birds can".
    pub fn read(words: &mut [Word], subject: usize, finite: usize) -> Option<Self> {
        let mut start = finite;
        while start > subject + 1 && precedes_verb(&words[start - 1]) {
            start -= 1;
        }
        let mut main = finite;
        while let Some((next, tag)) = governed_verb(words, main) {
            (main, words[next].tag) = (next, tag);
        }
        let mut end = main + 1;
        if words[main].tag == Tag::Modal || words[main].verb_lemma() == "be" {
            let belongs =
                |w: &&Word| is_not(w) || w.is_any(NEGATIVE_ADVERBS) || w.is_any(FREQUENCY_ADVERBS);
            end += words[end..].iter().take_while(belongs).count();
        } else if words.get(end).is_some_and(|word| word.is("n't")) {
            end += 1;
        }
        if end == words.len() && (words[main].tag == Tag::Modal || end > main + 1) {
            return None;
        }
        let ends_here = words
            .get(end)
            .is_none_or(|next| next.is_any(&[".", "!", ",", ";"]));
        let property = if end == main + 1 && ends_here {
            main
        } else {
            end
        };

        let not = (finite..end).find(|&at| {
            is_not(&words[at]) && !words[at + 1..].first().is_some_and(|w| w.is("only"))
        });
        let negative_adverb = (start..end).find(|&at| words[at].is_any(NEGATIVE_ADVERBS));
        // In "do not always" and "very often" the adverb cannot be dropped by itself.
        let stands_alone =
            |at: usize| at == start || !words[at - 1].tag.is_adverb() || words[at - 1].is("also");
        let frequency_adverb =
            (start..property).find(|&at| words[at].is_any(FREQUENCY_ADVERBS) && stands_alone(at));
        Some(Self {
            start,
            finite,
            main,
            property,
            not,
            negative_adverb,
            frequency_adverb,
        })
    }

    /// Where the words after the group start.
    pub fn end(&self) -> usize {
        self.property.max(self.main + 1)
    }

    pub fn verb_is_property(&self) -> bool {
        self.property == self.main
    }
}

fn is_not(word: &Word) -> bool {
    word.is_any(&["not", "n't"])
}

/// Whether a word before the verb belongs to it, unlike the adverb in "Birds everywhere sing".
fn precedes_verb(word: &Word) -> bool {
    word.is_any(&[
        "all",
        "both",
        "each",
        "also",
        "often",
        "always",
        "never",
        "seldom",
        "sometimes",
    ]) || word.tag == Tag::Adverb
        && (word.lower.ends_with("ly")
            || word.is_any(&[
                "not", "still", "just", "even", "almost", "very", "now", "ever", "then",
            ]))
}

/// The verb that the auxiliary at `at` governs, with the tag that it must have.
fn governed_verb(words: &[Word], at: usize) -> Option<(usize, Tag)> {
    let is_between = |word: &Word| is_not(word) || precedes_verb(word) || word.tag == Tag::Adverb;
    let mut next = at
        + 1
        + words[at + 1..]
            .iter()
            .take_while(|word| is_between(word))
            .count();
    let is_negated = words[at + 1..next].iter().any(is_not);
    let is_modal = words[at].tag == Tag::Modal;
    let lemma = words[at].verb_lemma();
    let needs_verb = is_modal || (lemma == "do" && is_negated);
    let is_base =
        |word: &Word| word.tag == Tag::BaseVerb || wordnet::contains(&word.lower, Pos::Verb);
    // The tagger may have taken the verb itself for an adverb: "Cars can slow".
    if needs_verb
        && !words.get(next).is_some_and(is_base)
        && next > at + 1
        && is_base(&words[next - 1])
    {
        next -= 1;
    }
    let word = words.get(next)?;
    let tag = match lemma.as_str() {
        _ if needs_verb => {
            (is_base(word) || word.tag.is_verb() || !word.is_in_wordnet()).then_some(Tag::BaseVerb)
        }
        "do" if words[at].tag.is_finite() => {
            matches!(word.tag, Tag::BaseVerb | Tag::PresentVerb).then_some(Tag::BaseVerb)
        }
        "have" => is_perfect(words, next).then_some(Tag::Participle),
        "be" if word.tag == Tag::Gerund && word.can_be(Pos::Verb) => Some(Tag::Gerund),
        "be" => is_passive(words, next).then_some(Tag::Participle),
        _ => None,
    };
    Some((
        next,
        tag.filter(|_| word.lower.contains(char::is_alphabetic) && !word.is("to"))?,
    ))
}

fn is_participle(word: &Word) -> bool {
    let lemma = inflect::verb_lemma(&word.lower, VerbForm::Participle);
    matches!(word.tag, Tag::Participle | Tag::PastVerb)
        || (word.tag.is_adjective()
            && lemma != word.lower
            && inflect::conjugate(&lemma, VerbForm::Participle) == word.lower)
}

/// Whether the participle at `at` stands before a noun, with at most adjectives between.
fn precedes_noun(words: &[Word], at: usize) -> bool {
    words[at + 1..]
        .iter()
        .find(|word| !word.tag.is_adjective())
        .is_some_and(|word| word.tag.is_noun())
}

/// "Have evolved", but not "have webbed feet".
fn is_perfect(words: &[Word], at: usize) -> bool {
    let word = &words[at];
    let lemma = inflect::verb_lemma(&word.lower, VerbForm::Participle);
    let is_adjectival = wordnet::contains(&word.lower, Pos::Adjective)
        && wordnet::frequency(&lemma, Pos::Verb)
            < 20 * (1 + wordnet::frequency(&word.lower, Pos::Adjective));
    word.is("been")
        || (matches!(word.tag, Tag::Participle | Tag::PastVerb)
            && word.can_be(Pos::Verb)
            && !(precedes_noun(words, at)
                && (is_adjectival || wordnet::frequency(&lemma, Pos::Verb) < 3)))
}

/// "Are used for cooking" and "are called kids", but not "are dried grapes" or "are warm-blooded".
fn is_passive(words: &[Word], at: usize) -> bool {
    let word = &words[at];
    if !is_participle(word) || !word.can_be(Pos::Verb) {
        return false;
    }
    if precedes_noun(words, at) {
        return word.is_any(&[
            "called",
            "considered",
            "named",
            "termed",
            "deemed",
            "given",
            "fed",
            "born",
        ]);
    }
    !word.tag.is_adjective()
        || words
            .get(at + 1)
            .is_some_and(|next| matches!(next.tag, Tag::Preposition | Tag::To))
}
