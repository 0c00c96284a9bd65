//! The commands that give rows.

use std::collections::BTreeSet;

use generica::workbench::schema::{self, Kind};
use generica::workbench::{Answers, Buffer, Call, Command, Input, Options, Unit, Workbench};
use generica_cli::progress::Meter;
use generica_tables::records::OutputFormat;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::errors::Failure;

/// What a call gives.
#[derive(Default, Serialize)]
pub struct Reply {
    /// Unless flat: the results, as the text of a JSON array.
    nested: String,
    /// The name of each cell of a flat row, and what it holds.
    columns: Vec<(String, Kind)>,
    /// If flat: the place of each row's input, and its cells. The caller has the input's columns.
    flat: Vec<(usize, Vec<Value>)>,
    /// The input's columns that give way to a field, with their new names.
    renamed: Map<String, Value>,
    warnings: Vec<String>,
}

/// The call on whichever models `options` name, and warnings about those that change nothing.
pub fn prepare(
    bench: Workbench,
    command: &str,
    mut options: Options,
) -> Result<(Call, Vec<String>), Failure> {
    let command = Command::named(command)?;
    let warnings = command.take_idle(&mut options);
    let bench = bench.using(options.take()?);
    Ok((Call::new(command, options, &bench)?, warnings))
}

/// Answers `input` until it ends or `should_stop`.
pub fn answer(
    (call, warnings): (Call, Vec<String>),
    input: Input,
    is_flat: bool,
    should_stop: &dyn Fn() -> bool,
) -> Result<Reply, Failure> {
    let mut input_columns = BTreeSet::new();
    if let Input::Excerpt(_, excerpt) = &input {
        input_columns.extend(excerpt.columns.iter().cloned());
    }
    let units = call.open(input)?;
    let answers = Answers::new(call.start()?, units, call.command().batch);
    let layout = schema::layout(call.fields());
    let buffer = Buffer::new(usize::MAX);
    let run = buffer.start(OutputFormat::Json, layout.clone());
    let mut reply = Reply {
        warnings,
        ..Reply::default()
    };
    let mut meter = Meter::new(true, 0);
    let mut done = 0;
    for batch in answers.take_while(|_| !should_stop()) {
        let batch = batch?;
        reply.warnings.extend(batch.warnings);
        for answered in &batch.answered {
            match &answered.unit {
                Unit::Row(record) => input_columns.extend(record.columns().keys().cloned()),
                Unit::Unreadable(cause) => reply.warnings.push(cause.clone()),
                _ => {}
            }
            if is_flat {
                let fields = answered.rows.iter().filter_map(Value::as_object);
                let rows = fields.flat_map(|fields| layout.flat_rows(fields));
                reply.flat.extend(rows.map(|cells| (done, cells)));
            } else {
                answered.write(&run)?;
            }
            done += answered.rows.len();
        }
        meter.update(done as u64, batch.share, true);
    }
    run.finish()?;
    let format = if is_flat {
        OutputFormat::Csv
    } else {
        OutputFormat::Json
    };
    reply.nested = String::from_utf8_lossy(&buffer.take()).into_owned();
    reply.renamed = layout.renamed(input_columns.iter(), format);
    let kinds = schema::column_kinds(call.fields());
    reply.columns = layout.flat_columns().into_iter().zip(kinds).collect();
    Ok(reply)
}

impl Reply {
    /// Its JSON, with the advice in its warnings passed through `spell`.
    pub fn into_json(mut self, spell: impl Fn(&str) -> String) -> String {
        self.warnings = self.warnings.iter().map(|it| spell(it)).collect();
        serde_json::json!(self).to_string()
    }
}
