//! `generica quantify`

use anyhow::{Result, bail};
use generica::models::Role;
use generica::quantify::{Quantification, Quantifier, QuantifyOptions};
use generica::{Outcome, Recipe, Sentence};
use generica_tables::records::{Layout, Record};
use generica_tables::run::Provenance;

use crate::Usage;
use crate::host::Host;
use crate::model_args::{ComputeArgs, ModelArgs};
use crate::rows::{RowCommand, Setup, Work};
use crate::view::quantification;

#[derive(clap::Args)]
pub struct Flags {
    /// Whose method to follow
    #[arg(long, default_value = "default")]
    recipe: Recipe,
    #[command(flatten)]
    scoring: ScoringArgs,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Scoring", about = None)]
pub struct ScoringArgs {
    /// Text that comes before the sentence, for rows with no context of their own
    #[arg(long, value_name = "TEXT")]
    context: Option<String>,
    /// The words to score, in place of the parser's choice, for rows with no property of their own
    #[arg(long, value_name = "TEXT")]
    property: Option<String>,
    #[command(flatten)]
    pub options: QuantifyOptions,
}

impl Setup for Flags {
    fn check(&self) -> Result<()> {
        if self.recipe == Recipe::FewShot {
            bail!(Usage(
                "the few-shot recipe makes exemplars; quantify has the recipes default and paper"
                    .into()
            ));
        }
        Ok(self.scoring.options.resolve(self.recipe).map(drop)?)
    }

    fn start(&self, host: &Host, work: impl Work) -> Result<()> {
        let options = self.scoring.options.resolve(self.recipe)?;
        let (spec, compute) = (self.model.spec(Role::Score), &self.model.compute);
        let model = compute
            .models(host, &[(spec, Role::Score)])?
            .language_model(spec, &mut host.download_reporter())?;
        let quantifier = Quantifier::new(model, &options, self.recipe, compute.precision)?;
        work.run(&mut Quantify {
            quantifier,
            options,
            args: &self.scoring,
            compute,
        })
    }
}

/// The fields of a [`Quantification`] under `options`.
pub fn fields(options: &QuantifyOptions) -> Vec<String> {
    let mut fields = ["quantifier", "scored_text", "property"]
        .map(String::from)
        .to_vec();
    fields.extend(
        options
            .quantifiers
            .iter()
            .map(|name| format!("surprisal.{name}")),
    );
    let verdict = [
        "winner",
        "margin",
        "near_tie",
        "implicit",
        "implicit_margin",
        "model",
        "precision",
        "bos",
        "context_tokens_dropped",
    ];
    fields.extend(verdict.map(String::from));
    let requested = [
        ("stability", options.stability),
        ("tokens", options.tokens),
        ("words", options.tokens),
    ];
    fields.extend(
        requested
            .into_iter()
            .filter(|&(_, requested)| requested)
            .map(|(name, _)| name.into()),
    );
    fields
}

pub struct Quantify<'a> {
    pub quantifier: Quantifier,
    pub options: QuantifyOptions,
    pub args: &'a ScoringArgs,
    pub compute: &'a ComputeArgs,
}

impl Quantify<'_> {
    /// Adds the model and settings of scoring.
    pub fn add_to(&self, provenance: Provenance) -> Provenance {
        provenance
            .model(
                "model",
                &self.quantifier.model().name,
                self.quantifier.model().revision.as_deref(),
            )
            .settings(self.compute)
            .settings(&self.options)
            .setting("context", &self.args.context)
            .setting("property", &self.args.property)
    }
}

impl RowCommand for Quantify<'_> {
    type Answer = Quantification;
    const BATCH: usize = 128;

    fn provenance(&self) -> Provenance {
        self.add_to(Provenance::new("quantify"))
    }

    fn layout(&self) -> Layout {
        Layout::new(fields(&self.options))
    }

    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Quantification>>> {
        let sentence = |&record: &&Record| {
            let mut sentence = Sentence::from(record);
            sentence.context = sentence.context.or(self.args.context.clone());
            sentence.property = sentence.property.or(self.args.property.clone());
            sentence
        };
        Ok(self
            .quantifier
            .quantify(&records.iter().map(sentence).collect::<Vec<_>>())?)
    }

    fn card(&self, answer: &Quantification) -> String {
        quantification::card(answer)
    }

    fn table_header(&self) -> Option<String> {
        (!self.options.tokens).then(|| {
            quantification::table_header(&self.options.quantifiers, self.options.stability)
        })
    }

    fn table_line(&self, text: &str, answer: &Quantification) -> String {
        quantification::table_line(text, answer)
    }
}
