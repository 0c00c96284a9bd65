//! A loopback HTTP server, and the answers of a Hub that holds one small model.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use sha2::Digest;

pub const MODEL: &str = "birds/tiny";
pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub headers: HashMap<String, String>,
}

impl Request {
    pub fn file(&self) -> &str {
        self.path.rsplit('/').next().unwrap()
    }

    pub fn gets_weights(&self) -> bool {
        self.method == "GET" && self.file() == "model.safetensors"
    }
}

#[derive(Default)]
pub struct Reply {
    pub status: u16,
    pub headers: HashMap<&'static str, String>,
    pub body: Vec<u8>,
    /// Sends only this much of the body, waits, and hangs up.
    pub cut: Option<(usize, Duration)>,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self {
            status,
            ..Self::default()
        }
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.insert(name, value.to_string());
        self
    }

    pub fn cut_after(self, bytes: usize) -> Self {
        let cut = (bytes < self.body.len()).then_some((bytes, Duration::ZERO));
        Self { cut, ..self }
    }
}

pub struct Server {
    pub url: String,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let log = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::new((answer, log.clone()));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || serve(&stream, &shared.0, &shared.1));
            }
        });
        Self { url, log }
    }

    pub fn host(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().clone()
    }

    /// The `Range` of each request for the weights.
    pub fn weight_ranges(&self) -> Vec<String> {
        let requests = self.requests().into_iter().filter(Request::gets_weights);
        requests
            .map(|mut request| request.headers.remove("range").unwrap_or_default())
            .collect()
    }
}

fn serve(
    mut stream: &TcpStream,
    answer: &impl Fn(&Request) -> Reply,
    log: &Mutex<Vec<Request>>,
) -> Option<()> {
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    loop {
        let first = lines.next()?;
        let mut words = first.split(' ').map(str::to_owned);
        let (method, path) = (words.next()?, words.next()?);
        let headers = lines.by_ref().map_while(|line| {
            let (name, value) = line.split_once(": ")?;
            Some((name.to_lowercase(), value.to_owned()))
        });
        let request = Request {
            method,
            path,
            headers: headers.collect(),
        };
        log.lock().unwrap().push(request.clone());
        let mut reply = answer(&request);
        // As a proxy, the server plays the host behind the tunnel too.
        if request.method == "CONNECT" && reply.status == 200 {
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
            continue;
        }
        let length = reply.body.len().to_string();
        reply.headers.entry("content-length").or_insert(length);
        let mut head = format!("HTTP/1.1 {} X\r\nconnection: close\r\n", reply.status);
        for (name, value) in &reply.headers {
            head += &format!("{name}: {value}\r\n");
        }
        stream.write_all(format!("{head}\r\n").as_bytes()).ok()?;
        if request.method == "GET" {
            let (length, pause) = reply.cut.unwrap_or((reply.body.len(), Duration::ZERO));
            stream.write_all(&reply.body[..length]).ok()?;
            thread::sleep(pause);
        }
        return Some(());
    }
}

pub fn weights() -> Vec<u8> {
    (0..10_000_u32).map(|i| (i % 251) as u8).collect()
}

pub fn etag(name: &str, content: &[u8]) -> String {
    let digest = if name.ends_with(".safetensors") {
        sha2::Sha256::digest(content).to_vec()
    } else {
        let header = format!("blob {}\0", content.len());
        sha1::Sha1::digest([header.as_bytes(), content].concat()).to_vec()
    };
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Answers as the Hub does for a file, or a range of it.
pub fn file(request: &Request, content: &[u8]) -> Reply {
    let mut reply = Reply::status(200)
        .with("etag", format!("\"{}\"", etag(request.file(), content)))
        .with("x-repo-commit", COMMIT);
    reply.body = content.to_vec();
    if let Some(range) = request.headers.get("range") {
        let start: usize = range["bytes=".len()..range.len() - 1].parse().unwrap();
        reply.status = 206;
        reply.body.drain(..start);
        let range = format!("bytes {start}-{}/{}", content.len() - 1, content.len());
        reply = reply.with("content-range", range);
    }
    reply
}

pub fn absent() -> Reply {
    Reply::status(404).with("x-error-code", "EntryNotFound")
}

pub const MODEL_BYTES: u64 = 10_000 + 6 + 9;

pub fn model(request: &Request) -> Reply {
    match request.file() {
        "config.json" => file(request, b"hello\n"),
        "tokenizer.json" => file(request, b"tokenizer"),
        "model.safetensors" => file(request, &weights()),
        _ => absent(),
    }
}
