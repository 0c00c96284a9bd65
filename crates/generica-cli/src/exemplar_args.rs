//! The flags that `exemplars` and `explain` share, and loading what they name.

use std::path::PathBuf;

use anyhow::Result;
use generica::Recipe;
use generica::data::ConceptNet;
use generica::exemplars::{ExemplarModels, ExemplarOptions, Source, Template};
use generica::judge::{Judge, Task};
use generica::models::Role;
use generica::prevalence::Probe;
use generica_tables::records::Layout;

use crate::host::Host;
use crate::model_args::{ComputeArgs, KnowledgeArgs, ModelArgs, discriminators};

#[derive(clap::Args)]
#[command(about = None)]
pub struct ExemplarArgs {
    /// Whose method to follow
    #[arg(long, default_value = "default")]
    pub recipe: Recipe,
    #[command(flatten)]
    pub options: ExemplarOptions,
    #[command(flatten)]
    pub models: ExemplarModelArgs,
}

#[derive(clap::Args)]
#[command(about = None)]
pub struct ExemplarModelArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    #[command(flatten)]
    pub knowledge: KnowledgeArgs,
    /// The RoBERTa that judges entailment and carries the discriminators
    #[arg(long, value_name = "MODEL", help_heading = "Models")]
    nli_model: Option<String>,
    /// The RoBERTa for --subtypes mlm
    #[arg(long, value_name = "MODEL", help_heading = "Models")]
    mlm_model: Option<String>,
    /// A folder from `generica train`, in place of the embedded discriminators
    #[arg(long, value_name = "DIR", help_heading = "Models")]
    discriminator: Option<PathBuf>,
}

impl ExemplarModelArgs {
    /// Every model that these flags name or leave to its default, in the default recipe.
    pub fn specs(&self, host: &Host) -> Result<Vec<String>> {
        let (small, models) = (self.model.small, self.model.compute.local_models(host)?);
        let probe = self.knowledge.probe()?;
        let rank = self.knowledge.spec(None, Role::Rank.default_model(small));
        let scoring = [
            self.model.spec(Role::Score),
            self.model.local_spec(Role::Score),
        ];
        let mut specs = Vec::from_iter(scoring.map(String::from).into_iter().chain([rank]));
        specs.extend(probe.map(|probe| probe.model()));
        let discriminators = discriminators(self.discriminator.as_deref(), &models)?;
        for task in Task::ALL {
            let named = self
                .nli_model
                .clone()
                .or_else(|| discriminators.encoder(task));
            specs.push(named.unwrap_or_else(|| Role::Nli.default_model(small).into()));
        }
        specs.extend(self.mlm_model.clone());
        Ok(specs)
    }
}

impl ExemplarArgs {
    pub fn compute(&self) -> &ComputeArgs {
        &self.models.model.compute
    }

    fn needs_judge(&self) -> bool {
        let is_asked = self.models.nli_model.is_some()
            || self.models.discriminator.is_some()
            || self.options.nli_filter.is_some();
        let templates = self.options.templates_for(self.options.category);
        let would_help = templates
            .iter()
            .any(|template| ![Template::T4, Template::T5].contains(template));
        self.recipe != Recipe::Default || is_asked || (would_help && !self.models.model.small)
    }

    fn conceptnet(&self) -> Result<Option<ConceptNet>> {
        let is_asked = self.options.subtypes.contains(&Source::Conceptnet);
        let installed = if is_asked || self.options.subtypes.is_empty() {
            ConceptNet::open_installed()?
        } else {
            None
        };
        self.options.check_conceptnet(installed.as_ref())?;
        Ok(installed)
    }

    /// Says what there is to download, then fetches and loads it.
    pub fn load(&self, host: &Host) -> Result<ExemplarModels> {
        self.load_models(host, false)
    }

    /// Like [`Self::load`], for a command that scores nothing else with `--model`. In the few-shot
    /// recipe a server then takes that model's place.
    pub fn load_for_exemplars_alone(&self, host: &Host) -> Result<ExemplarModels> {
        self.load_models(host, self.recipe == Recipe::FewShot)
    }

    fn load_models(&self, host: &Host, server_suffices: bool) -> Result<ExemplarModels> {
        let (conceptnet, small, compute) = (
            self.conceptnet()?,
            self.models.model.small,
            &self.models.model.compute,
        );
        let models = compute.local_models(host)?;
        let generator = compute.generator(
            self.models
                .model
                .model
                .as_deref()
                .filter(|_| server_suffices),
        )?;
        let sole_model = generator.clone().filter(|_| server_suffices);
        let discriminators = discriminators(self.models.discriminator.as_deref(), &models)?;
        let score = self
            .models
            .model
            .local_spec(if self.recipe == Recipe::Paper {
                Role::PaperGenerator
            } else {
                Role::Score
            });
        // A probe of shares alone has no part in exemplars.
        let probe = self.models.knowledge.probe()?.filter(Probe::knows_truth);
        let rank = match self.recipe {
            Recipe::Default => Role::Rank.default_model(small),
            _ => score,
        };
        let rank = &*self.models.knowledge.spec(probe.as_ref(), rank);
        let fitted_on = discriminators.encoder(Task::Exception);
        let nli = self.needs_judge().then(|| {
            self.models
                .nli_model
                .as_deref()
                .or(fitted_on.as_deref())
                .unwrap_or(Role::Nli.default_model(small))
        });
        let infill = self.options.subtypes.contains(&Source::Mlm).then(|| {
            self.models
                .mlm_model
                .as_deref()
                .unwrap_or(Role::Infill.default_model(small))
        });

        let needed = [
            (sole_model.is_none().then_some(score), Role::Score),
            (sole_model.is_none().then_some(rank), Role::Rank),
            (nli, Role::Nli),
            (infill, Role::Infill),
        ];
        let needed: Vec<_> = needed
            .into_iter()
            .filter_map(|(spec, role)| Some((spec?, role)))
            .collect();
        host.announce(&models, &needed, !small && self.recipe == Recipe::Default)?;

        let mut show = host.download_reporter();
        let mut loaded = match sole_model {
            Some(served) => ExemplarModels::new(served.clone(), served),
            None => ExemplarModels::new(
                models.language_model(score, &mut show)?,
                models.language_model(rank, &mut show)?,
            ),
        };
        (loaded.generator, loaded.probe) = (generator, probe);
        let mut encoder =
            |spec: Option<&str>| spec.map(|spec| models.encoder(spec, &mut show)).transpose();
        loaded.judge =
            encoder(nli)?.map(|encoder| Judge::new(encoder, compute.precision, discriminators));
        loaded.infill = encoder(infill)?;
        loaded.conceptnet = conceptnet;
        Ok(loaded)
    }
}

/// The layout of `fields` followed by those of exemplars.
pub fn layout(fields: Vec<String>) -> Layout {
    Layout::new(
        fields
            .into_iter()
            .chain(["sense", "sense_gloss", "logical_form"].map(String::from)),
    )
    .explode(
        [
            ("exceptions", "exception"),
            ("instantiations", "instantiation"),
        ],
        "exemplar",
        [
            "template",
            "subtype",
            "property_subtype",
            "source",
            "confidence",
            "synset",
        ],
    )
}
