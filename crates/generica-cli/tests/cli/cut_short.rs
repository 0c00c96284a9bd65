//! An input that changes under a run, and a reader that leaves before its end.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use crate::desk::{Desk, Run};

/// More than is read ahead, and than a pipe holds.
fn long_text() -> String {
    let row = serde_json::json!({"text": "Owls hunt mice.", "padding": "0".repeat(1200)});
    format!("{row}\n").repeat(2000)
}

/// Runs `line`, and does `meanwhile` after the first row. Only then is the rest read, if at all.
fn run(desk: &Desk, line: &str, reads_on: bool, meanwhile: impl Fn()) -> Run {
    let mut command = desk.command(line);
    command.stdin(File::open(desk.path("in/a.jsonl")).unwrap());
    let piped = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    let (mut rows, mut output) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    rows.read_line(&mut output).unwrap();
    meanwhile();
    if reads_on {
        rows.read_to_string(&mut output).unwrap();
    }
    drop(rows);
    let ended = child.wait_with_output().unwrap();
    Run {
        status: ended.status.code().unwrap(),
        output,
        errors: String::from_utf8(ended.stderr).unwrap(),
    }
}

fn desk_with_folder() -> Desk {
    let desk = Desk::new();
    std::fs::create_dir(desk.path("in")).unwrap();
    desk
}

#[test]
fn an_input_that_changes_fails_the_run() {
    let desk = desk_with_folder();
    let changed = "it changed while it was being read";
    for (line, file, content, cause) in [
        ("mine in/a.jsonl", "in/a.jsonl", String::new(), changed),
        ("parse", "in/a.jsonl", String::new(), changed),
        ("mine in", "in/a.jsonl", String::new(), changed),
        (
            "mine in",
            "in/b.txt",
            String::new(),
            "b.txt: it was cut short",
        ),
        (
            "mine in/a.jsonl",
            "in/a.jsonl",
            long_text().replace("Owls", "Herons"),
            changed,
        ),
    ] {
        desk.write("in/a.jsonl", long_text());
        desk.write("in/b.txt", "Bees make honey.");
        let run = run(&desk, line, true, || desk.write(file, &content));
        assert!(
            run.status == 1 && run.errors.contains(cause),
            "{line}: {}",
            run.errors
        );
        assert!(!run.output.contains("Herons"));
    }
}

#[test]
fn a_report_is_whole_though_the_pipe_closes() {
    let desk = desk_with_folder();
    desk.write("in/a.jsonl", long_text());
    desk.write("in/b.txt", "Bees make honey.");
    desk.rows("mine in --report whole.html");
    for format in ["jsonl", "table"] {
        let line = format!("mine in --format {format} --report {format}.html");
        let run = run(&desk, &line, false, || {});
        assert_eq!(run.status, 0, "{run:?}");
        assert!(desk.read(&format!("{format}.html")) == desk.read("whole.html"));
    }
}
