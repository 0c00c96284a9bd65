//! The strength of a generic, as bars or as a line of a table.

use console::{measure_text_width, style};
use generica::quantify::{CAVEAT, GENERIC, Piece, Quantification};
use generica::workbench::Quantify;
use generica_tables::records::Record;

use super::{View, bar, cell, heading, printable, sentence_cell};

const BAR_WIDTH: usize = 28;
const NUMBER_WIDTH: usize = 6;

fn label(quantifier: &str) -> &str {
    if quantifier == GENERIC {
        "(bare)"
    } else {
        quantifier
    }
}

impl View for Quantify {
    type Answer = Quantification;

    fn card(&self, _: &Record, answer: &Quantification) -> String {
        card(answer)
    }

    fn table_header(&self) -> Option<String> {
        let options = self.scoring.options.resolve(self.recipe).ok()?;
        (!options.tokens).then(|| table_header(&options.quantifiers, options.stability))
    }

    fn table_line(&self, record: &Record, answer: &Quantification) -> String {
        table_line(record.text(), answer)
    }
}

pub fn card(answer: &Quantification) -> String {
    let hint = format!(
        "surprisal of “{}” in nats; the longest bar is the most natural",
        cell(&answer.property, 32).trim_end()
    );
    let mut card = heading("Strength", &hint);
    let width = answer
        .surprisal
        .keys()
        .map(|name| measure_text_width(label(name)))
        .max()
        .unwrap_or_default();
    let lowest = answer.surprisal[&answer.winner];
    for (name, surprisal) in &answer.surprisal {
        let line = format!(
            "{}  {}  {surprisal:5.2}",
            cell(label(name), width),
            bar((lowest - surprisal).exp(), BAR_WIDTH)
        );
        card += &if *name == answer.winner {
            format!("    {}\n", style(format!("{line}  ◀")).green().bold())
        } else {
            format!("    {line}\n")
        };
    }
    card += &format!("    {}\n    {}\n", verdict(answer), style(CAVEAT).dim());
    if let (Some(tokens), Some(words)) = (&answer.tokens, &answer.words) {
        card += &heading("Tokens", "surprisal in nats; * counts towards the score");
        for (name, tokens) in tokens {
            card += &pieces(label(name), width, tokens);
            if words[name].len() < tokens.len() {
                card += &pieces("words", width, &words[name]);
            }
        }
    }
    card
}

fn verdict(answer: &Quantification) -> String {
    let name = |quantifier: &str| match quantifier {
        GENERIC => "The bare generic".to_owned(),
        other => format!("“{}”", style(printable(other)).bold()),
    };
    let by = |margin: Option<f64>| {
        margin
            .map(|margin| format!(" by {margin:.2}"))
            .unwrap_or_default()
    };
    let mut verdict = format!(
        "{} wins{}{}",
        name(&answer.winner),
        by(answer.margin),
        if answer.near_tie { ", a near tie" } else { "" }
    );
    if let Some(implicit) = answer
        .implicit
        .as_ref()
        .filter(|&implicit| *implicit != answer.winner)
    {
        verdict += &format!(
            "; of the quantifiers, {}{}",
            name(implicit),
            by(answer.implicit_margin)
        );
    }
    if let Some(stability) = answer.stability {
        verdict += &format!(". {:.0}% of settings agree", 100.0 * stability);
    }
    verdict + "."
}

/// Pieces above their surprisals, wrapped to the terminal.
fn pieces(name: &str, name_width: usize, pieces: &[Piece]) -> String {
    let room = usize::from(console::Term::stdout().size().1).max(40);
    let indent = format!("    {}", " ".repeat(name_width.max(5)));
    let mut done = String::new();
    let mut texts = format!("    {}", cell(name, name_width.max(5)));
    let mut numbers = indent.clone();
    for piece in pieces {
        let text = printable(piece.text.trim_start());
        let width = measure_text_width(&text).max(NUMBER_WIDTH);
        if numbers.len() + 2 + width > room {
            done += &format!(
                "{}\n{}\n",
                texts.trim_end(),
                style(numbers.trim_end()).dim()
            );
            (texts, numbers) = (indent.clone(), indent.clone());
        }
        let number = piece.surprisal.map_or("-".into(), |surprisal| {
            format!("{surprisal:.2}{}", if piece.scored { "*" } else { "" })
        });
        texts += &format!("  {}", cell(&text, width));
        numbers += &format!("  {number:width$}");
    }
    done + &format!(
        "{}\n{}\n",
        texts.trim_end(),
        style(numbers.trim_end()).dim()
    )
}

fn column_width(quantifier: &str) -> usize {
    measure_text_width(quantifier).max(NUMBER_WIDTH)
}

fn table_header(quantifiers: &[String], stability: bool) -> String {
    let names: String = quantifiers
        .iter()
        .map(|name| format!(" {:>1$}", printable(name), column_width(name)))
        .collect();
    format!(
        "{CAVEAT}\n{}{names}  margin{}  winner",
        sentence_cell("sentence"),
        if stability { "  stable" } else { "" }
    )
}

fn table_line(text: &str, answer: &Quantification) -> String {
    let numbers: String = answer
        .surprisal
        .iter()
        .map(|(name, surprisal)| format!(" {surprisal:0$.2}", column_width(name)))
        .collect();
    let margin = answer
        .margin
        .map(|margin| format!("{margin:.2}"))
        .unwrap_or_default();
    let stability = answer
        .stability
        .map(|share| format!("  {:5.0}%", 100.0 * share))
        .unwrap_or_default();
    let tie = if answer.near_tie { " (near tie)" } else { "" };
    format!(
        "{}{numbers}  {margin:>6}{stability}  {}{tie}",
        sentence_cell(text),
        style(printable(&answer.winner)).green()
    )
}
