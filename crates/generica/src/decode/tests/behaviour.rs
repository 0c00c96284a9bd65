//! Endings, openings, pruning, stopping and bad input.

use generica_engine::hub::Hub;
use generica_engine::testing::{Architecture, TinyModel};
use generica_engine::{CausalModel, Runtime};
use serde_json::json;

use super::*;

/// A model that all but insists on writing `script`, a character at a time.
fn reciting(script: &'static str) -> FakeModel {
    FakeModel::with_ascii(&[], move |text, piece| {
        let next = script
            .strip_prefix(text)
            .map(|rest| &rest[..rest.len().min(1)]);
        if next == Some(piece) { 1.0 } else { 1e-9 }
    })
}

#[test]
fn each_ending_stops_where_it_should() {
    let model = reciting("Emus weigh 3.5 stone. They run\nfast");
    for (ending, text) in [
        ("sentence", " weigh 3.5 stone."),
        ("line", " weigh 3.5 stone. They run"),
        ("text", " weigh 3.5 stone. They run\nfast"),
    ] {
        for strategy in ["beam", "sample"] {
            let options = options(json!({"ending": ending, "strategy": strategy, "results": 1}));
            let best = run(&model, "Emus", &Constraints::default(), &options).remove(0);
            assert_eq!((best.text.as_str(), best.finished), (text, true));
        }
    }
}

#[test]
fn a_stop_inside_a_required_phrase_ends_nothing() {
    let model = reciting("Try Yahoo! Mail now.");
    let constraints = constraints(&[&["Yahoo! Mail"]], &[]);
    let completions = run(&model, "Try", &constraints, &options(json!({"results": 1})));
    assert_eq!(texts(&completions), [" Yahoo! Mail now."]);
}

#[test]
fn the_prompts_last_word_stays_whole_unless_asked() {
    let rules = &[
        ("can", "not", 9.0),
        ("can", "'t", 5.0),
        ("", " fly", 1.0),
        ("fly", ".", 9.0),
    ];
    let model = scripted(&["not", "'t", " fly"], rules, 0.0);
    for (prompt, mid_word, text) in [
        ("Emus can", false, " fly."),
        ("Emus can", true, "not fly."),
        ("Emus can ", true, "fly."),
    ] {
        let options = options(json!({"mid_word": mid_word}));
        assert_eq!(
            run(&model, prompt, &Constraints::default(), &options)[0].text,
            text
        );
    }
}

#[test]
fn only_generated_runs_of_tokens_may_not_repeat() {
    let rules = &[
        ("one", " two", 9.0),
        ("two", " six", 9.0),
        ("six", " one", 9.0),
        ("", " ten", 1.0),
    ];
    let model = scripted(&[" one", " two", " six", " ten"], rules, 0.0);
    let options = options(json!({"beam": 1, "max_tokens": 6, "results": 1}));
    let completions = run(&model, " one two six", &Constraints::default(), &options);
    assert_eq!(texts(&completions), [" one two six one two ten"]);
}

#[test]
fn likelihood_pruning_drops_an_unlikely_required_word() {
    let rules = &[
        ("", " ant", 5.0),
        ("", " bee", 4.0),
        ("", " cat", 3.0),
        ("", " yak", 0.01),
    ];
    let model = scripted(&[" ant", " bee", " cat", " yak"], rules, 0.0);
    for (likeliest, unmet) in [(json!(null), 0), (json!(4), 0), (json!(3), 1)] {
        let options = options(json!({"beam": 2, "max_tokens": 3, "likeliest": likeliest}));
        let completions = run(&model, "See", &constraints(&[&["yak"]], &[]), &options);
        assert_eq!(completions[0].unmet.len(), unmet, "{likeliest}");
    }
}

#[test]
fn the_search_stops_once_nothing_better_can_come_and_looks_ahead_only_for_open_clauses() {
    let rules = &[("Owls", " hoot", 1.0), ("hoot", ".", 1.0)];
    let model = Metered::new(scripted(&[" hoot"], rules, 1e-4));
    let options = options(json!({"results": 1}));
    // A clause that a ban contradicts is not searched for.
    for constraints in [
        constraints(&[], &["sing"]),
        constraints(&[&["sing well"]], &["sing"]),
    ] {
        let best = run(&model, "Owls", &constraints, &options).remove(0);
        assert_eq!(
            (best.text.as_str(), best.unmet),
            (" hoot.", constraints.require)
        );
        assert_eq!(model.take_calls(), [1, 10]);
    }
}

#[test]
fn a_bad_prompt_fails_alone() {
    let model = reciting("Go on and on and on.").with_window(12);
    let prompts = [
        ("Far too long a prompt", Constraints::default()),
        ("Go", constraints(&[&["on"], &[]], &[])),
        ("Go", constraints(&[&["on", " "]], &[])),
        ("Go", constraints(&[], &[""])),
        ("Go", constraints(&[&["on"][..]; 65], &[])),
        ("Go", constraints(&[&["and"][..]; 64], &[])),
    ];
    let mut outcomes = complete(&model, Precision::Exact, &prompts, &options(json!({}))).unwrap();
    // The window cuts the last one short, and its look-ahead too.
    assert!(outcomes.pop().unwrap().unwrap()[0].unmet.is_empty());
    let causes = [
        "22 tokens",
        "clause 2 is []",
        "clause 1",
        "empty phrase",
        "not 65",
    ];
    for (outcome, cause) in outcomes.into_iter().zip(causes) {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn bad_options_are_named() {
    for (name, value) in [
        ("beam", json!(0)),
        ("beam", json!(100_000)),
        ("results", json!(0)),
        ("max_tokens", json!(0)),
        ("min_tokens", json!(51)),
        ("likeliest", json!(0)),
        ("look_ahead_weight", json!(-1)),
        ("top_p", json!(0)),
        ("temperature", json!(0)),
    ] {
        let prompts = [("Go", Constraints::default())];
        let outcome = complete(
            &reciting(""),
            Precision::Exact,
            &prompts,
            &options(json!({name: value})),
        );
        let message = outcome.unwrap_err().to_string();
        assert!(
            message.starts_with(name) && message.ends_with(&value.to_string()),
            "{message}"
        );
    }
}

#[test]
fn a_model_of_bytes_writes_whole_characters_only() {
    let folder = tempfile::tempdir().unwrap();
    TinyModel::new(Architecture::Gpt2)
        .write(folder.path())
        .unwrap();
    let files = Hub::from_env().locate(folder.path().to_str().unwrap(), &mut |_| {});
    let model = CausalModel::load(&files.unwrap(), &Runtime::new(None).unwrap()).unwrap();
    let constraints = constraints(&[&["ñu"], &["🍬"]], &[]);
    for strategy in ["neurologic", "beam", "sample"] {
        let options = options(json!({"strategy": strategy, "max_tokens": 16, "beam": 4}));
        let completions = run(&model, "Un 🌻", &constraints, &options);
        assert!(!completions.is_empty(), "{strategy}");
        for each in &completions {
            assert!(!each.text.contains(char::REPLACEMENT_CHARACTER), "{each:?}");
            let has_both = each.text.contains("ñu") && each.text.contains('🍬');
            assert!(has_both || strategy != "neurologic", "{each:?}");
        }
    }
}
