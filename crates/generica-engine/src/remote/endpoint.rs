//! Requests to a server: a bounded number at a time, each with a time-out and retries.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde_json::Value;
use ureq::http::{HeaderValue, Request};
use ureq::{Agent, AsSendBody};
use url::Url;

use super::address::{self, KEY_VARIABLE};
use crate::hub::http::{self, Breakdown, Client, Response};
use crate::hub::{HubSettings, LONGEST_WAIT};
use crate::{EngineError, Result};

const ATTEMPTS: u32 = 6;
/// For a time-out, which is slow to repeat, and for a server that has never answered.
const FEW_ATTEMPTS: u32 = 2;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LARGEST_REPLY: u64 = 64 << 20;
const MOST_CONCURRENT: usize = 256;
const QUOTED_CHARACTERS: usize = 300;

/// Where a server is and how to treat it.
#[derive(Clone)]
#[non_exhaustive]
pub struct EndpointOptions {
    /// Its address, with or without the final `/v1`.
    pub url: String,
    /// Its name for the model to use. Needed only if it serves several.
    pub served_model: Option<String>,
    /// Generates through the chat route even if the server has a plain one.
    pub chat: bool,
    /// The most requests under way at a time.
    pub concurrency: NonZeroUsize,
    /// How long one request may take.
    pub timeout: Duration,
    /// Is told of retries, and of a served model other than the one named.
    pub on_warning: fn(&str),
}

impl EndpointOptions {
    /// The defaults for the server at `url`.
    pub fn new(url: &str) -> Self {
        Self {
            url: url.into(),
            served_model: None,
            chat: false,
            concurrency: NonZeroUsize::new(8).expect("eight is not zero"),
            timeout: Duration::from_secs(120),
            on_warning: |_| {},
        }
    }
}

/// A server that speaks OpenAI's protocol.
pub struct Endpoint {
    pub(super) options: EndpointOptions,
    base: Url,
    client: Client,
    agent: Agent,
    key: Option<Key>,
    /// One thread for each request that may be under way.
    workers: rayon::ThreadPool,
    /// A server that asks one request to wait is spared the others too.
    quiet_until: Mutex<Instant>,
    /// Until it has, a failure to connect is more likely a wrong address than a restart.
    has_answered: AtomicBool,
}

struct Key {
    variable: &'static str,
    secret: String,
    header: HeaderValue,
}

/// A request that brought no usable reply.
pub(super) struct Failure {
    /// Completes "the server at URL …".
    pub cause: String,
    /// The server was reached and let us in, but does not do what was asked.
    pub is_rejection: bool,
    /// The server does not let us use this route, though it may let us use others.
    pub is_forbidden: bool,
    /// How many attempts such a failure deserves.
    attempts: u32,
    retry_after: Option<Duration>,
}

impl Failure {
    /// One that trying again would not mend.
    pub fn permanent(cause: String) -> Self {
        Self {
            cause,
            is_rejection: false,
            is_forbidden: false,
            attempts: 1,
            retry_after: None,
        }
    }
}

impl Endpoint {
    /// Makes no request yet. Proxies and the key (`GENERICA_API_KEY`) come from the environment.
    pub fn new(options: &EndpointOptions) -> Result<Self> {
        let base = address::base(&options.url)?;
        if options.concurrency.get() > MOST_CONCURRENT || options.timeout.is_zero() {
            return Err(EngineError::BadRequest(format!(
                "a server takes 1 to {MOST_CONCURRENT} requests at a time, with a time-out above 0"
            )));
        }
        let timeout = options.timeout.min(http::MAX_TIMEOUT);
        let mut network = HubSettings::from_env();
        network.token = None;
        network.timeout = timeout;
        if address::is_this_machine(&base) {
            network.no_proxy = "*".into();
        }
        let client = Client::new(network);
        let key = address::key(&base, |name| std::env::var(name).ok()).map(|(variable, secret)| {
            http::bearer(variable, &secret).map(|header| Key {
                variable,
                secret,
                header,
            })
        });
        let workers = rayon::ThreadPoolBuilder::new().num_threads(options.concurrency.get());
        Ok(Self {
            options: EndpointOptions {
                url: base.to_string().trim_end_matches('/').into(),
                timeout,
                ..options.clone()
            },
            agent: client.agent(&base)?.clone(),
            base,
            client,
            key: key.transpose()?,
            workers: workers
                .build()
                .map_err(|cause| EngineError::Backend(format!("cannot start threads: {cause}")))?,
            quiet_until: Mutex::new(Instant::now()),
            has_answered: AtomicBool::new(false),
        })
    }

    /// `cause` completes "the server at URL …".
    pub(super) fn error(&self, cause: &str) -> EngineError {
        EngineError::Server {
            endpoint: self.options.url.clone() + &http::by_proxy(&self.agent),
            cause: cause.into(),
        }
    }

    /// A server's own words, made fit for a message: some repeat the key that they were sent.
    pub(super) fn quote(&self, text: &str) -> String {
        let text = match &self.key {
            Some(key) => text.replace(&key.secret, "[key]"),
            None => text.to_owned(),
        };
        let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        format!("{line:.QUOTED_CHARACTERS$}")
    }

    /// Runs `request` on each item, a bounded number at a time, and starts none after a failure.
    pub(super) fn each<T: Sync, R: Send>(
        &self,
        items: &[T],
        request: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.workers
            .install(|| items.par_iter().with_max_len(1).map(&request).collect())
    }

    /// Posts `body` to `route`, or gets the route if there is none, and retries what may pass.
    pub(super) fn call(&self, route: &str, body: Option<&Value>) -> Result<Value, Failure> {
        let quiet_until = || {
            self.quiet_until
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let wait = || quiet_until().checked_duration_since(Instant::now());
        let mut failures = 0;
        // Unless the server asked for a pause, each request takes its own. If it waited out the
        // others' too, they would add up.
        let mut own_pause = None;
        loop {
            match own_pause {
                Some(pause) => std::thread::sleep(pause),
                None => std::iter::from_fn(wait).for_each(std::thread::sleep),
            }
            let mut failure = match self.attempt(route, body) {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            failures += 1;
            if failures >= failure.attempts {
                if failures > 1 {
                    failure.cause += &format!(" (after {failures} attempts)");
                }
                return Err(failure);
            }
            let pause = failure.retry_after.unwrap_or(self.client.backoff(failures));
            let seconds = pause.as_secs_f32().ceil();
            if pause > LONGEST_WAIT {
                failure.cause += &format!(", and asks for a wait of {seconds} s; try again then");
                return Err(failure);
            }
            let now = Instant::now();
            let mut until = quiet_until();
            if *until <= now {
                let error = self.error(&failure.cause);
                (self.options.on_warning)(&format!("{error}; trying again in {seconds} s"));
            }
            *until = (now + pause).max(*until);
            own_pause = failure.retry_after.is_none().then_some(pause);
        }
    }

    fn attempt(&self, route: &str, body: Option<&Value>) -> Result<Value, Failure> {
        let mut request = Request::builder().uri(format!("{}{route}", self.options.url));
        if let Some(key) = &self.key {
            request = request.header("authorization", &key.header);
        }
        let response = match body {
            Some(body) => {
                let request = request.header("content-type", "application/json");
                self.send(request.method("POST").body(body.to_string()))
            }
            None => self.send(request.body(())),
        };
        let mut response = response.map_err(|error| self.unreachable(error))?;
        self.has_answered.store(true, Ordering::Relaxed);
        let reader = response.body_mut().with_config();
        let bytes = reader.limit(LARGEST_REPLY).read_to_vec();
        if !response.status().is_success() {
            return Err(self.refusal(route, &response, &bytes.unwrap_or_default()));
        }
        let bytes = bytes.map_err(|error| self.unreachable(error))?;
        serde_json::from_slice(&bytes).map_err(|_| {
            let text = self.quote(&String::from_utf8_lossy(&bytes));
            Failure::permanent(format!(
                "answered {route} with what is not JSON: {text:.80}"
            ))
        })
    }

    fn send(
        &self,
        request: ureq::http::Result<Request<impl AsSendBody>>,
    ) -> Result<Response, ureq::Error> {
        let timeout = self.options.timeout;
        let request = self.agent.configure_request(request?);
        let request = request
            .timeout_global(Some(timeout))
            .timeout_connect(Some(timeout.min(CONNECT_TIMEOUT)));
        self.agent.run(request.build())
    }

    fn unreachable(&self, error: ureq::Error) -> Failure {
        let seconds = self.options.timeout.as_secs_f32();
        let (attempts, cause) = match error {
            ureq::Error::Timeout(stage)
                if stage != ureq::Timeout::Connect || self.options.timeout <= CONNECT_TIMEOUT =>
            {
                (
                    FEW_ATTEMPTS,
                    format!("timed out: no answer within {seconds} s (see --endpoint-timeout)"),
                )
            }
            ureq::Error::BodyExceedsLimit(_) => (1, "sent a reply that is far too long".into()),
            other => match other.into() {
                Breakdown::Tls(cause) => (1, format!("gave no secure connection: {cause}")),
                Breakdown::Network(cause) => {
                    let has_answered = self.has_answered.load(Ordering::Relaxed);
                    let attempts = if has_answered { ATTEMPTS } else { FEW_ATTEMPTS };
                    (
                        attempts,
                        format!("cannot be reached: {}", self.quote(&cause)),
                    )
                }
            },
        };
        Failure {
            attempts,
            ..Failure::permanent(cause)
        }
    }

    fn refusal(&self, route: &str, response: &Response, body: &[u8]) -> Failure {
        let status = response.status().as_u16();
        let cause = match (status, &self.key) {
            (300..=399, _) => {
                let target = http::redirect_target(&self.base, response)
                    .map_or("nowhere".into(), |target| {
                        self.quote(&http::without_secrets(target.as_str()))
                    });
                format!(
                    "redirects to {target}; redirects are not followed, so give the final address"
                )
            }
            // The reply is left out, since it may repeat a part of the key.
            (401 | 403, Some(key)) => {
                format!("refused the key in {} (HTTP {status})", key.variable)
            }
            (401 | 403, None) => format!("wants a key (HTTP {status}); set {KEY_VARIABLE}"),
            _ => {
                let message = self.quote(&message(body));
                let is_transient = http::is_transient(response);
                let colon = if message.is_empty() { "" } else { ": " };
                return Failure {
                    cause: format!("answered {route} with HTTP {status}{colon}{message}"),
                    // Older llama.cpp rejects an option with 500.
                    is_rejection: status == 500 || !is_transient,
                    is_forbidden: false,
                    attempts: if is_transient { ATTEMPTS } else { 1 },
                    retry_after: http::asked_wait(response),
                };
            }
        };
        Failure {
            is_forbidden: status == 403,
            ..Failure::permanent(cause)
        }
    }
}

/// The gist of an error reply, wherever the server puts it.
fn message(body: &[u8]) -> String {
    let Ok(reply) = serde_json::from_slice::<Value>(body) else {
        return String::from_utf8_lossy(body).into();
    };
    let places = ["/error/message", "/error", "/message", "/detail"];
    let text = places
        .into_iter()
        .find_map(|place| reply.pointer(place)?.as_str());
    text.map_or_else(|| reply.to_string(), String::from)
}
