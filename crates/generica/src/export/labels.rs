//! People's labels, as `labels combine` writes them, which override the model.

use std::collections::HashMap;

use generica_tables::records::{Reader, Record};

use super::ExportError;
use super::cells::{self, Read, fault};
use crate::Status;
use crate::judge::normalize::matching_key;

/// What people made of a generic, or of one of its exemplars.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Label {
    /// `None` if they say that it is true of some or few, which settles no verdict.
    pub is_accepted: Option<bool>,
    pub confidence: Option<f64>,
    pub prevalence: Option<f64>,
}

/// Labels by their sentences, whatever the case, punctuation and articles of those.
#[derive(Debug, Default)]
pub struct Labels(HashMap<(String, Option<String>), Label>);

impl Label {
    /// `None` unless the row is one of `labels combine` that says what is true.
    pub fn of(record: &Record) -> Read<Option<Self>> {
        let Some(label) = record
            .get("label")
            .filter(|_| record.has_column("mace_confidence"))
        else {
            return Ok(None);
        };
        // The task `quantifier` has some of the same answers, and puts its own in that column.
        let is_quantifier = record.get("quantifier").as_ref() == Some(&label)
            && !record.has_column("input_prevalence");
        let prevalence = cells::share(record, "prevalence")?.filter(|_| !is_quantifier);
        let (is_accepted, prevalence) = match (&*label.to_lowercase(), prevalence) {
            ("1" | "1.0" | "true", _) => (Some(true), None),
            ("0" | "0.0" | "false", _) => (Some(false), None),
            ("all" | "most", Some(_)) => (Some(true), prevalence),
            ("some" | "few", Some(_)) => (None, prevalence),
            ("none", Some(_)) => (Some(false), prevalence),
            _ => return Ok(None),
        };
        // MACE's confidence is in its own class, which `--method majority` may not have taken.
        let is_by_mace = record.get("mace") == Some(label);
        Ok(Some(Self {
            is_accepted,
            confidence: cells::share(record, "mace_confidence")?.filter(|_| is_by_mace),
            prevalence,
        }))
    }

    /// A sentence that fails any round of rating is rejected. Otherwise the later label counts.
    pub fn then(self, later: Self) -> Self {
        if self.is_accepted == Some(false) {
            self
        } else {
            later
        }
    }
}

impl Labels {
    /// Adds the rows of one file. Labels of categories and quantifiers are refused, as they say
    /// nothing of truth.
    pub fn read(
        &mut self,
        mut reader: Reader,
        warn: &mut dyn FnMut(&str),
    ) -> Result<(), ExportError> {
        for record in reader.by_ref() {
            let record = record?;
            if let Some(problem) = record.problem() {
                return Err(ExportError::BadData(problem));
            }
            if cells::word(&record, "status")? == Some(Status::Skipped) {
                continue;
            }
            let label = Label::of(&record)?.ok_or_else(|| {
                let wanted = "give what `generica labels combine` wrote for the task exception, instantiation, viability or prevalence";
                fault(&record, format!("it has no label of what is true; {wanted}"))
            })?;
            let exemplar = record.get("exemplar");
            let known = self.0.entry(key(record.text(), exemplar.as_deref()));
            known.and_modify(|it| *it = it.then(label)).or_insert(label);
        }
        reader.take_warnings().iter().for_each(|it| warn(it));
        Ok(())
    }

    /// The label of `generic`, or of its `exemplar`, together with the one that its row has.
    pub(super) fn of(
        &self,
        generic: &str,
        exemplar: Option<&str>,
        own: Option<Label>,
    ) -> Option<Label> {
        let filed = (!self.0.is_empty()).then(|| self.0.get(&key(generic, exemplar)).copied());
        own.into_iter().chain(filed.flatten()).reduce(Label::then)
    }
}

fn key(generic: &str, exemplar: Option<&str>) -> (String, Option<String>) {
    (matching_key(generic), exemplar.map(matching_key))
}
