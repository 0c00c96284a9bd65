//! Estimates as they stand in a sentence. Only one with an interval may.

use std::fmt;

use serde::Serialize;

use super::{Cell, Table, Unit};

const COMPARED: &str = "The comparison";

/// One thing that a study found.
#[derive(Clone, Debug, Serialize)]
pub(in crate::study) struct Statement {
    /// The model or system that it is about, if it is about one.
    pub about: String,
    pub text: String,
}

/// What a study found, the most important first.
#[derive(Clone, Debug, Default, Serialize)]
pub(in crate::study) struct Statements(Vec<Statement>);

impl Statements {
    pub fn say(&mut self, about: &str, text: impl Into<String>) {
        self.0.push(Statement {
            about: about.into(),
            text: text.into(),
        });
    }

    /// Says how each pair of models or systems differs in `measure`, in the `table`'s row `level`.
    pub fn compare(&mut self, table: &Table, level: &str, measure: &str) {
        for ([row, pair], gap) in table.all_supported() {
            if let (true, Some(change)) = (row == level, gap.change(["higher", "lower"])) {
                let (other, first) = pair.split_once(" − ").unwrap_or((pair, "the first"));
                self.say(
                    COMPARED,
                    format!("For {other}, {measure} is {change} than for {first}."),
                );
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The sentences about the whole study, and then those about each subject.
    pub(super) fn by_subject(&self) -> Vec<(&str, Vec<&str>)> {
        let mut subjects = indexmap::IndexMap::<_, Vec<_>>::new();
        for each in &self.0 {
            subjects.entry(&*each.about).or_default().push(&*each.text);
        }
        subjects.sort_by_cached_key(|about, _| !about.is_empty());
        subjects.into_iter().collect()
    }
}

/// An estimate that has an interval. It displays as "62% (55 to 70)".
#[derive(Clone, Copy, Debug)]
pub(in crate::study) struct Supported {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    unit: Unit,
}

impl Supported {
    /// The first word if the whole interval is above `bound`, and the second if it is below.
    pub fn side<T>(self, bound: f64, [above, below]: [T; 2]) -> Option<T> {
        match () {
            () if self.low > bound => Some(above),
            () if self.high < bound => Some(below),
            () => None,
        }
    }

    /// A difference whose interval leaves out 0, as "12 points (5 to 19) more".
    pub fn change(self, words: [&str; 2]) -> Option<String> {
        let word = self.side(0.0, words)?;
        let size = Self {
            value: self.value.abs(),
            low: self.low.abs().min(self.high.abs()),
            high: self.low.abs().max(self.high.abs()),
            ..self
        };
        Some(format!("{size} {word}"))
    }
}

impl fmt::Display for Supported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = [self.value, self.low, self.high].map(|value| value * self.unit.scale());
        let usual = match self.unit {
            Unit::Correlation | Unit::Nats => 2,
            Unit::Mean => 1,
            _ => 0,
        };
        let rounds_away = |value: &f64| *value != 0.0 && value.abs() < 0.5 / 10_f64.powi(usual);
        let decimals = usual as usize + usize::from(values.iter().any(rounds_away));
        let [value, low, high] = values.map(|it| format!("{it:.decimals$}").replace('-', "−"));
        let unit = match self.unit {
            Unit::Share => "%",
            Unit::Difference if value == "1" => " point",
            Unit::Difference => " points",
            Unit::Nats => " nats",
            _ => "",
        };
        write!(formatter, "{value}{unit} ({low} to {high})")
    }
}

impl Table {
    fn support(&self, cell: &Cell) -> Option<Supported> {
        let (low, high) = cell.estimate.interval()?;
        Some(Supported {
            value: cell.estimate.value?,
            low,
            high,
            unit: self.unit,
        })
    }

    pub(in crate::study) fn supported(&self, levels: &[&str]) -> Option<Supported> {
        let mut cells = self.estimates.iter();
        self.support(cells.find(|cell| cell.by.values().eq(levels))?)
    }

    /// Each with its levels, of which the table must have `N`.
    pub(in crate::study) fn all_supported<const N: usize>(
        &self,
    ) -> impl Iterator<Item = ([&str; N], Supported)> {
        assert_eq!(N, self.dimensions.len(), "the table {}", self.id);
        self.estimates
            .iter()
            .filter_map(|cell| Some((std::array::from_fn(|at| &*cell.by[at]), self.support(cell)?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points(value: f64, low: f64, high: f64) -> Supported {
        Supported {
            value,
            low,
            high,
            unit: Unit::Difference,
        }
    }

    #[test]
    fn a_difference_has_a_direction_only_if_its_interval_leaves_out_zero() {
        let change = |it: Supported| it.change(["more", "less"]);
        assert_eq!(change(points(0.1, -0.01, 0.2)), None);
        assert_eq!(change(points(0.1, 0.0, 0.2)), None);
        assert_eq!(
            change(points(-0.12, -0.19, -0.05)).unwrap(),
            "12 points (5 to 19) less"
        );
        assert_eq!(
            change(points(0.02, 0.003, 0.04)).unwrap(),
            "2.0 points (0.3 to 4.0) more"
        );
    }
}
