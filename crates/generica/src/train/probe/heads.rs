//! Fits a probe that answers every question: a ridge regression for each, on the same hidden states.

use serde::Serialize;

use super::data::Row;
use super::features::{self, Read};
use super::{Learned, Lesson, Lessons};
use crate::generic::Suspicion;
use crate::knowledge::probe::{self, Head, Heads, PeopleLimits};
use crate::stats::centred_ranks;
use crate::stats::logistic::Regression;
use crate::stats::ridge::{self, Problem};
use crate::train::TrainError;

const FOLDS: usize = 5;
/// On features of length 1. Shares are noisier than answers, and are held back more.
const SHARE_PENALTY: f32 = 1.2;
const ANSWER_PENALTY: f32 = 0.5;
/// Above this share, more than a very few have a property.
const HARDLY_ANY: f64 = 0.06;
/// The share of the statements that are not taken for distant.
const NEAR: f64 = 0.999;
/// How the limit for each grade of suspicion is set.
const UNSUSPECTED: Caution = Caution {
    passed: 0.05,
    ceiling: 0.0,
    margin: 0.0,
};
const SLIGHT: Caution = Caution {
    passed: 0.03,
    ceiling: -1.0,
    margin: 0.2,
};
const STRONG: Caution = Caution {
    passed: 0.0,
    ceiling: -1.0,
    margin: 0.6,
};

struct Caution {
    /// The share of held-out groups of people that may score below the limit.
    passed: f64,
    /// The highest log-odds that ever pass, however well the lessons are told apart.
    ceiling: f64,
    /// In log-odds, kept from either.
    margin: f64,
}

/// The share of each sort of question that was answered rightly while its kind was held out.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Accuracies {
    /// Whether a statement holds.
    pub holds: f64,
    /// Whether a name is a real subtype.
    pub subtypes: f64,
    /// Whether a phrase names people, before doubt is counted as people.
    pub people: f64,
}

/// A head, with each row's score while its kind was held out.
struct Fitted {
    head: Head,
    held_out: Vec<f64>,
    targets: Vec<Option<f64>>,
}

pub(super) fn learn(
    norms: &[Row],
    lessons: &Lessons,
    seed: u64,
    read: &mut Read<'_>,
) -> Result<Learned, TrainError> {
    let statements: Vec<_> = norms
        .iter()
        .map(|row| &row.lesson)
        .chain(&lessons.statements)
        .collect();
    let [subtypes, people] = [&lessons.subtypes, &lessons.people].map(Vec::from_iter);
    let all = statements.iter().chain(&subtypes).chain(&people);
    let mut rows = read(
        &all.map(|lesson| lesson.question.clone())
            .collect::<Vec<_>>(),
    )?;
    let standard = features::standardise(&mut rows, statements.len());
    let people_rows = rows.split_off(statements.len() + subtypes.len());
    let subtype_rows = rows.split_off(statements.len());

    let column =
        |of: fn(&Lesson) -> Option<f64>| statements.iter().map(|it| of(it)).collect::<Vec<_>>();
    let shares: Vec<_> = norms.iter().filter_map(|row| row.lesson.share).collect();
    let mut ranks: Vec<_> = centred_ranks(&shares).into_iter().map(Some).collect();
    ranks.resize(statements.len(), None);
    let targets = [
        (ranks, SHARE_PENALTY),
        (
            column(|it| it.share.filter(|&share| share > HARDLY_ANY)),
            SHARE_PENALTY,
        ),
        (
            column(|it| Some(f64::from(it.share? > HARDLY_ANY))),
            SHARE_PENALTY,
        ),
        (column(|it| it.answer.map(f64::from)), ANSWER_PENALTY),
        (column(|it| Some(f64::from(it.is_of_kind))), ANSWER_PENALTY),
        (column(|it| Some(f64::from(it.is_unknown))), ANSWER_PENALTY),
    ];
    let distance_limit = features::distance_limit(&rows, NEAR);
    let [rank, level, any, holds, of_kind, unknown] = fit(rows, &statements, targets, seed);
    let [any, holds, of_kind, unknown] = [any, holds, of_kind, unknown].map(Fitted::in_log_odds);
    let [subtype, is_people] =
        [(subtype_rows, &subtypes), (people_rows, &people)].map(|(rows, lessons)| {
            let answers = lessons.iter().map(|lesson| lesson.answer.map(f64::from));
            let [fitted] = fit(rows, lessons, [(answers.collect(), ANSWER_PENALTY)], seed);
            fitted.in_log_odds()
        });

    let held_out = statements.iter().enumerate().filter_map(|(row, lesson)| {
        let score = probe::blend(rank.held_out[row], any.held_out[row], level.held_out[row]);
        Some((score, lesson.share.filter(|_| lesson.is_percentage)?))
    });
    let held_out = held_out.collect();
    let accuracies = Accuracies {
        holds: holds.accuracy(),
        subtypes: subtype.accuracy(),
        people: is_people.accuracy(),
    };
    let heads = Heads {
        people_limits: people_limits(&people, &is_people.held_out),
        any: any.head,
        level: level.head,
        holds: holds.head,
        of_kind: of_kind.head,
        unknown: unknown.head,
        subtype: subtype.head,
        people: is_people.head,
    };
    Ok(Learned {
        standard,
        distance_limit,
        // Ranks and statements are both centred, so this head has no bias.
        share: rank.head.weights,
        penalty: SHARE_PENALTY,
        held_out,
        falsity: None,
        heads: Some((heads, accuracies)),
    })
}

/// A weaker model gets lower limits, and so refuses more.
fn people_limits(lessons: &[&Lesson], odds: &[f64]) -> PeopleLimits {
    let limit = |suspicion, caution: Caution| {
        let groups = lessons.iter().zip(odds);
        let groups = groups.filter(|(it, _)| it.suspicion == suspicion && it.answer == Some(true));
        let odds = groups.map(|(_, &odds)| odds).chain([caution.ceiling]);
        features::rank_at(odds.collect(), caution.passed).min(caution.ceiling) - caution.margin
    };
    let strong = limit(Suspicion::Strong, STRONG);
    let slight = limit(Suspicion::Slight, SLIGHT).max(strong);
    let none = limit(Suspicion::None, UNSUSPECTED).max(slight);
    PeopleLimits {
        none,
        slight,
        strong,
    }
}

/// A head for each column of targets, with its penalty.
fn fit<const N: usize>(
    rows: Vec<Vec<f32>>,
    lessons: &[&Lesson],
    columns: [(Vec<Option<f64>>, f32); N],
    seed: u64,
) -> [Fitted; N] {
    let mut matrix = features::matrix(&rows);
    drop(rows);
    let centre: Vec<_> = matrix.column_iter().map(|column| column.mean()).collect();
    (matrix.column_iter_mut().zip(&centre))
        .for_each(|(mut column, mean)| column.add_scalar_mut(-mean));
    let mean = |targets: &[Option<f64>]| {
        targets.iter().flatten().sum::<f64>() / targets.iter().flatten().count().max(1) as f64
    };
    let problems = columns.each_ref().map(|(targets, penalty)| {
        let mean = mean(targets);
        let targets = targets
            .iter()
            .map(|target| target.map(|it| (it - mean) as f32));
        Problem {
            targets: targets.collect(),
            penalty: *penalty,
        }
    });
    let folds = features::folds(lessons.iter().map(|lesson| &*lesson.kind), FOLDS, seed);
    let mut fits = ridge::cross_validate(&matrix, &problems, &folds).into_iter();
    columns.map(|(targets, _)| {
        let fit = fits.next().expect("there is a fit for each problem");
        let mean = mean(&targets);
        let weights = features::weights(fit.weights);
        Fitted {
            head: Head {
                bias: mean - weights.score(&centre),
                weights,
            },
            held_out: fit.held_out.iter().map(|score| score + mean).collect(),
            targets,
        }
    })
}

impl Fitted {
    fn labelled(&self) -> impl Iterator<Item = (f64, bool)> {
        let pairs = self.held_out.iter().zip(&self.targets);
        pairs.filter_map(|(&score, target)| Some((score, (*target)? > 0.5)))
    }

    /// Scales a head for yes or no so that its held-out scores are calibrated log-odds (Platt scaling).
    fn in_log_odds(self) -> Self {
        let (scores, labels): (Vec<_>, Vec<_>) = self
            .labelled()
            .map(|(score, label)| (vec![score as f32], label))
            .unzip();
        let (slope, shift) =
            Regression::new(&scores, &labels, &[1.0]).fit(1.0 / labels.len() as f64);
        let scale = |score: f64| f64::from(slope[0]) * score + f64::from(shift);
        let weights = self.head.weights.0.iter().map(|weight| slope[0] * weight);
        Self {
            head: Head {
                bias: scale(self.head.bias),
                weights: features::weights(weights),
            },
            held_out: self.held_out.iter().copied().map(scale).collect(),
            targets: self.targets,
        }
    }

    fn accuracy(&self) -> f64 {
        let right = self
            .labelled()
            .filter(|&(odds, label)| (odds > 0.0) == label);
        right.count() as f64 / self.labelled().count() as f64
    }
}
