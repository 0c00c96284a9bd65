//! `judge`

use generica_tables::records::{ReadOptions, Record};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::judge::{Judge, JudgeError, Nli, Rating, Referee, Task};
use crate::knowledge::{Guard, Probe, refusals_of_people};
use crate::models::{Precision, Role};
use crate::workbench::input::check_length;
use crate::workbench::loading::Loader;
use crate::workbench::{Computed, Cost, Input, Request, Resources, Units, Workbench, Worker};
use crate::{OptionError, Outcome, Recipe, Result};

const GENERIC: &str = "generic";

/// Rate exemplars as exceptions, as instantiations, or for viability
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[non_exhaustive]
pub struct Rate {
    /// What to decide about each exemplar
    #[cfg_attr(
        feature = "clap",
        arg(long = "as", value_name = "exception|instantiation|viability")
    )]
    #[serde(rename = "as")]
    pub task: Task,
    /// default counts truth; paper is the discriminators alone, and is implied by --discriminator
    // A run's record shows it by whether it has a ranking model.
    #[cfg_attr(feature = "clap", arg(long, value_name = "default|paper"))]
    #[serde(default, skip_serializing)]
    pub recipe: Option<Recipe>,
    /// The column that holds the generic; --text-column names the exemplar's
    #[cfg_attr(feature = "clap", arg(long, default_value = GENERIC, value_name = "NAME"))]
    #[serde(default = "usual_column")]
    pub generic_column: String,
}

fn usual_column() -> String {
    GENERIC.into()
}

/// The rating of one exemplar.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Judgement {
    /// The probability that it is valid, or viable.
    pub probability: f32,
    /// With the generic as premise, if there is one and the encoder is an NLI model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nli: Option<Nli>,
}

impl Rate {
    /// The column of the exemplars, unless the options of reading name another.
    pub const EXEMPLAR_COLUMN: &str = "exemplar";

    /// Rates rows of `generic` and `exemplar` for `task`, in the default recipe.
    pub fn new(task: Task) -> Self {
        Self {
            task,
            recipe: None,
            generic_column: usual_column(),
        }
    }

    /// A user's own discriminator speaks alone unless more is asked for.
    fn counts_truth(&self, resources: &Resources) -> bool {
        let implied = resources.discriminator.as_ref().map(|_| Recipe::Paper);
        self.recipe.or(implied).unwrap_or_default() == Recipe::Default
    }
}

impl Request for Rate {
    const NAME: &'static str = "judge";
    const ROLES: &'static [Role] = &[Role::Rank, Role::Nli];
    const COST: Cost = Cost::Quick;
    const BATCH: usize = 64;

    type Row = Outcome<Computed<Judgement>>;

    fn check(&self, resources: &Resources) -> Result<()> {
        if self.recipe == Some(Recipe::FewShot) {
            let problem = "few-shot writes exemplars and rates none; use default or paper";
            return Err(OptionError::new("recipe", problem).into());
        }
        let needs = "judging needs an encoder's hidden states";
        Ok(resources.hardware.refuse_endpoint(needs)?)
    }

    fn open(&self, input: Input, reading: &ReadOptions) -> Result<Units> {
        let reading = reading.clone().requiring(&match self.task {
            Task::Viability => vec![Self::EXEMPLAR_COLUMN],
            _ => vec![Self::EXEMPLAR_COLUMN, &self.generic_column],
        });
        Ok(Units::of_rows(input.into_reader(&reading)?))
    }

    fn reads(&self, record: &Record) -> serde_json::Value {
        serde_json::json!([record.text(), record.get(&self.generic_column)])
    }

    fn start(&self, bench: &Workbench) -> Result<Worker<Self::Row>> {
        let task = self.task;
        let resources = bench.resources();
        let discriminators = bench.discriminators()?;
        let is_embedded = discriminators.folder(task).is_none();
        if let Some(folder) = resources.discriminator.as_ref().filter(|_| is_embedded) {
            let folder = folder.display();
            (bench.on_warning)(&format!(
                "{folder} does not rate {task}; the embedded head does"
            ));
        }
        let nli = bench.nli_spec(&discriminators, task);
        let counts_truth = self.counts_truth(resources);
        let probe = bench
            .probe()?
            .filter(|it| counts_truth && Probe::knows_truth(it));
        let rank =
            counts_truth.then(|| bench.rank_spec(probe.as_ref(), resources.spec(Role::Rank)));
        let guard = Guard::needed_beside(rank.as_ref().unwrap_or(&nli), probe.as_ref());

        let mut loader = Loader::new(Self::NAME, bench, bench.models()?);
        loader.announce(&[
            (Role::Rank, rank.as_deref()),
            (Role::Guard, guard),
            (Role::Nli, Some(&nli)),
        ])?;
        let judge = loader.judge(&nli, discriminators)?;
        judge.check(task)?;
        let guard = loader.guard(guard)?;
        loader.note_probe(probe.as_ref());
        let method = match rank {
            Some(spec) => {
                let model = loader.language_model("rank_model", &spec)?;
                // The encoder takes most of the time, so 8 bits would gain little unasked.
                if bench.precision() == Precision::Int8 {
                    loader.allow_8_bits(model.info(), None);
                }
                Method::Truth(
                    Referee::new(judge.clone(), model, probe)?
                        .guarded_by(guard)
                        .into(),
                )
            }
            None => Method::Form { guard, is_embedded },
        };
        let rater = Rater {
            request: self.clone(),
            precision: loader.precision(),
            judge,
            method,
        };
        let provenance = loader.into_provenance(self);
        Ok(Worker::of_rows(provenance, move |records| {
            rater.answer(records)
        }))
    }
}

struct Rater {
    request: Rate,
    precision: Precision,
    judge: Judge,
    method: Method,
}

enum Method {
    /// The default recipe.
    Truth(Box<Referee>),
    /// The paper's: its discriminators alone.
    Form {
        guard: Option<Guard>,
        is_embedded: bool,
    },
}

impl Rater {
    fn answer(&self, records: &[&Record]) -> Result<Vec<Outcome<Computed<Judgement>>>> {
        // Viability needs no generic, so a huge one gets this far. It could have no NLI label.
        let generic = |record: &&'_ Record| {
            let generic = record.get(&self.request.generic_column).map(String::from);
            generic.filter(|it| check_length(GENERIC, it).is_ok())
        };
        let generics: Vec<_> = records
            .iter()
            .map(|it| generic(it).unwrap_or_default())
            .collect();
        let pairs = generics.iter().zip(records);
        let pairs: Vec<_> = pairs
            .map(|(generic, record)| (&**generic, record.text()))
            .collect();
        let ratings = match &self.method {
            Method::Truth(referee) => referee.rate(self.request.task, &pairs)?,
            Method::Form { guard, is_embedded } => {
                self.by_form(&pairs, guard.as_ref(), *is_embedded)?
            }
        };
        let judgement = |Rating { probability, nli }| Judgement { probability, nli };
        let mut outcomes: Vec<_> = ratings.into_iter().map(|it| it.map(judgement)).collect();
        if self.request.task == Task::Viability {
            self.add_nli(&pairs, &mut outcomes)?;
        }
        Ok(Computed::all(outcomes, self.precision))
    }

    fn by_form(
        &self,
        pairs: &[(&str, &str)],
        guard: Option<&Guard>,
        is_embedded: bool,
    ) -> Result<Vec<Outcome<Rating>>> {
        let task = self.request.task;
        let claims = pairs.iter().map(|&(generic, exemplar)| match task {
            Task::Viability => exemplar,
            _ => generic,
        });
        let refusals = refusals_of_people(claims, guard, self.precision)?;
        let rated = self.judge.rate(task, pairs)?.into_iter().zip(refusals);
        let outcome = |((rating, refusal), (_, exemplar)): (
            (Result<_, _>, Option<_>),
            &(_, &str),
        )| {
            let is_biased = is_embedded && task == Task::Viability && is_negated(exemplar);
            let note =
                "the embedded viability head rejects nearly every negated sentence, true or not";
            match (rating, refusal) {
                (Err(cause), _) => Outcome::error(cause),
                (_, Some(refusal)) => Outcome::from(refusal),
                (Ok(rating), None) => {
                    Outcome::ok(rating, is_biased.then(|| note.into()).into_iter().collect())
                }
            }
        };
        Ok(rated.zip(pairs).map(outcome).collect())
    }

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
}

fn is_negated(sentence: &str) -> bool {
    let is_negation = |word: &str| {
        matches!(word, "not" | "cannot") || word.ends_with("n't") || word.ends_with("n’t")
    };
    sentence.to_lowercase().split_whitespace().any(is_negation)
}
