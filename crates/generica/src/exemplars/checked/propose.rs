//! Gathers the claims worth checking: the ranking model or a server proposes, and the small one shortlists lexicons.

use super::prompts;
use super::triviality::{changes_the_property, is_tautology};
use crate::Result;
use crate::exemplars::served::Sequel;
use crate::exemplars::subtypes::{self, Subtype, content_words, dedup_by_spelling, phrase};
use crate::exemplars::template::Completion;
use crate::exemplars::topic::{Claim, Topic};
use crate::exemplars::{Effort, Exemplifier, Source, Template};
use crate::generic::Polarity;
use crate::prompter::{Choice, Listed, Listing};

/// The most tokens of a proposed subtype or property.
const PHRASE_TOKENS: usize = 6;
/// Beginnings that a shortlist follows at a time. The small model computes 16 rows at once.
const SHORTLIST_WIDTH: usize = 16;
/// A `top` beyond this buys no more candidates.
const MOST_SHOWN: usize = 20;
/// Budgets are for a predicate of up to this many words, and shrink for a longer one.
pub(super) const USUAL_WORDS: usize = 8;

/// How many candidates to take from each source.
#[derive(Clone, Copy)]
struct Budget(f64);

impl Budget {
    fn new(effort: Effort, topic: &Topic) -> Self {
        let words = topic.generic().split(' ').count().max(USUAL_WORDS);
        Self(if effort == Effort::Quick { 1.0 } else { 4.0 } * USUAL_WORDS as f64 / words as f64)
    }

    fn of(self, quick: usize) -> usize {
        (quick as f64 * self.0).ceil() as usize
    }
}

/// Kinds of the concept, by the list that they were found for.
#[derive(Default)]
struct Subjects {
    lacking: Vec<Subtype>,
    having: Vec<Subtype>,
}

fn proposed<'a>(topic: &'a Topic, listed: &'a [Listed]) -> impl Iterator<Item = Subtype> + 'a {
    listed
        .iter()
        .filter_map(|(text, _)| phrase::from_model(text, topic))
        .map(|phrase| Subtype {
            phrase,
            source: Source::Lm,
        })
}

fn listing(prompt: String, width: usize) -> Listing {
    Listing {
        prompt,
        width,
        most_tokens: PHRASE_TOKENS,
    }
}

impl Exemplifier<'_> {
    /// Candidates for the topic's templates. A subtype that may lack or have the property is offered
    /// once, as t4 if that is wanted, and the evidence decides.
    pub(in crate::exemplars) fn propose(
        &mut self,
        topic: &mut Topic,
        on_stage: &mut dyn FnMut(&str),
    ) -> Result<Vec<Claim>> {
        on_stage("Proposing subtypes");
        let budget = Budget::new(self.options.effort, topic);
        self.rank.keep(
            &topic
                .templates
                .iter()
                .map(|&template| prompts::preamble(template))
                .collect::<Vec<_>>(),
        )?;
        let is_written = |template: &Template| self.uses(Source::Lm) || template.is_alternative();
        if let Some(served) = self
            .served()
            .filter(|_| topic.templates.iter().any(is_written))
        {
            let proposer = served.name();
            let checker = &self.rank.model().info().name;
            topic.notes.push(format!(
                "{proposer} proposed the exemplars of source lm; {checker} checked them here"
            ));
        }
        let found = self.subjects(topic, budget)?;
        let mut claims = Vec::new();
        if let Some(template) = [Template::T4, Template::T5]
            .into_iter()
            .find(|&template| topic.wants(template))
        {
            let mut subjects = [&found.lacking[..], &found.having].concat();
            dedup_by_spelling(&mut subjects, |subtype| &subtype.phrase.text);
            claims.extend(subjects.into_iter().map(|subject| Claim {
                template,
                subject: Some(subject),
                property: None,
            }));
        }
        on_stage("Proposing other properties");
        claims.extend(self.with_other_properties(topic, &found, budget)?);
        Ok(claims)
    }

    fn list(&mut self, listings: &[Listing], sequel: Sequel) -> Result<Vec<Vec<Listed>>> {
        match self.served() {
            Some(served) => served.list(listings, sequel),
            None => self.rank.list(listings),
        }
    }

    fn subjects(&mut self, topic: &mut Topic, budget: Budget) -> Result<Subjects> {
        let wants_lacking = topic.wants(Template::T4);
        let wants_having = [Template::T2, Template::T5, Template::T7]
            .into_iter()
            .any(|template| topic.wants(template));
        let top = self.options.top.get().min(MOST_SHOWN);
        let mut subjects = Subjects::default();
        if self.uses(Source::Lm) {
            let mut listings = Vec::from_iter(
                wants_having.then(|| listing(prompts::list(topic, Polarity::Same), budget.of(4))),
            );
            if wants_lacking {
                listings.push(listing(
                    prompts::list(topic, Polarity::Opposite),
                    budget.of(6),
                ));
                listings.push(listing(prompts::exceptions_in_prose(topic), budget.of(6)));
                listings.push(listing(prompts::members(topic), budget.of(2 * top)));
            }
            let lists = self.list(&listings, Sequel::List)?;
            let (having, lacking) = lists.split_at(usize::from(wants_having));
            subjects.having.extend(proposed(topic, &having.concat()));
            subjects.lacking.extend(proposed(topic, &lacking.concat()));
        }
        if !(wants_lacking || wants_having) {
            return Ok(subjects);
        }

        // The lexicons' hormones are not male hormones, so a model's proposals are better if there are any.
        let lexical = if topic.is_modified() && self.uses(Source::Lm) {
            Vec::new()
        } else {
            self.lexicons().of_concept(topic)
        };
        let phrases: Vec<_> = lexical
            .iter()
            .map(|subtype| subtype.phrase.text.as_str())
            .collect();
        if !phrases.is_empty() {
            self.score.keep(&[prompts::LISTS])?;
        }
        // A small model knows which members are familiar, and little of which lack the property. So
        // many more are checked than could be shown.
        let for_lacking = if wants_lacking { 3 * top / 2 } else { 0 };
        let wanted = [
            (
                wants_lacking,
                Polarity::Opposite,
                for_lacking,
                &mut subjects.lacking,
            ),
            (
                wants_having,
                Polarity::Same,
                2 * top - for_lacking,
                &mut subjects.having,
            ),
        ];
        let wanted = Vec::from_iter(wanted.into_iter().filter(|each| each.0));
        let choices = wanted.iter().map(|&(_, polarity, count, _)| Choice {
            prompt: prompts::list(topic, polarity),
            phrases: &phrases,
            width: budget.of(count).max(SHORTLIST_WIDTH),
        });
        let chosen = self.score.choose(&Vec::from_iter(choices), ",")?;
        for ((_, _, count, found), chosen) in wanted.into_iter().zip(chosen) {
            let chosen = chosen.into_iter().take(budget.of(count));
            found.extend(chosen.map(|(index, _)| lexical[index].clone()));
        }

        let mut either = Vec::new();
        if self.options.effort == Effort::Thorough && self.uses(Source::Lm) {
            let listed = self.list(
                &[listing(subtypes::prompted::prompt(topic), budget.of(4))],
                Sequel::List,
            )?;
            either.extend(proposed(topic, &listed[0]));
        }
        if let Some(encoder) = self.infill() {
            either.extend(subtypes::infill::of_concept(encoder, topic, budget.of(3))?);
        }
        subjects.having.extend(either);
        dedup_by_spelling(&mut subjects.having, |subtype| &subtype.phrase.text);
        for found in [&mut subjects.lacking, &mut subjects.having] {
            found.retain(|subtype| !is_tautology(topic, &subtype.phrase.text));
        }
        if subjects.lacking.is_empty() && subjects.having.is_empty() {
            topic.note_no_subtypes();
        }
        Ok(subjects)
    }

    /// Claims of the templates that replace the property.
    fn with_other_properties(
        &mut self,
        topic: &Topic,
        subjects: &Subjects,
        budget: Budget,
    ) -> Result<Vec<Claim>> {
        // Subtypes that WordNet confirms make the safest subjects.
        let is_confirmed =
            |subtype: &&Subtype| subtypes::is_below(&subtype.phrase.text, topic.sense);
        let safest = |subtypes: &[Subtype]| {
            let (confirmed, others): (Vec<_>, Vec<_>) = subtypes.iter().partition(is_confirmed);
            confirmed
                .into_iter()
                .chain(others)
                .take(budget.of(1))
                .cloned()
                .collect::<Vec<_>>()
        };
        let typical = safest(&subjects.having);
        // A kind that lacks the property often has an alternative to it.
        let mut varied = [safest(&subjects.lacking), typical.clone()].concat();
        dedup_by_spelling(&mut varied, |subtype| &subtype.phrase.text);

        let mut openings = Vec::new();
        for &template in topic
            .templates
            .iter()
            .filter(|template| template.shape().completion != Completion::Property)
        {
            let claim = |subject: Option<&Subtype>| Claim {
                template,
                subject: subject.cloned(),
                property: None,
            };
            if template.shape().concept_subtype {
                openings.extend(
                    if template.is_alternative() {
                        &varied
                    } else {
                        &typical
                    }
                    .iter()
                    .map(|subject| (claim(Some(subject)), 3)),
                )
            } else {
                openings.push((
                    claim(None),
                    budget.of(if template == Template::T1 { 5 } else { 3 }),
                ))
            }
        }
        // An alternative is no subtype, so the model writes it whatever the sources of subtypes are.
        let written: Vec<_> = openings
            .iter()
            .filter(|(claim, _)| claim.template.is_alternative() || self.uses(Source::Lm))
            .collect();
        let listings: Vec<_> = written
            .iter()
            .map(|(claim, width)| listing(prompts::before_property(topic, claim), *width))
            .collect();
        let mut claims = Vec::new();
        for ((opening, _), listed) in written
            .into_iter()
            .zip(self.list(&listings, Sequel::Phrase)?)
        {
            claims.extend(listed.into_iter().map(|(property, _)| Claim {
                property: Some((property, Source::Lm)),
                ..opening.clone()
            }));
        }

        let narrowing: Vec<_> = openings
            .iter()
            .filter(|(claim, _)| !claim.template.is_alternative())
            .collect();
        if let Some(head) = topic
            .frame
            .property_head()
            .filter(|_| !narrowing.is_empty())
        {
            let lemmas = self.below_property(topic, &head, budget.of(6))?;
            let properties: Vec<_> = lemmas
                .iter()
                .map(|(lemma, _)| head.substitute(lemma))
                .collect();
            let phrases: Vec<_> = properties.iter().map(String::as_str).collect();
            let preambles = narrowing
                .iter()
                .map(|(opening, _)| prompts::preamble(opening.template));
            self.score.keep(&Vec::from_iter(preambles))?;
            let count = budget.of(if self.uses(Source::Lm) { 1 } else { 3 });
            let choices = narrowing.iter().map(|(opening, _)| Choice {
                prompt: prompts::before_property(topic, opening),
                phrases: &phrases,
                width: count.max(SHORTLIST_WIDTH / 2),
            });
            let chosen = self.score.choose(&Vec::from_iter(choices), ".")?;
            for ((opening, _), chosen) in narrowing.into_iter().zip(chosen) {
                let claim = |&(index, _): &(usize, f64)| Claim {
                    property: Some((properties[index].clone(), lemmas[index].1)),
                    ..opening.clone()
                };
                claims.extend(chosen.iter().take(count).map(claim));
            }
        }

        let mut seen = std::collections::HashSet::new();
        claims.retain(|claim| {
            changes_the_property(topic, claim)
                && seen.insert((claim.template, content_words(&topic.sentence(claim))))
        });
        Ok(claims)
    }
}
