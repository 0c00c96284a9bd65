//! Generating through servers of several kinds.

use generica_engine::remote::{Generator, Line, Sampling};

use super::*;

const PROMPT: &str = "Kinds of pigs: boars\nKinds of birds:";

fn completion(text: &str, finish_reason: &str) -> Reply {
    Reply::json(
        200,
        &json!({"choices": [{"text": text, "finish_reason": finish_reason}]}),
    )
}

fn chat(content: Value) -> Reply {
    Reply::json(
        200,
        &json!({"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}),
    )
}

/// A server that lists no models.
fn server(answer: fn(&str, &Value) -> Reply) -> Server {
    Server::start(move |request| match request.path.as_str() {
        "/v1/models" => Reply::status(404),
        path => answer(path, &request.json),
    })
}

fn sample(options: &EndpointOptions) -> Result<(String, bool)> {
    let generator = Generator::connect(&Arc::new(Endpoint::new(options)?), Some("any"))?;
    let mut request = Sampling::greedy(PROMPT, 20);
    request.seed = u32::MAX;
    let Line { text, finished } = generator.sample(&[request])?.remove(0);
    Ok((text, finished))
}

#[test]
fn a_plain_completion_is_cut_at_the_end_of_its_line() {
    let cut_off = server(|_, _| completion(" owls, em", "length"));
    let options = EndpointOptions::new(&cut_off.url);
    assert_eq!(sample(&options).unwrap(), ("owls, em".into(), false));
    let expected = json!({"model": "any", "prompt": PROMPT, "stop": ["\n"], "max_tokens": 20,
        "temperature": 0.0, "top_p": 1.0, "seed": i32::MAX});
    assert_eq!(cut_off.requests().pop().unwrap().json, expected);

    let ignores_stop = server(|_, _| completion(" owls\nKinds of", "length"));
    let options = EndpointOptions::new(&ignores_stop.url);
    assert_eq!(sample(&options).unwrap(), ("owls".into(), true));
}

#[test]
fn servers_that_only_chat_generate_too() {
    let servers = [
        server(|path, _| match path {
            "/v1/chat/completions" => chat(json!("Kinds of birds: owls, emus")),
            _ => Reply::status(404),
        }),
        // A hosted model that takes no sampling options.
        server(|_, request| match request.get("temperature") {
            None => chat(json!("owls, emus")),
            Some(_) => Reply::status(400),
        }),
        // One that spends a small budget on thinking.
        server(|path, request| match (path, request.get("max_tokens")) {
            ("/v1/completions", _) => Reply::status(405),
            (_, Some(_)) => chat(Value::Null),
            (_, None) => chat(json!("<think>Birds.</think>\nowls, emus")),
        }),
    ];
    for server in servers {
        let line = sample(&EndpointOptions::new(&server.url));
        assert_eq!(line.unwrap(), ("owls, emus".into(), true));
        let asked = server.requests().pop().unwrap().json["messages"][0]["content"].take();
        assert!(asked.as_str().unwrap().ends_with(PROMPT));
    }
}

#[test]
fn the_chat_route_can_be_chosen() {
    let both = server(|path, _| match path {
        "/v1/completions" => completion("plain", "stop"),
        _ => chat(json!("chat")),
    });
    let mut options = EndpointOptions::new(&both.url);
    assert_eq!(sample(&options).unwrap().0, "plain");
    options.chat = true;
    assert_eq!(sample(&options).unwrap().0, "chat");
}

#[test]
fn a_server_that_gives_no_text_is_refused() {
    let empty = server(|_, _| Reply::json(200, &json!({"choices": []})));
    let options = EndpointOptions::new(&empty.url);
    assert_refused(
        sample(&options),
        "cannot generate: it sent a reply with no text",
    );
    let endpoint = Arc::new(Endpoint::new(&options).unwrap());
    assert_refused(
        Generator::connect(&endpoint, None),
        "name the model with --served-model",
    );
}
