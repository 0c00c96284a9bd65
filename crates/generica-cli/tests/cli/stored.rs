//! Files that a release wrote still open whole, and give the values that it gave.
//! `tests/stored/v1/README.md` says how they were made.

use std::fs;
use std::path::Path;

use generica::data::{ConceptNet, DataStore, LinkKind, WordClass};
use serde_json::Value;

use crate::desk::Desk;

/// Room for another processor's rounding.
const TOLERANCE: f64 = 1e-3;

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &target);
        } else {
            fs::write(target, fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

/// A desk with a copy of what is in `tests/stored/{folder}`.
fn desk_with(folder: &str) -> Desk {
    let desk = Desk::new();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored");
    copy(&stored.join(folder), &desk.path(""));
    desk
}

fn json(desk: &Desk, name: &str) -> Value {
    serde_json::from_str(&desk.read(name)).unwrap()
}

fn lines(desk: &Desk, name: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap();
    desk.read(name).lines().map(parse).collect()
}

/// Everything in `expected` must be in `found`, whose objects may have gained fields.
#[track_caller]
fn assert_holds(found: &Value, expected: &Value, place: &str) {
    match (found, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            for (name, expected) in fields {
                assert_holds(&found[name], expected, &format!("{place}.{name}"));
            }
        }
        (Value::Array(found), Value::Array(expected)) => {
            assert_eq!(found.len(), expected.len(), "the length of {place}");
            for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
                assert_holds(found, expected, &format!("{place}[{index}]"));
            }
        }
        (Value::Number(found), Value::Number(expected)) => assert!(
            (found.as_f64().unwrap() - expected.as_f64().unwrap()).abs() < TOLERANCE,
            "{place} is {found}, and was {expected}"
        ),
        _ => assert_eq!(found, expected, "{place}"),
    }
}

#[track_caller]
fn assert_as_released(desk: &Desk, rows: Vec<Value>) {
    assert_holds(&rows.into(), &lines(desk, "expected.jsonl").into(), "rows");
}

fn judge(desk: &Desk, folder: &str) -> Vec<Value> {
    desk.rows(&format!(
        "judge --as exception --discriminator {folder} --nli-model encoder -i pairs.csv"
    ))
}

#[test]
fn a_v1_head_gives_the_same_probabilities() {
    let desk = desk_with("v1/head");
    assert_as_released(&desk, judge(&desk, "exception"));
}

#[test]
fn a_v1_fine_tuned_model_gives_the_same_probabilities() {
    let desk = desk_with("v1/fine-tuned");
    assert_as_released(&desk, judge(&desk, "exception"));
}

#[cfg(feature = "train")]
#[test]
fn a_v1_fine_tuning_checkpoint_ends_like_the_unbroken_run() {
    let desk = desk_with("v1/fine-tuned");
    let run = desk.run(
        "train --as exception --method fine-tune -m base -i labels.csv --batch-size 4 \
         --learning-rate 0.02 --grid -o unfinished --resume",
    );
    // It was killed after step 16. A fresh start would report step 8 first.
    assert!(
        run.status == 0 && run.errors.contains("Step 24 of 32") && !run.errors.contains("Step 8"),
        "{run:?}"
    );
    assert_holds(
        &json(&desk, "unfinished/training.json"),
        &json(&desk, "exception/training.json"),
        "report",
    );
    assert_as_released(&desk, judge(&desk, "unfinished"));
}

#[test]
fn a_v1_probe_gives_the_same_estimates() {
    let desk = desk_with("v1/probe");
    assert_as_released(&desk, desk.rows("prevalence --probe probe -i in.txt"));
}

#[test]
fn a_v1_record_lets_its_run_be_finished() {
    let desk = desk_with("v1/run");
    // A run is resumed only by the version of Generica that began it, whatever the record's format.
    let field = |version| format!("\"generica\": \"{version}\"");
    let record = desk.read("out.jsonl.run.json");
    desk.write(
        "out.jsonl.run.json",
        record.replace(&field("0.1.0"), &field(env!("CARGO_PKG_VERSION"))),
    );
    // The record vouches for the first row. Those after it are written again, with any new field.
    let written = desk.read("out.jsonl");
    let begun = written.lines().next().unwrap();
    desk.run("quantify -m lm -i in.csv -o out.jsonl --resume")
        .assert_refused(0, "Resuming out.jsonl");
    assert!(desk.read("out.jsonl").starts_with(begun));
    assert_as_released(&desk, lines(&desk, "out.jsonl"));
    let finished = &json(&desk, "out.jsonl.run.json")["finished"];
    assert_eq!(finished["units"], 16);
    // The skipped row is among those that the release wrote, so only the record can count it.
    assert_eq!(finished["tally"]["skipped"], 1);
}

#[test]
fn a_v1_study_is_redrawn_without_its_model() {
    let desk = desk_with("v1/study");
    let mut released = json(&desk, "out/summary.json");
    // The opening paragraphs and the choice of examples are the program's, and are written anew.
    for field in ["about", "examples"] {
        released.as_object_mut().unwrap().remove(field);
    }
    fs::remove_dir_all(desk.path("lm")).unwrap();
    fs::remove_file(desk.path("out/summary.json")).unwrap();
    desk.run("study confusion -o out --redraw")
        .assert_refused(0, "");
    assert_holds(&json(&desk, "out/summary.json"), &released, "summary");
}

#[test]
fn a_v1_study_is_resumed_with_no_question_asked_again() {
    let desk = desk_with("v1/study");
    let released = json(&desk, "out/summary.json");
    let scores = desk.read("out/state/scores.jsonl");
    desk.run("study confusion -i in.csv -o out -m lm --option-sample 0 --resume")
        .assert_refused(0, "");
    assert_eq!(desk.read("out/state/scores.jsonl"), scores);
    let summary = json(&desk, "out/summary.json");
    assert_holds(&summary["tables"], &released["tables"], "tables");
}

#[test]
fn a_v1_key_leads_the_sheets_back_to_their_rows() {
    let desk = desk_with("v1/key");
    desk.rows("labels combine round -o labels.jsonl");
    assert_as_released(&desk, lines(&desk, "labels.jsonl"));
}

#[test]
fn a_v1_conceptnet_index_gives_every_link() {
    use LinkKind::{Instance, Manner, Subtype, Synonym};
    use WordClass::{Noun, Verb};

    let desk = desk_with("v1/conceptnet");
    let store = DataStore::new(desk.path("home/data"));
    let index = ConceptNet::open(&store).unwrap().unwrap();
    let bugs = [
        ("bedbug", Subtype, 2.5),
        ("pond skater", Subtype, 1.0),
        ("insect", Synonym, 3.0),
    ];
    for (term, class, expected) in [
        ("bug", Noun, &bugs[..]),
        ("insect", Noun, &[("bug", Synonym, 3.0)]),
        ("river", Noun, &[("nile", Instance, 1.0)]),
        ("fly", Noun, &[("gadfly", Subtype, 0.5)]),
        ("fly", Verb, &[("soar", Manner, 2.0)]),
    ] {
        let links = index.links(term, class);
        let found = links
            .iter()
            .map(|link| (&*link.term, link.kind, link.weight));
        assert_eq!(Vec::from_iter(found), expected, "{term}");
    }
}
