//! The report as one page that needs no other file.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::Value;

use super::{Cell, Summary, Table, Unit, charts};
use crate::study::bootstrap::{FEWEST_CLUSTERS, RESAMPLES};

/// rows.csv has the reason for every row.
const MOST_REASONS: usize = 20;

pub(super) fn page(summary: &Summary) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (summary.title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (summary.title) }
                section.findings {
                    @for (about, sentences) in summary.findings.by_subject() {
                        @if !about.is_empty() { h2 { (about) } }
                        ul { @for sentence in sentences { li { (sentence) } } }
                    }
                    small { "In brackets are 95% intervals." }
                }
                @for paragraph in summary.about.iter().chain(&summary.run.notes) { p { (paragraph) } }
                @for table in summary.tables.values() { (section(table)) }
                @for examples in &summary.examples {
                    h2 { (examples.title) }
                    table.words.examples {
                        tr { @for column in &examples.columns { th { (column) } } }
                        @for row in &examples.rows { tr { @for cell in row { td { (cell) } } } }
                    }
                }
                (method(summary))
            }
        }
    }
}

fn section(table: &Table) -> Markup {
    let series = table.series();
    let numbers = html! {
        div.wide { table {
            caption { (table.axis_label()) ", by " (table.series_dimension()) @if table.unit != Unit::Count { ", with 95% intervals" } }
            tr { th { (table.row_dimension()) } @for name in &series { th { (name) } } }
            @for panel in table.panels() {
                @if !panel.title.is_empty() { tr.panel { th colspan=(1 + series.len()) { (panel.title) } } }
                @for (row, cells) in &panel.rows {
                    tr {
                        th scope="row" { (row) }
                        @for name in &series { td { @if let Some(cell) = cells.get(name) { (estimate(cell, table.unit)) } } }
                    }
                }
            }
        } }
    };
    html! {
        h2 id=(table.id) { (table.title) }
        @for note in &table.notes { p.note { (note) } }
        @if let Some(figure) = charts::draw(table) { figure { (figure) } }
        (numbers)
    }
}

fn estimate(cell: &Cell, unit: Unit) -> Markup {
    let estimate = &cell.estimate;
    html! {
        @if let Some(value) = estimate.value { b { (unit.show(value)) } " " }
        @if let Some(range) = estimate.interval() { "(" (unit.show_range(range)) ")" } @else { i { (cell.excuse()) } }
        @if estimate.clusters > 0 { " " small title={ (estimate.clusters) " clusters" } { "n = " (estimate.n) } }
        @if let Some(published) = cell.published { span.published { "published: " (published.show(unit)) } }
    }
}

fn setting(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(setting).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

fn method(summary: &Summary) -> Markup {
    let run = &summary.run;
    html! {
        h2 { "How this was made" }
        table.words {
            tr { th { "Study" } td { (run.study) ", by Generica " (run.generica) } }
            @for input in &run.data {
                tr { th { "Data" } td {
                    (input.file) ": " (input.rows) " rows, digest " code { (input.digest) }
                    @if let Some(corpus) = input.recognised_as { ". Recognised as " (corpus.name()) }
                } }
            }
            tr { th { "Rows used" } td { (run.rows_used) } }
            @for each in run.left_out.iter().take(MOST_REASONS) {
                tr { th { "Left out" } td { b { (each.rows) } ": " (each.reason) " " small { "first: " (each.first) } } }
            }
            @if run.left_out.len() > MOST_REASONS {
                tr { th { "Left out" } td { "For " (run.left_out.len() - MOST_REASONS) " further reasons, see summary.json" } }
            }
            @for model in &run.models {
                tr { th { "Model" } td { (model.name) " (" (model.job) ")" @if let Some(revision) = model.revision.as_ref().or(model.fingerprint.as_ref()) { " " code { (revision) } } } }
            }
            tr { th { "Settings" } td { @for (name, value) in &run.settings { span.setting { (name) ": " code { (setting(value)) } } " " } } }
            tr { th { "Intervals" } td {
                "95%, from " (RESAMPLES) " bootstrap resamples of whole clusters (by " (run.cluster) "), widened where clusters are few. "
                "There is none under " (FEWEST_CLUSTERS) " clusters. They are not corrected for multiple comparisons."
            } }
        }
    }
}
