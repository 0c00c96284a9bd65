//! `generica labels`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use generica::labels::{
    self, AnswerOptions, Answers, CombineOptions, Key, LabelError, RatedExemplar, RatingTask,
    SheetOptions,
};
use generica_tables::records::{OutputFormat, ReadOptions, Reader, Writer, standard_input};

use crate::failure::usage;
use crate::progress;
use crate::view::{self, ReportFormat};

/// More sheets than this are a slip of the finger.
const MOST_RATERS: usize = 1000;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a folder with a sheet for each rater, their instructions and a key
    Sheets(Sheets),
    /// Turn raters' answers into labels, and report how well they agree
    Combine(Combine),
    /// Give the precision at k of labelled exemplars, for each system
    Precision(Precision),
}

#[derive(clap::Args)]
struct Sheets {
    /// What to ask
    #[arg(long = "as", value_name = "TASK")]
    task: RatingTask,
    /// Sentences, or the output of `generica exemplars`; repeat it to mix systems; - is standard input
    #[arg(long, short, value_name = "FILE", required = true)]
    input: Vec<PathBuf>,
    /// A new folder
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// How many raters there are, or their names, such as ann,bo,cy
    #[arg(long, value_name = "N|NAMES", default_value = "3")]
    raters: String,
    /// Rate only this many of each generic's best exemplars
    #[arg(long, value_name = "K")]
    top: Option<NonZeroUsize>,
    /// Decides the order of the rows
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    reading: ReadOptions,
}

#[derive(clap::Args)]
struct Combine {
    /// Filled sheets, or folders of them; a column "rater", or else the file's name, says whose
    #[arg(value_name = "FILE|DIR", required = true)]
    inputs: Vec<PathBuf>,
    /// Write the labelled rows here, in the format of the extension
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The folder that `labels sheets` wrote (default: that of the first input)
    #[arg(long, value_name = "DIR")]
    key: Option<PathBuf>,
    #[command(flatten)]
    options: CombineOptions,
    /// Also write the rows that got no label, as skipped
    #[arg(long, requires = "output")]
    all: bool,
    /// Replace the output file if it exists
    #[arg(long)]
    force: bool,
    /// How to print the report (default: a table on a terminal, else jsonl)
    #[arg(long)]
    format: Option<ReportFormat>,
    /// The sheets' encoding, such as windows-1252 (default: detected)
    #[arg(long)]
    encoding: Option<String>,
    /// The task that was rated
    #[arg(long = "as", value_name = "TASK", help_heading = OWN_FILES, hide_possible_values = true)]
    task: Option<RatingTask>,
    /// The answers that are allowed (default: yes,no)
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with = "task", help_heading = OWN_FILES)]
    answers: Vec<String>,
    /// The column of the answers (default: answer, label or rating)
    #[arg(long, value_name = "NAME", help_heading = OWN_FILES)]
    answer_column: Option<String>,
    /// The column that says what was rated (default: item or id, else the sentences)
    #[arg(long, value_name = "NAME", help_heading = OWN_FILES)]
    item_column: Option<String>,
    /// The column that says who answered (default: rater, annotator or worker, else the file's name)
    #[arg(long, value_name = "NAME", conflicts_with = "rater_columns", help_heading = OWN_FILES)]
    rater_column: Option<String>,
    /// The columns of a table that has one for each rater
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with = "answer_column", help_heading = OWN_FILES)]
    rater_columns: Vec<String>,
}

const OWN_FILES: &str = "Ratings that you collected in another way";

#[derive(clap::Args)]
struct Precision {
    /// Rows with a generic and a label, as `labels combine` writes them; - is standard input
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
    /// The ranks to count up to
    #[arg(
        long,
        short,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "1,5"
    )]
    k: Vec<NonZeroUsize>,
    /// How to print it (default: a table on a terminal, else jsonl)
    #[arg(long)]
    format: Option<ReportFormat>,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(args: &Args) -> Result<()> {
    let done = match &args.action {
        Action::Sheets(sheets) => sheets.run(),
        Action::Combine(combine) => combine.run(),
        Action::Precision(precision) => precision.run(),
    };
    done.map_err(|error| match error.downcast_ref() {
        Some(LabelError::BadOption(message)) => usage(message),
        _ => error,
    })
}

pub fn open(path: &Path, options: &ReadOptions) -> Result<Reader> {
    Ok(if path == Path::new("-") {
        Reader::new(standard_input(), "standard input", options)?
    } else {
        Reader::open(path, options)?
    })
}

impl Sheets {
    fn run(&self) -> Result<()> {
        let mut options = SheetOptions::default();
        match self.raters.parse() {
            Ok(count @ ..=MOST_RATERS) => options = SheetOptions::numbered(count),
            Ok(_) => bail!(usage(format!("--raters takes at most {MOST_RATERS}"))),
            Err(_) => {
                options.raters = self
                    .raters
                    .split(',')
                    .map(|name| name.trim().into())
                    .collect::<Vec<_>>()
            }
        }
        options.seed = self.seed;
        let inputs = self.input.iter().map(|path| open(path, &self.reading));
        let inputs = inputs.collect::<Result<_>>()?;
        let key = Key::prepare(self.task, inputs, self.top, &mut progress::report_warning)?;
        let sheets = key.write_sheets(&self.output, &options)?;
        let folder = self.output.display();
        progress::report(&format!(
            "Wrote {} of {}, about {}, to {folder}",
            view::count(sheets.len(), "sheet"),
            view::count(key.question_count(), "question"),
            view::count(key.row_count(), "row"),
        ));
        progress::report(
            "Send each rater one sheet and instructions.txt, and keep key.json to yourself.",
        );
        progress::report(&format!(
            "Put the filled sheets back, then run: generica labels combine {folder} -o labels.csv"
        ));
        Ok(())
    }
}

impl Combine {
    fn run(&self) -> Result<()> {
        if let Some(path) = &self.output {
            OutputFormat::of_file(path).map_err(|error| usage(error.to_string()))?;
        }
        let mut options = AnswerOptions::default();
        (options.key, options.task) = (self.key.clone(), self.task);
        options.answers.clone_from(&self.answers);
        options.item_column.clone_from(&self.item_column);
        options.rater_column.clone_from(&self.rater_column);
        options.rater_columns.clone_from(&self.rater_columns);
        options.read.text_column.clone_from(&self.answer_column);
        options.read.encoding.clone_from(&self.encoding);
        let answers = Answers::read(&self.inputs, &options, &mut progress::report_warning)?;
        let combined = answers.combine(&self.options);

        if let Some(path) = &self.output {
            let inputs: Vec<_> = answers.files().iter().map(PathBuf::as_path).collect();
            let mut writer = Writer::create(path, None, combined.layout, &inputs, self.force)?;
            let rows = combined.rows.iter();
            for (record, outcome) in rows.filter(|(_, each)| self.all || each.answer.is_some()) {
                writer.write(
                    record,
                    serde_json::from_value(serde_json::to_value(outcome)?)?,
                )?;
            }
            writer.finish()?;
            if combined.report.unlabelled > 0 && !self.all {
                progress::report_warning(&format!(
                    "{} leaves out {} with a tie or no answer; --all writes every row",
                    path.display(),
                    view::count(combined.report.unlabelled, "row"),
                ));
            }
        }
        let report = &combined.report;
        ReportFormat::print(self.format, &[report], || view::labels::report(report))
    }
}

impl Precision {
    fn run(&self) -> Result<()> {
        let mut reading = self.reading.clone();
        reading.required = vec!["generic".into()];
        let mut rated = Vec::new();
        for path in &self.inputs {
            let reader = open(path, &reading)?;
            rated.extend(RatedExemplar::read(reader, &mut progress::report_warning)?);
        }
        let figures: Vec<_> = self
            .k
            .iter()
            .flat_map(|&k| labels::precision_at(k, &rated))
            .collect();
        ReportFormat::print(self.format, &figures, || view::labels::precision(&figures))
    }
}
