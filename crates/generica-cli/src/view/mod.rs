//! Results as text for a person to read.

mod completions;
mod exemplars;
mod explanation;
pub mod labels;
mod members;
mod parts;
mod prevalence;
mod quantification;
mod rating;
mod report;

use console::{Alignment, pad_str, style};
use generica::workbench::{Request, Workbench};
use generica::{Outcome, Status};
use generica_tables::records::{Record, escape};

pub use self::prevalence::card as verdict_card;
pub use self::report::ReportFormat;

const SENTENCE_WIDTH: usize = 44;

/// Draws a view, as often as it is asked to.
pub type Drawing = Box<dyn Fn() -> String>;

/// How a command's answers look on a terminal.
pub trait View: Request<Row = Outcome<<Self as View>::Answer>> {
    type Answer: serde::Serialize + 'static;

    /// One answer in full, below its sentence.
    fn card(&self, record: &Record, answer: &Self::Answer) -> String;

    /// What can be said of `sentences` while a model other than the one that scores is fetched.
    fn foretaste(&self, _bench: &Workbench, _sentences: &[String]) -> Option<Drawing> {
        None
    }

    /// The header of a table with one line for each row, if answers fit on a line.
    fn table_header(&self) -> Option<String> {
        None
    }

    /// One answer under [`Self::table_header`].
    fn table_line(&self, _record: &Record, _answer: &Self::Answer) -> String {
        String::new()
    }
}

/// `text` on one line, as wide as it will be shown. This is for layout: `terminal` escapes in any case.
pub fn printable(text: &str) -> String {
    escape(&text.replace(['\n', '\r', '\t'], " "))
}

/// `text`, cut or padded to `width` columns.
pub fn cell(text: &str, width: usize) -> String {
    let text = printable(text);
    let ellipsis = (console::measure_text_width(&text) > width).then_some("…");
    pad_str(&text, width, Alignment::Left, ellipsis).into()
}

/// The first column of a table.
pub fn sentence_cell(text: &str) -> String {
    cell(text, SENTENCE_WIDTH)
}

/// The first line of a card.
pub fn title(text: &str) -> String {
    format!("{}\n", style(printable(text)).bold())
}

/// A section's heading, with a hint beside it.
pub fn heading(name: &str, hint: &str) -> String {
    format!(
        "\n  {}  {}\n",
        style(name).cyan().bold(),
        style(printable(hint)).dim()
    )
}

/// "1 row", "2 rows".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A bar that fills `share` of `width` columns.
pub fn bar(share: f64, width: usize) -> String {
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = ((share.clamp(0.0, 1.0) * (8 * width) as f64).round() as usize).max(1);
    cell(
        &format!("{}{}", "█".repeat(eighths / 8), PARTS[eighths % 8]),
        width,
    )
}

/// Why a row has no answer, and its notes, a line each.
pub fn remarks<T>(outcome: &Outcome<T>) -> String {
    let label = if outcome.status == Status::Error {
        style("error:").red()
    } else {
        style("skipped:").yellow()
    };
    let reason = outcome
        .reason
        .iter()
        .map(|reason| format!("  {label} {}\n", printable(reason)));
    let notes = outcome
        .notes
        .iter()
        .map(|note| format!("  {}\n", style(format!("note: {}", printable(note))).dim()));
    reason.chain(notes).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_have_their_width_and_no_escape_sequences() {
        assert_eq!(cell("owls", 4), "owls");
        assert_eq!(cell("ravens", 4), "rav…");
        assert_eq!(cell("\x1b[2J\n", 11), "\\u001b[2J  ");
        assert_eq!(bar(0.625, 4), "██▌ ");
    }
}
