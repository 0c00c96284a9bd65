//! Training and development rows that share no generic.

use std::collections::{BTreeMap, HashSet};

use super::{Example, Examples, TrainError};
use crate::judge::Task;

const LEAST_ROWS: usize = 20;
const LEAST_OF_EACH_LABEL: usize = 4;
/// One row in this many is held out.
const DEV_DIVISOR: usize = 5;

/// Rows to learn from, and rows to choose settings on.
#[derive(Clone, Debug)]
pub struct Split {
    pub(super) train: Examples,
    pub(super) dev: Examples,
}

impl Split {
    /// Holds out about a fifth of the rows, whole generics at a time. The order of the rows does
    /// not affect which generics those are.
    pub fn by_generic(examples: Examples, seed: u64) -> Result<Self, TrainError> {
        check(&examples)?;
        let mut groups = BTreeMap::<_, Vec<&Example>>::new();
        for example in &examples.rows {
            groups.entry(group(example)).or_default().push(example);
        }
        let mut groups = Vec::from_iter(groups.into_values());
        fastrand::Rng::with_seed(seed).shuffle(&mut groups);

        let totals = count_labels(&examples.rows);
        let mut train = Vec::new();
        let mut dev = Vec::new();
        let mut held = [0, 0];
        for rows in groups {
            let counts = count_labels(rows.iter().copied());
            let is_wanted =
                |label: usize| counts[label] > 0 && held[label] * DEV_DIVISOR < totals[label];
            let leaves_half = |label: usize| 2 * (held[label] + counts[label]) <= totals[label];
            if (0..2).any(is_wanted) && (0..2).all(leaves_half) {
                held = [held[0] + counts[0], held[1] + counts[1]];
                dev.extend(rows.into_iter().cloned());
            } else {
                train.extend(rows.into_iter().cloned());
            }
        }
        if held.contains(&0) {
            return Err(examples.unusable(
                "it has too few different generics to hold some out with both labels; label more generics, or give --dev",
            ));
        }
        let part = |rows| Examples::new(examples.task, &examples.file, rows);
        Ok(Self {
            train: part(train),
            dev: part(dev),
        })
    }

    /// A split that the user made.
    pub fn given(train: Examples, dev: Examples) -> Result<Self, TrainError> {
        check(&train)?;
        if dev.task != train.task {
            return Err(dev.unusable(format!("it is for {}, not {}", dev.task, train.task)));
        }
        if count_labels(&dev.rows).contains(&0) {
            return Err(dev.unusable("development rows need both labels"));
        }
        Ok(Self { train, dev })
    }

    /// How many of `other`'s rows have a generic that training sees, and so flatter a score.
    pub fn seen_rows(&self, other: &Examples) -> usize {
        let seen = HashSet::<_>::from_iter(self.train.rows.iter().map(group));
        let is_seen = |example: &&Example| seen.contains(&group(example));
        other.rows.iter().filter(is_seen).count()
    }

    /// The development rows.
    pub fn dev(&self) -> &Examples {
        &self.dev
    }

    pub(super) fn task(&self) -> Task {
        self.train.task
    }
}

/// The generic; without one, the exemplar, so that at least duplicates stay together.
fn group(example: &Example) -> String {
    let (generic, exemplar) = example.keys();
    if generic.is_empty() {
        exemplar
    } else {
        generic
    }
}

fn count_labels<'a>(rows: impl IntoIterator<Item = &'a Example>) -> [usize; 2] {
    let mut counts = [0, 0];
    for example in rows {
        counts[usize::from(example.label)] += 1;
    }
    counts
}

fn check(examples: &Examples) -> Result<(), TrainError> {
    let rows = examples.rows.len();
    let counts = count_labels(&examples.rows);
    let rarer = usize::from(counts[1] < counts[0]);
    let cause = match counts[rarer] {
        0 if rows > 1 => format!(
            "all {rows} rows have the label {}, and one class is not enough: it needs both 0 and 1",
            1 - rarer
        ),
        _ if rows < LEAST_ROWS => {
            format!("too few rows: it has {rows}, and needs at least {LEAST_ROWS}")
        }
        count @ ..LEAST_OF_EACH_LABEL => format!(
            "too few rows with the label {rarer}: it has {count}, and needs at least {LEAST_OF_EACH_LABEL}"
        ),
        _ => return Ok(()),
    };
    Err(examples.unusable(cause))
}
