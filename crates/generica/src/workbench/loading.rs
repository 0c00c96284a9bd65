//! Which model a workbench takes for each role, and loading it.

use std::sync::Arc;

use generica_tables::run::Provenance;

use super::bench::Workbench;
use super::progress::Progress;
use crate::judge::{Discriminators, Judge, Task};
use crate::knowledge::{Guard, Probe};
use crate::models::{
    Encoder, Generator, LanguageModel, ModelInfo, Models, Precision, Role, SERVED_MODEL,
};
use crate::{OptionError, Result};

/// Loads the models of one command, and notes each in what a run records.
pub(super) struct Loader<'a> {
    bench: &'a Workbench,
    models: Arc<Models>,
    provenance: Provenance,
    precision: Precision,
}

impl Workbench {
    /// The same workbench, refusing any model but those that its resources name or leave to a default.
    /// A server uses it, so that no request starts a download that its owner did not expect.
    pub fn limited_to_its_models(mut self) -> Result<Self> {
        let roles = [Role::Score, Role::Rank, Role::Guard];
        let mut specs: Vec<String> = roles.map(|role| self.resources().spec(role).into()).into();
        specs.push(self.scoring_spec().into());
        specs.extend(self.probe()?.map(|probe| probe.model()));
        let discriminators = self.discriminators()?;
        specs.extend(Task::ALL.map(|task| self.nli_spec(&discriminators, task)));
        specs.extend(self.resources().mlm_model.clone());
        self.permitted = Some(specs.into());
        Ok(self)
    }

    /// Loads the model that scores, or reaches the server, and gives the model's name.
    pub fn warm_up(&self) -> Result<String> {
        // A server that only generates cannot score, which is no reason to refuse it yet.
        let model: Arc<dyn LanguageModel> = match self.generator(None)? {
            Some(served) => served,
            None => self.language_model(self.scoring_spec())?,
        };
        Ok(model.info().name.clone())
    }

    /// Fetches and loads a language model: a Hugging Face id, `ID@REVISION`, a folder or a GGUF file.
    pub fn language_model(&self, spec: &str) -> Result<Arc<dyn LanguageModel>> {
        self.models()?.language_model(spec, &mut |event| {
            (self.on_progress)(&Progress::Download(event))
        })
    }

    /// `model`, or else whichever the endpoint serves, or else the default.
    pub(super) fn scoring_spec(&self) -> &str {
        let resources = self.resources();
        match (&resources.model, &resources.hardware.server.endpoint) {
            (None, Some(_)) => SERVED_MODEL,
            _ => resources.spec(Role::Score),
        }
    }

    /// `rank_model`, or else the model that `probe` reads, or else `default`.
    pub(super) fn rank_spec(&self, probe: Option<&Probe>, default: &str) -> String {
        let named = self.resources().rank_model.clone();
        named
            .or(probe.map(Probe::model))
            .unwrap_or_else(|| default.into())
    }

    /// `nli_model`, or else the one that the discriminator for `task` was fitted on, or else the default.
    pub(super) fn nli_spec(&self, discriminators: &Discriminators, task: Task) -> String {
        let named = self.resources().nli_model.clone();
        named
            .or_else(|| discriminators.encoder(task))
            .unwrap_or_else(|| self.resources().spec(Role::Nli).into())
    }

    pub(super) fn probe(&self) -> Result<Option<Probe>> {
        let folder = self.resources().probe.as_deref();
        Ok(folder.map(Probe::load).transpose()?)
    }

    pub(super) fn discriminators(&self) -> Result<Discriminators> {
        Ok(match &self.resources().discriminator {
            Some(folder) => Discriminators::load(folder, self.local_models()?.runtime())?,
            None => Discriminators::embedded(),
        })
    }

    /// The model that the endpoint generates with, which `spec` may name.
    pub(super) fn generator(&self, spec: Option<&str>) -> Result<Option<Arc<Generator>>> {
        let server = &self.resources().hardware.server;
        let connect = |endpoint| Ok(Arc::new(Generator::connect(&endpoint, spec)?));
        server.connect(self.on_warning)?.map(connect).transpose()
    }

    fn check_permitted(&self, role: Role, spec: &str) -> Result<(), OptionError> {
        let is_listed = |specs: &[String]| specs.iter().any(|each| each == spec);
        // No option changes the model that classifies.
        if role == Role::Classify || self.permitted.as_deref().is_none_or(is_listed) {
            return Ok(());
        }
        let flag = match role {
            Role::Infill => "--mlm-model",
            Role::Nli => "--nli-model",
            Role::Rank => "--rank-model",
            _ => "--model",
        };
        Err(OptionError::general(format!(
            "this needs the model {spec}, which the server was not started with; start it with {flag} {spec}"
        )))
    }
}

impl<'a> Loader<'a> {
    pub fn new(command: &str, bench: &'a Workbench, models: Arc<Models>) -> Self {
        let provenance = Provenance::new(command);
        Self {
            provenance: bench.resources().hardware.add_to(provenance),
            precision: bench.precision().for_scores(),
            bench,
            models,
        }
    }

    /// Checks that each `needed` model may be used and can do its job, and says how much there is to
    /// download. It comes before any is loaded.
    pub fn announce(&self, needed: &[(Role, Option<&str>)]) -> Result<()> {
        let needed = needed
            .iter()
            .filter_map(|&(role, spec)| Some((role, spec?)));
        (needed.clone()).try_for_each(|(role, spec)| self.bench.check_permitted(role, spec))?;
        let mut missing = indexmap::IndexMap::new();
        for (role, spec) in needed {
            missing.insert(spec, self.models.download_size(spec, role)?);
        }
        missing.retain(|_, bytes| *bytes > 0);
        if missing.len() > 1 {
            (self.bench.on_progress)(&Progress::Downloads {
                models: missing.len(),
                bytes: missing.values().sum(),
                folder: self.models.hub().cache_folder()?,
                has_small_set: missing.contains_key(Role::Rank.default_model(false)),
            });
        }
        Ok(())
    }

    /// `option` is the name that a run's record has it under.
    pub fn language_model(&mut self, option: &str, spec: &str) -> Result<Arc<dyn LanguageModel>> {
        let on_download = &mut |event| (self.bench.on_progress)(&Progress::Download(event));
        let model = self.models.language_model(spec, on_download)?;
        self.note_model(option, model.info());
        Ok(model)
    }

    /// Tells whoever waits that strength can be given, if the `next` model must still be fetched.
    pub fn offer_strength(&self, next: &str) -> Result<()> {
        if self.models.download_size(next, Role::Rank)? > 0 {
            (self.bench.on_progress)(&Progress::CanScore);
        }
        Ok(())
    }

    pub fn encoder(&mut self, option: &str, spec: &str) -> Result<Arc<dyn Encoder>> {
        let on_download = &mut |event| (self.bench.on_progress)(&Progress::Download(event));
        let model = self.models.encoder(spec, on_download)?;
        self.note_model(option, model.info());
        Ok(model)
    }

    pub fn judge(&mut self, spec: &str, discriminators: Discriminators) -> Result<Judge> {
        let encoder = self.encoder("nli_model", spec)?;
        for task in Task::ALL {
            if let Some(folder) = discriminators.folder(task) {
                self.note(|it| it.trained(&format!("discriminator for {task}"), folder));
            }
        }
        Ok(Judge::new(encoder, self.bench.precision(), discriminators))
    }

    pub fn guard(&mut self, spec: Option<&str>) -> Result<Option<Guard>> {
        let load = |spec| Ok(Guard::new(self.language_model("guard_model", spec)?)?);
        spec.map(load).transpose()
    }

    pub fn note_model(&mut self, option: &str, model: &ModelInfo) {
        self.note(|it| it.model(option, &model.name, model.revision.as_deref()));
    }

    pub fn note_probe(&mut self, probe: Option<&Probe>) {
        if let Some(file) = probe.and_then(|probe| probe.file.as_deref()) {
            self.note(|it| it.trained("probe", file));
        }
    }

    pub fn note(&mut self, add: impl FnOnce(Provenance) -> Provenance) {
        self.provenance = add(self.provenance.clone());
    }

    /// Says that `rank` proposes or is probed, and that `score` may shortlist, which 8 bits can do.
    /// Unasked, they do it only on the models on which their effect was measured.
    pub fn allow_8_bits(&mut self, rank: &ModelInfo, score: Option<&ModelInfo>) {
        let is_default = |role: Role, model: &ModelInfo| {
            let spec = crate::identity::spec(&model.name, model.revision.as_deref());
            [false, true]
                .iter()
                .any(|&small| role.default_model(small) == spec)
        };
        let is_measured =
            is_default(Role::Rank, rank) && score.is_none_or(|it| is_default(Role::Score, it));
        let usual = if is_measured {
            Precision::Int8
        } else {
            Precision::Exact
        };
        self.precision = self.bench.precision().or(usual);
    }

    /// The coarsest precision that its models have, which may not be the one that was asked for.
    pub fn precision(&self) -> Precision {
        self.models.runtime().precision(self.precision)
    }

    /// All that was loaded, with the command's own `settings`.
    pub fn into_provenance(self, settings: &impl serde::Serialize) -> Provenance {
        // Rows in 8 bits must not be resumed on a CPU that lacks them.
        let precision = match self.precision {
            Precision::Int8 => self.precision(),
            asked => asked,
        };
        self.provenance
            .setting("precision", precision)
            .settings(settings)
    }
}
