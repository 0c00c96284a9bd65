//! `generica serve`, spoken to over loopback.

mod client;
mod load;

use serde_json::json;

use self::client::{MODELS, Served};
use crate::desk::Desk;

const TOKEN: &str = "0123456789abcdef";

#[test]
fn the_api_gives_the_rows_of_the_command_line() {
    let desk = Desk::new();
    let served = Served::new(&desk, "");
    let rows = json!([
        {"text": "Owls eat mice", "context": "At night.", "status": "mine", "prompt": "Owls"},
        {"text": "Hello!", "prompt": "Cats"},
    ]);
    desk.write("in.json", rows.to_string());
    for (command, flags, options) in [
        ("parse", "", json!({})),
        (
            "quantify",
            "-m lm --tokens --quantifiers few,all",
            json!({"tokens": true, "quantifiers": ["few", "all"]}),
        ),
        (
            "complete",
            "-m lm --max-tokens 4 --require a,b",
            json!({"max_tokens": 4, "require": [["a", "b"]]}),
        ),
        (
            "explain",
            &format!("{MODELS} --templates t4"),
            json!({"templates": ["t4"], "model": "lm"}),
        ),
    ] {
        let expected = json!(desk.rows(&format!("{command} -i in.json {flags}")));
        let reply = served.ask(command, rows.clone(), options);
        assert_eq!(reply.json(), json!({"results": expected, "warnings": []}));
    }
}

#[test]
fn every_item_gets_a_result_and_keeps_its_numbers() {
    let desk = Desk::new();
    let served = Served::new(&desk, "");
    let body = r#"{"sentences": ["", null, {}, 7, {"text": "Owls fly", "id": 123456789012345678901234567890}]}"#;
    let reply = served.send("POST /api/v1/parse", "", body);
    let results = reply.json()["results"].take();
    let statuses: Vec<_> = results
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["status"].clone())
        .collect();
    assert_eq!(statuses, ["error", "error", "error", "error", "ok"]);
    assert!(
        results[3]["reason"]
            .as_str()
            .unwrap()
            .starts_with("sentences, row 4")
    );
    assert!(String::from_utf8_lossy(&reply.body).contains(":123456789012345678901234567890,"));
    assert_eq!(
        served.ask("quantify", json!([]), json!(null)).json()["results"],
        json!([])
    );
}

#[test]
fn a_file_comes_back_as_the_command_line_would_write_it() {
    let desk = Desk::new();
    let served = Served::new(&desk, "");
    desk.write(
        "in.csv",
        b"Caf\xE9s\r\nid;Satz\r\n=1+1;Owls eat mice.\r\n2;Hello!\r\n",
    );
    let options = "options=%7B%22text_column%22:%22Satz%22%7D";
    for (command, input, format) in [
        ("quantify -m lm", "-i", "csv"),
        ("parse", "-i", "parquet"),
        ("mine", "", "jsonl"),
    ] {
        let run = desk.run(&format!(
            "{command} {input} in.csv --text-column Satz -o out.{format}"
        ));
        assert_eq!(run.status, 0, "{run:?}");
        let name = command.split(' ').next().unwrap();
        let route = format!("POST /api/v1/{name}/file?name=in.csv&format={format}&{options}");
        let reply = served.send(&route, "", desk.bytes("in.csv"));
        assert_eq!(
            reply.body,
            desk.bytes(&format!("out.{format}")),
            "{command}"
        );
        assert!(name == "mine" || reply.head.contains(r#"{"rows":2,"skipped":1,"errors":0,"#));
    }
    let reply = served.send("POST /api/v1/parse/file?name=in.csv", "", "a,b\n1,2\n");
    reply.assert_refused(400, "choose one with text_column");
    (served.send("POST /api/v1/parse/file?format=doc", "", "Owls fly")).assert_refused(400, "doc");
}

#[test]
fn a_request_cannot_name_files_models_or_servers() {
    let desk = Desk::new();
    let served = Served::new(&desk, "");
    let ask = |options| served.ask("explain", json!(["Owls fly"]), options);
    let names = "model rank_model rank-model nli_model mlm_model discriminator probe documents endpoint threads device";
    for name in names.split(' ') {
        ask(json!({name: "encoder"})).assert_refused(403, "cannot choose");
    }
    for name in ["input", "output"] {
        ask(json!({name: "in.csv"})).assert_refused(400, "is no option");
    }
    ask(json!({"subtypes": ["mlm"]})).assert_refused(400, "was not started with");
    assert!(!desk.path("hf").exists());
}

#[test]
fn malformed_requests_get_their_cause() {
    let desk = Desk::new();
    let served = Served::new(&desk, "");
    for (route, body, status, cause) in [
        (
            "POST /api/v1/parse",
            "Owls fly",
            400,
            "must be JSON such as",
        ),
        (
            "POST /api/v1/parse",
            r#"{"sentences": "Owls fly"}"#,
            400,
            "a list of sentences",
        ),
        (
            "POST /api/v1/parse",
            r#"{"sentences": [], "option": {}}"#,
            400,
            "unknown field `option`",
        ),
        (
            "POST /api/v1/parse",
            r#"{"sentences": [{"a": 1}]}"#,
            400,
            "has no column",
        ),
        (
            "POST /api/v1/exemplars",
            r#"{"sentences": [], "options": {"top": 0}}"#,
            400,
            "top cannot be 0",
        ),
        ("POST /api/v1/train", "{}", 404, "the commands are explain"),
        ("GET /api/v2/parse", "", 404, "no such route"),
        ("GET /api/v1/parse", "", 405, "POST"),
    ] {
        served.send(route, "", body).assert_refused(status, cause);
    }
}

#[test]
fn other_hosts_and_origins_are_refused() {
    let desk = Desk::new();
    let served = Served::new(&desk, "");
    assert!(served.address.starts_with("127.0.0.1:"));
    for (headers, status) in [
        ("Host: localhost:9\r\n", 200),
        ("Host: [::1]\r\nOrigin: http://[::1]\r\n", 200),
        ("Host: example.org\r\n", 403),
        ("Host: localhost.example.org\r\n", 403),
        ("Host: example.org@localhost\r\n", 403),
        ("Origin: http://example.org\r\n", 403),
        ("Origin: http://127.0.0.1:9\r\n", 403),
        ("Origin: null\r\n", 403),
    ] {
        assert_eq!(
            served.send("GET /", headers, "").status,
            status,
            "{headers}"
        );
        let reply = served.send("POST /api/v1/parse", headers, r#"{"sentences": []}"#);
        assert_eq!(reply.status, status, "{headers}");
        assert!(reply.head.contains("default-src 'none'"));
    }
}

#[test]
fn an_address_beyond_loopback_needs_a_token() {
    let desk = Desk::new();
    desk.assert_fails("serve --host 0.0.0.0", 2, "needs a token");
    let with_token = |token| {
        let mut command = desk.command(&format!("serve --port 0 {MODELS}"));
        command.env("GENERICA_TOKEN", token);
        command
    };
    crate::desk::Run::of(with_token("short")).assert_refused(2, "at least 16");
    let served = Served::of(with_token(TOKEN));
    assert_eq!(served.send("GET /", "", "").status, 200);
    for route in [
        "GET /api/v1/status",
        "POST /api/v1/parse",
        "POST /page/senses",
        "POST /page/preview",
        "POST /page/text",
        "POST /page/report",
    ] {
        for headers in ["", "Authorization: Bearer 0123456789abcdeg\r\n"] {
            served.send(route, headers, "").assert_refused(401, "token");
        }
    }
    let headers = format!("Host: example.org\r\nAuthorization: Bearer {TOKEN}\r\n");
    assert_eq!(
        served.send("GET /api/v1/status", &headers, "").json()["model"],
        "lm"
    );
}

#[test]
fn options_that_multiply_work_have_limits() {
    let desk = Desk::new();
    let served = Served::new(&desk, "");
    for (command, options, cause) in [
        (
            "complete",
            json!({"beam": 256, "max_tokens": "65"}),
            "beam times max_tokens",
        ),
        (
            "complete",
            json!({"strategy": "sample", "results": 1000}),
            "results times max_tokens",
        ),
        (
            "complete",
            json!({"beam": 1, "max_tokens": 8000}),
            "at most 2048",
        ),
        ("complete", json!({"look_ahead": 17}), "at most 16"),
        (
            "complete",
            json!({"ban": vec!["a"; 65]}),
            "at most 64 items",
        ),
        ("mine", json!({"context_chars": 10_001}), "at most 10000"),
        (
            "quantify",
            json!({"quantifiers": ["a".repeat(201)]}),
            "over 200 characters",
        ),
        (
            "explain",
            json!({"property": "a".repeat(4000)}),
            "at most 4000 bytes",
        ),
    ] {
        served
            .ask(command, json!(["Owls"]), options)
            .assert_refused(400, cause);
    }
    let source = json!({"source": "a".repeat(2 << 20)});
    served
        .ask("review", json!([]), source)
        .assert_refused(413, "over 2 MB");
    let document = json!([{"id": "a".repeat(4001), "text": "Owls fly."}]);
    served
        .ask("mine", document, json!({}))
        .assert_refused(400, "4000 bytes");

    let rows = json!([
        {"prompt": "Owls", "ban": ["a".repeat(20_000)]},
        {"prompt": "Owls", "require": [vec!["a"; 1001]]},
        {"prompt": format!("Owls{}", "\n".repeat(20_000))},
    ]);
    let results = served.ask("complete", rows, json!({})).json()["results"].take();
    for (row, cause) in [
        (0, "the limit is 20000"),
        (1, "at most 1000 phrases"),
        (2, "the limit is 20000"),
    ] {
        assert!(results[row]["reason"].as_str().unwrap().contains(cause));
    }
}

#[test]
fn a_repeated_question_needs_no_model_and_keeps_its_own_columns() {
    let desk = Desk::new();
    let served = Served::new(&desk, "");
    let row = |id| json!({"id": id, "text": "Owls eat mice", "prompt": "Owls"});
    let commands = [
        ("quantify", json!({"tokens": true})),
        ("complete", json!({"max_tokens": 3})),
    ];
    let ask = |(command, options): &(&str, serde_json::Value), row| {
        served.ask(command, json!([row]), options.clone())
    };
    let fresh = commands.each_ref().map(|each| ask(each, row("first")));
    // From now on the model refuses to run.
    let weights = std::fs::File::options()
        .append(true)
        .open(desk.path("lm/model-0.safetensors"));
    std::io::Write::write_all(&mut weights.unwrap(), b" ").unwrap();

    let changes = [
        ["text", "context", "property"],
        ["prompt", "require", "ban"],
    ];
    for ((command, fresh), columns) in commands.iter().zip(fresh).zip(changes) {
        let expected = String::from_utf8(fresh.body)
            .unwrap()
            .replace("first", "again");
        assert_eq!(ask(command, row("again")).body, expected.as_bytes());
        for column in columns {
            let mut other = row("other");
            other[column] = match column {
                "require" => json!([["a"]]),
                "ban" => json!(["a"]),
                "property" => json!("eat mice"),
                _ => json!("Cats eat mice"),
            };
            assert_eq!(ask(command, other).status, 500, "{column}");
        }
        assert_eq!(ask(&(command.0, json!({})), row("other")).status, 500);
    }
}

#[test]
fn a_remembered_passage_keeps_the_text_before_it() {
    let desk = Desk::new();
    let served = Served::new(&desk, "");
    for name in ["Ann", "Bob"] {
        let text = format!(
            "{}{name} left.\n\nOwls eat mice.",
            "We went out. ".repeat(700)
        );
        let reply = served.ask("mine", json!([text]), json!({})).json();
        assert!(
            reply["results"][0]["context"]
                .as_str()
                .unwrap()
                .contains(name)
        );
    }
}
