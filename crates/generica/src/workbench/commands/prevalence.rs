//! `prevalence`

use generica_tables::records::Record;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MemberOptions;
use crate::knowledge::Guard;
use crate::models::Role;
use crate::prevalence::{Assessment, Estimator, Probe};
use crate::workbench::loading::Loader;
use crate::workbench::{Computed, Cost, Request, Resources, Workbench, Worker};
use crate::{Outcome, Result, Sentence};

/// Say whether a generic holds, and estimate the share of its kind that has the property
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct Assess {
    /// The WordNet sense of the concept, such as crane.n.05, for rows that give none
    #[cfg_attr(feature = "clap", arg(long, value_name = "ID"))]
    pub sense: Option<String>,
    /// Which members to ask about.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub members: MemberOptions,
}

impl Request for Assess {
    const NAME: &'static str = "prevalence";
    const ROLES: &'static [Role] = &[Role::Score, Role::Rank];
    const COST: Cost = Cost::Quick;
    const BATCH: usize = 128;

    type Row = Outcome<Computed<Assessment>>;

    fn check(&self, resources: &Resources) -> Result<()> {
        self.members.check()?;
        let needs = "a probe needs the model's hidden states";
        Ok(resources.hardware.refuse_endpoint(needs)?)
    }

    fn cost(&self) -> Cost {
        self.members.cost(Self::COST)
    }

    fn start(&self, bench: &Workbench) -> Result<Worker<Self::Row>> {
        let resources = bench.resources();
        let probe = bench.probe()?;
        // No other model is loaded, so `model` names this one unless `rank_model` does.
        let spec = match &resources.model {
            Some(model) => bench.rank_spec(None, model),
            None => bench.rank_spec(probe.as_ref(), resources.spec(Role::Rank)),
        };
        if probe.is_none() {
            Probe::check_embedded(&spec)?;
        }
        let guard = Guard::needed_beside(&spec, probe.as_ref());

        let mut loader = Loader::new(Self::NAME, bench, bench.models()?);
        loader.announce(&[(Role::Rank, Some(&spec)), (Role::Guard, guard)])?;
        let model = loader.language_model("model", &spec)?;
        loader.note_probe(probe.as_ref());
        loader.allow_8_bits(model.info(), None);
        let estimator = Estimator::new(model, probe, loader.precision())?;
        let estimator = estimator.guarded_by(loader.guard(guard)?);

        let precision = loader.precision();
        let Self { sense, members } = self.clone();
        Ok(Worker::of_rows(
            loader.into_provenance(self),
            move |records| {
                let sentence = |record: &&Record| members.add_to(in_sense(record, &sense));
                let sentences: Vec<_> = records.iter().map(sentence).collect();
                Ok(Computed::all(estimator.assess(&sentences)?, precision))
            },
        ))
    }
}

/// The row's sentence, in `sense` unless it gives its own.
pub(super) fn in_sense(record: &Record, sense: &Option<String>) -> Sentence {
    let mut sentence = Sentence::from(record);
    sentence.sense = sentence.sense.or(sense.clone());
    sentence
}
