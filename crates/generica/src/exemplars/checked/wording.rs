//! What a claim's words, and WordNet, say about it before any model is asked.

use generica_english::wordnet;

use crate::exemplars::subtypes::{content_words, phrase};
use crate::exemplars::topic::{Claim, Topic};
use crate::generic::{Number, Polarity, Pos, PropertyHead};
use crate::knowledge::senses_of;

/// How many of a word's senses it may well have.
const SENSES: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wording {
    /// WordNet has the subtype under the concept.
    is_below: bool,
    /// It has it, but only elsewhere.
    is_elsewhere: bool,
    /// The new words repeat the concept, or the property's head.
    repeats: bool,
    /// WordNet has a word of the new property under the old one's head.
    narrows: bool,
    /// The generic says what its kind is, which leaves little room for alternatives.
    classifies: bool,
    /// How many kinds WordNet has under the concept. Where there are few, models invent them.
    subtypes: usize,
    generic_words: usize,
    subject_words: usize,
}

fn narrows(head: &PropertyHead, property: &str) -> bool {
    let commonest = |lemma: &str| wordnet::senses(lemma, head.pos).into_iter().take(SENSES);
    let lemmas = property
        .split(' ')
        .flat_map(|word| wordnet::base_forms(word, head.pos));
    let mut senses = lemmas
        .filter(|&lemma| lemma != head.lemma)
        .flat_map(commonest);
    senses.any(|new| commonest(&head.lemma).any(|old| new != old && new.is_a(old)))
}

impl Wording {
    pub fn of(topic: &Topic, claim: &Claim) -> Self {
        let frame = &topic.frame;
        let subject = &topic.subject(claim).text;
        let repeats = |old: &str, new: &str| {
            let new = content_words(new);
            content_words(old).iter().all(|word| new.contains(word))
        };
        let head = frame.property_head();
        let sense = topic.sense.filter(|_| !topic.is_modified());
        // "Cherry tomatoes" are tomatoes, whether or not WordNet has the whole phrase.
        let whole = senses_of(subject);
        let last = senses_of(subject.rsplit(' ').next().unwrap_or_default());
        let is_below = sense.is_some_and(|sense| {
            whole
                .iter()
                .chain(&last)
                .any(|&each| each != sense && each.is_a(sense))
        });
        let is_known = !whole.is_empty() || !(last.is_empty() || phrase::has_head(subject, topic));
        Self {
            is_below,
            is_elsewhere: claim.subject.is_some() && sense.is_some() && is_known && !is_below,
            classifies: frame.relation(Number::Plural, Polarity::Same) == "are"
                && head.as_ref().is_some_and(|head| head.pos == Pos::Noun),
            narrows: (head.as_ref().zip(claim.property.as_ref()))
                .is_some_and(|(head, (property, _))| narrows(head, property)),
            repeats: match &claim.property {
                Some((property, _)) => head.is_some_and(|head| repeats(&head.text, property)),
                None => repeats(&frame.kind().text, subject),
            },
            subtypes: sense.map_or(0, |sense| sense.descendants().len()),
            generic_words: topic.generic().split(' ').count(),
            subject_words: subject.split(' ').count(),
        }
    }

    pub fn features(self) -> impl Iterator<Item = f32> {
        let flags = [
            self.is_below,
            self.is_elsewhere,
            self.repeats,
            self.narrows,
            self.classifies,
            self.subtypes == 0,
        ];
        let counts = [self.subtypes, self.generic_words, self.subject_words];
        flags
            .map(f32::from)
            .into_iter()
            .chain(counts.map(|count| (count as f32).ln_1p()))
    }
}
