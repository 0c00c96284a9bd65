//! The routes of the API.

use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, Request, State};
use axum::http::{HeaderName, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use generica::workbench::{COMMANDS, Command, Input, schema, spell_as_options};
use generica_tables::records::OutputFormat;
use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::answer::{self, Answer, MOST_ROWS, Question, aside};
use crate::failure::{Code, Failure, json_response};
use crate::state::Server;
use crate::{admission, guard, openapi, page};

const SUMMARY: HeaderName = HeaderName::from_static("generica-summary");
/// A header has little room.
const SUMMARY_WARNINGS: usize = 8;
const SUMMARY_CHARACTERS: usize = 300;

pub fn router(server: Arc<Server>, token: Option<String>) -> Router {
    let refusing = |code: Code, message: &'static str| {
        move |request: Request| admission::refuse(request.into_body(), code.with(message))
    };
    page::routes()
        .route(
            openapi::ROUTE,
            get(async || json_response(openapi::description().to_string())),
        )
        .route("/api/v1/status", get(status))
        .route("/api/v1/{command}", post(answer_rows))
        .route("/api/v1/{command}/file", post(answer_file))
        .fallback(refusing(
            Code::NotFound,
            "there is no such route; /api/v1/openapi.json lists them",
        ))
        .method_not_allowed_fallback(refusing(
            Code::WrongMethod,
            "commands take POST, and the other routes GET",
        ))
        .layer(axum::middleware::from_fn_with_state(
            token.map(Arc::from),
            guard::guard,
        ))
        .with_state(server)
}

async fn status(State(server): State<Arc<Server>>) -> Response {
    let status = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "model": server.policy.model,
        "commands": COMMANDS.iter().map(|command| command.name).collect::<Vec<_>>(),
        "queue": {"length": server.admission.tickets().len(), "limit": server.admission.limit},
    });
    json_response(status.to_string())
}

/// Admits a request, has `understand` make a question of its body, and answers that.
async fn handle(
    server: Arc<Server>,
    command: &str,
    request: Request,
    understand: impl FnOnce(&Server, &'static Command, Vec<u8>) -> Result<Question, Failure>
    + Send
    + 'static,
) -> Result<Answer, Failure> {
    let (client, body) = server.admission.admit(request).await?;
    let command = Command::named(command).map_err(|cause| Code::NotFound.with(cause))?;
    let answered = async {
        let shared = server.clone();
        let ticket = client.0.clone();
        // The ticket goes along, so that the body counts for as long as it is held.
        let (question, ticket) =
            aside(move || Ok((understand(&shared, command, body)?, ticket))).await?;
        answer::answer(&server, question, ticket).await
    };
    let mut answered = answered.await;
    let messages = match &mut answered {
        Ok(answer) => &mut answer.warnings[..],
        Err(failure) => std::slice::from_mut(&mut failure.message),
    };
    for message in messages {
        *message = spell_as_options(message, &schema::fields(&command.options_schema()));
    }
    answered
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rows {
    #[serde(deserialize_with = "row_texts")]
    sentences: Vec<String>,
    options: Option<Map<String, Value>>,
}

/// Each row stays text, so that it is read as a file's would be. One row too many ends the list.
fn row_texts<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<String>, D::Error> {
    struct List;
    impl<'de> Visitor<'de> for List {
        type Value = Vec<String>;

        fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("a list of sentences")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Vec<String>, A::Error> {
            let mut rows = Vec::new();
            while let Some(row) = items.next_element::<&RawValue>()? {
                if rows.len() <= MOST_ROWS {
                    rows.push(row.get().to_owned());
                }
            }
            Ok(rows)
        }
    }
    list.deserialize_seq(List)
}

async fn answer_rows(
    State(server): State<Arc<Server>>,
    Path(command): Path<String>,
    request: Request,
) -> Result<Response, Failure> {
    let understand = |server: &Server, command, body: Vec<u8>| {
        let body = body.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&body);
        let rows: Rows = serde_json::from_slice(body).map_err(|cause| {
            Code::BadRequest.with(format!(
                r#"the body must be JSON such as {{"sentences": ["Birds can fly"], "options": {{}}}}: {cause}"#
            ))
        })?;
        if rows.sentences.len() > MOST_ROWS {
            return Err(answer::too_many_rows());
        }
        let (call, warnings) = server
            .policy
            .call(command, rows.options.unwrap_or_default())?;
        Ok(Question {
            call,
            warnings,
            input: Input::Json(rows.sentences),
            format: OutputFormat::Json,
        })
    };
    let Answer {
        bytes, warnings, ..
    } = handle(server, &command, request, understand).await?;
    let ending = format!(r#","warnings":{}}}"#, json!(warnings));
    Ok(json_response(
        [br#"{"results":"#, bytes.trim_ascii_end(), ending.as_bytes()].concat(),
    ))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Upload {
    name: Option<String>,
    format: Option<String>,
    options: Option<String>,
}

async fn answer_file(
    State(server): State<Arc<Server>>,
    Path(command): Path<String>,
    query: Result<Query<Upload>, QueryRejection>,
    request: Request,
) -> Result<Response, Failure> {
    let (format, options, name) = match query
        .map_err(|cause| cause.body_text())
        .and_then(|query| query.0.parts())
    {
        Ok(parts) => parts,
        Err(cause) => {
            return Err(admission::refuse(request.into_body(), Code::BadRequest.with(cause)).await);
        }
    };
    let understand = move |server: &Server, command, bytes| {
        let (call, warnings) = server.policy.call(command, options)?;
        Ok(Question {
            call,
            warnings,
            input: Input::File { name, bytes },
            format,
        })
    };
    let answer = handle(server, &command, request, understand).await?;
    let media_type = match format {
        OutputFormat::Csv => "text/csv; charset=utf-8",
        OutputFormat::Tsv => "text/tab-separated-values; charset=utf-8",
        OutputFormat::Json => "application/json",
        OutputFormat::JsonLines => "application/jsonl",
        OutputFormat::Xlsx => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        _ => "application/vnd.apache.parquet",
    };
    let headers = [
        (header::CONTENT_TYPE, media_type.to_owned()),
        (SUMMARY, summary(&answer)),
    ];
    Ok((headers, answer.bytes).into_response())
}

impl Upload {
    fn parts(self) -> Result<(OutputFormat, Map<String, Value>, String), String> {
        let format = self
            .format
            .map_or(Ok(OutputFormat::JsonLines), |name| name.parse());
        let options = serde_json::from_str(self.options.as_deref().unwrap_or("{}"));
        Ok((
            format.map_err(|cause| cause.to_string())?,
            options.map_err(|cause| format!("options must be a JSON object: {cause}"))?,
            self.name.unwrap_or_else(|| "the file".into()),
        ))
    }
}

/// JSON in ASCII alone, as a header must be.
fn summary(
    Answer {
        tally, warnings, ..
    }: &Answer,
) -> String {
    let cut = |warning: &String| warning.chars().take(SUMMARY_CHARACTERS).collect::<String>();
    let mut shown: Vec<_> = warnings.iter().take(SUMMARY_WARNINGS).map(cut).collect();
    if let more @ 1.. = warnings.len() - shown.len() {
        shown.push(format!("there are {more} more warnings"));
    }
    let summary = json!({"rows": tally.rows, "skipped": tally.skipped, "errors": tally.errors, "warnings": shown});
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    summary.to_string().encode_utf16().map(escape).collect()
}
