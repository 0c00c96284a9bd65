//! What the pages of `mine` and `review` share.

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use generica_tables::records::WriteError;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Passage;
use crate::prose::Role;

/// A browser copes with this much. What comes later is counted, but not shown.
const SHOWN_BYTES: usize = 4 << 20;
const SHOWN_DOCUMENTS: usize = 2000;
const GENERATOR: &str = "generica mine";

/// How much of a corpus a page has seen, and shows.
#[derive(Debug, Default)]
pub(crate) struct Shown {
    pub documents: usize,
    pub is_cut: bool,
    bytes: usize,
    first: String,
}

impl Shown {
    /// Counts the next passage, and says whether it is shown.
    pub fn admits(&mut self, passage: &Passage) -> bool {
        if self.documents == 0 {
            self.first = passage.doc_id.clone();
        }
        self.documents += usize::from(passage.starts_document || self.documents == 0);
        self.is_cut |= self.bytes >= SHOWN_BYTES || self.documents > SHOWN_DOCUMENTS;
        self.bytes += passage.size();
        !self.is_cut
    }

    /// The only document's name, or else how many there are.
    pub fn subject(&self) -> String {
        match self.documents {
            1 => self.first.clone(),
            documents => count(documents, "document"),
        }
    }
}

/// A page that loads nothing and runs no script.
pub(crate) fn whole(title: &str, style: &'static str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="generator" content=(GENERATOR);
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) (PreEscaped(style)) }
            }
            body { (body) }
        }
    };
    page.0
}

/// A block of a passage, with each of `marks` in the place of some bytes. They are in order and apart.
pub(crate) fn block(
    passage: &Passage,
    index: usize,
    marks: impl Iterator<Item = (Range<usize>, Markup)>,
) -> Markup {
    let block = &passage.blocks[index];
    let mut end = 0;
    let text = html! {
        @for (range, mark) in marks {
            (block.text[std::mem::replace(&mut end, range.end)..range.start]) (mark)
        }
        (block.text[end..])
    };
    html! {
        @match block.role {
            Role::Heading => h3 { (text) },
            Role::Item => p.item { (text) },
            Role::Paragraph => p { (text) },
        }
    }
}

pub(crate) fn save(path: &Path, page: &str) -> Result<(), WriteError> {
    std::fs::write(path, page).map_err(|cause| unwritable(path, cause))
}

pub(super) fn unwritable(path: &Path, cause: io::Error) -> WriteError {
    WriteError::io(&path.display().to_string(), cause)
}

/// Whether the file at `path` is such a page.
pub(super) fn is_at(path: &Path) -> bool {
    let mut start = Vec::new();
    let _ = std::fs::File::open(path).and_then(|file| file.take(120).read_to_end(&mut start));
    String::from_utf8_lossy(&start).contains(&format!("content=\"{GENERATOR}\""))
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
