//! What the page needs to review a document: its text to edit, and its findings as a report.

use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::response::Response;
use generica::Error;
use generica::mine::Passage;
use generica::review::{Finding, ReviewReport};
use generica::workbench::{Command, Input, Mine, Request as _, Unit};
use generica_tables::records::{Documents, Given, InputFormat, ReadOptions};
use serde::Deserialize;
use serde_json::json;

use super::unpack;
use crate::admission::Ticket;
use crate::answer::read_all;
use crate::failure::{Code, Failure};
use crate::state::Server;

/// In bytes. A browser's text box copes with this much.
const LONGEST_TEXT: usize = 4 << 20;

#[derive(Deserialize)]
pub struct Upload {
    name: String,
    /// Whether its markup is kept, so that the user gets it back with the rewordings.
    as_typed: bool,
}

pub async fn text(
    State(server): State<Arc<Server>>,
    Query(Upload { name, as_typed }): Query<Upload>,
    request: Request,
) -> Result<Response, Failure> {
    unpack(server, request, move |server, ticket, bytes| {
        let (text, warnings) = if as_typed {
            typed_text(&name, bytes)?
        } else {
            let (passages, warnings) = read(
                server,
                ticket,
                Input::File {
                    name: name.clone(),
                    bytes,
                },
            )?;
            (passages.iter().map(Passage::prose).collect(), warnings)
        };
        check_length(&name, &text)?;
        Ok(json!({"text": text, "warnings": warnings}))
    })
    .await
}

fn check_length(name: &str, text: &str) -> Result<(), Failure> {
    if text.len() <= LONGEST_TEXT {
        return Ok(());
    }
    let megabytes = LONGEST_TEXT >> 20;
    Err(Code::TooLarge.with(format!(
        "{name} has over {megabytes} MB of text; `generica review` takes any length"
    )))
}

fn typed_text(name: &str, bytes: Vec<u8>) -> Result<(String, Vec<String>), Failure> {
    let mut options = ReadOptions::default();
    options.format = Some(InputFormat::Text);
    let opened = Given::File(bytes).into_corpus(name, &options);
    let Documents::Text(mut lines) = opened.map_err(Error::from)? else {
        return Err(Code::BadInput.with(format!("{name} is a table, and no text")));
    };
    let mut text = String::new();
    for line in lines.by_ref() {
        text += &line.map_err(Error::from)?;
        check_length(name, &text)?;
    }
    Ok((text, lines.take_warnings()))
}

/// The passages of a document, and the warnings on it.
fn read(
    server: &Server,
    ticket: &Ticket,
    input: Input,
) -> Result<(Vec<Passage>, Vec<String>), Failure> {
    let mine = Command::named(Mine::NAME).expect("it is a command");
    let (call, mut warnings) = server.policy.call(mine, serde_json::Map::new())?;
    let units = read_all(call.open(input)?, ticket, &mut warnings)?;
    let passages = units.into_iter().filter_map(|unit| match unit {
        Unit::Passage(passage) => Some(passage),
        _ => None,
    });
    Ok((passages.collect(), warnings))
}

#[derive(Deserialize)]
struct Reviewed {
    name: String,
    text: String,
    claims: Vec<Finding>,
}

pub async fn report(
    State(server): State<Arc<Server>>,
    request: Request,
) -> Result<Response, Failure> {
    unpack(server, request, |server, ticket, body| {
        let Reviewed { name, text, claims } =
            serde_json::from_slice(&body).map_err(|cause| Code::BadRequest.with(cause))?;
        let document = json!({"doc_id": name, "text": text}).to_string();
        let (passages, _) = read(server, ticket, Input::Json(vec![document]))?;
        let report = ReviewReport::of(passages.iter(), claims).map_err(Error::from)?;
        Ok(report.to_html().into())
    })
    .await
}
