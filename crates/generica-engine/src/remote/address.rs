//! A server's address as people type it, and the key that goes with it.

use std::net::IpAddr;

use url::{Host, Url};

use crate::hub::http;
use crate::{EngineError, Result};

pub(super) const KEY_VARIABLE: &str = "GENERICA_API_KEY";
const OPENAI_KEY_VARIABLE: &str = "OPENAI_API_KEY";

/// The address that `/models` and `/completions` are added to. Errors never quote what was typed,
/// which may hold a password.
pub(super) fn base(typed: &str) -> Result<Url> {
    let typed = typed.trim();
    if typed.contains(['@', '?', '#']) {
        return Err(EngineError::BadRequest(format!(
            "a server's address is shown in results, so it may hold no user, password or query; put a key in {KEY_VARIABLE}"
        )));
    }
    let without_route = ["/chat/completions", "/completions", "/models"]
        .into_iter()
        .find_map(|route| typed.trim_end_matches('/').strip_suffix(route));
    let base = without_route.unwrap_or(typed).trim_end_matches('/');
    let is_version = |segment: &str| {
        let number = segment.strip_prefix('v');
        number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
    };
    let mut url = http::parse_url(base).ok_or_else(|| {
        EngineError::BadRequest("a server's address looks like http://localhost:8000/v1".into())
    })?;
    if without_route.is_none() && !url.path().split('/').any(is_version) {
        url.set_path(&format!("{}/v1", url.path().trim_end_matches('/')));
    }
    Ok(url)
}

pub(super) fn is_this_machine(url: &Url) -> bool {
    let is_local =
        |address: IpAddr| address.to_canonical().is_loopback() || address.is_unspecified();
    match url.host() {
        Some(Host::Ipv4(address)) => is_local(address.into()),
        Some(Host::Ipv6(address)) => is_local(address.into()),
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        None => false,
    }
}

/// The name of the variable that holds the key for `url`, and the key. Many people have OpenAI's
/// variable set all the time, so it goes to no other host: a port of this machine may be a tunnel.
pub(super) fn key(
    url: &Url,
    variable: impl Fn(&str) -> Option<String>,
) -> Option<(&'static str, String)> {
    let is_openai = url.scheme() == "https" && url.host_str() == Some("api.openai.com");
    let fallback = is_openai.then_some(OPENAI_KEY_VARIABLE);
    [KEY_VARIABLE].into_iter().chain(fallback).find_map(|name| {
        let key = variable(name)?.trim().to_owned();
        (!key.is_empty()).then_some((name, key))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_completed_or_refused() {
        for (typed, expected) in [
            ("http://a.test:8000", Some("http://a.test:8000/v1")),
            (" http://a.test/v1/ ", Some("http://a.test/v1")),
            ("http://a.test/v1/completions", Some("http://a.test/v1")),
            ("http://a.test/x/chat/completions", Some("http://a.test/x")),
            ("https://a.test/llm", Some("https://a.test/llm/v1")),
            ("http://a.test/v1beta/x", Some("http://a.test/v1beta/x")),
            ("http://v100.test", Some("http://v100.test/v1")),
            ("http://[::1]", Some("http://[::1]/v1")),
            ("a.test:8000", None),
            ("http://a.test:80000", None),
            ("ftp://a.test", None),
            ("http://me:hunter2@a.test", None),
            ("http://a.test/v1?key=hunter2", None),
        ] {
            let found = base(typed).map(|url| url.to_string());
            assert!(!format!("{found:?}").contains("hunter2"));
            assert_eq!(found.ok().as_deref(), expected, "{typed}");
        }
    }

    #[test]
    fn openais_key_goes_only_to_openai() {
        for (typed, is_sent) in [
            ("https://api.openai.com", true),
            ("http://LocalHost:8000", false),
            ("http://127.0.0.2", false),
            ("http://0.0.0.0:8000", false),
            ("http://[::1]:8000", false),
            ("http://api.openai.com", false),
            ("https://api.openai.com.a.test", false),
            ("http://localhost.a.test", false),
        ] {
            let url = base(typed).unwrap();
            let only_openais = |name: &str| (name == OPENAI_KEY_VARIABLE).then(|| "k".into());
            assert_eq!(key(&url, only_openais).is_some(), is_sent, "{typed}");
            assert_eq!(key(&url, |_| Some("k".into())).unwrap().0, KEY_VARIABLE);
        }
    }
}
