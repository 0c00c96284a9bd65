//! The routes of the API.

use std::cell::LazyCell;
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

use crate::answer::{self, Answer, MOST_ROWS, Question};
use crate::failure::{Code, Failure, json_response};
use crate::limits::LARGEST_OPTIONS;
use crate::state::Server;
use crate::{admission, guard, openapi, page};

const SUMMARY: HeaderName = HeaderName::from_static("generica-summary");
/// A header has little room.
const SUMMARY_WARNINGS: usize = 8;
const SUMMARY_CHARACTERS: usize = 300;
/// JSON up to this size is read at once. A file of any size may unpack to far more.
const SMALL_BODY: usize = 64 << 10;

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
    server: &Arc<Server>,
    command: &str,
    request: Request,
    is_file: bool,
    understand: impl FnOnce(&Server, &'static Command, Vec<u8>) -> Result<Question, Failure>
    + Send
    + 'static,
) -> Result<Answer, Failure> {
    let (client, body) = server.admission.admit(request).await?;
    let command = Command::named(command).map_err(|cause| Code::NotFound.with(cause))?;
    let is_bulky = is_file || body.len() > SMALL_BODY;
    let ask = move |server: &Server| understand(server, command, body);
    let mut answered = answer::answer(server, client.0.clone(), is_bulky, ask).await;
    let messages = match &mut answered {
        // The page puts its own controls in the place of flags.
        _ if client.0.is_from_page() => &mut [],
        Ok(answer) => &mut answer.warnings[..],
        Err(failure) => std::slice::from_mut(&mut failure.message),
    };
    let options = LazyCell::new(|| schema::fields(&command.options_schema()));
    for message in messages {
        *message = spell_as_options(message, &options);
    }
    answered
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rows {
    #[serde(deserialize_with = "row_texts")]
    sentences: Vec<String>,
    options: Option<Box<RawValue>>,
}

pub fn parse_options(text: Option<&str>) -> Result<Map<String, Value>, Failure> {
    let text = text.unwrap_or("{}");
    if text.len() > LARGEST_OPTIONS {
        let megabytes = LARGEST_OPTIONS >> 20;
        return Err(Code::TooLarge.with(format!("the options are over {megabytes} MB")));
    }
    serde_json::from_str(text)
        .map_err(|cause| Code::BadRequest.with(format!("options must be a JSON object: {cause}")))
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
        let options = parse_options(rows.options.as_deref().map(RawValue::get))?;
        let (call, warnings) = server.policy.call(command, options)?;
        Ok(Question {
            call,
            warnings,
            input: Input::Json(rows.sentences),
            format: OutputFormat::Json,
        })
    };
    let Answer {
        bytes, warnings, ..
    } = handle(&server, &command, request, false, understand).await?;
    let ending = format!(r#","warnings":{}}}"#, json!(warnings));
    let body = [br#"{"results":"#, bytes.trim_ascii_end(), ending.as_bytes()].concat();
    Ok(json_response(server.admission.budget.until_sent(body)))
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
        .map_err(|cause| Code::BadRequest.with(cause.body_text()))
        .and_then(|query| query.0.parts())
    {
        Ok(parts) => parts,
        Err(refusal) => return Err(admission::refuse(request.into_body(), refusal).await),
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
    let answer = handle(&server, &command, request, true, understand).await?;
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
    let body = server.admission.budget.until_sent(answer.bytes);
    Ok((headers, body).into_response())
}

impl Upload {
    fn parts(self) -> Result<(OutputFormat, Map<String, Value>, String), Failure> {
        let format = self
            .format
            .map_or(Ok(OutputFormat::JsonLines), |name| name.parse());
        Ok((
            format.map_err(|cause| Code::BadRequest.with(cause))?,
            parse_options(self.options.as_deref())?,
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
