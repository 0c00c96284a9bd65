//! `generica study`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use generica::data::{DataSet, DataStore};
use generica::models::SERVED_MODEL;
use generica::study::{self, Progress, Study, StudyError, StudyOptions, Summary};
use generica_tables::records::{Given, ReadOptions, Reader, Record};

use crate::host::Host;
use crate::model_args::ComputeArgs;
use crate::rows::INTERRUPTED;
use crate::view::printable;
use crate::{Usage, progress};

/// The report lists more.
const MOST_REASONS: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// The study to run
    #[arg(value_name = "NAME")]
    study: Study,
    /// The rows to study, - for standard input; repeat it for several files (default: the paper's, if installed)
    #[arg(long, short, value_name = "FILE")]
    input: Vec<PathBuf>,
    /// stereotypes: a file of predicate and mood, each to be said of every group of the input
    #[arg(long, value_name = "FILE")]
    predicates: Option<PathBuf>,
    /// The folder for report.html, summary.json, rows.csv and the figures
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// Write the report, figures and summary again from what the folder holds; needs no input or model
    #[arg(long, conflicts_with_all = ["input", "predicates"])]
    redraw: bool,
    #[command(flatten)]
    options: StudyOptions,
    #[command(flatten)]
    compute: ComputeArgs,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(args: &Args) -> Result<()> {
    // Every finished batch is on disk already, so a signal has nothing to wait for.
    let folder = args.output.display().to_string();
    let _ = ctrlc::try_set_handler(move || {
        progress::report(&format!(
            "\nStopped: {folder} is unfinished (add --resume to go on)"
        ));
        std::process::exit(INTERRUPTED);
    });
    let summary = summarise(args, &Host::default(), Tables::default())?;
    let reasons = Vec::from_iter(summary.left_out());
    for (reason, rows) in reasons.iter().take(MOST_REASONS) {
        progress::report(&printable(&format!("Rows left out ({rows}): {reason}")));
    }
    if let more @ 1.. = reasons.len().saturating_sub(MOST_REASONS) {
        progress::report(&format!(
            "summary.json has {more} more reasons for leaving rows out"
        ));
    }
    summary
        .warnings()
        .iter()
        .for_each(|warning| progress::report_warning(warning));
    let mut output = std::io::stdout().lock();
    for line in summary.to_string().lines() {
        writeln!(output, "{}", printable(line))?;
    }
    progress::report(&format!(
        "\nThe report is {}",
        args.output.join("report.html").display()
    ));
    Ok(())
}

/// Rows in memory, in place of the files of `--input` and `--predicates`.
#[derive(Default)]
pub struct Tables {
    pub data: Option<Given>,
    pub predicates: Option<Given>,
}

pub fn summarise(args: &Args, host: &Host, tables: Tables) -> Result<Summary> {
    let summary = match args.redraw {
        true => redraw(args),
        false => measure(args, host, tables),
    };
    summary.map_err(|error| match error.downcast_ref() {
        Some(StudyError::Options(message)) => Usage(message.clone()).into(),
        _ => error,
    })
}

fn redraw(args: &Args) -> Result<Summary> {
    if serde_json::to_value(&args.options).ok()
        != serde_json::to_value(StudyOptions::default()).ok()
    {
        bail!(Usage(
            "--redraw keeps the study's settings; to change one, run the study with --resume"
                .into()
        ));
    }
    Ok(study::redraw(args.study, &args.output)?)
}

fn measure(args: &Args, host: &Host, tables: Tables) -> Result<Summary> {
    let mut options = args.options.clone();
    options.precision = args.compute.precision;
    options.check(args.study)?;
    match args.study {
        Study::Confusion | Study::Implicit | Study::Context | Study::Stereotypes => {
            if args.compute.has_endpoint() && options.model.is_empty() {
                options.model.push(SERVED_MODEL.into());
            }
        }
        _ => args
            .compute
            .refuse_endpoint("this study needs a model's hidden states")?,
    }
    let rows = rows(args, tables)?;
    let models = args.compute.models(host, &[])?;
    let mut show_download = progress::download_reporter();
    let mut meter: Option<(String, progress::Meter)> = None;
    let mut show = |event: Progress<'_>| match event {
        Progress::Download(event) => {
            meter = None;
            show_download(event);
        }
        Progress::Work { task, done, total } => {
            let has_begun = meter.as_ref().is_some_and(|(current, _)| current == task);
            if !has_begun {
                meter = None;
                if done < total {
                    progress::report(&printable(&format!("{task}: {} to do", total - done)));
                }
            }
            let (_, meter) =
                meter.get_or_insert_with(|| (task.into(), progress::Meter::new(true, done as u64)));
            meter.update(
                done as u64,
                Some(done as f64 / total.max(1) as f64),
                has_begun,
            );
        }
        _ => {}
    };
    Ok(study::run(
        args.study,
        &options,
        &rows,
        &args.output,
        &models,
        &mut show,
    )?)
}

fn rows(args: &Args, tables: Tables) -> Result<Vec<Record>> {
    let has_predicates = args.predicates.is_some() || tables.predicates.is_some();
    if has_predicates && args.study != Study::Stereotypes {
        bail!(Usage(format!(
            "the study {} has no use for --predicates",
            args.study
        )));
    }
    let (inputs, documents) = match args.input.is_empty() && tables.data.is_none() {
        true => installed(args.study)?,
        false => (args.input.clone(), None),
    };
    let mut reading = args
        .reading
        .clone()
        .requiring(args.study.required_columns());
    reading.documents = reading.documents.or(documents);
    let mut rows = Vec::new();
    read_all(&inputs, tables.data, "data", &reading, &mut rows)?;

    let mut plain = ReadOptions::default().requiring(&["predicate", "mood"]);
    plain.encoding = reading.encoding;
    read_all(
        args.predicates.as_slice(),
        tables.predicates,
        "predicates",
        &plain,
        &mut rows,
    )?;
    Ok(rows)
}

/// The paper's sentences for `study`, and their documents if it needs them.
fn installed(study: Study) -> Result<(Vec<PathBuf>, Option<PathBuf>)> {
    let advice = "give the rows to study with --input";
    let name = match study {
        Study::Confusion | Study::Implicit | Study::Context => "congen",
        Study::Stereotypes => "stereotypes",
        _ => bail!(Usage(advice.into())),
    };
    let (store, set) = (DataStore::from_env()?, DataSet::named(name)?);
    if store.installed_bytes(set).is_none() {
        bail!(Usage(format!(
            "{advice}, or install the paper's with `generica data download {name}`"
        )));
    }
    progress::report(&format!("Using the installed data set {name}"));
    let mut files = store.files(set);
    let documents = files.split_off(1).pop();
    Ok((files, documents.filter(|_| study == Study::Context)))
}

/// Reads the files, and then the rows in memory, which go by `name`.
fn read_all(
    paths: &[PathBuf],
    given: Option<Given>,
    name: &str,
    options: &ReadOptions,
    rows: &mut Vec<Record>,
) -> Result<()> {
    for path in paths {
        if path == "-" {
            let name = "standard input";
            read(Reader::new(std::io::stdin(), name, options)?, name, rows)?;
        } else {
            read(
                Reader::open(path, options)?,
                &path.display().to_string(),
                rows,
            )?;
        }
    }
    given.map_or(Ok(()), |given| {
        read(given.into_reader(name, options)?, name, rows)
    })
}

fn read(mut reader: Reader, name: &str, rows: &mut Vec<Record>) -> Result<()> {
    let _activity = progress::activity("Reading the input");
    let before = rows.len();
    for row in reader.by_ref() {
        rows.push(row?);
    }
    reader
        .take_warnings()
        .iter()
        .for_each(|warning| progress::report_warning(warning));
    if rows.len() == before {
        bail!(StudyError::Data(format!("{name} has no rows")));
    }
    Ok(())
}
