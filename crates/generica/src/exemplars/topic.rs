//! A generic that may have exemplars, and the claims that can be made about it.

use generica_english::wordnet::Synset;

use super::options::NO_TEMPLATE;
use super::subtypes::Subtype;
use super::{Category, Exemplar, ExemplarOptions, Source, Template, template};
use crate::generic::{Frame, Generic, NounPhrase, Polarity};
use crate::knowledge::{Statement, sense, senses_of};
use crate::outcome::Refusal;
use crate::{Recipe, Sentence};

/// Every candidate repeats the generic, so the work grows with its length.
const MOST_WORDS: usize = 60;

/// A sentence with one of these is still a generic.
const BARE: [&str; 4] = ["gen", "usually", "typically", "generally"];

/// A generic, ready for any recipe.
pub(super) struct Topic {
    pub frame: Frame,
    pub category: Option<Category>,
    pub templates: Vec<Template>,
    /// The sense of the concept, once it is given or chosen.
    pub sense: Option<Synset>,
    /// Whether a model must be told the sense.
    pub is_sense_stated: bool,
    pub notes: Vec<String>,
}

/// A candidate exemplar.
#[derive(Clone, Debug)]
pub(super) struct Claim {
    pub template: Template,
    /// In place of the concept.
    pub subject: Option<Subtype>,
    /// In place of the property, with its source.
    pub property: Option<(String, Source)>,
}

impl Topic {
    pub fn new(
        sentence: &Sentence,
        options: &ExemplarOptions,
        recipe: Recipe,
    ) -> Result<Self, Refusal> {
        let generic = Generic::of(sentence)?;
        if recipe != Recipe::Default {
            paper_exclusion(&generic).map_or(Ok(()), |reason| Err(Refusal::skipped(reason)))?;
        }
        let words = sentence.text.split_whitespace().count();
        if words > MOST_WORDS {
            return Err(Refusal::skipped(format!(
                "it has {words} words, and exemplars are made for at most {MOST_WORDS}"
            )));
        }
        let frame = generic.frame().map_err(Refusal::skipped)?;
        let category = sentence
            .category
            .as_deref()
            .map(str::parse)
            .transpose()
            .map_err(Refusal::error)?
            .or(options.category);
        let templates = options.templates_for(category);
        if templates.is_empty() {
            return Err(Refusal::skipped(NO_TEMPLATE));
        }
        let mut topic = Self {
            frame,
            category,
            templates,
            sense: None,
            is_sense_stated: false,
            notes: generic.notes().to_vec(),
        };
        if !BARE.contains(&generic.quantifier()) {
            topic.notes.push(format!(
                "the exemplars are those of \"{}\"",
                topic.generic()
            ));
        }
        if sentence
            .property
            .as_ref()
            .is_some_and(|given| !generic.has_property(given))
        {
            topic.notes.push(format!(
                "exemplars need all that follows the verb, so their property is \"{}\"",
                generic.property()
            ));
        }
        Ok(topic)
    }

    /// The generic as a bare sentence.
    pub fn generic(&self) -> String {
        self.frame.sentence(self.frame.kind(), Polarity::Same, None)
    }

    /// Whether the concept is narrower than anything that WordNet has: "male hormones".
    pub fn is_modified(&self) -> bool {
        self.frame.head().is_modified()
    }

    pub fn wants(&self, template: Template) -> bool {
        self.templates.contains(&template)
    }

    pub fn note_no_subtypes(&mut self) {
        let kind = &self.frame.kind().text;
        self.notes.push(format!("no subtypes of \"{kind}\" were found, so only templates t1, t3 and t6 can give anything"));
    }

    /// The senses that the concept may have.
    pub fn senses(&self) -> Vec<Synset> {
        sense::of(&self.frame)
    }

    /// Takes the sense of the same sentence's `statement`.
    pub fn in_sense_of(mut self, statement: &Statement) -> Self {
        self.sense = statement.sense;
        self.is_sense_stated = statement.is_sense_stated;
        if self.senses().is_empty() && self.sense.is_none() {
            let noun = &self.frame.head().noun;
            self.notes.push(format!(
                "WordNet does not have \"{noun}\", so it gave no subtypes"
            ));
        }
        self
    }

    pub fn sense_id(&self) -> Option<String> {
        self.sense.map(|sense| sense::id(sense, &self.frame))
    }

    /// The sense of `subtype` that lies under the concept's.
    fn sense_below(&self, subtype: &str) -> Option<Synset> {
        let above = self.sense.filter(|_| !self.is_modified())?;
        senses_of(subtype)
            .into_iter()
            .find(|&sense| sense != above && sense.is_a(above))
    }

    /// The concept as a model should read it: "cranes (lifting devices)" if the sense is stated.
    pub fn kind_for_prompts(&self) -> String {
        match self.sense.filter(|_| self.is_sense_stated) {
            Some(stated) => sense::qualified(self.frame.kind(), stated).text,
            None => self.frame.kind().text.clone(),
        }
    }

    pub fn logical_form(&self) -> String {
        let kind = self.frame.kind();
        let same = Polarity::Same;
        template::logical_form(
            self.category,
            &kind.text,
            &self.frame.relation(kind.number, same),
            &self.frame.property(kind.number, same),
        )
    }

    /// A sentence about `subject` up to its property, as it is written after a connective.
    pub fn opening(&self, subject: &NounPhrase, polarity: Polarity) -> String {
        let opening = self.frame.prompt(subject, polarity);
        let mut characters = opening.chars();
        match characters.next() {
            Some(first) if !opening.starts_with(&subject.text) => {
                first.to_lowercase().chain(characters).collect()
            }
            _ => opening,
        }
    }

    pub fn subject<'a>(&'a self, claim: &'a Claim) -> &'a NounPhrase {
        claim
            .subject
            .as_ref()
            .map_or(self.frame.kind(), |subtype| &subtype.phrase)
    }

    /// The sentence of `claim`, with `polarity` in place of its template's.
    pub fn say(&self, claim: &Claim, polarity: Polarity) -> String {
        self.frame.sentence(
            self.subject(claim),
            polarity,
            claim
                .property
                .as_ref()
                .map(|(property, _)| property.as_str()),
        )
    }

    /// The sentence of `claim` as a mere possibility.
    pub fn hedged(&self, claim: &Claim) -> String {
        let property = claim
            .property
            .as_ref()
            .map(|(property, _)| property.as_str());
        self.frame.hedged().sentence(
            self.subject(claim),
            claim.template.shape().polarity,
            property,
        )
    }

    pub fn sentence(&self, claim: &Claim) -> String {
        self.say(claim, claim.template.shape().polarity)
    }

    pub fn exemplar(&self, claim: &Claim, text: String, confidence: f64) -> Exemplar {
        let narrowed = claim
            .property
            .as_ref()
            .filter(|_| !claim.template.is_alternative());
        let concept_source = claim.subject.as_ref().map(|subtype| subtype.source);
        Exemplar {
            text,
            template: claim.template,
            subtype: claim
                .subject
                .as_ref()
                .map(|subtype| subtype.phrase.text.clone()),
            synset: (claim.subject.as_ref())
                .and_then(|subtype| self.sense_below(&subtype.phrase.text))
                .map(Synset::id),
            property_subtype: narrowed.map(|(property, _)| property.clone()),
            source: concept_source
                .or(narrowed.map(|&(_, source)| source))
                .unwrap_or(Source::None),
            confidence,
        }
    }
}

/// Why the paper would leave this generic out, besides its being about people.
fn paper_exclusion(generic: &Generic) -> Option<String> {
    if !BARE.contains(&generic.quantifier()) {
        Some(format!(
            "\"{}\" quantifies it, and the paper's method is for bare generics",
            generic.quantifier()
        ))
    } else if generic.has_verb_of_consideration() {
        Some("it says how the kind is regarded, which the paper's method leaves out".into())
    } else {
        None
    }
}
