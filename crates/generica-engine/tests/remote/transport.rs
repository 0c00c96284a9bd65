//! Concurrency, time-outs, retries and redirects.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use super::*;

fn attempts(setup: &Setup) -> usize {
    let requests = setup.server.requests();
    requests.iter().filter(|request| sends_ids(request)).count()
}

/// A server that answers its first `count` requests for scores with `failure`.
fn failing(count: usize, failure: impl Fn(Reply) -> Reply + Send + Sync + 'static) -> Setup {
    let seen = AtomicUsize::new(0);
    Setup::new(Engine::Vllm, move |request, reply| {
        if sends_ids(request) && seen.fetch_add(1, Ordering::SeqCst) < count {
            failure(reply)
        } else {
            reply
        }
    })
}

#[test]
fn as_many_requests_as_allowed_are_under_way_and_no_more() {
    // Requests under way, and the most that there have been.
    static LOAD: (Mutex<(usize, usize)>, Condvar) = (Mutex::new((0, 0)), Condvar::new());
    let mut setup = failing(usize::MAX, |reply| {
        let mut load = LOAD.0.lock().unwrap();
        *load = (load.0 + 1, load.1.max(load.0 + 1));
        LOAD.1.notify_all();
        let full = LOAD
            .1
            .wait_timeout_while(load, Duration::from_secs(60), |load| load.1 < 3);
        drop(full);
        std::thread::sleep(Duration::from_millis(30));
        LOAD.0.lock().unwrap().0 -= 1;
        reply
    });
    setup.options.concurrency = 3.try_into().unwrap();
    assert_eq!(setup.score(&variants(200)).unwrap().len(), 200);
    assert_eq!(*LOAD.0.lock().unwrap(), (0, 3));
}

#[test]
fn retry_after_is_respected_in_seconds_and_as_a_date_by_the_servers_clock() {
    for asked in ["2", "Sun, 06 Nov 1994 08:49:39 GMT"] {
        let setup = failing(1, move |_| {
            let reply = Reply::status(429).with("retry-after", asked);
            reply.with("date", "Sun, 06 Nov 1994 08:49:37 GMT")
        });
        let model = setup.connect().unwrap();
        let start = Instant::now();
        model.session(Precision::Exact).score(&variants(1)).unwrap();
        assert!(start.elapsed() >= Duration::from_secs(2), "{asked}");
        assert_eq!(attempts(&setup), 2);
    }
}

#[test]
fn only_what_may_pass_is_retried_and_not_for_ever() {
    let busy = |status, wait| {
        failing(usize::MAX, move |_| {
            Reply::json(status, &json!({"message": "not\nnow"})).with("retry-after", wait)
        })
    };
    for (setup, cause, expected) in [
        (busy(503, "0"), "HTTP 503: not now (after 6 attempts)", 6),
        (busy(429, "86400"), "asks for a wait of 86400 s", 1),
        (busy(429, "1e300"), "asks for a wait of", 1),
        (busy(400, "0"), "HTTP 400: not now", 1),
        (
            failing(1, |reply| Reply {
                body: "<html>".into(),
                ..reply
            }),
            "not JSON: <html>",
            1,
        ),
    ] {
        assert_refused(setup.score(&variants(1)), cause);
        assert_eq!(attempts(&setup), expected, "{cause}");
    }
}

#[test]
fn a_broken_reply_is_asked_for_again() {
    let setup = failing(1, |reply| reply.cut_after(40));
    assert_eq!(
        setup.score(&variants(2)).unwrap(),
        setup.score(&variants(2)).unwrap()
    );
    assert_eq!(attempts(&setup), 3);
}

#[test]
fn a_failure_stops_the_other_requests() {
    let mut setup = failing(usize::MAX, |_| Reply::status(400));
    setup.options.concurrency = 2.try_into().unwrap();
    assert_refused(setup.score(&variants(400)), "HTTP 400");
    assert!(attempts(&setup) <= 2);
}

#[test]
fn a_silent_server_times_out() {
    let mut setup = Setup::new(Engine::Vllm, |_, reply| Reply {
        cut: Some((1, Duration::from_secs(600))),
        ..reply
    });
    setup.options.timeout = Duration::from_millis(200);
    assert_refused(setup.connect(), "no answer within 0.2 s");
}

#[test]
fn a_redirect_is_reported_and_not_followed() {
    let elsewhere = Server::start(|_| Reply::status(200));
    let target = format!("{}/v1/models", elsewhere.url);
    let location = format!("{target}?signature=abc");
    let setup = Setup::new(Engine::Vllm, move |_, _| {
        Reply::status(307).with("location", &location)
    });
    assert_refused(setup.connect(), &format!("redirects to {target};"));
    assert!(elsewhere.requests().is_empty());
}
