//! `generica complete`

use std::sync::Arc;

use anyhow::Result;
use console::style;
use generica::Outcome;
use generica::decode::{Completion, Constraints, DecodeError, DecodeOptions, Strategy, complete};
use generica::models::{LanguageModel, Role};
use generica_tables::records::{Layout, Record};
use generica_tables::run::Provenance;
use serde::Serialize;

use crate::Usage;
use crate::host::Host;
use crate::model_args::ModelArgs;
use crate::rows::{Precise, RowCommand, Setup, Work};
use crate::view::printable;

#[derive(clap::Args)]
pub struct Flags {
    /// Words or phrases, one of which must occur; repeat it to require more
    #[arg(long, value_name = "A,B", value_parser = phrases, help_heading = "Constraints")]
    require: Vec<Phrases>,
    /// Words or phrases that must not occur
    #[arg(long, value_name = "A,B", value_parser = phrases, help_heading = "Constraints")]
    ban: Vec<Phrases>,
    #[command(flatten)]
    options: DecodeOptions,
    #[command(flatten)]
    model: ModelArgs,
}

/// The value of one flag.
type Phrases = Vec<String>;

fn phrases(list: &str) -> Result<Phrases, &'static str> {
    let phrases: Phrases = list.split(',').map(|each| each.trim().into()).collect();
    match phrases.iter().any(String::is_empty) {
        true => Err("give words or phrases with commas between them, none of them empty"),
        false => Ok(phrases),
    }
}

impl Setup for Flags {
    fn check(&self) -> Result<()> {
        self.options.check().map_err(|error| {
            // The fields of the options are named like their flags.
            Usage(format!("--{}", error.to_string().replace('_', "-")))
        })?;
        (self.model.compute)
            .refuse_endpoint("decoding needs the scores of chosen tokens at every step")
    }

    fn required(&self) -> Vec<&str> {
        vec!["prompt"]
    }

    fn start(&self, host: &Host, work: impl Work) -> Result<()> {
        let spec = self.model.spec(Role::Score);
        let models = self.model.compute.models(host, &[(spec, Role::Score)])?;
        let model = models.language_model(spec, &mut host.download_reporter())?;
        let command = Complete { model, args: self };
        work.run(&mut Precise::new(
            command,
            &models,
            self.model.compute.precision,
        ))
    }
}

#[derive(Serialize)]
struct Answer {
    completions: Vec<Completion>,
}

struct Complete<'a> {
    model: Arc<dyn LanguageModel>,
    args: &'a Flags,
}

impl Complete<'_> {
    /// A row's prompt and its constraints, with those of the flags added.
    fn request(&self, record: &Record) -> Result<(String, Constraints), DecodeError> {
        let mut constraints = Constraints::try_from(record)?;
        constraints.require.extend_from_slice(&self.args.require);
        constraints.ban.extend(self.args.ban.concat());
        // A space or line break that ends a prompt changes what comes next, so it is not trimmed.
        let verbatim = record.verbatim("prompt").unwrap_or_default();
        let tail = &verbatim[verbatim.trim_end().len()..];
        Ok((format!("{}{tail}", record.text()), constraints))
    }

    fn outcome(&self, completions: Vec<Completion>) -> Outcome<Answer> {
        let mut notes = Vec::new();
        let Some(best) = completions.first() else {
            return Outcome::error("the model has no continuation that avoids the bans");
        };
        if !best.unmet.is_empty() {
            notes.push(match self.args.options.strategy {
                Strategy::Neurologic => "no completion meets every clause".into(),
                _ => "no completion meets every clause; only --strategy neurologic steers".into(),
            });
        }
        if !best.finished {
            notes.push("the best completion was cut off before its end".into());
        }
        Outcome::ok(Answer { completions }, notes)
    }
}

impl RowCommand for Complete<'_> {
    type Answer = Answer;
    const BATCH: usize = 16;

    fn provenance(&self) -> Provenance {
        let args = self.args;
        Provenance::new("complete")
            .model(
                "model",
                &self.model.info().name,
                self.model.info().revision.as_deref(),
            )
            .settings(&args.model.compute)
            .settings(&args.options)
            .setting("require", &args.require)
            .setting("ban", args.ban.concat())
    }

    fn layout(&self) -> Layout {
        let lists = [("completions", "completion")];
        Layout::new([""; 0]).explode(lists, "completion", ["score", "unmet", "finished"])
    }

    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Answer>>> {
        let requests: Vec<_> = records.iter().map(|record| self.request(record)).collect();
        let prompts: Vec<_> = requests.iter().flatten().cloned().collect();
        let (precision, options) = (self.args.model.compute.precision, &self.args.options);
        let mut decoded = complete(self.model.as_ref(), precision, &prompts, options)?.into_iter();
        let results = requests.into_iter().filter_map(|request| match request {
            Ok(_) => decoded.next(),
            Err(error) => Some(Err(error)),
        });
        let outcome =
            |result: Result<_, _>| result.map_or_else(Outcome::error, |each| self.outcome(each));
        Ok(results.map(outcome).collect())
    }

    fn card(&self, answer: &Answer) -> String {
        answer.completions.iter().map(line).collect()
    }
}

fn line(completion: &Completion) -> String {
    let unmet = completion.unmet.iter();
    let mut flaws: Vec<_> = unmet
        .map(|each| format!("lacks {}", each.join(" or ")))
        .collect();
    if !completion.finished {
        flaws.push("cut off".into());
    }
    let remark = match flaws.is_empty() {
        true => String::new(),
        false => format!(
            "  {}",
            style(printable(&format!("({})", flaws.join("; ")))).yellow()
        ),
    };
    let score = style(format!("{:7.2}", completion.score)).dim();
    format!("{score}  …{}{remark}\n", printable(&completion.text))
}
