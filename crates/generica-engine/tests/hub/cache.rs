//! The cache's layout, folders, offline use and settings.

use std::fs;

use super::mock::{COMMIT, MODEL_BYTES};
use super::*;

#[test]
fn a_download_fills_the_standard_layout_and_is_never_repeated() {
    let setup = Setup::new(mock::model);
    let hub = setup.hub();
    assert_eq!(hub.missing_bytes(MODEL).unwrap(), MODEL_BYTES);
    let (files, events) = events_of(&hub);

    assert_has_weights(&files);
    assert_eq!(files.revision.as_deref(), Some(COMMIT));
    assert_eq!(
        read(&setup.model_folder().join("refs/main")),
        COMMIT.as_bytes()
    );
    assert_eq!(
        files.config,
        setup
            .model_folder()
            .join("snapshots")
            .join(COMMIT)
            .join("config.json")
    );
    #[cfg(unix)]
    assert_eq!(
        fs::read_link(&files.config).unwrap(),
        // What `git hash-object` prints for "hello\n".
        Path::new("../../blobs/ce013625030ba8dba906f756967f9e9ca394464a")
    );
    let started = DownloadEvent::Started {
        name: MODEL.into(),
        total_bytes: MODEL_BYTES,
        resumed_bytes: 0,
    };
    assert_eq!(events[0], started);
    assert!(events.ends_with(&[
        DownloadEvent::Progress {
            done_bytes: MODEL_BYTES
        },
        DownloadEvent::Finished
    ]));

    let requests = setup.server.requests().len();
    assert_eq!(events_of(&hub), (files.clone(), Vec::new()));
    assert_eq!(
        hub.config(&format!("{MODEL}@{COMMIT}")).unwrap(),
        Some(files.config)
    );
    assert_eq!(hub.missing_bytes(MODEL).unwrap(), 0);
    assert_eq!(setup.server.requests().len(), requests);
}

#[test]
fn the_config_comes_alone_and_models_are_listed_and_removed() {
    let setup = Setup::new(mock::model);
    let hub = setup.hub();
    let listing = || {
        let models = hub.cached_models().unwrap().into_iter();
        models
            .map(|m| (m.name, m.revision.unwrap(), m.bytes, m.complete))
            .collect::<Vec<_>>()
    };
    assert_eq!(listing(), []);
    assert_eq!(read(&hub.config(MODEL).unwrap().unwrap()), b"hello\n");
    assert!(
        setup
            .server
            .requests()
            .iter()
            .all(|request| request.file() == "config.json")
    );
    assert_eq!(listing(), [(MODEL.into(), COMMIT.into(), 6, false)]);
    setup.locate().unwrap();
    assert_eq!(
        listing(),
        [(MODEL.into(), COMMIT.into(), MODEL_BYTES, true)]
    );
    assert_error(hub.remove("../hub"), &["not a model id"]);
    assert_eq!(hub.remove(MODEL).unwrap(), MODEL_BYTES);
    assert_eq!(listing(), []);
    assert_error(hub.remove(MODEL), &[MODEL, "not in the cache"]);
}

#[test]
fn shards_are_fetched_at_the_commit_of_the_revision() {
    let setup = Setup::new(|request| {
        match request.file() {
        "model.safetensors" => Reply::status(404),
        "model.safetensors.index.json" => mock::file(
            request,
            br#"{"weight_map": {"a": "2.safetensors", "b": "1.safetensors", "c": "2.safetensors"}}"#,
        ),
        name if name.ends_with(".safetensors") => mock::file(request, name.as_bytes()),
        _ => mock::model(request),
    }
    });
    let files = setup
        .hub()
        .locate("birds/tiny@refs/pr/1", &mut |_| {})
        .unwrap();
    let shards: Vec<_> = files.weights.iter().map(|path| read(path)).collect();
    assert_eq!(shards, [b"1.safetensors", b"2.safetensors"]);
    assert_eq!(files.name, MODEL);
    assert_eq!(
        read(&setup.model_folder().join("refs/refs/pr/1")),
        COMMIT.as_bytes()
    );
    let requests = setup.server.requests();
    assert_eq!(
        requests[0].path,
        "/birds/tiny/resolve/refs%2Fpr%2F1/config.json"
    );
    assert!(
        requests[1..]
            .iter()
            .all(|request| request.path.contains(COMMIT))
    );
}

#[test]
fn offline_without_a_home_loads_the_cache_or_names_what_is_missing() {
    let setup = Setup::new(mock::model);
    let files = setup.locate().unwrap();
    let requests = setup.server.requests().len();
    let offline = setup.hub_with(&[("HF_HUB_OFFLINE", "1")]);
    assert_eq!(events_of(&offline).0, files);

    fs::remove_file(setup.weights_blob()).unwrap();
    let folder = files.config.parent().unwrap().to_str().unwrap();
    assert_error(
        offline.locate(MODEL, &mut |_| {}),
        &["model.safetensors", folder, "HF_HUB_OFFLINE"],
    );
    assert_error(
        offline.config("other/model"),
        &["config.json", "models--other--model"],
    );
    assert_eq!(setup.server.requests().len(), requests);
    // Online again, the dangling link is mended.
    assert_has_weights(&setup.locate().unwrap());
}

#[test]
fn a_folder_needs_no_cache() {
    let folder = TempDir::new().unwrap();
    let spec = folder.path().to_str().unwrap();
    let hub = Hub::new(settings(&[]));
    for file in ["config.json", "model.safetensors", "tokenizer.json"] {
        assert_error(
            hub.locate(spec, &mut |_| {}),
            &[&format!("has no {file} in {spec}")],
        );
        fs::write(folder.path().join(file), "").unwrap();
    }
    let files = hub.locate(spec, &mut |_| {}).unwrap();
    assert_eq!(files.weights, [folder.path().join("model.safetensors")]);
    assert_eq!(files.revision, None);
    assert_error(
        hub.config(&format!("{spec}/typo")),
        &["typo does not exist"],
    );
    assert_error(hub.config(&format!("{spec}/config.json")), &["is a file"]);
    assert_error(hub.config(MODEL), &["set HF_HOME"]);
}

#[test]
fn the_most_specific_variable_places_the_cache() {
    let variables = [
        (("HF_HUB_CACHE", "~/c"), "/home/c"),
        (("HF_HOME", "/hf"), "/hf/hub"),
        (("XDG_CACHE_HOME", "/xdg"), "/xdg/huggingface/hub"),
        (("HOME", "/home"), "/home/.cache/huggingface/hub"),
    ];
    for (first, (_, expected)) in variables.iter().enumerate() {
        let set: Vec<_> = variables[first..]
            .iter()
            .map(|(variable, _)| *variable)
            .collect();
        assert_eq!(settings(&set).cache.unwrap(), Path::new(expected));
    }
    assert_eq!(settings(&[("HF_HOME", "")]).cache, None);
}

#[test]
fn the_tokenizer_comes_without_the_weights() {
    let setup = Setup::new(mock::model);
    let files = setup.hub().tokenizer_files(MODEL, &mut drop).unwrap();
    assert_eq!(
        (read(&files.tokenizer), files.weights.len()),
        (b"tokenizer".into(), 0)
    );
    assert_eq!(
        setup.hub().missing_bytes(MODEL).unwrap(),
        mock::weights().len() as u64
    );
}

#[test]
fn the_tokenizers_settings_come_with_it_or_as_soon_as_the_hub_answers() {
    let setup = Setup::new(|request| match request.file() {
        name @ ("tokenizer_config.json" | "chat_template.jinja") => {
            mock::file(request, name.as_bytes())
        }
        _ => mock::model(request),
    });
    let files = setup.locate().unwrap();
    let extras = ["tokenizer_config.json", "chat_template.jinja"];
    let path = |name| files.tokenizer.with_file_name(name);
    let assert_has_extras = || {
        assert_eq!(
            extras.map(path).map(|it| read(&it)),
            extras.map(str::as_bytes)
        )
    };
    assert_has_extras();

    for name in extras {
        fs::remove_file(path(name)).unwrap();
    }
    let before = setup.server.requests().len();
    let failing = Server::start(|_| Reply::status(503));
    for variable in [("HF_ENDPOINT", &*failing.url), ("HF_HUB_OFFLINE", "1")] {
        assert_eq!(events_of(&setup.hub_with(&[variable])).0, files);
    }
    assert_eq!(setup.server.requests().len(), before);

    assert_eq!(setup.locate().unwrap(), files);
    assert_has_extras();
    let requests = setup.server.requests();
    assert!(requests[before..].iter().all(|it| it.path.contains(COMMIT)));
    setup.locate().unwrap();
    assert_eq!(setup.server.requests().len(), requests.len());
}

#[test]
fn a_gguf_file_comes_with_its_other_parts_and_nothing_else() {
    let setup = Setup::new(|request| match request.file() {
        part @ ("m-00001-of-00002.gguf" | "m-00002-of-00002.gguf") => {
            mock::file(request, part.as_bytes())
        }
        _ => mock::absent(),
    });
    let hub = setup.hub();
    let spec = format!("{MODEL}/m-00002-of-00002.gguf");
    assert_eq!(hub.config(&spec).unwrap(), None);
    assert_eq!(hub.missing_bytes(&spec).unwrap(), 42);
    let files = hub.locate(&spec, &mut drop).unwrap();
    let parts: Vec<_> = files.weights.iter().map(|path| read(path)).collect();
    assert_eq!(parts, [b"m-00001-of-00002.gguf", b"m-00002-of-00002.gguf"]);
    assert_eq!((&files.name, &files.config), (&spec, &files.weights[0]));
    assert!(hub.cached_models().unwrap()[0].complete);

    let requests = setup.server.requests().len();
    assert_eq!(hub.locate(&spec, &mut drop).unwrap(), files);
    assert_eq!(setup.server.requests().len(), requests);
    assert_error(
        hub.locate(&format!("{MODEL}/typo.gguf"), &mut drop),
        &["has no typo.gguf"],
    );
    assert_error(
        hub.locate("typo.gguf", &mut drop),
        &["typo.gguf does not exist"],
    );
    assert_error(hub.locate(MODEL, &mut drop), &["OWNER/NAME/FILE.gguf"]);
}

#[test]
fn files_from_before_and_after_a_push_are_both_found_offline() {
    const PUSHED: &str = "fedcba9876543210fedcba9876543210fedcba98";
    let setup = Setup::new(|request| {
        let commit = match request.file() {
            "new.gguf" | "other-branch.gguf" => PUSHED,
            _ => COMMIT,
        };
        mock::file(request, request.file().as_bytes()).with("x-repo-commit", commit)
    });
    let locate = |hub: &Hub, file: &str| hub.locate(&format!("{MODEL}/{file}"), &mut drop);
    for file in ["old.gguf", "new.gguf", "other-branch.gguf@next"] {
        locate(&setup.hub(), file).unwrap();
    }
    let offline = setup.hub_with(&[("HF_HUB_OFFLINE", "1")]);
    for (file, commit) in [("old.gguf", COMMIT), ("new.gguf", PUSHED)] {
        let files = locate(&offline, file).unwrap();
        assert_eq!(read(&files.weights[0]), file.as_bytes());
        assert_eq!(files.revision.as_deref(), Some(commit));
    }
    for never_fetched in ["old.gguf@next", &format!("old.gguf@{PUSHED}")] {
        assert_error(locate(&offline, never_fetched), &["HF_HUB_OFFLINE"]);
    }
}
