//! Lists the files of a corpus.

use std::path::{Path, PathBuf};

use generica_tables::records::{InputFormat, ReadError};
use walkdir::{DirEntry, WalkDir};

use super::{Markup, page};

/// How many of the files that are passed over a warning names.
const NAMED: usize = 20;

/// A file to read.
pub(super) struct DocumentFile {
    /// `-` is standard input.
    pub path: PathBuf,
    pub bytes: u64,
    /// Whether the user named it, so that a fault in it ends the run.
    pub is_named: bool,
}

impl DocumentFile {
    /// Fails if it has lost bytes since it was listed, so that rows would be missing.
    pub fn check_whole(&self) -> Result<(), ReadError> {
        match self.path.metadata() {
            Ok(now) if now.is_file() && now.len() < self.bytes => Err(ReadError::Invalid {
                file: self.path.display().to_string(),
                cause: "it was cut short during the run".into(),
            }),
            _ => Ok(()),
        }
    }
}

#[derive(Default)]
pub(super) struct Listing {
    pub sources: Vec<DocumentFile>,
    /// What was passed over.
    pub warnings: Vec<String>,
    /// Why some folders or links could not be followed.
    pub faults: Vec<String>,
}

impl Listing {
    /// Files stay in the given order, and those of a folder are sorted by name.
    pub fn of(paths: &[PathBuf]) -> Result<Self, ReadError> {
        let mut listing = Self::default();
        for path in paths {
            let unreadable = |cause| ReadError::Open {
                file: path.display().to_string(),
                cause,
            };
            let metadata = (path != "-")
                .then(|| path.metadata())
                .transpose()
                .map_err(unreadable)?;
            if metadata.as_ref().is_some_and(|metadata| metadata.is_dir()) {
                path.read_dir().map_err(unreadable)?;
                listing.add_folder(path);
            } else {
                let bytes = metadata.map_or(0, |metadata| metadata.len());
                listing.sources.push(DocumentFile {
                    path: path.clone(),
                    bytes,
                    is_named: true,
                });
            }
        }
        Ok(listing)
    }

    fn add_folder(&mut self, folder: &Path) {
        let mut passed = Vec::<(&str, Vec<String>)>::new();
        let listed = self.sources.len();
        let mut entries = WalkDir::new(folder)
            .min_depth(1)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    self.faults.push(error.to_string());
                    continue;
                }
            };
            let is_folder = entry.file_type().is_dir();
            if let Some(reason) = reason_to_pass_over(&entry) {
                if is_folder {
                    entries.skip_current_dir();
                }
                let name = entry.path().strip_prefix(folder).unwrap_or(entry.path());
                let name = format!("{}{}", name.display(), if is_folder { "/" } else { "" });
                match passed.iter_mut().find(|(known, _)| *known == reason) {
                    Some((_, names)) => names.push(name),
                    None => passed.push((reason, vec![name])),
                }
            } else if !is_folder {
                let bytes = entry.metadata().map_or(0, |metadata| metadata.len());
                self.sources.push(DocumentFile {
                    path: entry.into_path(),
                    bytes,
                    is_named: false,
                });
            }
        }
        for (reason, names) in passed {
            let mut list = names[..names.len().min(NAMED)].join(", ");
            if names.len() > NAMED {
                list += &format!(" and {} more", names.len() - NAMED);
            }
            self.warnings.push(format!(
                "{}: passed over {reason}: {list}",
                folder.display()
            ));
        }
        if self.sources.len() == listed {
            self.warnings
                .push(format!("{} holds no documents", folder.display()));
        }
    }
}

fn reason_to_pass_over(entry: &DirEntry) -> Option<&'static str> {
    let path = entry.path();
    let name = entry.file_name().to_string_lossy();
    // Word keeps a "~$" file beside a document that is open.
    if name.starts_with('.') || name.starts_with("~$") {
        return Some("what is hidden");
    }
    if entry.file_type().is_dir() {
        let is_attributes = name == "attributes" && path.with_file_name("documents").is_dir();
        return is_attributes.then_some("Dolma's attributes, which hold no text");
    }
    let markup = markup_of(path);
    if generica_tables::run::is_output(path)
        || markup == Some(Markup::Html) && entry.file_type().is_file() && page::is_at(path)
    {
        return Some("Generica's own output");
    }
    let is_known = markup.is_some()
        || is_formatted(path)
        || extension(path).is_none_or(|extension| extension.parse::<InputFormat>().is_ok());
    (!is_known || !entry.file_type().is_file())
        .then_some("files of unknown kinds (name one to have it read as text)")
}

/// A file's extension in lower case, less that of its compression. A number is none.
fn extension(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let packed = [".gz", ".gzip", ".zst", ".zstd"];
    let name = packed
        .iter()
        .find_map(|end| name.strip_suffix(end))
        .unwrap_or(&name);
    let (_, extension) = name.rsplit_once('.')?;
    extension
        .contains(char::is_alphabetic)
        .then(|| extension.to_owned())
}

/// Whether a file's name is that of a PDF or of a Word document.
pub(super) fn is_formatted(path: &Path) -> bool {
    extension(path).is_some_and(|it| ["pdf", "docx", "docm", "doc"].contains(&&*it))
}

/// The markup that a file's name implies.
pub(super) fn markup_of(path: &Path) -> Option<Markup> {
    match &*extension(path)? {
        "md" | "markdown" | "mdown" | "mdx" | "qmd" | "rmd" => Some(Markup::Markdown),
        "html" | "htm" | "xhtml" => Some(Markup::Html),
        "txt" | "text" => Some(Markup::Text),
        _ => None,
    }
}
