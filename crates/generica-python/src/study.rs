//! Studies.

use std::path::PathBuf;

use generica::quantify::QuantifyOptions;
use generica::study::{Study, StudyOptions};
use generica::workbench::schema::{Field, option_fields};
use generica::workbench::{Arithmetic, Options, Resources, StudyInput, StudyRequest, Workbench};
use generica_tables::records::ReadOptions;

use crate::errors::Failure;

/// Files, or else the JSON of each row.
pub type Table = (Vec<PathBuf>, Option<Vec<String>>);

pub struct Arguments {
    pub name: String,
    pub output: PathBuf,
    pub data: Table,
    pub predicates: Table,
    pub redraw: bool,
}

/// The options that [`run`] takes. A study's own come first, as they may name several models.
pub fn options() -> Vec<Field> {
    let mut fields = option_fields::<StudyOptions>();
    let others = [
        option_fields::<QuantifyOptions>(),
        option_fields::<ReadOptions>(),
        option_fields::<Arithmetic>(),
        option_fields::<Resources>(),
    ];
    for field in others.concat() {
        if !fields.iter().any(|known| known.name == field.name) {
            fields.push(field);
        }
    }
    fields
}

/// Gives the study's warnings.
pub fn run(
    bench: Workbench,
    arguments: Arguments,
    mut options: Options,
) -> Result<Vec<String>, Failure> {
    let study: Study = serde_json::from_value(arguments.name.into())
        .map_err(|cause| generica::OptionError::new("name", format!("is no study: {cause}")))?;
    let input = |(paths, rows)| StudyInput { paths, rows };
    let mut request = StudyRequest::new(study, arguments.output);
    request.data = input(arguments.data);
    request.predicates = input(arguments.predicates);
    request.redraw = arguments.redraw;
    request.options = options.take()?;
    request.options.scoring = options.take()?;
    request.reading = options.take()?;
    let bench = bench
        .at(options.take::<Arithmetic>()?.precision)
        .using(options.take()?);
    options.finish("study")?;

    let summary = bench.study(request)?;
    let left_out = summary
        .left_out()
        .map(|(reason, rows)| format!("rows left out ({rows}): {reason}"));
    Ok(left_out.chain(summary.warnings().iter().cloned()).collect())
}
