//! The commands as calls, for the server and the Python package.
//!
//! A call's options are the command's flags, given as JSON and parsed by the same definitions, and
//! its rows are answered by the same code. So an option is declared once, and the three front ends
//! cannot disagree.

mod fault;
mod in_process;
pub(crate) mod options;
pub(crate) mod sink;

use std::ffi::OsString;

use anyhow::{Result, bail};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use generica::Outcome;
use generica_tables::records::{Layout, ReadOptions, Record};
use serde_json::{Map, Value};

pub use self::fault::Fault;
pub use self::in_process::{
    Reply, Shape, Source, answer, check, option_names, spell_for_python, study,
};
use crate::Usage;
use crate::commands::{complete, exemplars, explain, judge, mine, parse, prevalence, quantify};
pub use crate::host::Host;
use crate::rows::{RowCommand, Setup, Work};

/// A command that can be called.
pub(crate) struct Method {
    pub name: &'static str,
    /// Whether a row takes seconds.
    pub is_slow: bool,
    flags: fn(Command) -> Command,
    parse: fn(&ArgMatches) -> Result<Task>,
}

pub(crate) static METHODS: [Method; 8] = [
    Method::on_sentences::<explain::Flags>("explain", true),
    Method::on_sentences::<quantify::Flags>("quantify", false),
    Method::on_sentences::<exemplars::Flags>("exemplars", true),
    Method::on_sentences::<prevalence::Flags>("prevalence", false),
    Method::on_sentences::<parse::Flags>("parse", false),
    Method::on_sentences::<judge::Flags>("judge", false),
    Method::on_sentences::<complete::Flags>("complete", true),
    Method {
        name: "mine",
        is_slow: false,
        flags: mine::Flags::augment_args,
        parse: |matches| {
            let flags = mine::Flags::from_arg_matches(matches)?;
            flags.miner()?;
            Ok(Task::Mine(flags))
        },
    },
];

impl Method {
    const fn on_sentences<S: Args + Setup + Send + Sync + 'static>(
        name: &'static str,
        is_slow: bool,
    ) -> Self {
        Self {
            name,
            is_slow,
            flags: |command| ReadOptions::augment_args(S::augment_args(command)),
            parse: |matches| {
                let setup = S::from_arg_matches(matches)?;
                setup.check()?;
                let reading = ReadOptions::from_arg_matches(matches)?.requiring(&setup.required());
                Ok(Task::Sentences(Box::new(setup), reading))
            },
        }
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        match METHODS.iter().find(|method| method.name == name) {
            Some(method) => Ok(method),
            None => {
                let names = METHODS.each_ref().map(|method| method.name).join(", ");
                bail!(Usage(format!(
                    "there is no command {name:?}; the commands are {names}"
                )))
            }
        }
    }

    pub fn flags(&self) -> Command {
        (self.flags)(Command::new(self.name))
    }
}

/// A command with its options.
pub(crate) struct Call {
    pub method: &'static Method,
    pub task: Task,
    /// About options that change nothing.
    pub warnings: Vec<String>,
    arguments: Vec<OsString>,
}

pub(crate) enum Task {
    Sentences(Box<dyn Start>, ReadOptions),
    Mine(mine::Flags),
}

impl Call {
    /// `arguments` are flags that come before those of `options`.
    pub fn new(
        method: &'static Method,
        mut arguments: Vec<OsString>,
        options: &Map<String, Value>,
    ) -> Result<Self> {
        let (flags, mut warnings) = (method.flags(), Vec::new());
        arguments.extend(options::arguments(&flags, options, &mut warnings)?);
        Ok(Self {
            method,
            task: (method.parse)(&options::parse(flags, &arguments)?)?,
            warnings,
            arguments,
        })
    }

    /// Whether the two give the same answers, so that their rows may share a batch.
    pub fn is_like(&self, other: &Self) -> bool {
        self.method.name == other.method.name && self.arguments == other.arguments
    }
}

/// A [`RowCommand`] of any type.
pub(crate) trait Answerer {
    fn layout(&self) -> Layout;
    fn most_rows(&self) -> usize;
    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Value>>>;
}

impl<C: RowCommand> Answerer for C {
    fn layout(&self) -> Layout {
        RowCommand::layout(self)
    }

    fn most_rows(&self) -> usize {
        C::BATCH
    }

    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Value>>> {
        let outcomes = RowCommand::answer(self, records)?.into_iter();
        Ok(Vec::from_iter(outcomes.map(|outcome| {
            outcome.map(|answer| serde_json::json!(answer))
        })))
    }
}

type Job<'a> = &'a mut dyn FnMut(&mut dyn Answerer) -> Result<()>;

/// A [`Setup`] of any type.
pub(crate) trait Start: Send + Sync {
    /// Loads the models, and lends the command to `job`.
    fn lend(&self, host: &Host, job: Job<'_>) -> Result<()>;
}

impl<S: Setup + Send + Sync> Start for S {
    fn lend(&self, host: &Host, job: Job<'_>) -> Result<()> {
        self.start(host, job)
    }
}

impl Work for Job<'_> {
    fn run<C: RowCommand>(self, command: &mut C) -> Result<()> {
        self(command)
    }
}
