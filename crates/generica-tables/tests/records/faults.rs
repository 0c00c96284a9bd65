//! A bad row is reported and passed; a bad file is refused with its cause.

use generica_tables::records::Given;

use super::*;

#[track_caller]
fn assert_bad_middle_row(name: &str, bytes: &[u8], row: u64, cause: &str) -> Record {
    let mut records = read(name, bytes);
    let outcomes = outcomes(&records);
    assert_eq!(outcomes.len(), 3, "{outcomes:?}");
    assert_eq!([&outcomes[0], &outcomes[2]], ["Bées hum", "Cats purr"]);
    assert_says(&outcomes[1], &[&format!("{name}, row {row}: "), cause]);
    records.swap_remove(1)
}

#[test]
fn a_bad_row_of_a_table_spoils_no_other() {
    for (row, cause) in [
        (
            &b"2,Birds, mostly, fly"[..],
            "\" mostly, fly\" is left over",
        ),
        (b"2", "the header has 2 cells, but this row has 1"),
        (b"2,\"Birds fly", "nothing closes"),
        (b"2, ", "\"text\" is empty"),
        (b"2,caf\xE9", "not UTF-8"),
        (b"2,a\0b", "binary data"),
        (
            format!("2,a{}", ",".repeat(100_000)).as_bytes(),
            "more columns than the limit",
        ),
        (
            format!("2,{}", "é".repeat(20_001)).as_bytes(),
            "\"text\" has 20001 characters, and the limit is 20000",
        ),
    ] {
        for last in ["3,Cats purr", "3,\"Cats purr\""] {
            let bytes = [
                "id,text\n1,Bées hum\n".as_bytes(),
                row,
                b"\n",
                last.as_bytes(),
            ]
            .concat();
            let record = assert_bad_middle_row("a.csv", &bytes, 3, cause);
            assert_eq!(record.get("id").unwrap(), "2");
        }
    }
}

#[test]
fn a_bad_row_of_json_spoils_no_other() {
    let first = r#"{"text": "Bées hum"}"#;
    let last = r#"{"text": "Cats purr"}"#;
    let deep = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
    let deep = format!("{{\"a\": {deep}}}");
    for (row, cause) in [
        (r#"{"text": oops}"#, "not valid JSON"),
        (r#"{"text": 7}"#, "holds a number, not text"),
        (r#"{"text": null}"#, "is empty"),
        (r#"{"id": 2}"#, "no column \"text\""),
        (r#"{"text": "a", "text": "b"}"#, "appears twice"),
        ("[1, 2]", "neither"),
        (&deep, "nested deeper than the limit of 127 levels"),
    ] {
        assert_bad_middle_row("a", format!("{first}\n{row}\n{last}").as_bytes(), 2, cause);
        assert_bad_middle_row("a", format!("[{first},{row},{last}]").as_bytes(), 2, cause);
    }
    for row in ["{", r#"{"text": "Birds"#, "oops"] {
        let record =
            assert_bad_middle_row("a", format!("{first}\n{row}\n{last}").as_bytes(), 2, "JSON");
        assert_eq!(record.get("unparsed").unwrap(), row);
    }
    let records = read("a", format!("{{oops\n{{\"id\": 1}}\n{last}"));
    assert_eq!(
        records.iter().map(Record::text).collect::<Vec<_>>(),
        ["", "", "Cats purr"]
    );
}

#[test]
fn an_older_encoding_is_detected_and_named() {
    use encoding_rs::{WINDOWS_1251, WINDOWS_1252};
    for (encoding, text) in [
        (WINDOWS_1252, "Naïve birds fly"),
        (WINDOWS_1252, "Cafés sell crème brûlée"),
        (WINDOWS_1252, "Piñatas cost £5"),
        (WINDOWS_1252, "Birds don’t freeze at 0 °C – “mostly”…"),
        (WINDOWS_1252, "Cells are 10 µm wide"),
        (WINDOWS_1252, "Smørrebrød is sold in Århus"),
        (WINDOWS_1251, "Птицы летают над лесом"),
    ] {
        // Far beyond the first buffer.
        let table = format!("text\n{}{text}\n", "Birds fly\n".repeat(10_000));
        let file = Given::File(encoding.encode(&table).0.into_owned());
        let mut reader = file.into_reader("a.csv", &ReadOptions::default()).unwrap();
        assert_says(
            reader.take_warnings().concat(),
            &[encoding.name(), "--encoding"],
        );
        assert_eq!(reader.last().unwrap().unwrap().columns()["text"], text);
    }
}

#[test]
fn what_cannot_be_detected_asks_for_its_encoding() {
    let late = ["Birds fly\n".repeat(10_000).as_bytes(), b"caf\xE9"].concat();
    assert_says(
        &outcomes(&read("-", late))[10_000],
        &["row 10001", "--encoding"],
    );

    let unmarked = b"A\0n\0t\0s\0";
    assert_says(failure("a", unmarked).unwrap(), &["--encoding"]);
    assert_eq!(
        outcomes(&read_with("a", unmarked, json!({"encoding": "utf-16"}))),
        ["Ants"]
    );
}

#[test]
fn a_row_over_the_limit_is_refused_but_a_long_array_is_not() {
    let long = "é".repeat(9 << 20);
    for (text, row) in [
        (format!("Bées hum\n{long}\nCats purr"), 2),
        (format!("text\nBées hum\n{long}\nCats purr"), 3),
        (
            format!("{{\"text\":\"Bées hum\"}}\n\"{long}\"\n\"Cats purr\""),
            2,
        ),
        (format!("[\"Bées hum\",\"{long}\",\"Cats purr\"]"), 2),
    ] {
        assert_bad_middle_row("a", text.as_bytes(), row, "limit of 16 MiB");
    }
    let half = &long[..9 << 20];
    let row = json!({"text": "Bées hum", "context": half});
    let records = read("a", format!("[{row}, {row}]"));
    assert_eq!(outcomes(&records), ["Bées hum"; 2]);
    assert!(records[1].context().unwrap() == half);
}

#[test]
fn a_missing_column_lists_those_that_were_found() {
    for (name, text) in [
        ("a.csv", "id,claim\n1,Birds fly\n"),
        ("a.csv", "Title\nid;claim\n1;Birds fly\n"),
        ("a.csv", ",id,claim\n0,1,generic\n"),
        ("-", "id,claim\n1,generic\n"),
        ("-", "id\tclaim\n1\tBirds fly\n"),
        ("-", r#"{"id": 1, "claim": "Birds fly"}"#),
    ] {
        let error = open(name, text, &ReadOptions::default()).unwrap_err();
        assert_says(error, &[name, "\"id\", \"claim\"", "--text-column"]);
    }
}

#[test]
fn files_that_are_not_text_are_named() {
    for (bytes, kind) in [
        (&b"PAR1\x15\0"[..], "Parquet"),
        (b"PK\x03\x04", "xlsx"),
        (b"\x28\xB5\x2F\xFD", "zstd"),
        (b"\x7FELF\x02\x01\0\0", "binary data"),
        (b"\x1F\x8Bnonsense, not gzip", "gzip data is damaged"),
    ] {
        assert_says(
            open("a.csv", bytes, &ReadOptions::default()).unwrap_err(),
            &["a.csv", kind],
        );
    }
    let options = crate::options(serde_json::json!({"encoding": "klingon"}));
    assert_says(
        open("a", "", &options).unwrap_err(),
        &["unknown encoding \"klingon\""],
    );
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path().to_owned(), folder.path().join("absent.csv")] {
        let error = Reader::open(&path, &ReadOptions::default()).unwrap_err();
        assert_says(error, &["cannot read", path.to_str().unwrap()]);
    }
}

#[test]
fn a_file_that_is_cut_short_ends_in_an_error_after_its_whole_rows() {
    let packed = gzip("Birds fly\n".repeat(50_000).as_bytes());
    for (bytes, cause) in [
        (
            &packed[..packed.len() / 2],
            "gzip data is damaged or cut short",
        ),
        (
            br#"["Birds fly", "Bir"#,
            "from row 2 on: the JSON array never ends",
        ),
        (br#"["Birds fly"] and more"#, "text follows"),
    ] {
        let mut results: Vec<_> = open("a", bytes, &ReadOptions::default()).unwrap().collect();
        assert_says(results.pop().unwrap().unwrap_err(), &[cause]);
        assert!(!results.is_empty());
        assert!(
            results
                .into_iter()
                .all(|record| record.unwrap().text() == "Birds fly")
        );
    }
}
