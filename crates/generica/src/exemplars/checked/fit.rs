//! Fits the probes and the regressions behind `confidence`. For the workspace's own tasks only.

use std::collections::BTreeMap;

use generica_engine::ModelInfo;
use serde::{Deserialize, Serialize};

use super::confidence::{Calibration, FAMILIES, FORMAT_VERSION, Logistic, Probes, sigmoid};
pub use super::evidence::View;
use super::evidence::{self, Evidence};
use super::prompts;
use crate::exemplars::subtypes::Subtype;
use crate::exemplars::topic::{Claim, Topic};
use crate::exemplars::{Exemplifier, Source, Template};
use crate::generic::{NounPhrase, Number, Polarity};
use crate::train::logistic::Regression;
use crate::{Error, Recipe, Result, Sentence};

/// Generics are dealt into this many folds, so that no score comes from a fit that saw its generic.
const FOLDS: usize = 6;
/// L2 penalties on standardised features, chosen by cross-validation on the development generics.
const PROBE_PENALTY: f64 = 0.1;
/// This one is shared among the rows, so that a family with few examples is held back the most.
const REGRESSION_PENALTY: f64 = 4.0;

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
pub struct Candidate {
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
    pub candidate: Candidate,
    /// Whether it teaches the probes only, because it was not proposed by the recipe.
    pub for_probes_only: bool,
    evidence: Evidence,
}

/// The confidence of one reading of a candidate, from fits that never saw its generic.
pub struct HeldOut<'a> {
    /// What was rated.
    pub candidate: &'a Candidate,
    /// As which template.
    pub template: Template,
    /// Its confidence.
    pub confidence: f64,
    /// Whether its label agrees.
    pub is_right: bool,
}

impl Exemplifier<'_> {
    fn topic(&self, generic: &str) -> Result<Topic> {
        Topic::new(&Sentence::from(generic), &self.options, Recipe::Default)
            .map_err(|refusal| Error::Options(format!("{generic}: {}", refusal.reason)))
    }

    /// What the default recipe would check for `generic`, unlabelled.
    #[doc(hidden)]
    pub fn candidates(&mut self, generic: &str) -> Result<Vec<Candidate>> {
        let mut topic = self.topic(generic)?;
        let claims = self.propose(&mut topic)?;
        self.tidy();
        let candidate = |claim: Claim| Candidate {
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

    /// The evidence on candidates, which share one generic.
    #[doc(hidden)]
    pub fn measure(
        &mut self,
        candidates: &[Candidate],
        view: View,
        for_probes_only: bool,
    ) -> Result<Vec<Measured>> {
        let Some(first) = candidates.first() else {
            return Ok(Vec::new());
        };
        let mut topic = self.topic(&first.generic)?;
        topic.sense = first
            .sense
            .as_deref()
            .and_then(generica_english::wordnet::Synset::from_id);
        let claim = |candidate: &Candidate| {
            let number = if candidate.singular {
                Number::Singular
            } else {
                Number::Plural
            };
            Claim {
                template: candidate.template,
                subject: candidate.subtype.clone().map(|text| Subtype {
                    phrase: NounPhrase { text, number },
                    source: Source::Lm,
                }),
                property: candidate
                    .property
                    .clone()
                    .map(|property| (property, Source::Lm)),
            }
        };
        let claims: Vec<_> = candidates.iter().map(claim).collect();
        let evidence = if for_probes_only {
            let polarity = prompts::affirmative(&topic);
            let statements: Vec<_> = claims
                .iter()
                .flat_map(|claim| {
                    [
                        topic.say(claim, polarity),
                        prompts::membership(&topic, claim),
                    ]
                })
                .collect();
            let statement_is_same = polarity == Polarity::Same;
            let each = |pair: &[Vec<f32>]| Evidence {
                statement: pair[0].clone(),
                membership: pair[1].clone(),
                statement_is_same,
                ..Evidence::default()
            };
            view.read(&mut self.rank, &statements)?
                .chunks(2)
                .map(each)
                .collect()
        } else {
            evidence::gather(
                &topic,
                &claims,
                &mut self.rank,
                view,
                self.models.judge.as_ref(),
            )?
        };
        self.tidy();
        Ok(candidates
            .iter()
            .cloned()
            .zip(evidence)
            .map(|(candidate, evidence)| Measured {
                candidate,
                for_probes_only,
                evidence,
            })
            .collect())
    }
}

fn regress(rows: impl Iterator<Item = (Vec<f32>, bool)>, penalty: f64) -> Logistic {
    let (rows, labels): (Vec<_>, Vec<_>) = rows.unzip();
    let width = rows.iter().map(Vec::len).min().unwrap_or_default();
    let (weights, bias) = Regression::new(&rows, &labels, &vec![1.0; width]).fit(penalty);
    Logistic { weights, bias }
}

fn fit_probes<'a>(measured: impl Iterator<Item = &'a Measured> + Clone, view: View) -> Probes {
    let penalty = if view == View::Answer {
        0.0
    } else {
        PROBE_PENALTY
    };
    let subtypes = measured.filter(|each| each.candidate.property.is_none());
    let is_kind = |each: &Measured| each.candidate.label != Some(Label::Neither);
    let is_true = |each: &Measured| {
        (each.candidate.label == Some(Label::Instantiation)) == each.evidence.statement_is_same
    };
    Probes {
        truth: regress(
            subtypes
                .clone()
                .filter(|each| is_kind(each))
                .map(|each| (each.evidence.statement.clone(), is_true(each))),
            penalty,
        ),
        membership: regress(
            subtypes.map(|each| (each.evidence.membership.clone(), is_kind(each))),
            penalty,
        ),
    }
}

/// A calibration of `model` as JSON, and how it does on generics that each fold left out.
pub fn fit<'a>(
    measured: &'a [Measured],
    model: &ModelInfo,
    view: View,
) -> (String, Vec<HeldOut<'a>>) {
    let mut folds = BTreeMap::new();
    for each in measured {
        let next = folds.len() % FOLDS;
        folds.entry(&each.candidate.generic).or_insert(next);
    }
    let fold = |each: &Measured| folds[&each.candidate.generic];
    let outside = |held| {
        measured
            .iter()
            .filter(move |each| each.for_probes_only || fold(each) != held)
    };
    let fold_probes: Vec<_> = (0..FOLDS)
        .map(|held| fit_probes(outside(held), view))
        .collect();

    let (mut families, mut held_out) = (Vec::new(), Vec::new());
    for family in FAMILIES {
        let mut rows = Vec::new();
        for each in measured.iter().filter(|each| !each.for_probes_only) {
            let template = if each.candidate.property.is_none() && family == [Template::T5] {
                Template::T5
            } else {
                each.candidate.template
            };
            if family.contains(&template) {
                let right = if template.is_exception() {
                    Label::Exception
                } else {
                    Label::Instantiation
                };
                let unjudged = Evidence {
                    judged: None,
                    ..each.evidence.clone()
                };
                let features = [&unjudged, &each.evidence]
                    .map(|evidence| fold_probes[fold(each)].features(template, evidence));
                rows.push((
                    each,
                    template,
                    features,
                    each.candidate.label == Some(right),
                ));
            }
        }
        let fit_without = |held: Option<usize>, judged: usize| {
            regress(
                rows.iter()
                    .filter(|row| Some(fold(row.0)) != held)
                    .map(|row| (row.2[judged].clone(), row.3)),
                REGRESSION_PENALTY / rows.len() as f64,
            )
        };
        families.push([fit_without(None, 0), fit_without(None, 1)]);
        let fits: Vec<_> = (0..FOLDS).map(|held| fit_without(Some(held), 1)).collect();
        held_out.extend(
            rows.iter()
                .map(|&(each, template, ref features, is_right)| HeldOut {
                    candidate: &each.candidate,
                    template,
                    confidence: sigmoid(fits[fold(each)].log_odds(&features[1])),
                    is_right,
                }),
        );
    }
    let calibration = Calibration {
        version: FORMAT_VERSION,
        model: model.name.clone(),
        revision: model.revision.clone(),
        view,
        probes: fit_probes(measured.iter(), view),
        families,
    };
    (
        serde_json::to_string(&calibration).expect("a calibration is plain data"),
        held_out,
    )
}
