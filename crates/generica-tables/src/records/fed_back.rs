//! Tells a user's columns from those of the same name that commands wrote, in results that are fed back in.

use super::{Record, columns};

/// What a column that gives way to a field is prefixed with, once for each command.
pub(super) const PREFIX: &str = "input_";

/// A column that commands both read and write.
#[derive(Clone, Copy, Debug)]
pub struct Echoed {
    name: &'static str,
    /// Each command that writes the column writes exactly one of these too.
    companions: &'static [&'static str],
}

/// The names under which a row has an [`Echoed`] column.
#[derive(Debug, PartialEq, Eq)]
pub struct Lineage<'a> {
    /// The user's own.
    pub given: Option<&'a str>,
    /// Those that commands wrote, the earliest first. The user may have edited them since.
    pub written: Vec<&'a str>,
}

impl Echoed {
    /// Of `parse`, `quantify` and `explain`.
    pub const PROPERTY: Self = Self {
        name: "property",
        companions: &["negated", "scored_text"],
    };
    /// Of `exemplars` and `explain`.
    pub const SENSE: Self = Self {
        name: "sense",
        companions: &["logical_form"],
    };

    /// Where `record` has it.
    pub fn lineage(self, record: &Record) -> Lineage<'_> {
        let commands = generations(record, "status").len();
        if commands == 0 {
            return Lineage {
                given: Some(self.name),
                written: Vec::new(),
            };
        }
        let count = |name: &&str| generations(record, name).len();
        let writers = commands.min(self.companions.iter().map(count).sum());
        let mut written = generations(record, self.name);
        let given = written.get(writers).copied();
        written.truncate(writers);
        written.reverse();
        Lineage { given, written }
    }
}

/// Those of the columns `name`, `input_name`, `input_input_name` and so on that `record` has.
pub fn generations<'a>(record: &'a Record, name: &str) -> Vec<&'a str> {
    let is_generation = |column: &&str| columns::is_named(column.trim_start_matches(PREFIX), name);
    let names = record.columns().keys().map(String::as_str);
    let mut found: Vec<_> = names.filter(is_generation).collect();
    found.sort_by_key(|column| column.len());
    found
}
