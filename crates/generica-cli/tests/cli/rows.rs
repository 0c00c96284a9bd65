//! What every sentence command does with rows, shown on `parse` and `quantify`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::desk::Desk;

#[test]
fn parse_needs_no_model() {
    let rows = Desk::new().rows("parse 'Most ladles are not used for cooking.'");
    let expected = json!({"text": "Most ladles are not used for cooking.", "status": "ok", "notes": [], "quantifier": "most",
        "concept": "ladles", "relation": "are not used", "property": "for cooking", "negated": true});
    assert_eq!(rows, [expected]);
}

#[test]
fn a_given_property_steers_the_parser() {
    let desk = Desk::new();
    desk.write(
        "rows.csv",
        "text,property\nTime flies like arrows,arrows\nTime flies like arrows,like arrows\n",
    );
    let concepts: Vec<_> = desk
        .rows("parse -i rows.csv")
        .iter()
        .map(|row| row["concept"].clone())
        .collect();
    assert_eq!(concepts, ["Time flies", "Time"]);
}

#[test]
fn each_bad_sentence_gets_its_reason_and_the_rest_their_scores() {
    let desk = Desk::new();
    let line = "quantify -m lm '' 'Can birds fly?' 'Purple elephants' 'Les oiseaux peuvent voler très haut' 'Birds fly'";
    let rows = desk.rows(line);
    for (row, cause) in rows.iter().zip(["empty", "question", "verb", "English"]) {
        assert!(
            row["status"] != "ok" && row["reason"].as_str().unwrap().contains(cause),
            "{row}"
        );
    }
    assert!(rows[4]["surprisal"]["most"].as_f64().unwrap() > 0.0);
    desk.run(line).assert_refused(0, "4 of 5 rows not ok");
    desk.run(&format!("{line} --strict"))
        .assert_refused(1, "arguments, row 1");
}

#[test]
fn a_file_keeps_its_columns_and_its_order_in_every_format() {
    let desk = Desk::new();
    desk.write(
        "in.csv",
        "id,Sentence,winner\n1,Is it?,x\n2,Owls hunt mice,y\n",
    );
    desk.rows("quantify -m lm -i in.csv -o out.csv --quantifiers 'gen,not all'");
    let written = desk.read("out.csv");
    let lines: Vec<_> = written.lines().collect();
    assert!(lines[0].contains("id,Sentence,input_winner,status,reason,notes,quantifier,scored_text,property,surprisal_gen,surprisal_not all,winner"));
    assert!(
        lines[1].starts_with("1,Is it?,x,skipped") && lines[2].starts_with("2,Owls hunt mice,y,ok")
    );
    let json = desk.rows("quantify -m lm -i in.csv --quantifiers 'gen,not all'");
    assert!(lines[2].contains(&json[1]["surprisal"]["not all"].to_string()));

    desk.run("parse -i in.csv -o out.csv")
        .assert_refused(1, "--force");
    desk.run("parse -i in.csv -o in.csv --force")
        .assert_refused(1, "never overwritten");
    assert_eq!(desk.read("out.csv"), written);
}

#[test]
fn the_card_shows_every_variant_and_never_a_control_character() {
    let run = Desk::new().run("quantify -m lm --format table --tokens --stability --property mice 'Owls \x1b[2J hunt mice'");
    assert!(
        [
            "(bare)",
            "all",
            "most",
            "some",
            "wins by",
            "of settings agree",
            "Tokens"
        ]
        .iter()
        .all(|part| run.output.contains(part)),
        "{run:?}"
    );
    assert!(!run.output.contains('\x1b'));
}

#[test]
fn wrong_usage_has_status_two() {
    let desk = Desk::new();
    for (line, cause) in [
        ("quantify -m lm x --quantifiers all,all", "twice"),
        ("quantify -m lm x --threads 0", "--threads"),
        ("parse x -i in.csv", "cannot be used with"),
        ("parse x -o out.doc", "out.doc"),
        (
            "exemplars x --category principled --templates t1",
            "suits the category",
        ),
        (
            "exemplars x --subtypes conceptnet",
            "generica data download conceptnet",
        ),
        ("exemplars x --min-confidence 50", "from 0 to 1"),
    ] {
        desk.run(line).assert_refused(2, cause);
    }
}

#[test]
fn a_pipe_is_answered_as_it_is_written_and_may_close_early() {
    let desk = Desk::new();
    let mut child = desk
        .command("parse -i - --input-format text")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut first) = (child.stdin.take().unwrap(), String::new());
    input.write_all(b"Owls hunt mice\n").unwrap();
    BufReader::new(child.stdout.take().unwrap())
        .read_line(&mut first)
        .unwrap();
    assert!(first.contains("\"property\":\"mice\""));
    input.write_all(b"Bees make honey\n").unwrap();
    drop(input);
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(0), Vec::new()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_fails_the_run() {
    let desk = Desk::new();
    let mut command = desk.command("parse 'Birds fly'");
    command.stdout(std::fs::File::create("/dev/full").unwrap());
    crate::desk::Run::of(command).assert_refused(1, "No space left");
}

#[test]
fn a_script_may_pass_the_common_flags_to_every_command() {
    let desk = Desk::new();
    let flags =
        "-m lm --small --threads 2 --device cpu --precision exact --recipe default --seed 1";
    for (command, idle) in [
        ("parse", "--model changes nothing in parse"),
        ("quantify", "--seed changes nothing in quantify"),
        (
            "complete --max-tokens 2",
            "--recipe changes nothing in complete",
        ),
    ] {
        let run = desk.run(&format!("{command} 'Owls hunt mice' {flags}"));
        run.assert_refused(0, idle);
        assert!(
            run.output.contains("\"ok\"") && !run.errors.contains("--threads"),
            "{run:?}"
        );
    }
    desk.assert_fails("parse x --recipe secret", 2, "--recipe");
}

#[test]
fn threads_change_no_parse() {
    let desk = Desk::new();
    let line = |count| format!("Owls hunt {count} mice\n");
    desk.write("in.txt", (0..1000).map(line).collect::<String>());
    assert_eq!(
        desk.rows("parse -i in.txt --threads 1"),
        desk.rows("parse -i in.txt --threads 3")
    );
}

#[test]
fn parquet_goes_through_a_pipe_and_reads_back() {
    let desk = Desk::new();
    let piped = desk
        .command("parse 'Owls hunt mice' --format parquet")
        .output();
    desk.write("piped.parquet", piped.unwrap().stdout);
    let row = &desk.rows("parse -i piped.parquet")[0];
    assert_eq!(
        (&row["input_negated"], &row["input_notes"]),
        (&json!(false), &json!([]))
    );
}
