//! `complete`

use generica_tables::records::{ReadOptions, Record};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::decode::{Completion, Constraints, DecodeError, DecodeOptions, Strategy, complete};
use crate::models::Role;
use crate::workbench::input::check_length;
use crate::workbench::loading::Loader;
use crate::workbench::{Computed, Cost, Input, Request, Resources, Units, Workbench, Worker};
use crate::{OptionError, Outcome, Result};

const PROMPT: &str = "prompt";
/// Every hypothesis proposes each required phrase.
const MOST_PHRASES: usize = 1000;

/// Continue a prompt with text that has some words and avoids others
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct Complete {
    /// Words or phrases, one of which must occur; repeat it to require more
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_parser = split, help_heading = "Constraints"))]
    pub require: Vec<Clause>,
    /// Words or phrases that must not occur
    #[cfg_attr(
        feature = "clap",
        arg(
            long,
            value_name = "A,B",
            value_delimiter = ',',
            help_heading = "Constraints"
        )
    )]
    pub ban: Vec<String>,
    /// How to search.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub options: DecodeOptions,
}

/// Under this name clap takes it for one value.
type Clause = Vec<String>;

#[cfg(feature = "clap")]
fn split(list: &str) -> Result<Clause, std::convert::Infallible> {
    Ok(list.split(',').map(String::from).collect())
}

/// The texts that continue one prompt.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Completions {
    /// Best first.
    pub completions: Vec<Completion>,
}

impl Request for Complete {
    const NAME: &'static str = "complete";
    const ROLES: &'static [Role] = &[Role::Score];
    const COST: Cost = Cost::Slow;
    const BATCH: usize = 16;

    type Row = Outcome<Computed<Completions>>;

    fn check(&self, resources: &Resources) -> Result<()> {
        let is_blank = |phrase: &String| phrase.trim().is_empty();
        let has_gap = |clause: &Clause| clause.is_empty() || clause.iter().any(is_blank);
        let problem = "takes words or phrases, none of them empty";
        if self.require.iter().any(has_gap) {
            return Err(OptionError::new("require", problem).into());
        }
        if self.ban.iter().any(is_blank) {
            return Err(OptionError::new("ban", problem).into());
        }
        if let Err(DecodeError::BadOption {
            name,
            expected,
            actual,
        }) = self.options.check()
        {
            return Err(OptionError::new(name, format!("must be {expected}, not {actual}")).into());
        }
        let needs = "decoding needs the scores of chosen tokens at every step";
        Ok(resources.hardware.refuse_endpoint(needs)?)
    }

    fn open(&self, input: Input, reading: &ReadOptions) -> Result<Units> {
        let reading = reading.clone().requiring(&[PROMPT]);
        Ok(Units::of_rows(input.into_reader(&reading)?))
    }

    fn reads(&self, record: &Record) -> serde_json::Value {
        serde_json::json!(self.problem(record).map_err(|cause| cause.to_string()))
    }

    fn start(&self, bench: &Workbench) -> Result<Worker<Self::Row>> {
        let mut loader = Loader::new(Self::NAME, bench, bench.models()?);
        loader.announce(&[(Role::Score, Some(bench.scoring_spec()))])?;
        let model = loader.language_model("model", bench.scoring_spec())?;
        let precision = loader.precision();
        let request = self.trimmed();
        Ok(Worker::of_rows(
            loader.into_provenance(&request),
            move |records| {
                let problems: Vec<_> = records.iter().map(|it| request.problem(it)).collect();
                let sound: Vec<_> = problems.iter().flatten().cloned().collect();
                let mut decoded =
                    complete(&*model, precision, &sound, &request.options)?.into_iter();
                let results = problems.into_iter().filter_map(|problem| match problem {
                    Ok(_) => decoded.next(),
                    Err(cause) => Some(Err(cause)),
                });
                let outcomes =
                    results.map(|it| it.map_or_else(Outcome::error, |it| request.outcome(it)));
                Ok(Computed::all(outcomes.collect(), precision))
            },
        ))
    }
}

impl Complete {
    fn trimmed(&self) -> Self {
        let trim = |phrases: &Clause| phrases.iter().map(|it| it.trim().into()).collect();
        Self {
            require: self.require.iter().map(trim).collect(),
            ban: trim(&self.ban),
            options: self.options.clone(),
        }
    }

    /// A row's prompt and its constraints, with those of the request added.
    fn problem(&self, record: &Record) -> Result<(String, Constraints), DecodeError> {
        let mut constraints = Constraints::try_from(record)?;
        constraints.require.extend_from_slice(&self.require);
        constraints.ban.extend_from_slice(&self.ban);
        let phrases: usize = constraints.require.iter().map(Vec::len).sum();
        if phrases > MOST_PHRASES {
            return Err(DecodeError::BadConstraints(format!(
                "at most {MOST_PHRASES} phrases can be required, not {phrases}"
            )));
        }
        // A space or line break that ends a prompt changes what comes next, so it is not trimmed.
        let verbatim = record.verbatim(PROMPT).unwrap_or_default();
        let tail = &verbatim[verbatim.trim_end().len()..];
        let prompt = format!("{}{tail}", record.text());
        check_length(PROMPT, &prompt).map_err(DecodeError::BadConstraints)?;
        Ok((prompt, constraints))
    }

    fn outcome(&self, completions: Vec<Completion>) -> Outcome<Completions> {
        let mut notes = Vec::new();
        let Some(best) = completions.first() else {
            return Outcome::error("the model has no continuation that avoids the bans");
        };
        if !best.unmet.is_empty() {
            notes.push(match self.options.strategy {
                Strategy::Neurologic => "no completion meets every clause".into(),
                _ => "no completion meets every clause; only --strategy neurologic steers".into(),
            });
        }
        if !best.finished {
            notes.push("the best completion was cut off before its end".into());
        }
        Outcome::ok(Completions { completions }, notes)
    }
}

impl TryFrom<&Record> for Constraints {
    type Error = DecodeError;

    /// Reads the optional columns `require` and `ban`: JSON lists, in a table's cells too.
    fn try_from(record: &Record) -> Result<Self, DecodeError> {
        Ok(Self {
            require: json_list(record, "require", r#"[["fly", "flies"], ["south"]]"#)?,
            ban: json_list(record, "ban", r#"["fly", "flies"]"#)?,
        })
    }
}

fn json_list<T: DeserializeOwned>(
    record: &Record,
    column: &str,
    example: &str,
) -> Result<Vec<T>, DecodeError> {
    let Some(cell) = record.get(column) else {
        return Ok(Vec::new());
    };
    check_length(column, &cell).map_err(DecodeError::BadConstraints)?;
    serde_json::from_str(&cell).map_err(|_| {
        DecodeError::BadConstraints(format!(
            "{column} must be JSON such as {example}, not {cell:.200}"
        ))
    })
}
