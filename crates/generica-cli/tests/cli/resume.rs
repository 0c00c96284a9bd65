//! The real binary is killed, interrupted and starved of disk, and then resumed.

use std::io::Write;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::desk::{Desk, Run};

const EXTENSIONS: [&str; 7] = [
    "jsonl",
    "json",
    "csv",
    "tsv",
    "parquet",
    "csv.gz",
    "jsonl.zst",
];

/// A table in which some rows are skipped, some unreadable, and some span two lines.
fn table(rows: usize) -> String {
    let mut random = fastrand::Rng::with_seed(4);
    let row = |id| match random.u8(..20) {
        0 => format!("{id},Can owls fly?,\n"),
        1 => format!("{id},Owls, mostly, hunt,\n"),
        2 => format!("{id},Bees make honey,\"né,\n\"\"so\"\"\"\n"),
        _ => format!(
            "{id},Owls hunt {} mice,{:x}\n",
            random.u16(..),
            random.u64(..)
        ),
    };
    "id,text,note\n".to_owned() + &(0..rows).map(row).collect::<String>()
}

fn spawn(desk: &Desk, line: &str) -> Child {
    let mut command = desk.command(line);
    command.stdin(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

fn record(desk: &Desk, output: &str) -> Value {
    let bytes = std::fs::read(desk.path(&format!("{output}.run.json")));
    bytes.map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap())
}

/// The input rows that the record of `output` holds safe.
fn rows_done(desk: &Desk, output: &str) -> u64 {
    let record = record(desk, output);
    let last = record["checkpoints"].as_array().and_then(|all| all.last());
    last.map_or(0, |last| last["units"].as_u64().unwrap())
}

/// Waits until more than `rows` are safe, or the run has ended.
fn wait_for(desk: &Desk, child: &mut Child, output: &str, rows: u64) {
    let start = Instant::now();
    while rows_done(desk, output) <= rows && child.try_wait().unwrap().is_none() {
        assert!(start.elapsed() < Duration::from_secs(600), "it hangs");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Finishes `output`, which must then equal the unbroken run's, with the same tally and status.
#[track_caller]
fn assert_resumes(desk: &Desk, line: &str, output: &str) {
    let whole = format!("whole.{output}");
    let unbroken = desk.run(&format!("{line} -o {whole} --strict"));
    let resumed = desk.run(&format!("{line} -o {output} --strict --resume"));
    unbroken.assert_refused(1, "rows not ok");
    resumed.assert_refused(1, &unbroken.errors);
    assert!(desk.bytes(output) == desk.bytes(&whole), "{output} differs");
    assert_eq!(
        record(desk, output)["finished"],
        record(desk, &whole)["finished"]
    );
}

#[test]
fn a_run_killed_at_random_points_ends_like_an_unbroken_one() {
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(5));
    desk.write("big.csv", table(3000));
    desk.write("small.csv", table(400));
    let parses = EXTENSIONS.map(|extension| ("parse -i big.csv", format!("p.{extension}")));
    let scores =
        ["csv", "parquet"].map(|each| ("quantify -m lm -i small.csv", format!("q.{each}")));
    let mut unfinished = 0;
    for (line, output) in parses.into_iter().chain(scores) {
        for _ in 0..5 {
            let done = rows_done(&desk, &output);
            let mut child = spawn(&desk, &format!("{line} -o {output} --resume"));
            // Some die while they start or pass over what is done, the rest while they work.
            if random.u8(..4) > 0 {
                wait_for(&desk, &mut child, &output, done);
            }
            std::thread::sleep(Duration::from_micros(random.u64(..30_000)));
            child.kill().unwrap();
            child.wait().unwrap();
            assert!(rows_done(&desk, &output) >= done);
            let is_finished = !record(&desk, &output)["finished"].is_null();
            unfinished += usize::from(rows_done(&desk, &output) > 0 && !is_finished);
        }
        assert_resumes(&desk, line, &output);
    }
    assert!(unfinished > 0, "no kill came in time");
}

#[test]
#[cfg(unix)]
fn a_full_disk_fails_the_run_and_loses_nothing() {
    let desk = Desk::new();
    desk.write("in.csv", table(1500));
    for extension in EXTENSIONS {
        let output = format!("out.{extension}");
        // The limit is in blocks of 512 bytes. The first leaves no room even for the record.
        for blocks in [1, 12, 24] {
            let line = format!("parse -i in.csv -o {output} --resume");
            let limited = desk.command_after(&format!("trap '' XFSZ; ulimit -f {blocks}"), &line);
            Run::of(limited).assert_refused(1, "File too large");
        }
        assert!(rows_done(&desk, &output) > 0);
        if extension == "jsonl" {
            assert!(desk.read(&output).ends_with("}\n"));
        }
        assert_resumes(&desk, "parse -i in.csv", &output);
    }
}

#[test]
fn rows_are_never_added_under_a_header_with_other_columns() {
    let desk = Desk::new();
    desk.write("in.csv", table(5));
    let line = "parse -i in.csv -o out.csv --resume";
    desk.rows(line);
    let (mut earlier, rows) = (record(&desk, "out.csv"), desk.read("out.csv"));
    earlier["finished"] = Value::Null;
    earlier["columns"].as_array_mut().unwrap().pop();
    desk.write("out.csv.run.json", earlier.to_string());
    desk.assert_fails(line, 1, "other columns");
    assert_eq!(desk.read("out.csv"), rows);
}

#[cfg(unix)]
fn signal(child: &Child, name: &str) {
    let mut kill = std::process::Command::new("sh");
    kill.args(["-c", &format!("kill -{name} {}", child.id())]);
    assert!(kill.status().unwrap().success());
}

#[test]
#[cfg(unix)]
fn an_interrupted_pipe_leaves_a_whole_file_and_goes_on_from_the_same_stream() {
    let desk = Desk::new();
    let line = "parse --input-format text -o out.json --resume";
    let mut child = spawn(&desk, line);
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"Owls hunt mice\n").unwrap();
    wait_for(&desk, &mut child, "out.json", 0);
    desk.assert_fails("parse x -o out.json --force", 1, "another run is writing");
    signal(&child, "TERM");
    let ended = child.wait_with_output().unwrap();
    // Where the tests themselves run with a signal ignored, the run is simply killed.
    if ended.status.code().is_some() {
        assert_eq!(ended.status.code(), Some(130));
        assert!(String::from_utf8_lossy(&ended.stderr).contains("--resume"));
        serde_json::from_str::<Value>(&desk.read("out.json")).unwrap();
    }

    let resume_from = |text: &str| {
        desk.write("in.txt", text);
        let mut command = desk.command(line);
        command.stdin(std::fs::File::open(desk.path("in.txt")).unwrap());
        Run::of(command)
    };
    resume_from("Bees make honey\n").assert_refused(1, "the input has changed");
    resume_from("Owls hunt mice\nBees make honey\n").assert_refused(0, "Resuming out.json");
    let whole = desk.run("parse -i in.txt --format json").output;
    assert_eq!(desk.read("out.json"), whole);
}

#[test]
#[cfg(unix)]
fn a_run_under_nohup_outlives_its_terminal() {
    let desk = Desk::new();
    let mut command = desk.command_after("trap '' HUP", "parse --input-format text -o out.csv");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"Owls hunt mice\n").unwrap();
    wait_for(&desk, &mut child, "out.csv", 0);
    signal(&child, "HUP");
    input.write_all(b"Bees make honey\n").unwrap();
    drop(input);
    assert!(child.wait().unwrap().success());
    assert_eq!(rows_done(&desk, "out.csv"), 2);
}

#[test]
fn every_command_names_what_changed_and_threads_are_no_change() {
    let desk = Desk::new();
    desk.write(
        "in.csv",
        "text,generic,prompt\nOwls hunt mice,Bees hum,Owls\n",
    );
    let exemplars = "-m lm --rank-model lm --templates t4 --subtypes wordnet";
    for (line, change, named) in [
        (
            "parse",
            "--text-column generic",
            "--text-column was not given and is now generic",
        ),
        (
            "quantify -m lm",
            "--quantifiers all,no",
            "--quantifiers was gen,all,most,some and is now all,no",
        ),
        (
            "quantify -m lm",
            "--precision fast",
            "--precision was exact",
        ),
        ("quantify -m lm", "--context Night.", "--context"),
        (
            "quantify -m lm",
            "--recipe paper",
            "--case was sentence and is now lower",
        ),
        (
            "quantify -m lm",
            "--format csv",
            "--format was jsonl and is now csv",
        ),
        ("complete -m lm --max-tokens 2", "--ban a", "--ban"),
        (
            "complete -m lm --max-tokens 2",
            "--seed 1",
            "--seed was 0 and is now 1",
        ),
        (&format!("exemplars {exemplars}"), "--top 1", "--top was 6"),
        (&format!("explain {exemplars}"), "--no-bos", "--no-bos"),
    ] {
        let line = format!("{line} -i in.csv -o out.jsonl");
        desk.rows(&format!("{line} --force"));
        let before = desk.read("out.jsonl");
        desk.assert_fails(&format!("{line} --resume {change}"), 1, named);
        desk.rows(&format!("{line} --resume --threads 3"));
        assert_eq!(desk.read("out.jsonl"), before);
    }
}

#[test]
fn the_record_notices_other_weights_and_other_input() {
    let desk = Desk::new();
    desk.write("in.txt", "Owls hunt mice\n");
    let line = "quantify -m lm -i in.txt -o out.csv --resume";
    desk.rows(line);
    let record = record(&desk, "out.csv");
    assert_eq!(
        (&record["version"], &record["models"]["model"]["name"]),
        (&1.into(), &"lm".into())
    );
    assert_eq!(
        record["input"]["files"][0]["sha256"],
        "935c955c8104dcee7ae302cf56daea644853813dfcc1ad46a7638022eec82a82"
    );

    desk.write("in.txt", "Owls hunt rats\n");
    desk.assert_fails(line, 1, "the input in.txt has changed");
    let shard = "lm/model-1.safetensors";
    let mut weights = desk.bytes(shard);
    let place = weights.len() - 4;
    weights[place] ^= 1;
    desk.write(shard, weights);
    desk.assert_fails(line, 1, "the files of --model have changed");
}

#[test]
fn a_run_that_cannot_start_destroys_nothing() {
    let desk = Desk::new();
    desk.write("out.csv", "precious");
    desk.assert_fails("quantify -m encoder x -o out.csv --force", 1, "roberta");
    desk.assert_fails("parse -i absent.txt -o out.csv --force", 1, "absent.txt");
    desk.assert_fails("parse x -o out.csv --resume", 1, "no record");
    // The output is checked before any model is looked for.
    desk.assert_fails("quantify -m absent/model x -o out.csv", 1, "already exists");
    desk.assert_fails("parse x --resume", 2, "-o");
    assert_eq!(desk.read("out.csv"), "precious");
}

#[test]
fn the_documents_are_an_input_too() {
    let desk = Desk::new();
    desk.write("in.csv", "doc_id,text\n1,Owls hunt mice\n");
    desk.write(
        "documents.csv",
        "doc_id,text\n1,It is night. Owls hunt mice\n",
    );
    let line = "parse -i in.csv --documents documents.csv";
    desk.assert_fails(
        &format!("{line} -o documents.csv --force"),
        1,
        "also an input",
    );
    desk.rows(&format!("{line} -o out.csv"));
    desk.write(
        "documents.csv",
        "doc_id,text\n1,It is day. Owls hunt mice\n",
    );
    desk.assert_fails(
        &format!("{line} -o out.csv --resume"),
        1,
        "documents.csv has changed",
    );
}
