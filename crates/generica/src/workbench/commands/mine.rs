//! `mine`

use generica_tables::records::ReadOptions;
use generica_tables::run::Provenance;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::mine::{CorpusOptions, EncoderMiner, Markup, MineOptions, Mined, Miner, Passage};
use crate::models::{Role, thread_pool};
use crate::workbench::loading::Loader;
use crate::workbench::{Cost, Input, Request, Resources, Units, Workbench, Worker};
use crate::{OptionError, Result};

/// Find generic and quantified claims in documents; by default needs no download
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct Mine {
    /// What to keep.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub options: MineOptions,
    /// What tells generalisations from other clauses
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t))]
    pub classifier: MiningClassifier,
    /// How the documents are written (default: by a file's name, or else by how a text starts)
    #[cfg_attr(feature = "clap", arg(long))]
    pub markup: Option<Markup>,
    /// The column that names a row's document (default: doc_id, id, doc or url; else FILE:ROW)
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub id_column: Option<String>,
}

/// What tells generalisations from other clauses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MiningClassifier {
    /// Grammar and words: fast, with no download
    #[default]
    Lexical,
    /// Also roberta-base (0.5 GB): more accurate, and far slower
    Encoder,
}

/// A generalisation in a document.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Found {
    /// The name of its document.
    pub doc_id: String,
    /// The generalisation.
    #[serde(flatten)]
    pub sentence: Mined,
}

impl Request for Mine {
    const NAME: &'static str = "mine";
    const ROLES: &'static [Role] = &[Role::Classify];
    const COST: Cost = Cost::Instant;
    const BATCH: usize = 1024;

    type Row = Found;

    fn check(&self, _: &Resources) -> Result<()> {
        Miner::new(&self.options).map(drop)
    }

    fn open(&self, input: Input, reading: &ReadOptions) -> Result<Units> {
        self.open_for(&Miner::new(&self.options)?, input, reading)
    }

    fn cost(&self) -> Cost {
        match self.classifier {
            MiningClassifier::Lexical => Self::COST,
            MiningClassifier::Encoder => Cost::Slow,
        }
    }

    fn start(&self, bench: &Workbench) -> Result<Worker<Found>> {
        if self.classifier == MiningClassifier::Encoder {
            let mut loader = Loader::new(Self::NAME, bench, bench.local_models()?);
            let miner = self.encoder_miner(bench, &mut loader)?;
            return Ok(Worker::of_passages(
                loader.into_provenance(self),
                move |passages| {
                    let mined = passages.iter().zip(miner.mine_passages(passages)?);
                    Ok(mined
                        .map(|(passage, rows)| Found::all(passage, rows))
                        .collect())
                },
            ));
        }
        let miner = Miner::new(&self.options)?;
        let pool = thread_pool(bench.resources().hardware.threads)?;
        let mine = move |passage: &&Passage| Found::all(passage, miner.mine_passage(passage));
        let provenance = Provenance::new(Self::NAME).settings(self);
        Ok(Worker::of_passages(provenance, move |passages| {
            Ok(pool.install(|| passages.par_iter().with_max_len(1).map(&mine).collect()))
        }))
    }
}

impl Mine {
    pub(super) fn open_for(
        &self,
        miner: &Miner,
        input: Input,
        reading: &ReadOptions,
    ) -> Result<Units> {
        if reading.context_column.is_some() || reading.documents.is_some() {
            let problem =
                "each context is taken from the document itself; see mine's --context-chars";
            return Err(OptionError::general(problem).into());
        }
        let options = CorpusOptions {
            markup: self.markup,
            id_column: self.id_column.clone(),
            read: reading.clone(),
        };
        Ok(Units::of_documents(input.into_corpus(&options, miner)?))
    }

    pub(super) fn encoder_miner(
        &self,
        bench: &Workbench,
        loader: &mut Loader<'_>,
    ) -> Result<EncoderMiner> {
        let spec = bench.resources().spec(Role::Classify);
        loader.announce(&[(Role::Classify, Some(spec))])?;
        let encoder = loader.encoder("encoder", spec)?;
        Ok(EncoderMiner::new(
            Miner::new(&self.options)?,
            encoder,
            bench.precision(),
        ))
    }
}

impl Found {
    fn all(passage: &Passage, mined: Vec<Mined>) -> Vec<Self> {
        let found = |sentence| Self {
            doc_id: passage.doc_id().into(),
            sentence,
        };
        mined.into_iter().map(found).collect()
    }
}
