//! What makes commands quick changes no answer: 8-bit products, the disk cache, and early results.

use generica_engine::testing::{Reply, Server};

use crate::desk::{Desk, Run};

fn has_8_bits(desk: &Desk) -> bool {
    let line = "exemplars -m lm --rank-model lm --templates t5 --precision int8 'Owls fly'";
    desk.rows(line)[0]["precision"] == "int8"
}

#[test]
fn strength_and_completions_are_never_computed_in_8_bits() {
    let desk = Desk::new();
    for line in [
        "quantify -m lm 'Owls fly'",
        "complete -m lm --max-tokens 3 Owls",
    ] {
        let exact = desk.rows(line);
        assert_eq!(exact[0]["precision"], "exact");
        assert_eq!(desk.rows(&format!("{line} --precision int8")), exact);
    }
    let line = "explain -m lm --rank-model lm --templates t5 'Owls fly' 'In a hotel, you will find a bed.'";
    let [usual, rough] = ["auto", "int8"].map(|it| desk.rows(&format!("{line} --precision {it}")));
    assert_eq!(
        usual[0]["precision"], "exact",
        "8 bits were not measured on this model"
    );
    assert_eq!(usual[0]["surprisal"], rough[0]["surprisal"]);
    if has_8_bits(&desk) {
        assert!(
            rough.iter().all(|row| row["precision"] == "int8"),
            "{rough:?}"
        );
    }
}

/// With real models, from the user's cache of them, and with the desk's cache of what is computed.
pub fn on_a_real_model(desk: &Desk, line: &str, gigabytes: &str) -> Run {
    let mut command = desk.command(line);
    command
        .env_remove("HF_HOME")
        .env_remove("HF_HUB_OFFLINE")
        .envs(std::env::vars_os());
    command
        .env("GENERICA_HOME", desk.path("home"))
        .env("GENERICA_CACHE_GB", gigabytes);
    Run::of(command)
}

#[test]
fn the_cache_is_listed_bounded_and_removed_and_changes_no_row() {
    let desk = Desk::new();
    let line = "prevalence -m HuggingFaceTB/SmolLM2-135M --precision int8 'Horses have legs'";
    let is_listed = || desk.run("models").output.contains("Computed from them");
    let uncached = on_a_real_model(&desk, line, "0");
    assert!(
        uncached.output.contains("\"holds\"") && !is_listed(),
        "{uncached:?}"
    );
    for gigabytes in ["0.02", "1", "1"] {
        assert_eq!(
            on_a_real_model(&desk, line, gigabytes).output,
            uncached.output
        );
        assert!(is_listed());
    }
    desk.run("models clean").assert_refused(0, "Removed");
    assert!(!is_listed());
    on_a_real_model(&desk, line, "much").assert_refused(2, "GENERICA_CACHE_GB");
}

#[test]
fn strength_is_shown_before_the_ranking_model_is_fetched() {
    let desk = Desk::new();
    let folder = desk.path("lm");
    let hub = Server::start(
        move |request| match std::fs::read(folder.join(request.file())) {
            Ok(body) => Reply {
                body,
                ..Reply::status(200)
            }
            .with("etag", format!("\"{}\"", request.file().replace('.', "")))
            .with("x-repo-commit", "0123456789abcdef0123456789abcdef01234567"),
            Err(_) => Reply::status(404).with("x-error-code", "EntryNotFound"),
        },
    );
    let run = || {
        let mut command = desk.command("explain -m lm --rank-model HuggingFaceTB/SmolLM2-135M --templates t5 --format table 'Owls fly'");
        command
            .env_remove("HF_HUB_OFFLINE")
            .env("HF_ENDPOINT", &hub.url);
        Run::of(command)
    };
    let first = run();
    let places = ["Strength", "Downloading"].map(|part| first.errors.find(part));
    assert!(places[0].is_some() && places.is_sorted(), "{first:?}");
    let second = run();
    assert!(
        second.status == 0 && !second.errors.contains("Strength"),
        "{second:?}"
    );
    assert_eq!(second.output, first.output);
}
