//! `generica exemplars`

use std::io::Write;

use anyhow::Result;
use generica::Outcome;
use generica::exemplars::{Exemplars, Exemplifier};
use generica_tables::records::{Layout, Record};
use generica_tables::run::Provenance;

use crate::exemplar_args::{self, ExemplarArgs};
use crate::host::Host;
use crate::rows::{Precise, RowCommand, Setup, Work};
use crate::{progress, view};

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    exemplars: ExemplarArgs,
}

impl Setup for Flags {
    fn check(&self) -> Result<()> {
        Ok(self.exemplars.options.check()?)
    }

    fn start(&self, host: &Host, work: impl Work) -> Result<()> {
        let args = &self.exemplars;
        let models = args.load_for_exemplars_alone(host)?;
        let exemplifier = Exemplifier::new(
            &models,
            &args.options,
            args.recipe,
            args.compute().precision,
        )?;
        let (command, compute) = (Exemplify { exemplifier, args }, args.compute());
        work.run(&mut Precise::new(
            command,
            &*compute.local_models(host)?,
            compute.precision,
        ))
    }
}

pub struct Exemplify<'a> {
    pub exemplifier: Exemplifier<'a>,
    pub args: &'a ExemplarArgs,
}

impl Exemplify<'_> {
    /// Adds the models and settings of making exemplars.
    pub fn add_to(&self, provenance: Provenance) -> Provenance {
        (self.exemplifier.add_to(provenance)).settings(self.args.compute())
    }

    /// The lists of an outcome, for a person to read.
    pub fn lists(&self, record: &Record, outcome: &Outcome<Exemplars>) -> String {
        let category = record.get("category").and_then(|name| name.parse().ok());
        let templates = (self.args.options).templates_for(category.or(self.args.options.category));
        let card = |answer| view::exemplars::card(answer, &templates);
        outcome.answer.as_ref().map(card).unwrap_or_default()
    }
}

impl RowCommand for Exemplify<'_> {
    type Answer = Exemplars;
    const BATCH: usize = 1;

    fn provenance(&self) -> Provenance {
        self.add_to(Provenance::new("exemplars"))
    }

    fn layout(&self) -> Layout {
        exemplar_args::layout(Vec::new())
    }

    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Exemplars>>> {
        records
            .iter()
            .map(|&record| Ok(self.exemplifier.exemplify(&record.into(), &mut |_| {})?))
            .collect()
    }

    fn answer_live(
        &mut self,
        record: &Record,
        screen: &mut dyn Write,
    ) -> Result<Outcome<Exemplars>> {
        let activity = progress::activity("Reading the sentence");
        let outcome = self.exemplifier.exemplify(&record.into(), &mut |stage| {
            activity.set_message(stage.to_owned())
        })?;
        drop(activity);
        write!(screen, "{}", self.lists(record, &outcome))?;
        Ok(outcome)
    }
}
