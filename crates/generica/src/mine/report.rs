//! A page that shows an editor where documents generalise, and how strongly.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use generica_tables::records::{WriteError, refuse_input};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::prose::{Block, Role};
use super::{Mined, Passage, sentences};

/// A browser copes with this much. What comes later is counted, but not shown.
const SHOWN_BYTES: usize = 4 << 20;
const SHOWN_DOCUMENTS: usize = 2000;
const GENERATOR: &str = "generica mine";

/// How much of its kind a sentence makes its claim about.
struct Strength {
    class: &'static str,
    name: &'static str,
    meaning: &'static str,
    quantifiers: &'static [&'static str],
}

/// The last takes every other quantifier.
const STRENGTHS: [Strength; 4] = [
    Strength {
        class: "bare",
        name: "Bare",
        meaning: "Says nothing of how many, and is easily read as “all”.",
        quantifiers: &["gen"],
    },
    Strength {
        class: "all",
        name: "Absolute",
        meaning: "All, no, always, never. One exception makes it false.",
        quantifiers: &["all", "no", "always", "never"],
    },
    Strength {
        class: "most",
        name: "Majority",
        meaning: "Most, usually, typically. Allows exceptions.",
        quantifiers: &[
            "most",
            "almost all",
            "nearly all",
            "virtually all",
            "usually",
            "typically",
            "generally",
            "normally",
            "ordinarily",
            "in general",
            "generally speaking",
            "as a rule",
        ],
    },
    Strength {
        class: "some",
        name: "Limited",
        meaning: "Some, many, few, often. Claims only a part.",
        quantifiers: &[],
    },
];

fn strength(mined: &Mined) -> usize {
    let has_it = |strength: &Strength| strength.quantifiers.contains(&&*mined.quantifier);
    STRENGTHS
        .iter()
        .position(has_it)
        .unwrap_or(STRENGTHS.len() - 1)
}

#[derive(Debug, Default)]
struct Counts {
    sentences: usize,
    found: [usize; STRENGTHS.len()],
}

impl Counts {
    fn add(&mut self, sentences: usize, found: &[Mined]) {
        self.sentences += sentences;
        for mined in found {
            self.found[strength(mined)] += 1;
        }
    }

    fn total(&self) -> usize {
        self.found.iter().sum()
    }

    /// The share of the sentences that each strength has.
    fn bar(&self) -> Markup {
        html! {
            span.bar aria-hidden="true" {
                @for (strength, &count) in STRENGTHS.iter().zip(&self.found) {
                    @let share = 100.0 * count as f64 / self.sentences.max(1) as f64;
                    span class=(strength.class) style={ "width:" (format!("{share:.1}")) "%" } {}
                }
            }
        }
    }
}

#[derive(Debug)]
struct Document {
    id: String,
    counts: Counts,
    body: String,
}

/// Documents with their generalisations highlighted, as one HTML page that loads nothing.
#[derive(Debug, Default)]
pub struct Report {
    documents: usize,
    counts: Counts,
    shown: Vec<Document>,
    shown_bytes: usize,
    is_cut: bool,
}

impl Report {
    /// Adds the next passage, with what [`Miner::mine_passage`](super::Miner::mine_passage) found in it.
    pub fn add(&mut self, passage: &Passage, found: &[Mined]) {
        let count = passage
            .blocks
            .iter()
            .map(|block| sentences(block).len())
            .sum();
        self.counts.add(count, found);
        self.documents += usize::from(passage.starts_document);
        self.is_cut |= self.shown_bytes >= SHOWN_BYTES || self.documents > SHOWN_DOCUMENTS;
        if self.is_cut {
            return;
        }
        if passage.starts_document || self.shown.is_empty() {
            let id = passage.doc_id.clone();
            self.shown.push(Document {
                id,
                counts: Counts::default(),
                body: String::new(),
            });
        }
        let document = self.shown.last_mut().expect("a document has begun");
        document.counts.add(count, found);
        for (index, block) in passage.blocks.iter().enumerate() {
            let within = found.iter().filter(|mined| mined.place.0 == index);
            document.body += &highlight(block, within).0;
        }
        self.shown_bytes += passage.size();
    }

    /// The page.
    pub fn to_html(&self) -> String {
        let subject = match &self.shown[..] {
            [only] if self.documents == 1 => only.id.clone(),
            _ => count(self.documents, "document"),
        };
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="generator" content=(GENERATOR);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                    title { "Generalisations in " (subject) }
                    style { (PreEscaped(include_str!("report.css"))) }
                }
                body {
                    header {
                        p.kicker { "Generalisations in" }
                        h1 { (subject) }
                        p.total {
                            strong { (self.counts.total()) } " of " (count(self.counts.sentences, "sentence"))
                            @if self.counts.total() == 1 { " makes" } @else { " make" }
                            " a claim about a kind."
                        }
                        (self.counts.bar())
                    }
                    (self.legend())
                    main {
                        @if self.is_cut {
                            p.notice { "Only the start of the corpus is shown. The counts in the heading and the legend are of all of it." }
                        }
                        @if self.shown.len() > 1 { (self.contents()) }
                        @for (index, document) in self.shown.iter().enumerate() {
                            article id={ "d" (index) } {
                                @if self.shown.len() > 1 { h2 { (document.id) } }
                                (PreEscaped(&document.body))
                            }
                        }
                    }
                }
            }
        };
        page.0
    }

    /// Fails if the page could not be saved at `path`, so that this shows before the work is done.
    /// None of `inputs` is ever replaced.
    pub fn check_path(
        path: &Path,
        inputs: &[PathBuf],
        may_replace: bool,
    ) -> Result<(), WriteError> {
        refuse_input(path, inputs)?;
        if path.is_dir() {
            return Err(unwritable(path, io::ErrorKind::IsADirectory.into()));
        }
        if path.is_file() && !may_replace {
            return Err(WriteError::Exists(path.to_owned()));
        }
        if path.exists() {
            return Ok(());
        }
        let folder = path
            .parent()
            .filter(|&folder| folder != "")
            .unwrap_or(Path::new("."));
        tempfile::tempfile_in(folder)
            .map(drop)
            .map_err(|cause| unwritable(path, cause))
    }

    /// Writes the page to a file.
    pub fn save(&self, path: &Path) -> Result<(), WriteError> {
        std::fs::write(path, self.to_html()).map_err(|cause| unwritable(path, cause))
    }

    /// Whether the file at `path` is such a page.
    pub(super) fn is_at(path: &Path) -> bool {
        let mut start = Vec::new();
        let _ = std::fs::File::open(path).and_then(|file| file.take(120).read_to_end(&mut start));
        String::from_utf8_lossy(&start).contains(&format!("content=\"{GENERATOR}\""))
    }

    fn legend(&self) -> Markup {
        html! {
            aside {
                @for (strength, count) in STRENGTHS.iter().zip(self.counts.found) {
                    label {
                        input type="checkbox" id={ "show-" (strength.class) } checked;
                        mark class=(strength.class) { (strength.name) }
                        b { (count) }
                        small { (strength.meaning) }
                    }
                }
                label.only {
                    input type="checkbox" id="only";
                    span { "Hide paragraphs with none" }
                }
                p {
                    "A highlight says that a sentence generalises, not that it is wrong. Only plural \
                     subjects without “the” are found. Point at a sentence for its confidence."
                }
            }
        }
    }

    fn contents(&self) -> Markup {
        html! {
            details open[self.shown.len() <= 12] {
                summary { "Documents" }
                table {
                    tr {
                        th {} th { "Sentences" }
                        @for strength in &STRENGTHS { th { (strength.name) } }
                        th {}
                    }
                    @for (index, document) in self.shown.iter().enumerate() {
                        tr {
                            td { a href={ "#d" (index) } { (document.id) } }
                            td { (document.counts.sentences) }
                            @for count in document.counts.found { td { (count) } }
                            td { (document.counts.bar()) }
                        }
                    }
                }
            }
        }
    }
}

fn unwritable(path: &Path, cause: io::Error) -> WriteError {
    WriteError::io(&path.display().to_string(), cause)
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn highlight<'a>(block: &Block, found: impl Iterator<Item = &'a Mined>) -> Markup {
    let mut end = 0;
    let text = html! {
        @for mined in found {
            @let range = mined.place.1.clone();
            @let strength = &STRENGTHS[strength(mined)];
            (block.text[std::mem::replace(&mut end, range.end)..range.start])
            mark class=(strength.class) title=(tooltip(strength, mined)) { (block.text[range]) }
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

fn tooltip(strength: &Strength, mined: &Mined) -> String {
    let quantifier = match &*mined.quantifier {
        "gen" => String::new(),
        quantifier => format!(" (“{quantifier}”)"),
    };
    format!(
        "{}{quantifier}, confidence {:.0}%",
        strength.name,
        100.0 * mined.confidence
    )
}
