//! A verdict and a prevalence, as a card or as a line of a table.

use console::style;
use generica::prevalence::Ruling;
use generica::prevalence::{Assessment, COVERAGE, Prevalence, Verdict};
use generica::workbench::{Assess, Computed};
use generica_tables::records::Record;

use super::{View, heading, members, printable, sentence_cell};

const SCALE_WIDTH: usize = 41;
const TABLE_SCALE_WIDTH: usize = 21;

/// A scale from none to all, with the interval drawn heavy and a dot at the estimate.
fn scale(answer: &Prevalence, width: usize) -> String {
    let [low, at, high] = [answer.low, answer.prevalence, answer.high]
        .map(|share| (share * (width - 1) as f64).round() as usize);
    let interval = format!("{}●{}", "━".repeat(at - low), "━".repeat(high - at));
    let [before, after] = [low, width - 1 - high].map(|length| style("┈".repeat(length)).dim());
    format!("{before}{}{after}", style(interval).cyan())
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

impl View for Assess {
    type Answer = Computed<Assessment>;

    fn card(&self, _: &Record, answer: &Self::Answer) -> String {
        let members = (answer.members.as_ref()).map(|it| members::card(it, answer.prevalence));
        card(&answer.ruling, answer.prevalence.as_ref()) + &members.unwrap_or_default()
    }

    fn table_header(&self) -> Option<String> {
        Some(table_header())
    }

    fn table_line(&self, record: &Record, answer: &Self::Answer) -> String {
        let members = answer.members.as_ref().map(members::table_lines);
        let line = table_line(record.text(), answer);
        format!("{}\n{}", line.trim_end(), members.unwrap_or_default())
    }
}

pub fn card(ruling: &Ruling, prevalence: Option<&Prevalence>) -> String {
    let summary = style(printable(&ruling.summary)).bold();
    let summary = match ruling.verdict {
        Verdict::Holds => summary.green(),
        Verdict::Fails => summary.red(),
        Verdict::Unsure => summary.yellow(),
    };
    let baseline = ruling
        .baseline
        .map(|share| format!("    Among comparable kinds: {}\n", percent(share)));
    let share = prevalence.map(share_card);
    format!(
        "\n  {summary}\n{}{}",
        share.unwrap_or_default(),
        baseline.unwrap_or_default()
    )
}

fn share_card(answer: &Prevalence) -> String {
    let hint = format!(
        "the share that people would say it is true of, with its {} interval",
        percent(COVERAGE)
    );
    format!(
        "{}    none {} all   {}  ({} to {})\n",
        heading("Prevalence", &hint),
        scale(answer, SCALE_WIDTH),
        style(percent(answer.prevalence)).bold(),
        percent(answer.low),
        percent(answer.high),
    )
}

fn table_header() -> String {
    format!(
        "{} verdict  prevalence   low  high",
        sentence_cell("sentence")
    )
}

fn table_line(text: &str, answer: &Assessment) -> String {
    let shares = answer.prevalence.map(|it| {
        let [share, low, high] = [it.prevalence, it.low, it.high].map(percent);
        format!(
            "{share:>10}  {low:>4}  {high:>4}  {}",
            scale(&it, TABLE_SCALE_WIDTH)
        )
    });
    format!(
        "{} {:7}  {}",
        sentence_cell(text),
        answer.ruling.verdict.name(),
        shares.unwrap_or_default()
    )
}
