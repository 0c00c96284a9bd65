//! Fits the regressions behind `confidence`. For the workspace's own tasks only.

use std::collections::BTreeMap;

use generica_english::wordnet::Synset;
use serde::{Deserialize, Serialize};

use super::confidence::{self, FAMILIES, Logistic};
use super::evidence::{self, Evidence};
use super::triviality::is_tautology;
use super::wording::Wording;
use crate::OptionError;
use crate::exemplars::subtypes::Subtype;
use crate::exemplars::topic::{Claim, Topic};
use crate::exemplars::{ExemplarOptions, Exemplifier, Source, Template};
use crate::generic::{NounPhrase, Number};
use crate::knowledge::Statement;
use crate::outcome::Refusal;
use crate::stats::logistic::Regression;
use crate::{Error, Recipe, Result, Sentence};

/// Generics are dealt into this many folds, so that no score comes from a fit that saw its generic.
const FOLDS: usize = 6;
/// L2, on standardised features. It is shared among the rows, so that a family with few examples is
/// held back the most.
const PENALTY: f64 = 4.0;

/// What a candidate really is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Label {
    /// A true exception.
    Exception,
    /// A true instantiation.
    Instantiation,
    /// Neither: false, off the point, or not a real kind of the concept.
    Neither,
}

/// A candidate of one generic, as a row of a file of labels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LabelledClaim {
    /// The generic.
    pub generic: String,
    /// The sense of its concept.
    pub sense: Option<String>,
    /// A t4 row stands for t5 as well.
    pub template: Template,
    /// The subject, if it is not the concept.
    pub subtype: Option<String>,
    /// Whether that takes a singular verb.
    pub singular: bool,
    /// The property, if it is not the generic's.
    pub property: Option<String>,
    /// Empty until it is labelled.
    pub label: Option<Label>,
}

/// A labelled candidate with its evidence.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measured {
    /// What was measured.
    pub candidate: LabelledClaim,
    evidence: Evidence,
}

/// The confidence of one reading of a candidate, from fits that never saw its generic.
pub struct HeldOut<'a> {
    /// What was rated.
    pub candidate: &'a LabelledClaim,
    /// As which template.
    pub template: Template,
    /// Its confidence.
    pub confidence: f64,
    /// The same, where there is an NLI model.
    pub with_judge: f64,
    /// Whether its label agrees.
    pub is_right: bool,
}

fn refuse(generic: &str, refusal: Refusal) -> Error {
    OptionError::general(format!("{generic}: {}", refusal.reason)).into()
}

impl Exemplifier<'_> {
    /// What the default recipe would check for `generic` if it held, unlabelled.
    pub fn candidates(&mut self, generic: &str) -> Result<Vec<LabelledClaim>> {
        let sentence = Sentence::from(generic);
        let mut topic = Topic::new(&sentence, &self.options, Recipe::Default)
            .map_err(|it| refuse(generic, it))?;
        let mut statement = Statement::of(&sentence).map_err(|it| refuse(generic, it))?;
        self.knowledge.settle_sense(&mut statement)?;
        topic.sense = statement.sense;
        let claims = self.propose(&mut topic, &mut |_| {})?;
        self.tidy();
        let candidate = |claim: Claim| LabelledClaim {
            generic: generic.into(),
            sense: topic.sense_id(),
            template: claim.template,
            singular: topic.subject(&claim).number == Number::Singular,
            subtype: claim.subject.map(|subtype| subtype.phrase.text),
            property: claim.property.map(|(property, _)| property),
            label: None,
        };
        Ok(claims.into_iter().map(candidate).collect())
    }

    /// The evidence on candidates, which share one generic. Those that would not be checked are left out.
    pub fn measure(&mut self, candidates: &[LabelledClaim]) -> Result<Vec<Measured>> {
        let Some(first) = candidates.first() else {
            return Ok(Vec::new());
        };
        let topic = first.topic()?;
        let mut candidates = candidates.to_vec();
        candidates.retain(|it| {
            !it.subtype
                .as_ref()
                .is_some_and(|name| is_tautology(&topic, name))
        });
        let claims: Vec<_> = candidates.iter().map(LabelledClaim::claim).collect();
        let judge = self.models.judge.as_ref();
        let believed = evidence::believe(&topic, &claims, &mut self.knowledge)?;
        let mut claims: Vec<_> = claims.iter().zip(believed).collect();
        evidence::complete(&topic, &mut claims, &mut self.knowledge, judge)?;
        let measured = candidates.into_iter().zip(claims);
        Ok(measured
            .map(|(candidate, (_, evidence))| Measured {
                candidate,
                evidence,
            })
            .collect())
    }
}

impl LabelledClaim {
    fn topic(&self) -> Result<Topic> {
        let topic = Topic::new(
            &self.generic.as_str().into(),
            &ExemplarOptions::default(),
            Recipe::Default,
        );
        Ok(Topic {
            sense: self.sense.as_deref().and_then(Synset::from_id),
            ..topic.map_err(|refusal| refuse(&self.generic, refusal))?
        })
    }

    fn claim(&self) -> Claim {
        let number = if self.singular {
            Number::Singular
        } else {
            Number::Plural
        };
        Claim {
            template: self.template,
            subject: self.subtype.clone().map(|text| Subtype {
                phrase: NounPhrase { text, number },
                source: Source::Lm,
            }),
            property: self.property.clone().map(|property| (property, Source::Lm)),
        }
    }
}

/// A candidate, read as one template.
struct Row<'a> {
    measured: &'a Measured,
    template: Template,
    fold: usize,
    is_right: bool,
}

/// Without and with the judge's evidence.
fn regressions(rows: &[&Row<'_>]) -> [Logistic; 2] {
    let regress = |rows: &[&Row<'_>]| {
        let features = |row: &&Row<'_>| confidence::features(row.template, &row.measured.evidence);
        let features: Vec<_> = rows.iter().map(features).collect();
        let labels: Vec<_> = rows.iter().map(|row| row.is_right).collect();
        let width = features.iter().map(Vec::len).min()?;
        let mut regression = Regression::new(&features, &labels, &vec![1.0; width]);
        let (weights, bias) = regression.fit(PENALTY / rows.len() as f64);
        Some(Logistic { weights, bias })
    };
    let mut judged = rows.to_vec();
    judged.retain(|row| row.measured.evidence.judged.is_some());
    [rows, &judged].map(|rows| regress(rows).unwrap_or_default())
}

/// The regressions as JSON, and how they do on generics that each fold left out.
pub fn fit(measured: &mut [Measured]) -> Result<(String, Vec<HeldOut<'_>>)> {
    // Only what models said is stored.
    for Measured {
        candidate,
        evidence,
    } in &mut *measured
    {
        evidence.wording = Wording::of(&candidate.topic()?, &candidate.claim());
    }
    let measured = &*measured;
    let mut folds = BTreeMap::new();
    for each in measured {
        let next = folds.len() % FOLDS;
        folds.entry(&each.candidate.generic).or_insert(next);
    }
    let mut families = Vec::new();
    let mut held_out = Vec::new();
    for family in FAMILIES {
        let rows: Vec<_> = measured
            .iter()
            .filter_map(|measured| {
                let LabelledClaim {
                    generic,
                    template,
                    label,
                    ..
                } = &measured.candidate;
                let is_t5 = *template == Template::T4 && family == [Template::T5];
                let template = if is_t5 { Template::T5 } else { *template };
                let right = if template.is_exception() {
                    Label::Exception
                } else {
                    Label::Instantiation
                };
                family.contains(&template).then(|| Row {
                    measured,
                    template,
                    fold: folds[generic],
                    is_right: *label == Some(right),
                })
            })
            .collect();
        let without = |fold| {
            regressions(
                &rows
                    .iter()
                    .filter(|row| row.fold != fold)
                    .collect::<Vec<_>>(),
            )
        };
        // No row is in the fold after the last.
        families.push(without(FOLDS));
        let fits: Vec<_> = (0..FOLDS).map(without).collect();
        held_out.extend(rows.iter().map(|row| {
            let Measured {
                candidate,
                evidence,
            } = row.measured;
            let fits = &fits[row.fold];
            let with_judge = &fits[usize::from(evidence.judged.is_some())];
            HeldOut {
                candidate,
                template: row.template,
                confidence: fits[0].confidence(row.template, evidence),
                with_judge: with_judge.confidence(row.template, evidence),
                is_right: row.is_right,
            }
        }));
    }
    let json = serde_json::to_string(&families).expect("regressions are plain data");
    Ok((json, held_out))
}
