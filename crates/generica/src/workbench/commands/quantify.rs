//! `quantify`

use generica_tables::records::Record;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::models::Role;
use crate::quantify::{Quantification, Quantifier, QuantifyOptions};
use crate::workbench::loading::Loader;
use crate::workbench::schema::{self, Field, Kind};
use crate::workbench::{Cost, Request, Resources, Workbench, Worker};
use crate::{OptionError, Outcome, Recipe, Result, Sentence};

/// Find the quantifier that a language model finds most natural for a generic
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct Quantify {
    /// Whose method to follow
    #[cfg_attr(feature = "clap", arg(long, default_value = "default"))]
    pub recipe: Recipe,
    /// How to score.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub scoring: Scoring,
}

/// How a generic's strength is scored.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Scoring", about = None, long_about = None))]
#[serde(default)]
#[non_exhaustive]
pub struct Scoring {
    /// Text that comes before the sentence, for rows with no context of their own
    #[cfg_attr(feature = "clap", arg(long, value_name = "TEXT"))]
    pub context: Option<String>,
    /// The words to score, in place of the parser's choice, for rows with no property of their own
    #[cfg_attr(feature = "clap", arg(long, value_name = "TEXT"))]
    pub property: Option<String>,
    /// The method's settings.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub options: QuantifyOptions,
}

impl Request for Quantify {
    const NAME: &'static str = "quantify";
    const ROLES: &'static [Role] = &[Role::Score];
    const COST: Cost = Cost::Quick;
    const BATCH: usize = 128;

    type Row = Outcome<Quantification>;

    fn check(&self, _: &Resources) -> Result<()> {
        if self.recipe == Recipe::FewShot {
            let problem = "few-shot makes exemplars; quantify has the recipes default and paper";
            return Err(OptionError::new("recipe", problem).into());
        }
        self.scoring.resolve(self.recipe).map(drop)
    }

    fn start(&self, bench: &Workbench) -> Result<Worker<Self::Row>> {
        let scoring = self.scoring.resolve(self.recipe)?;
        let mut loader = Loader::new(Self::NAME, bench, bench.models()?);
        loader.announce(&[(Role::Score, Some(bench.scoring_spec()))])?;
        let model = loader.language_model("model", bench.scoring_spec())?;
        let quantifier = Quantifier::new(model, &scoring.options, self.recipe, bench.precision())?;
        let provenance = loader.into_provenance(&scoring);
        Ok(Worker::of_rows(provenance, move |records| {
            quantifier.quantify(&scoring.sentences(records))
        }))
    }

    fn fields(&self) -> Vec<Field> {
        self.scoring.fields::<Self::Row>()
    }
}

impl Scoring {
    /// With the choices of `recipe` filled in.
    pub(super) fn resolve(&self, recipe: Recipe) -> Result<Self> {
        Ok(Self {
            options: self.options.resolve(recipe)?,
            ..self.clone()
        })
    }

    pub(super) fn sentences(&self, records: &[&Record]) -> Vec<Sentence> {
        let sentence = |&record: &&Record| {
            let mut sentence = Sentence::from(record);
            sentence.context = sentence.context.or(self.context.clone());
            sentence.property = sentence.property.or(self.property.clone());
            sentence
        };
        records.iter().map(sentence).collect()
    }

    /// Those of the results `R`, with each quantifier named, and without what is not asked for.
    pub(super) fn fields<R: JsonSchema>(&self) -> Vec<Field> {
        let options = self.options.resolve(Recipe::Default).unwrap_or_default();
        let mut fields = schema::fields(&schema::of_results::<R>());
        fields.retain(|field| match &*field.name {
            "stability" => options.stability,
            "tokens" | "words" => options.tokens,
            _ => true,
        });
        for field in fields.iter_mut().filter(|it| it.name == "surprisal") {
            let column = |name: &String| Field {
                name: name.clone(),
                kind: Kind::Number,
                is_required: true,
            };
            field.kind = Kind::Object(options.quantifiers.iter().map(column).collect());
        }
        fields
    }
}
