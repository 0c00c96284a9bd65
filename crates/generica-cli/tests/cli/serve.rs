//! `generica serve`, spoken to over loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::desk::Desk;

const MODELS: &str = "-m lm --rank-model lm --small";
const TOKEN: &str = "0123456789abcdef";

struct Served {
    process: Child,
    address: String,
}

struct Reply {
    status: u16,
    head: String,
    body: Vec<u8>,
}

impl Reply {
    fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    #[track_caller]
    fn assert_refused(&self, status: u16, cause: &str) {
        let error = &self.json()["error"];
        let is_right = self.status == status && error["message"].as_str().unwrap().contains(cause);
        assert!(is_right, "{} {error}", self.status);
    }
}

impl Served {
    fn new(desk: &Desk, flags: &str) -> Self {
        Self::of(desk.command(&format!("serve --port 0 {MODELS} {flags}")))
    }

    fn of(mut command: Command) -> Self {
        let mut process = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.take().unwrap())
            .read_line(&mut line)
            .unwrap();
        let address = line
            .trim()
            .trim_start_matches("http://")
            .trim_end_matches('/')
            .into();
        Self { process, address }
    }

    /// Sends a head. `headers` may replace the Host.
    fn open(&self, route: &str, headers: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let host = if headers.contains("Host:") {
            String::new()
        } else {
            format!("Host: {}\r\n", self.address)
        };
        write!(
            stream,
            "{route} HTTP/1.1\r\n{host}{headers}Connection: close\r\n\r\n"
        )
        .unwrap();
        stream
    }

    fn begin(&self, route: &str, headers: &str, body: &[u8]) -> TcpStream {
        let mut stream = self.open(
            route,
            &format!("{headers}Content-Length: {}\r\n", body.len()),
        );
        stream.write_all(body).unwrap();
        stream
    }

    fn send(&self, route: &str, headers: &str, body: impl AsRef<[u8]>) -> Reply {
        finish(self.begin(route, headers, body.as_ref()))
    }

    fn ask(&self, command: &str, sentences: Value, options: Value) -> Reply {
        let body = json!({"sentences": sentences, "options": options});
        self.send(&format!("POST /api/v1/{command}"), "", body.to_string())
    }

    #[track_caller]
    fn wait_for(&self, route: &str, is_ready: impl Fn(&Value) -> bool) {
        let start = Instant::now();
        while !is_ready(&self.send(route, "", "").json()) {
            assert!(
                start.elapsed() < Duration::from_secs(60),
                "{route} never changed"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    #[track_caller]
    fn wait_for_queue(&self, length: usize) {
        self.wait_for("GET /api/v1/status", |status| {
            status["queue"]["length"] == length
        });
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

fn finish(mut stream: TcpStream) -> Reply {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).unwrap();
    let end = bytes
        .windows(4)
        .position(|four| four == b"\r\n\r\n")
        .unwrap();
    let head = String::from_utf8(bytes[..end].to_vec()).unwrap();
    Reply {
        status: head[9..12].parse().unwrap(),
        head,
        body: bytes[end + 4..].to_vec(),
    }
}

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
fn a_request_that_is_too_large_gets_413() {
    let desk = Desk::new();
    let served = Served::new(&desk, "");
    let mut body = br#"{"sentences": []}"#.to_vec();
    body.resize(32 << 20, b' ');
    assert_eq!(served.send("POST /api/v1/parse", "", &body).status, 200);
    body.push(b' ');
    served
        .send("POST /api/v1/parse", "", &body)
        .assert_refused(413, "over 32 MB");

    let mut stream = served.open("POST /api/v1/parse", "Transfer-Encoding: chunked\r\n");
    let chunks = [
        format!("{:x}\r\n", body.len()).as_bytes(),
        &body,
        b"\r\n0\r\n\r\n",
    ]
    .concat();
    stream.write_all(&chunks).unwrap();
    finish(stream).assert_refused(413, "over 32 MB");

    (served.ask("parse", json!(vec!["a"; 100_001]), json!({}))).assert_refused(413, "100000 rows");
    let lines = "Owls fly\n".repeat(100_001);
    (served.send("POST /api/v1/parse/file?name=a.txt", "", lines))
        .assert_refused(413, "100000 rows");
}

#[test]
fn a_full_queue_gives_429_until_a_client_leaves_and_its_work_stops() {
    let desk = Desk::new();
    let served = Served::new(&desk, "--queue 1");
    // Hours of work.
    let options = json!({"beam": 256, "results": 256, "min_tokens": 40});
    let body = json!({"sentences": vec!["Owls"; 100_000], "options": options}).to_string();
    let client = served.begin(
        "POST /api/v1/complete",
        "Generica-Request: long\r\n",
        body.as_bytes(),
    );
    served.wait_for("GET /page/progress/long", |progress| {
        progress["total"] == 100_000
    });
    let refused = served.ask("parse", json!(["Owls fly"]), json!({}));
    refused.assert_refused(429, "queue is full");
    assert!(refused.head.contains("retry-after: 1"));
    drop(client);
    served.wait_for_queue(0);
    let reply = served.ask("complete", json!(["Owls"]), json!({"max_tokens": 2}));
    assert_eq!(reply.json()["results"][0]["status"], "ok");
}

#[test]
fn a_long_request_does_not_shut_out_a_short_one() {
    let desk = Desk::new();
    let served = Served::new(&desk, "");
    let body = json!({"sentences": vec!["Owls"; 100_000]}).to_string();
    let _long = served.begin(
        "POST /api/v1/complete",
        "Generica-Request: long\r\n",
        body.as_bytes(),
    );
    served.wait_for("GET /page/progress/long", |progress| progress["done"] != 0);
    for options in [json!({}), json!({"beam": 2})] {
        assert_eq!(served.ask("complete", json!(["Cats"]), options).status, 200);
    }
    served.wait_for_queue(1);
}

#[test]
fn many_clients_each_get_their_own_rows_or_429() {
    let desk = Desk::new();
    let served = Served::new(&desk, "--queue 16");
    let sentence = |number| format!("Owls eat {number} mice");
    desk.write(
        "in.txt",
        (0..50).map(sentence).collect::<Vec<_>>().join("\n"),
    );
    let expected =
        ["", "--no-bos"].map(|flag| desk.rows(&format!("quantify -m lm -i in.txt {flag}")));
    let client = |seed| {
        let (mut random, mut answered) = (fastrand::Rng::with_seed(seed), 0);
        while answered < 4 {
            let numbers: Vec<_> = (0..random.usize(..9)).map(|_| random.usize(..50)).collect();
            let no_bos = random.bool();
            let sentences = Value::from_iter(numbers.iter().copied().map(sentence));
            let reply = served.ask("quantify", sentences, json!({"no_bos": no_bos}));
            if reply.status == 429 {
                std::thread::sleep(Duration::from_millis(5));
                continue;
            }
            let rows = numbers
                .iter()
                .map(|&number| expected[usize::from(no_bos)][number].clone());
            assert_eq!(reply.json()["results"], Value::from_iter(rows));
            answered += 1;
        }
    };
    std::thread::scope(|scope| {
        for seed in 0..32 {
            scope.spawn(move || client(seed));
        }
    });
    served.wait_for_queue(0);
}
