//! The settings of studies.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Result, Study};
use crate::exemplars::{Source, Template};
use crate::models::{Precision, SERVED_MODEL};
use crate::quantify::{GENERIC, QuantifyOptions};
use crate::{OptionError, Recipe};

const CONTEXT_TOKENS: [usize; 6] = [0, 4, 8, 16, 24, 32];
const OPTION_SAMPLE: usize = 300;
const MOST_DRAWS: usize = 1000;

/// The settings of [`run`](super::run). One that the study has no use for is refused.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Study", about = None, long_about = None))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct StudyOptions {
    /// Keep the scores that the folder holds, and compute only those that are missing
    #[cfg_attr(feature = "clap", arg(long, conflicts_with = "force"))]
    pub resume: bool,
    /// Replace the study that the folder holds
    #[cfg_attr(feature = "clap", arg(long))]
    pub force: bool,
    /// Use a random N sentences of each quantifier, N pairs of group and predicate, N generics, or N groups and texts
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub sample: Option<NonZeroUsize>,
    /// Fixes the sample, the control, generation and the bootstrap
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value = "0"))]
    pub seed: u64,
    /// Rows that agree in this column are resampled together (default: doc_id, term or kind; predicate)
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub cluster: Option<String>,
    /// Whose method to follow; in the study exemplars, "default" adds ours to the paper's
    #[cfg_attr(feature = "clap", arg(long))]
    pub recipe: Option<Recipe>,
    /// confusion, implicit: sentences to score again under each other scoring option (default: 300)
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub option_sample: Option<usize>,
    /// context: how many tokens of it to keep (default: 0,4,8,16,24,32)
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "LIST", value_delimiter = ',')
    )]
    pub context_tokens: Vec<usize>,
    /// context: how many sentences of it to keep, in place of tokens
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "LIST", value_delimiter = ',')
    )]
    pub context_sentences: Vec<usize>,
    /// exemplars: generate for the input's generics, even though it holds rated exemplars
    #[cfg_attr(feature = "clap", arg(long))]
    pub generate: bool,
    /// exemplars, ablations: only these templates (default: all that suit the category)
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)
    )]
    pub templates: Vec<Template>,
    /// exemplars, ablations: the sources to compare (default: lm, conceptnet or else wordnet, and in ablations mlm)
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)
    )]
    pub subtypes: Vec<Source>,
    /// inheritance, generations: ask through the model's chat template (default model: SmolLM2-1.7B-Instruct)
    #[cfg_attr(feature = "clap", arg(long))]
    pub chat: bool,
    /// inheritance, generations: the longest reply (default: 32; 100)
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub max_tokens: Option<NonZeroUsize>,
    /// inheritance: answers to sample for each question, from a server that gives no probabilities (default: 5)
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub draws: Option<NonZeroUsize>,
    /// generations: the column of saved answers (default: answer, response or completion)
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub answer_column: Option<String>,
    /// How sentences are scored.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[schemars(skip)]
    pub scoring: QuantifyOptions,
    /// A Hugging Face id, ID@REVISION or a folder; repeat it to compare models (nli: an NLI model)
    #[cfg_attr(feature = "clap", arg(long, short, help_heading = "Models"))]
    #[schemars(extend("format" = "path"))]
    pub model: Vec<String>,
    /// Use a small set of models: a shorter download, and weaker answers
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Models"))]
    pub small: bool,
    /// The model that proposes subtypes (paper recipe: --model)
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "MODEL", help_heading = "Models")
    )]
    #[schemars(extend("format" = "path"))]
    pub rank_model: Option<String>,
    /// The RoBERTa that judges entailment and carries the discriminators
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "MODEL", help_heading = "Models")
    )]
    #[schemars(extend("format" = "path"))]
    pub nli_model: Option<String>,
    /// The RoBERTa for the source mlm
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "MODEL", help_heading = "Models")
    )]
    #[schemars(extend("format" = "path"))]
    pub mlm_model: Option<String>,
    /// A folder from `generica train`, in place of the embedded discriminators
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "DIR", help_heading = "Models")
    )]
    #[schemars(extend("format" = "path"))]
    pub discriminator: Option<PathBuf>,
    /// prevalence: a folder from `generica train`, in place of the embedded probe; one for each model
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "DIR", help_heading = "Models")
    )]
    #[schemars(extend("format" = "path"))]
    pub probe: Vec<PathBuf>,
    /// How matrix products are computed.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[schemars(skip)]
    pub precision: Precision,
}

/// Whether `study` has a use for the option `name`.
fn applies(name: &str, study: Study) -> bool {
    use Study::*;
    let scores = study.only_scores();
    let generates = matches!(study, Exemplars | Ablations);
    match name {
        "resume" | "force" | "sample" | "seed" | "model" | "small" | "precision" => true,
        "cluster" => scores || matches!(study, Prevalence | Inheritance),
        "chat" | "max_tokens" => study.interviews(),
        "draws" => study == Inheritance,
        "answer_column" => study == Generations,
        "recipe" => scores || generates,
        "option_sample" => matches!(study, Confusion | Implicit),
        "context_tokens" | "context_sentences" => study == Context,
        "generate" => study == Exemplars,
        "probe" => study == Prevalence,
        "templates" | "subtypes" | "rank_model" | "mlm_model" | "discriminator" => generates,
        "nli_model" => generates || study == Nli,
        "tokens" | "stability" => false,
        _ => scores,
    }
}

impl StudyOptions {
    /// Refuses options that make no sense for `study`, which can be done before any row is read.
    pub fn check(&self, study: Study) -> Result<()> {
        let refuse = |option: &str, problem: &str| Err(OptionError::new(option, problem).into());
        let defaults = Self::default().flat();
        let is_idle =
            |(name, value): &(String, Value)| !applies(name, study) && *value != defaults[name];
        if let Some((name, _)) = self.flat().into_iter().find(is_idle) {
            return refuse(&name, &format!("has no use in the study {study}"));
        }
        match (self.recipe, study) {
            (Some(Recipe::FewShot), _) => {
                return refuse(
                    "recipe",
                    "must be default or paper; the study exemplars always runs the few-shot baseline",
                );
            }
            (Some(Recipe::Default), Study::Ablations) => {
                return refuse(
                    "recipe",
                    "must be paper: the ablations are those of the paper's recipe",
                );
            }
            _ => {}
        }
        if !self.context_tokens.is_empty() && !self.context_sentences.is_empty() {
            return refuse(
                "context_tokens",
                "or --context-sentences may be given, not both",
            );
        }
        if self.context_lengths() == [0] {
            return Err(OptionError::general("the context needs a length above 0").into());
        }
        if study == Study::Nli && self.nli_model.is_some() && !self.model.is_empty() {
            return refuse(
                "model",
                "and --nli-model mean the same in the study nli; give one",
            );
        }
        if !self.probe.is_empty() && ![0, self.probe.len()].contains(&self.model.len()) {
            return refuse(
                "probe",
                "must be given once for each --model, in the same order",
            );
        }
        if self.draws.is_some_and(|draws| draws.get() > MOST_DRAWS) {
            return refuse("draws", &format!("may be at most {MOST_DRAWS}"));
        }
        Source::check_all(&self.subtypes)?;
        let mut models = self.model.iter().enumerate();
        if let Some((_, model)) = models.find(|(at, model)| self.model[..*at].contains(model)) {
            return refuse("model", &format!("{model} is given twice"));
        }
        let quantifiers = self.resolved_scoring()?.quantifiers;
        let is_implicit = matches!(study, Study::Implicit | Study::Stereotypes);
        let compared = quantifiers
            .iter()
            .filter(|name| !is_implicit || *name != GENERIC);
        if compared.count() < 2 {
            return refuse(
                "quantifiers",
                &format!("must leave the study {study} at least two quantifiers to compare"),
            );
        }
        Ok(())
    }

    /// Refuses the options of generation, for an input that holds rated exemplars.
    pub(super) fn check_nothing_generates(&self) -> Result<()> {
        let given = self.flat();
        let defaults = Self::default().flat();
        let is_for_generation = |name: &str| {
            name == "model"
                || (applies(name, Study::Ablations) && !applies(name, Study::Prevalence))
        };
        match given
            .iter()
            .find(|(name, value)| is_for_generation(name) && **value != defaults[*name])
        {
            Some((name, _)) => Err(OptionError::new(name, "has no use, as the input holds rated exemplars; add --generate to generate for its generics").into()),
            None => Ok(()),
        }
    }

    /// Refuses the options of asking a model, for an input that holds its answers.
    pub(super) fn check_nothing_is_asked(&self) -> Result<()> {
        let is_served = self.model.iter().any(|spec| spec == SERVED_MODEL);
        let given = [
            ("endpoint", is_served),
            ("model", !self.model.is_empty()),
            ("chat", self.chat),
            ("max_tokens", self.max_tokens.is_some()),
        ];
        match given.into_iter().find(|(_, is_given)| *is_given) {
            Some((name, _)) => {
                Err(OptionError::new(name, "has no use, as the input holds saved answers").into())
            }
            None => Ok(()),
        }
    }

    /// The options that bear on `study`, with their defaults filled in.
    pub(super) fn settings(&self, study: Study) -> Result<Map<String, Value>> {
        self.check(study)?;
        let mut filled = self.clone();
        filled.scoring = self.resolved_scoring()?;
        filled.option_sample = Some(self.option_sample());
        if self.context_sentences.is_empty() {
            filled.context_tokens = self.context_lengths()
        } else {
            filled.context_sentences = self.context_lengths()
        }
        let mut settings = filled.flat();
        // Models are recorded with their revisions, elsewhere.
        let is_setting =
            |name: &str| !["resume", "force", "small"].contains(&name) && !name.ends_with("model");
        let is_set = |value: &Value| {
            !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty())
        };
        settings.retain(|name, value| applies(name, study) && is_setting(name) && is_set(value));
        Ok(settings)
    }

    pub(super) fn resolved_scoring(&self) -> Result<QuantifyOptions> {
        Ok(self.scoring.resolve(self.recipe.unwrap_or_default())?)
    }

    pub(super) fn option_sample(&self) -> usize {
        self.option_sample.unwrap_or(OPTION_SAMPLE)
    }

    /// In tokens or sentences; rising from 0, which is the baseline.
    pub(super) fn context_lengths(&self) -> Vec<usize> {
        let mut lengths = [&self.context_tokens[..], &self.context_sentences].concat();
        if lengths.is_empty() {
            return CONTEXT_TOKENS.to_vec();
        }
        lengths.push(0);
        lengths.sort_unstable();
        lengths.dedup();
        lengths
    }

    /// Every option by its name, those of scoring among them.
    fn flat(&self) -> Map<String, Value> {
        // A path that is not Unicode cannot be written as JSON.
        let mut plain = self.clone();
        for path in plain.discriminator.iter_mut().chain(&mut plain.probe) {
            *path = path.to_string_lossy().into_owned().into();
        }
        let mut all = super::lab::fields(&plain);
        all.shift_remove("scoring");
        all.extend(super::lab::fields(&self.scoring));
        all
    }
}
