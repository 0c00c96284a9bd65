//! `generica explain`

use std::io::Write;

use anyhow::Result;
use generica::exemplars::Exemplifier;
use generica::quantify::Quantifier;
use generica::records::{Layout, Record};
use generica::run::Provenance;
use generica::{Explanation, Outcome};

use super::exemplars::Exemplify;
use super::quantify::{self, Quantify, ScoringArgs};
use crate::exemplar_args::{self, ExemplarArgs};
use crate::rows::{RowArgs, RowCommand};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    rows: RowArgs,
    #[command(flatten)]
    exemplars: ExemplarArgs,
    #[command(flatten)]
    scoring: ScoringArgs,
}

pub fn run(
    Args {
        rows,
        exemplars: args,
        scoring,
    }: &Args,
) -> Result<()> {
    let options = scoring.options.resolve(args.recipe)?;
    let (reader, models) = (rows.open(&[])?, args.load()?);
    let precision = args.model.compute.precision;
    let quantifier = Quantifier::new(models.score.clone(), &options, args.recipe, precision)?;
    let exemplifier = Exemplifier::new(&models, &args.options, args.recipe, precision)?;
    rows.run(
        reader,
        &mut Explain {
            strength: Quantify {
                quantifier,
                options,
                args: scoring,
                compute: &args.model.compute,
            },
            exemplars: Exemplify { exemplifier, args },
        },
    )
}

struct Explain<'a> {
    strength: Quantify<'a>,
    exemplars: Exemplify<'a>,
}

impl RowCommand for Explain<'_> {
    type Answer = Explanation;
    const BATCH: usize = 1;

    fn provenance(&self) -> Provenance {
        let provenance = self.strength.add_to(Provenance::new("explain"));
        self.exemplars.add_to(provenance)
    }

    fn layout(&self) -> Layout {
        exemplar_args::layout(quantify::fields(&self.strength.options))
    }

    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Explanation>>> {
        let parts = self
            .strength
            .answer(records)?
            .into_iter()
            .zip(self.exemplars.answer(records)?);
        Ok(parts
            .map(|(strength, exemplars)| Explanation::of(strength, exemplars))
            .collect())
    }

    fn answer_live(
        &mut self,
        record: &Record,
        screen: &mut dyn Write,
    ) -> Result<Outcome<Explanation>> {
        Ok(Explanation::of(
            self.strength.answer_live(record, screen)?,
            self.exemplars.answer_live(record, screen)?,
        ))
    }
}
