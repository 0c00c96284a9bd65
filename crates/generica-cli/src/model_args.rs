//! The flags that choose models and how they run, and fetching what they name.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use generica::judge::Discriminators;
use generica::models::{
    Device, Endpoint, EndpointOptions, Generator, Models, Precision, Role, SERVED_MODEL,
};
use generica::prevalence::Probe;

use crate::host::Host;
use crate::{Usage, progress};

/// How models run. The fields that can change results are recorded as a run's settings.
#[derive(Clone, PartialEq, clap::Args, serde::Serialize)]
#[command(next_help_heading = "Models", about = None)]
pub struct ComputeArgs {
    /// Threads to compute on (default: one for each core)
    #[arg(long, value_name = "N")]
    #[serde(skip)]
    threads: Option<NonZeroUsize>,
    /// exact: 32-bit floats; fast: 16-bit products where the CPU has them
    #[arg(long, default_value = "exact", value_name = "exact|fast")]
    pub precision: Precision,
    /// Where models run; a GPU needs a build with the cargo feature of its name
    #[arg(long, default_value = "cpu", value_name = "cpu|cuda|metal")]
    device: Device,
    #[command(flatten)]
    #[serde(flatten)]
    server: ServerArgs,
}

/// A run's record has the address and the model in the served model's name, as they were checked.
#[derive(Clone, Default, PartialEq, clap::Args, serde::Serialize)]
#[command(next_help_heading = "Server", about = None, long_about = None)]
struct ServerArgs {
    /// An OpenAI-compatible server that scores (vLLM, SGLang) or proposes exemplars (any); its key goes in GENERICA_API_KEY
    #[arg(long, value_name = "URL")]
    #[serde(skip)]
    endpoint: Option<String>,
    /// The server's name for the model, if it serves several
    #[arg(long, value_name = "NAME", requires = "endpoint")]
    #[serde(skip)]
    served_model: Option<String>,
    /// Generate through the chat route even if the server has a plain one
    #[arg(long, requires = "endpoint")]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    endpoint_chat: bool,
    /// The most requests under way at a time (default: 8)
    #[arg(long, value_name = "N", requires = "endpoint")]
    #[serde(skip)]
    endpoint_concurrency: Option<NonZeroUsize>,
    /// How long one request may take (default: 120)
    #[arg(long, value_name = "SECONDS", requires = "endpoint")]
    #[serde(skip)]
    endpoint_timeout: Option<NonZeroU64>,
}

impl ServerArgs {
    fn endpoint(&self) -> Result<Option<Arc<Endpoint>>> {
        let Some(url) = &self.endpoint else {
            return Ok(None);
        };
        let mut options = EndpointOptions::new(url);
        options.served_model = self.served_model.clone();
        options.chat = self.endpoint_chat;
        options.concurrency = self.endpoint_concurrency.unwrap_or(options.concurrency);
        if let Some(seconds) = self.endpoint_timeout {
            options.timeout = Duration::from_secs(seconds.get());
        }
        options.on_warning = progress::report_warning;
        let endpoint = Endpoint::new(&options).map_err(|error| Usage(error.to_string()))?;
        Ok(Some(Arc::new(endpoint)))
    }
}

impl ComputeArgs {
    /// Checks that each of the `needed` models can do its job, and says how much there is to download.
    /// Under `--endpoint`, language models are the server's.
    pub fn models(&self, host: &Host, needed: &[(&str, Role)]) -> Result<Arc<Models>> {
        if !needed.is_empty() && needed.iter().all(|(_, role)| role.is_encoder()) {
            self.refuse_endpoint("this needs an encoder's hidden states")?;
        }
        let models = host.models(&self.hardware(self.server.clone()), || {
            let models = Models::new(self.threads)?.on(self.device)?;
            Ok(match self.server.endpoint()? {
                Some(endpoint) => models.served_by(endpoint),
                None => models,
            })
        })?;
        host.announce(&models, needed, false)?;
        Ok(models)
    }

    /// Models that run on this machine, whatever `--endpoint` says.
    pub fn local_models(&self, host: &Host) -> Result<Arc<Models>> {
        self.hardware(ServerArgs::default()).models(host, &[])
    }

    /// All that loading a model depends on.
    fn hardware(&self, server: ServerArgs) -> Self {
        Self {
            precision: Precision::Exact,
            server,
            ..*self
        }
    }

    /// The model that `--endpoint` generates with, which `spec` may name.
    pub fn generator(&self, spec: Option<&str>) -> Result<Option<Arc<Generator>>> {
        let connect = |endpoint| Ok(Arc::new(Generator::connect(&endpoint, spec)?));
        self.server.endpoint()?.map(connect).transpose()
    }

    /// Whether language models come from a server.
    pub fn has_endpoint(&self) -> bool {
        self.server.endpoint.is_some()
    }

    /// Refuses `--endpoint`, because of what the command `needs`.
    pub fn refuse_endpoint(&self, needs: &str) -> Result<()> {
        if self.has_endpoint() {
            bail!(Usage(format!(
                "{needs}, which a server does not give; leave out --endpoint"
            )));
        }
        Ok(())
    }
}

/// The language model that scores.
#[derive(clap::Args)]
#[command(next_help_heading = "Models", about = None)]
pub struct ModelArgs {
    /// The model that scores: a Hugging Face id, ID@REVISION, a folder or a GGUF file
    #[arg(long, short)]
    pub model: Option<String>,
    /// Use a small set of models: a shorter download, and weaker answers
    #[arg(long)]
    pub small: bool,
    #[command(flatten)]
    pub compute: ComputeArgs,
}

impl ModelArgs {
    /// `--model`, or else whichever model `--endpoint` serves, or else the default for `role`.
    pub fn spec(&self, role: Role) -> &str {
        let is_served = self.compute.has_endpoint() && !role.is_encoder();
        match self.model {
            None if is_served => SERVED_MODEL,
            _ => self.local_spec(role),
        }
    }

    /// `--model`, or else the default for `role`.
    pub fn local_spec(&self, role: Role) -> &str {
        self.model
            .as_deref()
            .unwrap_or(role.default_model(self.small))
    }
}

/// The model that knows what is true, and the probe that reads it.
#[derive(clap::Args)]
#[command(next_help_heading = "Models", about = None)]
pub struct KnowledgeArgs {
    /// The model that knows what is true, and proposes subtypes (default: SmolLM2-1.7B)
    #[arg(long, value_name = "MODEL")]
    pub rank_model: Option<String>,
    /// A folder from `generica train --as knowledge` or `--as prevalence`, in place of the embedded probes
    #[arg(long, value_name = "DIR")]
    probe: Option<PathBuf>,
}

impl KnowledgeArgs {
    pub fn probe(&self) -> Result<Option<Probe>> {
        Ok(self.probe.as_deref().map(Probe::load).transpose()?)
    }

    /// `--rank-model`, or else the model that `probe` reads, or else `default`.
    pub fn spec(&self, probe: Option<&Probe>, default: &str) -> String {
        let named = self.rank_model.clone().or(probe.map(Probe::model));
        named.unwrap_or_else(|| default.into())
    }
}

/// The discriminators in `folder`, or else the embedded ones.
pub fn discriminators(folder: Option<&Path>, models: &Models) -> Result<Discriminators> {
    Ok(match folder {
        Some(folder) => Discriminators::load(folder, models.runtime())?,
        None => Discriminators::embedded(),
    })
}
