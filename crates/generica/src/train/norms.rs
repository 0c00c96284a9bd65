//! The shares that people gave to sentences, read from a user's file.

use generica_tables::records::{Reader, Record};

use crate::Sentence;
use crate::knowledge::reader;
use crate::labels::{LabelError, share_of_answer};
use crate::prevalence::{Agreement, Estimator};

/// The column of the shares, the most preferred first.
pub(crate) const SHARE_COLUMNS: [&str; 4] =
    ["human_prevalence", "mean_prevalence", "prevalence", "label"];
/// Numbers that reach past 1 but not past this are more likely a rating scale than percentages.
const LONGEST_SCALE: f64 = 10.0;

/// A sentence, and the share of its kind that people said it is true of.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Norm {
    /// The generic.
    pub sentence: Sentence,
    /// From 0 to 1.
    pub share: f64,
    /// Its file and row, for messages.
    pub place: String,
}

/// The sentences of one file, with people's shares.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Norms {
    /// The rows, in order.
    pub rows: Vec<Norm>,
}

impl Norms {
    /// Reads the sentence column and `prevalence`: shares, percentages, or all, most, some, few
    /// and none. Any bad row is an error; `warn` hears what was assumed.
    pub fn read(mut reader: Reader, warn: &mut dyn FnMut(&str)) -> Result<Self, LabelError> {
        let records = reader.by_ref().collect::<Result<Vec<_>, _>>()?;
        reader.take_warnings().iter().for_each(|text| warn(text));
        Self::of(records, warn)
    }

    /// How well `estimator` agrees with them, on the rows that get an estimate.
    pub fn agreement(&self, estimator: &Estimator) -> crate::Result<Agreement> {
        let mut pairs = Vec::new();
        for rows in self.rows.chunks(reader::BATCH) {
            let sentences: Vec<_> = rows.iter().map(|norm| norm.sentence.clone()).collect();
            let outcomes = estimator.estimate(&sentences)?.into_iter().zip(rows);
            pairs
                .extend(outcomes.filter_map(|(outcome, norm)| Some((outcome.answer?, norm.share))));
        }
        Ok(Agreement::of(&pairs))
    }

    /// As [`Self::read`], from the rows of one file.
    pub(crate) fn of(
        records: impl IntoIterator<Item = Record>,
        warn: &mut dyn FnMut(&str),
    ) -> Result<Self, LabelError> {
        let mut read = Vec::new();
        let mut faults = Vec::new();
        let mut column = None;
        for record in records {
            column = column.or(SHARE_COLUMNS
                .into_iter()
                .find(|name| record.has_column(name)));
            match (record.problem(), column) {
                (Some(problem), _) => faults.push(problem),
                (None, Some(column)) => match Cell::of(&record, column) {
                    Some(cell) => read.push((record, cell)),
                    None => faults.push(format!(
                        "{}: {column:?} holds {:?}; use a share from 0 to 1, a percentage, or all, most, some, few or none",
                        record.place(),
                        record.get(column).unwrap_or_default(),
                    )),
                },
                (None, None) => {
                    return Err(LabelError::BadData(format!(
                        "{} has no column \"prevalence\", for the share of the kind that each sentence is true of",
                        record.source()
                    )));
                }
            }
        }
        LabelError::unless_any(faults)?;

        let numbers = read.iter().filter_map(|(record, cell)| match cell {
            Cell::Number(number) => Some((record, *number)),
            Cell::Share(_) => None,
        });
        let unit = match numbers.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((record, most)) if most > LONGEST_SCALE => {
                let file = record.source();
                warn(&format!(
                    "{file}: the shares reach {most}, and are read as percentages"
                ));
                100.0
            }
            Some((record, most)) if most > 1.0 => {
                return Err(LabelError::BadData(format!(
                    "{}: the greatest share is {most}; give shares from 0 to 1, or percentages with a % sign",
                    record.place()
                )));
            }
            _ => 1.0,
        };
        let norm = |(record, cell): &(Record, Cell)| Norm {
            sentence: record.into(),
            share: match cell {
                Cell::Share(share) => *share,
                Cell::Number(number) => number / unit,
            },
            place: record.place(),
        };
        Ok(Self {
            rows: read.iter().map(norm).collect(),
        })
    }
}

enum Cell {
    Share(f64),
    /// A share or a percentage, as the rest of its column decides.
    Number(f64),
}

impl Cell {
    fn of(record: &Record, column: &str) -> Option<Self> {
        let text = record.get(column)?.replace(',', ".");
        let number = |text: &str| {
            text.trim()
                .parse()
                .ok()
                .filter(|n| (0.0..=100.0).contains(n))
        };
        match text.strip_suffix('%') {
            Some(percentage) => Some(Self::Share(number(percentage)? / 100.0)),
            None => (number(&text).map(Self::Number)).or(share_of_answer(&text).map(Self::Share)),
        }
    }
}
