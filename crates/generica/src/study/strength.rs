//! What the four studies of p-acceptability share: reading labelled sentences, and scoring them.

use generica_tables::records::Record;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Result;
use super::lab::{Answer, Lab, Named, fields};
use super::selection::{self, draw};
use crate::generic::Generic;
use crate::models::{LanguageModel, Role};
use crate::outcome::Refusal;
use crate::quantify::{
    Case, FinalPunctuation, GENERIC, Quantification, Quantifier, QuantifyOptions, Span, Split,
};
use crate::{Recipe, Sentence};

pub(super) const TRUTH_COLUMNS: [&str; 2] = ["original_quantifier", "quantifier"];
pub(super) const CLUSTER_COLUMNS: [&str; 3] = ["doc_id", "term", "kind"];
const BATCH: usize = 64;

/// Where a sentence stands in a study's design; `C` holds the study's own factors.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Place<C> {
    /// The same for all the scores of one sentence, so that they can be paired.
    pub item: usize,
    pub cluster: String,
    pub true_quantifier: String,
    #[serde(flatten)]
    pub condition: C,
}

/// A sentence to score, and the row of the input that it comes from.
#[derive(Clone)]
pub(super) struct Trial<C> {
    pub row: usize,
    pub place: Place<C>,
    pub sentence: Sentence,
}

impl<C> Trial<C> {
    pub fn under<D>(&self, condition: D) -> Trial<D> {
        let place = Place {
            item: self.place.item,
            cluster: self.place.cluster.clone(),
            true_quantifier: self.place.true_quantifier.clone(),
            condition,
        };
        Trial {
            row: self.row,
            place,
            sentence: self.sentence.clone(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Verdict {
    pub scored_text: String,
    pub property: String,
    pub surprisal: IndexMap<String, f64>,
    pub winner: String,
    pub margin: Option<f64>,
    pub near_tie: bool,
    pub implicit: Option<String>,
    pub implicit_margin: Option<f64>,
    pub notes: Vec<String>,
}

impl Verdict {
    fn new(answer: Quantification, notes: Vec<String>) -> Self {
        Self {
            scored_text: answer.scored_text,
            property: answer.property,
            surprisal: answer.surprisal,
            winner: answer.winner,
            margin: answer.margin,
            near_tie: answer.near_tie,
            implicit: answer.implicit,
            implicit_margin: answer.implicit_margin,
            notes,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Scored<C> {
    pub model: String,
    #[serde(flatten)]
    pub place: Place<C>,
    #[serde(flatten)]
    pub verdict: Verdict,
}

/// The label in the row's quantifier column, if it has one.
pub(super) fn label(record: &Record) -> Option<String> {
    let label = record
        .get(selection::column(record, &TRUTH_COLUMNS)?)?
        .to_lowercase();
    Some(if label == "generic" {
        GENERIC.into()
    } else {
        label
    })
}

/// The quantifier that the sentence itself has.
pub(super) fn own_quantifier(record: &Record) -> Answer<String> {
    Ok(Generic::parse(record.text())
        .map_err(Refusal::skipped)?
        .quantifier()
        .into())
}

/// The sample of the rows whose true quantifier is among those compared, and that pass `check`.
pub(super) fn labelled(
    lab: &mut Lab<'_>,
    check: impl Fn(&Record) -> Answer<()>,
) -> Result<Vec<Trial<()>>> {
    selection::require(lab.rows, &TRUTH_COLUMNS, "the true quantifier")?;
    let quantifiers = lab.options.resolved_scoring()?.quantifiers;
    let mut unlabelled = 0;
    let trials = trials(lab, |record| {
        check(record)?;
        let label = label(record);
        unlabelled += usize::from(label.is_none());
        let label = label.map_or_else(|| own_quantifier(record), Ok)?;
        let listed = quantifiers.iter().find(|name| name.to_lowercase() == label);
        listed.cloned().ok_or_else(|| {
            Refusal::skipped(format!(
                "its quantifier, {label:?}, is not among those compared"
            ))
        })
    })?;
    if unlabelled > 0 {
        lab.note(format!("Where the quantifier's cell is empty, the sentence's own is taken as true (rows: {unlabelled})."));
    }
    Ok(trials)
}

/// The sample of the rows to which `truth` gives a quantifier.
pub(super) fn trials(
    lab: &mut Lab<'_>,
    mut truth: impl FnMut(&Record) -> Answer<String>,
) -> Result<Vec<Trial<()>>> {
    let clusters = lab.clusters(&CLUSTER_COLUMNS)?;
    let usable = lab.usable(|record| Ok((truth(record)?, record.text().to_owned())))?;
    let sample = lab.sample(usable, Clone::clone);
    let trial = |(row, (true_quantifier, _))| {
        let record: &Record = &lab.rows[row];
        let place = Place {
            item: row + 1,
            cluster: clusters.of(record),
            true_quantifier,
            condition: (),
        };
        Trial {
            row,
            place,
            sentence: record.into(),
        }
    };
    Ok(sample.into_iter().map(trial).collect())
}

/// Runs `measure` with each of the models that are compared.
pub(super) fn each_model<T>(
    lab: &mut Lab<'_>,
    mut measure: impl FnMut(&mut Lab<'_>, &Named<dyn LanguageModel>) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for spec in lab.compared_specs(Role::Score)? {
        let model = lab.language_model(spec, "scores")?;
        all.extend(measure(lab, &model)?);
    }
    Ok(all)
}

/// Scores `trials`, and gives each a line in rows.csv.
pub(super) fn score<C: Serialize>(
    lab: &mut Lab<'_>,
    model: &Named<dyn LanguageModel>,
    (task, options): (&str, &QuantifyOptions),
    trials: Vec<Trial<C>>,
) -> Result<Vec<Scored<C>>> {
    let quantifier = Quantifier::new(
        model.model.clone(),
        options,
        Recipe::Default,
        lab.options.precision,
    )?;
    let sentences: Vec<_> = trials.iter().map(|trial| trial.sentence.clone()).collect();
    let task = format!("{}, {task}", model.label);
    let answers = lab.ask(
        &task,
        &(&model.identity, options),
        &sentences,
        BATCH,
        |sentences| {
            let verdict = |mut outcome: crate::Outcome<_>| {
                let notes = std::mem::take(&mut outcome.notes);
                crate::Outcome::into_result(outcome).map(|answer| Verdict::new(answer, notes))
            };
            Ok(quantifier
                .quantify(sentences)?
                .into_iter()
                .map(verdict)
                .collect())
        },
    )?;
    let mut scored = Vec::new();
    for (Trial { row, place, .. }, answer) in trials.into_iter().zip(answers) {
        let model = model.label.clone();
        match answer {
            Ok(verdict) => {
                let line = Scored {
                    model,
                    place,
                    verdict,
                };
                lab.observe(row, &line);
                scored.push(line);
            }
            Err(refusal) => {
                let mut condition = fields(&place);
                condition.insert("model".into(), model.into());
                lab.leave_out(row, refusal, condition);
            }
        }
    }
    Ok(scored)
}

/// The scoring options under which a sentence was scored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Scoring {
    pub scoring: String,
}

pub(super) const AS_CHOSEN: &str = "as chosen";

/// `chosen`, with each choice made the other way in turn.
fn other_options(chosen: &QuantifyOptions) -> Vec<(&'static str, QuantifyOptions)> {
    let changed = |change: &dyn Fn(&mut QuantifyOptions) -> &'static str| {
        let mut options = chosen.clone();
        (change(&mut options), options)
    };
    fn flip<T: PartialEq>(value: &mut T, [first, second]: [(T, &'static str); 2]) -> &'static str {
        let (other, name) = if *value == first.0 { second } else { first };
        *value = other;
        name
    }
    use {Case::Lower, FinalPunctuation::*};
    vec![
        changed(&|it| {
            flip(
                &mut it.case,
                [
                    (Some(Lower), "lower case"),
                    (Some(Case::Sentence), "sentence case"),
                ],
            )
        }),
        changed(&|it| {
            flip(
                &mut it.final_punctuation,
                [
                    (Some(Score), "final punctuation scored"),
                    (Some(Drop), "final punctuation dropped"),
                ],
            )
        }),
        changed(&|it| {
            flip(
                &mut it.split,
                [
                    (Some(Split::FirstVerb), "split at the first verb"),
                    (Some(Split::Parser), "split by the parser"),
                ],
            )
        }),
        changed(&|it| {
            flip(
                &mut it.no_bos,
                [(true, "no BOS token"), (false, "with a BOS token")],
            )
        }),
        changed(&|it| {
            flip(
                &mut it.span,
                [
                    (Span::Sentence, "whole sentence scored"),
                    (Span::Property, "property scored"),
                ],
            )
        }),
    ]
}

/// Scores `trials` without their contexts, and `--option-sample` of them under each other option too.
pub(super) fn score_under_options(
    lab: &mut Lab<'_>,
    mut trials: Vec<Trial<()>>,
) -> Result<Vec<Scored<Scoring>>> {
    let contexts = trials
        .iter_mut()
        .filter_map(|trial| trial.sentence.context.take());
    if contexts.count() > 0 {
        lab.note("The sentences are scored without their contexts; the study context uses those.");
    }
    let chosen = lab.options.resolved_scoring()?;
    let texts = trials.iter().map(|trial| trial.sentence.text.as_str());
    let again = draw(texts, lab.options.option_sample(), lab.options.seed);
    let mut settings = vec![(AS_CHOSEN, chosen.clone())];
    settings.extend(other_options(&chosen));
    each_model(lab, |lab, model| {
        let mut scored = Vec::new();
        for (name, options) in &settings {
            let is_wanted = |trial: &&Trial<()>| {
                *name == AS_CHOSEN || again.contains(trial.sentence.text.as_str())
            };
            let under = |trial: &Trial<()>| {
                trial.under(Scoring {
                    scoring: (*name).into(),
                })
            };
            let trials = trials.iter().filter(is_wanted).map(under).collect();
            scored.extend(score(lab, model, (name, options), trials)?);
        }
        Ok(scored)
    })
}
