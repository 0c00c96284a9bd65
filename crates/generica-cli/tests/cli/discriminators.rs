//! `generica judge` and `generica train`, as the real binary on a tiny model.

use generica_engine::testing::{Architecture, TinyModel};

use crate::desk::{Desk, Run};

const FINE_TUNE: &str =
    "train --method fine-tune -i labels.csv --batch-size 8 --learning-rate 0.01";

/// A desk with the model `tiny`, and `labels.csv` whose last words give the labels away.
fn labelled() -> Desk {
    let desk = Desk::new();
    TinyModel {
        window: 32,
        ..TinyModel::new(Architecture::Roberta)
    }
    .write(&desk.path("tiny"))
    .unwrap();
    let row = |row: usize| {
        format!(
            "G{},{} {},{}\n",
            row / 4,
            row % 7,
            ["aaaaaa", "zzzzzz"][row % 2],
            row % 2
        )
    };
    desk.write(
        "labels.csv",
        format!(
            "generic,exemplar,label\n{}",
            (0..40).map(row).collect::<String>()
        ),
    );
    desk
}

fn with_head(task: &str) -> Desk {
    let desk = labelled();
    desk.rows(&format!(
        "train --as {task} -i labels.csv -o mine/{task} --model tiny"
    ));
    desk
}

#[test]
fn a_trained_head_rates_files_and_arguments() {
    let desk = with_head("exception");
    let rows = desk.rows("judge --as exception --discriminator mine -i labels.csv");
    assert_eq!(rows.len(), 40);
    for row in &rows {
        assert_eq!(
            row["probability"].as_f64().unwrap() > 0.5,
            row["label"] == "1",
            "{row}"
        );
        let nli = ["entailment", "neutral", "contradiction"]
            .map(|label| row["nli"][label].as_f64().unwrap());
        assert!((nli.iter().sum::<f64>() - 1.0).abs() < 1e-5);
    }

    let rows = desk.rows("judge --as exception --discriminator mine/exception G1. Zzz. zzz aaa");
    assert_eq!(
        (&rows[2]["generic"], &rows[2]["exemplar"]),
        (&"G1.".into(), &"aaa".into())
    );
    assert_eq!(rows[0]["probability"], rows[1]["probability"]);
    assert_ne!(rows[0]["probability"], rows[2]["probability"]);

    let view = |arguments: &str| {
        desk.run(&format!(
            "judge --as exception --discriminator mine {arguments}"
        ))
        .output
    };
    let card = view("G1 zzz --format table");
    assert!(
        card.contains("an exception to \"G1\"?") && card.contains("contradiction"),
        "{card}"
    );
    assert_eq!(view("-i labels.csv --format table").lines().count(), 41);
    assert!(
        view("G1 zzz --format csv")
            .contains("probability,nli_entailment,nli_neutral,nli_contradiction")
    );
}

#[test]
fn a_bad_row_fails_alone() {
    let desk = with_head("instantiation");
    desk.write(
        "pairs.csv",
        format!("premise,claim\ng,{}\n,x\ng,?\ng,x\n", "x".repeat(40)),
    );
    let rows = desk.rows(
        "judge --as instantiation --discriminator mine -i pairs.csv --generic-column premise --text-column claim",
    );
    for (row, cause) in rows
        .iter()
        .zip(["do not fit", "row 3: \"premise\" is empty", "no words"])
    {
        assert!(
            row["status"] == "error" && row["reason"].as_str().unwrap().contains(cause),
            "{row}"
        );
    }
    assert_eq!(rows[3]["status"], "ok");
}

#[test]
fn viability_needs_no_generic_but_reports_nli_with_one() {
    let desk = with_head("viability");
    desk.write("pairs.csv", "generic,exemplar\n,eggs\ng,eggs\n");
    let rows = desk.rows("judge --as viability --discriminator mine -i pairs.csv");
    assert!(rows[0]["nli"].is_null() && rows[1]["nli"].is_object());
    let alone = desk.rows("judge --as viability --discriminator mine eggs");
    assert!(
        rows.iter()
            .all(|row| row["probability"] == alone[0]["probability"])
    );
}

#[test]
fn judge_refuses_what_it_cannot_rate() {
    let desk = with_head("exception");
    for (arguments, status, message) in [
        ("--as exception G1", 2, "the generic and then the exemplar"),
        ("--as exception G1 x --recipe few-shot", 2, "rates none"),
        ("--as example G1 x", 2, "unknown task"),
        (
            "--as exception G1 x --nli-model tiny --recipe paper",
            1,
            "fitted on FacebookAI/roberta-large-mnli@",
        ),
        (
            "--as instantiation G1 x --nli-model tiny --discriminator mine",
            1,
            "the embedded head does",
        ),
        (
            "--as exception G1 x --discriminator tiny",
            1,
            "has no discriminator.json",
        ),
    ] {
        desk.assert_fails(&format!("judge {arguments}"), status, message);
    }
}

#[test]
fn train_refuses_bad_labels_before_it_fetches_a_model() {
    let desk = labelled();
    for (rows, message) in [
        (
            "g,x,1\ng,y,perhaps\n".to_owned(),
            "bad.csv, row 3: unknown label \"perhaps\"",
        ),
        (
            "g,x,1\n".repeat(30),
            "bad.csv: all 30 rows have the label 1",
        ),
        ("g,x,1\nh,x,0\n".to_owned(), "bad.csv: too few rows"),
    ] {
        desk.write("bad.csv", format!("generic,exemplar,label\n{rows}"));
        desk.assert_fails("train --as exception -i bad.csv -o out", 1, message);
    }
    desk.assert_fails(
        "train --as exception -i labels.csv -o out --epochs 2",
        2,
        "need --method fine-tune",
    );
    assert!(!desk.path("out").exists());
}

#[test]
fn a_model_is_replaced_only_by_force() {
    let desk = with_head("exception");
    let again =
        "train --as exception -i labels.csv -o mine/exception --model tiny --test labels.csv";
    desk.assert_fails(again, 1, "--force");
    let Run {
        status,
        output: report,
        errors,
    } = desk.run(&format!("{again} --force --format table"));
    assert!(
        status == 0 && report.contains("40 rows: accuracy 100.0%"),
        "{report}{errors}"
    );
    assert!(
        errors.contains("32 rows of labels.csv have a generic that training sees"),
        "{errors}"
    );
}

#[cfg(not(feature = "train"))]
#[test]
fn fine_tuning_says_how_to_get_it() {
    labelled().assert_fails(
        &format!("{FINE_TUNE} --as exception -o out"),
        1,
        "--features train",
    );
}

#[cfg(feature = "train")]
#[test]
fn a_killed_fine_tuning_resumes_and_starts_the_next() {
    use std::io::{BufRead, BufReader};

    let desk = labelled();
    let viability = format!("{FINE_TUNE} --as viability -o mine/viability --model tiny");
    let endless = format!("{viability} --epochs 1000000");
    let step_when_killed = |arguments: &str| -> usize {
        let mut child = desk
            .command(arguments)
            .stderr(std::process::Stdio::piped())
            .spawn()
            .unwrap();
        let line = BufReader::new(child.stderr.take().unwrap()).lines().next();
        child.kill().unwrap();
        child.wait().unwrap();
        let line = line.unwrap().unwrap();
        assert!(line.ends_with("checkpoint saved"), "{line}");
        line.split(' ').nth(1).unwrap().parse().unwrap()
    };
    let first = step_when_killed(&endless);
    desk.assert_fails(&endless, 1, "--resume");
    assert!(step_when_killed(&format!("{endless} --resume")) > first);
    let report = desk
        .rows(&format!("{viability} --epochs 25 --force"))
        .remove(0);
    assert_eq!(report["chosen"]["dev"]["accuracy"], 1.0);

    let exception = format!("{FINE_TUNE} --as exception -o mine/exception --epochs 1 --from");
    desk.assert_fails(&format!("{exception} mine"), 1, "holds no fine-tuned model");
    assert_eq!(
        desk.rows(&format!("{exception} mine/viability"))[0]["model"],
        "mine/viability"
    );
    let rows =
        desk.rows("judge --as exception --discriminator mine --nli-model tiny G1 zzzzzz aaaaaa");
    assert!(
        rows[0]["probability"].as_f64() > rows[1]["probability"].as_f64()
            && rows[0]["nli"].is_object()
    );
}

#[test]
fn the_default_recipe_lets_grammar_and_truth_overrule_a_head() {
    let desk = with_head("exception");
    let judge = "judge --as exception --recipe default --discriminator mine --rank-model lm";
    let rows = desk.rows(&format!(
        "{judge} 'Owls fly' 'Barn owls fly' 'Owls do not fly' 'Nurses do not fly'"
    ));
    // Neither denies the predicate of a subtype.
    assert!(
        rows[0]["probability"] == 0.0 && rows[1]["probability"] == 0.0,
        "{rows:?}"
    );
    assert!(rows[0]["notes"].to_string().contains("no probe was fitted"));
    assert!(rows[2]["reason"].to_string().contains("about people"));
}
