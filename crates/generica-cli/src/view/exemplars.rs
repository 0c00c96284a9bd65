//! Exceptions and instantiations, in sections.

use console::{measure_text_width, style};
use generica::exemplars::{Exemplar, Exemplars, Source, Template};
use generica::workbench::{Computed, Exemplify};
use generica_tables::records::Record;

use super::{View, cell, heading, printable};

const WIDEST_COLUMN: usize = 64;
const GLOSS_WIDTH: usize = 64;

struct Section {
    name: &'static str,
    hint: &'static str,
    holds: fn(Template) -> bool,
}

const SECTIONS: [Section; 3] = [
    Section {
        name: "Exceptions",
        hint: "that lack the property",
        holds: |template| template.is_exception() && !template.is_alternative(),
    },
    Section {
        name: "Alternatives",
        hint: "to the property",
        holds: Template::is_alternative,
    },
    Section {
        name: "Instantiations",
        hint: "where it holds",
        holds: |template| !template.is_exception(),
    },
];

impl View for Exemplify {
    type Answer = Computed<Exemplars>;

    fn card(&self, record: &Record, answer: &Self::Answer) -> String {
        card(self, record, answer)
    }
}

/// A section for each kind of exemplar that `request` could have given.
pub fn card(request: &Exemplify, record: &Record, answer: &Exemplars) -> String {
    let category = record.get("category").and_then(|name| name.parse().ok());
    let templates = (request.options).templates_for(category.or(request.options.category));
    let all = || answer.exceptions.iter().chain(&answer.instantiations);
    let width = all()
        .map(|exemplar| measure_text_width(&exemplar.text))
        .filter(|&width| width <= WIDEST_COLUMN)
        .max()
        .unwrap_or_default();
    let mut card = String::new();
    for section in SECTIONS
        .iter()
        .filter(|section| templates.iter().copied().any(section.holds))
    {
        card += &heading(section.name, section.hint);
        let lines: String = all()
            .filter(|exemplar| (section.holds)(exemplar.template))
            .map(|exemplar| line(exemplar, width))
            .collect();
        card += &if lines.is_empty() {
            format!("    {}\n", style("None found.").italic())
        } else {
            lines
        };
    }
    if let (Some(sense), Some(gloss)) = (&answer.sense, &answer.sense_gloss) {
        card += &format!(
            "\n  {}\n",
            style(format!("{sense}: {}", cell(gloss, GLOSS_WIDTH).trim_end())).dim()
        );
    }
    card
}

fn line(exemplar: &Exemplar, width: usize) -> String {
    let source = if exemplar.source == Source::None {
        String::new()
    } else {
        format!(", {}", exemplar.source.name())
    };
    let details = format!(
        "{:3.0}%  {}{source}",
        (100.0 * exemplar.confidence).min(99.0),
        exemplar.template
    );
    let text = printable(&exemplar.text);
    format!(
        "    {}  {}\n",
        cell(&text, width.max(measure_text_width(&text))),
        style(details).dim()
    )
}
