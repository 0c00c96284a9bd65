//! `generica explain`

use std::io::Write;

use anyhow::Result;
use generica::exemplars::Exemplifier;
use generica::prevalence::{Estimator, ProbeError};
use generica::quantify::Quantifier;
use generica::records::{Layout, Record};
use generica::run::Provenance;
use generica::{Explanation, Outcome};

use super::exemplars::Exemplify;
use super::prevalence::{self, Estimate, ProbeArgs};
use super::quantify::{self, Quantify, ScoringArgs};
use crate::exemplar_args::{self, ExemplarArgs};
use crate::host::Host;
use crate::rows::{RowCommand, Setup, Work};

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    exemplars: ExemplarArgs,
    #[command(flatten)]
    scoring: ScoringArgs,
    #[command(flatten)]
    probe: ProbeArgs,
}

impl Setup for Flags {
    fn check(&self) -> Result<()> {
        self.scoring.options.resolve(self.exemplars.recipe)?;
        Ok(self.exemplars.options.check()?)
    }

    fn start(&self, host: &Host, work: impl Work) -> Result<()> {
        let (args, compute) = (&self.exemplars, self.exemplars.compute());
        let options = self.scoring.options.resolve(args.recipe)?;
        let (probe, models, precision) = (self.probe.load()?, args.load(host)?, compute.precision);
        let quantifier = Quantifier::new(models.score.clone(), &options, args.recipe, precision)?;
        let exemplifier = Exemplifier::new(&models, &args.options, args.recipe, precision)?;
        let estimator = Estimator::new(models.score.clone(), probe, precision);
        work.run(&mut Explain {
            strength: Quantify {
                quantifier,
                options,
                args: &self.scoring,
                compute,
            },
            prevalence: estimator.map(|estimator| Estimate {
                estimator,
                compute,
                sense: args.options.sense.as_ref(),
            }),
            exemplars: Exemplify { exemplifier, args },
        })
    }
}

struct Explain<'a> {
    strength: Quantify<'a>,
    /// Or why the model has no probe, which every row then notes.
    prevalence: Result<Estimate<'a>, ProbeError>,
    exemplars: Exemplify<'a>,
}

impl RowCommand for Explain<'_> {
    type Answer = Explanation;
    const BATCH: usize = 1;

    fn provenance(&self) -> Provenance {
        let provenance = self.strength.add_to(Provenance::new("explain"));
        let provenance = self.exemplars.add_to(provenance);
        match &self.prevalence {
            Ok(prevalence) => prevalence.estimator.add_to(provenance),
            Err(_) => provenance,
        }
    }

    fn layout(&self) -> Layout {
        let mut fields = quantify::fields(&self.strength.options);
        fields.extend(prevalence::FIELDS.map(String::from));
        exemplar_args::layout(fields)
    }

    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Explanation>>> {
        let prevalences = match &mut self.prevalence {
            Ok(prevalence) => prevalence.answer(records)?,
            Err(cause) => vec![Outcome::skipped(cause); records.len()],
        };
        let parts = self.strength.answer(records)?.into_iter().zip(prevalences);
        let parts = parts.zip(self.exemplars.answer(records)?);
        Ok(Vec::from_iter(parts.map(
            |((strength, prevalence), exemplars)| Explanation::of(strength, prevalence, exemplars),
        )))
    }

    fn answer_live(
        &mut self,
        record: &Record,
        screen: &mut dyn Write,
    ) -> Result<Outcome<Explanation>> {
        Ok(Explanation::of(
            self.strength.answer_live(record, screen)?,
            match &mut self.prevalence {
                Ok(prevalence) => prevalence.answer_live(record, screen)?,
                Err(cause) => Outcome::skipped(cause),
            },
            self.exemplars.answer_live(record, screen)?,
        ))
    }
}
