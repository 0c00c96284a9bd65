//! How a round of rating went, and precision at k.

use console::style;
use generica::labels::{Method, PrecisionAtK, Rater, RatingReport};

use super::{bar, cell, count, heading, printable, title};

const NAME_WIDTH: usize = 24;
const BAR_WIDTH: usize = 20;

pub fn report(report: &RatingReport) -> String {
    let method = match report.method {
        Method::Majority => "majority",
        _ => "MACE",
    };
    let mut text = title(&format!(
        "{} answered {} about {}",
        count(report.raters.len(), "rater"),
        count(report.questions - report.unanswered, "question"),
        count(report.rows, "row"),
    ));
    text += &heading("Labels", &format!("by {method}"));
    let unlabelled = (report.unlabelled > 0).then_some(("(no label)", report.unlabelled));
    let labels = report.labels.iter().map(|(name, &rows)| (&**name, rows));
    for (name, rows) in labels.chain(unlabelled) {
        text += &format!("    {} {rows:>6}\n", cell(name, NAME_WIDTH));
    }

    text += &heading("Agreement", "Fleiss' κ: 0 is chance, and 1 is perfect");
    let line = |name, value: String| format!("    {} {value:>6}\n", cell(name, NAME_WIDTH));
    let kappa = |kappa: Option<f64>| kappa.map_or("none".into(), |kappa| format!("{kappa:.2}"));
    text += &line("κ", kappa(report.kappa));
    let has_unreliable = report.raters.iter().any(|rater| rater.unreliable);
    if has_unreliable {
        text += &line("κ of reliable raters", kappa(report.kappa_reliable));
    }
    text += &line("tied questions", report.ties.to_string());
    text += &line("unanswered questions", report.unanswered.to_string());

    text += &heading("Raters", "answers, and competence by MACE");
    text.extend(report.raters.iter().map(|each| rater(each, report)));
    if has_unreliable && !report.raters_dropped {
        let hint = style("--drop-raters leaves the unreliable raters out.").dim();
        text += &format!("\n  {hint}\n");
    }
    text
}

fn rater(rater: &Rater, report: &RatingReport) -> String {
    let gauge = |competence| {
        format!(
            "{competence:.2}  {}",
            style(bar(competence, BAR_WIDTH)).cyan()
        )
    };
    let verdict = match (rater.unreliable, report.raters_dropped) {
        (false, _) => "",
        (true, false) => "  unreliable",
        (true, true) => "  dropped",
    };
    format!(
        "    {} {:>6}  {}{}\n",
        cell(&rater.name, NAME_WIDTH),
        rater.answers,
        (rater.competence).map_or(
            "unknown: shares no question with another rater".into(),
            gauge
        ),
        style(verdict).yellow(),
    )
}

pub fn precision(figures: &[PrecisionAtK]) -> String {
    let header = "kind              k  precision  generics  exemplars  system";
    let line = |each: &PrecisionAtK| {
        format!(
            "{} {:>4}  {:>9.3}  {:>8}  {:>9}  {}\n",
            cell(each.kind.as_deref().unwrap_or("-"), 14),
            each.k,
            each.precision,
            each.generics,
            each.exemplars,
            printable(&each.system),
        )
    };
    title(header) + &figures.iter().map(line).collect::<String>()
}
