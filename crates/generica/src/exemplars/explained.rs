//! A verdict and exemplars together: the verdict governs them, and they complete its summary.

use super::topic::Topic;
use super::{Exemplar, Exemplars, Exemplifier, Source, Template};
use crate::knowledge::{Assessment, Cases, Finding, Knowledge, Statement};
use crate::{Outcome, Recipe, Result, Sentence};

impl Exemplifier<'_> {
    /// The verdict on one sentence and its exemplars, each in the light of the other. `on_stage` also
    /// hears the verdict as soon as there is one.
    pub fn explain(
        &mut self,
        sentence: &Sentence,
        on_stage: &mut dyn FnMut(&str),
    ) -> Result<(Outcome<Assessment>, Outcome<Exemplars>)> {
        self.explain_early(sentence, &mut |_| {}, on_stage)
    }

    /// As [`Self::explain`]; `on_verdict` gets the verdict before any exemplar is looked for.
    pub(crate) fn explain_early(
        &mut self,
        sentence: &Sentence,
        on_verdict: &mut dyn FnMut(&Assessment),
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
        let finding = self.knowledge.weigh_and_compare(&[&statement])?.pop();
        let assess = |knowledge: &mut Knowledge<'_>, cases: Option<&Cases>| match &finding {
            Some(finding) => knowledge.assessment(&statement, finding, cases),
            None => Ok(Outcome::skipped("no probe was fitted on the ranking model")),
        };
        let topic = match topic {
            Ok(topic) => topic.in_sense_of(&statement),
            Err(refusal) => return Ok((assess(&mut self.knowledge, None)?, refusal.into())),
        };
        // Only a search of both sides can show that a quantifier has no counterexample.
        let is_conclusive = self.recipe == Recipe::Default
            && (!statement.is_quantified()
                || (topic.wants(Template::T4) && topic.wants(Template::T5)));
        let early = finding
            .as_ref()
            .and_then(|it| it.assessment(&statement, None).answer);
        let early = early.inspect(|it| on_verdict(it));
        let summary = early.map(|it| it.ruling.summary + " ").unwrap_or_default();
        let on_stage = &mut |stage: &str| on_stage(&format!("{summary}{stage}"));
        let found = self.find(topic, &statement, finding.as_ref(), on_stage)?;
        let cases = found
            .answer
            .as_ref()
            .filter(|_| is_conclusive)
            .map(|it| it.cases(&statement));
        Ok((assess(&mut self.knowledge, cases.as_ref())?, found))
    }

    /// The exceptions to a sentence that was admitted and weighed already, the best known first.
    pub(crate) fn exceptions_to(
        &mut self,
        sentence: &Sentence,
        mut statement: Statement,
        finding: &Finding,
    ) -> Result<Vec<Exemplar>> {
        let Ok(topic) = Topic::new(sentence, &self.options, self.recipe) else {
            return Ok(Vec::new());
        };
        self.knowledge.settle_sense(&mut statement)?;
        let topic = topic.in_sense_of(&statement);
        let found = self.find(topic, &statement, Some(finding), &mut |_| {})?;
        let mut exceptions = found.answer.unwrap_or_default().exceptions;
        exceptions.sort_by_key(|exemplar| exemplar.source != Source::Lm);
        Ok(exceptions)
    }
}

impl Exemplars {
    /// The subtypes that surely have, and lack, what `statement` says.
    fn cases(&self, statement: &Statement) -> Cases {
        let names = |exemplars: &[Exemplar], template| {
            let is_sure = |it: &&Exemplar| {
                it.template == template && it.confidence >= template.least_confidence()
            };
            let mut sure: Vec<_> = exemplars.iter().filter(is_sure).collect();
            // What a model thinks of unprompted is what people know best.
            sure.sort_by_key(|exemplar| exemplar.source != Source::Lm);
            sure.iter()
                .filter_map(|exemplar| exemplar.subtype.clone())
                .collect()
        };
        let same = names(&self.instantiations, Template::T5);
        let opposite = names(&self.exceptions, Template::T4);
        let (having, lacking) = if statement.is_turned() {
            (opposite, same)
        } else {
            (same, opposite)
        };
        Cases { having, lacking }
    }
}
