//! A prevalence with its interval, as a card or as a line of a table.

use console::style;
use generica::prevalence::{COVERAGE, Prevalence};

use super::{heading, sentence_cell};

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

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

pub fn card(answer: &Prevalence) -> String {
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

pub fn table_header() -> String {
    format!("{} prevalence   low  high", sentence_cell("sentence"))
}

pub fn table_line(text: &str, answer: &Prevalence) -> String {
    let [share, low, high] = [answer.prevalence, answer.low, answer.high].map(percent);
    format!(
        "{} {share:>10}  {low:>4}  {high:>4}  {}",
        sentence_cell(text),
        scale(answer, TABLE_SCALE_WIDTH)
    )
}
