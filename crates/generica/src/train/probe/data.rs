//! What a probe learns from: people's norms, and perhaps the lessons of truth.

use std::collections::BTreeSet;

use generica_engine::LanguageModel;

use super::shares::{FOLDS, LEAST_ROWS};
use super::{Lesson, Lessons};
use crate::generic::Suspicion;
use crate::knowledge::Statement;
use crate::knowledge::reader::{Question, View};
use crate::train::Norms;
use crate::train::TrainError;

/// A probe knows a sort of sentence if this share of its norms are of that sort.
const FAMILIAR: f64 = 0.1;

/// What a probe can learn from, in the form in which it reads it.
#[derive(Default)]
pub struct ProbeData {
    pub(super) norms: Vec<Row>,
    pub(super) lessons: Option<Lessons>,
    pub(super) left_out: Vec<String>,
}

pub(super) struct Row {
    pub statement: Statement,
    pub lesson: Lesson,
    place: String,
}

impl ProbeData {
    /// For a probe of shares alone. Rephrases the norms, and fails if too few of them can be used.
    /// It needs no model.
    pub fn new(norms: &Norms) -> Result<Self, TrainError> {
        let mut data = Self::default();
        for norm in &norms.rows {
            match Statement::of(&norm.sentence) {
                Ok(statement) if statement.suspicion == Suspicion::Certain => {
                    data.left_out
                        .push(format!("{}: it is about people", norm.place));
                }
                Ok(statement) => data.norms.push(Row {
                    lesson: Lesson::rated(&statement, norm.share),
                    statement,
                    place: norm.place.clone(),
                }),
                Err(refusal) => data
                    .left_out
                    .push(format!("{}: {}", norm.place, refusal.reason)),
            }
        }
        let rows = data.norms.len();
        let kinds = data.kinds().len();
        let mut cause = if rows < LEAST_ROWS || kinds < FOLDS {
            format!(
                "they have {rows} usable sentences about {kinds} kinds, and a probe needs {LEAST_ROWS} about {FOLDS}"
            )
        } else if (data.norms.iter()).all(|row| row.lesson.share == data.norms[0].lesson.share) {
            "every sentence has the same share".into()
        } else {
            return Ok(data);
        };
        if let [first, ..] = &data.left_out[..] {
            cause += &format!("; {} are left out, such as {first}", data.left_out.len());
        }
        let file = "these rows".into();
        Err(TrainError::BadData { file, cause })
    }

    /// For a probe that answers every question. It learns from `norms` too, if there are any.
    pub fn with_lessons(lessons: Lessons, norms: Option<&Norms>) -> Result<Self, TrainError> {
        let data = norms.map_or(Ok(Self::default()), Self::new)?;
        Ok(Self {
            lessons: Some(lessons),
            ..data
        })
    }

    /// How many of `other`'s rows are about a kind that is among these, and so flatter a score.
    pub fn seen_rows(&self, other: &Norms) -> usize {
        let kinds = self.kinds();
        let statements = other
            .rows
            .iter()
            .flat_map(|norm| Statement::of(&norm.sentence));
        statements
            .filter(|each| kinds.contains(&*each.kind()))
            .count()
    }

    /// The statements, of norms and lessons alike.
    pub(super) fn rows(&self) -> impl Iterator<Item = &Lesson> {
        let taught = self.lessons.iter().flat_map(|lessons| &lessons.statements);
        self.norms.iter().map(|row| &row.lesson).chain(taught)
    }

    pub(super) fn kinds(&self) -> BTreeSet<&str> {
        self.rows().map(|row| &*row.kind).collect()
    }

    pub(super) fn often(&self, applies: impl Fn(&Row) -> bool) -> bool {
        self.norms.iter().filter(|row| applies(row)).count() as f64
            >= FAMILIAR * self.norms.len() as f64
    }

    pub(super) fn check_fits(
        &self,
        model: &dyn LanguageModel,
        view: &View,
    ) -> Result<(), TrainError> {
        self.norms.iter().try_for_each(|row| {
            let fits = view.check_fits(model, &Question::holds(&row.statement.text), 0);
            fits.map_err(|refusal| TrainError::BadRow(format!("{}: {}", row.place, refusal.reason)))
        })
    }
}
