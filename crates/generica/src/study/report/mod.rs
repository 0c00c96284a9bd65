//! The one model of a report that every study fills: findings, tables of estimates, examples and notes.
//!
//! A table is long: each estimate names its level on every dimension. The last dimension makes
//! the columns of a page and the series of a figure, the one before it the rows, and any others
//! the panels.

mod charts;
mod html;
mod supported;
mod svg;
mod text;

use generica_tables::records::excerpt;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

pub(super) use self::supported::{Statements, Supported};
use super::bootstrap::{Estimate, FEWEST_CLUSTERS, Problem, RESAMPLES};
use super::lab::Protocol;

/// Of summary.json.
const VERSION: u32 = 1;
const EXAMPLES: usize = 10;
/// In characters; rows.csv has each whole.
const LONGEST_EXAMPLE: usize = 400;

/// How a table's values are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Unit {
    /// From 0 to 1; shown in per cent.
    Share,
    /// Of two shares; shown in percentage points.
    Difference,
    Mean,
    Correlation,
    /// Of surprisal.
    Nats,
    Count,
}

impl Unit {
    fn scale(self) -> f64 {
        if matches!(self, Self::Share | Self::Difference) {
            100.0
        } else {
            1.0
        }
    }

    fn show(self, value: f64) -> String {
        let (value, decimals) = match self {
            Self::Correlation | Self::Nats => (value, 2),
            Self::Count => (value, 0),
            _ => (value * self.scale(), 1),
        };
        let digits = format!("{:.decimals$}", value.abs());
        match digits.contains(|c| matches!(c, '1'..='9')) {
            true if value < 0.0 => format!("−{digits}"),
            true if self == Self::Difference => format!("+{digits}"),
            _ => digits,
        }
    }

    fn show_range(self, (low, high): (f64, f64)) -> String {
        let joint = if low < 0.0 || self == Self::Difference {
            " to "
        } else {
            "–"
        };
        if low == high {
            self.show(low)
        } else {
            format!("{}{joint}{}", self.show(low), self.show(high))
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Chart {
    /// A point and its interval for each row and series.
    Points,
    /// The same, along rows whose names are numbers.
    Lines,
    /// Rows against columns, shaded by share.
    Matrix,
}

/// A paper's figure: one value, or a range.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Published {
    pub low: f64,
    pub high: f64,
}

impl From<f64> for Published {
    fn from(value: f64) -> Self {
        Self {
            low: value,
            high: value,
        }
    }
}

impl Published {
    /// A whole percentage gets no decimal that the paper did not give.
    fn show(self, unit: Unit) -> String {
        let shown = unit.show_range((self.low, self.high));
        if unit == Unit::Share {
            shown.replace(".0", "")
        } else {
            shown
        }
    }
}

#[derive(Clone, Debug, Serialize)]
struct Cell {
    by: IndexMap<String, String>,
    #[serde(flatten)]
    estimate: Estimate,
    #[serde(skip_serializing_if = "Option::is_none")]
    published: Option<Published>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Table {
    #[serde(skip)]
    id: &'static str,
    title: String,
    /// What the values are; the label of a figure's axis.
    measure: String,
    unit: Unit,
    dimensions: Vec<String>,
    #[serde(skip)]
    chart: Option<Chart>,
    /// The file of its figure, if there is one.
    figure: Option<String>,
    notes: Vec<String>,
    estimates: Vec<Cell>,
}

/// The cells of a table that share all but their last two dimensions.
struct Panel<'t> {
    title: String,
    rows: IndexMap<&'t str, IndexMap<&'t str, &'t Cell>>,
}

impl Table {
    /// `id` names it in summary.json, and its figure's file. It needs at least two `dimensions`.
    pub fn new(
        id: &'static str,
        title: impl Into<String>,
        (measure, unit): (&str, Unit),
        dimensions: &[&str],
    ) -> Self {
        Self {
            id,
            title: title.into(),
            measure: measure.into(),
            unit,
            dimensions: dimensions.iter().map(ToString::to_string).collect(),
            chart: None,
            figure: None,
            notes: Vec::new(),
            estimates: Vec::new(),
        }
    }

    pub fn chart(self, chart: Chart) -> Self {
        Self {
            chart: Some(chart),
            ..self
        }
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn note_if(self, applies: bool, note: impl Into<String>) -> Self {
        if applies { self.note(note) } else { self }
    }

    pub fn add(&mut self, levels: &[&str], estimate: Estimate) {
        self.add_beside(levels, estimate, None::<f64>);
    }

    pub fn add_beside(
        &mut self,
        levels: &[&str],
        estimate: Estimate,
        published: Option<impl Into<Published>>,
    ) {
        assert_eq!(
            levels.len(),
            self.dimensions.len(),
            "the table {} has other dimensions",
            self.id
        );
        let by = self
            .dimensions
            .iter()
            .cloned()
            .zip(levels.iter().map(ToString::to_string))
            .collect();
        self.estimates.push(Cell {
            by,
            estimate,
            published: published.map(Into::into),
        });
    }

    fn row_dimension(&self) -> &str {
        &self.dimensions[self.dimensions.len() - 2]
    }

    fn series_dimension(&self) -> &str {
        &self.dimensions[self.dimensions.len() - 1]
    }

    fn series(&self) -> IndexSet<&str> {
        self.estimates
            .iter()
            .map(|cell| cell.by[self.series_dimension()].as_str())
            .collect()
    }

    fn panels(&self) -> Vec<Panel<'_>> {
        let mut panels = IndexMap::<Vec<&str>, IndexMap<_, IndexMap<_, _>>>::new();
        for cell in &self.estimates {
            let levels: Vec<_> = cell.by.values().map(String::as_str).collect();
            if let [panel @ .., row, series] = &levels[..] {
                panels
                    .entry(panel.into())
                    .or_default()
                    .entry(*row)
                    .or_default()
                    .insert(*series, cell);
            }
        }
        panels
            .into_iter()
            .map(|(levels, rows)| Panel {
                title: levels.join(" · "),
                rows,
            })
            .collect()
    }

    fn axis_label(&self) -> String {
        match self.unit {
            Unit::Share => format!("{} (%)", self.measure),
            Unit::Difference => format!("{} (points)", self.measure),
            Unit::Nats => format!("{} (nats)", self.measure),
            _ => self.measure.clone(),
        }
    }

    /// Says in words which estimates are missing or have no interval.
    fn problems(&self, cluster: &str) -> Vec<String> {
        let too_few =
            format!("No interval, since that needs {FEWEST_CLUSTERS} clusters (by {cluster})");
        let kinds = [
            (Problem::NoRows, "No rows"),
            (Problem::TooFewClusters, &too_few),
            (Problem::NoVariation, "No interval, since nothing varies"),
        ];
        let describe = |(problem, cause): (Problem, &str)| {
            let cells = self
                .estimates
                .iter()
                .filter(|cell| cell.estimate.problem == Some(problem));
            let name = |cell: &Cell| {
                cell.by
                    .values()
                    .map(String::as_str)
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            let names: Vec<_> = cells.map(name).collect();
            match names.len() {
                0 => None,
                count if count == self.estimates.len() => Some(format!("{cause}.")),
                1..=3 => Some(format!("{cause}, for: {}.", names.join("; "))),
                count => Some(format!(
                    "{cause}, for: {}; and {} more.",
                    names[..3].join("; "),
                    count - 3
                )),
            }
        };
        kinds.into_iter().filter_map(describe).collect()
    }
}

impl Cell {
    /// In place of an interval.
    fn excuse(&self) -> &'static str {
        match self.estimate.problem {
            Some(Problem::NoRows) => "no rows",
            Some(Problem::TooFewClusters) => "too few",
            Some(Problem::NoVariation) => "no variation",
            None => "",
        }
    }
}

/// Sentences that illustrate a result.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Examples {
    pub title: String,
    pub columns: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

impl Examples {
    /// A few of `rows`, at even steps through them, so that none is picked for what it shows.
    pub fn spread<const N: usize>(
        title: impl Into<String>,
        columns: &[&'static str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) -> Self {
        let rows = IndexSet::<_>::from_iter(rows);
        let count = rows.len().min(EXAMPLES);
        let shorten = |cell: &String| excerpt(cell, LONGEST_EXAMPLE);
        let row = |step: usize| {
            rows[step * rows.len() / count]
                .iter()
                .map(shorten)
                .collect()
        };
        Self {
            title: title.into(),
            columns: columns.to_vec(),
            rows: (0..count).map(row).collect(),
        }
    }
}

/// What a study has to say.
pub(super) struct Findings {
    pub title: &'static str,
    /// Only what the intervals support.
    pub statements: Statements,
    /// What was asked, and how to read the answer.
    pub about: Vec<String>,
    /// The first is the headline. An empty one is left out.
    pub tables: Vec<Table>,
    pub examples: Vec<Examples>,
}

#[derive(Clone, Debug, Serialize)]
struct Intervals {
    level: f64,
    method: &'static str,
    resamples: usize,
}

/// The results of a study. It serialises as `summary.json`, and displays as its findings and main table.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    version: u32,
    #[serde(flatten)]
    run: Protocol,
    title: &'static str,
    findings: Statements,
    about: Vec<String>,
    intervals: Intervals,
    warnings: Vec<String>,
    tables: IndexMap<&'static str, Table>,
    examples: Vec<Examples>,
}

impl Summary {
    pub(super) fn new(run: Protocol, report: Findings) -> Self {
        let mut tables = IndexMap::new();
        let mut warnings = Vec::new();
        for mut table in report
            .tables
            .into_iter()
            .filter(|table| !table.estimates.is_empty())
        {
            let mut problems = table.problems(&run.cluster);
            let has_interval = table
                .estimates
                .iter()
                .any(|cell| cell.estimate.interval().is_some());
            if table.chart.take_if(|_| !has_interval).is_some() {
                problems.push("So there is no figure.".into());
            }
            table.figure = table.chart.map(|_| format!("{}.svg", table.id));
            if !problems.is_empty() {
                warnings.push(format!("{}: {}", table.id, problems.join(" ")));
                table.notes.push(problems.join(" "));
            }
            tables.insert(table.id, table);
        }
        let mut findings = report.statements;
        let mut cells = tables.values().flat_map(|table| &table.estimates);
        if findings.is_empty() || cells.all(|cell| cell.estimate.interval().is_none()) {
            let cause = format!(
                "The data support no finding. An interval needs {FEWEST_CLUSTERS} clusters (by {}), and a difference needs an interval that leaves out 0.",
                run.cluster
            );
            findings.say("", cause);
        }
        let mut examples = report.examples;
        examples.retain(|examples| !examples.rows.is_empty());
        let intervals = Intervals {
            level: 0.95,
            method: "cluster bootstrap, expanded percentile",
            resamples: RESAMPLES,
        };
        Self {
            version: VERSION,
            run,
            title: report.title,
            findings,
            about: report.about,
            intervals,
            warnings,
            tables,
            examples,
        }
    }

    /// Which estimates are missing or have no interval, and why.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Each reason for which rows of the input were left out, with their number.
    pub fn left_out(&self) -> impl Iterator<Item = (&str, usize)> {
        self.run
            .left_out
            .iter()
            .map(|each| (each.reason.as_str(), each.rows))
    }

    /// The name and content of each figure.
    pub(super) fn figures(&self) -> impl Iterator<Item = (&str, String)> {
        let tables = self.tables.values();
        tables.filter_map(|table| {
            Some((table.figure.as_deref()?, charts::draw(table)?.into_string()))
        })
    }

    pub(super) fn page(&self) -> String {
        html::page(self).into_string()
    }
}
