//! Reading labels, splitting them, and fitting heads on a tiny random model.

use std::collections::HashSet;
use std::path::Path;

use generica_tables::records::ReadOptions;

use super::*;
use crate::judge::tests::{judge, load, tiny_files};

/// Four rows for each generic. The exemplar's last word gives the label away.
pub(super) fn toy_examples(task: Task, generics: usize) -> Examples {
    let example = |row: usize| {
        let label = row.is_multiple_of(2);
        let exemplar = format!("{} {}", row % 7, if label { "zzzzzz" } else { "aaaaaa" });
        Example::new(&format!("G{}", row / 4), &exemplar, label, row as u64 + 2)
    };
    Examples::new(task, "toy.csv", (0..4 * generics).map(example).collect())
}

fn read(task: Task, content: &str) -> Result<Examples, TrainError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("labels.csv");
    std::fs::write(&path, content).unwrap();
    Examples::read(task, &path, &ReadOptions::default())
}

#[test]
fn our_columns_and_the_papers_are_read() {
    for (task, content, generic) in [
        (
            Task::Exception,
            "generic,exemplar,label\ng,x,1\ng,y,0\n",
            "g",
        ),
        (
            Task::Exception,
            "Label;Exemplar;Generic\nYes;x;g\n0,0;y;g\n",
            "g",
        ),
        (
            Task::Instantiation,
            "sentence1,sentence2,label\ng,x,1.0\ng,y,FALSE\n",
            "g",
        ),
        (Task::Viability, "sentence1,label\nx,1\ny,0\n", ""),
        (Task::Viability, "exemplar,label\nx,valid\ny,invalid\n", ""),
        (
            Task::Viability,
            "sentence1,sentence2,label\ng,x,1\ng,y,0\n",
            "g",
        ),
    ] {
        let expected = [
            Example::new(generic, "x", true, 2),
            Example::new(generic, "y", false, 3),
        ];
        assert_eq!(read(task, content).unwrap().rows, expected, "{content}");
    }
}

#[test]
fn bad_files_are_refused_with_the_row_and_the_cause() {
    for (content, message) in [
        (
            "generic,exemplar,label\ng,x,1\ng,y,maybe\n",
            "labels.csv, row 3: unknown label \"maybe\"",
        ),
        (
            "generic,exemplar,label\ng,x,2\n",
            "row 2: unknown label \"2\"",
        ),
        (
            "generic,exemplar,label\ng,x,\n",
            "row 2: \"label\" is empty",
        ),
        (
            "generic,exemplar,label\n,x,1\n",
            "row 2: \"generic\" is empty",
        ),
        ("generic,exemplar\ng,x\n", "has no column \"label\""),
        ("sentence1,label\nx,1\n", "has no column \"exemplar\""),
    ] {
        let error = read(Task::Exception, content).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn unusable_data_is_refused_with_the_cause() {
    type Spoil = fn(&mut Vec<Example>);
    let cases: [(Spoil, _); 5] = [
        (|rows| rows.clear(), "too few rows: it has 0"),
        (|rows| rows.truncate(19), "too few rows: it has 19"),
        (
            |rows| rows.retain(|row| row.label),
            "all 40 rows have the label 1",
        ),
        (
            |rows| rows.retain(|row| row.label || row.row < 8),
            "too few rows with the label 0: it has 3",
        ),
        (
            |rows| rows.iter_mut().for_each(|row| row.generic = "g".into()),
            "too few different generics",
        ),
    ];
    for (spoil, message) in cases {
        let mut examples = toy_examples(Task::Exception, 20);
        spoil(&mut examples.rows);
        let error = Split::by_generic(examples, 0).unwrap_err().to_string();
        assert!(
            error.contains("toy.csv") && error.contains(message),
            "{error}"
        );
    }
}

#[test]
fn no_spelling_of_a_generic_is_on_both_sides_of_a_split() {
    let mut different_splits = HashSet::new();
    for seed in 0..30 {
        let mut random = fastrand::Rng::with_seed(seed);
        let example = |row| {
            let number = random.u8(..25);
            let spellings = [
                format!("Usually, a g{number} flies."),
                format!("the G{number} flies"),
            ];
            Example::new(
                &spellings[random.usize(..2)],
                &number.to_string(),
                random.bool(),
                row,
            )
        };
        let examples = Examples::new(Task::Exception, "", (0..200).map(example).collect());
        let split = Split::by_generic(examples.clone(), seed).unwrap();
        let numbers = |part: &Examples| {
            HashSet::<_>::from_iter(part.rows.iter().map(|row| row.exemplar.clone()))
        };
        assert!(numbers(&split.train).is_disjoint(&numbers(&split.dev)));
        assert_eq!(split.train.rows.len() + split.dev.rows.len(), 200);
        assert!(
            (40..80).contains(&split.dev.rows.len()),
            "{}",
            split.dev.rows.len()
        );
        assert_eq!(split.seen_rows(&examples), split.train.rows.len());
        assert_eq!(
            Split::by_generic(examples, seed).unwrap().dev.rows,
            split.dev.rows
        );
        different_splits.insert(split.dev.rows.len());
    }
    assert!(different_splits.len() > 1);
}

#[test]
fn a_fitted_head_learns_and_rates_as_it_did_in_training() {
    let root = tempfile::tempdir().unwrap();
    let encoder = load(&tiny_files(&root.path().join("model"), 32));
    for (task, trials) in [(Task::Exception, 18), (Task::Viability, 9)] {
        let split = Split::by_generic(toy_examples(task, 20), 0).unwrap();
        let folder = root.path().join(task.name());
        let destination = ModelFolder::new(&folder, Existing::Refuse).unwrap();
        let report = fit_head(
            &*encoder,
            &split,
            &HeadOptions::default(),
            &destination,
            &mut |_| {},
        )
        .unwrap();
        assert_eq!(
            (report.trials.len(), report.chosen.dev.accuracy),
            (trials, 1.0)
        );
        let scores = evaluate(&judge(encoder.clone(), &folder), split.dev()).unwrap();
        assert_eq!(scores, report.chosen.dev);
    }
}

#[test]
fn a_row_that_is_too_long_is_named_before_anything_is_written() {
    let root = tempfile::tempdir().unwrap();
    let encoder = load(&tiny_files(&root.path().join("model"), 32));
    let mut examples = toy_examples(Task::Exception, 20);
    examples.rows[5].exemplar = "very ".repeat(9);
    let split = Split::by_generic(examples, 0).unwrap();
    let destination = ModelFolder::new(&root.path().join("out"), Existing::Refuse).unwrap();
    let error = fit_head(
        &*encoder,
        &split,
        &HeadOptions::default(),
        &destination,
        &mut |_| {},
    )
    .unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("toy.csv, row 7: 52 tokens do not fit"),
        "{error}"
    );
    assert!(!root.path().join("out").exists());
}

#[test]
fn an_occupied_folder_needs_permission() {
    let allowed = |folder: &Path| {
        [Existing::Refuse, Existing::Resume, Existing::Replace]
            .map(|existing| ModelFolder::new(folder, existing).is_ok())
    };
    let folder = tempfile::tempdir().unwrap();
    for (file, expected) in [
        ("checkpoint.safetensors.partial", [true, true, true]),
        ("discriminator.json", [false, false, true]),
        ("checkpoint.safetensors", [false, true, true]),
    ] {
        std::fs::write(folder.path().join(file), "").unwrap();
        assert_eq!(allowed(folder.path()), expected, "{file}");
    }
    assert_eq!(
        allowed(&folder.path().join("discriminator.json")),
        [false; 3]
    );
}

#[test]
fn a_failed_write_keeps_the_earlier_file() {
    let folder = tempfile::tempdir().unwrap();
    let destination = ModelFolder::new(folder.path(), Existing::Refuse).unwrap();
    destination
        .write("file", |path| std::fs::write(path, "whole"))
        .unwrap();
    let failed = destination.write("file", |path| {
        std::fs::write(path, "half").unwrap();
        Err("the disk is full")
    });
    assert!(
        failed
            .unwrap_err()
            .to_string()
            .ends_with("file: the disk is full")
    );
    assert_eq!(std::fs::read(folder.path().join("file")).unwrap(), b"whole");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn rows_of_the_other_kind_are_left_out_with_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("labels.csv");
    let rows = "generic,exemplar,kind,label\na,b,exception,1\na,c,Instantiation,1\na,d,bird,0\n";
    std::fs::write(&path, rows).unwrap();
    for (task, expected, warnings) in [
        (Task::Exception, "bd", 1),
        (Task::Instantiation, "cd", 1),
        (Task::Viability, "bcd", 0),
    ] {
        let examples = Examples::read(task, &path, &Default::default()).unwrap();
        let exemplars: String = examples.rows.iter().map(|row| &*row.exemplar).collect();
        assert_eq!((&*exemplars, examples.warnings.len()), (expected, warnings));
    }
}
