//! `generica mine` on files, folders and pipes.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::desk::{Desk, Run};

fn places(rows: &[Value]) -> Vec<String> {
    let place = |row: &Value| {
        format!(
            "{} {} {}",
            row["doc_id"].as_str().unwrap(),
            row["start"],
            row["text"].as_str().unwrap()
        )
    };
    rows.iter().map(place).collect()
}

fn piped(desk: &Desk, line: &str, input: impl AsRef<[u8]>) -> Run {
    desk.write("piped", input);
    let mut command = desk.command(line);
    command.stdin(File::open(desk.path("piped")).unwrap());
    Run::of(command)
}

/// Rows of documents, which fill several batches.
fn documents(count: usize) -> String {
    let filler = "The night was long. ".repeat(60);
    let row = |id| {
        json!({"id": id, "text": format!("Owls have {id} feathers. {filler}Most bees sting.")})
            .to_string()
            + "\n"
    };
    (0..count).map(row).collect()
}

#[test]
fn a_row_has_the_fields_of_the_interface() {
    let desk = Desk::new();
    desk.write(
        "a.txt",
        "\u{feff}Café time.\r\nMost owls hunt mice. Children are playing outside.",
    );
    let mut rows = desk.rows("mine a.txt");
    assert!(rows[0]["confidence"].take().as_f64().unwrap() > 0.5);
    let expected = json!({"doc_id": "a.txt", "start": 12, "end": 32, "line": 2,
        "text": "Most owls hunt mice.", "quantifier": "most", "form": "plural", "hedge": null, "frame": null, "people": false,
        "context": "Café time.", "confidence": null});
    assert_eq!(rows, [expected]);
    assert_eq!(desk.rows("mine a.txt --min-confidence 0").len(), 2);
    desk.assert_fails("mine a.txt --min-confidence 50", 2, "from 0 to 1");
    desk.assert_fails("mine a.txt b.txt", 1, "cannot read b.txt");
}

#[test]
fn a_folder_is_read_in_order_and_nothing_is_left_out_unreported() {
    let desk = Desk::new();
    for folder in ["c/.git", "c/documents", "c/attributes"] {
        fs::create_dir_all(desk.path(folder)).unwrap();
    }
    desk.write("c/b.md", "# Bees\n\n**Bees** make honey.");
    desk.write("c/a.HTML", "<p>Owls hunt mice.</p>");
    desk.write("c/broken.txt.gz", b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xff\xff");
    desk.write("c/photo.png", "Cows eat grass.");
    desk.write("c/.git/x.txt", "Cows eat grass.");
    desk.write("c/attributes/0.jsonl", r#"{"id": "d1", "attributes": {}}"#);
    let dolma = "{\"id\": \"d1\", \"text\": \" Cats eat fish.\", \"metadata\": {}}\n{oops\n{\"text\": \"Dogs have tails.\"}\n";
    desk.write("c/documents/0.json", dolma);

    let expected = [
        "c/a.HTML 3 Owls hunt mice.",
        "c/b.md 10 Bees make honey.",
        "d1 1 Cats eat fish.",
        "c/documents/0.json:3 0 Dogs have tails.",
    ];
    assert_eq!(places(&desk.rows("mine c")), expected);
    let run = desk.run("mine c --strict");
    for cause in [
        ".git/",
        "photo.png",
        "attributes/",
        "broken.txt.gz",
        "0.json, row 2",
        "could not be read: 2",
    ] {
        run.assert_refused(1, cause);
    }
    desk.assert_fails("mine c/broken.txt.gz", 1, "broken.txt.gz");

    // Its own output, left in the folder, is no document.
    desk.rows("mine c -o c/out.jsonl --report c/out.html");
    desk.rows("mine c -o c/out.jsonl --report c/out.html --force");
    assert_eq!(places(&desk.rows("mine c")), expected);
}

#[test]
fn standard_input_and_packed_rows_are_read() {
    let desk = Desk::new();
    for (flags, input, start) in [
        ("", "Owls hunt mice.", 0),
        ("-", "\n<!DOCTYPE html><p>Owls hunt mice.", 19),
        ("--markup markdown", "*Owls* hunt mice.", 1),
        (
            "--text-column body --markup html",
            r#"{"body": "<i>Owls</i> hunt mice."}"#,
            3,
        ),
    ] {
        let run = piped(&desk, &format!("mine {flags}"), input);
        let row: Value = serde_json::from_str(&run.output).unwrap();
        assert_eq!(
            (&row["text"], &row["start"]),
            (&json!("Owls hunt mice."), &json!(start))
        );
    }
    desk.write("a.txt", "Owls hunt mice.");
    for file in ["rows.parquet", "rows.jsonl.zst", "rows.csv.gz"] {
        desk.rows(&format!("mine a.txt -o {file}"));
        assert_eq!(
            places(&desk.rows(&format!("mine {file}"))),
            ["a.txt 0 Owls hunt mice."]
        );
    }
}

#[test]
fn its_rows_pipe_into_quantify() {
    let desk = Desk::new();
    let mined = piped(
        &desk,
        "mine",
        "In winter, most birds fly south. Owls usually hunt mice.",
    );
    let scored = piped(&desk, "quantify --model lm --strict", &mined.output);
    assert_eq!(
        (scored.status, scored.output.lines().count()),
        (0, 2),
        "{scored:?}"
    );
}

#[test]
fn a_report_replaces_nothing_unasked() {
    let desk = Desk::new();
    desk.write("a.html", "<p>Owls hunt mice.</p>");
    assert_eq!(desk.rows("mine a.html --report r.html").len(), 1);
    assert!(desk.read("r.html").contains(">Owls hunt mice.</mark>"));
    desk.assert_fails("mine a.html --report r.html", 1, "already exists");
    desk.assert_fails("mine a.html --report a.html --force", 1, "also an input");
    desk.assert_fails("mine a.html --report x/r.html", 1, "cannot write x/r.html");
    desk.assert_fails("mine a.html --report r.csv -o ./r.csv", 2, "the same file");
}

#[test]
fn threads_and_interruptions_change_no_row() {
    let desk = Desk::new();
    let whole = documents(700);
    let unbroken = piped(&desk, "mine --threads 1", &whole).output;
    assert_eq!(unbroken.matches("Most bees sting.\"").count(), 700);
    assert_eq!(piped(&desk, "mine --threads 3", &whole).output, unbroken);

    // An input that breaks off leaves the run unfinished.
    desk.write("whole.jsonl", &whole);
    desk.rows("mine whole.jsonl --context-chars 9999 -o rows.jsonl.gz");
    let packed = fs::read(desk.path("rows.jsonl.gz")).unwrap();
    let from = |bytes: &[u8], line: &str| piped(&desk, line, bytes);
    let unbroken = from(&packed, "mine --report whole.html").output;
    for (output, report) in [("a.jsonl", ""), ("b.jsonl", "--report b.html")] {
        let line = format!("mine -o {output} {report} --resume");
        from(&packed[..packed.len() / 2], &line).assert_refused(1, "cut short");
        assert!((1..unbroken.len()).contains(&desk.read(output).len()));
        from(&packed, &format!("{line} --min-confidence 0.9"))
            .assert_refused(1, "--min-confidence");
        assert_eq!(from(&packed, &line).status, 0);
        assert_eq!(desk.read(output), unbroken);
    }
    assert_eq!(desk.read("b.html"), desk.read("whole.html"));
}

#[test]
fn a_table_keeps_the_place_of_each_format_in_a_folder() {
    let desk = Desk::new();
    fs::create_dir(desk.path("c")).unwrap();
    desk.write("c/a.txt", "\nCats eat fish.");
    desk.write(
        "c/b.docx",
        include_bytes!("../../../generica/tests/documents/owls.docx"),
    );
    desk.write(
        "c/c.pdf",
        include_bytes!("../../../generica/tests/documents/owls.pdf"),
    );
    desk.rows("mine c -o out.csv");
    let table = desk.read("out.csv");
    for cells in [
        ",line,page,paragraph,",
        ",2,,,Cats",
        ",,,3,Bees",
        ",,2,,Bees",
    ] {
        assert!(table.contains(cells), "{table}");
    }
    let run = piped(&desk, "mine", fs::read(desk.path("c/b.docx")).unwrap());
    assert!(run.output.contains(r#""paragraph":3"#), "{run:?}");
}

#[test]
fn a_review_finds_its_faults_before_it_fetches_a_model() {
    let desk = Desk::new();
    desk.write("a.txt", "Birds can fly.");
    desk.write("empty.txt", "");
    desk.assert_fails("review b.txt", 1, "cannot read b.txt");
    desk.assert_fails("review a.txt --source b.txt", 1, "cannot read b.txt");
    desk.assert_fails(
        "review a.txt --source empty.txt",
        2,
        "--source holds no text",
    );
    desk.assert_fails(
        "review empty.txt --source a.txt --report a.txt --force",
        1,
        "a.txt",
    );
    desk.assert_fails(
        "mine a.txt --recipe paper --forms mass",
        2,
        "--forms may only be plural",
    );
    assert_eq!(desk.read("a.txt"), "Birds can fly.");
}
