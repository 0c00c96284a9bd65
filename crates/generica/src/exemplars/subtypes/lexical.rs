//! Subtypes from WordNet and ConceptNet.

use generica_english::wordnet::{self, Pos, Synset};

use super::{Source, Subtype, dedup_by_spelling, phrase};
use crate::data::{ConceptNet, LinkKind, WordClass};
use crate::exemplars::topic::Topic;
use crate::generic::PropertyHead;

/// The senses of a property's head whose subtypes are offered; the sentence then picks among them.
const PROPERTY_SENSES: usize = 3;
const MOST_PROPERTY_SUBTYPES: usize = 600;

/// The lexicons in use.
#[derive(Clone, Copy)]
pub(in crate::exemplars) struct Lexicons<'a> {
    pub wordnet: bool,
    pub conceptnet: Option<&'a ConceptNet>,
}

/// Latin names and abbreviations make poor examples, and their synset has a plainer lemma.
fn plain_lemmas(sense: Synset) -> Vec<&'static str> {
    let mut lemmas = sense.lemmas();
    let looks_latin = |lemma: &str| {
        lemma.starts_with(char::is_uppercase)
            && lemma.split(' ').nth(1).is_some_and(|second| {
                second.starts_with(char::is_lowercase) && !wordnet::contains(second, Pos::Noun)
            })
    };
    lemmas.retain(|lemma| lemma.len() > 2 && !lemma.contains('.') && !looks_latin(lemma));
    lemmas
}

fn word_class(pos: Pos) -> WordClass {
    match pos {
        Pos::Noun => WordClass::Noun,
        Pos::Verb => WordClass::Verb,
        Pos::Adjective | Pos::Adverb => WordClass::Adjective,
    }
}

impl Lexicons<'_> {
    /// Every kind and instance of the concept, nearest first.
    pub fn of_concept(self, topic: &Topic) -> Vec<Subtype> {
        let mut found = Vec::new();
        let mut add = |lemma: &str, is_instance, source| {
            found.extend(
                phrase::from_lexicon(lemma, is_instance, topic)
                    .map(|phrase| Subtype { phrase, source }),
            );
        };
        for (below, _) in topic
            .sense
            .filter(|_| self.wordnet)
            .map(Synset::descendants)
            .unwrap_or_default()
        {
            plain_lemmas(below)
                .into_iter()
                .for_each(|lemma| add(lemma, below.is_instance(), Source::Wordnet));
        }
        for link in self
            .conceptnet
            .map(|conceptnet| conceptnet.links(phrase::head(topic), WordClass::Noun))
            .unwrap_or_default()
        {
            add(
                &link.term,
                link.kind == LinkKind::Instance,
                Source::Conceptnet,
            );
        }
        dedup_by_spelling(&mut found, |subtype| &subtype.phrase.text);
        found
    }

    /// Lemmas that are narrower than the property's head, nearest first.
    pub fn below_property(self, head: &PropertyHead) -> Vec<(String, Source)> {
        let senses = wordnet::senses(&head.lemma, head.pos)
            .into_iter()
            .take(if self.wordnet { PROPERTY_SENSES } else { 0 });
        let mut below: Vec<_> = senses
            .flat_map(Synset::descendants)
            .filter(|(sense, _)| !sense.is_instance())
            .collect();
        below.sort_by_key(|&(_, depth)| depth);
        let lemmas = below
            .into_iter()
            .flat_map(|(sense, _)| plain_lemmas(sense))
            .take(MOST_PROPERTY_SUBTYPES);
        let mut found: Vec<_> = lemmas
            .map(|lemma| (lemma.to_owned(), Source::Wordnet))
            .collect();
        let links = self
            .conceptnet
            .map(|conceptnet| conceptnet.links(&head.lemma, word_class(head.pos)))
            .unwrap_or_default();
        found.extend(
            links
                .into_iter()
                .filter(|link| link.kind != LinkKind::Synonym)
                .map(|link| (link.term, Source::Conceptnet)),
        );
        found.retain(|(lemma, _)| *lemma != head.lemma);
        dedup_by_spelling(&mut found, |(lemma, _)| lemma);
        found
    }
}

/// `lemma` and the other lemmas of its commonest sense.
pub(in crate::exemplars) fn synonyms(lemma: &str, pos: Pos) -> Vec<String> {
    let others = wordnet::senses(lemma, pos)
        .first()
        .map(|sense| plain_lemmas(*sense))
        .unwrap_or_default();
    [lemma]
        .into_iter()
        .chain(others.into_iter().filter(|other| *other != lemma))
        .map(String::from)
        .collect()
}
