//! Lets only so much work in, and knows which is still wanted.

use std::num::NonZeroU16;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use http_body_util::BodyExt;
use tokio::time::timeout;

use crate::budget::{Budget, Share};
use crate::failure::{Code, Failure};

pub const LARGEST_BODY: usize = 32 << 20;
const UPLOAD_TIME: Duration = Duration::from_secs(120);
/// How long a refused body is read and thrown away.
const DRAIN_TIME: Duration = Duration::from_secs(5);

pub struct Admission {
    pub limit: usize,
    pub budget: Budget,
    /// How long a body may stall.
    patience: Duration,
    /// A place is free once its ticket has been dropped by the client and by the work.
    tickets: Mutex<Vec<Weak<Ticket>>>,
}

/// A request's place in the queue.
#[derive(Default)]
pub struct Ticket {
    /// The name under which the page asks for its progress.
    name: Option<String>,
    pub share: Share,
    is_abandoned: AtomicBool,
    pub done: AtomicUsize,
    pub total: AtomicUsize,
}

impl Ticket {
    pub fn is_from_page(&self) -> bool {
        self.name.is_some()
    }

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
    pub fn new(limit: NonZeroU16, patience: Duration) -> Self {
        Self {
            budget: Budget::default(),
            patience,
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

    /// Reads the request's body, and only then gives it a place, so that one that stalls has none.
    pub async fn admit(&self, request: Request) -> Result<(Client, Vec<u8>), Failure> {
        let name = request.headers().get("generica-request");
        let ticket = Ticket {
            name: name.and_then(|name| Some(name.to_str().ok()?.to_owned())),
            share: self.budget.share(),
            ..Ticket::default()
        };
        let mut body = request.into_body();
        let read = timeout(UPLOAD_TIME, self.read(&mut body, &ticket.share)).await;
        match read.map_err(|_| late("took over", UPLOAD_TIME))? {
            Ok(bytes) => Ok((self.enter(ticket)?, bytes)),
            Err(refusal) => {
                drop(ticket);
                Err(refuse(body, refusal).await)
            }
        }
    }

    async fn read(&self, body: &mut Body, share: &Share) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        while body.size_hint().lower().saturating_add(bytes.len() as u64) <= LARGEST_BODY as u64 {
            let frame = timeout(self.patience, body.frame()).await;
            let Some(frame) = frame.map_err(|_| late("stalled for", self.patience))? else {
                return Ok(bytes);
            };
            let broken = |cause| Code::BadRequest.with(format!("the body is broken: {cause}"));
            let data = frame.map_err(broken)?.into_data().unwrap_or_default();
            share.grow(data.len())?;
            bytes.extend_from_slice(&data);
        }
        Err(Code::TooLarge.with(format!(
            "the body is over {} MB; send fewer rows at a time, or use the command line",
            LARGEST_BODY >> 20
        )))
    }

    fn enter(&self, ticket: Ticket) -> Result<Client, Failure> {
        let mut tickets = self.places();
        tickets.retain(|ticket| ticket.strong_count() > 0);
        if tickets.len() >= self.limit {
            return Err(Code::Busy.with("the server's queue is full; try again in a moment"));
        }
        let ticket = Arc::new(ticket);
        tickets.push(Arc::downgrade(&ticket));
        Ok(Client(ticket))
    }
}

fn late(how: &str, time: Duration) -> Failure {
    Code::Timeout.with(format!("the body {how} {} s", time.as_secs()))
}

/// Reads `body` away. Closing a connection with unread bytes resets it, and the client would never
/// see the refusal.
pub async fn refuse(mut body: Body, refusal: Failure) -> Failure {
    let drain = async { while let Some(Ok(_)) = body.frame().await {} };
    let _ = timeout(DRAIN_TIME, drain).await;
    refusal
}
