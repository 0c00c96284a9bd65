//! Made-up sentences. New words keep coming, so a cache that grows with the input would show.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use generica::generic::Generic;
use serde_json::json;

const OPENINGS: [&str; 5] = ["Wild", "Most", "Some", "Young", "Yesterday the"];
const VERBS: [&str; 5] = ["have", "eat", "can carry", "do not need", "usually build"];
const ENDINGS: [&str; 3] = ["", " in winter", " near the rivers where they live"];

fn sentence(random: &mut Rng) -> String {
    let mut noun = || (0..6).map(|_| random.lowercase()).collect::<String>() + "ers";
    let concept = noun();
    let object = noun();
    let mut pick = |words: &[&'static str]| words[random.usize(..words.len())];
    let opening = pick(&OPENINGS);
    let verb = pick(&VERBS);
    let ending = pick(&ENDINGS);
    format!("{opening} {concept} {verb} {object}{ending}.")
}

/// With a member, which is a new kind too. A sentence that is no generic is skipped.
fn result(text: &str) -> serde_json::Value {
    let Ok(frame) = Generic::parse(text).and_then(|it| it.frame()) else {
        return json!({"text": text, "status": "skipped"});
    };
    let name = format!("small {}", frame.kind().text);
    let members = [json!({"name": name, "is_member": true, "verdict": "fails"})];
    json!({"text": text, "status": "ok", "verdict": "holds", "members": members})
}

/// Writes `rows` sentences as a table, as documents of one sentence, as one long text, and as results.
pub fn write(folder: &Path, rows: usize) -> Result<()> {
    let create = |name| File::create(folder.join(name)).map(BufWriter::new);
    let mut table = create("rows.csv")?;
    let mut documents = create("documents.jsonl")?;
    let mut book = create("book.txt")?;
    let mut results = create("results.jsonl")?;
    let mut random = Rng::with_seed(0);
    writeln!(table, "id,text")?;
    for id in 0..rows {
        let text = sentence(&mut random);
        writeln!(table, "{id},{text}")?;
        writeln!(documents, "{}", json!({"id": id, "text": text}))?;
        writeln!(results, "{}", result(&text))?;
        write!(book, "{text}{}", if id % 5 == 4 { "\n\n" } else { " " })?;
    }
    for mut file in [table, documents, book, results] {
        file.flush()?;
    }
    Ok(())
}
