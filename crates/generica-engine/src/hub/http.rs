//! HTTP requests: proxies, redirects, retries, and keeping the token to its own host.
//!
//! Redirects are followed here and not by `ureq`, because the Hub puts a file's hash in the
//! headers of the redirect, and because each hop may need another proxy.

use std::sync::OnceLock;
use std::time::{Duration, SystemTime};
use std::{io, thread};

use ureq::http::{HeaderValue, Method, Request, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use super::{HubError, HubSettings};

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

impl std::fmt::Debug for Connections {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Connections")
    }
}

/// The last response to a request, and the host that gave it.
pub(crate) struct Answer {
    pub response: Response,
    pub host: String,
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
    pub fn head(
        &self,
        what: &str,
        url: &Uri,
        is_enough: &mut dyn FnMut(&Response) -> bool,
    ) -> Result<Answer, HubError> {
        let mut failures = 0;
        loop {
            match self.follow(what, Method::HEAD, url, 0, is_enough) {
                Err(error) if error.is_transient() && failures + 1 < HEAD_ATTEMPTS => {
                    failures += 1;
                    self.pause(failures);
                }
                other => return other,
            }
        }
    }

    /// Asks once for a file from byte `offset` on.
    pub fn get(&self, what: &str, url: &Uri, offset: u64) -> Result<Answer, HubError> {
        self.follow(what, Method::GET, url, offset, &mut |_| false)
    }

    pub fn pause(&self, failures: u32) {
        thread::sleep(self.backoff(failures));
    }

    /// How long to wait after so many failures in a row.
    pub fn backoff(&self, failures: u32) -> Duration {
        self.settings.retry_delay * (1 << failures.saturating_sub(1))
    }

    fn follow(
        &self,
        what: &str,
        method: Method,
        url: &Uri,
        offset: u64,
        is_enough: &mut dyn FnMut(&Response) -> bool,
    ) -> Result<Answer, HubError> {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let answer = self.send(what, method.clone(), &url, offset)?;
            if answer.is_transient() {
                return Err(answer.status_error(what));
            }
            if is_enough(&answer.response) || !answer.response.status().is_redirection() {
                return Ok(answer);
            }
            let next = header(&answer.response, "location")
                .and_then(|location| resolve(&url, location))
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

    fn send(&self, what: &str, method: Method, url: &Uri, offset: u64) -> Result<Answer, HubError> {
        // Sizes, ranges and hashes are those of the stored bytes, so nothing may be compressed.
        let mut request = Request::builder()
            .method(method)
            .uri(url)
            .header("accept-encoding", "identity");
        if offset > 0 {
            request = request.header("range", format!("bytes={offset}-"));
        }
        if let Some(authorization) = self.authorization(url)? {
            request = request.header("authorization", authorization);
        }
        let agent = self.agent(url)?;
        let host = host(url) + &by_proxy(agent);
        let response = request.body(()).map_err(ureq::Error::from);
        match response.and_then(|request| agent.run(request)) {
            Ok(response) => Ok(Answer { response, host }),
            Err(error) => Err(transport_error(what, &host, error)),
        }
    }

    fn authorization(&self, url: &Uri) -> Result<Option<HeaderValue>, HubError> {
        let is_hub = parse_url(self.endpoint()).is_some_and(|hub| origin(&hub) == origin(url));
        let Some(token) = self.settings.token.as_ref().filter(|_| is_hub) else {
            return Ok(None);
        };
        bearer("HF_TOKEN", token).map(Some)
    }

    /// The connections to `url`, through its proxy if it has one. They follow no redirect.
    pub fn agent(&self, url: &Uri) -> Result<&Agent, HubError> {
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

    /// Whether the same request may succeed a moment later.
    pub fn is_transient(&self) -> bool {
        self.status_error("").is_transient()
    }

    /// The wait that the server asks for, in seconds or until a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let asked = header(&self.response, "retry-after")?.trim();
        if let Ok(seconds @ 0.0..) = asked.parse() {
            return Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
        }
        let date = |text| httpdate::parse_http_date(text).ok();
        // The date is by the server's clock, which need not agree with ours.
        let now = header(&self.response, "date").and_then(date);
        let wait = date(asked)?.duration_since(now.unwrap_or_else(SystemTime::now));
        Some(wait.unwrap_or_default())
    }

    pub fn status_error(&self, what: &str) -> HubError {
        HubError::Status {
            what: what.to_owned(),
            host: self.host.clone(),
            status: self.status(),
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

/// Whether `error` is a failure to set up encryption, and its cause.
pub(crate) fn diagnose(error: ureq::Error) -> (bool, String) {
    match error {
        // rustls reports a refused certificate as invalid data on the stream.
        ureq::Error::Io(cause) => (
            cause.kind() == io::ErrorKind::InvalidData,
            cause.to_string(),
        ),
        ureq::Error::Rustls(cause) => (true, cause.to_string()),
        other => (false, other.to_string()),
    }
}

pub(super) fn transport_error(what: &str, host: &str, error: ureq::Error) -> HubError {
    let (what, host) = (what.to_owned(), host.to_owned());
    let (is_tls, cause) = match error {
        ureq::Error::Timeout(_) => (false, "timed out (see HF_HUB_DOWNLOAD_TIMEOUT)".to_owned()),
        other => diagnose(other),
    };
    if is_tls {
        HubError::Tls { what, host, cause }
    } else {
        HubError::Network { what, host, cause }
    }
}

pub(crate) fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

pub(crate) fn parse_url(url: &str) -> Option<Uri> {
    let url: Uri = url.parse().ok()?;
    let has_host = url.host().is_some_and(|host| !host.is_empty());
    (has_host && matches!(url.scheme_str(), Some("http" | "https"))).then_some(url)
}

/// An address without the password or signed query that it may have.
pub(crate) fn without_secrets(url: &str) -> String {
    match parse_url(url) {
        Some(url) => format!("{}://{}{}", origin(&url).0, host(&url), url.path()),
        None => url.to_owned(),
    }
}

pub(super) fn host(url: &Uri) -> String {
    let host = url.host().unwrap_or_default();
    match url.port_u16() {
        Some(port) => format!("{host}:{port}"),
        None => host.to_owned(),
    }
}

fn is_secure(url: &Uri) -> bool {
    url.scheme_str() == Some("https")
}

fn origin(url: &Uri) -> (&str, String, u16) {
    (
        url.scheme_str().unwrap_or_default(),
        url.host().unwrap_or_default().to_ascii_lowercase(),
        url.port_u16()
            .unwrap_or(if is_secure(url) { 443 } else { 80 }),
    )
}

/// Resolves a `Location` against the address that was asked for (RFC 3986, section 5.2).
pub(crate) fn resolve(base: &Uri, location: &str) -> Option<Uri> {
    let (scheme, authority) = (base.scheme_str()?, base.authority()?);
    let location = location.split('#').next()?;
    let (path, query) = location.split_at(location.find('?').unwrap_or(location.len()));
    if path.split('/').next()?.contains(':') {
        return parse_url(location);
    }
    if path.starts_with("//") {
        return parse_url(&format!("{scheme}:{location}"));
    }
    let merged = match path.chars().next() {
        None => base.path().to_owned(),
        Some('/') => path.to_owned(),
        Some(_) => format!("{}/{path}", base.path().rsplit_once('/')?.0),
    };
    let mut segments = Vec::new();
    for segment in merged.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    let path = segments.join("/");
    parse_url(&format!("{scheme}://{authority}/{path}{query}"))
}

/// As in curl and Python, a domain covers its subdomains; `ureq`'s own rule wants a leading dot.
fn bypasses_proxy(no_proxy: &str, url: &Uri) -> bool {
    let (_, host, port) = origin(url);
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
    fn locations_resolve_against_the_request() {
        let base = parse_url("https://hub.test:8/a/b/c?old").unwrap();
        for (location, expected) in [
            (
                "/cache/x?etag=a:b",
                Some("https://hub.test:8/cache/x?etag=a:b"),
            ),
            ("x", Some("https://hub.test:8/a/b/x")),
            ("../../../x#part", Some("https://hub.test:8/x")),
            ("?new", Some("https://hub.test:8/a/b/c?new")),
            ("//cdn.test/x", Some("https://cdn.test/x")),
            ("http://cdn.test/x", Some("http://cdn.test/x")),
            ("ftp://cdn.test/x", None),
        ] {
            let resolved = resolve(&base, location).map(|url| url.to_string());
            assert_eq!(resolved.as_deref(), expected, "{location}");
        }
    }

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
