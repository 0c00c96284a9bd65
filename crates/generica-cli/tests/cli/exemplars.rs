//! `exemplars` and `explain`. Random weights know nothing, so every candidate is let through.

use serde_json::json;

use crate::desk::Desk;

const TINY: &str = "--small -m lm --rank-model lm --min-confidence 0";

#[test]
fn a_generic_about_people_gets_its_strength_but_no_exemplars() {
    let desk = Desk::new();
    let explained = desk
        .rows(&format!("explain {TINY} 'Nurses are kind'"))
        .remove(0);
    assert!(explained["status"] == "ok" && explained["winner"].is_string());
    assert_eq!(
        (&explained["exceptions"], &explained["instantiations"]),
        (&json!([]), &json!([]))
    );
    assert!(
        explained["notes"][0]
            .as_str()
            .unwrap()
            .contains("about people")
    );
    assert_eq!(
        desk.rows(&format!("exemplars {TINY} 'Nurses are kind'"))[0]["status"],
        "skipped"
    );
}

#[test]
fn a_locative_gets_its_exemplars_but_no_strength() {
    let explained = Desk::new()
        .rows(&format!(
            "explain {TINY} --templates t4,t5 --subtypes wordnet 'In a hotel, you will find a bed.'"
        ))
        .remove(0);
    assert!(
        explained.get("winner").is_none()
            && explained["notes"][0]
                .as_str()
                .unwrap()
                .starts_with("no strength")
    );
    let exemplars: Vec<_> = ["exceptions", "instantiations"]
        .iter()
        .flat_map(|list| explained[list].as_array().unwrap())
        .collect();
    assert!(
        !exemplars.is_empty()
            && exemplars
                .iter()
                .all(|each| each["text"].as_str().unwrap().starts_with("In "))
    );
}

#[test]
fn a_flat_file_has_a_row_for_each_exemplar() {
    let desk = Desk::new();
    let line = format!("exemplars {TINY} --subtypes wordnet --top 2 'Whales have teeth' 'Why?'");
    let whales = desk.rows(&line).remove(0);
    let count = ["exceptions", "instantiations"].map(|list| whales[list].as_array().unwrap().len());
    let table = desk.run(&format!("{line} --format csv")).output;
    assert!(table.lines().next().unwrap().ends_with(
        "kind,rank,exemplar,template,subtype,property_subtype,source,confidence,synset"
    ));
    assert!(count.iter().all(|count| (1..=2).contains(count)));
    assert_eq!(table.lines().count(), 1 + count[0] + count[1] + 1);
}

#[test]
fn explain_separates_its_sections_and_leaves_out_heads_of_another_encoder() {
    let run = Desk::new().run(&format!(
        "explain {TINY} --nli-model encoder --format table 'Dogs bark'"
    ));
    let places = [
        "Exceptions",
        "Alternatives",
        "Instantiations",
        "Strength",
        "discriminators were left out",
    ]
    .map(|part| run.output.find(part));
    assert!(places[0].is_some() && places.is_sorted(), "{run:?}");
}

#[test]
fn subtypes_come_from_conceptnet_once_it_is_installed() {
    let desk = Desk::new();
    desk.write(
        "dump.csv",
        "/a/1\t/r/IsA\t/c/en/pond_beetle/n\t/c/en/bug/n\t{\"weight\": 1.0}\n",
    );
    desk.run("data download conceptnet --from dump.csv")
        .assert_refused(0, "Installed conceptnet");
    let row = desk
        .rows(&format!(
            "exemplars {TINY} --subtypes conceptnet --templates t4,t5 'Bugs have wings'"
        ))
        .remove(0);
    let found = row["exceptions"]
        .get(0)
        .unwrap_or(&row["instantiations"][0]);
    assert_eq!(
        (&found["subtype"], &found["source"]),
        (&json!("pond beetles"), &json!("conceptnet"))
    );
}
