//! `parse`

use generica_tables::records::Record;
use generica_tables::run::Provenance;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::models::{Role, thread_pool};
use crate::workbench::{Cost, Request, Resources, Workbench, Worker};
use crate::{Outcome, Parts, Result};

/// Split a generic into quantifier, concept, relation and property; needs no download
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[non_exhaustive]
pub struct Parse {}

impl Request for Parse {
    const NAME: &'static str = "parse";
    const ROLES: &'static [Role] = &[];
    const COST: Cost = Cost::Instant;
    const BATCH: usize = 1024;

    type Row = Outcome<Parts>;

    fn check(&self, _: &Resources) -> Result<()> {
        Ok(())
    }

    fn start(&self, bench: &Workbench) -> Result<Worker<Self::Row>> {
        // Its threads outlive a batch, and so keep the words that they have looked up.
        let pool = thread_pool(bench.resources().hardware.threads)?;
        Ok(Worker::of_rows(
            Provenance::new(Self::NAME),
            move |records| {
                let parse = |&record: &&Record| crate::parse(&record.into());
                Ok(pool.install(|| records.par_iter().map(parse).collect()))
            },
        ))
    }
}
