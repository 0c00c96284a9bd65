//! Chooses the WordNet sense of a concept by its sentence: "whale" the animal, not the large person.

use generica_english::wordnet::{self, Pos, Synset};

use super::oracle::Oracle;
use super::subtypes::{Subtype, senses_of};
use super::topic::{Topic, sense_id};
use crate::Result;
use crate::generic::Generic;

/// The most senses whose definitions the model reads.
const MOST_SENSES: usize = 8;
const MOST_GLOSS_WORDS: usize = 24;
/// In nats, for each subtype that the model proposed and that WordNet has under the sense.
const VOTE: f64 = 1.5;

/// A meaning of a generic's concept.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Sense {
    /// Its name in WordNet, as [`Sentence::sense`](crate::Sentence::sense) takes it.
    pub id: String,
    /// Its definition.
    pub gloss: String,
}

/// The senses that the concept of the generic `text` may have, in WordNet's order.
///
/// ```
/// let senses = generica::exemplars::senses("Cranes have long necks");
/// assert!(senses.iter().any(|sense| sense.id == "crane.n.05" && sense.gloss.contains("bird")));
/// ```
pub fn senses(text: &str) -> Vec<Sense> {
    let Ok(frame) = Generic::parse(text).and_then(|generic| generic.frame()) else {
        return Vec::new();
    };
    let lemma = frame.head().lemma.iter();
    let senses = lemma.flat_map(|lemma| wordnet::senses(lemma, Pos::Noun));
    let describe = |sense: Synset| Sense {
        id: sense_id(sense, &frame),
        gloss: sense.gloss().into(),
    };
    senses
        .filter(|sense| !sense.is_instance())
        .map(describe)
        .collect()
}

/// What is known before reading: frequent, early and richly divided senses are likelier.
fn prior(sense: Synset, lemma: &str, place: usize) -> f64 {
    0.5 * f64::from(sense.frequency(lemma)).ln_1p()
        + 0.4 * (sense.descendants().len() as f64).ln_1p()
        - 0.3 * place as f64
        - if sense.is_instance() { 5.0 } else { 0.0 }
}

/// Settles `topic.sense`, unless it was given. `proposed` are subtypes from a model that read the sentence.
pub(super) fn choose(
    topic: &mut Topic,
    oracle: &mut Oracle<'_>,
    proposed: &[&Subtype],
) -> Result<()> {
    if topic.is_sense_given {
        return Ok(());
    }
    let Some(lemma) = topic.frame.head().lemma.clone() else {
        topic.notes.push(format!(
            "WordNet does not have \"{}\", so it gave no subtypes",
            topic.frame.head().noun
        ));
        return Ok(());
    };
    let proposed: Vec<_> = proposed
        .iter()
        .map(|subtype| senses_of(&subtype.phrase.text))
        .collect();
    let weigh = |(place, sense): (usize, Synset)| {
        let votes = proposed
            .iter()
            .filter(|senses| senses.iter().any(|&each| each != sense && each.is_a(sense)))
            .count();
        (sense, prior(sense, &lemma, place) + VOTE * votes as f64)
    };
    let mut senses: Vec<_> = wordnet::senses(&lemma, Pos::Noun)
        .into_iter()
        .enumerate()
        // Generics about people were refused, so a person here is a metaphor.
        .filter(|(_, sense)| sense.lexicographer_file() != "noun.person")
        .map(weigh)
        .collect();
    senses.sort_by(|a, b| b.1.total_cmp(&a.1));
    senses.truncate(MOST_SENSES);
    if senses.len() > 1 {
        let entry = |(sense, _): &(Synset, f64)| {
            let gloss: Vec<_> = sense.gloss().split(' ').take(MOST_GLOSS_WORDS).collect();
            (
                format!("{lemma} (noun): {}.\nExample:", gloss.join(" ")),
                format!(" {}", topic.generic()),
            )
        };
        let fits = oracle.scores(&senses.iter().map(entry).collect::<Vec<_>>())?;
        senses
            .iter_mut()
            .zip(fits)
            .for_each(|((_, score), fit)| *score += fit);
        senses.sort_by(|a, b| b.1.total_cmp(&a.1));
    }
    topic.sense = senses.first().map(|&(sense, _)| sense);
    Ok(())
}
