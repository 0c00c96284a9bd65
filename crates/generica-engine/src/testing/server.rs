//! A loopback HTTP server that answers as it is told to.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::Value;

/// What a [`Server`] was asked.
#[derive(Clone, Debug)]
pub struct Request {
    /// `GET`, for one.
    pub method: String,
    /// With its query, if any.
    pub path: String,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
    /// The body; null if it is not JSON.
    pub json: Value,
}

impl Request {
    /// The last segment of the path.
    pub fn file(&self) -> &str {
        self.path.rsplit('/').next().unwrap()
    }

    /// Whether it downloads `model.safetensors`.
    pub fn gets_weights(&self) -> bool {
        self.method == "GET" && self.file() == "model.safetensors"
    }
}

/// What a [`Server`] is to answer.
#[derive(Default)]
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// `content-length` is added unless it is here.
    pub headers: HashMap<&'static str, String>,
    /// Not sent in answer to `HEAD`.
    pub body: Vec<u8>,
    /// Sends only this much of the body, waits, and hangs up.
    pub cut: Option<(usize, Duration)>,
}

impl Reply {
    /// An empty reply.
    pub fn status(status: u16) -> Self {
        Self {
            status,
            ..Self::default()
        }
    }

    /// A reply with a JSON body.
    pub fn json(status: u16, body: &Value) -> Self {
        Self {
            body: body.to_string().into(),
            ..Self::status(status)
        }
    }

    /// The same reply with its JSON body changed.
    pub fn edited(self, edit: impl FnOnce(&mut Value)) -> Self {
        let mut body = serde_json::from_slice(&self.body).unwrap();
        edit(&mut body);
        Self::json(self.status, &body)
    }

    /// The same reply with another header.
    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.insert(name, value.to_string());
        self
    }

    /// The same reply, broken off after so much of its body.
    pub fn cut_after(self, bytes: usize) -> Self {
        let cut = (bytes < self.body.len()).then_some((bytes, Duration::ZERO));
        Self { cut, ..self }
    }
}

/// Listens on a free port until the process ends.
pub struct Server {
    /// `http://127.0.0.1:PORT`
    pub url: String,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Starts a server that gives each request its `answer`.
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

    /// `127.0.0.1:PORT`
    pub fn host(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    /// Every request so far.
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
    let mut reader = BufReader::new(stream);
    loop {
        let mut lines = reader.by_ref().lines().map_while(Result::ok);
        let first = lines.next()?;
        let mut words = first.split(' ').map(str::to_owned);
        let method = words.next()?;
        let path = words.next()?;
        let headers = lines.map_while(|line| {
            let (name, value) = line.split_once(": ")?;
            Some((name.to_lowercase(), value.to_owned()))
        });
        let headers: HashMap<_, _> = headers.collect();
        let length = headers.get("content-length");
        let mut body = vec![0; length.map_or(Some(0), |length| length.parse().ok())?];
        reader.read_exact(&mut body).ok()?;
        let request = Request {
            method,
            path,
            headers,
            json: serde_json::from_slice(&body).unwrap_or_default(),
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
        if request.method != "HEAD" {
            let (length, pause) = reply.cut.unwrap_or((reply.body.len(), Duration::ZERO));
            stream.write_all(&reply.body[..length]).ok()?;
            thread::sleep(pause);
        }
        return Some(());
    }
}
