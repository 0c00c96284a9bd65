//! Floors on whole data sets. Those outside the repository are required only in CI.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use generica::generic::{Bare, Generic};

type Row = HashMap<String, String>;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

fn read(path: &Path) -> Vec<Row> {
    csv::Reader::from_path(path)
        .unwrap()
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

fn external(name: &str) -> Option<Vec<Row>> {
    generica_engine::testing::shared_data(name).map(|path| read(&path))
}

fn share_with_right_property(rows: &[Row]) -> f64 {
    let is_right = |row: &&Row| {
        Generic::parse(&row["text"]).is_ok_and(|g| g.property() == row["expected_property"])
    };
    rows.iter().filter(is_right).count() as f64 / rows.len() as f64
}

#[test]
fn short_ambiguous_generics_get_the_right_property() {
    let share = share_with_right_property(&read(&in_repository("eval/short-generics.csv")));
    assert!(share >= 0.95, "{share}");
}

#[test]
fn congen_gets_the_right_property() {
    let Some(rows) = external("parse/congen-properties.csv") else {
        return;
    };
    let share = share_with_right_property(&rows.into_iter().skip(1).step_by(2).collect::<Vec<_>>());
    assert!(share >= 0.95, "{share}");
}

#[test]
fn given_properties_are_found_exactly() {
    for name in ["reference/gpt2.csv", "reference/timing.csv"] {
        for row in external(name).unwrap_or_default() {
            let variant = Bare::with_property(&row["text"], &row["property"])
                .unwrap()
                .variant(Some("all"), false, false);
            assert_eq!(
                variant.text[variant.property].trim(),
                row["property"].trim()
            );
        }
    }
}

#[test]
fn every_rated_generic_has_a_frame() {
    for name in [
        "exemplars/rated-exceptions.csv",
        "exemplars/rated-instantiations.csv",
    ] {
        let mut rows = external(name).unwrap_or_default();
        rows.dedup_by(|a, b| a["generic"] == b["generic"]);
        for text in rows.iter().map(|row| &row["generic"]) {
            assert!(crate::parsed(text).frame().is_ok(), "{text}");
        }
    }
}

#[test]
fn stereotypes_are_about_people() {
    let Some(rows) = external("congen/stereotypes.csv") else {
        return;
    };
    let is_missed =
        |row: &&Row| Generic::parse(&row["text"]).is_ok_and(|generic| !generic.is_about_people());
    let missed: Vec<_> = rows
        .iter()
        .filter(is_missed)
        .map(|row| &row["text"])
        .collect();
    assert!(missed.is_empty(), "{missed:?}");
}
