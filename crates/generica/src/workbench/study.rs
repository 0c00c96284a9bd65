//! A study as a request. It writes a folder, and so is none of the commands that give rows.

use std::path::PathBuf;

use generica_tables::records::{Given, ReadOptions, Reader, Record};

use super::bench::Workbench;
use super::input::Input;
use super::progress::Progress;
use crate::data::{DataSet, DataStore};
use crate::models::Precision;
use crate::models::SERVED_MODEL;
use crate::study::{self, Study, StudyError, StudyOptions, Summary};
use crate::{OptionError, Result};

/// An experiment to run. Of its workbench's resources only the hardware and `documents` count, since
/// its options may name several models.
#[derive(Debug)]
#[non_exhaustive]
pub struct StudyRequest {
    /// Which.
    pub study: Study,
    /// The folder for its report, summary, rows and figures.
    pub output: PathBuf,
    /// The rows to study; by default its built-in items, or the paper's if they are installed.
    pub data: StudyInput,
    /// For `stereotypes`: rows of predicate and mood, each to be said of every group.
    pub predicates: StudyInput,
    /// Whether only to write the files again from what the folder holds.
    pub redraw: bool,
    /// Its settings.
    pub options: StudyOptions,
    /// How to read `data`.
    pub reading: ReadOptions,
}

/// Rows for a study: those of the files, and then those in memory.
#[derive(Debug, Default)]
pub struct StudyInput {
    /// `-` is standard input.
    pub paths: Vec<PathBuf>,
    /// JSON for each row.
    pub rows: Option<Vec<String>>,
}

impl StudyInput {
    fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.rows.is_none()
    }
}

impl StudyRequest {
    /// `study` with its default data and settings.
    pub fn new(study: Study, output: impl Into<PathBuf>) -> Self {
        Self {
            study,
            output: output.into(),
            data: StudyInput::default(),
            predicates: StudyInput::default(),
            redraw: false,
            options: StudyOptions::default(),
            reading: ReadOptions::default(),
        }
    }

    fn check_redraw(&self) -> Result<(), OptionError> {
        let as_json = |options| serde_json::to_value(options).ok();
        if as_json(&self.options) != as_json(&StudyOptions::default()) {
            let problem = "keeps the study's settings; to change one, run the study with --resume";
            return Err(OptionError::new("redraw", problem));
        }
        if !(self.data.is_empty() && self.predicates.is_empty()) {
            return Err(OptionError::new("redraw", "reads no input"));
        }
        Ok(())
    }
}

impl Workbench {
    /// Runs a study, and writes its files.
    pub fn study(&self, mut request: StudyRequest) -> Result<Summary, StudyError> {
        let study = request.study;
        if request.redraw {
            request.check_redraw()?;
            return study::redraw(study, &request.output);
        }
        let mut options = std::mem::take(&mut request.options);
        options.precision = self.precision().or(Precision::Exact);
        options.check(study)?;
        let hardware = &self.resources().hardware;
        if !study.only_scores() && !study.interviews() {
            hardware.refuse_endpoint("this study needs a model's hidden states")?;
        } else if hardware.server.endpoint.is_some() && options.model.is_empty() {
            options.model.push(SERVED_MODEL.into());
        }
        let output = request.output.clone();
        if let Some(column) = &options.answer_column {
            request.reading.required = vec![column.clone()];
        } else {
            request.reading.text_stand_ins = study.text_stand_ins();
            request.reading = request.reading.requiring(study.required_columns());
        }
        let mut rows = self.rows_to_study(request)?;
        rows.extend(study::built_in::rows(study, &rows, &options));
        let on_progress = &mut |event: study::Progress<'_>| {
            (self.on_progress)(&match event {
                study::Progress::Download(event) => Progress::Download(event),
                study::Progress::Work { task, done, total } => Progress::Work { task, done, total },
            });
        };
        study::run(
            study,
            &options,
            &rows,
            &output,
            &*self.models()?,
            on_progress,
        )
    }

    fn rows_to_study(&self, mut request: StudyRequest) -> Result<Vec<Record>, StudyError> {
        let study = request.study;
        if !request.predicates.is_empty() && study != Study::Stereotypes {
            let problem = format!("has no use in the study {study}");
            return Err(OptionError::new("predicates", problem).into());
        }
        let mut reading = self.reading(request.reading);
        if request.data.is_empty() && !study.interviews() {
            let mut files = installed_files(study)?.into_iter();
            request.data.paths.extend(files.next());
            let documents = files.next().filter(|_| study == Study::Context);
            reading.documents = reading.documents.or(documents);
        }
        let mut rows = self.read_all(request.data, "data", &reading)?;
        let mut plain = ReadOptions::default().requiring(&["predicate", "mood"]);
        plain.encoding = reading.encoding;
        rows.extend(self.read_all(request.predicates, "predicates", &plain)?);
        Ok(rows)
    }

    /// The rows in memory go by `name`.
    fn read_all(
        &self,
        input: StudyInput,
        name: &str,
        options: &ReadOptions,
    ) -> Result<Vec<Record>, StudyError> {
        let mut rows = Vec::new();
        for path in &input.paths {
            let reader = Input::from(&**path).into_reader(options)?;
            rows.extend(self.read(reader, &path.display().to_string())?);
        }
        if let Some(given) = input.rows {
            let reader = Given::Rows(given).into_reader(name, options);
            rows.extend(self.read(reader.map_err(crate::Error::from)?, name)?);
        }
        Ok(rows)
    }

    fn read(&self, mut reader: Reader, name: &str) -> Result<Vec<Record>, StudyError> {
        let rows: Result<Vec<_>> = reader.by_ref().map(|row| Ok(row?)).collect();
        (reader.take_warnings().iter()).for_each(|warning| (self.on_warning)(warning));
        match rows? {
            rows if rows.is_empty() => Err(StudyError::Data(format!("{name} has no rows"))),
            rows => Ok(rows),
        }
    }
}

/// The paper's sentences for `study`, and then their documents if there are any.
fn installed_files(study: Study) -> Result<Vec<PathBuf>, StudyError> {
    let problem = "must give the rows to study";
    let name = match study {
        Study::Confusion | Study::Implicit | Study::Context => "congen",
        Study::Stereotypes => "stereotypes",
        _ => return Err(OptionError::new("input", problem).into()),
    };
    let store = DataStore::from_env()?;
    let set = DataSet::named(name)?;
    if store.installed_bytes(set).is_none() {
        let problem =
            format!("{problem}, unless `generica data download {name}` has installed the paper's");
        return Err(OptionError::new("input", problem).into());
    }
    Ok(store.files(set))
}
