//! Tables with no header, nested sentences and data frames.

use super::*;

#[test]
fn a_table_with_no_header_is_read_if_its_sentences_are_plain_to_see() {
    for (name, text, first) in [
        (
            "a.csv",
            "Birds fly.\nCats, too, purr.\n",
            json!({"text": "Birds fly."}),
        ),
        (
            "a.csv",
            "Birds, mostly, fly\nCats, too, purr\nBees hum\n",
            json!({"text": "Birds, mostly, fly"}),
        ),
        (
            "-",
            "1,Birds fly\n2,Cats purr\n",
            json!({"column_1": "1", "text": "Birds fly"}),
        ),
        (
            "-",
            "Birds fly.;0,5\nCats purr.;1\n",
            json!({"text": "Birds fly.", "column_2": "0,5"}),
        ),
        (
            "a.tsv",
            "polar bear\tPolar bears swim.\t1.0\ntext\tTexts have words.\t0.7\n",
            json!({"column_1": "polar bear", "text": "Polar bears swim.", "column_3": "1.0"}),
        ),
    ] {
        let mut reader = open(name, text, &ReadOptions::default()).unwrap();
        assert_says(
            reader.take_warnings().concat(),
            &["no header", "--column-names"],
        );
        let records: Vec<_> = reader.map(Result::unwrap).collect();
        assert_eq!(
            (&columns(&records)[0], records.len()),
            (&first, text.lines().count())
        );
    }
    for text in [
        "My claims\nBirds fly.\n",
        "id,the main claim\n1,Birds fly.\n",
        "Birds fly.,Emus do not fly.\nCats purr.,Lions do not purr.\n",
        "Claims of last year\nid,claim\n1,Birds fly.\n",
    ] {
        assert_says(
            failure("a.csv", text.as_bytes()).expect(text),
            &["--column-names"],
        );
    }
}

#[test]
fn the_flags_settle_a_tables_layout() {
    let expected = json!([{"id": "1", "text": "Birds, too, fly"}]);
    let buried = format!("{}id;text\n1;Birds, too, fly", "a;text;c\n".repeat(40));
    for (text, flags) in [
        ("1;Birds, too, fly", json!({"column_names": ["id", "text"]})),
        (
            "a;b\n1;Birds, too, fly",
            json!({"column_names": ["id", "text"], "header_row": 1}),
        ),
        ("id:text\n1:Birds, too, fly", json!({"delimiter": ":"})),
        (&buried, json!({"header_row": 41})),
        (
            "| id | text |\n|---|:--|\n| 1 | Birds, too, fly |\n",
            json!({}),
        ),
        ("id; text\n1; Birds, too, fly\n", json!({})),
        ("id,text,,\n1,\"Birds, too, fly\",,\n", json!({})),
    ] {
        assert_eq!(columns(&read_with("-", text, flags)), expected, "{text}");
    }
    for (name, flags, cause) in [
        (
            "a",
            json!({"column_names": ["a", "b", "text"]}),
            "gives 3 names, but row 1 has 2 cells",
        ),
        (
            "a",
            json!({"header_row": 9}),
            "row 9, which --header-row names",
        ),
        (
            "a.json",
            json!({"delimiter": ";"}),
            "--delimiter is for tables",
        ),
        (
            "a",
            json!({"context_column": "before"}),
            "no column \"before\"",
        ),
        ("a.parquet", json!({}), "does not start as a Parquet file"),
    ] {
        assert_says(
            open(name, "id,text\n1,a", &options(flags)).unwrap_err(),
            &[cause],
        );
    }
}

#[test]
fn a_spare_column_comes_back_when_a_row_fills_it() {
    let text = format!("text,\n{}Cats purr,aside\n", "Birds fly,\n".repeat(200));
    let rows = columns(&read("a.csv", text));
    assert_eq!(rows[0], json!({"text": "Birds fly"}));
    assert_eq!(rows[200], json!({"text": "Cats purr", "column_2": "aside"}));
}

#[test]
fn stray_quotes_in_tsv_swallow_no_rows() {
    let text = "id\ttext\tscore\n1\t\"Birds fly\t1\n2\tBees hum\t1\n3\tAnts reach 1\"\t1\n4\t\"Cats\npurr\"\t1\n";
    let expected = ["\"Birds fly", "Bees hum", "Ants reach 1\"", "Cats\npurr"];
    assert_eq!(outcomes(&read("a.tsv", text)), expected);
    assert_eq!(
        read_with("a.tsv", text, json!({"input_format": "csv"})).len(),
        2
    );
}

#[test]
fn one_json_object_may_hold_the_whole_table() {
    let rows = json!([{"id": 1, "text": "Birds fly"}, {"id": 2, "text": "Cats purr"}]);
    for whole in [
        json!({"id": {"5": 1, "9": 2}, "text": {"5": "Birds fly", "9": "Cats purr"}}),
        json!({"5": rows[0], "9": rows[1]}),
        json!({"id": [1, 2], "text": ["Birds fly", "Cats purr"]}),
        json!({"columns": ["id", "text"], "index": [5, 9], "data": [[1, "Birds fly"], [2, "Cats purr"]]}),
        json!({"version": 1, "tags": ["a"], "data": rows}),
    ] {
        for text in [format!("{whole}"), format!("{whole:#}")] {
            assert_eq!(columns(&read("-", &text)), rows, "{text}");
        }
    }
    assert_eq!(
        outcomes(&read("-", r#"{"sentences": ["a", "b"]}"#)),
        ["a", "b"]
    );
    assert_eq!(
        read(
            "-",
            r#"{"text": "a", "similar": [{"text": "b"}, {"text": "c"}]}"#
        )
        .len(),
        1
    );
}

#[test]
fn sentences_and_contexts_may_be_nested() {
    let row = json!({"data": {"Sentence": "Birds fly", "before": ["Look up.", "See?"]}});
    assert_eq!(outcomes(&read("-", row.to_string())), ["Birds fly"]);
    let records = read_with(
        "-",
        row.to_string(),
        json!({"context_column": "data.before"}),
    );
    assert_eq!(records[0].context().unwrap(), "Look up. See?");

    let two = json!({"id": 1, "en": {"text": "Birds fly"}, "fr": {"text": "Les oiseaux volent"}})
        .to_string();
    assert_says(
        failure("-", two.as_bytes()).unwrap(),
        &["\"en.text\", \"fr.text\"", "--text-column"],
    );
    assert_eq!(
        outcomes(&read_with("-", two, json!({"text_column": "en.text"}))),
        ["Birds fly"]
    );
}

fn requiring(columns: &[&str]) -> ReadOptions {
    ReadOptions::default().requiring(columns)
}

#[test]
fn other_names_stand_in_for_the_generic_and_the_exemplar() {
    let pair = requiring(&["exemplar", "generic"]);
    for header in ["sentence1,sentence2", "generic,exception", "text,exemplar"] {
        let record = open("-", format!("{header}\na,b"), &pair)
            .unwrap()
            .next()
            .unwrap()
            .unwrap();
        assert_eq!(
            (&*record.get("generic").unwrap(), record.text()),
            ("a", "b")
        );
    }
    assert!(open("-", "text,label\na,1", &pair).is_err());
    let mut lone = open(
        "-",
        "sentence1,label\na,1",
        &requiring(&["exemplar", "label"]),
    )
    .unwrap();
    let record = lone.next().unwrap().unwrap();
    assert_eq!((record.get("generic"), record.text()), (None, "a"));
}
