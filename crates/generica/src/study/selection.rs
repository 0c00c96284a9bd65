//! Which rows a study uses, and which of them belong together.

use std::collections::{HashMap, HashSet};

use generica_tables::records::Record;
use serde_json::Map;

use super::lab::{Answer, Lab};
use super::store::digest;
use super::{Result, StudyError};
use crate::outcome::Refusal;

/// The first of `names` that `record` has as a column, be it empty.
pub(super) fn column<'n>(record: &Record, names: &[&'n str]) -> Option<&'n str> {
    names.iter().copied().find(|name| record.has_column(name))
}

/// Fails unless each file among `rows` has one of the columns `names`.
pub(super) fn require(rows: &[Record], names: &[&str], purpose: &str) -> Result<()> {
    let mut files = rows.chunk_by(|a, b| a.source() == b.source());
    let Some([first, ..]) = files.find(|rows| rows.iter().all(|row| column(row, names).is_none()))
    else {
        return Ok(());
    };
    let quoted: Vec<_> = names.iter().map(|name| format!("{name:?}")).collect();
    Err(StudyError::MissingColumn {
        file: first.source().into(),
        wanted: format!("{} ({purpose})", quoted.join(" or ")),
        found: first.columns().keys().cloned().collect(),
    })
}

/// The `most` of `units` that come first in a seeded order, so a larger sample holds a smaller one.
pub(super) fn draw<'u>(
    units: impl IntoIterator<Item = &'u str>,
    most: usize,
    seed: u64,
) -> HashSet<&'u str> {
    let mut units = Vec::from_iter(HashSet::<_>::from_iter(units));
    units.sort_by_cached_key(|unit| digest(&(seed, unit)));
    units.into_iter().take(most).collect()
}

/// Names the cluster of each row.
pub(super) struct Clusters(Option<String>);

impl Clusters {
    /// The row's cell, or else the row alone.
    pub fn of(&self, record: &Record) -> String {
        let cell = self.0.as_ref().and_then(|column| record.get(column));
        cell.map_or_else(|| record.place(), String::from)
    }
}

impl Lab<'_> {
    /// By `--cluster`, or else by the first of the `usual` columns that the input has.
    pub fn clusters(&mut self, usual: &[&str]) -> Result<Clusters> {
        let chosen = self.options.cluster.as_deref();
        if let Some(name) = chosen {
            require(self.rows, &[name], "named by --cluster")?;
        }
        let is_filled = |name: &&str| self.rows.iter().any(|row| row.get(name).is_some());
        let column = chosen.or_else(|| usual.iter().copied().find(is_filled));
        self.run.cluster = column.unwrap_or("row").into();
        Ok(Clusters(column.map(String::from)))
    }

    /// What `read` makes of each row, with the row's place. The others are left out with their reasons.
    pub fn usable<T>(&mut self, read: impl FnMut(&Record) -> Answer<T>) -> Result<Vec<(usize, T)>> {
        self.usable_but_for(Record::problem, read)
    }

    /// The same, where `problem` says what makes a row unreadable.
    pub fn usable_but_for<T>(
        &mut self,
        problem: impl Fn(&Record) -> Option<String>,
        mut read: impl FnMut(&Record) -> Answer<T>,
    ) -> Result<Vec<(usize, T)>> {
        let mut usable = Vec::new();
        for (row, record) in self.rows.iter().enumerate() {
            match problem(record)
                .map_or_else(|| read(record), |problem| Err(Refusal::error(problem)))
            {
                Ok(item) => usable.push((row, item)),
                Err(refusal) => self.leave_out(row, refusal, Map::new()),
            }
        }
        if usable.is_empty() {
            Err(self.nothing_usable())
        } else {
            Ok(usable)
        }
    }

    /// Applies `--sample`. `place` gives an item's stratum, and the unit that it is drawn with.
    pub fn sample<T>(
        &mut self,
        items: Vec<(usize, T)>,
        place: impl Fn(&T) -> (String, String),
    ) -> Vec<(usize, T)> {
        let Some(most) = self.options.sample else {
            return items;
        };
        let places: Vec<_> = items.iter().map(|(_, item)| place(item)).collect();
        let mut strata: HashMap<&str, Vec<&str>> = HashMap::new();
        for (stratum, unit) in &places {
            strata.entry(stratum).or_default().push(unit);
        }
        let drawn = |(stratum, units)| (stratum, draw(units, most.get(), self.options.seed));
        let drawn: HashMap<_, _> = strata.into_iter().map(drawn).collect();
        let (kept, others): (Vec<_>, Vec<_>) = (items.into_iter().zip(&places))
            .partition(|(_, (stratum, unit))| drawn[stratum.as_str()].contains(unit.as_str()));
        let kept_rows: HashSet<_> = kept.iter().map(|((row, _), _)| *row).collect();
        for ((row, _), _) in others
            .iter()
            .filter(|((row, _), _)| !kept_rows.contains(row))
        {
            self.count(*row, "not in the sample");
        }
        kept.into_iter().map(|(item, _)| item).collect()
    }
}
