//! A server's scores are the model's, or are refused.

use generica_engine::{CausalModel, Query, Runtime};

use super::*;

impl Setup {
    fn local(&self) -> CausalModel {
        let files = Hub::from_env().locate(self.folder.path().to_str().unwrap(), &mut drop);
        CausalModel::load(&files.unwrap(), &Runtime::new(None).unwrap()).unwrap()
    }

    #[track_caller]
    fn assert_scores_as_local(&self, continuations: &[Continuation]) {
        let expected = self.local().session(Precision::Exact).score(continuations);
        assert_eq!(self.score(continuations).unwrap(), expected.unwrap());
    }

    /// A folder with no weights, and with the tokenizer and settings after `edit`.
    fn tokenizer_folder(&self, edit: impl FnOnce(&mut Value, &mut Value)) -> String {
        let names = ["tokenizer.json", "config.json"];
        let copy = self.folder.path().join("copy");
        let [mut tokenizer, mut config] = names.map(|name| {
            serde_json::from_slice(&std::fs::read(self.folder.path().join(name)).unwrap()).unwrap()
        });
        edit(&mut tokenizer, &mut config);
        std::fs::create_dir(&copy).unwrap();
        for (name, content) in names.into_iter().zip([tokenizer, config]) {
            std::fs::write(copy.join(name), content.to_string()).unwrap();
        }
        copy.to_str().unwrap().into()
    }
}

/// A server from before `return_token_ids`.
fn without_ids(request: &Request, reply: Reply) -> Reply {
    match request.file() {
        "completions" => reply.edited(|reply| {
            for choice in reply["choices"].as_array_mut().unwrap() {
                choice["prompt_token_ids"].take();
            }
        }),
        _ => reply,
    }
}

fn as_it_is(_: &Request, reply: Reply) -> Reply {
    reply
}

#[test]
fn vllm_and_sglang_give_the_local_scores_up_to_the_end_of_the_window() {
    let mut random = fastrand::Rng::with_seed(1);
    for engine in [Engine::Vllm, Engine::Sglang] {
        for alter in [as_it_is, without_ids] {
            let setup = Setup::new(engine, alter);
            let window = setup.connect().unwrap().info().window;
            assert!((WINDOW - 8..WINDOW).contains(&window));
            let continuation = |index| {
                let length = if index == 0 {
                    window
                } else {
                    random.usize(2..30)
                };
                Continuation {
                    tokens: (0..length).map(|_| random.u32(..800)).collect(),
                    first_scored: random.usize(1..length),
                }
            };
            setup.assert_scores_as_local(&(0..40).map(continuation).collect::<Vec<_>>());
        }
    }
}

#[test]
fn prompts_share_a_request_only_if_the_server_repeats_their_ids() {
    let largest = |alter: fn(&Request, Reply) -> Reply| {
        let setup = Setup::new(Engine::Vllm, alter);
        setup.score(&variants(20)).unwrap();
        let requests = setup.server.requests().into_iter();
        requests
            .filter_map(|request| Some(request.json["prompt"].as_array()?.len()))
            .max()
    };
    assert_eq!(
        (largest(as_it_is), largest(without_ids)),
        (Some(16), Some(1))
    );
}

#[test]
fn chosen_tokens_are_scored_and_what_needs_a_local_model_is_refused() {
    let setup = Setup::new(Engine::Vllm, as_it_is);
    let remote = setup.connect().unwrap();
    let local = setup.local();
    let query = |prefix, chosen, top| Query {
        prefix,
        chosen,
        top,
    };
    let queries = [
        query(&[0, 9], &[5, 6], 0),
        query(&[0], &[], 0),
        query(&[0], &[7], 0),
    ];
    let mut session = remote.session(Precision::Fast);
    let expected = local.session(Precision::Exact).predict(&queries).unwrap();
    assert_eq!(session.predict(&queries).unwrap(), expected);
    assert_eq!(session.precision(), Precision::Server);
    assert_refused(
        session.predict(&[query(&[0], &[], 3)]),
        "needs a local model",
    );
    assert_refused(
        session.hidden_states(&[&[0]], &[1]),
        "gives no hidden states",
    );
    assert_refused(
        session.predict(&[query(&[0], &[9000], 0)]),
        "token 9000 is outside",
    );
}

#[test]
fn a_server_that_scores_only_what_it_generates_is_refused_with_the_reason() {
    let generated = json!({"content": [{"id": 5, "token": " fly", "logprob": -0.4}]});
    let only_generated =
        |logprobs| json!({"choices": [{"index": 0, "text": " fly", "logprobs": logprobs}]});
    for (status, body, reason) in [
        (
            200,
            only_generated(generated),
            "no log-probabilities for the prompt",
        ),
        (
            200,
            only_generated(json!({"token_logprobs": [-0.4]})),
            "no log-probabilities for the prompt",
        ),
        (
            200,
            only_generated(Value::Null),
            "no log-probabilities for the prompt",
        ),
        (
            400,
            json!({"error": {"message": "echo is not supported"}}),
            "echo is not supported",
        ),
        (404, json!({"detail": "Not Found"}), "HTTP 404"),
    ] {
        let setup = Setup::new(Engine::Vllm, move |request, reply| match request.file() {
            "completions" => Reply::json(status, &body),
            _ => reply,
        });
        assert_refused(setup.connect(), reason);
        assert_refused(setup.connect(), "vLLM and SGLang can score");
    }
}

#[test]
fn garbled_token_strings_and_offsets_change_no_score() {
    let setup = Setup::editing(|reply| {
        let logprobs = &mut reply["choices"][0]["logprobs"];
        logprobs["tokens"] = json!(["<s>", "Birds", " \u{fffd}\u{fffd}"]);
        logprobs["text_offset"] = json!([0, 3, 8]);
    });
    let tokens = setup
        .local()
        .tokenizer()
        .encode("Bees love 🌻")
        .unwrap()
        .tokens;
    setup.assert_scores_as_local(&[Continuation {
        tokens: [vec![0], tokens].concat(),
        first_scored: 5,
    }]);
}

#[test]
fn choices_are_matched_by_their_index() {
    let setup = Setup::editing(|reply| reply["choices"].as_array_mut().unwrap().reverse());
    setup.assert_scores_as_local(&variants(3));
}

#[test]
fn a_reply_that_does_not_fit_its_request_gives_no_number() {
    fn scores(reply: &mut Value) -> &mut Vec<Value> {
        reply["choices"][1]["logprobs"]["token_logprobs"]
            .as_array_mut()
            .unwrap()
    }
    type Edit = fn(&mut Value);
    let faults: [(Edit, _); 12] = [
        (
            |reply| drop(scores(reply).pop()),
            "4 log-probabilities for a prompt of 5",
        ),
        (
            |reply| scores(reply).push(json!(-1.0)),
            "6 log-probabilities for a prompt of 5",
        ),
        (
            |reply| scores(reply)[4] = Value::Null,
            "no log-probability for token 4",
        ),
        (
            |reply| scores(reply)[3] = json!("-1.5"),
            "no log-probability for token 3",
        ),
        (
            |reply| scores(reply)[3] = json!(-9999.0),
            "gave -9999 for token 3",
        ),
        (
            |reply| scores(reply)[1] = json!(12.5),
            "not a real log-probability",
        ),
        (
            |reply| scores(reply)[1..].fill(json!(0)),
            "0 for every token",
        ),
        (
            |reply| reply["choices"][1]["logprobs"] = Value::Null,
            "no log-probabilities",
        ),
        (
            |reply| reply["choices"][1]["index"] = json!(0),
            "no answer with the index 1",
        ),
        (
            |reply| drop(reply["choices"].as_array_mut().unwrap().pop()),
            "2 answers for 3 prompts",
        ),
        (
            |reply| *reply = json!({"error": "busy"}),
            "0 answers for 3 prompts",
        ),
        (
            |reply| {
                (reply["choices"][0]["index"], reply["choices"][1]["index"]) = (json!(1), json!(0))
            },
            "scored other tokens",
        ),
    ];
    for (edit, cause) in faults {
        assert_refused(Setup::editing(edit).score(&variants(3)), cause);
    }
}

#[test]
fn another_models_tokenizer_is_noticed() {
    for alter in [as_it_is, without_ids] {
        // The same pieces under other numbers, which only ids or scores can show.
        let setup = Setup::new(Engine::Vllm, alter);
        let shifted = setup.tokenizer_folder(|tokenizer, _| {
            for id in tokenizer["model"]["vocab"]
                .as_object_mut()
                .unwrap()
                .values_mut()
                .skip(4)
            {
                *id = json!(id.as_u64().unwrap() + 1);
            }
        });
        assert_refused(
            setup.connect_as(Some(&shifted)),
            "does not use the tokenizer",
        );

        // One more merge, so that the server's text has one token more, as if it had added a BOS.
        let setup = Setup::new(Engine::Sglang, alter);
        let merged = setup.tokenizer_folder(|tokenizer, _| {
            tokenizer["model"]["vocab"]["In"] = json!(700);
            tokenizer["model"]["merges"] = json!([["I", "n"]]);
        });
        assert_refused(
            setup.connect_as(Some(&merged)),
            "does not use the tokenizer",
        );
    }
}

#[test]
fn neither_weights_nor_a_known_architecture_are_needed() {
    let setup = Setup::new(Engine::Vllm, as_it_is);
    let folder = setup.tokenizer_folder(|_, config| {
        *config = json!({"model_type": "novel", "text_config": config.take(), "eos_token_id": [1, 2]});
    });
    let model = setup.connect_as(Some(&folder)).unwrap();
    assert_eq!((model.tokenizer().bos(), model.tokenizer().eos()), (0, 1));
    let scores = model.session(Precision::Exact).score(&variants(2));
    assert_eq!(scores.unwrap(), setup.score(&variants(2)).unwrap());
}

#[test]
fn the_first_token_is_the_servers_if_it_adds_one() {
    for (engine, expected) in [(Engine::Vllm, 0), (Engine::Sglang, 3)] {
        let setup = Setup::new(engine, as_it_is);
        let folder = setup.tokenizer_folder(|_, config| config["bos_token_id"] = json!(3));
        let model = setup.connect_as(Some(&folder)).unwrap();
        assert_eq!(model.tokenizer().bos(), expected);
    }
}

#[test]
fn a_named_model_is_used_though_the_list_of_models_is_forbidden() {
    let mut setup = Setup::new(Engine::Vllm, |request, reply| match request.file() {
        "models" => Reply::status(403),
        _ => reply,
    });
    assert_refused(setup.connect_as(None), "name the model with --served-model");
    setup.options.served_model = Some(ServedModel::NAME.into());
    setup.assert_scores_as_local(&variants(2));

    let mut setup = Setup::new(Engine::Vllm, |_, _| Reply::status(403));
    setup.options.served_model = Some(ServedModel::NAME.into());
    assert_refused(setup.connect(), "HTTP 403");
}

#[test]
fn the_served_model_is_found_by_name_or_origin_and_is_credited() {
    let mut setup = Setup::new(Engine::Sglang, |request, reply| match request.file() {
        "models" => reply.edited(|reply| {
            reply["data"]
                .as_array_mut()
                .unwrap()
                .insert(0, json!({"id": "other:latest"}));
        }),
        _ => reply,
    });
    let info = setup.connect().unwrap().info().clone();
    let credit = format!("birds/served at {}/v1", setup.server.url);
    assert_eq!((&info.name, info.revision), (&credit, None));
    assert_refused(
        setup.connect_as(None),
        "--served-model from other:latest, birds/served",
    );
    assert_refused(
        setup.connect_as(Some("birds/third")),
        "does not serve birds/third",
    );

    setup.options.served_model = Some("birds/served".into());
    assert_eq!(setup.connect_as(None).unwrap().info().name, credit);
    setup.options.served_model = Some("other".into());
    assert!(
        setup
            .connect()
            .unwrap()
            .info()
            .name
            .starts_with("other:latest at")
    );
    setup.options.served_model = Some("absent".into());
    assert_refused(setup.connect(), "does not serve absent");
}
