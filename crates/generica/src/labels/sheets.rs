//! Writes a folder with a sheet for each rater, their instructions and the key.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use generica_tables::records::guard;

use super::questions::Question;
use super::{Key, LabelError, key};

pub(super) const INSTRUCTIONS: &str = "instructions.txt";
/// Without it, Excel does not read the sheet as UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Who gets sheets, and in what order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SheetOptions {
    /// The raters' names, which become the names of their files; by default, three numbered ones.
    pub raters: Vec<String>,
    /// Decides the order of the rows, which is another for each rater.
    pub seed: u64,
}

impl Default for SheetOptions {
    fn default() -> Self {
        Self::numbered(3)
    }
}

impl SheetOptions {
    /// For raters called `rater-1`, `rater-2` and so on.
    pub fn numbered(raters: usize) -> Self {
        Self {
            raters: (1..=raters).map(|rater| format!("rater-{rater}")).collect(),
            seed: 0,
        }
    }

    fn check(&self) -> Result<(), LabelError> {
        let mut seen = HashSet::new();
        let is_unfit = |name: &&String| {
            !name.starts_with(char::is_alphanumeric)
                || !name
                    .chars()
                    .all(|c| c.is_alphanumeric() || "-_ ".contains(c))
                || !seen.insert(name.to_lowercase())
        };
        match self.raters.iter().find(is_unfit) {
            Some(name) => Err(LabelError::BadOption(format!(
                "{name:?} cannot name a rater; names must differ, and hold only letters, digits, spaces, - and _"
            ))),
            None if self.raters.is_empty() => {
                Err(LabelError::BadOption("there must be a rater".into()))
            }
            None => Ok(()),
        }
    }
}

impl Key {
    /// Fills a new or empty `folder`, and returns the paths of the sheets. Nothing is ever
    /// replaced, since an old sheet may hold a day's work.
    pub fn write_sheets(
        &self,
        folder: &Path,
        options: &SheetOptions,
    ) -> Result<Vec<PathBuf>, LabelError> {
        options.check()?;
        match fs::read_dir(folder).map(|mut entries| entries.next()) {
            Ok(Some(_)) => return Err(LabelError::Occupied(folder.to_owned())),
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                return Err(LabelError::write(folder, cause));
            }
            _ => fs::create_dir_all(folder).map_err(|cause| LabelError::write(folder, cause))?,
        }
        let write = |name: &str, content: io::Result<Vec<u8>>| {
            let path = folder.join(name);
            match content.and_then(|content| fs::write(&path, content)) {
                Ok(()) => Ok(path),
                Err(cause) => Err(LabelError::write(&path, cause)),
            }
        };
        write(
            key::FILE,
            serde_json::to_vec_pretty(self).map_err(Into::into),
        )?;
        write(INSTRUCTIONS, Ok(self.task.instructions().into()))?;
        let mut random = fastrand::Rng::with_seed(options.seed);
        let sheet = |rater| write(&format!("{rater}.csv"), self.sheet(&mut random));
        options.raters.iter().map(sheet).collect()
    }

    fn sheet(&self, random: &mut fastrand::Rng) -> io::Result<Vec<u8>> {
        type Column = (&'static str, fn(&Question) -> &str);
        let mut shown: Vec<Column> = vec![
            ("context", |question| &question.context),
            ("statement", |question| &question.statement),
            ("sentence", |question| &question.sentence),
        ];
        shown.retain(|(_, cell)| self.questions.values().any(|each| !cell(each).is_empty()));
        let mut questions = Vec::from_iter(&self.questions);
        random.shuffle(&mut questions);

        let mut sheet = csv::WriterBuilder::new()
            .terminator(csv::Terminator::CRLF)
            .from_writer(Vec::from(BYTE_ORDER_MARK));
        let names = shown.iter().map(|(name, _)| *name);
        let last = ["question", "answer", "comment"];
        sheet.write_record(["id"].into_iter().chain(names).chain(last))?;
        for (id, question) in questions {
            let cells = shown.iter().map(|(_, cell)| cell(question));
            let cells = [id.as_str()].into_iter().chain(cells);
            let cells = cells.chain([self.task.question(), "", ""]);
            sheet.write_record(cells.map(|cell| guard(cell.to_owned())))?;
        }
        sheet.into_inner().map_err(|error| error.into_error())
    }
}
