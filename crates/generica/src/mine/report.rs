//! A page that shows an editor where documents generalise, and how strongly.

use std::io;
use std::path::{Path, PathBuf};

use generica_tables::records::{WriteError, refuse_input};
use maud::{Markup, PreEscaped, html};

use super::page::{self, Shown, count, unwritable};
use super::sentences::Sentences;
use super::{Mined, Passage};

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
        quantifiers: &["all", "every", "no", "always", "never"],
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
    extent: Shown,
    counts: Counts,
    shown: Vec<Document>,
}

impl Report {
    /// Adds the next passage, with what [`Miner::mine_passage`](super::Miner::mine_passage) found in it.
    pub fn add(&mut self, passage: &Passage, found: &[Mined]) {
        let count = Sentences::of(passage).iter().count();
        self.counts.add(count, found);
        if !self.extent.admits(passage) {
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
        for index in 0..passage.blocks.len() {
            let within = found.iter().filter(|mined| mined.setting.block == index);
            document.body += &page::block(passage, index, within.map(highlight)).0;
        }
    }

    /// The page.
    pub fn to_html(&self) -> String {
        let subject = self.extent.subject();
        let body = html! {
            header {
                p.kicker { "Generalisations in" }
                h1 { (subject) }
                p.total {
                    strong { (self.counts.total()) }
                    @if self.counts.total() == 1 { " claim" } @else { " claims" }
                    " about a kind in " (count(self.counts.sentences, "sentence")) "."
                }
                (self.counts.bar())
            }
            (self.legend())
            main {
                @if self.extent.is_cut {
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
        };
        page::whole(
            &format!("Generalisations in {subject}"),
            include_str!("report.css"),
            body,
        )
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
        page::save(path, &self.to_html())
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
                    "A highlight says that a clause generalises, not that it is wrong: “generica review” \
                     says which go too far. Point at one for its confidence."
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

fn highlight(mined: &Mined) -> (std::ops::Range<usize>, Markup) {
    let strength = &STRENGTHS[strength(mined)];
    let mark =
        html! { mark class=(strength.class) title=(tooltip(strength, mined)) { (mined.text) } };
    (mined.setting.in_block(), mark)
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
