//! `generica parse`

use anyhow::Result;
use console::style;
use generica::records::{Layout, Record};
use generica::{Outcome, Parts, Sentence};

use crate::rows::{RowArgs, RowCommand};
use crate::view::{cell, printable, sentence_cell};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    rows: RowArgs,
}

pub fn run(args: &Args) -> Result<()> {
    args.rows.run(args.rows.open(&[])?, &mut Parse)
}

struct Parse;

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

impl RowCommand for Parse {
    type Answer = Parts;
    const BATCH: usize = 1024;

    fn layout(&self) -> Layout {
        Layout::new(FIELDS)
    }

    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Parts>>> {
        Ok(records
            .iter()
            .map(|&record| generica::parse(&Sentence::from(record)))
            .collect())
    }

    fn card(&self, parts: &Parts) -> String {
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

    fn table_line(&self, text: &str, parts: &Parts) -> String {
        line(
            text,
            [
                &parts.quantifier,
                &parts.concept,
                &parts.relation,
                &parts.property,
            ],
        )
    }
}
