//! `export`, on results that are set by hand and written as `explain` writes them.

use generica::data::{ConceptNet, DataStore};
use generica::workbench::{Explain, Request, schema};
use generica_tables::records::{ReadOptions, Reader, Writer};
use serde_json::{Value, json};

use crate::desk::Desk;

fn exemplar(text: &str, template: &str, subtype: Option<&str>, synset: Option<&str>) -> Value {
    json!({"text": text, "template": template, "subtype": subtype, "source": "lm", "confidence": 0.9, "synset": synset})
}

fn answer(verdict: &str, grounds: Option<&str>) -> Value {
    json!({"status": "ok", "verdict": verdict, "grounds": grounds, "verdict_confidence": 0.8, "summary": "…", "rank_model": "lm"})
}

fn results() -> Vec<(&'static str, Value)> {
    let member = |name, is_member: bool, verdict| json!({"name": name, "is_member": is_member, "prevalence": 0.25, "verdict": verdict, "confidence": 0.7});
    let mut birds = answer("holds", Some("majority"));
    birds["concept_synset"] = "bird.n.01".into();
    birds["sense"] = "bird.n.01".into();
    birds["logical_form"] = "…".into();
    birds["exceptions"] = json!([
        exemplar(
            "Penguins cannot fly.",
            "t4",
            Some("penguins"),
            Some("penguin.n.01")
        ),
        exemplar("Owls cannot fly.", "t4", Some("owls"), Some("owl.n.01")),
        exemplar("Birds can swim.", "t1", None, None),
    ]);
    birds["instantiations"] = json!([exemplar("Eagles can soar.", "t7", Some("eagles"), None)]);
    birds["members"] = json!([
        member("Emu", true, "fails"),
        member("penguins", true, "holds"),
        member("bats", false, "holds"),
    ]);
    vec![
        ("Birds can fly", birds),
        (
            "Nurses are kind",
            json!({"status": "skipped", "reason": "people"}),
        ),
        ("Horses have gills", answer("fails", Some("rare"))),
        ("Ducks are female", answer("fails", Some("commonplace"))),
        ("Not all cats are black", answer("holds", Some("majority"))),
        ("No snakes have legs", answer("holds", Some("majority"))),
        ("Moles are blind", answer("unsure", None)),
    ]
}

fn write(desk: &Desk, name: &str) {
    let (texts, fields): (Vec<_>, Vec<_>) = results().into_iter().unzip();
    let layout = schema::layout(&Explain::default().fields());
    let mut writer = Writer::create(&desk.path(name), None, layout, &[], false).unwrap();
    let records = Reader::from_sentences(texts, &ReadOptions::default()).unwrap();
    for (record, fields) in records.zip(fields) {
        let fields = serde_json::from_value(fields).unwrap();
        writer.write(&record.unwrap(), fields).unwrap();
    }
    writer.finish().unwrap();
}

#[track_caller]
fn triples(desk: &Desk, flags: &str) -> Vec<Value> {
    assert!(
        desk.rows(&format!("export {flags} -o triples.jsonl --force"))
            .is_empty()
    );
    let row = |line| serde_json::from_str(line).unwrap();
    desk.read("triples.jsonl").lines().map(row).collect()
}

fn shown(rows: &[Value], columns: &[&str]) -> Vec<String> {
    let line =
        |row: &Value| Vec::from_iter(columns.iter().filter_map(|it| row[it].as_str())).join(" ");
    rows.iter().map(line).collect()
}

fn edges(desk: &Desk, flags: &str) -> Vec<String> {
    let assertions = desk.run(&format!("export --to conceptnet {flags}")).output;
    let edge = |line: &str| {
        Vec::from_iter(line.split('\t'))[1..4]
            .join(" ")
            .replace("/c/en/", "")
    };
    assertions.lines().map(edge).collect()
}

#[test]
fn every_format_of_results_gives_the_same_statements() {
    let desk = Desk::new();
    let mut first = None;
    for extension in ["jsonl", "json", "csv", "tsv.gz", "parquet", "xlsx"] {
        write(&desk, &format!("in.{extension}"));
        let mut rows = triples(&desk, &format!("-i in.{extension}"));
        for row in &mut rows {
            assert_eq!(row["source"].take(), format!("in.{extension}"));
            assert!(row["row"].take().is_u64());
        }
        assert_eq!(*first.get_or_insert(rows.clone()), rows, "{extension}");
    }
    let rows = first.unwrap();
    let columns = [
        "role",
        "quantifier",
        "subject",
        "relation",
        "object",
        "verdict",
        "synset",
    ];
    assert_eq!(
        shown(&rows, &columns),
        [
            "generic bird CapableOf fly holds bird.n.01",
            "exception penguin NotCapableOf fly holds penguin.n.01",
            "exception owl NotCapableOf fly holds owl.n.01",
            "alternative bird CapableOf swim holds bird.n.01",
            "instantiation eagle CapableOf soar holds",
            "exception emu NotCapableOf fly holds",
            "generic horse HasA gills fails",
            "generic duck HasProperty female fails",
            "generic some cat NotHasProperty black holds",
            "generic all snake NotHasA legs holds",
            "generic mole HasProperty blind unsure",
        ]
    );
    let emus = ["text", "confidence", "prevalence", "model"].map(|it| rows[5][it].clone());
    assert_eq!(json!(emus), json!(["Emus cannot fly.", 0.7, 0.75, "lm"]));
}

#[test]
fn only_defaults_and_subtypes_become_assertions_and_our_importer_reads_them() {
    let desk = Desk::new();
    write(&desk, "in.csv");
    assert_eq!(
        edges(&desk, "-i in.csv"),
        [
            "/r/CapableOf bird/n/wn/animal fly",
            "/r/NotCapableOf penguin/n/wn/animal fly",
            "/r/IsA penguin/n/wn/animal bird/n/wn/animal",
            "/r/NotCapableOf owl/n/wn/animal fly",
            "/r/IsA owl/n/wn/animal bird/n/wn/animal",
            "/r/CapableOf bird/n/wn/animal swim",
            "/r/CapableOf eagle soar",
            "/r/IsA eagle bird/n/wn/animal",
            "/r/NotCapableOf emu fly",
            "/r/IsA emu bird/n/wn/animal",
            "/r/NotHasA snake legs",
        ]
    );
    assert_eq!(
        desk.run("export -i in.csv --to conceptnet -o assertions.csv")
            .status,
        0
    );
    assert_eq!(
        desk.run("data download conceptnet --from assertions.csv")
            .status,
        0
    );
    let installed = ConceptNet::open(&DataStore::new(desk.path("home/data")));
    assert_eq!(
        installed.unwrap().unwrap().subtypes("bird"),
        ["eagle", "owl", "penguin", "emu"]
    );
}

/// Labels for `task`, from two raters who give `answer` to each row of their sheets.
fn label(desk: &Desk, task: &str, answer: fn(&str) -> &str) {
    assert_eq!(
        desk.run(&format!(
            "labels sheets --as {task} -i in.jsonl --raters 2 -o {task}"
        ))
        .status,
        0
    );
    for sheet in ["rater-1.csv", "rater-2.csv"].map(|name| format!("{task}/{name}")) {
        let fill = |line: &str| match line.strip_suffix(",,") {
            Some(question) => format!("{question},{},\n", answer(question)),
            None => format!("{line}\n"),
        };
        desk.write(
            &sheet,
            String::from_iter(desk.read(&sheet).lines().map(fill)),
        );
    }
    desk.rows(&format!("labels combine {task} -o {task}.csv"));
}

#[test]
fn labels_override_the_model_from_their_own_file_or_as_the_results() {
    let desk = Desk::new();
    write(&desk, "in.jsonl");
    label(&desk, "viability", |row| {
        if row.contains("Owls") { "no" } else { "yes" }
    });
    label(&desk, "prevalence", |row| match () {
        () if row.contains("Moles") => "none",
        () if row.contains("Horses") => "most",
        () if row.contains("Birds") => "some",
        () => "",
    });
    let columns = ["subject", "verdict", "judged_by"];
    let rows = triples(
        &desk,
        "-i in.jsonl --labels viability.csv --labels prevalence.csv",
    );
    assert_eq!(
        shown(&rows, &columns),
        [
            "bird unsure people",
            "penguin holds people",
            "bird holds people",
            "eagle holds people",
            "emu holds model",
            "horse holds people",
            "duck fails model",
            "cat holds model",
            "snake holds model",
            "mole fails people",
        ]
    );
    assert_eq!(rows[0]["prevalence"], 0.35);
    let denial = "/r/NotHasProperty mole blind".to_owned();
    assert!(edges(&desk, "-i in.jsonl --labels prevalence.csv").contains(&denial));
    let own = shown(&triples(&desk, "-i viability.csv"), &columns);
    assert_eq!(own[1..], shown(&rows[1..5], &columns));

    label(&desk, "quantifier", |_| "most");
    desk.assert_fails(
        "export -i in.jsonl --labels quantifier.csv",
        1,
        "row 2: it has no label of what is true",
    );
}

#[test]
fn what_is_no_result_is_refused_with_its_cause_and_leaves_the_output_alone() {
    let desk = Desk::new();
    desk.write("graph.ttl", "earlier");
    let good = "text,status,verdict,prevalence\nOwls fly,ok,holds,0.9\n";
    let flat = "text,status,kind,rank,exemplar,template,subtype";
    for (table, cause) in [
        (String::new(), "no rows"),
        ("text\nOwls fly\n".into(), "row 2: it has no \"status\""),
        (
            "text,status,winner\nOwls fly,ok,all\n".into(),
            "row 2: it has no \"verdict\"",
        ),
        (
            "text,status,reason\nPoles ski,skipped,people\n".into(),
            "no row has a verdict",
        ),
        (
            format!("{good}Cats fly,ok,maybe,0.1\n"),
            "row 3: \"verdict\" is not",
        ),
        (
            format!("{good}Cats fly,ok,fails,12\n"),
            "row 3: \"prevalence\" is \"12\"",
        ),
        (format!("{good}Cats fly,ok\n"), "row 3"),
        (
            format!("{good}Hello,ok,holds,1\n"),
            "row 3: it has an answer, but is no generic",
        ),
        (
            format!("{flat}\nBirds fly,ok,exception,1,Emus do not fly.,t4,emus\n"),
            "has no \"confidence\"",
        ),
    ] {
        desk.write("in.csv", table);
        desk.assert_fails("export -i in.csv -o graph.ttl --force", 1, cause);
    }
    desk.write("in.csv", good);
    desk.assert_fails("export -i in.csv -o graph.ttl", 1, "already exists");
    desk.assert_fails("export -i in.csv -o in.csv --force", 1, "also an input");
    desk.assert_fails("export -i in.csv -o graph.owl", 2, "--to is needed");
    desk.assert_fails("export -i in.csv --to turtle -o graph.ttl.gz", 2, "gzip");
    assert_eq!(desk.read("graph.ttl"), "earlier");
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 4);
}

#[test]
fn the_exemplars_of_a_real_run_are_all_exported_and_their_generic_is_no_default() {
    let desk = Desk::new();
    let flags = "-m lm --rank-model lm --subtypes wordnet --templates t4,t5 --min-confidence 0";
    desk.rows(&format!("exemplars {flags} -o found.jsonl 'Owls can hunt'"));
    let found: Value = serde_json::from_str(&desk.read("found.jsonl")).unwrap();
    let lists = ["exceptions", "instantiations"].map(|it| found[it].as_array().unwrap().clone());
    let rows = triples(&desk, "-i found.jsonl");
    assert!(
        rows.len() > 1 && rows[0]["verdict"].is_null() && rows[0]["model"] == "lm",
        "{rows:?}"
    );
    assert_eq!(
        shown(&rows[1..], &["text"]),
        shown(&lists.concat(), &["text"])
    );
    assert!(rows.iter().all(|row| row["object"] == "hunt"));
    assert!(
        !edges(&desk, "-i found.jsonl")
            .iter()
            .any(|it| it.starts_with("/r/CapableOf owl/"))
    );
}
