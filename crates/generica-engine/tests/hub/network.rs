//! Redirects, proxies, tokens, and transfers that break.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};

use super::*;

#[test]
fn relative_redirects_are_followed() {
    let setup = Setup::new(|request| {
        if request.path.starts_with("/cache/") {
            mock::model(request)
        } else {
            Reply::status(307).with("location", format!("/cache/{}", request.file()))
        }
    });
    assert_has_weights(&setup.locate().unwrap());
}

#[test]
fn the_token_stays_with_the_hub_and_the_hash_comes_from_its_redirect() {
    let storage = Server::start(|request| mock::model(request).with("etag", "f".repeat(64)));
    let location = format!("{}/model.safetensors", storage.url);
    let setup = Setup::new(move |request| match request.file() {
        "model.safetensors" => Reply::status(302)
            .with("location", &location)
            .with(
                "x-linked-etag",
                mock::etag(request.file(), &mock::weights()),
            )
            .with("x-linked-size", 10_000),
        _ => mock::model(request),
    });
    fs::write(setup.home.path().join("token"), "hf_secret\n").unwrap();
    let hub = setup.hub();
    assert_has_weights(&events_of(&hub).0);

    for request in setup.server.requests() {
        assert_eq!(request.headers["authorization"], "Bearer hf_secret");
    }
    assert_eq!(storage.weight_ranges(), [""]);
    assert!(
        storage
            .requests()
            .iter()
            .all(|request| !request.headers.contains_key("authorization"))
    );
    assert!(!format!("{hub:?}").contains("hf_secret"));
}

#[test]
fn proxies_are_used_unless_no_proxy_names_the_host() {
    let proxy = Server::start(|request| match request.method.as_str() {
        "CONNECT" => Reply::status(200),
        _ => mock::model(request),
    });
    for variable in ["HTTP_PROXY", "all_proxy"] {
        let setup = Setup::new(|_| Reply::status(500));
        assert_has_weights(&events_of(&setup.hub_with(&[(variable, &proxy.url)])).0);
        assert_eq!(setup.server.requests().len(), 0);
    }
    let requests = proxy.requests().len();
    let setup = Setup::new(mock::model);
    let hub = setup.hub_with(&[
        ("HTTP_PROXY", &proxy.url),
        ("NO_PROXY", "localhost, 127.0.0.1"),
    ]);
    assert_has_weights(&events_of(&hub).0);
    assert_eq!(proxy.requests().len(), requests);
}

#[test]
fn a_refusing_https_proxy_is_named_without_its_password() {
    let setup = Setup::new(mock::model);
    let proxy = Server::start(|_| Reply::status(407));
    let hub = setup.hub_with(&[
        ("HF_ENDPOINT", &format!("https://{}", setup.server.host())),
        ("HTTPS_PROXY", &format!("http://me:sesame@{}", proxy.host())),
    ]);
    let error = hub.config(MODEL).unwrap_err();
    assert!(!format!("{error} {error:?} {hub:?}").contains("sesame"));
    assert_error(
        Err::<(), _>(error),
        &[setup.server.host(), proxy.host(), "407"],
    );
    assert_eq!(proxy.requests()[0].path, setup.server.host());
}

#[test]
fn a_refused_token_is_left_out_or_else_named() {
    let with_expired_token = |anonymous: fn(&Request) -> Reply| {
        let setup = Setup::new(move |request| {
            if request.headers.contains_key("authorization") {
                Reply::status(401)
            } else {
                anonymous(request)
            }
        });
        let hub = setup.hub_with(&[("HF_TOKEN", "hf_expired")]);
        let files = hub.locate(MODEL, &mut drop);
        files.map(|files| read(&files.weights[0]))
    };
    assert_eq!(with_expired_token(mock::model).unwrap(), mock::weights());
    assert_error(
        with_expired_token(|_| Reply::status(401)),
        &["refused the token in HF_TOKEN", MODEL],
    );
}

#[test]
fn a_wait_that_the_hub_asks_for_is_kept_unless_it_is_too_long() {
    for (header, value) in [
        ("retry-after", "SECONDS"),
        (
            "ratelimit",
            r#""pages";r=7;t=99999, "resolvers";r=0;t=SECONDS"#,
        ),
    ] {
        let busy_once = |method: &'static str, seconds: &str| {
            let value = value.replace("SECONDS", seconds);
            let seen = AtomicUsize::new(0);
            Setup::new(move |request| {
                if request.method == method && seen.fetch_add(1, Ordering::SeqCst) == 0 {
                    Reply::status(429).with(header, &value)
                } else {
                    mock::model(request)
                }
            })
        };
        let setup = busy_once("HEAD", "0");
        assert_has_weights(&setup.locate().unwrap());

        let setup = busy_once("GET", "1");
        let (files, events) = events_of(&setup.hub());
        assert_has_weights(&files);
        assert!(format!("{events:?}").contains("asks for a wait of 1 s"));

        // A sleep asks ten times a second whether to stop, so a pause of a millisecond asks once.
        let setup = busy_once("HEAD", "300");
        let asked = AtomicUsize::new(0);
        let on_second_asking = move || asked.fetch_add(1, Ordering::SeqCst) > 0;
        let stopped = generica_engine::interruptible(on_second_asking, || setup.locate());
        assert_error(stopped, &["interrupted"]);
        assert_eq!(setup.server.requests().len(), 1);

        assert_error(
            busy_once("HEAD", "3600").locate(),
            &["429", "asks for a wait of 3600 s"],
        );
    }
}

#[test]
fn a_broken_transfer_continues_where_it_stopped() {
    let setup = Setup::new(|request| mock::model(request).cut_after(1500));
    assert_has_weights(&setup.locate().unwrap());
    let ranges = setup.server.weight_ranges();
    assert_eq!(ranges.len(), 7);
    assert_eq!(ranges[..3], ["", "bytes=1500-", "bytes=3000-"]);
}

#[test]
fn a_stalled_transfer_times_out_and_continues() {
    let setup = Setup::new(|request| {
        let stalls = request.gets_weights() && !request.headers.contains_key("range");
        let cut = stalls.then_some((10, Duration::from_secs(600)));
        Reply {
            cut,
            ..mock::model(request)
        }
    });
    let (files, events) = events_of(&setup.hub_with(&[("HF_HUB_DOWNLOAD_TIMEOUT", "0.5")]));
    assert_has_weights(&files);
    assert!(format!("{events:?}").contains("timed out"));
}

#[test]
fn a_later_run_resumes_what_a_failed_one_left() {
    let gets = AtomicUsize::new(0);
    let setup = Setup::new(move |request| {
        match request
            .gets_weights()
            .then(|| gets.fetch_add(1, Ordering::SeqCst))
        {
            Some(0) => mock::model(request).cut_after(4000),
            Some(1..=4) => Reply::status(503),
            _ => mock::model(request),
        }
    });
    assert_error(
        setup.locate(),
        &["model.safetensors", setup.server.host(), "503"],
    );
    assert!(!setup.weights_blob().exists());
    assert_eq!(setup.hub().missing_bytes(MODEL).unwrap(), 6000);
    let (files, events) = events_of(&setup.hub());
    assert_has_weights(&files);
    let started = DownloadEvent::Started {
        name: MODEL.into(),
        total_bytes: 10_000,
        resumed_bytes: 4000,
    };
    assert_eq!(events[0], started);
    assert_eq!(setup.server.weight_ranges().last().unwrap(), "bytes=4000-");
}

#[test]
fn a_damaged_partial_file_or_a_server_without_ranges_means_a_fresh_start() {
    for (length, knows_ranges) in [(500, true), (10_000, true), (20_000, true), (500, false)] {
        let setup = Setup::new(move |request| {
            let mut request = request.clone();
            request.headers.retain(|_, _| knows_ranges);
            mock::model(&request)
        });
        fs::write(setup.partial_weights(), vec![7; length]).unwrap();
        assert_has_weights(&setup.locate().unwrap());
    }
}

#[test]
fn a_second_downloader_waits_for_the_first() {
    let (release, released) = mpsc::channel();
    let released = Mutex::new(released);
    let setup = Setup::new(move |request| {
        if request.gets_weights() {
            let _ = released
                .lock()
                .unwrap()
                .recv_timeout(Duration::from_secs(20));
        }
        mock::model(request)
    });
    let locate = || {
        let mut on_event = |event| {
            if matches!(event, DownloadEvent::Waiting { file } if file.contains("safetensors")) {
                release.send(()).unwrap();
            }
        };
        assert_has_weights(&setup.hub().locate(MODEL, &mut on_event).unwrap());
    };
    std::thread::scope(|scope| {
        scope.spawn(locate);
        locate();
    });
    assert_eq!(setup.server.weight_ranges(), [""]);
}

#[test]
fn any_address_can_be_downloaded_even_if_it_refuses_head() {
    for knows_head in [true, false] {
        let setup = Setup::new(move |request| match request.method.as_str() {
            "HEAD" if !knows_head => Reply::status(405),
            _ if knows_head => mock::model(request).cut_after(3000),
            _ => mock::model(request),
        });
        let destination = setup.home.path().join("data/copy.gz");
        let download = |file| {
            let url = format!("{}/{file}", setup.server.url);
            setup.hub().download(&url, &destination, &mut |_| {})
        };
        assert_error(download("typo.gz"), &["typo.gz", "404"]);
        download("model.safetensors").unwrap();
        assert_eq!(read(&destination), mock::weights());
    }
}
