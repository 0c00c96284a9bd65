//! `generica prevalence`

use std::path::PathBuf;

use anyhow::Result;
use generica::models::Role;
use generica::prevalence::{Estimator, Prevalence, Probe};
use generica::records::{Layout, Record};
use generica::run::Provenance;
use generica::{Outcome, Sentence};

use crate::host::Host;
use crate::model_args::{ComputeArgs, ModelArgs};
use crate::rows::{Precise, RowCommand, Setup, Work};
use crate::view;

/// Why a server will not do.
pub const NEEDS: &str = "a probe needs the model's hidden states";
pub const FIELDS: [&str; 4] = ["prevalence", "low", "high", "unfamiliar"];

#[derive(clap::Args)]
pub struct Flags {
    /// The WordNet sense of the concept, such as fan.n.01, where a device is taken for people
    #[arg(long, value_name = "ID")]
    sense: Option<String>,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    probe: ProbeArgs,
}

#[derive(clap::Args)]
#[command(about = None)]
pub struct ProbeArgs {
    /// A folder from `generica train --as prevalence`, in place of the embedded probes
    #[arg(long, value_name = "DIR", help_heading = "Models")]
    probe: Option<PathBuf>,
}

impl ProbeArgs {
    pub fn load(&self) -> Result<Option<Probe>> {
        Ok(self.probe.as_deref().map(Probe::load).transpose()?)
    }
}

impl Setup for Flags {
    fn check(&self) -> Result<()> {
        self.model.compute.refuse_endpoint(NEEDS)
    }

    fn start(&self, host: &Host, work: impl Work) -> Result<()> {
        let (compute, probe) = (&self.model.compute, self.probe.load()?);
        let spec = match &probe {
            Some(probe) if self.model.model.is_none() && !self.model.small => probe.model(),
            _ => self.model.spec(Role::Score).to_owned(),
        };
        if probe.is_none() {
            Probe::check_embedded(&spec)?;
        }
        let models = compute.models(host, &[(&spec, Role::Score)])?;
        let model = models.language_model(&spec, &mut host.download_reporter())?;
        let estimate = Estimate {
            estimator: Estimator::new(model, probe, compute.precision)?,
            compute,
            sense: self.sense.as_ref(),
        };
        work.run(&mut Precise::new(estimate, &models, compute.precision))
    }
}

pub struct Estimate<'a> {
    pub estimator: Estimator,
    pub compute: &'a ComputeArgs,
    /// For rows that give none.
    pub sense: Option<&'a String>,
}

impl RowCommand for Estimate<'_> {
    type Answer = Prevalence;
    const BATCH: usize = 128;

    fn provenance(&self) -> Provenance {
        (self.estimator.add_to(Provenance::new("prevalence")))
            .settings(self.compute)
            .setting("sense", self.sense)
    }

    fn layout(&self) -> Layout {
        Layout::new(FIELDS)
    }

    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Prevalence>>> {
        let mut sentences = Vec::from_iter(records.iter().map(|&record| Sentence::from(record)));
        for sentence in sentences.iter_mut().filter(|each| each.sense.is_none()) {
            sentence.sense = self.sense.cloned();
        }
        Ok(self.estimator.estimate(&sentences)?)
    }

    fn card(&self, answer: &Prevalence) -> String {
        view::prevalence::card(answer)
    }

    fn table_header(&self) -> Option<String> {
        Some(view::prevalence::table_header())
    }

    fn table_line(&self, text: &str, answer: &Prevalence) -> String {
        view::prevalence::table_line(text, answer)
    }
}
