//! Each way that a download can fail gets a message that names the cause.

use super::*;

#[test]
fn the_hubs_refusals_are_explained() {
    for (status, code, expected) in [
        (
            401,
            Some("RepoNotFound"),
            "there is no model birds/tiny on 127.0.0.1",
        ),
        (404, None, "there is no model birds/tiny"),
        (401, Some("GatedRepo"), "set HF_TOKEN"),
        (403, Some("GatedRepo"), "birds/tiny is gated"),
        (403, None, "refused access to model birds/tiny"),
        (
            404,
            Some("RevisionNotFound"),
            "no branch, tag or commit \"main\"",
        ),
        (404, Some("EntryNotFound"), "has no config.json"),
        (200, None, "not a Hugging Face Hub"),
        (302, None, "no usable address"),
        (500, None, "status 500"),
    ] {
        let setup = Setup::new(move |_| match code {
            Some(code) => Reply::status(status).with("x-error-code", code),
            None => Reply::status(status),
        });
        assert_error(setup.locate(), &[expected]);
        assert!(!setup.model_folder().exists());
    }
    let endless = Setup::new(|_| Reply::status(302).with("location", "again"));
    assert_error(endless.locate(), &["redirected more than 10 times"]);
    let astray = Setup::new(|_| Reply::status(302).with("location", "data:,x"));
    assert_error(astray.locate(), &["no usable address"]);
}

#[test]
fn a_model_that_lacks_a_file_is_refused_before_any_download() {
    for file in ["model.safetensors", "tokenizer.json"] {
        let setup = Setup::new(move |request| {
            if request.file() == file {
                mock::absent()
            } else {
                mock::model(request)
            }
        });
        assert_error(setup.locate(), &[MODEL, &format!("has no {file};")]);
        assert!(
            setup
                .server
                .requests()
                .iter()
                .all(|request| request.method == "HEAD")
        );
    }
}

#[test]
fn a_host_that_hangs_up_is_named() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let setup = Setup::new(mock::model);
    let hub = setup.hub_with(&[("HF_ENDPOINT", &format!("http://{host}/"))]);
    assert_error(hub.config(MODEL), &[MODEL, &host, "check the network"]);
}

#[test]
fn unusable_settings_are_named() {
    let setup = Setup::new(mock::model);
    for (name, value) in [
        ("HF_ENDPOINT", "mirror"),
        ("HTTP_PROXY", "a b"),
        ("HF_TOKEN", "a\nb"),
    ] {
        assert_error(
            setup.hub_with(&[(name, value)]).config(MODEL),
            &[name, "not usable"],
        );
    }
}

#[test]
fn a_corrupt_file_is_discarded() {
    for file in ["config.json", "model.safetensors"] {
        let setup = Setup::new(move |request| {
            let mut reply = mock::model(request);
            if request.file() == file {
                reply.body[3] ^= 1;
            }
            reply
        });
        assert_error(setup.locate(), &[file, "corrupt", "expected checksum"]);
        assert!(!setup.weights_blob().exists() && !setup.partial_weights().exists());
    }
}

#[test]
fn a_model_larger_than_the_disk_is_refused_before_it_starts() {
    let setup = Setup::new(|request| match request.file() {
        "model.safetensors" => mock::model(request).with("x-linked-size", u64::MAX),
        _ => mock::model(request),
    });
    assert_error(
        setup.locate(),
        &[MODEL, "MB are free", "models--birds--tiny"],
    );
    assert_eq!(setup.server.weight_ranges().len(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_disk_that_fills_up_is_reported() {
    let setup = Setup::new(mock::model);
    std::os::unix::fs::symlink("/dev/full", setup.partial_weights()).unwrap();
    assert_error(setup.locate(), &["disk is full", ".incomplete"]);
    assert!(!setup.weights_blob().exists());
}

#[test]
fn names_cannot_lead_out_of_the_cache() {
    let setup = Setup::new(mock::model);
    for spec in [
        "",
        "a b",
        "a--b",
        "a/b@",
        "a/b@../../x",
        "a/b@/x",
        "a/b@c\\d",
        "https://a/b",
    ] {
        assert_error(setup.hub().config(spec), &["not a model id"]);
    }
    assert_eq!(setup.server.requests().len(), 0);

    for (header, expected) in [("etag", "no etag"), ("x-repo-commit", "no valid commit")] {
        let setup = Setup::new(move |request| mock::model(request).with(header, "../../../x"));
        assert_error(setup.locate(), &[expected]);
        assert_eq!(setup.home.path().read_dir().unwrap().count(), 0);
    }
    let setup = Setup::new(|request| match request.file() {
        "model.safetensors" => mock::absent(),
        "model.safetensors.index.json" => mock::file(request, br#"{"weight_map": {"a": "../x"}}"#),
        _ => mock::model(request),
    });
    assert_error(setup.locate(), &["\"../x\" is not a plain file name"]);
}
