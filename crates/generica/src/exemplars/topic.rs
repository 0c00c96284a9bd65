//! A generic that may have exemplars, and the claims that can be made about it.

use generica_english::wordnet::{self, Pos, Synset};

use super::options::NO_TEMPLATE;
use super::subtypes::Subtype;
use super::{Category, Exemplar, ExemplarOptions, Source, Template, template};
use crate::generic::{Frame, Generic, NounPhrase, Polarity};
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
    pub is_sense_given: bool,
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
        let sense = sentence
            .sense
            .as_ref()
            .or(options.sense.as_ref())
            .map(|id| given_sense(id, &frame))
            .transpose()?;
        if generic.is_about_people() && !sense.is_some_and(is_device) {
            let harm = "naming the subgroups that it fits would repeat or invent stereotypes";
            return Err(Refusal::skipped(about_people(&frame, harm)));
        }
        let mut topic = Self {
            frame,
            category,
            templates,
            sense,
            is_sense_given: sense.is_some(),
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

    pub fn wants(&self, template: Template) -> bool {
        self.templates.contains(&template)
    }

    pub fn note_no_subtypes(&mut self) {
        let kind = &self.frame.kind().text;
        self.notes.push(format!("no subtypes of \"{kind}\" were found, so only templates t1, t3 and t6 can give anything"));
    }

    /// The senses that the concept may have.
    pub fn senses(&self) -> Vec<Synset> {
        self.frame
            .head()
            .lemma
            .as_deref()
            .map(|lemma| wordnet::senses(lemma, Pos::Noun))
            .unwrap_or_default()
    }

    pub fn sense_id(&self) -> Option<String> {
        self.sense.map(|sense| sense_id(sense, &self.frame))
    }

    /// The concept as a model should read it: "cranes (lifting devices)" if the sense was given.
    pub fn kind_for_prompts(&self) -> String {
        let kind = &self.frame.kind().text;
        let above = self
            .sense
            .filter(|_| self.is_sense_given)
            .and_then(|sense| sense.hypernyms().first().copied());
        above.map_or(kind.clone(), |above| {
            format!("{kind} ({})", NounPhrase::kind_of(above.lemmas()[0]).text)
        })
    }

    pub fn logical_form(&self) -> String {
        let (kind, same) = (self.frame.kind(), Polarity::Same);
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
            property_subtype: narrowed.map(|(property, _)| property.clone()),
            source: concept_source
                .or(narrowed.map(|&(_, source)| source))
                .unwrap_or(Source::None),
            confidence,
        }
    }
}

pub(crate) fn is_device(sense: Synset) -> bool {
    Synset::from_id("device.n.01").is_some_and(|device| sense.is_a(device))
}

/// The reason for a refusal, with the way out for "fans" and "speakers" that are machines.
pub(crate) fn about_people(frame: &Frame, harm: &str) -> String {
    let senses = frame
        .head()
        .lemma
        .as_deref()
        .map(|lemma| wordnet::senses(lemma, Pos::Noun))
        .unwrap_or_default();
    let device = senses.into_iter().find(|&sense| is_device(sense));
    let hint = device
        .map(|sense| {
            format!(
                "; if a device is meant, give the sense {}",
                sense_id(sense, frame)
            )
        })
        .unwrap_or_default();
    format!("the generic is about people, and {harm}{hint}")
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

pub(super) fn sense_id(sense: Synset, frame: &Frame) -> String {
    frame
        .head()
        .lemma
        .as_deref()
        .and_then(|lemma| sense.id_for(lemma))
        .unwrap_or_else(|| sense.id())
}

pub(crate) fn given_sense(id: &str, frame: &Frame) -> Result<Synset, Refusal> {
    let lemma = frame.head().lemma.as_deref();
    let senses = lemma
        .map(|lemma| wordnet::senses(lemma, Pos::Noun))
        .unwrap_or_default();
    // A word that WordNet lacks may borrow the sense of any other.
    let fits =
        |sense: &Synset| senses.contains(sense) || (senses.is_empty() && sense.pos() == Pos::Noun);
    Synset::from_id(id).filter(fits).ok_or_else(|| {
        let offer =
            |&sense: &Synset| format!("; {} is \"{}\"", sense_id(sense, frame), sense.gloss());
        let offers: String = senses.iter().map(offer).collect();
        Refusal::error(format!(
            "{id:?} is not a WordNet sense of \"{}\"{offers}",
            lemma.unwrap_or(&frame.head().noun)
        ))
    })
}
