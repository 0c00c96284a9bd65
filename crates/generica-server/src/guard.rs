//! Keeps out other sites' pages, and whoever lacks the token.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use crate::failure::{Code, Failure};
use crate::{admission, page};

const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub async fn guard(
    State(token): State<Option<Arc<str>>>,
    request: Request,
    next: Next,
) -> Response {
    let is_public = page::is_public(request.uri().path());
    let mut response = match check(request.headers(), token.as_deref(), is_public) {
        Ok(()) => next.run(request).await,
        Err(refusal) => admission::refuse(request.into_body(), refusal)
            .await
            .into_response(),
    };
    (response.headers_mut())
        .extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn check(headers: &HeaderMap, token: Option<&str>, is_public: bool) -> Result<(), Failure> {
    let text = |name| {
        headers
            .get(name)
            .map(|value| value.to_str().unwrap_or_default())
    };
    let host = text(header::HOST).unwrap_or_default();
    // A site can point its own name at this machine, but it cannot learn the token.
    if token.is_none() && !is_loopback(host) {
        return Err(Code::Forbidden.with(format!(
            "without a token this server answers only as localhost, not as {host:?}"
        )));
    }
    let is_own = |origin: &str| {
        origin
            .split_once("://")
            .is_some_and(|(_, site)| site.eq_ignore_ascii_case(host))
    };
    if let Some(origin) = text(header::ORIGIN).filter(|origin| !is_own(origin)) {
        return Err(Code::Forbidden.with(format!("pages from {origin:?} may not use this server")));
    }
    let Some(token) = token.filter(|_| !is_public) else {
        return Ok(());
    };
    match text(header::AUTHORIZATION).and_then(|value| value.split_once(' ')) {
        Some((scheme, given))
            if scheme.eq_ignore_ascii_case("bearer")
                && given.trim().as_bytes().ct_eq(token.as_bytes()).into() =>
        {
            Ok(())
        }
        _ => {
            Err(Code::Unauthorized
                .with("this server needs its token, as Authorization: Bearer TOKEN"))
        }
    }
}

/// Any port will do, since a tunnel may change it.
fn is_loopback(host: &str) -> bool {
    let authority = host
        .parse::<Authority>()
        .ok()
        .filter(|_| !host.contains('@'));
    authority.is_some_and(|authority| {
        let address = authority.host().trim_matches(['[', ']']).parse::<IpAddr>();
        authority.host().eq_ignore_ascii_case("localhost")
            || address.is_ok_and(|address| address.is_loopback())
    })
}
