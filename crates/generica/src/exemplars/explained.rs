//! A verdict and exemplars together: the verdict governs them, and they complete its summary.

use super::topic::Topic;
use super::{Exemplar, Exemplars, Exemplifier, Source, Template, blame_row};
use crate::knowledge::{Assessment, Cases, Statement};
use crate::{Outcome, Recipe, Result, Sentence};

impl Exemplifier<'_> {
    /// The verdict on one sentence and its exemplars, each in the light of the other. `on_stage` also
    /// hears the verdict as soon as there is one.
    pub fn explain(
        &mut self,
        sentence: &Sentence,
        on_stage: &mut dyn FnMut(&str),
    ) -> Result<(Outcome<Assessment>, Outcome<Exemplars>)> {
        let topic = Topic::new(sentence, &self.options, self.recipe);
        let statement = match self.admit(sentence)? {
            Ok(statement) => statement,
            Err(refusal) => {
                return Ok((
                    refusal.clone().into(),
                    topic.err().unwrap_or(refusal).into(),
                ));
            }
        };
        let Some(finding) = self.knowledge.weigh_and_compare(&[&statement])?.pop() else {
            let absent = Outcome::skipped("no probe was fitted on the ranking model");
            return Ok((absent, self.exemplify(sentence, on_stage)?));
        };
        let early = finding.assessment(&statement, None);
        let mut topic = match topic {
            Ok(topic) => topic,
            Err(refusal) => return Ok((early, refusal.into())),
        };
        topic.adopt_sense(&statement);
        let summary = early.answer.map(|it| it.ruling.summary).unwrap_or_default();
        let is_checked = self.recipe == Recipe::Default;
        // Only a search of both sides can show that a quantifier has no counterexample.
        let is_whole = is_checked && topic.wants(Template::T4) && topic.wants(Template::T5);
        if is_checked {
            topic.obey(&statement, &finding);
        }
        let found = self.find(topic, &mut |stage| on_stage(&format!("{summary} {stage}")));
        let found = found.or_else(blame_row)?;
        let cases = found
            .answer
            .as_ref()
            .filter(|_| is_checked)
            .map(|it| it.cases(&statement));
        let cases = cases.filter(|_| is_whole || !statement.is_quantified());
        Ok((finding.assessment(&statement, cases.as_ref()), found))
    }
}

impl Exemplars {
    /// The subtypes that surely have, and lack, what `statement` says.
    fn cases(&self, statement: &Statement) -> Cases {
        let names = |exemplars: &[Exemplar], template| {
            let is_sure = |it: &&Exemplar| {
                it.template == template && it.confidence >= template.least_confidence()
            };
            let mut sure = Vec::from_iter(exemplars.iter().filter(is_sure));
            // What a model thinks of unprompted is what people know best.
            sure.sort_by_key(|exemplar| exemplar.source != Source::Lm);
            sure.iter()
                .filter_map(|exemplar| exemplar.subtype.clone())
                .collect()
        };
        let (same, opposite) = (
            names(&self.instantiations, Template::T5),
            names(&self.exceptions, Template::T4),
        );
        let (having, lacking) = if statement.is_turned() {
            (opposite, same)
        } else {
            (same, opposite)
        };
        Cases { having, lacking }
    }
}
