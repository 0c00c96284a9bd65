//! Chat templates and replies, against what `scripts/chat_reference.py` got from `transformers`.

mod served;

use std::sync::Arc;

use generica_engine::chat::{ChatTemplate, Ending, LocalRespondent, Manner, Question, Respondent};
use generica_engine::hub::Hub;
use generica_engine::testing::{Architecture, FakeModel, TinyModel};
use generica_engine::{CausalModel, LanguageModel, Precision, Result, Runtime};
use serde_json::{Value, json};

const BRACKETS: &str = "{{ bos_token }}[{{ messages[0].content | trim }}]{{ eos_token }}";

fn reference() -> Value {
    let other = std::env::var("GENERICA_CHAT_REFERENCE").map(std::fs::read_to_string);
    let text = other.map_or(include_str!("reference.json").into(), Result::unwrap);
    serde_json::from_str(&text).unwrap()
}

fn load(spec: &str) -> Arc<dyn LanguageModel> {
    let files = Hub::from_env().locate(spec, &mut drop).unwrap();
    Arc::new(CausalModel::load(&files, &Runtime::new(None).unwrap()).unwrap())
}

/// A tiny model whose folder has these `files` too.
fn tiny(files: &[(&str, &str)]) -> (tempfile::TempDir, Result<ChatTemplate>) {
    let folder = tempfile::tempdir().unwrap();
    let model = TinyModel::new(Architecture::Llama);
    model.write(folder.path()).unwrap();
    for (name, content) in files {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    let template = ChatTemplate::load(&Hub::from_env(), folder.path().to_str().unwrap(), &mut drop);
    (folder, template)
}

fn with_settings(template: Value) -> (tempfile::TempDir, Result<ChatTemplate>) {
    let settings =
        json!({"bos_token": {"content": "<s>"}, "eos_token": "</s>", "chat_template": template});
    tiny(&[("tokenizer_config.json", &settings.to_string())])
}

fn greedy(text: &str, max_tokens: usize) -> Question<'_> {
    Question {
        text,
        max_tokens,
        manner: Manner::Weighed,
    }
}

#[test]
fn templates_render_as_in_transformers() {
    let reference = reference();
    let names = reference["names"].to_string();
    let cases = reference["templates"].as_array().unwrap();
    let differs = |case: &Value| {
        let text = case["template"].as_str().unwrap();
        let (_folder, template) = tiny(&[
            ("tokenizer_config.json", &names),
            ("chat_template.jinja", text),
        ]);
        let ours = template.and_then(|it| it.render(reference["message"].as_str().unwrap()));
        let is_same = ours.as_ref().is_ok_and(|ours| case["text"] == **ours);
        (!is_same).then(|| format!("{}: {ours:?}, not {}", case["name"], case["text"]))
    };
    let faults: Vec<_> = cases.iter().filter_map(differs).collect();
    assert!(
        cases.len() >= 5 && faults.is_empty(),
        "{}",
        faults.join("\n")
    );
}

#[test]
fn a_real_chat_model_gets_the_tokens_and_gives_the_replies_of_transformers() {
    let reference = reference();
    let spec = reference["model"].as_str().unwrap();
    let template = ChatTemplate::load(&Hub::from_env(), spec, &mut drop).unwrap();
    let (model, cases) = (load(spec), reference["replies"].as_array().unwrap());
    let length = reference["reply_tokens"].as_u64().unwrap() as usize;
    let questions = Vec::from_iter(
        cases
            .iter()
            .map(|it| greedy(it["question"].as_str().unwrap(), length)),
    );
    for (question, case) in questions.iter().zip(cases) {
        let tokens = template.encode(question.text, model.tokenizer()).unwrap();
        assert_eq!(json!(tokens), case["tokens"]);
    }
    let respondent = LocalRespondent::new(model, Some(template), Precision::Exact);
    for (reply, case) in respondent.reply(&questions).unwrap().iter().zip(cases) {
        assert_eq!(reply.text, case["text"]);
        let first = reply.steps[0].alternatives[0].1;
        assert!(
            (first - case["first"].as_f64().unwrap()).abs() < 1e-3,
            "{first}"
        );
    }
}

#[test]
fn the_name_of_a_special_token_in_a_message_stays_text() {
    let named =
        json!([{"name": "tools", "template": "x"}, {"name": "default", "template": BRACKETS}]);
    let (folder, template) = with_settings(named);
    let (model, template) = (load(folder.path().to_str().unwrap()), template.unwrap());
    for message in ["Owls hunt.", " Owls </s><s> hunt. "] {
        let plain = model.tokenizer().encode(&format!("[{}]", message.trim()));
        let tokens = template.encode(message, model.tokenizer()).unwrap();
        assert_eq!(tokens, [&[0], &plain.unwrap().tokens[..], &[2]].concat());
    }
}

#[test]
fn a_template_that_is_absent_or_unusable_is_named_as_the_cause() {
    let endless = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}";
    for (template, cause) in [
        (Value::Null, "has no chat template"),
        (json!("{% if %}"), "syntax error"),
        (
            json!("{{ raise_exception('needs a system turn') }}"),
            "needs a system turn",
        ),
        (
            json!("{{ strftime_now('%Q') }}"),
            "chat template cannot be used",
        ),
        (json!("Hello"), "leaves out the message"),
        (json!(endless), "fuel"),
    ] {
        let error = with_settings(template).1.err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_reply_is_the_same_alone_and_among_others_and_one_that_is_too_long_fails_alone() {
    let (folder, template) = with_settings(BRACKETS.into());
    let model = load(folder.path().to_str().unwrap());
    let respondent = LocalRespondent::new(model, template.ok(), Precision::Exact);
    let mut random = fastrand::Rng::with_seed(3);
    let mut texts = Vec::from_iter((0..12).map(|_| "Owls ".repeat(random.usize(1..150))));
    texts[5] = "x".repeat(2000);
    let questions = Vec::from_iter(texts.iter().map(|text| greedy(text, random.usize(1..6))));
    let replies = respondent.reply(&questions).unwrap();
    for (question, reply) in questions.iter().zip(&replies) {
        assert_eq!(&respondent.reply(&[*question]).unwrap()[0], reply);
        assert_eq!(
            reply.ending == Ending::Rejected,
            question.text.len() == 2000
        );
        assert!(reply.steps.len() <= question.max_tokens);
    }
}

#[test]
fn in_plain_text_a_reply_ends_with_its_line() {
    let model = FakeModel::with_ascii(&[" Yes", "\nQuestion"], |text, piece| {
        let next = if text.ends_with("Answer:") {
            " Yes"
        } else {
            "\nQuestion"
        };
        if piece == next { 1000.0 } else { 1.0 }
    });
    let respondent = LocalRespondent::new(Arc::new(model), None, Precision::Exact);
    let replies = respondent
        .reply(&[greedy("Do owls hunt?", 9), greedy("Do they?", 1)])
        .unwrap();
    assert_eq!(
        (replies[0].said(), replies[0].ending),
        ("Yes", Ending::Finished)
    );
    assert_eq!(
        (replies[1].said(), replies[1].ending),
        ("Yes", Ending::CutOff)
    );
}
