//! The first rows of a file, as a command would read them.

use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::response::Response;
use generica::Error;
use generica::workbench::Options;
use generica_tables::records::{Given, ReadError, ReadOptions, Record, excerpt, sheet_names};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::unpack;
use crate::failure::Failure;
use crate::routes::parse_options;
use crate::state::Server;

const ROWS: usize = 6;
const MOST_COLUMNS: usize = 200;
const CELL_CHARACTERS: usize = 160;

#[derive(Deserialize)]
pub struct Upload {
    name: String,
    options: Option<String>,
}

#[derive(Default, Serialize)]
struct Preview {
    sheets: Vec<String>,
    columns: Vec<String>,
    text_column: Option<String>,
    rows: Vec<Row>,
    warnings: Vec<String>,
    /// Why a command would refuse the file. There may be rows all the same.
    fault: Option<String>,
}

#[derive(Serialize)]
struct Row {
    number: u64,
    cells: Vec<String>,
    problem: Option<String>,
}

pub async fn preview(
    State(server): State<Arc<Server>>,
    Query(Upload { name, options }): Query<Upload>,
    request: Request,
) -> Result<Response, Failure> {
    unpack(server, request, move |_, _, bytes| {
        let mut given = Options::new(parse_options(options.as_deref())?);
        let mut options: ReadOptions = given.take().map_err(Error::from)?;
        let mut preview = Preview {
            sheets: sheet_names(bytes.clone(), &name).unwrap_or_default(),
            ..Preview::default()
        };
        let fault = preview.read(bytes.clone(), &name, &options).err();
        // The user chooses the right column by its rows, and any column lets them be read.
        if let Some(ReadError::MissingColumn { found, .. }) = &fault {
            options.text_column = found.first().cloned();
            let _ = preview.read(bytes, &name, &options);
            preview.text_column = None;
            preview.rows.iter_mut().for_each(|row| row.problem = None);
        }
        preview.fault = fault.map(|cause| cause.to_string());
        Ok(json!(preview))
    })
    .await
}

impl Preview {
    fn read(&mut self, bytes: Vec<u8>, name: &str, options: &ReadOptions) -> Result<(), ReadError> {
        let mut reader = Given::File(bytes).into_reader(name, options)?;
        let records: Vec<_> = reader.by_ref().take(ROWS).collect::<Result<_, _>>()?;
        self.warnings = reader.take_warnings();
        self.text_column = records.iter().find_map(Record::text_column).map(Into::into);
        for column in records.iter().flat_map(|record| record.columns().keys()) {
            if self.columns.len() < MOST_COLUMNS && !self.columns.contains(column) {
                self.columns.push(column.clone());
            }
        }
        let row = |record: &Record| Row {
            number: record.row(),
            cells: (self.columns.iter())
                .map(|column| shown(record.columns().get(column)))
                .collect(),
            problem: record.problem(),
        };
        self.rows = records.iter().map(row).collect();
        Ok(())
    }
}

fn shown(cell: Option<&Value>) -> String {
    match cell {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => excerpt(text, CELL_CHARACTERS),
        Some(other) => excerpt(&other.to_string(), CELL_CHARACTERS),
    }
}
