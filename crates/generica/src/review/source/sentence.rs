//! A tagged sentence and its clauses.
//!
//! Clauses are cut from the tags alone: the parser loses its way in long scientific sentences.

use std::ops::Range;

use generica_english::segment;
use generica_english::syntax::{Lattice, Tag};
use generica_english::wordnet::{self, Pos};

/// Looking for a missed verb takes time in the square of a sentence's words.
const LONGEST_RETAGGED: usize = 100;

pub(super) struct Word {
    pub range: Range<usize>,
    pub lower: String,
    pub tag: Tag,
}

impl Word {
    /// Whether it is one of `words`, which spaces separate.
    pub fn is_in(&self, words: &str) -> bool {
        words.split(' ').any(|word| word == self.lower)
    }

    pub fn is_auxiliary(&self) -> bool {
        self.tag == Tag::Modal || self.is_in("is are was were has have had do does did")
    }
}

pub(super) fn tag(sentence: &str) -> Vec<Word> {
    let lattice = Lattice::new(sentence);
    let with_tags = |tags: Vec<Tag>| -> Vec<Word> {
        let word = |(range, tag): (&Range<usize>, Tag)| Word {
            range: range.clone(),
            lower: segment::normalise(&sentence[range.clone()]),
            tag,
        };
        lattice.words().iter().zip(tags).map(word).collect()
    };
    let words = with_tags(lattice.best().tags);
    // "(We found that) memory improved in mice" must have a verb, though the tagger sees none.
    let start = (1..words.len())
        .find(|&at| opens_complement(&words, at))
        .unwrap_or(0);
    let seen = main_verb(&words[start..]).map(|at| start + at);
    if seen.is_some_and(|at| !is_mistaken_noun(&words, at)) || words.len() > LONGEST_RETAGGED {
        return words;
    }
    let is_verb = |&at: &usize| !wordnet::base_forms(&words[at].lower, Pos::Verb).is_empty();
    // The tagger leans to the present, so a word that reads well as a past goes first.
    let is_past = |&at: &usize| {
        words[at].lower.ends_with("ed")
            && words[at - 1].tag.is_noun()
            && words
                .get(at + 1)
                .is_none_or(|it| !it.is_in("by with to from"))
    };
    let verbs = (start + 1..words.len()).filter(is_verb);
    let past = verbs.clone().find(is_past);
    let readings = verbs
        .filter(|&at| past.is_none_or(|past| past == at))
        .filter_map(|verb| {
            lattice.best_where(|at, tag| match at {
                _ if Some(at) == past => tag == Tag::PastVerb,
                _ if at == verb => tag.is_finite(),
                _ => Some(at) != seen || tag.is_noun(),
            })
        });
    let best = readings.max_by(|a, b| a.score.total_cmp(&b.score));
    best.map_or(words, |reading| with_tags(reading.tags))
}

/// As a verb, "extract" would disagree in "Tea extract reduced weight".
fn is_mistaken_noun(words: &[Word], at: usize) -> bool {
    matches!(&words[at - 1..], [noun, verb, next, ..]
        if noun.tag == Tag::Noun && verb.tag == Tag::PresentVerb && !verb.is_auxiliary() && next.lower.ends_with("ed"))
}

fn opens_complement(words: &[Word], at: usize) -> bool {
    words[at].lower == "that" && (words[at].tag == Tag::Preposition || words[at - 1].tag.is_verb())
}

/// The bytes that some neighbouring words cover.
pub(super) fn span(words: &[Word]) -> Range<usize> {
    let ends = words.first().zip(words.last());
    ends.map_or(0..0, |(first, last)| first.range.start..last.range.end)
}

/// The words that lie in `bytes`.
pub(super) fn within<'a>(words: &'a [Word], bytes: &Range<usize>) -> &'a [Word] {
    let before = |byte| words.partition_point(|word| word.range.start < byte);
    &words[before(bytes.start)..before(bytes.end)]
}

/// The clauses of a sentence, each with its relative clauses.
pub(super) fn clauses(words: &[Word]) -> Vec<&[Word]> {
    let joints = (1..words.len()).filter(|&at| {
        let (before, word) = (&words[at - 1], &words[at]);
        word.is_in("; : but whereas while although because")
            || opens_complement(words, at)
            || word.lower == "and" && words.get(at + 1).is_some_and(|it| it.tag.is_finite())
            || word.is_in("and suggesting indicating") && before.tag == Tag::Comma
            || word.tag == Tag::Comma && words[0].is_in("although while whereas because since")
    });
    let mut found = Vec::new();
    let mut start = 0;
    for joint in joints {
        if main_verb(&words[start..joint]).is_some() && main_verb(&words[joint..]).is_some() {
            found.push(&words[start..joint]);
            start = joint;
        }
    }
    found.push(&words[start..]);
    found
}

/// The first verb of a clause's own predicate.
pub(super) fn main_verb(clause: &[Word]) -> Option<usize> {
    let mut is_subordinate = false;
    let mut verbs = Vec::new();
    for (at, word) in clause.iter().enumerate() {
        // "Up-regulated" may be a verb; "cancer-related" is not.
        let is_compound = word
            .lower
            .find('-')
            .is_some_and(|prefix| prefix > "down".len());
        if word.is_in("who which whose where when if than")
            || word.tag == Tag::WhDeterminer && at > 0
        {
            is_subordinate = true;
        } else if at > 0
            && !is_compound
            && word.tag.is_finite()
            && !std::mem::take(&mut is_subordinate)
        {
            verbs.push(at);
        }
    }
    // In "Patients admitted at night die sooner", the tagger may take "admitted" for a past.
    let doubt = |&at: &usize| {
        let before_preposition = clause
            .get(at + 1)
            .is_some_and(|it| matches!(it.tag, Tag::Preposition | Tag::To));
        (
            !clause[at].is_auxiliary(),
            clause[at].tag == Tag::PastVerb && before_preposition,
        )
    };
    verbs.into_iter().min_by_key(doubt)
}

/// The verbs of a clause in the past: "was not associated".
pub(super) fn past_verbs(clause: &[Word]) -> Option<&[Word]> {
    let verbs = &clause[main_verb(clause)?..];
    let helpers = verbs
        .iter()
        .take_while(|it| it.is_auxiliary() || it.tag.is_adverb() || it.is_in("more less"))
        .count();
    let has_head = verbs
        .get(helpers)
        .is_some_and(|it| it.tag.is_verb() || it.tag.is_adjective());
    let length = if has_head { helpers + 1 } else { 1 };
    (verbs[0].tag == Tag::PastVerb).then(|| &verbs[..length])
}
