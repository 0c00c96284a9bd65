//! Chat on servers, each of which takes other options.

use std::sync::Arc;

use generica_engine::chat::{Ending, Respondent};
use generica_engine::remote::{Endpoint, EndpointOptions, ServedRespondent};
use generica_engine::testing::{Reply, Server};
use serde_json::{Value, json};

use crate::greedy;

fn connect(
    answer: impl Fn(&Value) -> Reply + Send + Sync + 'static,
) -> generica_engine::Result<ServedRespondent> {
    let server = Server::start(move |request| match request.file() {
        "models" => Reply::json(200, &json!({"data": [{"id": "chatty"}]})),
        _ => answer(&request.json),
    });
    let endpoint = Arc::new(Endpoint::new(&EndpointOptions::new(&server.url))?);
    ServedRespondent::connect(&endpoint, None)
}

fn choice(choice: Value) -> Reply {
    Reply::json(200, &json!({ "choices": [choice] }))
}

fn rejection(cause: &str) -> Reply {
    Reply::json(400, &json!({"error": {"message": cause}}))
}

#[test]
fn probabilities_are_used_wherever_a_server_gives_them() {
    for (refused, ignores_logprobs, expected) in [
        (&[][..], false, true),
        (&[], true, false),
        (&["chat_template_kwargs"], false, true),
        (&["logprobs"], false, false),
        (&["max_tokens", "chat_template_kwargs"], false, false),
    ] {
        let respondent = connect(move |body| {
            if refused.iter().any(|name| body.get(name).is_some()) {
                return rejection("unknown option");
            }
            let token =
                json!({"token": "Yes", "top_logprobs": [{"token": "Yes", "logprob": -0.5}]});
            let is_weighed = body["logprobs"] == true && !ignores_logprobs;
            let logprobs = is_weighed.then(|| json!({ "content": [token] }));
            choice(json!({"message": {"content": "Yes"}, "logprobs": logprobs}))
        });
        let respondent = respondent.unwrap();
        let reply = respondent
            .reply(&[greedy("Do owls hunt?", 4)])
            .unwrap()
            .remove(0);
        assert_eq!(respondent.gives_probabilities(), expected, "{refused:?}");
        assert_eq!((&*reply.text, reply.steps.len()), ("Yes", expected.into()));
    }
}

#[test]
fn what_a_server_does_to_one_question_stays_with_it() {
    let respondent = connect(
        |body| match body["messages"][0]["content"].as_str().unwrap() {
            "long" => rejection("too long"),
            "rude" => choice(json!({"message": {"content": null, "refusal": "No."}})),
            "filtered" => choice(json!({"finish_reason": "content_filter"})),
            "hard" => choice(json!({"message": {"content": null}, "finish_reason": "length"})),
            _ => choice(json!({"message": {"content": "Yes"}})),
        },
    );
    let questions = ["long", "rude", "filtered", "hard", "easy"].map(|text| greedy(text, 4));
    let replies = respondent.unwrap().reply(&questions).unwrap();
    use Ending::*;
    let endings = Vec::from_iter(replies.iter().map(|reply| reply.ending));
    assert_eq!(endings, [Rejected, Refused, Refused, CutOff, Finished]);
    assert!(replies[0].text.contains("too long"));
}

#[test]
fn a_server_that_cannot_chat_or_rejects_everything_ends_the_run() {
    let error = connect(|_| rejection("no chat template")).err().unwrap();
    assert!(
        error.to_string().contains("cannot chat: it answered"),
        "{error}"
    );

    let has_credit = std::sync::atomic::AtomicBool::new(true);
    let respondent =
        connect(
            move |_| match has_credit.swap(false, std::sync::atomic::Ordering::Relaxed) {
                true => choice(json!({"message": {"content": "Yes"}})),
                false => rejection("no credit"),
            },
        );
    let error = respondent.unwrap().reply(&[greedy("Do owls hunt?", 4)]);
    assert!(error.unwrap_err().to_string().contains("no credit"));
}
