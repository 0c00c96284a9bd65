//! Exemplars of a generic (Allaway et al. 2023): instantiations, where it holds, and exceptions,
//! which lack its property or have an alternative to it.

mod checked;
mod explained;
mod few_shot;
mod guard;
mod options;
mod paper;
mod select;
mod served;
mod subtypes;
mod template;
#[cfg(test)]
mod tests;
mod topic;
pub(crate) mod trial;

use std::sync::Arc;

use generica_engine::remote::Generator;
use generica_engine::{Encoder, EngineError, LanguageModel, Precision};
use schemars::JsonSchema;
use serde::Serialize;

#[cfg(feature = "rebuild")]
pub use self::checked::fit;
pub use self::options::{Effort, ExemplarOptions};
use self::served::Served;
pub use self::subtypes::Source;
use self::subtypes::lexical::Lexicons;
pub use self::template::{Category, Template};
use self::topic::Topic;
use crate::OptionError;
use crate::data::ConceptNet;
use crate::decode::DecodeError;
use crate::generic::PropertyHead;
use crate::judge::{Judge, Task};
pub use crate::knowledge::sense::{Sense, senses};
use crate::knowledge::{Basis, Finding, Guard, Knowledge, Probe, Statement};
use crate::outcome::Refusal;
use crate::prompter::Prompter;
use crate::{Error, Outcome, Recipe, Result, Sentence};

/// A case in which a generic holds or fails.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Exemplar {
    /// The sentence.
    pub text: String,
    /// Its shape.
    pub template: Template,
    /// The kind of the concept that it is about.
    pub subtype: Option<String>,
    /// The narrower property that it has or lacks.
    pub property_subtype: Option<String>,
    /// Where its subtype came from; that of the concept, if it has two.
    pub source: Source,
    /// In the default recipe, the probability that it is true and fits its template. In the others,
    /// the validity discriminator's probability.
    pub confidence: f64,
    /// The WordNet sense of `subtype`, if WordNet has it under the concept.
    pub synset: Option<String>,
}

/// The exemplars of one generic. A list is empty when nothing credible was found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Exemplars {
    /// The WordNet sense that the concept was taken in.
    pub sense: Option<String>,
    /// Its definition.
    pub sense_gloss: Option<String>,
    /// The generic's logical form, which depends on its category.
    pub logical_form: Option<String>,
    /// Best first. In the default recipe, kinds that lack the property (t4) lead.
    pub exceptions: Vec<Exemplar>,
    /// Best first. In the default recipe, kinds that have the property (t5) lead.
    pub instantiations: Vec<Exemplar>,
    /// What they are about, and who says so.
    #[serde(flatten)]
    pub basis: Basis,
}

/// The models and data that exemplars are made with.
#[non_exhaustive]
pub struct ExemplarModels {
    /// Shortlists the lexicons; generates in the paper and few-shot recipes.
    pub score: Arc<dyn LanguageModel>,
    /// Proposes subtypes, chooses senses, tells people from things, and checks truth.
    pub rank: Arc<dyn LanguageModel>,
    /// For `rank`, in place of the embedded probes.
    pub probe: Option<Probe>,
    /// Tells people from things if `rank` has no probe.
    pub guard: Option<Guard>,
    /// NLI and the discriminators. Only the default recipe can do without.
    pub judge: Option<Judge>,
    /// For the source `mlm`.
    pub infill: Option<Arc<dyn Encoder>>,
    /// For the source `conceptnet`.
    pub conceptnet: Option<ConceptNet>,
    /// A server that proposes subtypes and properties in place of `rank`, and writes in the few-shot
    /// recipe in place of `score`.
    pub generator: Option<Arc<Generator>>,
}

impl ExemplarModels {
    /// The two language models, which may be one and the same, and nothing else yet.
    pub fn new(score: Arc<dyn LanguageModel>, rank: Arc<dyn LanguageModel>) -> Self {
        Self {
            score,
            rank,
            probe: None,
            guard: None,
            judge: None,
            infill: None,
            conceptnet: None,
            generator: None,
        }
    }
}

/// Makes exemplars. It keeps its prompts' examples computed, so the second generic is quicker than the first.
///
/// ```
/// use generica::Recipe;
/// use generica::exemplars::{ExemplarModels, ExemplarOptions, Exemplifier, Template};
/// use generica::models::{Models, Precision, Role};
///
/// // One tiny model does both jobs here; `Role::Rank`'s default knows far more.
/// let model = Models::new(None)?.language_model(Role::Score.default_model(true), &mut drop)?;
/// let models = ExemplarModels::new(model.clone(), model);
/// let mut options = ExemplarOptions::default();
/// options.templates = vec![Template::T5];
/// let mut exemplifier = Exemplifier::new(&models, &options, Recipe::Default, Precision::Fast)?;
///
/// let found = exemplifier.exemplify(&"Birds can fly".into(), &mut |_stage| {})?.answer.unwrap();
/// assert!(found.instantiations[0].text.ends_with("can fly."));
/// # Ok::<(), generica::Error>(())
/// ```
pub struct Exemplifier<'m> {
    models: &'m ExemplarModels,
    options: ExemplarOptions,
    recipe: Recipe,
    precision: Precision,
    score: Prompter<'m>,
    rank: Prompter<'m>,
    knowledge: Knowledge<'m>,
    /// The judge if it can give the default recipe evidence, or else why not.
    checker: Option<Result<&'m Judge, String>>,
}

impl<'m> Exemplifier<'m> {
    /// Fails if the options make no sense, or ask for something that `models` lacks.
    pub fn new(
        models: &'m ExemplarModels,
        options: &ExemplarOptions,
        recipe: Recipe,
        precision: Precision,
    ) -> Result<Self> {
        options.check()?;
        options.check_conceptnet(models.conceptnet.as_ref())?;
        if options.subtypes.contains(&Source::Mlm) && models.infill.is_none() {
            return Err(
                OptionError::general("the source mlm needs a masked language model").into(),
            );
        }
        let score = Prompter::new(&*models.score, precision);
        let rank = Prompter::new(&*models.rank, precision);
        let probe = Probe::choose_if_any(models.probe.as_ref(), &*models.rank)?;
        let exemplifier = Self {
            models,
            options: options.clone(),
            recipe,
            precision,
            score,
            rank,
            knowledge: Knowledge::new(&*models.rank, probe, precision)
                .guarded_by(models.guard.as_ref()),
            checker: models.judge.as_ref().map(checked::usable_judge),
        };
        if recipe != Recipe::Default {
            Task::ALL
                .into_iter()
                .try_for_each(|task| Ok::<_, Error>(exemplifier.judge()?.check(task)?))?;
        } else if options.nli_filter.is_some() {
            exemplifier.judge()?;
        }
        Ok(exemplifier)
    }

    /// Whether the ranking model has a probe for truth, which [`Self::explain`] needs for a verdict.
    pub fn knows_truth(&self) -> bool {
        self.knowledge.is_fitted()
    }

    pub(crate) fn precision(&self) -> Precision {
        self.precision
    }

    pub(crate) fn knowledge(&mut self) -> &mut Knowledge<'m> {
        &mut self.knowledge
    }

    /// The exemplars of one sentence. `on_stage` is told, in a few words, what is being done.
    pub fn exemplify(
        &mut self,
        sentence: &Sentence,
        on_stage: &mut dyn FnMut(&str),
    ) -> Result<Outcome<Exemplars>> {
        let (topic, statement) = match self.prepare(sentence)? {
            Ok(prepared) => prepared,
            Err(refusal) => return Ok(refusal.into()),
        };
        let finding = match self.recipe {
            Recipe::Default => self.knowledge.weigh(&[&statement])?.pop(),
            _ => None,
        };
        self.find(topic, &statement, finding.as_ref(), on_stage)
    }

    /// The sentence's statement in its sense, unless it may be about people.
    fn admit(&mut self, sentence: &Sentence) -> Result<Result<Statement, Refusal>> {
        let mut sentence = sentence.clone();
        sentence.sense = sentence.sense.or(self.options.sense.clone());
        let mut statement = self.knowledge.admit(&[sentence])?.remove(0);
        // The few-shot recipe has no use for a sense, and its model may be unable to score.
        if let (Ok(statement), Recipe::Default | Recipe::Paper) = (&mut statement, self.recipe) {
            match self.knowledge.settle_sense(statement) {
                Err(cause) if is_rows_fault(&cause) => return Ok(Err(Refusal::error(cause))),
                settled => settled?,
            }
        }
        Ok(statement)
    }

    /// The topic and the statement of a sentence that may have exemplars.
    fn prepare(&mut self, sentence: &Sentence) -> Result<Result<(Topic, Statement), Refusal>> {
        Ok(match Topic::new(sentence, &self.options, self.recipe) {
            Ok(topic) => self
                .admit(sentence)?
                .map(|statement| (topic.in_sense_of(&statement), statement)),
            Err(refusal) => Err(refusal),
        })
    }

    fn find(
        &mut self,
        mut topic: Topic,
        statement: &Statement,
        finding: Option<&Finding>,
        on_stage: &mut dyn FnMut(&str),
    ) -> Result<Outcome<Exemplars>> {
        let found = match self.recipe {
            Recipe::Default => self.checked(&mut topic, statement, finding, on_stage),
            Recipe::Paper => self.paper(&mut topic, on_stage),
            Recipe::FewShot => self.few_shot(&mut topic, on_stage),
        };
        self.tidy();
        found
            .and_then(|found| self.report(topic, statement, found))
            .or_else(blame_row)
    }

    fn report(
        &mut self,
        topic: Topic,
        statement: &Statement,
        mut found: Vec<Exemplar>,
    ) -> Result<Outcome<Exemplars>> {
        found.retain(|exemplar| {
            exemplar.confidence
                >= self
                    .options
                    .least_confidence(self.recipe, exemplar.template)
        });
        self.drop_people(&topic, &mut found)?;
        select::dedup_sentences(&mut found);
        if let Some(filter) = self.options.nli_filter {
            let generic = topic.generic();
            let mut relations = self
                .judge()?
                .nli(
                    &found
                        .iter()
                        .map(|exemplar| (&*generic, &*exemplar.text))
                        .collect::<Vec<_>>(),
                )?
                .into_iter();
            found.retain(|exemplar| {
                relations
                    .next()
                    .and_then(Result::ok)
                    .is_some_and(|nli| filter.keeps(exemplar.template.shape().task, &nli))
            });
        }
        let (exceptions, instantiations) = found
            .into_iter()
            .partition(|exemplar| exemplar.template.is_exception());
        let best = |exemplars, leading| {
            select::best(
                exemplars,
                self.options.top.get(),
                Some(leading).filter(|_| self.recipe == Recipe::Default),
            )
        };
        let exemplars = Exemplars {
            sense: topic.sense_id(),
            sense_gloss: topic.sense.map(|sense| sense.gloss().into()),
            logical_form: Some(topic.logical_form()),
            exceptions: best(exceptions, Template::T4),
            instantiations: best(instantiations, Template::T5),
            basis: self.knowledge.basis(statement),
        };
        Ok(Outcome::ok(exemplars, topic.notes))
    }

    /// Gives each exemplar its validity discriminator's probability, and drops any that is too long to rate.
    fn rate_validity(&self, topic: &Topic, exemplars: Vec<Exemplar>) -> Result<Vec<Exemplar>> {
        let generic = topic.generic();
        let mut rated = Vec::new();
        for task in [Task::Exception, Task::Instantiation] {
            let own: Vec<_> = exemplars
                .iter()
                .filter(|exemplar| exemplar.template.shape().task == task)
                .collect();
            let ratings = self.judge()?.rate(
                task,
                &own.iter()
                    .map(|exemplar| (&*generic, &*exemplar.text))
                    .collect::<Vec<_>>(),
            )?;
            let pairs = own
                .into_iter()
                .zip(ratings)
                .filter_map(|(exemplar, rating)| Some((exemplar, rating.ok()?)));
            rated.extend(pairs.map(|(exemplar, rating)| Exemplar {
                confidence: rating.probability.into(),
                ..exemplar.clone()
            }));
        }
        Ok(rated)
    }

    fn tidy(&mut self) {
        self.score.tidy();
        self.rank.tidy();
    }

    fn judge(&self) -> Result<&'m Judge> {
        self.models
            .judge
            .as_ref()
            .ok_or_else(|| OptionError::general("this recipe or filter needs an NLI model").into())
    }

    fn served(&self) -> Option<Served<'m>> {
        self.models.generator.as_deref().map(|generator| Served {
            generator,
            seed: self.options.seed,
        })
    }

    fn uses(&self, source: Source) -> bool {
        match source {
            _ if !self.options.subtypes.is_empty() => self.options.subtypes.contains(&source),
            // The paper has ConceptNet only; WordNet stands in where that is not installed.
            Source::Wordnet => self.recipe == Recipe::Default || self.models.conceptnet.is_none(),
            _ => source != Source::Mlm,
        }
    }

    fn lexicons(&self) -> Lexicons<'m> {
        Lexicons {
            wordnet: self.uses(Source::Wordnet),
            conceptnet: self
                .models
                .conceptnet
                .as_ref()
                .filter(|_| self.uses(Source::Conceptnet)),
        }
    }

    fn infill(&self) -> Option<&'m dyn Encoder> {
        self.models
            .infill
            .as_deref()
            .filter(|_| self.uses(Source::Mlm))
    }

    /// Lemmas narrower than the property's head, from the lexicons and, up to `filled` of them, by infill.
    fn below_property(
        &self,
        topic: &Topic,
        head: &PropertyHead,
        filled: usize,
    ) -> Result<Vec<(String, Source)>> {
        let mut lemmas = self.lexicons().below_property(head);
        if let Some(encoder) = self.infill() {
            lemmas.extend(subtypes::infill::below_property(
                encoder, topic, head, filled,
            )?);
        }
        Ok(lemmas)
    }
}

fn is_rows_fault(error: &Error) -> bool {
    matches!(
        error,
        Error::Model(EngineError::TooLong { .. })
            | Error::Decode(DecodeError::PromptTooLong { .. } | DecodeError::BadConstraints(_))
    )
}

/// Turns an error that one generic caused into its outcome, and passes any other on.
fn blame_row<T>(error: Error) -> Result<Outcome<T>> {
    if is_rows_fault(&error) {
        Ok(Outcome::error(error))
    } else {
        Err(error)
    }
}
