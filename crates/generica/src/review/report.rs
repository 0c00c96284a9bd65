//! A page with a summary of the findings, and then the documents with notes in their margin.

use std::collections::BTreeMap;
use std::path::Path;

use generica_tables::records::WriteError;
use maud::{Markup, PreEscaped, html};
use serde::Deserialize;

use super::{Flag, Reviewed};
use crate::OptionError;
use crate::mine::Passage;
use crate::mine::page::{self, Shown, count};

/// How many findings the summary links to.
const LISTED: usize = 50;

/// Reviewed documents, as one HTML page that loads nothing.
#[derive(Debug, Default)]
pub struct ReviewReport {
    shown: Shown,
    claims: usize,
    findings: usize,
    flags: BTreeMap<Flag, usize>,
    /// The text and the flags of the first findings.
    listed: Vec<(String, Vec<Flag>)>,
    body: String,
}

/// What a report shows of a [`Reviewed`] row. It can be read from the row's JSON.
#[doc(hidden)]
#[derive(Debug, Deserialize)]
pub struct Finding {
    start: usize,
    text: String,
    flags: Vec<Flag>,
    reasons: Vec<String>,
    suggestions: Vec<String>,
    source_text: Option<String>,
}

fn title(flag: Flag) -> &'static str {
    match flag {
        Flag::Absolute => "Absolute",
        Flag::People => "About people",
        Flag::HasExceptions => "Has exceptions",
        Flag::Minority => "True of a minority",
        Flag::Doubtful => "Doubtful",
        Flag::WiderThanSource => "Wider than its source",
    }
}

fn label(flag: Flag) -> Markup {
    html! { span class={ "flag " (flag.name()) } { (title(flag)) } }
}

impl ReviewReport {
    /// The report on a document that was reviewed earlier, as the server's page asks for it.
    #[doc(hidden)]
    pub fn of<'a>(
        passages: impl Iterator<Item = &'a Passage>,
        mut rows: Vec<Finding>,
    ) -> Result<Self, OptionError> {
        rows.sort_by_key(|row| row.start);
        rows.dedup_by_key(|row| row.start);
        let (mut report, mut rows) = (Self::default(), &rows[..]);
        for passage in passages {
            let (own, later) = rows.split_at(rows.partition_point(|it| it.start < passage.end()));
            report.add_findings(passage, own);
            rows = later;
        }
        match rows {
            [] => Ok(report),
            _ => Err(OptionError::general(
                "the findings are not those of this text",
            )),
        }
    }

    /// Adds the next passage, with its rows.
    pub fn add(&mut self, passage: &Passage, rows: &[Reviewed]) {
        let finding = |row: &Reviewed| Finding {
            start: row.claim.start,
            text: row.claim.text.clone(),
            flags: row.flags.clone(),
            reasons: row.reasons.clone(),
            suggestions: row.suggestions.clone(),
            source_text: row.source_text.clone(),
        };
        self.add_findings(passage, &Vec::from_iter(rows.iter().map(finding)));
    }

    fn add_findings(&mut self, passage: &Passage, rows: &[Finding]) {
        let flagged = rows.iter().filter(|row| !row.flags.is_empty());
        let flagged: Vec<_> = (self.findings + 1..).zip(flagged).collect();
        self.claims += rows.len();
        self.findings += flagged.len();
        for flag in flagged.iter().flat_map(|(_, row)| &row.flags) {
            *self.flags.entry(*flag).or_default() += 1;
        }
        if !self.shown.admits(passage) {
            return;
        }
        let listed = flagged.iter().take(LISTED - self.listed.len());
        (self.listed).extend(listed.map(|(_, row)| (row.text.clone(), row.flags.clone())));
        if passage.starts_document() && self.shown.documents > 1 {
            self.body += &html! { h2 { (passage.doc_id()) } }.0;
        }
        for index in 0..passage.block_count() {
            let mut end = 0;
            let within = flagged.iter().filter_map(|&(number, row)| {
                let bytes = passage.find(index, &row.text, row.start);
                let bytes = bytes.filter(|bytes| bytes.start >= end)?;
                end = bytes.end;
                Some((number, bytes, row))
            });
            let within: Vec<_> = within.collect();
            let marks = within.iter().map(|(number, bytes, row)| {
                let mark = html! {
                    mark id={ "f" (number) } class=(row.flags[0].name()) { (row.text) }
                    sup { (number) }
                };
                (bytes.clone(), mark)
            });
            let section = html! {
                section {
                    (page::block(passage, index, marks))
                    div.notes { @for (number, _, row) in &within { (note(*number, row)) } }
                }
            };
            self.body += &section.0;
        }
    }

    /// The page.
    pub fn to_html(&self) -> String {
        let subject = self.shown.subject();
        let body = html! {
            header {
                p.kicker { "Review of" }
                h1 { (subject) }
                p.total {
                    strong { (self.findings) } " of " (count(self.claims, "generalisation"))
                    @if self.findings == 1 { " needs" } @else { " need" } " a second look."
                }
                p { @for (&flag, count) in &self.flags { span.count { (label(flag)) " " b { (count) } } " " } }
                @if !self.listed.is_empty() {
                    details open[self.findings <= 12] {
                        summary { @if self.findings > LISTED { "The first findings" } @else { "Findings" } }
                        ol {
                            @for (number, (text, flags)) in (1..).zip(&self.listed) {
                                li { a href={ "#f" (number) } { (text) } @for &flag in flags { " " (label(flag)) } }
                            }
                        }
                    }
                }
                p.notice {
                    "This is no fact check. A small model is asked only about short claims on everyday \
                     things, and can be wrong. Claims about people are never rated true or false."
                    @if self.shown.is_cut { " Only the start of the text is shown; the counts are of all of it." }
                }
            }
            main { article { (PreEscaped(&self.body)) } }
        };
        page::whole(
            &format!("Review of {subject}"),
            include_str!("report.css"),
            body,
        )
    }

    /// Writes the page to a file, which [`Report::check_path`](crate::mine::Report::check_path) can try first.
    pub fn save(&self, path: &Path) -> Result<(), WriteError> {
        page::save(path, &self.to_html())
    }
}

fn note(number: usize, row: &Finding) -> Markup {
    html! {
        div class={ "note " (row.flags[0].name()) } {
            b.number { (number) }
            @for (&flag, reason) in row.flags.iter().zip(&row.reasons) {
                div { (label(flag)) " " (reason) }
            }
            @if let Some(source) = row.source_text.as_ref().filter(|_| row.flags.contains(&Flag::WiderThanSource)) {
                div { small { "Source" } " " q { (source) } }
            }
            @for suggestion in &row.suggestions { div { small { "Try" } " " i { (suggestion) } } }
        }
    }
}
