//! `prevalence` and `train --as prevalence`. Random weights know nothing of the world, but their
//! states do tell one word from another, which is all that these norms ask.

use generica_english::{inflect, wordnet};
use serde_json::{Value, json};

use crate::desk::Desk;

const KINDS: &str = "Owls Cats Dogs Cows Bees Ants Hens Rats Pigs Cups Jars Cars";
const PREDICATES: [(&str, f64); 5] = [
    ("have legs", 0.9),
    ("are red", 0.1),
    ("can swim", 0.5),
    ("eat corn", 0.3),
    ("need air", 0.7),
];

fn norms(share: impl Fn(f64) -> String) -> String {
    let mut table = "text,prevalence\n".to_owned();
    for (kind, index) in KINDS.split(' ').zip(0..) {
        for (predicate, mean) in PREDICATES {
            let share = share(mean + f64::from(index % 5 - 2) / 50.0);
            table += &format!("{kind} {predicate}.,{share}\n");
        }
    }
    table
}

pub fn desk_with_probe() -> Desk {
    let desk = Desk::new();
    desk.write(
        "norms.csv",
        norms(|share| format!("{share:.2}")) + "Nurses are kind,0.5\n",
    );
    let report = desk
        .rows("train --as prevalence -m lm -i norms.csv -o probe")
        .remove(0);
    assert!(
        report["training_rows"] == 60 && report["kinds"] == 12,
        "{report}"
    );
    assert!(
        report["left_out"][0]
            .as_str()
            .unwrap()
            .starts_with("norms.csv, row 62")
    );
    desk
}

fn shares(row: &Value) -> [f64; 3] {
    ["low", "prevalence", "high"].map(|name| row[name].as_f64().unwrap())
}

#[test]
fn a_probe_learns_norms_in_any_unit_and_carries_over_to_other_kinds() {
    let desk = desk_with_probe();
    desk.write(
        "percent.csv",
        norms(|share| format!("{:.0}", 100.0 * share)),
    );
    desk.write(
        "test.csv",
        "text,prevalence\nBats are red,10%\nBats can swim,some\nBats have legs,\"0,9\"\n",
    );
    let report = desk
        .rows("train --as prevalence -m lm -i percent.csv --test test.csv -o other")
        .remove(0);
    assert_eq!(desk.read("probe/probe.json"), desk.read("other/probe.json"));
    let scores = &report["cross_validation"];
    assert!(
        scores["spearman"].as_f64() > Some(0.85) && scores["coverage"].as_f64() >= Some(0.8),
        "{report}"
    );
    assert!(report["test"]["spearman"].as_f64() > Some(0.99), "{report}");
}

#[test]
fn quantified_singular_and_negated_sentences_follow_from_the_bare_one() {
    let desk = desk_with_probe();
    let same = [
        "Bats have legs",
        "bats have legs.",
        "A bat has legs",
        "Most bats have legs",
        "No bats have legs",
        "Bats usually have legs",
    ];
    let opposite = [
        "Bats do not have legs",
        "Bats have no legs",
        "Bats dont have legs",
        "A bat doesn't have legs",
        "Bats never have legs",
        "Some bats do not have legs",
    ];
    desk.write("in.txt", [same.join("\n"), opposite.join("\n")].join("\n"));
    let rows = desk.rows("prevalence --probe probe -i in.txt");
    let alone = shares(&desk.rows("prevalence --probe probe 'Bats have legs'")[0]);
    assert!(alone.is_sorted() && alone[1] > 0.6);
    for row in &rows[..same.len()] {
        assert_eq!(shares(row), alone, "{row}");
    }
    for row in &rows[same.len()..] {
        let sums = shares(row).into_iter().zip(alone.into_iter().rev());
        assert!(
            sums.map(|(a, b)| a + b).all(|sum| (sum - 1.0).abs() < 1e-9),
            "{row}"
        );
        assert!(row["notes"].to_string().contains("negated"));
    }
}

#[test]
fn people_get_no_estimate_and_unfamiliar_sentences_a_note() {
    let desk = desk_with_probe();
    let long = format!("Bats have {}legs", "very long ".repeat(80));
    let rows = desk.rows(&format!(
        "prevalence --probe probe 'Nurses are kind' 'Ideas have legs' 'Why?' '{long}'"
    ));
    assert!(
        rows[0].get("prevalence").is_none() && rows[0]["reason"].to_string().contains("people")
    );
    assert!(rows[1]["unfamiliar"] == true && rows[1]["notes"].to_string().contains("abstract"));
    assert!(
        rows[1]["verdict"] == "unsure" && rows[1]["summary"].to_string().contains("shares alone")
    );
    assert_eq!(rows[2]["status"], "skipped");
    let fans = |flags| {
        desk.rows(&format!("prevalence --probe probe {flags} 'Fans are red'"))
            .remove(0)
    };
    assert!(fans("")["reason"].to_string().contains("fan.n.01"));
    assert_eq!(fans("--sense fan.n.01")["status"], "ok");
    assert!(rows[3]["status"] == "error" && rows[3]["reason"].to_string().contains("window"));
}

#[test]
fn a_probe_refuses_another_model_and_explain_says_so() {
    let desk = desk_with_probe();
    let other =
        generica_engine::testing::TinyModel::new(generica_engine::testing::Architecture::Gpt2);
    other.write(&desk.path("other")).unwrap();
    desk.assert_fails(
        "prevalence --probe probe -m other 'Bats fly'",
        1,
        "the probe was fitted on",
    );
    desk.assert_fails("prevalence -m lm 'Bats fly'", 1, "no probe is built in");
    desk.assert_fails(
        "prevalence -m someone/large 'Bats fly'",
        1,
        "no probe is built in",
    );

    let explain = |model| {
        let flags = "--small --templates t4 --subtypes wordnet --probe probe";
        desk.rows(&format!(
            "explain {flags} -m {model} --rank-model {model} 'Emus have legs'"
        ))
        .remove(0)
    };
    assert_eq!(
        shares(&explain("lm")),
        shares(&desk.rows("prevalence --probe probe 'Emus have legs'")[0])
    );
    let refused = explain("other");
    assert!(refused["status"] == "ok" && refused.get("prevalence").is_none());
    assert!(
        refused["notes"]
            .to_string()
            .contains("no prevalence: the probe was fitted on")
    );
}

#[test]
fn a_newer_or_damaged_probe_is_refused() {
    let desk = desk_with_probe();
    let probe = desk.read("probe/probe.json");
    for (from, to, cause) in [
        ("\"version\":2", "\"version\":3", "version 3"),
        ("\"share\":[", "\"share\":[1,", "damaged"),
    ] {
        desk.write("probe/probe.json", probe.replacen(from, to, 1));
        desk.assert_fails("prevalence --probe probe 'Bats fly'", 1, cause);
    }
}

#[test]
fn unusable_norms_are_refused_before_a_model_is_needed() {
    let desk = Desk::new();
    for (table, cause) in [
        (
            "text,share\nBats fly,1\n".to_owned(),
            "no column \"prevalence\"",
        ),
        (
            "text,prevalence\nBats fly,1\nOwls fly,lots\n".to_owned(),
            "norms.csv, row 3",
        ),
        (
            "text,prevalence\nBats fly,NaN\n".to_owned(),
            "norms.csv, row 2",
        ),
        ("text,prevalence\nBats fly,1\n".to_owned(), "needs 50"),
        (
            norms(|share| format!("{:.0}", 7.0 * share)),
            "the greatest share is 7",
        ),
        (norms(|_| "all".to_owned()), "the same share"),
    ] {
        desk.write("norms.csv", table);
        desk.assert_fails("train --as prevalence -i norms.csv -o probe", 1, cause);
    }
    desk.assert_fails(
        "train --as prevalence -i norms.csv -o probe --epochs 2",
        2,
        "fine-tuning",
    );
}

#[test]
fn knowledge_is_fitted_for_another_model_and_every_command_takes_it() {
    let desk = Desk::new();
    let report = desk
        .rows("train --as knowledge -m lm --layer 1 -o probe")
        .remove(0);
    assert!(report["training_rows"].as_u64() > Some(4000), "{report}");
    assert!(report["accuracy"]["people"].is_number(), "{report}");

    // Random weights know nothing, so the guard takes most animals for people. WordNet knows the rest.
    let bird = wordnet::Synset::from_id("bird.n.01").unwrap();
    let kinds = bird.descendants().into_iter().map(|it| it.0.lemmas()[0]);
    let kinds = kinds.filter(|kind| !kind.contains(' ')).take(200);
    let sentences: Vec<_> = kinds
        .map(|kind| format!("{} are insects", inflect::plural(kind)))
        .collect();
    desk.write("in.txt", sentences.join("\n") + "\nNurses are kind");
    let mut rows = desk.rows("prevalence --probe probe -i in.txt");
    assert_eq!(rows.pop().unwrap()["status"], "skipped");
    rows.retain(|row| row["status"] == "ok");
    let is_false = |row: &Value| row["grounds"] == "rare" && row["prevalence"] == 0.0;
    assert!(!rows.is_empty() && rows.iter().all(is_false), "{rows:?}");

    let text = rows[0]["text"].as_str().unwrap();
    let explained = desk.run(&format!(
        "explain --small -m lm --probe probe --format table '{text}'"
    ));
    let places = [
        ": does not hold",
        "Instantiations",
        "not the world",
        "no exceptions",
    ];
    let places = places.map(|part| explained.output.find(part));
    assert!(places[0].is_some() && places.is_sorted(), "{explained:?}");
    assert_members_are_read_alike(&desk, text);
}

/// From the flag, from a column however it is typed, and from results that are fed back in.
fn assert_members_are_read_alike(desk: &Desk, text: &str) {
    let members = |flags: &str| {
        let rows = desk.rows(&format!("prevalence --probe probe {flags}"));
        Vec::from_iter(rows.iter().map(|row| row["members"].clone()))
    };
    let direct = members(&format!("'{text}' --members 'Nurses, barn owl,42'")).remove(0);
    let names = direct.as_array().unwrap().iter().map(|it| &it["name"]);
    assert!(names.eq(["Nurses", "barn owl", "42"]), "{direct}");
    assert!(
        direct[0]["verdict"].is_null()
            && direct[0]["text"].is_null()
            && direct[2]["verdict"].is_null()
    );

    let cells = [
        json!(["Nurses", "barn owl", "42"]),
        json!("Nurses; barn owl; 42;"),
        json!("['Nurses', 'barn owl', '42']"),
        json!(null),
    ];
    let rows = cells.map(|cell| json!({"text": text, "members": cell}));
    desk.write("members.json", json!(rows).to_string());
    let expected = [direct.clone(), direct.clone(), direct, Value::Null];
    assert_eq!(members("-i members.json"), expected);
    for extension in ["jsonl", "csv", "parquet"] {
        members(&format!("-i members.json -o once.{extension}"));
        members(&format!("-i once.{extension} -o twice.{extension}"));
        assert_eq!(
            members(&format!("-i twice.{extension}")),
            expected,
            "{extension}"
        );
        members(&format!("'{text}' --members owls -o flag.{extension}"));
        assert_eq!(members(&format!("-i flag.{extension}")), [Value::Null]);
    }
}
