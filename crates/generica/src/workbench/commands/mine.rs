//! `mine`

use generica_tables::records::ReadOptions;
use generica_tables::run::Provenance;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::mine::{CorpusOptions, Markup, MineOptions, Mined, Miner};
use crate::models::{Role, thread_pool};
use crate::workbench::{Cost, Input, Request, Resources, Unit, Units, Workbench, Worker};
use crate::{OptionError, Result};

/// Find generic and quantified sentences in documents; needs no download
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct Mine {
    /// What to keep.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub options: MineOptions,
    /// How the documents are written (default: by a file's name, or else by how a text starts)
    #[cfg_attr(feature = "clap", arg(long))]
    pub markup: Option<Markup>,
    /// The column that names a row's document (default: doc_id, id, doc or url; else FILE:ROW)
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub id_column: Option<String>,
}

/// A sentence of a document.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Found {
    /// The name of its document.
    pub doc_id: String,
    /// The sentence.
    #[serde(flatten)]
    pub sentence: Mined,
}

impl Request for Mine {
    const NAME: &'static str = "mine";
    const ROLES: &'static [Role] = &[];
    const COST: Cost = Cost::Instant;
    const BATCH: usize = 1024;

    type Row = Found;

    fn check(&self, _: &Resources) -> Result<()> {
        Miner::new(&self.options).map(drop)
    }

    fn open(&self, input: Input, reading: &ReadOptions) -> Result<Units> {
        if reading.context_column.is_some() || reading.documents.is_some() {
            let problem = "mine takes each context from the document itself; see --context-chars";
            return Err(OptionError::general(problem).into());
        }
        let options = CorpusOptions {
            markup: self.markup,
            id_column: self.id_column.clone(),
            read: reading.clone(),
        };
        let corpus = input.into_corpus(&options, &Miner::new(&self.options)?)?;
        Ok(Units::of_documents(corpus))
    }

    fn start(&self, bench: &Workbench) -> Result<Worker<Found>> {
        let miner = Miner::new(&self.options)?;
        let pool = thread_pool(bench.resources().hardware.threads)?;
        let mine = move |unit: &Unit| {
            let Unit::Passage(passage) = unit else {
                return Vec::new();
            };
            let found = |sentence| Found {
                doc_id: passage.doc_id().into(),
                sentence,
            };
            miner.mine_passage(passage).into_iter().map(found).collect()
        };
        let provenance = Provenance::new(Self::NAME).settings(self);
        Ok(Worker::of_units(provenance, move |units| {
            pool.install(|| units.par_iter().with_max_len(1).map(&mine).collect())
        }))
    }
}
