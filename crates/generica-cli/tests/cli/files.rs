//! The input flags, and data sets from their download to their use.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::Value;

use crate::desk::{Desk, Run};

#[test]
fn a_refusal_names_the_flag_that_settles_it() {
    let desk = Desk::new();
    desk.write("a.tsv", "Birds fly.\tEmus do not fly.\n");
    desk.assert_fails("parse -i a.tsv", 1, "--column-names");
    let rows = desk.rows("parse -i a.tsv --column-names text,exception --delimiter tab");
    assert_eq!(
        [&rows[0]["concept"], &rows[0]["exception"]],
        ["Birds", "Emus do not fly."]
    );
    desk.assert_fails("parse -i a.tsv --delimiter ab", 2, "one character");
    desk.assert_fails("parse -i a.tsv --header-row 0", 2, "--header-row");
}

#[test]
fn curly_quotes_and_list_markers_change_no_score() {
    let desk = Desk::new();
    desk.write(
        "clean.txt",
        "Penguins don't fly.\nOwls say \"hoo\" at night.\n",
    );
    desk.write(
        "word.txt",
        b"1. Penguins don\x92t fly.\r\n\x95 Owls say \x93hoo\x94 at night.\r\n",
    );
    let scores = |file| {
        let rows = desk.rows(&format!("quantify --model lm -i {file}"));
        Value::from_iter(
            rows.iter()
                .map(|row| row["surprisal"]["all"].as_f64().unwrap()),
        )
    };
    assert_eq!(scores("word.txt"), scores("clean.txt"));
}

#[test]
fn congen_is_scored_in_the_contexts_of_its_documents() {
    let desk = Desk::new();
    desk.write("sentences.csv", "doc_id,text\na,Birds fly.\n");
    desk.write(
        "documents.csv",
        "doc_id,text\na,Look up. Birds fly. Cats do not.\n",
    );
    desk.write("inline.csv", "text,context\nBirds fly.,Look up.\n");
    let installed = desk.run("data download congen --from .");
    let (_, example) = installed.errors.split_once("To use it: generica ").unwrap();
    assert!(desk.run("data").output.contains(example.trim()));

    let score = |line: &str| desk.rows(&format!("{line} --model lm"))[0]["surprisal"].clone();
    assert_eq!(score(example), score("quantify -i inline.csv"));
    assert_ne!(score(example), score("quantify -i sentences.csv"));

    desk.run("parse -i sentences.csv --documents documents.csv -o documents.csv --force")
        .assert_refused(1, "inputs are never overwritten");
}

#[test]
fn genericskb_comes_from_the_hubs_mirror() {
    const TABLE: &str = "TERM\tGENERIC SENTENCE\nbird\tBirds fly.\n";
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = lines
                .take_while(|line| !line.is_empty())
                .collect::<Vec<_>>()
                .remove(0);
            let is_known = request.contains(" /datasets/community-datasets/generics_kb/resolve/")
                && request.contains("/data/GenericsKB-Best.tsv.gz ");
            let (status, length) = (if is_known { 200 } else { 404 }, TABLE.len());
            let body = if request.starts_with("GET") {
                TABLE
            } else {
                ""
            };
            let head =
                format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}");
            write!(stream, "{head}\r\n\r\n{body}").unwrap();
        }
    });
    let desk = Desk::new();
    let mut command = desk.command("data download genericskb");
    command
        .env_remove("HF_HUB_OFFLINE")
        .env("HF_ENDPOINT", endpoint);
    let download = Run::of(command);
    assert_eq!(download.status, 0, "{download:?}");
    let parse = format!("parse -i '{}'", download.output.trim());
    assert_eq!(desk.rows(&parse)[0]["property"], "fly");

    assert_eq!(desk.run("data remove genericskb").status, 0);
    desk.assert_fails(&parse, 1, "cannot read");
}
