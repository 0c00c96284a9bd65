//! `explain`

use std::sync::Arc;

use generica_tables::records::Record;
use schemars::JsonSchema;
use serde::Deserialize;

use super::MemberOptions;
use super::exemplars::{Exemplify, OwningExemplifier};
use super::prevalence::in_sense;
use super::quantify::Scoring;
use crate::exemplars::Exemplars;
use crate::models::Role;
use crate::prevalence::{Assessment, Estimator, ProbeError};
use crate::quantify::Quantifier;
use crate::workbench::loading::Loader;
use crate::workbench::schema::Field;
use crate::workbench::{Cost, Progress, Request, Resources, Workbench, Worker};
use crate::{Explanation, Outcome, Result};

/// Show whether a generic holds, of how many, when it fails, and how strong it is
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct Explain {
    /// The recipe, and which exemplars to look for.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub exemplars: Exemplify,
    /// Which members to ask about.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub members: MemberOptions,
    /// How to score its strength.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub scoring: Scoring,
}

impl Request for Explain {
    const NAME: &'static str = "explain";
    const ROLES: &'static [Role] = Exemplify::ROLES;
    const COST: Cost = Cost::Slow;
    const BATCH: usize = 1;

    type Row = Outcome<Explanation>;

    fn check(&self, resources: &Resources) -> Result<()> {
        self.scoring.resolve(self.exemplars.recipe)?;
        self.members.check()?;
        self.exemplars.check(resources)
    }

    fn start(&self, bench: &Workbench) -> Result<Worker<Self::Row>> {
        let recipe = self.exemplars.recipe;
        let scoring = self.scoring.resolve(recipe)?;
        let mut loader = Loader::new(Self::NAME, bench, bench.local_models()?);
        let exemplifier = self.exemplars.load(bench, &mut loader, false)?;
        let scorer = exemplifier.borrow_owner().score.clone();
        let quantifier = Quantifier::new(scorer, &scoring.options, recipe, bench.precision())?;
        let mut explainer = Explainer {
            apart: estimator_apart(bench, &exemplifier, &mut loader)?,
            exemplifier,
            sense: self.exemplars.options.sense.clone(),
            members: self.members.clone(),
        };
        let precision = loader.precision();
        let provenance = loader.into_provenance(&self.exemplars).settings(&scoring);
        let provenance = provenance.settings(&self.members);
        let on_progress = bench.on_progress.clone();
        Ok(Worker::of_rows(provenance, move |records| {
            let explain = |record: &&Record| {
                let (assessment, exemplars) =
                    explainer.verdict_and_exemplars(record, &*on_progress)?;
                let strength = quantifier
                    .quantify(&scoring.sentences(&[record]))?
                    .remove(0);
                let explanation = Explanation::with_verdict(strength, assessment, exemplars);
                Ok(explanation.map(|it| it.found_at(precision)))
            };
            records.iter().map(explain).collect()
        }))
    }

    fn fields(&self) -> Vec<Field> {
        self.scoring.fields::<Self::Row>()
    }
}

struct Explainer {
    exemplifier: OwningExemplifier,
    /// Where prevalence comes from if the exemplars' own knowledge cannot give it, or why it has no
    /// source, which every row then notes.
    apart: Option<Result<Estimator, ProbeError>>,
    sense: Option<String>,
    members: MemberOptions,
}

/// An estimator on whichever of the two models the probe reads, if the exemplifier has not got it.
fn estimator_apart(
    bench: &Workbench,
    exemplifier: &OwningExemplifier,
    loader: &mut Loader<'_>,
) -> Result<Option<Result<Estimator, ProbeError>>> {
    let probe = bench.probe()?;
    let knows_truth = exemplifier.with_dependent(|_, it| it.knows_truth());
    if knows_truth && probe.as_ref().is_none_or(|probe| probe.knows_truth()) {
        return Ok(None);
    }
    loader.note_probe(probe.as_ref());
    let models = exemplifier.borrow_owner();
    let on = |model| Estimator::new(Arc::clone(model), probe.clone(), loader.precision());
    let estimator = on(&models.score).or_else(|cause| on(&models.rank).or(Err(cause)));
    let guard =
        (models.guard.clone()).or_else(|| crate::knowledge::Guard::new(models.rank.clone()).ok());
    Ok(Some(estimator.map(|it| it.guarded_by(guard))))
}

impl Explainer {
    fn verdict_and_exemplars(
        &mut self,
        record: &Record,
        on_progress: &dyn Fn(&Progress<'_>),
    ) -> Result<(Outcome<Assessment>, Outcome<Exemplars>)> {
        let sentence = self.members.add_to(in_sense(record, &self.sense));
        let on_stage = &mut |stage: &str| on_progress(&Progress::Stage(stage));
        let on_verdict = &mut |found: &Assessment| on_progress(&Progress::Verdict(found));
        self.exemplifier.with_dependent_mut(|_, exemplifier| {
            let assessment = match &self.apart {
                None => return exemplifier.explain_early(&sentence, on_verdict, on_stage),
                Some(Ok(estimator)) => estimator.assess(std::slice::from_ref(&sentence))?.remove(0),
                Some(Err(cause)) => Outcome::skipped(cause),
            };
            assessment.answer.iter().for_each(on_verdict);
            Ok((assessment, exemplifier.exemplify(&sentence, on_stage)?))
        })
    }
}
