//! The parts of a generic, as a card or as a line of a table.

use console::style;
use generica::Parts;
use generica::workbench::Parse;
use generica_tables::records::Record;

use super::{View, cell, printable, sentence_cell};

const FIELDS: [&str; 5] = ["quantifier", "concept", "relation", "property", "negated"];

fn line(text: &str, [quantifier, concept, relation, property]: [&str; 4]) -> String {
    format!(
        "{}  {}  {}  {}  {}",
        sentence_cell(text),
        cell(quantifier, 10),
        cell(concept, 22),
        cell(relation, 14),
        printable(property)
    )
}

impl View for Parse {
    type Answer = Parts;

    fn card(&self, _: &Record, parts: &Parts) -> String {
        let values = [
            &*parts.quantifier,
            &parts.concept,
            &parts.relation,
            &parts.property,
            if parts.negated { "yes" } else { "no" },
        ];
        let field =
            |(name, value)| format!("  {}  {}\n", style(cell(name, 10)).dim(), printable(value));
        FIELDS.into_iter().zip(values).map(field).collect()
    }

    fn table_header(&self) -> Option<String> {
        Some(line(
            "sentence",
            ["quantifier", "concept", "relation", "property"],
        ))
    }

    fn table_line(&self, record: &Record, parts: &Parts) -> String {
        line(
            record.text(),
            [
                &parts.quantifier,
                &parts.concept,
                &parts.relation,
                &parts.property,
            ],
        )
    }
}
