//! A discriminator's verdict, as a card or as a line of a table.

use console::style;
use generica::judge::{Nli, Task};
use generica::workbench::{Computed, Judgement, Rate};
use generica_tables::records::Record;

use super::{View, bar, cell, heading, sentence_cell};

const BAR_WIDTH: usize = 24;
const NAME_WIDTH: usize = 13;
const GENERIC_WIDTH: usize = 36;

fn labels(nli: Nli) -> [(&'static str, f32); 3] {
    [
        ("entailment", nli.entailment),
        ("neutral", nli.neutral),
        ("contradiction", nli.contradiction),
    ]
}

fn gauge(name: &str, probability: f32) -> String {
    let bar = style(bar(probability.into(), BAR_WIDTH)).cyan();
    format!("    {name:NAME_WIDTH$}  {probability:.2}  {bar}\n")
}

impl View for Rate {
    type Answer = Computed<Judgement>;

    fn card(&self, record: &Record, answer: &Self::Answer) -> String {
        let generic = record.get(&self.generic_column).unwrap_or_default();
        let (question, name) = match self.task {
            Task::Exception => (format!("an exception to \"{generic}\"?"), "valid"),
            Task::Instantiation => (format!("an instantiation of \"{generic}\"?"), "valid"),
            Task::Viability => ("true, and specific enough?".to_owned(), "viable"),
        };
        let mut card = heading("Rating", &question) + &gauge(name, answer.probability);
        if let Some(nli) = answer.nli {
            card += &heading("Inference", "with the generic as premise");
            card.extend(labels(nli).map(|(name, probability)| gauge(name, probability)));
        }
        card
    }

    fn table_header(&self) -> Option<String> {
        let task = self.task;
        Some(format!(
            "{} {task:NAME_WIDTH$}  {:NAME_WIDTH$}  generic",
            sentence_cell("exemplar"),
            "NLI"
        ))
    }

    fn table_line(&self, record: &Record, answer: &Self::Answer) -> String {
        let labels = answer.nli.into_iter().flat_map(labels);
        let likeliest = labels.max_by(|a, b| a.1.total_cmp(&b.1));
        format!(
            "{} {:.2} {}  {:NAME_WIDTH$}  {}",
            sentence_cell(record.text()),
            answer.probability,
            style(bar(answer.probability.into(), NAME_WIDTH - "0.00 ".len())).cyan(),
            likeliest.map_or("", |(name, _)| name),
            cell(
                &record.get(&self.generic_column).unwrap_or_default(),
                GENERIC_WIDTH
            ),
        )
    }
}
