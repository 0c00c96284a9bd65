//! `generica parse`

use std::num::NonZeroUsize;

use anyhow::Result;
use console::style;
use generica::{Outcome, Parts, Sentence};
use generica_tables::records::{Layout, Record};
use generica_tables::run::Provenance;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::host::Host;
use crate::rows::{RowCommand, Setup, Work};
use crate::view::{cell, printable, sentence_cell};

#[derive(clap::Args)]
pub struct Flags {
    /// Threads to compute on (default: one for each core)
    #[arg(long, value_name = "N", help_heading = "Models")]
    threads: Option<NonZeroUsize>,
}

impl Setup for Flags {
    fn start(&self, _: &Host, work: impl Work) -> Result<()> {
        let threads = self.threads.map_or(0, NonZeroUsize::get);
        let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
        work.run(&mut Parse { pool })
    }
}

struct Parse {
    /// Its threads outlive a batch, and so keep the words that they have looked up.
    pool: ThreadPool,
}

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

    fn provenance(&self) -> Provenance {
        Provenance::new("parse")
    }

    fn layout(&self) -> Layout {
        Layout::new(FIELDS)
    }

    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Parts>>> {
        let parse = |&record: &&Record| generica::parse(&Sentence::from(record));
        Ok(self
            .pool
            .install(|| records.par_iter().map(parse).collect()))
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
