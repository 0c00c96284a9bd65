//! The answers of a Hub that holds one small model.

pub use generica_engine::testing::{Reply, Request, Server};
use sha2::Digest;

pub const MODEL: &str = "birds/tiny";
pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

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
