//! The settings of exemplar generation.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Category, Source, Template};
use crate::data::ConceptNet;
use crate::judge::NliFilter;
use crate::{OptionError, Recipe, Result};

/// How many candidates the default recipe looks at. Budgets are fixed, so results never vary with speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effort {
    /// Seconds for a generic
    #[default]
    Quick,
    /// Four times as many candidates
    Thorough,
}

/// The settings of [`Exemplifier`](super::Exemplifier).
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Exemplars", about = None, long_about = None))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ExemplarOptions {
    /// Only these templates (default: all that suit the category, less those that a quick search seldom gets right)
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)
    )]
    pub templates: Vec<Template>,
    /// Where subtypes come from (default: lm, wordnet, and conceptnet if it is installed)
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)
    )]
    pub subtypes: Vec<Source>,
    /// The category of rows that give none; without one, every template is used
    #[cfg_attr(feature = "clap", arg(long))]
    pub category: Option<Category>,
    /// The WordNet sense of the concept, such as crane.n.05, for rows that give none
    #[cfg_attr(feature = "clap", arg(long, value_name = "ID"))]
    pub sense: Option<String>,
    /// The most exceptions, and the most instantiations, to report
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value = "6"))]
    pub top: NonZeroUsize,
    /// How many candidates the default recipe looks at
    #[cfg_attr(feature = "clap", arg(long, default_value = "quick"))]
    pub effort: Effort,
    /// Leave out exemplars of lower confidence (default: 0.6 for t4, else 0.75; other recipes: 0)
    #[cfg_attr(feature = "clap", arg(long, value_name = "P"))]
    pub min_confidence: Option<f64>,
    /// Keep only exemplars whose NLI label passes this filter
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILTER"))]
    pub nli_filter: Option<NliFilter>,
    /// Fixes what the paper and few-shot recipes, and a server, sample
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value = "0"))]
    pub seed: u64,
}

impl Default for ExemplarOptions {
    fn default() -> Self {
        Self {
            templates: Vec::new(),
            subtypes: Vec::new(),
            category: None,
            sense: None,
            top: NonZeroUsize::new(6).expect("six is not zero"),
            effort: Effort::Quick,
            min_confidence: None,
            nli_filter: None,
            seed: 0,
        }
    }
}

impl ExemplarOptions {
    /// Refuses options that make no sense, which can be done before a model is loaded.
    pub fn check(&self) -> Result<()> {
        if let Some(confidence) = self
            .min_confidence
            .filter(|confidence| !(0.0..=1.0).contains(confidence))
        {
            return Err(OptionError::new(
                "min_confidence",
                format!("must be from 0 to 1, not {confidence}"),
            )
            .into());
        }
        Source::check_all(&self.subtypes)?;
        match self.category {
            Some(category) if self.templates_for(Some(category)).is_empty() => {
                Err(OptionError::general(NO_TEMPLATE).into())
            }
            _ => Ok(()),
        }
    }

    /// Refuses the source `conceptnet` unless it is `installed`.
    pub(crate) fn check_conceptnet(&self, installed: Option<&ConceptNet>) -> Result<()> {
        if self.subtypes.contains(&Source::Conceptnet) && installed.is_none() {
            return Err(OptionError::general(
                "ConceptNet is not installed; run `generica data download conceptnet`",
            )
            .into());
        }
        Ok(())
    }

    /// The templates to use for a generic of `category`.
    pub fn templates_for(&self, category: Option<Category>) -> Vec<Template> {
        let is_asked =
            |template: &Template| self.templates.is_empty() || self.templates.contains(template);
        let suits = |template: &Template| category.is_none_or(|category| template.suits(category));
        Template::ALL
            .into_iter()
            .filter(is_asked)
            .filter(suits)
            .collect()
    }

    /// Whether the default recipe looks for exemplars that seldom reach the usual confidence.
    pub(super) fn wants_long_shots(&self) -> bool {
        !self.templates.is_empty()
            || self.min_confidence.is_some()
            || self.effort == Effort::Thorough
    }

    pub(super) fn least_confidence(&self, recipe: Recipe, template: Template) -> f64 {
        self.min_confidence.unwrap_or(if recipe == Recipe::Default {
            template.least_confidence()
        } else {
            0.0
        })
    }
}

pub(super) const NO_TEMPLATE: &str = "none of the chosen templates suits the category: t1 and t2 are not for principled generics, nor t3 and t4 for quasi-definitional ones";
