//! The page's files, and the routes that only it uses. These are no part of the API, and may change.

mod document;
mod preview;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::header;
use axum::response::Response;
use axum::routing::{get, post};
use serde_json::{Value, json};

use crate::admission::Ticket;
use crate::answer::{aside, read_aside};
use crate::failure::{Failure, json_response};
use crate::openapi;
use crate::state::Server;

macro_rules! files {
    ($($name:literal),*) => {
        &[
            ("/", include_str!("../../page/index.html")),
            $((concat!("/page/", $name), include_str!(concat!("../../page/", $name)))),*
        ]
    };
}

static FILES: &[(&str, &str)] = files![
    "address.js",
    "api.js",
    "dom.js",
    "drop.js",
    "file/choices.js",
    "file/style.css",
    "file/table.js",
    "file/view.js",
    "icon.svg",
    "jobs.js",
    "kept.js",
    "main.js",
    "marks/buttons.js",
    "marks/store.js",
    "marks/view.js",
    "sentence/cases.js",
    "sentence/reading.js",
    "sentence/recent.js",
    "sentence/strength.js",
    "sentence/style.css",
    "sentence/verdict.js",
    "sentence/view.js",
    "state.js",
    "style.css",
    "text/document.js",
    "text/rewording.js",
    "text/style.css",
    "text/view.js",
    "token.js",
    "upload.js",
    "words.js"
];

/// Exemplars are made for far shorter sentences.
const LONGEST_SENTENCE: usize = 4096;

/// Whether `path` is the same on every server, and so needs no token.
pub fn is_public(path: &str) -> bool {
    path == openapi::ROUTE || FILES.iter().any(|(known, _)| *known == path)
}

pub fn routes() -> Router<Arc<Server>> {
    let helpers = Router::new()
        .route("/page/progress/{request}", get(progress))
        .route("/page/preview", post(preview::preview))
        .route("/page/text", post(document::text))
        .route("/page/report", post(document::report))
        .route(
            "/page/senses",
            post(senses).layer(DefaultBodyLimit::max(LONGEST_SENTENCE)),
        );
    FILES.iter().fold(helpers, |router, &(path, text)| {
        let media_type = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(([(header::CONTENT_TYPE, media_type)], text)))
    })
}

async fn progress(State(server): State<Arc<Server>>, Path(request): Path<String>) -> Response {
    let ticket = server.admission.find(&request).unwrap_or_default();
    let done = ticket.done.load(Relaxed);
    let total = ticket.total.load(Relaxed);
    let download = server.downloads.current().filter(|_| done == 0);
    json_response(json!({"done": done, "total": total, "download": download}).to_string())
}

async fn senses(sentence: String) -> Result<Response, Failure> {
    let senses = aside(move || Ok(generica::exemplars::senses(&sentence))).await?;
    Ok(json_response(json!(senses).to_string()))
}

/// Answers with what `work` makes of a request's body, under the same limits as any file.
async fn unpack(
    server: Arc<Server>,
    request: Request,
    work: impl FnOnce(&Server, &Ticket, Vec<u8>) -> Result<Value, Failure> + Send + 'static,
) -> Result<Response, Failure> {
    let (client, body) = server.admission.admit(request).await?;
    let ticket = client.0.clone();
    read_aside(&server, true, move |server| {
        let reply = work(server, &ticket, body)?.to_string().into_bytes();
        Ok(json_response(server.admission.budget.until_sent(reply)))
    })
    .await
}
