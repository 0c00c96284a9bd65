//! `--endpoint` and `--device`, against loopback mocks and a real llama-server.

use std::io::Write;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use generica_engine::testing::{Engine, Reply, Request, ServedModel, Server};
use serde_json::{Value, json};

use crate::desk::{Desk, Run};

const KEY: &str = "sk-hunter2-hunter2";
const LOCAL: &str = "--small -m lm --rank-model lm --min-confidence 0";
const HEADS: &str = "--discriminator heads --nli-model encoder";

fn scorer(desk: &Desk, alter: fn(&Request, Reply) -> Reply) -> Server {
    let served = ServedModel::new(Engine::Vllm, &desk.path("lm"));
    Server::start(move |request| alter(request, served.reply(request)))
}

/// A chat-only server that knows a few birds.
fn birdwatcher() -> Server {
    Server::start(|request| {
        let prompt = request.json["messages"][0]["content"].as_str();
        let answer = match prompt.and_then(|prompt| prompt.rsplit(' ').next()) {
            None if request.file() == "models" => {
                return Reply::json(200, &json!({"data": [{"id": "watcher"}]}));
            }
            None => return Reply::status(404),
            Some("also") => "But also emus run. They are fast.",
            Some("can") => "waddle, but not far.",
            Some(_) => "flightless birds, moas and kiwis",
        };
        Reply::json(200, &json!({"choices": [{"message": {"content": answer}}]}))
    })
}

/// A desk whose folder `heads` has discriminators for its tiny encoder.
fn with_heads() -> Desk {
    let desk = Desk::new();
    let rows = (0..24).map(|row| format!("G{},word{row},{}\n", row / 2, row % 2));
    let labels = format!("generic,exemplar,label\n{}", String::from_iter(rows));
    desk.write("labels.csv", labels);
    for task in ["exception", "instantiation", "viability"] {
        desk.rows(&format!(
            "train --as {task} -i labels.csv -o heads/{task} -m encoder"
        ));
    }
    desk
}

fn exemplars<'a>(row: &'a Value, field: &str) -> Vec<&'a str> {
    let lists = ["exceptions", "instantiations"].map(|list| row[list].as_array().unwrap());
    lists
        .into_iter()
        .flatten()
        .filter_map(|each| each[field].as_str())
        .collect()
}

#[test]
fn quantify_through_a_server_gives_the_local_answer_and_credits_the_server() {
    let desk = Desk::new();
    let server = scorer(&desk, |_, reply| reply);
    let line = "quantify --tokens --context 'It was warm.' 'Bees love 🌻 seeds' 'Birds fly' 'Why?'";
    let mut expected = desk.rows(&format!("{line} -m lm"));
    for row in &mut expected[..2] {
        row["model"] = json!(format!("birds/served at {}/v1", server.url));
        row["precision"] = json!("server");
    }
    // Without --model, the tokenizer is found from what the server says.
    for model in ["-m lm", ""] {
        let rows = desk.rows(&format!("{line} {model} --endpoint {}", server.url));
        assert_eq!(rows, expected);
    }
}

#[test]
fn only_the_tokenizer_and_settings_are_fetched_for_a_served_model() {
    let desk = Desk::new();
    let (server, folder) = (scorer(&desk, |_, reply| reply), desk.path("lm"));
    let hub = Server::start(move |request| {
        let Ok(body) = std::fs::read(folder.join(request.file())) else {
            return Reply::status(404);
        };
        let mut reply = Reply::status(200).with("etag", request.file());
        reply.body = body;
        reply.with("x-repo-commit", "0".repeat(40))
    });
    let mut command = desk.command(&format!(
        "quantify 'Birds fly' -m birds/served --endpoint {}",
        server.url
    ));
    command
        .env_remove("HF_HUB_OFFLINE")
        .env("HF_ENDPOINT", &hub.url);
    command
        .env("HF_TOKEN", "for-the-hub")
        .env("GENERICA_API_KEY", KEY);
    let run = Run::of(command);
    assert!(run.status == 0 && run.output.contains("winner"), "{run:?}");
    for request in hub.requests() {
        assert!(!request.file().contains("safetensors"), "{request:?}");
        assert_eq!(request.headers["authorization"], "Bearer for-the-hub");
    }
    for request in server.requests() {
        assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
    }
}

#[test]
fn no_secret_reaches_a_message() {
    let desk = Desk::new();
    let repeating = |status| {
        Server::start(move |request| {
            let message = format!("bad {}", request.headers["authorization"]);
            Reply::json(status, &json!({ "error": message })).with("retry-after", 0)
        })
    };
    let with_password = repeating(200).url.replace("//", "//me:hunter2@");
    for (url, key, status, cause) in [
        (
            repeating(401).url,
            KEY,
            1,
            "refused the key in GENERICA_API_KEY",
        ),
        (repeating(400).url, KEY, 1, "bad Bearer [key]"),
        (repeating(503).url, KEY, 1, "bad Bearer [key]; trying again"),
        (
            repeating(200).url,
            "hunter2\nhunter2",
            2,
            "GENERICA_API_KEY is not usable",
        ),
        (with_password, KEY, 2, "put a key in GENERICA_API_KEY"),
    ] {
        let mut command = desk.command(&format!("quantify 'Birds fly' -m lm --endpoint {url}"));
        command.env("GENERICA_API_KEY", key);
        let run = Run::of(command);
        run.assert_refused(status, cause);
        assert!(!format!("{run:?}").contains("hunter2"), "{run:?}");
    }
}

#[test]
fn openais_key_is_not_sent_to_this_machine() {
    let desk = Desk::new();
    let server = Server::start(|_| Reply::status(401));
    let line = format!("quantify 'Birds fly' -m lm --endpoint {}", server.url);
    let mut command = desk.command(&line);
    command.env("OPENAI_API_KEY", KEY);
    Run::of(command).assert_refused(1, "wants a key (HTTP 401); set GENERICA_API_KEY");
    let requests = server.requests();
    assert!(!requests.is_empty() && !format!("{requests:?}").contains(KEY));
}

#[test]
fn a_runs_record_names_the_server_but_not_the_key() {
    let desk = Desk::new();
    desk.write("in.txt", "Birds can fly\n");
    for (name, options, server) in [
        ("quantify", "-m lm", scorer(&desk, |_, reply| reply)),
        ("exemplars", LOCAL, birdwatcher()),
    ] {
        let line = format!("{name} {options} -i in.txt -o {name}.jsonl");
        let mut command = desk.command(&format!("{line} --endpoint {}", server.url));
        command.env("GENERICA_API_KEY", KEY);
        assert_eq!(Run::of(command).status, 0);
        let files = desk.path("").read_dir().unwrap().flatten();
        let texts = files.filter_map(|file| std::fs::read_to_string(file.path()).ok());
        let texts: Vec<_> = texts.filter(|text| text.contains(&server.url)).collect();
        assert!(
            texts.len() == 2 && !texts.concat().contains(KEY),
            "{texts:?}"
        );
        assert_ne!(desk.run(&format!("{line} --resume")).status, 0);
    }
}

#[test]
fn a_proxy_serves_other_hosts_but_not_this_machine() {
    let desk = Desk::new();
    let served = ServedModel::new(Engine::Sglang, &desk.path("lm"));
    let proxy = Server::start(move |request| match request.method.as_str() {
        "CONNECT" => Reply::status(200),
        _ => served.reply(request),
    });
    let run = |url: &str| {
        let mut command = desk.command(&format!("quantify 'Birds fly' -m lm --endpoint {url}"));
        command
            .env("ALL_PROXY", &proxy.url)
            .env("OPENAI_API_KEY", KEY);
        let run = Run::of(command);
        assert_eq!(run.status, 0, "{run:?}");
        proxy.requests()
    };
    assert!(run(&scorer(&desk, |_, reply| reply).url).is_empty());
    let requests = run("http://engine.test:8000");
    assert_eq!(requests[0].path, "engine.test:8000");
    assert!(!format!("{requests:?}").contains(KEY));
}

#[test]
fn a_reply_of_the_wrong_length_ends_the_run_with_no_result() {
    let desk = Desk::new();
    let server = scorer(&desk, |request, reply| {
        if request.json["prompt"].is_array() {
            reply.edited(|reply| {
                reply["choices"][2]["logprobs"]["token_logprobs"] = json!([null, -1.0])
            })
        } else {
            reply
        }
    });
    desk.assert_fails(
        &format!("quantify 'Birds fly' --endpoint {}", server.url),
        1,
        "wrong length",
    );
}

#[test]
fn what_cannot_go_to_a_server_is_refused_before_any_request() {
    let (desk, server) = (with_heads(), birdwatcher());
    for line in [
        "complete -m lm Birds",
        "judge --as exception --discriminator heads G1 word",
        "train --as exception -i labels.csv -o other -m encoder",
    ] {
        desk.assert_fails(
            &format!("{line} --endpoint {}", server.url),
            2,
            "--endpoint must be left out",
        );
    }
    desk.assert_fails("quantify 'Birds fly' --served-model x", 2, "--endpoint");
    assert!(server.requests().is_empty());
}

#[test]
fn a_server_proposes_and_the_local_model_checks() {
    let (desk, server) = (Desk::new(), birdwatcher());
    let line = format!(
        "explain {LOCAL} --subtypes lm --templates t1,t4,t5 'Birds can fly' --endpoint {}",
        server.url
    );
    let row = desk.rows(&line).remove(0);
    let mut subtypes = exemplars(&row, "subtype");
    subtypes.sort_unstable();
    assert_eq!(subtypes, ["flightless birds", "kiwis", "moas"]);
    assert!(
        exemplars(&row, "text").contains(&"Birds can waddle."),
        "{row}"
    );
    let note = format!(
        "watcher at {}/v1 proposed the exemplars of source lm; lm checked",
        server.url
    );
    assert!(row["notes"].to_string().contains(&note), "{row}");
    assert_eq!(row["model"], "lm");
}

#[test]
fn the_papers_recipes_sample_from_a_server() {
    let (desk, server) = (with_heads(), birdwatcher());
    let line = format!(
        "exemplars {HEADS} --templates t4 'Birds can fly' --endpoint {}",
        server.url
    );
    // No local language model is in the cache, and none is needed.
    let row = desk
        .rows(&format!("{line} --recipe few-shot -m watcher"))
        .remove(0);
    assert_eq!(exemplars(&row, "text"), ["Emus run."]);
    assert!(row["notes"].to_string().contains("/v1 wrote the exemplars"));
    let seeds = server
        .requests()
        .into_iter()
        .map(|request| request.json["seed"].as_u64());
    let seeds = std::collections::HashSet::<_>::from_iter(seeds.rev().take(5));
    assert_eq!(seeds.len(), 5);
    let explain = line.replace("exemplars", "explain --recipe few-shot -m lm");
    let row = desk.rows(&explain).remove(0);
    assert_eq!(
        (&row["status"], &row["model"]),
        (&json!("ok"), &json!("lm"))
    );
    assert_eq!(exemplars(&row, "text"), ["Emus run."]);

    let row = desk
        .rows(&format!("{line} --recipe paper -m lm --subtypes lm"))
        .remove(0);
    assert!(
        row["notes"].to_string().contains("lm wrote the sentences"),
        "{row}"
    );
    assert!(!row["notes"].to_string().contains("no subtypes"), "{row}");
    assert!(
        server
            .requests()
            .pop()
            .unwrap()
            .json
            .to_string()
            .contains("Kinds of birds:")
    );
}

#[test]
fn a_device_that_was_not_compiled_in_is_refused_with_the_command_that_adds_it() {
    let devices = [
        ("cuda", cfg!(feature = "cuda")),
        ("metal", cfg!(feature = "metal")),
    ];
    let desk = Desk::new();
    for (device, _) in devices.into_iter().filter(|(_, is_there)| !is_there) {
        for command in ["quantify", "explain", "complete"] {
            let cause = format!("cargo install --path crates/generica-cli --features {device}");
            desk.assert_fails(
                &format!("{command} 'Birds fly' --device {device}"),
                2,
                &cause,
            );
        }
    }
    desk.assert_fails(
        "quantify 'Birds fly' --device tpu",
        2,
        "cpu, cuda and metal",
    );
    assert_eq!(
        desk.rows("quantify 'Birds fly' -m lm --device cpu").len(),
        1
    );
}

struct LlamaServer(Child);

impl Drop for LlamaServer {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

impl LlamaServer {
    /// Serves `model` on loopback, and returns the address once it is loaded.
    fn start(program: &str, model: &str) -> (Self, String) {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let mut command = Command::new(program);
        command.args([
            "-m",
            model,
            "--host",
            "127.0.0.1",
            "--port",
            &port.to_string(),
        ]);
        command.args([
            "--threads",
            "1",
            "--ctx-size",
            "2048",
            "--alias",
            "real",
            "--api-key",
            KEY,
        ]);
        let mut server = Self(
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        let is_ready = || {
            let mut stream = std::net::TcpStream::connect(("127.0.0.1", port)).ok()?;
            stream
                .write_all(b"GET /health HTTP/1.1\r\nhost: x\r\nconnection: close\r\n\r\n")
                .ok()?;
            std::io::read_to_string(stream)
                .ok()
                .filter(|reply| reply.starts_with("HTTP/1.1 200"))
        };
        while is_ready().is_none() {
            assert_eq!(server.0.try_wait().unwrap(), None, "llama-server ended");
            std::thread::sleep(Duration::from_millis(200));
        }
        (server, format!("http://127.0.0.1:{port}"))
    }
}

#[test]
fn a_real_llama_server_generates_and_is_refused_for_scoring() {
    let [Ok(program), Ok(model)] =
        ["GENERICA_LLAMA_SERVER", "GENERICA_TEST_GGUF"].map(std::env::var)
    else {
        // Unlike `eprintln!`, this is not swallowed when the test passes.
        let _ = writeln!(
            std::io::stderr(),
            "skipped: set GENERICA_LLAMA_SERVER and GENERICA_TEST_GGUF to test a real llama-server"
        );
        return;
    };
    let (desk, (_server, url)) = (with_heads(), LlamaServer::start(&program, &model));
    let run = |line: &str| {
        let mut command = desk.command(&format!(
            "{line} 'Birds can fly' --endpoint {url} --endpoint-timeout 900"
        ));
        command.env("GENERICA_API_KEY", KEY);
        Run::of(command)
    };
    let scoring = run("quantify");
    scoring.assert_refused(1, "cannot score: it ");
    assert!(scoring.errors.contains("vLLM and SGLang") && scoring.output.is_empty());
    desk.assert_fails(
        &format!("quantify 'Birds fly' --endpoint {url}"),
        1,
        "wants a key",
    );

    for line in [
        format!("exemplars {HEADS} --recipe few-shot --templates t5"),
        format!("exemplars {LOCAL} --subtypes lm --templates t5"),
    ] {
        let run = run(&line);
        assert_eq!(run.status, 0, "{run:?}");
        let row: Value = serde_json::from_str(&run.output).unwrap();
        assert!(exemplars(&row, "source").contains(&"lm"), "{row}");
        assert!(
            row["notes"]
                .to_string()
                .contains(&format!("real at {url}/v1")),
            "{row}"
        );
    }
}
