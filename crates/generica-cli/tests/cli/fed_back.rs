//! Any command's output, in any format, fed to any command, gives the direct result.

use std::collections::BTreeSet;

use fastrand::Rng;
use generica::workbench::COMMANDS;
use serde_json::{Map, Value, json};

use crate::desk::Desk;
use crate::prevalence::desk_with_probe;

const FORMATS: [&str; 6] = ["jsonl", "json", "csv", "tsv", "parquet", "xlsx"];
const EXEMPLARS: &str =
    "--small -m lm --rank-model lm --min-confidence 0 --templates t4 --subtypes wordnet --top 2";

fn command_lines() -> Vec<String> {
    vec![
        "parse".into(),
        "quantify -m lm".into(),
        "quantify -m lm --recipe paper".into(),
        "prevalence --probe probe".into(),
        format!("exemplars {EXEMPLARS}"),
        format!("explain {EXEMPLARS} --probe probe"),
        "complete -m lm --text-column text --max-tokens 2 --results 2".into(),
        "judge --as viability --discriminator head --text-column text".into(),
        "mine".into(),
    ]
}

/// Rows whose sentences need rephrasing in every way, with or without each column that steers.
fn rows(rng: &mut Rng) -> String {
    let sentences = [
        ("Owls usually hunt mice.", "hunt mice", "owl.n.01"),
        ("A crane is a tall bird", "a tall bird", "crane.n.05"),
        ("Every whale licks its calf.", "its calf", "whale.n.02"),
        (
            "Ladles aren’t used for cooking.",
            "for cooking",
            "ladle.n.01",
        ),
        ("The mole doesn’t eat “sweets”", "“sweets”", "mole.n.06"),
        ("In a hotel, you will find a bed.", "bed", "hotel.n.01"),
        ("Nurses are kind", "are kind", "nurse.n.01"),
        ("Purple elephants", "elephants", "elephant.n.01"),
    ];
    let contexts = [
        json!(["It was late.", "We looked; we saw."]),
        json!(" =A \"quote\",\ta tab\r\nand _x0041_ \u{1b} "),
    ];
    let mut lines = String::new();
    for (id, (text, property, sense)) in sentences.repeat(2).into_iter().enumerate() {
        let mut row = json!({"id": format!("r{id}"), "text": text});
        let steering = [
            ("context", rng.choice(&contexts).unwrap().clone()),
            ("ban", json!(["a; b", "c"])),
            ("category", json!("principled")),
            ("sense", json!(sense)),
        ];
        for (name, value) in steering.into_iter().filter(|_| rng.u8(..3) == 0) {
            row[name] = value;
        }
        if id < sentences.len() {
            row["property"] = property.into();
        }
        lines += &format!("{row}\n");
    }
    lines
}

/// The command's own fields for each row. A flat input repeats a row for each of its exemplars.
fn results(desk: &Desk, command: &str, file: &str) -> BTreeSet<String> {
    let own = |row: Value| {
        let fields = row.as_object().unwrap().clone().into_iter();
        let fields = fields.skip_while(|(name, _)| name != "status" && command != "mine");
        format!("{} {}", row["id"], Value::from(Map::from_iter(fields)))
    };
    let rows = desk.rows(&format!("{command} -i {file}"));
    rows.into_iter().map(own).collect()
}

fn desk_with_models() -> Desk {
    let desk = desk_with_probe();
    let row = |n| format!("Sort {n} walks,1\nSort {n} soars,0\n");
    let labels: String = (0..15).map(row).collect();
    desk.write("labels.csv", format!("exemplar,label\n{labels}"));
    desk.rows("train --as viability -m encoder -i labels.csv -o head");
    desk
}

#[test]
fn results_that_are_fed_back_give_the_direct_results() {
    let (desk, commands) = (desk_with_models(), command_lines());
    // `review` reads documents as `mine` does, and adds only flags to its rows.
    for command in COMMANDS.iter().filter(|it| it.name != "review") {
        assert!(commands.iter().any(|line| line.starts_with(command.name)));
    }
    let mut rng = Rng::with_seed(1);
    desk.write("in.jsonl", rows(&mut rng));
    let on = |file: &str| Vec::from_iter(commands.iter().map(|it| results(&desk, it, file)));
    let direct = on("in.jsonl");
    assert!(direct.iter().all(|rows| rows.len() > 5));

    let mut formats = FORMATS.repeat(2);
    rng.shuffle(&mut formats[..FORMATS.len()]);
    let mut write = |command: &str, input: &str| {
        let format = formats.remove(0);
        formats.push(format);
        let output = format!("{}.{format}", rng.u32(..));
        desk.rows(&format!("{command} -i {input} -o {output}"));
        output
    };
    let (mine, on_rows) = commands.split_last().unwrap();
    for command in on_rows {
        assert_eq!(on(&write(command, "in.jsonl")), direct, "after {command}");
    }
    let chain = [1, 0, 4, 2, 3].map(|it| &commands[it]).into_iter();
    let last = chain.fold("in.jsonl".into(), |file: String, it| write(it, &file));
    assert_eq!(on(&last), direct, "after several commands");

    desk.write(
        "essay.txt",
        "It rained.\n\n\"No,\" I said. A lion is a cat, and owls often hoot.",
    );
    let bare = |it: Value| {
        let row = json!({"doc_id": it["doc_id"], "text": it["text"], "context": it["context"]});
        format!("{row}\n")
    };
    let claims = desk.rows("mine essay.txt").into_iter().map(bare);
    desk.write("claims.jsonl", String::from_iter(claims));
    assert_eq!(on(&write(mine, "essay.txt")), on("claims.jsonl"));
}

#[test]
fn an_edit_of_a_result_is_a_choice() {
    let desk = Desk::new();
    desk.rows("parse 'A ladle is used for cooking' -o parsed.csv");
    let edited = desk
        .read("parsed.csv")
        .replace(",for cooking,", ",used for cooking,");
    desk.write("edited.csv", edited);
    desk.rows("quantify -m lm -i edited.csv -o scored.csv");
    for file in ["edited.csv", "scored.csv"] {
        let row = &desk.rows(&format!("quantify -m lm -i {file}"))[0];
        assert_eq!(row["scored_text"], "Ladles are used for cooking");
        assert_eq!(row["property"], "used for cooking");
    }

    let exemplars = |input: &str| desk.rows(&format!("exemplars {EXEMPLARS} {input}"));
    let mut row = exemplars("'Cranes are tall' --sense crane.n.05").remove(0);
    row["sense"] = "crane.n.04".into();
    desk.write("edited.jsonl", row.to_string());
    exemplars("-i edited.jsonl -o again.csv");
    assert_eq!(exemplars("-i again.csv")[0]["sense"], "crane.n.04");
}

#[test]
fn exemplars_do_not_take_the_property_and_sense_of_their_generic() {
    let desk = Desk::new();
    desk.rows(&format!(
        "explain {EXEMPLARS} 'Whales have teeth' -o flat.csv"
    ));
    let rows = desk.rows(&format!(
        "exemplars {EXEMPLARS} -i flat.csv --text-column exemplar"
    ));
    assert!(
        !rows.is_empty() && rows.iter().all(|row| row["status"] != "error"),
        "{rows:?}"
    );
}

#[test]
fn a_chosen_property_is_rephrased_with_its_sentence() {
    let desk = Desk::new();
    let cases = [
        (
            "A dog has four legs.",
            "four legs",
            "Dogs have four legs",
            "four legs",
        ),
        (
            "A dog has four legs.",
            "has four",
            "Dogs have four legs",
            "have four",
        ),
        ("A dog has four legs.", "leg", "Dogs have four legs", "leg"),
        (
            "A dog is a mammal",
            "a mammal",
            "Dogs are mammals",
            "mammals",
        ),
        (
            "A dog is a mammal",
            "mammals",
            "Dogs are mammals",
            "mammals",
        ),
        (
            "A dog likes duck eggs",
            "eggs",
            "Dogs like duck eggs",
            "eggs",
        ),
        (
            "Every cat licks its fur",
            "its fur",
            "Cats lick their fur",
            "their fur",
        ),
        (
            "Owls usually hunt mice",
            "usually hunt",
            "Owls hunt mice",
            "hunt",
        ),
        (
            "Les hiboux chassent la nuit",
            "la nuit",
            "Les hiboux chassent la nuit",
            "la nuit",
        ),
        ("In a hotel, you will find a bed", "a bed", "", ""),
        ("My dog has four legs", "four legs", "", ""),
    ];
    let row = |&(text, property, ..): &(&str, &str, &str, &str)| {
        format!("{}\n", json!({"text": text, "property": property}))
    };
    desk.write("in.jsonl", String::from_iter(cases.iter().map(row)));
    for (row, (.., text, property)) in desk.rows("quantify -m lm -i in.jsonl").iter().zip(cases) {
        let scored = ["scored_text", "property"].map(|name| row[name].as_str().unwrap_or_default());
        assert_eq!(scored, [text, property], "{row}");
        assert_ne!(row["status"], "error");
    }
}
