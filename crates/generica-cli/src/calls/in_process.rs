//! Runs a call on the caller's thread, for the Python package.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Command, FromArgMatches};
use generica::mine::{Corpus, Entry};
use generica::workbench::Batches;
use generica_tables::records::{Given, Layout, OutputFormat, ReadOptions, Reader, Record};
use generica_tables::run::Run;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::sink::Sink;
use super::{Call, Host, Method, Start, Task, options};
use crate::Usage;
use crate::commands::{mine, study as study_command};
use crate::progress::Meter;

/// Where rows come from.
pub enum Source {
    /// The JSON text of each.
    Rows(Vec<String>),
    /// Files, or for `mine` folders too.
    Paths(Vec<PathBuf>),
}

/// How results are laid out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// As in JSON Lines.
    Nested,
    /// As in CSV, without the input's columns, which the caller has.
    Flat,
}

/// What a call gives.
#[derive(Default, Serialize)]
pub struct Reply {
    /// If nested: the results, as the text of a JSON array.
    nested: String,
    /// If flat: the names of the cells.
    columns: Vec<String>,
    /// If flat: the place of each row's input, and its cells.
    flat: Vec<(usize, Vec<Value>)>,
    /// The input's columns that give way to a field, with their new names.
    renamed: Map<String, Value>,
    warnings: Vec<String>,
}

struct Collector {
    reply: Reply,
    layout: Layout,
    nested: Option<(Sink, Run)>,
    input_columns: BTreeSet<String>,
    rows: usize,
    meter: Meter,
}

impl Collector {
    fn new(layout: Layout, shape: Shape) -> Self {
        let sink = (shape == Shape::Nested).then(|| Sink::new(usize::MAX));
        Self {
            reply: Reply::default(),
            nested: sink.map(|sink| (sink.clone(), sink.start(OutputFormat::Json, layout.clone()))),
            layout,
            input_columns: BTreeSet::new(),
            rows: 0,
            meter: Meter::new(true, 0),
        }
    }

    fn add(&mut self, record: Option<&Record>, fields: impl Serialize) -> Result<()> {
        let columns = record
            .into_iter()
            .flat_map(|record| record.columns().keys());
        self.input_columns.extend(columns.cloned());
        if let Some((_, run)) = &self.nested {
            run.write(&(), record, [fields])?;
        } else if let Value::Object(fields) = json!(fields) {
            let rows = self.layout.flat_rows(&fields).into_iter();
            self.reply.flat.extend(rows.map(|cells| (self.rows, cells)));
        }
        self.rows += 1;
        Ok(())
    }

    fn advance(&mut self, share: Option<f64>, should_stop: &dyn Fn() -> bool) -> Result<()> {
        self.meter.update(self.rows as u64, share, true);
        if should_stop() {
            bail!("the work was interrupted");
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Reply> {
        let mut format = OutputFormat::Csv;
        if let Some((sink, run)) = self.nested {
            run.finish()?;
            (self.reply.nested, format) = (String::from_utf8(sink.take())?, OutputFormat::Json);
        }
        Ok(Reply {
            columns: self.layout.flat_columns(),
            renamed: self.layout.renamed(self.input_columns.iter(), format),
            ..self.reply
        })
    }
}

/// Runs the sentence command or `mine` that is called `method`, until it ends or `should_stop`.
pub fn answer(
    host: &Host,
    method: &str,
    source: Source,
    options: &Map<String, Value>,
    shape: Shape,
    should_stop: &dyn Fn() -> bool,
) -> Result<Reply> {
    let call = Call::new(Method::named(method)?, Vec::new(), options)?;
    let mut reply = match &call.task {
        Task::Sentences(setup, reading) => {
            answer_sentences(host, &**setup, open(source, reading)?, shape, should_stop)?
        }
        Task::Mine(flags) => mine_documents(flags, source, shape, should_stop)?,
    };
    reply.warnings.extend(call.warnings);
    for warning in &mut reply.warnings {
        *warning = spell_for_python(method, warning);
    }
    Ok(reply)
}

/// Refuses options that make no sense, without loading a model.
pub fn check(method: &str, options: &Map<String, Value>) -> Result<()> {
    Call::new(Method::named(method)?, Vec::new(), options).map(drop)
}

fn open(source: Source, reading: &ReadOptions) -> Result<Reader> {
    Ok(match source {
        Source::Rows(rows) => Given::Rows(rows).into_reader("sentences", reading)?,
        Source::Paths(paths) => match &paths[..] {
            [path] => Reader::open(path, reading)?,
            _ => bail!(Usage("give one file at a time".into())),
        },
    })
}

fn answer_sentences(
    host: &Host,
    setup: &dyn Start,
    reader: Reader,
    shape: Shape,
    should_stop: &dyn Fn() -> bool,
) -> Result<Reply> {
    let (mut reader, mut reply) = (Some(reader), Reply::default());
    setup.lend(host, &mut |command| {
        let reader = reader.take().expect("a command is lent once");
        let mut batches = Batches::new(reader, command.most_rows());
        let mut collector = Collector::new(command.layout(), shape);
        while let Some(batch) = batches.answer_next(|records| command.answer(records))? {
            for (record, outcome) in batch {
                collector.add(Some(&record), outcome)?;
            }
            collector.advance(batches.share(), should_stop)?;
        }
        collector.reply.warnings = batches.take_warnings();
        reply = collector.finish()?;
        Ok(())
    })?;
    Ok(reply)
}

fn mine_documents(
    flags: &mine::Flags,
    source: Source,
    shape: Shape,
    should_stop: &dyn Fn() -> bool,
) -> Result<Reply> {
    let miner = flags.miner()?;
    let corpus = match source {
        Source::Rows(rows) => Corpus::given(Given::Rows(rows), "documents", &flags.corpus, &miner)?,
        Source::Paths(paths) => Corpus::open(&paths, &flags.corpus, &miner)?,
    };
    let mut collector = Collector::new(Layout::without_status(mine::FIELDS), shape);
    for batch in miner.mine_corpus(corpus, flags.threads)? {
        let batch = batch?;
        for (entry, found) in batch.entries {
            match entry {
                Entry::Passage(passage) => {
                    let doc_id = passage.doc_id();
                    (found.iter())
                        .try_for_each(|mined| collector.add(None, mine::Row { doc_id, mined }))?;
                }
                Entry::Unreadable(text) | Entry::Warning(text) => {
                    collector.reply.warnings.push(text)
                }
                _ => {}
            }
        }
        collector.advance(batch.share, should_stop)?;
    }
    collector.finish()
}

/// Runs the study `name`, on the rows in memory if there are any, and gives its warnings.
pub fn study(
    host: &Host,
    name: &str,
    data: Option<Vec<String>>,
    predicates: Option<Vec<String>>,
    options: &Map<String, Value>,
) -> Result<Vec<String>> {
    let (flags, mut warnings) = (flags_of("study")?, Vec::new());
    let mut arguments = options::arguments(&flags, options, &mut warnings)?;
    arguments.extend(["--", name].map(OsString::from));
    let args = study_command::Args::from_arg_matches(&options::parse(flags, &arguments)?)?;
    let tables = study_command::Tables {
        data: data.map(Given::Rows),
        predicates: predicates.map(Given::Rows),
    };
    let summary = study_command::summarise(&args, host, tables)?;
    let left_out = summary.left_out();
    warnings.extend(left_out.map(|(reason, rows)| format!("rows left out ({rows}): {reason}")));
    warnings.extend_from_slice(summary.warnings());
    Ok(warnings)
}

fn flags_of(method: &str) -> Result<Command> {
    Ok(match method {
        "study" => study_command::Args::augment_args(Command::new("study")),
        _ => Method::named(method)?.flags(),
    })
}

/// The options that `method` takes.
pub fn option_names(method: &str) -> Result<Vec<String>> {
    let flags = flags_of(method)?;
    let shown = flags.get_arguments().filter(|flag| !flag.is_hide_set());
    Ok(shown.filter_map(options::name).collect())
}

/// `message`, with the flags of `method` written as keyword arguments.
pub fn spell_for_python(method: &str, message: &str) -> String {
    match flags_of(method) {
        Ok(flags) => options::respell(message, flags.get_arguments()),
        Err(_) => message.to_owned(),
    }
}
