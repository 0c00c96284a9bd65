//! Which WordNet sense of a kind is meant: "whale" the animal, and not the large person.

use generica_english::wordnet::{self, Pos, Synset};

use super::{Knowledge, Statement, senses_of, taxonomy};
use crate::Result;
use crate::generic::{Frame, Generic, NounPhrase};
use crate::outcome::Refusal;

/// The most senses whose definitions the model reads.
const MOST_SENSES: usize = 8;
/// In nats: a sentence seldom lifts a sense that starts further behind the likeliest.
const WITHIN_REACH: f64 = 5.0;
/// In nats: a sense is sure if it leads every other by this much.
const SURE_LEAD: f64 = 2.5;
const MOST_GLOSS_WORDS: usize = 14;
/// The last of a context that the model reads.
const CONTEXT_CHARACTERS: usize = 160;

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
    let describe = |sense: Synset| Sense {
        id: id(sense, &frame),
        gloss: sense.gloss().into(),
    };
    let kinds = of(&frame).into_iter().filter(|sense| !sense.is_instance());
    kinds.map(describe).collect()
}

/// The senses that a frame's concept may have.
pub(crate) fn of(frame: &Frame) -> Vec<Synset> {
    wordnet::senses(frame.head().lemma.as_deref().unwrap_or_default(), Pos::Noun)
}

/// The name of `sense` after the frame's own word for it.
pub(crate) fn id(sense: Synset, frame: &Frame) -> String {
    let own = frame
        .head()
        .lemma
        .as_deref()
        .and_then(|lemma| sense.id_for(lemma));
    own.unwrap_or_else(|| sense.id())
}

/// "Cranes (lifting devices)"
pub(crate) fn qualified(kind: &NounPhrase, sense: Synset) -> NounPhrase {
    let above = sense
        .hypernyms()
        .first()
        .map(|above| NounPhrase::kind_of(above.lemmas()[0]));
    NounPhrase {
        text: above.map_or(kind.text.clone(), |above| {
            format!("{} ({})", kind.text, above.text)
        }),
        number: kind.number,
    }
}

pub(super) fn given(name: &str, frame: &Frame) -> Result<Synset, Refusal> {
    let senses = of(frame);
    // A word that WordNet lacks may borrow the sense of any other.
    let fits =
        |sense: &Synset| senses.contains(sense) || (senses.is_empty() && sense.pos() == Pos::Noun);
    Synset::from_id(name).filter(fits).ok_or_else(|| {
        let offer = |&sense: &Synset| format!("; {} is \"{}\"", id(sense, frame), sense.gloss());
        let offers: String = senses.iter().map(offer).collect();
        let word = frame.head().lemma.as_deref().unwrap_or(&frame.head().noun);
        Refusal::error(format!(
            "{name:?} is not a WordNet sense of \"{word}\"{offers}"
        ))
    })
}

/// The likeliest senses before reading, with their log-odds: frequent, early and richly divided ones.
/// They are from `only`, unless that is empty.
fn contenders(lemma: &str, only: &[Synset]) -> Vec<(Synset, f64)> {
    let senses = wordnet::senses(lemma, Pos::Noun);
    // The order of senses that were never counted says nothing: the seal is the ninth, after its fur.
    let counted = senses.iter().filter(|it| it.frequency(lemma) > 0).count();
    let prior = |(place, sense): (usize, Synset)| {
        let odds = 0.5 * f64::from(sense.frequency(lemma)).ln_1p()
            + 0.4 * (sense.descendants().len() as f64).ln_1p()
            - 0.3 * place.min(counted) as f64;
        (sense, odds)
    };
    // Generics about people were refused, so a person here is a metaphor.
    let is_meant = |(_, sense): &(usize, Synset)| {
        !sense.is_instance()
            && sense.lexicographer_file() != "noun.person"
            && (only.is_empty() || only.contains(sense))
    };
    let senses = senses.into_iter().enumerate();
    let mut senses: Vec<_> = senses.filter(is_meant).map(prior).collect();
    senses.sort_by(|a, b| b.1.total_cmp(&a.1));
    let best = senses.first().map_or(0.0, |best| best.1);
    senses.retain(|(_, odds)| best - odds <= WITHIN_REACH);
    senses.truncate(MOST_SENSES);
    senses
}

/// The sense that a frame's concept most often has.
pub(super) fn favourite(frame: &Frame) -> Option<Synset> {
    Some(contenders(frame.head().lemma.as_deref()?, &[]).first()?.0)
}

impl Knowledge<'_> {
    /// Unless it has one, gives `statement` the sense under whose definition the model finds it likeliest.
    pub fn settle_sense(&mut self, statement: &mut Statement) -> Result<()> {
        let lemma = statement.frame.head().lemma.clone().unwrap_or_default();
        let Some(likeliest) = favourite(&statement.frame).filter(|_| statement.sense.is_none())
        else {
            return Ok(());
        };
        // "Cranes are lifting devices" says which is meant, but "Dolphins are fish" is a mistake.
        let is_mistake = statement.context.is_none() && taxonomy::settles(statement) == Some(false);
        let in_class = if is_mistake {
            Vec::new()
        } else {
            taxonomy::senses_in_class(statement)
        };
        let mut senses = contenders(&lemma, &in_class);
        if senses.len() > 1 && !is_mistake {
            let context = statement
                .context
                .as_deref()
                .map(|text| format!(" {}", ending(text)));
            let example = format!("{} {}.", context.unwrap_or_default(), statement.text);
            let entry = |(sense, _): &(Synset, f64)| {
                let gloss: Vec<_> = sense.gloss().split(' ').take(MOST_GLOSS_WORDS).collect();
                let definition = format!("{lemma} (noun): {}.\nExample:", gloss.join(" "));
                (definition, example.clone())
            };
            let fits = self
                .prompter
                .scores(&senses.iter().map(entry).collect::<Vec<_>>())?;
            (senses.iter_mut().zip(fits)).for_each(|((_, odds), fit)| *odds += fit);
            senses.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        // The plural may be a word of its own, whose senses were not weighed: "glasses", "arms".
        let has_other_word = senses_of(&statement.frame.kind().text)
            .iter()
            .any(|it| !of(&statement.frame).contains(it));
        statement.is_sense_sure = senses
            .get(1)
            .is_none_or(|next| senses[0].1 - next.1 >= SURE_LEAD)
            && (!has_other_word || !in_class.is_empty());
        statement.sense = Some(senses[0].0);
        statement.is_sense_stated = statement.context.is_some() && senses[0].0 != likeliest;
        Ok(())
    }
}

/// The last whole words of a context.
fn ending(context: &str) -> &str {
    let start = context.ceil_char_boundary(context.len().saturating_sub(CONTEXT_CHARACTERS));
    match context[start..].split_once(' ') {
        Some((_, whole_words)) if start > 0 => whole_words.trim(),
        _ => context[start..].trim(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_sense_that_was_never_counted_contends_wherever_it_stands() {
        for (lemma, id) in [
            ("seal", "seal.n.09"),
            ("beaver", "beaver.n.07"),
            ("date", "date.n.08"),
        ] {
            let senses = super::contenders(lemma, &[]);
            let ids = Vec::from_iter(senses.iter().flat_map(|(it, _)| it.id_for(lemma)));
            assert!(ids.contains(&id.into()), "{ids:?}");
        }
    }
}
