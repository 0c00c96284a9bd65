//! The server under requests that are many, large, long, stalled or failing.

use std::io::{Read, Write};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use generica_engine::testing::{Engine, Reply, ServedModel, Server};
use serde_json::{Value, json};

use super::client::{Served, finish};
use crate::desk::Desk;

/// All different, so that none is answered from memory.
fn prompts(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{number} owls")).collect()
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
    let body = json!({"sentences": prompts(100_000), "options": options}).to_string();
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
fn ten_long_requests_do_not_shut_out_a_short_one() {
    let desk = Desk::new();
    let served = Served::new(&desk, "");
    let long = |number: usize| {
        let options = json!({"beam": 64, "seed": number % 3});
        let own = &prompts(100_000)[number * 10_000..][..10_000];
        let body = json!({"sentences": own, "options": options}).to_string();
        let name = format!("Generica-Request: long{number}\r\n");
        served.begin("POST /api/v1/complete", &name, body.as_bytes())
    };
    let _long: Vec<_> = (0..10).map(long).collect();
    for number in 0..10 {
        served.wait_for(&format!("GET /page/progress/long{number}"), |progress| {
            progress["done"] != 0
        });
    }
    for options in [json!({"beam": 64, "seed": 0}), json!({"beam": 2})] {
        assert_eq!(served.ask("complete", json!(["Cats"]), options).status, 200);
    }
    served.wait_for_queue(10);
}

/// A server whose model is a mock, which first shows `inspect` each request's longest prompt.
fn on_mock(
    desk: &Desk,
    inspect: impl Fn(usize) -> Option<Reply> + Send + Sync + 'static,
) -> Served {
    let model = ServedModel::new(Engine::Vllm, &desk.path("lm"));
    let mock = Server::start(move |request| {
        let prompts = request.json["prompt"].as_array().into_iter().flatten();
        let longest = prompts
            .filter_map(|tokens| Some(tokens.as_array()?.len()))
            .max();
        inspect(longest.unwrap_or(0)).unwrap_or_else(|| model.reply(request))
    });
    Served::of(desk.command(&format!("serve --port 0 --endpoint {}", mock.url)))
}

#[test]
fn a_sentence_is_answered_in_the_middle_of_three_long_rows_with_its_options() {
    let desk = Desk::new();
    let (arrive, arrivals) = mpsc::channel();
    let release = Arc::new(OnceLock::new());
    let released = release.clone();
    let served = on_mock(&desk, move |tokens| {
        if tokens > 1000 {
            let _ = arrive.send(());
            released.wait();
        }
        None
    });
    let options = json!({"quantifiers": ["all"]});
    let row = json!({"text": "Owls eat mice", "context": "It was dark. ".repeat(2000)});
    let body = json!({"sentences": [row], "options": options}).to_string();
    let long = [(); 3].map(|()| served.begin("POST /api/v1/quantify", "", body.as_bytes()));
    assert_eq!(arrivals.iter().take(3).count(), 3);
    let reply = served.ask("quantify", json!(["Cats eat mice"]), options);
    assert_eq!(reply.json()["results"][0]["status"], "ok");
    release.set(()).unwrap();
    assert_eq!(long.map(|stream| finish(stream).status), [200; 3]);
}

#[test]
fn a_failure_of_the_model_costs_only_the_request_that_caused_it() {
    let desk = Desk::new();
    let served = on_mock(&desk, |tokens| {
        // Others gather for the next batch meanwhile.
        std::thread::sleep(Duration::from_millis(10));
        (tokens > 60).then(|| Reply::status(400))
    });
    let client = |number: usize| {
        for round in 0..4 {
            let is_fatal = (number + round).is_multiple_of(4);
            let context = if is_fatal {
                "It was dark. ".repeat(5)
            } else {
                String::new()
            };
            let rows = json!(["Cats eat mice", {"text": "Owls eat mice", "context": context}]);
            let status = served.ask("quantify", rows, json!({})).status;
            assert_eq!(status, if is_fatal { 500 } else { 200 });
        }
    };
    std::thread::scope(|scope| {
        for number in 0..8 {
            scope.spawn(move || client(number));
        }
    });
}

#[test]
fn uploads_that_stall_take_no_place() {
    let desk = Desk::new();
    let served = Served::new(&desk, "--queue 1");
    let stall = |_| {
        let head = format!("Content-Length: {}\r\nExpect: 100-continue\r\n", 32 << 20);
        let mut stream = served.open("POST /api/v1/parse", &head);
        // The server has begun to read the body when it sends this.
        let mut invitation = [0; 12];
        stream.read_exact(&mut invitation).unwrap();
        assert_eq!(&invitation, b"HTTP/1.1 100");
        stream
    };
    let _stalled: Vec<_> = (0..40).map(stall).collect();
    let mut body = br#"{"sentences": ["Owls fly"]}"#.to_vec();
    body.resize(1 << 20, b' ');
    assert_eq!(served.send("POST /api/v1/parse", "", body).status, 200);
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
