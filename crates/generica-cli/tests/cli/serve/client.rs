//! A running server, and requests to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::desk::Desk;

pub const MODELS: &str = "-m lm --rank-model lm --small";

pub struct Served {
    process: Child,
    pub address: String,
}

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, status: u16, cause: &str) {
        let error = &self.json()["error"];
        let is_right = self.status == status && error["message"].as_str().unwrap().contains(cause);
        assert!(is_right, "{} {error}", self.status);
    }
}

impl Served {
    pub fn new(desk: &Desk, flags: &str) -> Self {
        Self::of(desk.command(&format!("serve --port 0 {MODELS} {flags}")))
    }

    pub fn of(mut command: Command) -> Self {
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
    pub fn open(&self, route: &str, headers: &str) -> TcpStream {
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

    pub fn begin(&self, route: &str, headers: &str, body: &[u8]) -> TcpStream {
        let mut stream = self.open(
            route,
            &format!("{headers}Content-Length: {}\r\n", body.len()),
        );
        stream.write_all(body).unwrap();
        stream
    }

    pub fn send(&self, route: &str, headers: &str, body: impl AsRef<[u8]>) -> Reply {
        finish(self.begin(route, headers, body.as_ref()))
    }

    pub fn ask(&self, command: &str, sentences: Value, options: Value) -> Reply {
        let body = json!({"sentences": sentences, "options": options});
        self.send(&format!("POST /api/v1/{command}"), "", body.to_string())
    }

    #[track_caller]
    pub fn wait_for(&self, route: &str, is_ready: impl Fn(&Value) -> bool) {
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
    pub fn wait_for_queue(&self, length: usize) {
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

pub fn finish(mut stream: TcpStream) -> Reply {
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
