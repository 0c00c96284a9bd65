//! Lets only so much work in, and knows which is still wanted.

use std::num::NonZeroU16;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use http_body_util::BodyExt;
use tokio::time::timeout;

use crate::failure::{Code, Failure};

pub const LARGEST_BODY: usize = 32 << 20;
/// For the bodies of all requests together.
const MOST_BYTES: usize = 4 * LARGEST_BODY;
const UPLOAD_TIME: Duration = Duration::from_secs(120);
/// How long a refused body is read and thrown away.
const DRAIN_TIME: Duration = Duration::from_secs(5);

pub struct Admission {
    pub limit: usize,
    /// A place is free once its ticket has been dropped by the client and by the work.
    tickets: Mutex<Vec<Weak<Ticket>>>,
}

/// A request's place in the queue.
#[derive(Default)]
pub struct Ticket {
    /// The name under which the page asks for its progress.
    name: Option<String>,
    bytes: AtomicUsize,
    is_abandoned: AtomicBool,
    pub done: AtomicUsize,
    pub total: AtomicUsize,
}

impl Ticket {
    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned.load(Relaxed)
    }
}

/// A handler holds this, and is dropped with it when its client leaves.
pub struct Client(pub Arc<Ticket>);

impl Drop for Client {
    fn drop(&mut self) {
        self.0.is_abandoned.store(true, Relaxed);
    }
}

impl Admission {
    pub fn new(limit: NonZeroU16) -> Self {
        Self {
            limit: limit.get().into(),
            tickets: Mutex::default(),
        }
    }

    fn places(&self) -> MutexGuard<'_, Vec<Weak<Ticket>>> {
        self.tickets.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn tickets(&self) -> Vec<Arc<Ticket>> {
        self.places().iter().filter_map(Weak::upgrade).collect()
    }

    pub fn find(&self, name: &str) -> Option<Arc<Ticket>> {
        (self.tickets().into_iter()).find(|ticket| ticket.name.as_deref() == Some(name))
    }

    /// Gives the request a place, and reads its body.
    pub async fn admit(&self, request: Request) -> Result<(Client, Vec<u8>), Failure> {
        let name = request.headers().get("generica-request");
        let ticket = Ticket {
            name: name.and_then(|name| Some(name.to_str().ok()?.to_owned())),
            ..Ticket::default()
        };
        let client = Client(Arc::new(ticket));
        let mut body = request.into_body();
        let read = async {
            self.enter(&client.0)?;
            self.reserve(
                &client.0,
                body.size_hint().lower().try_into().unwrap_or(usize::MAX),
            )?;
            let mut bytes = Vec::new();
            while let Some(frame) = body.frame().await {
                let frame = frame.map_err(|cause| {
                    Code::BadRequest.with(format!("the body is broken: {cause}"))
                })?;
                bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
                self.reserve(&client.0, bytes.len())?;
            }
            Ok(bytes)
        };
        let late = || {
            Code::Timeout.with(format!(
                "the body took over {} s to arrive",
                UPLOAD_TIME.as_secs()
            ))
        };
        match timeout(UPLOAD_TIME, read).await.map_err(|_| late())? {
            Ok(bytes) => Ok((client, bytes)),
            Err(refusal) => {
                drop(client);
                Err(refuse(body, refusal).await)
            }
        }
    }

    fn enter(&self, ticket: &Arc<Ticket>) -> Result<(), Failure> {
        let mut tickets = self.places();
        tickets.retain(|ticket| ticket.strong_count() > 0);
        if tickets.len() >= self.limit {
            return Err(busy());
        }
        tickets.push(Arc::downgrade(ticket));
        Ok(())
    }

    fn reserve(&self, ticket: &Ticket, bytes: usize) -> Result<(), Failure> {
        if bytes > LARGEST_BODY {
            return Err(Code::TooLarge.with(format!(
                "the body is over {} MB; send fewer rows at a time, or use the command line",
                LARGEST_BODY >> 20
            )));
        }
        let held = || {
            self.tickets()
                .into_iter()
                .map(|each| each.bytes.load(Relaxed))
        };
        if ticket.bytes.fetch_max(bytes, Relaxed) < bytes && held().sum::<usize>() > MOST_BYTES {
            return Err(busy());
        }
        Ok(())
    }
}

fn busy() -> Failure {
    Code::Busy.with("the server's queue is full; try again in a moment")
}

/// Reads `body` away. Closing a connection with unread bytes resets it, and the client would never
/// see the refusal.
pub async fn refuse(mut body: Body, refusal: Failure) -> Failure {
    let drain = async { while let Some(Ok(_)) = body.frame().await {} };
    let _ = timeout(DRAIN_TIME, drain).await;
    refusal
}
