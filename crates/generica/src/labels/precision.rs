//! Precision at k, from rated exemplars.

use std::num::NonZeroUsize;

use generica_tables::records::{Reader, Record};
use indexmap::IndexMap;
use serde::Serialize;

use super::LabelError;
use super::scale::{Scale, YES};
use super::source::Ranking;
use crate::judge::normalize::matching_key;

/// An exemplar that has a label.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RatedExemplar {
    /// What made it: its column `system`, or else its file.
    pub system: String,
    /// `exception` or `instantiation`, if its row says.
    pub kind: Option<String>,
    /// The generic that it belongs to.
    pub generic: String,
    /// Its column `rank`, or else its place among its generic's rows; counted from 1.
    pub rank: usize,
    /// Whether the raters accepted it.
    pub valid: bool,
    /// Its whole row.
    pub record: Record,
}

impl RatedExemplar {
    /// Reads rows with a generic and a `label`, as `generica labels combine` writes them. `warn`
    /// hears of rows with an empty label, which are left out.
    pub fn read(mut reader: Reader, warn: &mut dyn FnMut(&str)) -> Result<Vec<Self>, LabelError> {
        let mut rated = Vec::new();
        let mut faults = Vec::new();
        let mut unlabelled = Vec::new();
        let mut ranking = Ranking::default();
        for record in reader.by_ref() {
            let record = record?;
            match Self::of(&record, &mut ranking) {
                Ok(Some(exemplar)) => rated.push(exemplar),
                Ok(None) => unlabelled.push(record.place()),
                Err(fault) => faults.push(fault),
            }
        }
        reader.take_warnings().iter().for_each(|text| warn(text));
        LabelError::unless_any(faults)?;
        if rated.is_empty() {
            return Err(LabelError::BadData(
                "no row has a label; give the output of `generica labels combine`, or the columns generic and label".into(),
            ));
        }
        if let [first, ..] = &unlabelled[..] {
            let count = unlabelled.len();
            warn(&format!(
                "rows with no label are left out: {count}, the first at {first}"
            ));
        }
        Ok(rated)
    }

    fn of(record: &Record, ranking: &mut Ranking) -> Result<Option<Self>, String> {
        if let Some(problem) = record.problem() {
            return Err(problem);
        }
        let (system, rank) = ranking.of(record, record.text())?;
        let Some(label) = record.get("label") else {
            return Ok(None);
        };
        let scale = Scale::yes_or_no();
        let class = (scale.class(&label))
            .ok_or_else(|| format!("{}: {}", record.place(), scale.refusal(&label)))?;
        Ok(Some(Self {
            system,
            kind: record.get("kind").map(|kind| kind.to_lowercase()),
            generic: record.text().to_owned(),
            rank,
            valid: class == YES,
            record: record.clone(),
        }))
    }
}

/// How good one system's best exemplars of one kind are.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PrecisionAtK {
    /// What made them.
    pub system: String,
    /// `exception` or `instantiation`, if the rows say.
    pub kind: Option<String>,
    /// The worst rank that counts.
    pub k: usize,
    /// The share of a generic's rated exemplars up to that rank that are valid, averaged over generics.
    pub precision: f64,
    /// How many generics have such an exemplar.
    pub generics: usize,
    /// How many such exemplars there are.
    pub exemplars: usize,
}

/// The precision at `k` of each system and kind, in the order in which they first occur.
pub fn precision_at(k: NonZeroUsize, rated: &[RatedExemplar]) -> Vec<PrecisionAtK> {
    let mut lists = IndexMap::<_, IndexMap<String, Vec<bool>>>::new();
    for each in rated.iter().filter(|each| each.rank <= k.get()) {
        let generics = lists.entry((&each.system, &each.kind)).or_default();
        let list = generics.entry(matching_key(&each.generic)).or_default();
        list.push(each.valid);
    }
    let share = |list: &Vec<bool>| list.iter().filter(|&&ok| ok).count() as f64 / list.len() as f64;
    lists
        .iter()
        .map(|(&(system, kind), generics)| PrecisionAtK {
            system: system.clone(),
            kind: kind.clone(),
            k: k.get(),
            precision: generics.values().map(share).sum::<f64>() / generics.len() as f64,
            generics: generics.len(),
            exemplars: generics.values().map(Vec::len).sum(),
        })
        .collect::<Vec<_>>()
}
