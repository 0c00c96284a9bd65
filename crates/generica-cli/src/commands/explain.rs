//! `generica explain`

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use generica::exemplars::{Exemplars, Exemplifier};
use generica::prevalence::{Assessment, Estimator, ProbeError};
use generica::quantify::Quantifier;
use generica::{Explanation, Outcome};
use generica_tables::records::{Layout, Record};
use generica_tables::run::Provenance;

use super::exemplars::Exemplify;
use super::prevalence::{self, Estimate};
use super::quantify::{self, Quantify, ScoringArgs};
use crate::exemplar_args::{self, ExemplarArgs};
use crate::host::Host;
use crate::rows::{RowCommand, Setup, Work};
use crate::{progress, view};

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    exemplars: ExemplarArgs,
    #[command(flatten)]
    scoring: ScoringArgs,
}

impl Setup for Flags {
    fn check(&self) -> Result<()> {
        self.scoring.options.resolve(self.exemplars.recipe)?;
        Ok(self.exemplars.options.check()?)
    }

    fn start(&self, host: &Host, work: impl Work) -> Result<()> {
        let (args, compute) = (&self.exemplars, self.exemplars.compute());
        let options = self.scoring.options.resolve(args.recipe)?;
        let (probe, models, precision) = (
            args.models.knowledge.probe()?,
            args.load(host)?,
            compute.precision,
        );
        let quantifier = Quantifier::new(models.score.clone(), &options, args.recipe, precision)?;
        let exemplifier = Exemplifier::new(&models, &args.options, args.recipe, precision)?;
        let is_apart =
            !exemplifier.knows_truth() || probe.as_ref().is_some_and(|it| !it.knows_truth());
        let on = |model: &Arc<_>| Estimator::new(Arc::clone(model), probe.clone(), precision);
        let estimator =
            is_apart.then(|| on(&models.score).or_else(|cause| on(&models.rank).or(Err(cause))));
        work.run(&mut Explain {
            strength: Quantify {
                quantifier,
                options,
                args: &self.scoring,
                compute,
            },
            apart: estimator.map(|estimator| {
                let sense = args.options.sense.as_ref();
                Ok(Estimate {
                    estimator: estimator?,
                    compute,
                    sense,
                })
            }),
            exemplars: Exemplify { exemplifier, args },
        })
    }
}

struct Explain<'a> {
    strength: Quantify<'a>,
    /// Where prevalence comes from if the exemplars' own knowledge cannot give it, or why it has no
    /// source, which every row then notes.
    apart: Option<Result<Estimate<'a>, ProbeError>>,
    exemplars: Exemplify<'a>,
}

impl Explain<'_> {
    fn verdict_and_exemplars(
        &mut self,
        record: &Record,
        on_stage: &mut dyn FnMut(&str),
    ) -> Result<(Outcome<Assessment>, Outcome<Exemplars>)> {
        let (exemplifier, sentence) = (&mut self.exemplars.exemplifier, record.into());
        let assessment = match &mut self.apart {
            None => return Ok(exemplifier.explain(&sentence, on_stage)?),
            Some(Ok(estimate)) => estimate.answer(&[record])?.remove(0),
            Some(Err(cause)) => Outcome::skipped(cause),
        };
        Ok((assessment, exemplifier.exemplify(&sentence, on_stage)?))
    }
}

impl RowCommand for Explain<'_> {
    type Answer = Explanation;
    const BATCH: usize = 1;

    fn provenance(&self) -> Provenance {
        let provenance = self.strength.add_to(Provenance::new("explain"));
        let provenance = self.exemplars.add_to(provenance);
        match &self.apart {
            Some(Ok(estimate)) => estimate.estimator.add_to(provenance, "probe_model"),
            _ => provenance,
        }
    }

    fn layout(&self) -> Layout {
        let mut fields = quantify::fields(&self.strength.options);
        fields.extend(prevalence::FIELDS.map(String::from));
        exemplar_args::layout(fields)
    }

    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Explanation>>> {
        let strengths = self.strength.answer(records)?;
        let explain = |(record, strength): (&&Record, _)| {
            let (assessment, exemplars) = self.verdict_and_exemplars(record, &mut |_| {})?;
            Ok(Explanation::with_verdict(strength, assessment, exemplars))
        };
        records.iter().zip(strengths).map(explain).collect()
    }

    fn answer_live(
        &mut self,
        record: &Record,
        screen: &mut dyn Write,
    ) -> Result<Outcome<Explanation>> {
        let activity = progress::activity("Reading the sentence");
        let on_stage = &mut |stage: &str| activity.set_message(view::printable(stage));
        let (assessment, exemplars) = self.verdict_and_exemplars(record, on_stage)?;
        drop(activity);
        let verdict = assessment.answer.as_ref().map(view::prevalence::card);
        let lists = self.exemplars.lists(record, &exemplars);
        write!(screen, "{}{lists}", verdict.unwrap_or_default())?;
        let strength = self.strength.answer_live(record, screen)?;
        Ok(Explanation::with_verdict(strength, assessment, exemplars))
    }
}
