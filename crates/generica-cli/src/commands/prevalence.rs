//! `generica prevalence`

use anyhow::Result;
use generica::models::Role;
use generica::prevalence::{Assessment, Estimator, Probe};
use generica::{Outcome, Sentence};
use generica_tables::records::{Layout, Record};
use generica_tables::run::Provenance;

use crate::host::Host;
use crate::model_args::{ComputeArgs, KnowledgeArgs, ModelArgs};
use crate::rows::{Precise, RowCommand, Setup, Work};
use crate::view;

/// Why a server will not do.
pub const NEEDS: &str = "a probe needs the model's hidden states";
pub const FIELDS: [&str; 8] = [
    "verdict",
    "grounds",
    "prevalence",
    "low",
    "high",
    "unfamiliar",
    "baseline",
    "summary",
];

#[derive(clap::Args)]
pub struct Flags {
    /// The WordNet sense of the concept, such as crane.n.05, for rows that give none
    #[arg(long, value_name = "ID")]
    sense: Option<String>,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    knowledge: KnowledgeArgs,
}

impl Setup for Flags {
    fn check(&self) -> Result<()> {
        self.model.compute.refuse_endpoint(NEEDS)
    }

    fn start(&self, host: &Host, work: impl Work) -> Result<()> {
        let (compute, probe) = (&self.model.compute, self.knowledge.probe()?);
        // No other model is loaded, so --model names this one unless --rank-model does.
        let decides = probe.as_ref().filter(|_| self.model.model.is_none());
        let spec = self
            .knowledge
            .spec(decides, self.model.local_spec(Role::Rank));
        if probe.is_none() {
            Probe::check_embedded(&spec)?;
        }
        let models = compute.models(host, &[(&spec, Role::Rank)])?;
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
    type Answer = Assessment;
    const BATCH: usize = 128;

    fn provenance(&self) -> Provenance {
        (self
            .estimator
            .add_to(Provenance::new("prevalence"), "model"))
        .settings(self.compute)
        .setting("sense", self.sense)
    }

    fn layout(&self) -> Layout {
        Layout::new(FIELDS)
    }

    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Assessment>>> {
        let mut sentences = Vec::from_iter(records.iter().map(|&record| Sentence::from(record)));
        for sentence in sentences.iter_mut().filter(|each| each.sense.is_none()) {
            sentence.sense = self.sense.cloned();
        }
        Ok(self.estimator.assess(&sentences)?)
    }

    fn card(&self, answer: &Assessment) -> String {
        view::prevalence::card(answer)
    }

    fn table_header(&self) -> Option<String> {
        Some(view::prevalence::table_header())
    }

    fn table_line(&self, text: &str, answer: &Assessment) -> String {
        view::prevalence::table_line(text, answer)
    }
}
