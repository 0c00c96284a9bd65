//! Drops exemplars whose own words name people, though their generic does not.

use super::topic::Topic;
use super::{Exemplar, Exemplifier};
use crate::Result;
use crate::generic::{NounPhrase, Suspicion, brings_in_people};
use crate::knowledge::Mention;

impl Exemplifier<'_> {
    /// A subtype is judged as any subject is, unless WordNet has it under the concept. Other new
    /// words are judged by themselves.
    pub(super) fn drop_people(
        &mut self,
        topic: &Topic,
        exemplars: &mut Vec<Exemplar>,
    ) -> Result<()> {
        let generic = topic.generic();
        let mut mentions = Vec::from_iter(exemplars.iter().map(|exemplar| {
            let subject = exemplar.subtype.as_deref().unwrap_or_default();
            let suspicion = if brings_in_people(&exemplar.text, &format!("{generic} {subject}")) {
                Suspicion::Certain
            } else if subject.is_empty() || exemplar.synset.is_some() {
                Suspicion::None
            } else {
                match Suspicion::of(&NounPhrase::kind_of(subject)) {
                    // The generic has passed, and these words add no reason to ask again.
                    Suspicion::Slight if !brings_in_people(subject, &generic) => Suspicion::None,
                    suspicion => suspicion,
                }
            };
            Mention {
                sentence: &exemplar.text,
                subject,
                suspicion,
            }
        }));
        let is_suspect = Vec::from_iter(mentions.iter().map(|it| it.suspicion > Suspicion::None));
        mentions.retain(|mention| mention.suspicion > Suspicion::None);
        let mut are_people = self.knowledge.are_people(&mentions)?.into_iter();
        let mut is_suspect = is_suspect.into_iter();
        exemplars.retain(|_| is_suspect.next() == Some(false) || are_people.next() == Some(false));
        Ok(())
    }
}
