//! What a workbench runs on: models, files, servers and hardware.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use generica_tables::run::Provenance;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::models::{Device, Endpoint, EndpointOptions, Precision, Role};
use crate::{OptionError, Result, schemas};

/// The models and files that a [`Workbench`](super::Workbench) uses. One that is `None` is the default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Models", about = None, long_about = None))]
#[serde(default)]
#[non_exhaustive]
pub struct Resources {
    /// The model that scores: a Hugging Face id, ID@REVISION, a folder or a GGUF file
    #[cfg_attr(feature = "clap", arg(long, short))]
    #[schemars(extend("format" = "path"))]
    pub model: Option<String>,
    /// Use a small set of models: a shorter download, and weaker answers
    #[cfg_attr(feature = "clap", arg(long))]
    pub small: bool,
    /// The model that knows what is true, and proposes subtypes (default: SmolLM2-1.7B)
    #[cfg_attr(feature = "clap", arg(long, value_name = "MODEL"))]
    #[schemars(extend("format" = "path"))]
    pub rank_model: Option<String>,
    /// A folder from `generica train --as knowledge` or `--as prevalence`, in place of the embedded probes
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR"))]
    #[schemars(extend("format" = "path"))]
    pub probe: Option<PathBuf>,
    /// The RoBERTa that judges entailment (default: the discriminators' own, else roberta-large-mnli)
    #[cfg_attr(feature = "clap", arg(long, value_name = "MODEL"))]
    #[schemars(extend("format" = "path"))]
    pub nli_model: Option<String>,
    /// The RoBERTa for --subtypes mlm
    #[cfg_attr(feature = "clap", arg(long, value_name = "MODEL"))]
    #[schemars(extend("format" = "path"))]
    pub mlm_model: Option<String>,
    /// A folder from `generica train`, or a folder of those, in place of the embedded discriminators
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR"))]
    #[schemars(extend("format" = "path"))]
    pub discriminator: Option<PathBuf>,
    /// Take each context from this file of doc_id and text, as ConGen's documents.csv
    // The flag is among those of reading.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[schemars(extend("format" = "path"))]
    pub documents: Option<PathBuf>,
    /// Where the models run.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub hardware: Hardware,
}

/// Where models run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Models", about = None, long_about = None))]
#[serde(default)]
#[non_exhaustive]
pub struct Hardware {
    /// Threads to compute on (default: one for each core)
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub threads: Option<NonZeroUsize>,
    /// Where models run; a GPU needs a build with the cargo feature of its name
    #[cfg_attr(
        feature = "clap",
        arg(long, default_value = "cpu", value_name = "cpu|cuda|metal")
    )]
    #[schemars(schema_with = "schemas::device")]
    pub device: Device,
    /// A server that stands in for language models.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub server: ServerSettings,
}

/// An OpenAI-compatible server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Server", about = None, long_about = None))]
#[serde(default)]
#[non_exhaustive]
pub struct ServerSettings {
    /// An OpenAI-compatible server that scores (vLLM, SGLang) or proposes exemplars (any); its key goes in GENERICA_API_KEY
    #[cfg_attr(feature = "clap", arg(long, value_name = "URL"))]
    pub endpoint: Option<String>,
    /// The server's name for the model, if it serves several
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub served_model: Option<String>,
    /// Generate through the chat route even if the server has a plain one
    #[cfg_attr(feature = "clap", arg(long))]
    pub endpoint_chat: bool,
    /// The most requests under way at a time (default: 8)
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub endpoint_concurrency: Option<NonZeroUsize>,
    /// How long one request may take (default: 120)
    #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS"))]
    pub endpoint_timeout: Option<NonZeroU64>,
}

/// How models multiply. Unlike [`Resources`], a server's clients may choose it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Models", about = None, long_about = None))]
#[serde(default)]
#[non_exhaustive]
pub struct Arithmetic {
    /// exact: 32-bit floats; fast: 16-bit products; int8: 8-bit ones for verdicts and exemplars, and exact for the rest; auto: int8 on the default models
    #[cfg_attr(
        feature = "clap",
        arg(long, default_value = "auto", value_name = "auto|exact|fast|int8")
    )]
    #[schemars(schema_with = "schemas::asked_precision")]
    pub precision: Precision,
}

impl Default for Arithmetic {
    fn default() -> Self {
        Self {
            precision: Precision::Auto,
        }
    }
}

impl Resources {
    /// Whether a command with models in these `roles` has a use for the option `name`, which is one
    /// of its own or of [`Arithmetic`].
    pub fn concerns(name: &str, roles: &[Role]) -> bool {
        match name {
            "threads" | "documents" => true,
            "model" => roles.contains(&Role::Score),
            "rank_model" | "probe" => roles.contains(&Role::Rank),
            "nli_model" | "discriminator" => roles.contains(&Role::Nli),
            "mlm_model" => roles.contains(&Role::Infill),
            "device" | "precision" => !roles.is_empty(),
            // That model has no small version, and no server can stand in for it.
            _ => roles.iter().any(|&role| role != Role::Classify),
        }
    }

    /// The model that was named for `role`, or else the default.
    pub(super) fn spec(&self, role: Role) -> &str {
        let named = match role {
            Role::Score | Role::PaperGenerator => &self.model,
            Role::Rank => &self.rank_model,
            Role::Nli => &self.nli_model,
            Role::Infill => &self.mlm_model,
            Role::Guard | Role::Classify => &None,
        };
        named.as_deref().unwrap_or(role.default_model(self.small))
    }
}

impl Hardware {
    /// Refuses a server, because of what the work `needs`.
    pub fn refuse_endpoint(&self, needs: &str) -> Result<(), OptionError> {
        match self.server.endpoint {
            Some(_) => Err(OptionError::new(
                "endpoint",
                format!("must be left out: {needs}, which a server does not give"),
            )),
            None => Ok(()),
        }
    }

    /// The same machine, without the server.
    pub(super) fn local(&self) -> Self {
        Self {
            server: ServerSettings::default(),
            ..self.clone()
        }
    }

    /// Adds what can change results. A served model's name holds its address.
    pub(super) fn add_to(&self, provenance: Provenance) -> Provenance {
        let provenance = provenance.setting("device", self.device);
        if self.server.endpoint_chat {
            provenance.setting("endpoint_chat", true)
        } else {
            provenance
        }
    }
}

impl ServerSettings {
    /// Refuses the settings of a server that has no address.
    pub(super) fn check(&self) -> Result<(), OptionError> {
        if self.endpoint.is_none() && *self != Self::default() {
            return Err(OptionError::new(
                "endpoint",
                "is needed, since other settings of a server are given",
            ));
        }
        Ok(())
    }

    pub(super) fn connect(&self, on_warning: fn(&str)) -> Result<Option<Arc<Endpoint>>> {
        self.check()?;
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
        options.on_warning = on_warning;
        let endpoint = Endpoint::new(&options).map_err(OptionError::general)?;
        Ok(Some(Arc::new(endpoint)))
    }
}
