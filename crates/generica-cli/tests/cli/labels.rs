//! `labels`, from sheets to labels, with raters who return their sheets as people do.

use serde_json::{Value, json};

use crate::desk::Desk;

/// A row of a sheet: the id, and the other cells up to the question.
type Row = (String, String);

fn sheet(desk: &Desk, name: &str) -> Vec<Row> {
    let text = desk.read(name);
    assert!(text.starts_with("\u{feff}id,"), "{text}");
    let row = |line: &str| {
        let (id, rest) = line.split_once(',').unwrap();
        let (shown, _) = rest.rsplit_once(",\"").unwrap();
        (id.to_owned(), shown.to_owned())
    };
    text.lines().skip(1).map(row).collect()
}

fn shown(desk: &Desk, name: &str) -> Vec<String> {
    let mut rows: Vec<_> = sheet(desk, name)
        .into_iter()
        .map(|(_, shown)| shown)
        .collect();
    rows.sort();
    rows
}

/// Types an answer into each row of a sheet.
fn fill(desk: &Desk, name: &str, answer: impl Fn(&str) -> &'static str) {
    let text = desk.read(name);
    let fill = |line: &str| match line.strip_suffix(",,") {
        Some(start) => format!("{start},{},\n", answer(start.rsplit_once(",\"").unwrap().0)),
        None => format!("{line}\n"),
    };
    desk.write(name, text.lines().map(fill).collect::<String>());
}

fn fill_all(desk: &Desk, folder: &str, answer: impl Fn(&str) -> &'static str) {
    (1..=3).for_each(|rater| fill(desk, &format!("{folder}/rater-{rater}.csv"), &answer));
}

/// The report and the labelled rows.
pub fn combine(desk: &Desk, arguments: &str) -> (Value, Vec<Value>) {
    let line = format!("labels combine {arguments} -o labels.jsonl --force");
    let report = desk.rows(&line).remove(0);
    let rows = desk.read("labels.jsonl");
    let rows = rows.lines().map(|row| serde_json::from_str(row).unwrap());
    (report, rows.collect())
}

pub fn column(rows: &[Value], name: &str) -> Value {
    rows.iter().map(|row| row[name].clone()).collect()
}

fn desk_with_exemplars() -> Desk {
    let desk = Desk::new();
    let exemplar = |text, template| json!({"text": text, "template": template, "confidence": 0.5});
    let rows = [
        json!({"text": "Birds can fly", "status": "ok", "instantiations": [exemplar("Owls can fly.", "t5")],
            "exceptions": [exemplar("Penguins cannot fly.", "t4"), exemplar("Birds can sing.", "t1")]}),
        json!({"text": "Why?", "status": "skipped"}),
        json!({"text": "Snakes cannot walk", "status": "ok", "instantiations": [],
            "exceptions": [exemplar("Cobras can hiss.", "t2")]}),
    ];
    desk.write("ours.jsonl", rows.map(|row| format!("{row}\n")).concat());
    desk.write(
        "baseline.csv",
        "text,kind,rank,exemplar\nBirds can fly,exception,1,owls can fly\n\
         Birds can fly,exception,2,penguins cannot fly\nFish swim,,,\n",
    );
    desk
}

#[test]
fn sheets_are_blind_shuffled_and_ask_a_shared_question_once() {
    let desk = desk_with_exemplars();
    let line = "labels sheets --as exception -i ours.jsonl -i baseline.csv";
    desk.run(&format!("{line} -o a"))
        .assert_refused(0, "left out: 2, the first at ours.jsonl, row 2");
    let expected = [
        "ALL birds can fly.,Birds can sing.",
        "ALL birds can fly.,Owls can fly.",
        "ALL birds can fly.,Penguins cannot fly.",
        "Birds can ONLY fly.,Birds can sing.",
        "Birds can ONLY fly.,Owls can fly.",
        "Birds can ONLY fly.,Penguins cannot fly.",
        "NO snakes can walk.,Cobras can hiss.",
    ];
    assert_eq!(shown(&desk, "a/rater-1.csv"), expected);
    assert_eq!(shown(&desk, "a/rater-3.csv"), expected);
    assert_ne!(desk.read("a/rater-1.csv"), desk.read("a/rater-2.csv"));
    desk.rows(&format!("{line} -o b"));
    desk.rows(&format!("{line} -o c --seed 1 --raters rater-1,bo"));
    assert_eq!(desk.read("a/rater-1.csv"), desk.read("b/rater-1.csv"));
    assert_ne!(desk.read("a/rater-1.csv"), desk.read("c/rater-1.csv"));
    assert!(desk.read("a/instructions.txt").contains("ONLY"));

    desk.assert_fails(&format!("{line} -o a"), 1, "a is not empty");
    desk.assert_fails(
        &format!("{line} -o d --raters ../x,bo"),
        2,
        "cannot name a rater",
    );
    desk.rows(&format!("{line} -o d --top 1"));
    assert_eq!(sheet(&desk, "d/rater-1.csv").len(), 5);
}

#[test]
fn an_exception_is_valid_if_it_contradicts_either_form() {
    let desk = desk_with_exemplars();
    desk.rows("labels sheets --as exception -i ours.jsonl -i baseline.csv -o round");
    fill_all(&desk, "round", |row| {
        let contradicts = ["ALL birds can fly.,Penguins", "ONLY fly.,Birds can sing"];
        if contradicts.iter().any(|part| row.contains(part)) {
            "yes"
        } else {
            "no"
        }
    });
    let (report, rows) = combine(&desk, "round");
    assert_eq!(
        (&report["kappa"], &report["labels"]),
        (&json!(1.0), &json!({"yes": 3, "no": 2}))
    );
    assert_eq!(column(&rows, "label"), json!([1, 1, 0, 0, 1]));
    assert_eq!(column(&rows, "contradicts_only"), json!([0, 1, null, 0, 0]));
    assert_eq!(column(&rows[..3], "template"), json!(["t4", "t1", "t2"]));

    let figures = desk.rows("labels precision labels.jsonl -k 1,2");
    assert_eq!(
        column(&figures[..2], "system"),
        json!(["ours.jsonl", "baseline.csv"])
    );
    assert_eq!(column(&figures, "precision"), json!([0.5, 0.0, 0.5, 0.5]));
    assert_eq!(column(&figures, "exemplars"), json!([2, 1, 3, 2]));
}

#[test]
fn an_exemplar_that_is_not_viable_is_invalid_without_being_asked_about() {
    let desk = desk_with_exemplars();
    desk.rows("labels sheets --as viability -i ours.jsonl -o first");
    fill_all(&desk, "first", |row| {
        if row.contains("sing") {
            "vague"
        } else {
            "TRUE"
        }
    });
    combine(&desk, "first");
    desk.rows("labels sheets --as exception -i labels.jsonl -o second");
    assert!(!desk.read("second/rater-1.csv").contains("sing"));
    fill_all(&desk, "second", |_| "y");
    assert_eq!(
        column(&combine(&desk, "second").1, "label"),
        json!([1, 0, 1])
    );
}

#[test]
fn two_passes_give_each_generic_its_category() {
    let desk = Desk::new();
    desk.write(
        "generics.txt",
        "Squares have corners\nDogs bark\nCars have radios\nIdeas sleep\n",
    );
    desk.rows("labels sheets --as category-1 -i generics.txt -o first");
    fill_all(&desk, "first", |row| match () {
        () if row.contains("Cars") => "no",
        () if row.contains("Ideas") => "Huh?",
        () => "yes",
    });
    desk.rows("labels combine first -o first.csv");
    desk.rows("labels sheets --as category-2 -i first.csv -o second");
    assert_eq!(
        shown(&desk, "second/rater-1.csv"),
        ["Dogs bark.", "Squares have corners."]
    );
    fill_all(&desk, "second", |row| {
        if row.contains("Squares") { "yes" } else { "no" }
    });
    assert_eq!(
        column(&combine(&desk, "second").1, "category"),
        json!(["quasi-definitional", "principled", "characterizing"])
    );
}

#[test]
fn a_quantifier_is_hidden_and_a_formula_stays_text() {
    let desk = Desk::new();
    desk.write(
        "in.csv",
        "text,context\nMost crêpes are thin.,=1+1\nCats purr,\n",
    );
    desk.rows("labels sheets --as quantifier -i in.csv -o round");
    assert_eq!(
        shown(&desk, "round/rater-1.csv"),
        ["'=1+1,___ crêpes are thin.", ",___ cats purr."]
    );
    fill_all(&desk, "round", |row| {
        if row.contains("cats") {
            "Generic"
        } else {
            "all"
        }
    });
    // As a spreadsheet saves it in an encoding that lacks the letter.
    desk.write(
        "round/rater-1.csv",
        desk.read("round/rater-1.csv").replace('ê', "?"),
    );
    assert_eq!(
        column(&combine(&desk, "round").1, "quantifier"),
        json!(["all", "gen"])
    );
}

fn desk_with_round() -> (Desk, [String; 3]) {
    let desk = Desk::new();
    desk.write(
        "in.csv",
        "generic,exemplar\nTrees grow,Oaks grow\nTrees grow,Elms grow\nTrees grow,Logs burn\n",
    );
    desk.rows("labels sheets --as instantiation -i in.csv -o round");
    let rows = sheet(&desk, "round/rater-1.csv");
    let id = |word| {
        rows.iter()
            .find(|row| row.1.contains(word))
            .unwrap()
            .0
            .clone()
    };
    let ids = ["Oaks", "Elms", "Logs"].map(id);
    (desk, ids)
}

#[test]
fn sheets_come_back_in_any_shape() {
    let (desk, [oaks, elms, logs]) = desk_with_round();
    let upper = logs.to_uppercase();
    desk.write(
        "ann.csv",
        format!("My answers\n\nAnswer;ID;Comment\nN;{upper};odd\n;;\n Yes ;{oaks};\n;{elms};\n"),
    );
    desk.write(
        "bo.tsv",
        "statement\tsentence\tanswer\ntrees grow\tOaks grow\t1,0\nTrees grow.\tElms grow.\t0\n",
    );
    let long = [
        ("Cy", &oaks, json!(true)),
        ("cy", &elms, json!(1)),
        ("CY", &logs, json!("no.")),
    ];
    let long = long.map(|(rater, id, answer)| {
        format!("{}\n", json!({"rater": rater, "id": id, "answer": answer}))
    });
    desk.write("long.jsonl", long.concat());

    let inputs = "ann.csv bo.tsv long.jsonl ann.csv --key round --method majority";
    let (report, rows) = combine(&desk, &format!("{inputs} --all"));
    let raters = report["raters"].as_array().unwrap();
    assert_eq!(column(raters, "name"), json!(["ann", "bo", "Cy"]));
    assert_eq!(column(raters, "answers"), json!([2, 2, 3]));
    assert_eq!(column(&rows, "label"), json!([1, null, 0]));
    assert_eq!(
        (&report["ties"], &rows[1]["reason"]),
        (&json!(1), &json!("the raters are tied (yes 1, no 1)"))
    );
    assert_eq!(rows[2]["comments"], json!(["odd"]));
    let run = desk.run(&format!("labels combine {inputs} -o out.csv"));
    run.assert_refused(0, "out.csv leaves out 1 row with a tie");
}

#[test]
fn every_fault_is_named_with_its_file_and_row() {
    let (desk, [oaks, elms, logs]) = desk_with_round();
    desk.write(
        "round/ann.csv",
        format!("id,sentence,answer\n{oaks},,yse\n{elms},Logs burn.,no\nq1-x,,no\n{logs},,no\n{logs},,yes\n"),
    );
    let run = desk.run("labels combine round -o out.csv");
    for fault in [
        "ann.csv, row 2: unknown answer \"yse\"",
        "only some columns sorted",
        "ann.csv, row 4: the key has no question",
        "ann.csv, row 6: ann answers \"yes\" here, but \"no\" at round/ann.csv, row 5",
    ] {
        run.assert_refused(1, fault);
    }
    assert!(!desk.path("out.csv").exists());

    desk.assert_fails("labels combine round/rater-1.csv", 1, "nobody has answered");
    fill(&desk, "round/rater-1.csv", |_| "yes");
    desk.write("moved.csv", desk.read("round/rater-1.csv"));
    desk.assert_fails("labels combine moved.csv", 1, "--key");
    desk.assert_fails(
        "labels combine moved.csv --key round -o moved.csv --force",
        1,
        "also an input",
    );
    let key = desk.read("round/key.json");
    desk.write(
        "round/key.json",
        key.replace("\"version\": 1", "\"version\": 2"),
    );
    desk.assert_fails("labels combine round", 1, "version 2");
}

#[test]
fn labels_that_lie_among_the_sheets_are_not_taken_for_a_rater() {
    let (desk, _) = desk_with_round();
    fill_all(&desk, "round", |_| "yes");
    let line = "labels combine round -o round/labels.csv --force";
    assert_eq!(desk.rows(line), desk.rows(line));
}

#[test]
fn ratings_from_elsewhere_need_no_key() {
    let desk = Desk::new();
    desk.write(
        "wide.csv",
        "text,ann,bo,cy\nOwls hoot,all,most,ALL\nCats are grey,some,few,some\n",
    );
    let (_, rows) = combine(&desk, "wide.csv --as prevalence --rater-columns ann,bo,cy");
    assert_eq!(column(&rows, "label"), json!(["all", "some"]));
    assert!((rows[1]["prevalence"].as_f64().unwrap() - 0.25).abs() < 1e-9);
    desk.assert_fails(
        "labels combine wide.csv --rater-columns ann,bo",
        1,
        "--as or --answers",
    );
    desk.assert_fails(
        "labels combine wide.csv --rater-columns ann,di",
        1,
        "no column \"di\"",
    );
}

#[test]
fn combined_labels_train_a_discriminator_as_they_are() {
    let desk = Desk::new();
    let row = |n| format!("Kind {n} flies,Sort {n} walks\nKind {n} flies,Sort {n} soars\n");
    desk.write(
        "in.csv",
        ["generic,exemplar\n".to_owned()]
            .into_iter()
            .chain((0..15).map(row))
            .collect::<String>(),
    );
    desk.rows("labels sheets --as instantiation -i in.csv -o round");
    fill_all(&desk, "round", |row| match () {
        () if row.contains("Sort 7 ") => "",
        () if row.contains("soars") => "yes",
        () => "no",
    });
    desk.rows("labels combine round -o labels.csv");
    let report = desk
        .rows("train --as instantiation -m encoder -i labels.csv -o head")
        .remove(0);
    let rows = [&report["training_rows"], &report["chosen"]["dev"]["rows"]];
    assert_eq!(
        rows.map(|count| count.as_u64().unwrap())
            .iter()
            .sum::<u64>(),
        28
    );
}
