//! HTTP requests: proxies, redirects, retries, and keeping the token to its own host.
//!
//! Redirects are followed here and not by `ureq`, because the Hub puts a file's hash in the
//! headers of the redirect, and because each hop may need another proxy.

use std::sync::OnceLock;
use std::time::{Duration, SystemTime};
use std::{fmt, io};

use ureq::http::{HeaderValue, Method, Request, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};
use url::{Position, Url};

use super::error::{HubError, is_transient_status};
use super::settings::HubSettings;
use crate::interrupt;

pub(crate) type Response = ureq::http::Response<ureq::Body>;

const MAX_REDIRECTS: usize = 10;
const HEAD_ATTEMPTS: u32 = 3;
/// Longer timeouts would overflow the clock.
pub(crate) const MAX_TIMEOUT: Duration = Duration::from_secs(86_400);

#[derive(Debug)]
pub(crate) struct Client {
    settings: HubSettings,
    direct: OnceLock<Connections>,
    http_proxy: OnceLock<Connections>,
    https_proxy: OnceLock<Connections>,
}

/// An agent that stays out of debug output, since it knows the proxy's password.
struct Connections(Agent);

impl fmt::Debug for Connections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Connections")
    }
}

/// The last response to a request, and the host that gave it.
pub(super) struct Answer {
    pub response: Response,
    pub host: String,
    /// Whether this is the answer to a second request, without the token.
    pub token_was_refused: bool,
}

impl Client {
    pub fn new(settings: HubSettings) -> Self {
        Self {
            settings,
            direct: OnceLock::new(),
            http_proxy: OnceLock::new(),
            https_proxy: OnceLock::new(),
        }
    }

    /// The Hub's address, without a final slash.
    pub fn endpoint(&self) -> &str {
        self.settings.endpoint.trim_end_matches('/')
    }

    /// Asks about a file. `is_enough` sees each response, and may stop at a redirect.
    pub(super) fn head(
        &self,
        what: &str,
        url: &Url,
        is_enough: &mut dyn FnMut(&Response) -> bool,
    ) -> Result<Answer, HubError> {
        let mut failures = 0;
        loop {
            match self.follow(what, Method::HEAD, url, 0, is_enough) {
                Err(error) if error.is_transient() && failures + 1 < HEAD_ATTEMPTS => {
                    failures += 1;
                    self.pause(&error, failures)?;
                }
                other => return other,
            }
        }
    }

    /// Asks once for a file from byte `offset` on.
    pub(super) fn get(&self, what: &str, url: &Url, offset: u64) -> Result<Answer, HubError> {
        self.follow(what, Method::GET, url, offset, &mut |_| false)
    }

    /// Waits after `error`, which is the last of so many `failures` in a row.
    pub fn pause(&self, error: &HubError, failures: u32) -> Result<(), HubError> {
        let wait = match error {
            HubError::Busy { wait, .. } => self.backoff(failures).max(*wait),
            _ => self.backoff(failures),
        };
        Ok(interrupt::sleep(wait)?)
    }

    /// How long to wait after so many failures in a row.
    pub fn backoff(&self, failures: u32) -> Duration {
        self.settings.retry_delay * (1 << failures.saturating_sub(1))
    }

    fn follow(
        &self,
        what: &str,
        method: Method,
        url: &Url,
        offset: u64,
        is_enough: &mut dyn FnMut(&Response) -> bool,
    ) -> Result<Answer, HubError> {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let answer = self.send(what, &method, &url, offset)?;
            if is_transient(&answer.response) {
                return Err(answer.status_error(what));
            }
            if is_enough(&answer.response) || !answer.response.status().is_redirection() {
                return Ok(answer);
            }
            let next = redirect_target(&url, &answer.response)
                .ok_or_else(|| answer.bad(what, "redirected to no usable address"))?;
            if is_secure(&url) && !is_secure(&next) {
                return Err(answer.bad(what, "redirected from https to unencrypted http"));
            }
            url = next;
        }
        Err(HubError::BadResponse {
            what: what.to_owned(),
            host: host(&url),
            cause: format!("redirected more than {MAX_REDIRECTS} times"),
        })
    }

    /// A request with the token, if it is for this host. Public files need none, so a token that
    /// is refused does not have the last word.
    fn send(
        &self,
        what: &str,
        method: &Method,
        url: &Url,
        offset: u64,
    ) -> Result<Answer, HubError> {
        let Some(authorization) = self.authorization(url)? else {
            return self.send_with(None, what, method, url, offset);
        };
        let answer = self.send_with(Some(authorization), what, method, url, offset)?;
        if answer.response.status() != StatusCode::UNAUTHORIZED {
            return Ok(answer);
        }
        Ok(Answer {
            token_was_refused: true,
            ..self.send_with(None, what, method, url, offset)?
        })
    }

    fn send_with(
        &self,
        authorization: Option<HeaderValue>,
        what: &str,
        method: &Method,
        url: &Url,
        offset: u64,
    ) -> Result<Answer, HubError> {
        // Sizes, ranges and hashes are those of the stored bytes, so nothing may be compressed.
        let mut request = Request::builder()
            .method(method)
            .uri(url.as_str())
            .header("accept-encoding", "identity");
        if offset > 0 {
            request = request.header("range", format!("bytes={offset}-"));
        }
        if let Some(authorization) = authorization {
            request = request.header("authorization", authorization);
        }
        let agent = self.agent(url)?;
        let host = host(url) + &by_proxy(agent);
        let request = request.body(()).map_err(ureq::Error::from);
        match request.and_then(|request| agent.run(request)) {
            Ok(response) => Ok(Answer {
                response,
                host,
                token_was_refused: false,
            }),
            Err(error) => Err(transport_error(what, &host, error)),
        }
    }

    fn authorization(&self, url: &Url) -> Result<Option<HeaderValue>, HubError> {
        let is_hub = parse_url(self.endpoint()).is_some_and(|hub| hub.origin() == url.origin());
        let token = self.settings.token.as_ref().filter(|_| is_hub);
        token.map(|token| bearer("HF_TOKEN", token)).transpose()
    }

    /// The connections to `url`, through its proxy if it has one. They follow no redirect.
    pub fn agent(&self, url: &Url) -> Result<&Agent, HubError> {
        let settings = &self.settings;
        let (slot, address, variable) = if bypasses_proxy(&settings.no_proxy, url) {
            (&self.direct, &None, "")
        } else if is_secure(url) {
            (&self.https_proxy, &settings.https_proxy, "HTTPS_PROXY")
        } else {
            (&self.http_proxy, &settings.http_proxy, "HTTP_PROXY")
        };
        let proxy = address.as_deref().map(Proxy::new).transpose();
        let proxy = proxy.map_err(|_| HubError::InvalidSetting {
            setting: format!("{variable} or ALL_PROXY"),
            cause: "expected an address such as http://proxy.example:8080".to_owned(),
        })?;
        let connections = slot.get_or_init(|| {
            let timeout = Some(settings.timeout.min(MAX_TIMEOUT));
            let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
            let config = Agent::config_builder()
                .proxy(proxy)
                .tls_config(tls.build())
                .user_agent(concat!("generica/", env!("CARGO_PKG_VERSION")))
                .max_redirects(0)
                .http_status_as_error(false)
                .timeout_resolve(timeout)
                .timeout_connect(timeout)
                .timeout_per_read(timeout)
                .timeout_per_write(timeout);
            Connections(config.build().into())
        });
        Ok(&connections.0)
    }
}

impl Answer {
    pub fn status(&self) -> u16 {
        self.response.status().as_u16()
    }

    pub fn status_error(&self, what: &str) -> HubError {
        let what = what.to_owned();
        let host = self.host.clone();
        let status = self.status();
        match asked_wait(&self.response).filter(|_| is_transient(&self.response)) {
            Some(wait) => HubError::Busy {
                what,
                host,
                status,
                wait,
            },
            None => HubError::Status { what, host, status },
        }
    }

    pub fn bad(&self, what: &str, cause: &str) -> HubError {
        HubError::BadResponse {
            what: what.to_owned(),
            host: self.host.clone(),
            cause: cause.to_owned(),
        }
    }
}

/// Whether the same request may succeed a moment later.
pub(crate) fn is_transient(response: &Response) -> bool {
    is_transient_status(response.status().as_u16())
}

/// The wait that the server asks for, in `Retry-After` or else in `RateLimit`.
pub(crate) fn asked_wait(response: &Response) -> Option<Duration> {
    retry_after(response).or_else(|| rate_limit_wait(header(response, "ratelimit")?))
}

/// It is in seconds, or a date.
fn retry_after(response: &Response) -> Option<Duration> {
    let asked = header(response, "retry-after")?.trim();
    if let Ok(seconds @ 0.0..) = asked.parse() {
        return Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
    }
    let date = |text| httpdate::parse_http_date(text).ok();
    // The date is by the server's clock, which need not agree with ours.
    let now = header(response, "date").and_then(date);
    let wait = date(asked)?.duration_since(now.unwrap_or_else(SystemTime::now));
    Some(wait.unwrap_or_default())
}

/// The seconds until the spent quotas are renewed, from a header such as `"api";r=0;t=55`.
fn rate_limit_wait(header: &str) -> Option<Duration> {
    let renewal = |quota: &str| {
        let parameter = |name| {
            quota
                .split(';')
                .find_map(|part| part.trim().strip_prefix(name))
        };
        let is_spent = parameter("r=").is_none_or(|remaining| remaining == "0");
        parameter("t=").filter(|_| is_spent)?.parse().ok()
    };
    header
        .split(',')
        .filter_map(renewal)
        .max()
        .map(Duration::from_secs)
}

/// The `Authorization` header for the `token` in the environment's `variable`.
pub(crate) fn bearer(variable: &str, token: &str) -> Result<HeaderValue, HubError> {
    let mut value =
        HeaderValue::try_from(format!("Bearer {token}")).map_err(|_| HubError::InvalidSetting {
            setting: variable.to_owned(),
            cause: "it holds a line break or another control character".to_owned(),
        })?;
    value.set_sensitive(true);
    Ok(value)
}

/// What to add to a host's name to say how `agent` reaches it; nothing if it has no proxy.
pub(crate) fn by_proxy(agent: &Agent) -> String {
    let proxy = agent.config().proxy();
    proxy.map_or_else(String::new, |proxy| {
        format!(" (by proxy {}:{})", proxy.host(), proxy.port())
    })
}

/// Why a request brought no response.
pub(crate) enum Breakdown {
    /// Encryption could not be set up, which trying again will not mend.
    Tls(String),
    Network(String),
}

impl From<ureq::Error> for Breakdown {
    fn from(error: ureq::Error) -> Self {
        match error {
            // rustls reports a refused certificate as invalid data on the stream.
            ureq::Error::Io(cause) if cause.kind() == io::ErrorKind::InvalidData => {
                Self::Tls(cause.to_string())
            }
            ureq::Error::Io(cause) => Self::Network(cause.to_string()),
            ureq::Error::Rustls(cause) => Self::Tls(cause.to_string()),
            other => Self::Network(other.to_string()),
        }
    }
}

pub(super) fn transport_error(what: &str, host: &str, error: ureq::Error) -> HubError {
    let what = what.to_owned();
    let host = host.to_owned();
    let breakdown = match error {
        ureq::Error::Timeout(_) => {
            Breakdown::Network("timed out (see HF_HUB_DOWNLOAD_TIMEOUT)".to_owned())
        }
        other => other.into(),
    };
    match breakdown {
        Breakdown::Tls(cause) => HubError::Tls { what, host, cause },
        Breakdown::Network(cause) => HubError::Network { what, host, cause },
    }
}

pub(crate) fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

pub(crate) fn parse_url(url: &str) -> Option<Url> {
    Url::parse(url).ok().filter(is_http)
}

/// An address without the password or signed query that it may have.
pub(crate) fn without_secrets(url: &str) -> String {
    match parse_url(url) {
        Some(url) => url.origin().ascii_serialization() + url.path(),
        None => url.to_owned(),
    }
}

/// The host, and the port unless it is the usual one.
pub(super) fn host(url: &Url) -> String {
    url[Position::BeforeHost..Position::AfterPort].to_owned()
}

fn is_secure(url: &Url) -> bool {
    url.scheme() == "https"
}

fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// Where a redirect leads, from the address that was asked for.
pub(crate) fn redirect_target(asked: &Url, response: &Response) -> Option<Url> {
    asked
        .join(header(response, "location")?)
        .ok()
        .filter(is_http)
}

/// As in curl and Python, a domain covers its subdomains; `ureq`'s own rule wants a leading dot.
fn bypasses_proxy(no_proxy: &str, url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let port = url.port_or_known_default().unwrap_or_default();
    no_proxy.split([',', ' ']).any(|entry| {
        let entry = entry.to_ascii_lowercase();
        let domain = entry.strip_suffix(&format!(":{port}")).unwrap_or(&entry);
        let domain = domain.trim_start_matches(['*', '.']);
        entry == "*"
            || domain == host.trim_matches(['[', ']'])
            || domain == host
            || (!domain.is_empty() && host.ends_with(&format!(".{domain}")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_covers_hosts_and_subdomains() {
        let url = parse_url("https://cdn.Hub.test/x").unwrap();
        for (no_proxy, expected) in [
            ("", false),
            ("*", true),
            ("localhost, hub.test", true),
            (".hub.test", true),
            ("*.hub.test", true),
            ("cdn.hub.test:443", true),
            ("cdn.hub.test:80", false),
            ("ub.test", false),
        ] {
            assert_eq!(bypasses_proxy(no_proxy, &url), expected, "{no_proxy}");
        }
    }
}
