//! `generica complete`, as the real binary on a tiny model with random weights.

use serde_json::{Value, json};

use crate::desk::{Desk, Run};

/// The exit status, standard output and standard error of a run beside the file `prompts.csv`.
fn complete(arguments: &[&str], prompts: &str) -> (i32, String, String) {
    let desk = Desk::new();
    desk.write("prompts.csv", prompts);
    let mut command = desk.command("complete --max-tokens 12 --model lm");
    command.args(arguments);
    let Run {
        status,
        output,
        errors,
    } = Run::of(command);
    (status, output, errors)
}

fn rows(output: &str) -> Vec<Value> {
    output
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn has_word(completion: &Value, word: &str) -> bool {
    let text = completion["text"].as_str().unwrap().to_lowercase();
    text.split(|each: char| !each.is_alphanumeric())
        .any(|each| each == word)
}

#[test]
fn flags_constrain_every_prompt() {
    let flags = [
        "--require",
        "fly, run",
        "--require",
        "up",
        "--ban",
        "fly",
        "--results",
        "2",
    ];
    let (status, output, errors) = complete(&[&["Emus", "Owls"], &flags[..]].concat(), "");
    assert_eq!((status, errors.as_str()), (0, ""));
    let rows = rows(&output);
    assert_eq!(rows.len(), 2);
    for (row, prompt) in rows.iter().zip(["Emus", "Owls"]) {
        assert_eq!(row["prompt"], prompt);
        let completions = row["completions"].as_array().unwrap();
        assert!((1..=2).contains(&completions.len()), "{row}");
        for each in completions {
            assert!(
                has_word(each, "run") && has_word(each, "up") && !has_word(each, "fly"),
                "{row}"
            );
            assert_eq!(each["unmet"], json!([]));
        }
    }
}

#[test]
fn each_row_of_a_file_has_its_own_constraints_and_faults() {
    let file = r#"prompt,require,ban
Emus,"[[""run""]]",
Owls,hoot,
Owls,[[]],
Owls,"[[""hoot""]]","[""hoot""]"
"#;
    let (status, output, _) = complete(&["-i", "prompts.csv"], file);
    assert_eq!(status, 0);
    let rows = rows(&output);
    assert!(has_word(&rows[0]["completions"][0], "run"), "{output}");
    for (row, cause) in [(&rows[1], "require must be JSON"), (&rows[2], "clause 1")] {
        assert_eq!(row["status"], "error");
        assert!(row["reason"].as_str().unwrap().contains(cause), "{row}");
    }
    assert_eq!(rows[3]["completions"][0]["unmet"], json!([["hoot"]]));
    assert_eq!(rows[3]["notes"][0], "no completion meets every clause");
}

#[test]
fn tables_show_what_is_unmet() {
    let arguments = ["Owls", "--require", "hoot", "--ban", "hoot", "--format"];
    let (_, card, _) = complete(&[&arguments[..], &["table"]].concat(), "");
    assert!(
        card.starts_with("Owls\n") && card.contains("(lacks hoot"),
        "{card}"
    );
    let (_, table, _) = complete(&[&arguments[..], &["csv"]].concat(), "");
    assert!(
        table.contains("rank,completion,score,unmet,finished"),
        "{table}"
    );
    assert!(table.contains(r#""[[""hoot""]]""#), "{table}");
}

#[test]
fn bad_flags_are_wrong_usage() {
    for flag in [["--beam", "0"], ["--top-p", "2"], ["--require", "fly,"]] {
        let (status, _, errors) = complete(&[&["Owls"], &flag[..]].concat(), "");
        assert_eq!(status, 2, "{errors}");
        assert!(errors.contains(flag[0]), "{errors}");
    }
}
