//! What studies need of the recipes: every output with its fate, and parts of the paper's recipe switched off.

use generica_english::inflect;
use serde::{Deserialize, Serialize};

use super::subtypes::lexical::{Lexicons, synonyms};
use super::subtypes::{content_words, is_below};
use super::template::Completion;
use super::topic::Topic;
use super::{Exemplar, ExemplarOptions, Exemplifier, Source, Template, blame_row};
use crate::generic::{Generic, Polarity};
use crate::{Outcome, Recipe, Result, Sentence};

/// Departures from the paper's recipe. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ablation {
    /// The only source of the concept's subtypes.
    pub subjects: Option<Source>,
    /// Beam search from the same prompts, in place of NeuroLogic.
    pub unconstrained: bool,
}

/// An output of a recipe, before the best are chosen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub text: String,
    pub template: Template,
    /// The validity discriminator's probability; `None` if the viability filter removed it.
    pub validity: Option<f64>,
}

impl Exemplifier<'_> {
    /// Every output for one sentence; those of the default recipe in the order that it shows them.
    pub(crate) fn trial(
        &mut self,
        sentence: &Sentence,
        ablation: Ablation,
    ) -> Result<Outcome<Vec<Attempt>>> {
        let mut topic = match self.prepare(sentence)? {
            Ok((topic, _)) => topic,
            Err(refusal) => return Ok(refusal.into()),
        };
        let candidates = self.outputs(sentence, &mut topic, ablation);
        self.tidy();
        candidates
            .map(|candidates| Outcome::ok(candidates, topic.notes))
            .or_else(blame_row)
    }

    fn outputs(
        &mut self,
        sentence: &Sentence,
        topic: &mut Topic,
        ablation: Ablation,
    ) -> Result<Vec<Attempt>> {
        let (mut rated, mut removed) = match self.recipe {
            Recipe::Default => {
                let shown = self.exemplify(sentence, &mut |_| {})?.answer;
                let shown = shown.map(|shown| [shown.exceptions, shown.instantiations].concat());
                (
                    self.rate_validity(topic, shown.unwrap_or_default())?,
                    Vec::new(),
                )
            }
            Recipe::Paper => {
                let (viable, others) = self.paper_outputs(topic, ablation, &mut |_| {})?;
                (self.rate_validity(topic, viable)?, others)
            }
            Recipe::FewShot => (self.few_shot(topic, &mut |_| {})?, Vec::new()),
        };
        self.drop_people(topic, &mut rated)?;
        self.drop_people(topic, &mut removed)?;
        let candidate = |exemplar: Exemplar, is_rated: bool| Attempt {
            validity: is_rated.then_some(exemplar.confidence),
            template: exemplar.template,
            text: exemplar.text,
        };
        let rated = rated.into_iter().map(|each| candidate(each, true));
        Ok(rated
            .chain(removed.into_iter().map(|each| candidate(each, false)))
            .collect())
    }
}

/// Whether `exemplar` has the subject, polarity and completion of `template`, as far as the parser
/// and WordNet can tell. Truth plays no part.
pub(crate) fn follows_template(generic: &str, exemplar: &str, template: Template) -> bool {
    let topic = Topic::new(
        &generic.into(),
        &ExemplarOptions::default(),
        Recipe::Default,
    );
    let (Ok(topic), Ok(generic), Ok(said)) =
        (topic, Generic::parse(generic), Generic::parse(exemplar))
    else {
        return false;
    };
    let shape = template.shape();
    let is_concept = content_words(said.concept()) == content_words(generic.concept());
    // "A rose with thorns" names it, though not at the end.
    let noun = content_words(&topic.frame.head().noun)
        .pop()
        .unwrap_or_default();
    let names_concept = content_words(said.concept())
        .iter()
        .any(|word| word.ends_with(&noun));
    let is_subtype = !is_concept
        && (names_concept
            || (topic.senses().into_iter()).any(|sense| is_below(said.concept(), Some(sense))));
    let has_subject = if shape.concept_subtype {
        is_subtype
    } else {
        is_concept
    };
    let is_opposite = said.negated() != generic.negated();

    let words = content_words(&format!("{} {}", said.relation(), said.property()));
    let has = |phrase: &str| {
        let phrase = content_words(phrase);
        !phrase.is_empty() && words.windows(phrase.len()).any(|window| window == phrase)
    };
    let (has_property, has_narrower) = match topic.frame.property_head() {
        None => (has(generic.property()), false),
        Some(head) => {
            let has_form = |lemma: &String| {
                inflect::inflections(lemma, head.pos)
                    .iter()
                    .any(|form| has(form))
            };
            let wordnet = Lexicons {
                wordnet: true,
                conceptnet: None,
            };
            (
                synonyms(&head.lemma, head.pos).iter().any(has_form),
                wordnet
                    .below_property(&head)
                    .iter()
                    .any(|(lemma, _)| has_form(lemma)),
            )
        }
    };
    let is_modified =
        content_words(said.property()).len() > content_words(generic.property()).len();
    let has_completion = match shape.completion {
        Completion::Alternative => !has_property,
        Completion::Property => has_property,
        Completion::PropertySubtype => has_narrower || (has_property && is_modified),
    };
    has_subject && is_opposite == (shape.polarity == Polarity::Opposite) && has_completion
}
