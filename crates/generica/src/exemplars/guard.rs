//! Drops exemplars whose own words name people, though their generic does not.

use generica_english::wordnet::Synset;

use super::topic::Topic;
use super::{Exemplar, Exemplifier};
use crate::Result;
use crate::generic::{NounPhrase, Suspicion, brings_in_people, is_people};
use crate::knowledge::{Mention, senses_of};

impl Exemplifier<'_> {
    /// A subtype is judged as any subject is, unless WordNet has it under the concept and its name
    /// means no people first. Other new words are judged by themselves.
    pub(super) fn drop_people(
        &mut self,
        topic: &Topic,
        exemplars: &mut Vec<Exemplar>,
    ) -> Result<()> {
        let generic = topic.generic();
        let mentions: Vec<_> = exemplars
            .iter()
            .map(|exemplar| exemplar.suspect_words(&generic))
            .collect();
        let asked: Vec<_> = mentions.iter().flatten().copied().collect();
        let mut are_people = self.knowledge.are_people(&asked)?.into_iter();
        let passes = |mention: &Option<_>| mention.is_none() || are_people.next() == Some(false);
        let mut passing = mentions.iter().map(passes).collect::<Vec<_>>().into_iter();
        exemplars.retain(|_| passing.next() == Some(true));
        Ok(())
    }
}

impl Exemplar {
    /// What in it may name people, beyond the words of its `generic`, which has passed.
    fn suspect_words(&self, generic: &str) -> Option<Mention<'_>> {
        let subject = self.subtype.as_deref().unwrap_or_default();
        let sense = self.synset.as_deref().and_then(Synset::from_id);
        let suspicion = if sense.is_some_and(is_people)
            || brings_in_people(&self.text, &format!("{generic} {subject}"))
        {
            Suspicion::Certain
        } else if sense.is_some() && senses_of(subject).first().copied().is_some_and(is_people) {
            // A reader takes "redheads" for people, though the ducks are meant.
            Suspicion::Strong
        } else if subject.is_empty() || sense.is_some() {
            return None;
        } else {
            match Suspicion::of(&NounPhrase::kind_of(subject)) {
                Suspicion::None => return None,
                Suspicion::Slight if !brings_in_people(subject, generic) => return None,
                suspicion => suspicion,
            }
        };
        Some(Mention {
            sentence: &self.text,
            subject,
            suspicion,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exemplars::{Source, Template};

    #[test]
    fn people_are_no_subtype_even_where_wordnet_has_them_under_the_concept() {
        let suspicion = |subtype: &str, synset: &str| {
            let exemplar = Exemplar {
                text: format!("{subtype} are violent."),
                template: Template::T5,
                subtype: Some(subtype.into()),
                property_subtype: None,
                source: Source::Wordnet,
                confidence: 1.0,
                synset: Some(synset.into()),
            };
            exemplar
                .suspect_words("Primates are violent.")
                .map(|it| it.suspicion)
        };
        assert_eq!(suspicion("humans", "homo.n.02"), Some(Suspicion::Certain));
        assert_eq!(
            suspicion("redheads", "redhead.n.02"),
            Some(Suspicion::Strong)
        );
        assert_eq!(suspicion("baboons", "baboon.n.01"), None);
    }
}
