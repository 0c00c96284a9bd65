//! Accepts only so many connections, and closes those that stall. `axum::serve` does neither.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::sync::Semaphore;
use tokio_io_timeout::TimeoutStream;

/// Further ones wait to be accepted.
const MOST_CONNECTIONS: usize = 1024;

pub async fn serve(mut listener: impl Listener, router: Router, patience: Duration) {
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let mut stream = TimeoutStream::new(listener.accept().await.0);
        stream.set_write_timeout(Some(patience));
        let service = TowerToHyperService::new(router.clone());
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(patience)
            .serve_connection(TokioIo::new(Box::pin(stream)), service);
        tokio::spawn(async move {
            // A broken connection concerns only its client.
            let _ = connection.await;
            drop(place);
        });
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::{TcpListener, TcpStream};
    use std::num::NonZeroU16;

    use super::*;
    use crate::Settings;

    #[test]
    fn a_head_or_a_body_that_stalls_is_given_up() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let settings = Settings {
            bench: generica::workbench::Workbench::default(),
            model: String::new(),
            token: None,
            queue: NonZeroU16::MIN,
        };
        std::thread::spawn(|| crate::serve_with(listener, settings, Duration::from_millis(300)));
        let reply_to = |sent: &str| {
            let mut stream = TcpStream::connect(address).unwrap();
            (stream.set_read_timeout(Some(Duration::from_secs(60)))).unwrap();
            stream.write_all(sent.as_bytes()).unwrap();
            let mut reply = String::new();
            stream.read_to_string(&mut reply).unwrap();
            reply
        };
        let head = "POST /api/v1/parse HTTP/1.1\r\nHost: localhost\r\n";
        assert_eq!(reply_to(head), "");
        let reply = reply_to(&format!("{head}Content-Length: 9\r\n\r\n{{"));
        assert!(reply.starts_with("HTTP/1.1 408"), "{reply}");
    }
}
