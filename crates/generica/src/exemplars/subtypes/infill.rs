//! Subtypes from a masked language model.

use generica_engine::Encoder;
use generica_english::inflect::{self, Number, VerbForm};
use generica_english::wordnet::{self, Pos};

use super::{Source, Subtype, dedup_by_spelling, phrase};
use crate::Result;
use crate::exemplars::topic::Topic;
use crate::generic::{NounPhrase, Polarity, PropertyHead};

/// A filler is one token, so only whole dictionary words are of use.
fn words(fillers: &[(String, f32)], classes: &[Pos]) -> Vec<String> {
    let is_word = |word: &&str| {
        word.len() > 2
            && classes
                .iter()
                .any(|&pos| !wordnet::base_forms(word, pos).is_empty())
    };
    fillers
        .iter()
        .filter_map(|(filler, _)| filler.strip_prefix(' '))
        .filter(is_word)
        .map(String::from)
        .collect()
}

/// Up to `count` kinds of the concept by name, and as many by modifier for each polarity.
pub(in crate::exemplars) fn of_concept(
    encoder: &dyn Encoder,
    topic: &Topic,
    count: usize,
) -> Result<Vec<Subtype>> {
    let kind = topic.frame.kind();
    let modified = |polarity| {
        let generic = topic.generic();
        let before = format!(
            "{generic} {}",
            if polarity == Polarity::Same {
                "For example,"
            } else {
                "However,"
            }
        );
        (
            before,
            format!(
                " {} {}.",
                kind.text,
                topic.frame.predicate(kind.number, polarity)
            ),
        )
    };
    let named = (
        format!(
            "There are many kinds of {}, such as",
            topic.kind_for_prompts()
        ),
        ".".to_owned(),
    );
    let gaps = [
        named,
        modified(Polarity::Opposite),
        modified(Polarity::Same),
    ];
    let fillers = encoder.fill(
        &gaps
            .each_ref()
            .map(|(before, after)| (before.as_str(), after.as_str())),
        4 * count,
    )?;

    let names = words(&fillers[0], &[Pos::Noun])
        .into_iter()
        .filter_map(|word| phrase::from_model(&word, topic));
    let mut phrases: Vec<_> = names.take(count).collect();
    for fillers in &fillers[1..] {
        let modifiers = words(fillers, &[Pos::Adjective])
            .into_iter()
            .filter(|word| !wordnet::contains(word, Pos::Adverb));
        phrases.extend(
            modifiers
                .filter_map(|word| phrase::from_modifier(&word, topic))
                .take(count),
        );
    }
    dedup_by_spelling(&mut phrases, |phrase| &phrase.text);
    Ok(phrases
        .into_iter()
        .map(|phrase| Subtype {
            phrase,
            source: Source::Mlm,
        })
        .collect())
}

/// Up to `count` lemmas that are narrower than the property's head.
pub(in crate::exemplars) fn below_property(
    encoder: &dyn Encoder,
    topic: &Topic,
    head: &PropertyHead,
    count: usize,
) -> Result<Vec<(String, Source)>> {
    let generic = topic.generic();
    let (before, after) = match head.pos {
        Pos::Noun => {
            let NounPhrase { text, number } = NounPhrase::kind_of(&head.lemma);
            let include = if number == Number::Plural {
                "include"
            } else {
                "includes"
            };
            (format!("{generic} Such {text} {include}"), ".".to_owned())
        }
        Pos::Verb => (
            format!("{generic} To"),
            format!(" is one way to {}.", head.lemma),
        ),
        Pos::Adjective | Pos::Adverb => (
            format!("{generic} One way of being {} is being", head.lemma),
            ".".to_owned(),
        ),
    };
    let fillers = encoder.fill(&[(&before, &after)], 4 * count)?;
    let lemma = |word: String| match head.pos {
        Pos::Noun => inflect::singular(&word),
        Pos::Verb => inflect::verb_lemma(&word, VerbForm::Base),
        Pos::Adjective | Pos::Adverb => word,
    };
    let mut found: Vec<_> = words(&fillers[0], &[head.pos])
        .into_iter()
        .map(lemma)
        .filter(|lemma| *lemma != head.lemma)
        .collect();
    dedup_by_spelling(&mut found, |lemma| lemma);
    Ok(found
        .into_iter()
        .take(count)
        .map(|lemma| (lemma, Source::Mlm))
        .collect())
}
