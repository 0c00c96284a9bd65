//! `exemplars`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::ConceptNet;
use crate::exemplars::{ExemplarModels, ExemplarOptions, Exemplars, Exemplifier, Source};
use crate::judge::Task;
use crate::knowledge::{Guard, Probe};
use crate::models::Role;
use crate::workbench::loading::Loader;
use crate::workbench::{Computed, Cost, Progress, Request, Resources, Workbench, Worker};
use crate::{Outcome, Recipe, Result};

/// Find a generic's exceptions and instantiations
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct Exemplify {
    /// Whose method to follow
    #[cfg_attr(feature = "clap", arg(long, default_value = "default"))]
    pub recipe: Recipe,
    /// What to look for.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub options: ExemplarOptions,
}

self_cell::self_cell!(
    /// An exemplifier with the models that it borrows.
    pub(super) struct OwningExemplifier {
        owner: ExemplarModels,
        #[not_covariant]
        dependent: Exemplifier,
    }
);

impl Request for Exemplify {
    const NAME: &'static str = "exemplars";
    const ROLES: &'static [Role] = &[Role::Score, Role::Rank, Role::Nli, Role::Infill];
    const COST: Cost = Cost::Slow;
    const BATCH: usize = 1;

    type Row = Outcome<Computed<Exemplars>>;

    fn check(&self, _: &Resources) -> Result<()> {
        self.options.check()
    }

    fn start(&self, bench: &Workbench) -> Result<Worker<Self::Row>> {
        let mut loader = Loader::new(Self::NAME, bench, bench.local_models()?);
        let is_served = bench.resources().hardware.server.endpoint.is_some();
        let server_suffices = is_served && self.recipe == Recipe::FewShot;
        let mut exemplifier = self.load(bench, &mut loader, server_suffices)?;
        let precision = loader.precision();
        let on_progress = bench.on_progress.clone();
        Ok(Worker::of_rows(
            loader.into_provenance(self),
            move |records| {
                let on_stage = &mut |stage: &str| on_progress(&Progress::Stage(stage));
                let found = records.iter().map(|&record| {
                    exemplifier.with_dependent_mut(|_, it| it.exemplify(&record.into(), on_stage))
                });
                Ok(Computed::all(found.collect::<Result<_>>()?, precision))
            },
        ))
    }
}

impl Exemplify {
    /// If `server_suffices`, the served model takes the place of both local ones.
    pub(super) fn load(
        &self,
        bench: &Workbench,
        loader: &mut Loader<'_>,
        server_suffices: bool,
    ) -> Result<OwningExemplifier> {
        let resources = bench.resources();
        let conceptnet = self.conceptnet()?;
        let generator = bench.generator(resources.model.as_deref().filter(|_| server_suffices))?;
        let discriminators = bench.discriminators()?;
        // A probe of shares alone has no part in exemplars.
        let probe = bench.probe()?.filter(Probe::knows_truth);

        let score = resources.spec(match self.recipe {
            Recipe::Paper => Role::PaperGenerator,
            _ => Role::Score,
        });
        let usual_rank = match self.recipe {
            Recipe::Default => resources.spec(Role::Rank),
            _ => score,
        };
        let rank = bench.rank_spec(probe.as_ref(), usual_rank);
        let guard = Guard::needed_beside(&rank, probe.as_ref()).filter(|_| !server_suffices);
        let nli =
            (self.needs_judge(resources)).then(|| bench.nli_spec(&discriminators, Task::Exception));
        let fills_gaps = self.options.subtypes.contains(&Source::Mlm);
        let infill = fills_gaps.then(|| resources.spec(Role::Infill));
        loader.announce(&[
            (Role::Score, (!server_suffices).then_some(score)),
            (Role::Rank, (!server_suffices).then_some(&rank)),
            (Role::Guard, guard),
            (Role::Nli, nli.as_deref()),
            (Role::Infill, infill),
        ])?;

        let mut models = match generator.clone().filter(|_| server_suffices) {
            Some(served) => ExemplarModels::new(served.clone(), served),
            None => {
                let score = loader.language_model("model", score)?;
                loader.offer_strength(&rank)?;
                ExemplarModels::new(score, loader.language_model("rank_model", &rank)?)
            }
        };
        if self.recipe == Recipe::Default {
            loader.allow_8_bits(models.rank.info(), Some(models.score.info()));
        }
        if let Some(served) = &generator {
            loader.note_model("endpoint", crate::models::LanguageModel::info(&**served));
        }
        loader.note_probe(probe.as_ref());
        loader.note(|it| it.setting("subtypes conceptnet", conceptnet.is_some()));
        models.guard = loader.guard(guard)?;
        models.judge = nli
            .map(|it| loader.judge(&it, discriminators))
            .transpose()?;
        models.infill = infill
            .map(|it| loader.encoder("mlm_model", it))
            .transpose()?;
        models.generator = generator;
        models.probe = probe;
        models.conceptnet = conceptnet;
        OwningExemplifier::try_new(models, |models| {
            Exemplifier::new(models, &self.options, self.recipe, loader.precision())
        })
    }

    fn needs_judge(&self, resources: &Resources) -> bool {
        let is_asked = resources.nli_model.is_some()
            || resources.discriminator.is_some()
            || self.options.nli_filter.is_some();
        self.recipe != Recipe::Default || is_asked
    }

    fn conceptnet(&self) -> Result<Option<ConceptNet>> {
        let sources = &self.options.subtypes;
        let installed = if sources.is_empty() || sources.contains(&Source::Conceptnet) {
            ConceptNet::open_installed()?
        } else {
            None
        };
        self.options.check_conceptnet(installed.as_ref())?;
        Ok(installed)
    }
}
