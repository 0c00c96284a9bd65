//! The OpenAPI description. Options and results come from the commands' own schemas.

use generica::workbench::{COMMANDS, Command};
use serde_json::{Map, Value, json};

use crate::answer::MOST_ROWS;

pub const ROUTE: &str = "/api/v1/openapi.json";

pub fn description() -> Value {
    let mut paths = Map::from_iter([("/api/v1/status".into(), json!({"get": status()}))]);
    let mut schemas = Map::from_iter([("row".into(), row())]);
    for command in COMMANDS {
        let name = command.name;
        paths.insert(format!("/api/v1/{name}"), json!({"post": on_rows(command)}));
        paths.insert(
            format!("/api/v1/{name}/file"),
            json!({"post": on_file(command)}),
        );
        schemas.insert(format!("{name}_options"), command.options_schema());
        schemas.insert(format!("{name}_result"), command.row_schema());
    }
    let token = json!({"type": "http", "scheme": "bearer", "description": "Needed if the server was started with GENERICA_TOKEN"});
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Generica",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Each command gives the fields that it gives on the command line, and its options are its flags. Later versions may add fields, options and routes under /api/v1, but take none away.",
        },
        "security": [{}, {"token": []}],
        "paths": paths,
        "components": {"securitySchemes": {"token": token}, "responses": {"failure": failure()}, "schemas": schemas},
    })
}

fn status() -> Value {
    let queue = object(json!({"length": {"type": "integer"}, "limit": {"type": "integer"}}));
    let status = object(
        json!({"version": text(), "model": text(), "commands": list(text()), "queue": queue}),
    );
    json!({
        "operationId": "status",
        "summary": "Describe the server",
        "responses": responses(json!({"description": "Its version, the model that scores, and its load", "content": as_json(status)})),
    })
}

fn on_rows(command: &Command) -> Value {
    let body = json!({
        "type": "object",
        "properties": {
            "sentences": {"type": "array", "items": {"$ref": "#/components/schemas/row"}, "maxItems": MOST_ROWS},
            "options": part_of(command, "options"),
        },
        "required": ["sentences"],
        "additionalProperties": false,
    });
    let reply =
        object(json!({"results": list(part_of(command, "result")), "warnings": list(text())}));
    json!({
        "operationId": command.name,
        "summary": command.summary(),
        "requestBody": {"required": true, "content": as_json(body)},
        "responses": responses(json!({"description": "One result for each row, in order; mine and review give one for each generalisation found", "content": as_json(reply)})),
    })
}

fn on_file(command: &Command) -> Value {
    let bytes =
        json!({"schema": {"type": "string", "contentMediaType": "application/octet-stream"}});
    let formats = json!({"type": "string", "enum": ["jsonl", "json", "csv", "tsv", "parquet", "xlsx"], "default": "jsonl"});
    let count = json!({"type": "integer"});
    let summary =
        object(json!({"rows": count, "skipped": count, "errors": count, "warnings": list(text())}));
    json!({
        "operationId": format!("{}_file", command.name),
        "summary": command.summary(),
        "parameters": [
            {"name": "name", "in": "query", "description": "The file's name, whose extension tells its format. Nothing is opened by it", "schema": text()},
            {"name": "format", "in": "query", "description": "The format of the results", "schema": formats},
            {"name": "options", "in": "query", "description": "The command's options", "content": as_json(part_of(command, "options"))},
        ],
        "requestBody": {"required": true, "content": {"application/octet-stream": bytes}},
        "responses": responses(json!({
            "description": "The file that the command line would write",
            "headers": {"Generica-Summary": {"content": as_json(summary)}},
            "content": {"*/*": bytes},
        })),
    })
}

fn row() -> Value {
    let column = |meaning: &str| json!({"type": ["string", "null"], "description": meaning});
    let columns = json!({
        "text": column("The sentence; may also be called sentence or generic"),
        "context": {"type": ["string", "array", "null"], "description": "The text before it", "items": text()},
        "property": column("The words to score, in place of the parser's choice"),
        "category": column("quasi-definitional, principled or characterizing"),
        "sense": column("The concept's WordNet sense, such as crane.n.05"),
        "generic": column("For judge"),
        "exemplar": column("For judge"),
        "prompt": column("For complete"),
        "require": {"type": "array", "description": "For complete: one phrase of each list must occur", "items": list(text())},
        "ban": {"type": "array", "description": "For complete", "items": text()},
    });
    json!({
        "description": "A sentence, or an object with its columns. For mine and review it is a document. Other columns are passed through; one that collides with a field becomes input_NAME.",
        "oneOf": [text(), {"type": "object", "properties": columns}],
    })
}

fn failure() -> Value {
    let error = object(json!({
        "code": {"type": "string", "description": "bad_request, bad_options, bad_input, unauthorized, forbidden, not_found, wrong_method, timeout, too_large, busy, model_failed or internal"},
        "message": text(),
        "option": {"type": ["string", "null"], "description": "The option at fault, if it is one"},
    }));
    json!({
        "description": "Why there are no results. 413: the request or its results are too large. 429: the queue is full",
        "content": as_json(object(json!({"error": error}))),
    })
}

fn responses(success: Value) -> Value {
    let mut responses = json!({"200": success});
    for status in ["400", "401", "403", "413", "429", "default"] {
        responses[status] = json!({"$ref": "#/components/responses/failure"});
    }
    responses
}

fn part_of(command: &Command, part: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{}_{part}", command.name)})
}

fn as_json(schema: Value) -> Value {
    json!({"application/json": {"schema": schema}})
}

/// With every one of its `properties` required.
fn object(properties: Value) -> Value {
    let names: Vec<_> = properties
        .as_object()
        .into_iter()
        .flat_map(Map::keys)
        .collect();
    json!({"type": "object", "properties": properties, "required": names})
}

fn list(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

fn text() -> Value {
    json!({"type": "string"})
}
