//! Commands by name, with options and results as JSON, for the server and Python.

use generica_tables::records::{ReadOptions, Record};
use serde_json::{Map, Value};

use super::bench::Workbench;
use super::input::{Input, Units};
use super::options::Options;
use super::request::{Cost, Request};
use super::resources::{Arithmetic, Resources};
use super::schema::{self, Field};
use super::worker::Worker;
use crate::models::Role;
use crate::{OptionError, Result};

/// A [`Request`]'s type, as a value.
#[derive(Debug)]
#[non_exhaustive]
pub struct Command {
    /// See [`Request::NAME`].
    pub name: &'static str,
    /// See [`Request::ROLES`].
    pub roles: &'static [Role],
    /// See [`Request::COST`].
    pub cost: Cost,
    /// See [`Request::BATCH`].
    pub batch: usize,
    request_schema: fn() -> Value,
    row_schema: fn() -> Value,
    prepare: fn(&mut Options, &Workbench) -> Result<Prepared>,
}

/// A request of any type.
struct Prepared {
    cost: Cost,
    fields: Vec<Field>,
    open: Box<Open>,
    reads: Box<dyn Fn(&Record) -> Value + Send + Sync>,
    start: Box<dyn Fn() -> Result<Worker<Value>> + Send + Sync>,
}

type Open = dyn Fn(Input, &ReadOptions) -> Result<Units> + Send + Sync;

impl Command {
    /// The options that every command takes, so that a script can pass the same to all, besides
    /// [`Resources`] and [`Arithmetic`]. One that changes nothing gives a warning.
    pub const COMMON_OPTIONS: [&str; 2] = ["recipe", "seed"];

    pub(super) const fn of<R: Request>() -> Self {
        Self {
            name: R::NAME,
            roles: R::ROLES,
            cost: R::COST,
            batch: R::BATCH,
            request_schema: schema::of_options::<R>,
            row_schema: schema::of_results::<R::Row>,
            prepare: |options, bench| {
                let request: R = options.take()?;
                bench.check(&request)?;
                let (opener, reader) = (request.clone(), request.clone());
                let bench = bench.clone();
                Ok(Prepared {
                    cost: request.cost(),
                    fields: request.fields(),
                    open: Box::new(move |input, reading| opener.open(input, reading)),
                    reads: Box::new(move |record| reader.reads(record)),
                    start: Box::new(move || Ok(request.start(&bench)?.into_json())),
                })
            },
        }
    }

    /// What it does, in a line.
    pub fn summary(&self) -> String {
        (self.request_schema)()["description"]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    /// The JSON schema of the options that a [`Call`] takes.
    pub fn options_schema(&self) -> Value {
        let mut whole = (self.request_schema)();
        let mut properties = whole["properties"].as_object().cloned().unwrap_or_default();
        properties.extend(self.concerning(schema::of_options::<Arithmetic>()));
        properties.extend(properties_of(schema::of_options::<ReadOptions>()));
        whole["properties"] = properties.into();
        whole
    }

    /// The JSON schema of the [`Resources`] that it has a use for.
    pub fn resources_schema(&self) -> Value {
        serde_json::json!({"properties": self.concerning(schema::of_options::<Resources>())})
    }

    /// The JSON schema of one result.
    pub fn row_schema(&self) -> Value {
        (self.row_schema)()
    }

    /// Takes the options that other commands have and this has no use for, and gives a warning for each.
    pub fn take_idle(&self, options: &mut Options) -> Vec<String> {
        let shared = [
            schema::of_options::<Resources>(),
            schema::of_options::<Arithmetic>(),
        ];
        let shared = shared
            .into_iter()
            .flat_map(properties_of)
            .map(|(name, _)| name);
        let own = properties_of((self.request_schema)());
        let common = Self::COMMON_OPTIONS.map(String::from).into_iter();
        (shared.filter(|name| !Resources::concerns(name, self.roles)))
            .chain(common.filter(|name| !own.contains_key(name)))
            .filter(|name| options.remove(name).is_some())
            .map(|name| format!("{name} changes nothing in {}", self.name))
            .collect()
    }

    fn concerning(&self, schema: Value) -> Map<String, Value> {
        let mut properties = properties_of(schema);
        properties.retain(|name, _| Resources::concerns(name, self.roles));
        properties
    }
}

fn properties_of(mut schema: Value) -> Map<String, Value> {
    match schema["properties"].take() {
        Value::Object(properties) => properties,
        _ => Map::new(),
    }
}

/// A command with its options, on one workbench.
pub struct Call {
    command: &'static Command,
    options: Map<String, Value>,
    reading: ReadOptions,
    prepared: Prepared,
}

impl Call {
    /// Checks the `options`, without loading a model. They cannot name [`Resources`]: those are the
    /// workbench's.
    pub fn new(command: &'static Command, mut options: Options, bench: &Workbench) -> Result<Self> {
        let given = options.remaining().clone();
        let mut bench = bench.clone();
        let arithmetic: Arithmetic = options.take()?;
        if given.contains_key("precision") {
            bench = bench.at(arithmetic.precision);
        }
        let reading = bench.reading(options.take()?);
        if reading.documents.is_some() && reading.context_column.is_some() {
            return Err(
                OptionError::new("documents", "cannot be used with --context-column").into(),
            );
        }
        let prepared = (command.prepare)(&mut options, &bench)?;
        options.finish(command.name)?;
        Ok(Self {
            command,
            options: given,
            reading,
            prepared,
        })
    }

    /// Its command.
    pub fn command(&self) -> &'static Command {
        self.command
    }

    /// Whether the two give the same answers on one workbench, so that their units may share a batch.
    pub fn is_like(&self, other: &Self) -> bool {
        self.command.name == other.command.name && self.options == other.options
    }

    /// Its options, as they were given.
    pub fn options(&self) -> &Map<String, Value> {
        &self.options
    }

    /// See [`Request::reads`].
    pub fn reads(&self, record: &Record) -> Value {
        (self.prepared.reads)(record)
    }

    /// See [`Request::cost`].
    pub fn cost(&self) -> Cost {
        self.prepared.cost
    }

    /// See [`Request::fields`].
    pub fn fields(&self) -> &[Field] {
        &self.prepared.fields
    }

    /// See [`Request::open`].
    pub fn open(&self, input: Input) -> Result<Units> {
        (self.prepared.open)(input, &self.reading)
    }

    /// See [`Request::start`].
    pub fn start(&self) -> Result<Worker<Value>> {
        (self.prepared.start)()
    }
}

impl std::fmt::Debug for Call {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Call")
            .field("command", &self.command.name)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
