//! `generica judge`

use std::path::PathBuf;

use anyhow::{Result, bail};
use generica::judge::{Judge, JudgeError, NLI_MODEL, Nli, Rating, Referee, Task};
use generica::models::Role;
use generica::prevalence::Probe;
use generica::{Outcome, Recipe};
use generica_tables::records::{Given, Layout, Reader, Record};
use generica_tables::run::Provenance;
use serde::Serialize;
use serde_json::json;

use crate::host::Host;
use crate::model_args::{ComputeArgs, KnowledgeArgs, discriminators};
use crate::rows::{Precise, RowArgs, RowCommand, Setup, Work};
use crate::view::rating;
use crate::{Usage, progress};

const EXEMPLAR: &str = "exemplar";

#[derive(clap::Args)]
#[command(
    after_help = "As arguments, give a generic and then its exemplars; for viability, exemplars alone:\n  \
        generica judge --as exception \"Birds can fly\" \"Ostriches cannot fly\"\n\
        A file has the columns generic and exemplar."
)]
pub struct Args {
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    rows: RowArgs,
}

#[derive(clap::Args)]
pub struct Flags {
    /// What to decide about each exemplar
    #[arg(long = "as", value_name = "exception|instantiation|viability")]
    task: Task,
    /// default counts truth; paper is the discriminators alone, and is implied by --discriminator
    #[arg(long, value_name = "default|paper")]
    recipe: Option<Recipe>,
    /// The column that holds the generic; --text-column names the exemplar's
    #[arg(long, default_value = "generic", value_name = "NAME")]
    generic_column: String,
    /// A folder from `generica train`, or a folder of those, in place of the embedded heads
    #[arg(long, value_name = "DIR", help_heading = "Models")]
    discriminator: Option<PathBuf>,
    /// The NLI model (default: the one that the head was fitted on, else roberta-large-mnli)
    #[arg(long, value_name = "MODEL", help_heading = "Models")]
    nli_model: Option<String>,
    #[command(flatten)]
    knowledge: KnowledgeArgs,
    /// Read truth from a small model: a shorter download, and weaker answers
    #[arg(long, help_heading = "Models")]
    small: bool,
    #[command(flatten)]
    compute: ComputeArgs,
}

impl Flags {
    /// A user's own discriminator speaks alone unless more is asked for.
    fn recipe(&self) -> Recipe {
        let implied = self.discriminator.as_ref().map(|_| Recipe::Paper);
        self.recipe.or(implied).unwrap_or_default()
    }
}

pub fn run(Args { flags, rows }: &Args) -> Result<()> {
    flags.check()?;
    rows.answer_from(open(flags, rows)?, flags)
}

impl Setup for Flags {
    fn check(&self) -> Result<()> {
        if self.recipe == Some(Recipe::FewShot) {
            bail!(Usage(
                "the few-shot recipe writes exemplars and rates none; use default or paper".into()
            ));
        }
        (self.compute).refuse_endpoint("judging needs an encoder's hidden states")
    }

    fn required(&self) -> Vec<&str> {
        match self.task {
            Task::Viability => vec![EXEMPLAR],
            _ => vec![EXEMPLAR, &self.generic_column],
        }
    }

    fn start(&self, host: &Host, work: impl Work) -> Result<()> {
        let (task, models) = (self.task, self.compute.models(host, &[])?);
        let discriminators = discriminators(self.discriminator.as_deref(), &models)?;
        let is_embedded = discriminators.folder(task).is_none();
        if let Some(folder) = self.discriminator.as_ref().filter(|_| is_embedded) {
            let folder = folder.display();
            progress::report_warning(&format!(
                "{folder} does not rate {task}; the embedded head does"
            ));
        }
        let spec = self
            .nli_model
            .clone()
            .or_else(|| discriminators.encoder(task));
        let spec = spec.as_deref().unwrap_or(NLI_MODEL);
        let probe = self.knowledge.probe()?.filter(Probe::knows_truth);
        let rank = self
            .knowledge
            .spec(probe.as_ref(), Role::Rank.default_model(self.small));
        let rank = Some(&*rank).filter(|_| self.recipe() == Recipe::Default);
        let needed = rank
            .map(|rank| (rank, Role::Rank))
            .into_iter()
            .chain([(spec, Role::Nli)]);
        host.announce(&models, &Vec::from_iter(needed), false)?;
        let encoder = models.encoder(spec, &mut host.download_reporter())?;
        let judge = Judge::new(encoder, self.compute.precision, discriminators);
        judge.check(task)?;
        let referee = rank.map(|rank| {
            let model = models.language_model(rank, &mut host.download_reporter())?;
            Referee::new(judge.clone(), model, probe)
        });
        let rate = Rate {
            referee: referee.transpose()?,
            judge,
            args: self,
            is_embedded,
        };
        work.run(&mut Precise::new(rate, &models, self.compute.precision))
    }
}

fn open(flags: &Flags, rows: &RowArgs) -> Result<Reader> {
    let required = flags.required();
    match &rows.sentences[..] {
        [_, ..] if flags.task == Task::Viability => rows.open(&required),
        [] => rows.open(&required),
        [_] => bail!(Usage(
            "give the generic and then the exemplar, each in quotes".into()
        )),
        [generic, exemplars @ ..] => {
            let options = rows.read_options(&required)?;
            let column = options.text_column.as_deref().unwrap_or(EXEMPLAR);
            let row =
                |exemplar| json!({ &flags.generic_column: generic, column: exemplar }).to_string();
            let given = Given::Rows(exemplars.iter().map(row).collect());
            Ok(given.into_reader("arguments", &options)?)
        }
    }
}

/// One row's answer.
#[derive(Serialize)]
pub struct Judgement {
    #[serde(skip)]
    pub generic: String,
    pub probability: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nli: Option<Nli>,
}

struct Rate<'a> {
    judge: Judge,
    /// Absent in the paper's recipe.
    referee: Option<Referee>,
    args: &'a Flags,
    is_embedded: bool,
}

impl Rate<'_> {
    /// Viability reads no generic, so a row that has one takes another pass for its NLI label.
    fn add_nli(&self, pairs: &[(&str, &str)], outcomes: &mut [Outcome<Judgement>]) -> Result<()> {
        let answers = outcomes.iter_mut().map(|outcome| outcome.answer.as_mut());
        let (pairs, answers): (Vec<_>, Vec<_>) = (pairs.iter().zip(answers))
            .filter_map(|(&pair, answer)| Some((pair, answer.filter(|_| !pair.0.is_empty())?)))
            .unzip();
        match self.judge.nli(&pairs) {
            Err(JudgeError::NotNli { .. }) => {}
            relations => {
                for (answer, nli) in answers.into_iter().zip(relations?) {
                    answer.nli = nli.ok();
                }
            }
        }
        Ok(())
    }

    fn rate(&self, pairs: &[(&str, &str)]) -> Result<Vec<Outcome<Rating>>> {
        if let Some(referee) = &self.referee {
            return Ok(referee.rate(self.args.task, pairs)?);
        }
        let ratings = self
            .judge
            .rate(self.args.task, pairs)?
            .into_iter()
            .zip(pairs);
        Ok(Vec::from_iter(ratings.map(|(rating, (_, exemplar))| {
            rating.map_or_else(Outcome::error, |rating| {
                Outcome::ok(rating, self.notes(exemplar))
            })
        })))
    }

    fn notes(&self, exemplar: &str) -> Vec<String> {
        let is_negation = |word: &str| {
            matches!(word, "not" | "cannot") || word.ends_with("n't") || word.ends_with("n’t")
        };
        let is_biased = self.is_embedded
            && self.args.task == Task::Viability
            && exemplar.to_lowercase().split_whitespace().any(is_negation);
        let note = "the embedded viability head rejects nearly every negated sentence, true or not";
        Vec::from_iter(is_biased.then(|| note.to_owned()))
    }
}

impl RowCommand for Rate<'_> {
    type Answer = Judgement;
    const BATCH: usize = 64;

    fn provenance(&self) -> Provenance {
        let provenance = match &self.referee {
            Some(referee) => referee.add_to(Provenance::new("judge")),
            None => self.judge.add_to(Provenance::new("judge")),
        };
        provenance
            .settings(&self.args.compute)
            .setting("as", self.args.task)
            .setting("generic_column", &self.args.generic_column)
    }

    fn layout(&self) -> Layout {
        Layout::new([
            "probability",
            "nli.entailment",
            "nli.neutral",
            "nli.contradiction",
        ])
    }

    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Judgement>>> {
        let column = &self.args.generic_column;
        let generics = Vec::from_iter(
            records
                .iter()
                .map(|record| record.get(column).unwrap_or_default()),
        );
        let pairs = generics.iter().zip(records);
        let pairs = Vec::from_iter(pairs.map(|(generic, record)| (&**generic, record.text())));
        let ratings = self.rate(&pairs)?.into_iter().zip(&pairs);
        let mut outcomes = Vec::from_iter(ratings.map(|(outcome, &(generic, _))| {
            outcome.map(|rating| Judgement {
                generic: generic.to_owned(),
                probability: rating.probability,
                nli: rating.nli,
            })
        }));
        if self.args.task == Task::Viability {
            self.add_nli(&pairs, &mut outcomes)?;
        }
        Ok(outcomes)
    }

    fn card(&self, answer: &Judgement) -> String {
        rating::card(self.args.task, answer)
    }

    fn table_header(&self) -> Option<String> {
        Some(rating::table_header(self.args.task))
    }

    fn table_line(&self, text: &str, answer: &Judgement) -> String {
        rating::table_line(text, answer)
    }
}
