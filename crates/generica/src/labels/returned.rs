//! Finds and opens the files that hold answers.

use std::path::{Path, PathBuf};

use generica_tables::records::{ReadError, Reader};

use super::{AnswerOptions, key, mturk};
use crate::judge::normalize::matching_key;

const ANSWER_COLUMNS: [&str; 3] = ["answer", "label", "rating"];
/// The files of a folder that may be sheets.
const EXTENSIONS: [&str; 9] = [
    "csv", "tsv", "txt", "xlsx", "xls", "ods", "jsonl", "json", "parquet",
];

/// The files among `inputs`, and the sheets in the folders among them.
pub(super) fn files(inputs: &[PathBuf]) -> Result<Vec<PathBuf>, ReadError> {
    let mut files = Vec::new();
    for input in inputs {
        let mut found = vec![input.clone()];
        if input.is_dir() {
            let paths = |entries: std::fs::ReadDir| entries.map(|each| Ok(each?.path())).collect();
            found = std::fs::read_dir(input)
                .and_then(paths)
                .map_err(|cause| ReadError::Open {
                    file: input.display().to_string(),
                    cause,
                })?;
            found.retain(|path| may_be_sheet(path));
            found.sort();
        }
        // `sheets/*` names these too.
        let own = [key::FILE, super::sheets::INSTRUCTIONS];
        found.retain(|path| !own.iter().any(|name| path.ends_with(name)));
        files.extend(found);
    }
    Ok(files)
}

fn may_be_sheet(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let extension = name.rsplit('.').next().unwrap_or_default().to_lowercase();
    // A spreadsheet program leaves a lock file beside a sheet that is open.
    path.is_file() && !name.starts_with(['.', '~']) && EXTENSIONS.contains(&extension.as_str())
}

/// Names each file's rater by its stem, so that `ann.csv` and `ann.xlsx` are one rater, and with
/// its folder too if another folder has the same stem.
pub(super) fn file_raters(files: &[PathBuf]) -> Vec<(PathBuf, String)> {
    let stem = |file: &Path| file.file_stem().unwrap_or_default().display().to_string();
    let rater = |file: &PathBuf| {
        let is_namesake = |other: &PathBuf| {
            matching_key(&stem(other)) == matching_key(&stem(file))
                && other.parent() != file.parent()
        };
        if files.iter().any(is_namesake) {
            (file.clone(), file.with_extension("").display().to_string())
        } else {
            (file.clone(), stem(file))
        }
    };
    files.iter().map(rater).collect()
}

/// Opens a file, and names the columns that hold its answers.
pub(super) fn open(
    file: &Path,
    options: &AnswerOptions,
) -> Result<(Reader, Vec<String>), ReadError> {
    let open_at = |column: &str, advice| {
        let mut read = options.read.clone();
        read.text_column = Some(column.to_owned());
        Reader::open(file, &read).map_err(|mut error| {
            if let ReadError::MissingColumn { advice: own, .. } = &mut error {
                *own = advice;
            }
            error
        })
    };
    if let Some(column) = &options.item_column {
        open_at(column, "choose one with --item-column")?;
    }
    if let Some(column) = &options.rater_column {
        open_at(column, "choose one with --rater-column")?;
    }
    let open = |column: &str| {
        open_at(
            column,
            "name the column of the answers with --answer-column, or one for each rater with --rater-columns",
        )
    };
    if let [first, others @ ..] = &options.rater_columns[..] {
        others.iter().try_for_each(|name| open(name).map(drop))?;
        return Ok((open(first)?, options.rater_columns.clone()));
    }
    let alone = |name: &str| Ok((open(name)?, vec![name.to_owned()]));
    match &options.read.text_column {
        Some(name) => alone(name),
        None => alone(ANSWER_COLUMNS[0]).or_else(|error| {
            let of_form = match &error {
                ReadError::MissingColumn { found, .. } => mturk::answer_column(found),
                _ => None,
            };
            let mut others = ANSWER_COLUMNS[1..]
                .iter()
                .copied()
                .chain(of_form.map(String::as_str));
            let opened = others.find_map(|name| alone(name).ok());
            opened.ok_or(error)
        }),
    }
}
