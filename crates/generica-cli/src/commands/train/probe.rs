//! `generica train --as prevalence` and `--as knowledge`

use std::path::Path;

use anyhow::{Result, bail};
use generica::models::Role;
use generica::prevalence::{Agreement, Estimator, Probe};
use generica::train::{
    self, Lessons, ModelFolder, Norms, ProbeData, ProbeOptions, ProbeReport, TrainError,
};
use serde::Serialize;

use super::{Args, Target, percent, reporter};
use crate::commands::labels::open;
use crate::progress;
use crate::view::{ReportFormat, count, printable};

#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    report: ProbeReport,
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<Agreement>,
}

pub(super) fn run(args: &Args, destination: &ModelFolder) -> Result<()> {
    (args.compute.hardware).refuse_endpoint("a probe needs the model's hidden states")?;
    let read = |path: &Path| -> Result<Norms> {
        let norms = Norms::read(open(path, &args.reading)?, &mut progress::report_warning)?;
        if norms.rows.is_empty() {
            bail!("{} has no rows", path.display());
        }
        Ok(norms)
    };
    let norms = args.input.as_deref().map(read).transpose()?;
    let (data, role) = match (args.target, &norms) {
        (Target::Prevalence, Some(norms)) => (ProbeData::new(norms), Role::Score),
        _ => (
            ProbeData::with_lessons(Lessons::built_in(), norms.as_ref()),
            Role::Rank,
        ),
    };
    let data = data.map_err(|error| match (error, &args.input) {
        (TrainError::BadData { cause, .. }, Some(input)) => TrainError::BadData {
            file: input.display().to_string(),
            cause,
        },
        (other, _) => other,
    })?;
    let test = args.test.as_deref().map(read).transpose()?;
    if let Some(seen @ 1..) = test.as_ref().map(|test| data.seen_rows(test)) {
        progress::report_warning(&format!(
            "{seen} test rows are about a kind that training sees, which flatters their score"
        ));
    }

    let spec = args.model.as_deref();
    let spec = spec.unwrap_or(role.default_model(false));
    let model = args.compute.workbench().language_model(spec)?;
    let mut options = ProbeOptions::default();
    (options.layer, options.seed) = (args.layer, args.seed);
    options.precision = args.compute.arithmetic.precision.or(options.precision);
    let report = train::fit_probe(&*model, &data, &options, destination, &mut reporter())?;
    if let [first, ..] = &report.left_out[..] {
        progress::report_warning(&format!(
            "left out {}, which training.json lists; the first is {first}",
            count(report.left_out.len(), "row")
        ));
    }

    let score = |test: Norms| -> Result<Agreement> {
        let _activity = progress::activity("Scoring the test rows");
        let probe = Probe::load(&args.output)?;
        let scores = test.agreement(&Estimator::new(model, Some(probe), options.precision)?)?;
        if let skipped @ 1.. = test.rows.len() - scores.rows {
            progress::report_warning(&format!(
                "{skipped} test rows got no estimate; `generica prevalence` says why"
            ));
        }
        Ok(scores)
    };
    let test = test.map(score).transpose()?;
    let summary = Summary { report, test };
    ReportFormat::print(args.format, &[&summary], || {
        describe(&summary, &args.output)
    })
}

fn describe(Summary { report, test }: &Summary, folder: &Path) -> String {
    let line = |name: &str, scores: &Agreement| {
        format!(
            "  {name:9} {} rows: Spearman {}, mean error {:.2}; intervals {:.2} wide cover {}\n",
            scores.rows,
            (scores.spearman).map_or("undefined".into(), |rho| format!("{rho:.2}")),
            scores.mean_error,
            scores.mean_width,
            percent(scores.coverage),
        )
    };
    let answers = report.accuracy.map(|right| {
        let [holds, subtypes, people] = [right.holds, right.subtypes, right.people].map(percent);
        format!("  right     on what holds {holds}, on subtypes {subtypes}, on people {people}\n")
    });
    format!(
        "Trained the probe on {} rows about {} kinds\n  model     {}\n  settings  layer {}, penalty {}\n{}{}{}\n\
         Use it with: generica prevalence --probe {}\n",
        report.training_rows,
        report.kinds,
        printable(&report.model),
        report.layer,
        report.penalty,
        line("held out", &report.cross_validation),
        answers.unwrap_or_default(),
        test.map(|test| line("test", &test)).unwrap_or_default(),
        printable(&folder.display().to_string()),
    )
}
