//! `review`

use std::num::NonZeroUsize;

use generica_tables::records::ReadOptions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Mine;
use super::exemplars::OwningExemplifier;
use crate::exemplars::{ExemplarModels, ExemplarOptions, Exemplifier, Source, Template};
use crate::knowledge::Probe;
use crate::mine::{Markup, Miner};
use crate::models::Role;
use crate::review::{Reviewed, Reviewer};
use crate::workbench::loading::Loader;
use crate::workbench::{Cost, Input, Request, Resources, Unit, Units, Workbench, Worker};
use crate::{OptionError, Recipe, Result};

/// A passage ends past this many bytes, so that findings come every few seconds.
const PASSAGE_BYTES: usize = 1 << 10;
/// How many exceptions are looked for.
const EXCEPTIONS: NonZeroUsize = NonZeroUsize::new(3).expect("it is not zero");

/// Find the generalisations in documents, say which go too far, and suggest other wordings
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct Review {
    /// The text that the documents summarise, whose scope their claims must keep
    // The command line takes it from a file.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub source: Option<String>,
    /// How the documents are written (default: by a file's name, or else by how a text starts)
    #[cfg_attr(feature = "clap", arg(long))]
    pub markup: Option<Markup>,
    /// The column that names a row's document (default: doc_id, id, doc or url; else FILE:ROW)
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub id_column: Option<String>,
}

impl Review {
    /// The prose of files, of any kind that can be reviewed, for [`Self::source`], and the
    /// warnings on what could not be read of them.
    pub fn read_source(input: Input) -> Result<(String, Vec<String>)> {
        let mut prose = String::new();
        let mut units = Mine::default().open(input, &ReadOptions::default())?;
        for unit in units.by_ref() {
            match unit? {
                Unit::Passage(passage) => prose += &passage.prose(),
                Unit::Unreadable(cause) => {
                    return Err(OptionError::new(
                        "source",
                        format!("cannot be read whole: {cause}"),
                    )
                    .into());
                }
                Unit::Row(_) => {}
            }
        }
        Ok((prose, units.take_warnings()))
    }
}

impl Request for Review {
    const NAME: &'static str = "review";
    const ROLES: &'static [Role] = &[Role::Classify, Role::Rank];
    const COST: Cost = Cost::Slow;
    const BATCH: usize = 16;

    type Row = Reviewed;

    fn check(&self, resources: &Resources) -> Result<()> {
        if (self.source.as_ref()).is_some_and(|text| !text.contains(char::is_alphabetic)) {
            return Err(OptionError::new("source", "holds no text").into());
        }
        let needs = "a review needs the models' hidden states";
        Ok(resources.hardware.refuse_endpoint(needs)?)
    }

    fn open(&self, input: Input, reading: &ReadOptions) -> Result<Units> {
        let mine = Mine {
            markup: self.markup,
            id_column: self.id_column.clone(),
            ..Mine::default()
        };
        let miner = Miner::new(&mine.options)?.with_passages_of(PASSAGE_BYTES);
        mine.open_for(&miner, input, reading)
    }

    fn start(&self, bench: &Workbench) -> Result<Worker<Reviewed>> {
        let mut loader = Loader::new(Self::NAME, bench, bench.local_models()?);
        let probe = bench.probe()?.filter(Probe::knows_truth);
        let resources = bench.resources();
        let spec = bench.rank_spec(probe.as_ref(), resources.spec(Role::Rank));
        if probe.is_none() {
            Probe::check_embedded(&spec)?;
        }
        let encoder = resources.spec(Role::Classify);
        loader.announce(&[(Role::Classify, Some(encoder)), (Role::Rank, Some(&spec))])?;
        let miner = Mine::default().encoder_miner(bench, &mut loader)?;
        let model = loader.language_model("rank_model", &spec)?;
        loader.note_probe(probe.as_ref());
        loader.allow_8_bits(model.info(), None);
        let precision = loader.precision();
        let mut models = ExemplarModels::new(model.clone(), model);
        models.probe = probe;
        // The exceptions that a model thinks of unprompted are those that readers know.
        let options = ExemplarOptions {
            templates: vec![Template::T4],
            subtypes: vec![Source::Lm],
            top: EXCEPTIONS,
            ..ExemplarOptions::default()
        };
        let mut exemplifier = OwningExemplifier::try_new(models, |models| {
            Exemplifier::new(models, &options, Recipe::Default, precision)
        })?;
        let reviewer = Reviewer::new(self.source.as_deref())?;

        // A run's record holds the source's digest, and not its text.
        let digest = |text| {
            Sha256::digest(text)
                .iter()
                .map(|it| format!("{it:02x}"))
                .collect()
        };
        let settings = Self {
            source: self.source.as_ref().map(digest),
            ..self.clone()
        };
        Ok(Worker::of_passages(
            loader.into_provenance(&settings),
            move |passages| {
                let mined = miner.mine_passages(passages)?;
                exemplifier.with_dependent_mut(|_, exemplifier| {
                    let review = |(passage, claims): (&&_, Vec<_>)| {
                        let review = |claim| reviewer.review(passage, claim, Some(exemplifier));
                        claims.into_iter().map(review).collect()
                    };
                    passages.iter().zip(mined).map(review).collect()
                })
            },
        ))
    }
}
