//! The pieces that figures are made of.

use maud::{Markup, html};

pub(super) const FONT_SIZE: f64 = 12.0;
pub(super) const LINE: f64 = 16.0;
pub(super) const INK: &str = "#222";
pub(super) const FAINT: &str = "#666";
pub(super) const GRID: &str = "#e2e2e2";
/// Okabe and Ito's, which people with any common colour blindness can tell apart. Shapes differ too.
const COLOURS: [&str; 7] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000",
];
const SHAPES: [&str; 4] = [
    "m-3.8 0a3.8 3.8 0 1 0 7.6 0a3.8 3.8 0 1 0-7.6 0",
    "m-3.4-3.4h6.8v6.8h-6.8z",
    "m0-4.6l4.4 7.8h-8.8z",
    "m0 4.6l4.4-7.8h-8.8z",
];
const DIAMOND: &str = "m0-5.5l5.5 5.5l-5.5 5.5l-5.5-5.5z";

pub(super) fn colour(series: usize) -> &'static str {
    COLOURS[series % COLOURS.len()]
}

/// Tenths of a pixel are enough, and keep files small.
pub(super) fn round(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// A generous guess, since the reader's font is not known.
pub(super) fn width(text: &str) -> f64 {
    let em = |c: char| match c {
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | 'I' | ' ' | '.' | ',' | ':' | '(' | ')' | '-' | '·' => {
            0.38
        }
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' => 1.0,
        'A'..='Z' => 0.76,
        _ if c < '\u{2e80}' => 0.62,
        _ => 1.2,
    };
    FONT_SIZE * text.chars().map(em).sum::<f64>()
}

/// `text` in at most `most` pixels. Its middle goes first, since like names often differ at the end.
pub(super) fn shorten(text: &str, most: f64) -> String {
    let characters: Vec<_> = text.chars().collect();
    let cut = |kept: usize| {
        let start = &characters[..kept.div_ceil(2)];
        let end = &characters[characters.len() - kept / 2..];
        start.iter().chain(&['…']).chain(end).collect::<String>()
    };
    if width(text) <= most {
        return text.into();
    }
    let fitting = (0..characters.len())
        .map(cut)
        .take_while(|short| width(short) <= most);
    fitting.last().unwrap_or_default()
}

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

/// Text whose middle is at the height `y`.
pub(super) fn text(content: &str, (x, y): (f64, f64), anchor: Anchor, fill: &str) -> Markup {
    let anchor = match anchor {
        Anchor::Start => None,
        Anchor::Middle => Some("middle"),
        Anchor::End => Some("end"),
    };
    // XML allows no control characters, not even escaped.
    let content = content.replace(
        |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
        " ",
    );
    html! { text x=(round(x)) y=(round(y + 0.35 * FONT_SIZE)) text-anchor=[anchor] fill=[(fill != INK).then_some(fill)] { (content) } }
}

/// Text that reads upwards, centred on the point.
pub(super) fn upright_text(content: &str, (x, y): (f64, f64)) -> Markup {
    html! { g transform={ "translate(" (round(x)) " " (round(y)) ") rotate(-90)" } { (text(content, (0.0, 0.0), Anchor::Middle, INK)) } }
}

pub(super) fn line(points: &[(f64, f64)], stroke: &str, thickness: f64) -> Markup {
    let points: Vec<_> = points
        .iter()
        .map(|&(x, y)| format!("{} {}", round(x), round(y)))
        .collect();
    html! { path d={ "M" (points.join("L")) } fill="none" stroke=(stroke) stroke-width=(thickness) {} }
}

pub(super) fn marker(series: usize, (x, y): (f64, f64)) -> Markup {
    html! { path d={ "M" (round(x)) " " (round(y)) (SHAPES[series % SHAPES.len()]) } fill=(colour(series)) {} }
}

/// A paper's figure, or the two ends of its range.
pub(super) fn published(ends: [(f64, f64); 2]) -> Markup {
    let diamond = |(x, y): (f64, f64)| format!("M{} {}{DIAMOND}", round(x), round(y));
    html! {
        @if ends[0] != ends[1] { (line(&ends, INK, 0.8)) }
        path d={ (diamond(ends[0])) @if ends[0] != ends[1] { (diamond(ends[1])) } } fill="none" stroke=(INK) {}
    }
}

pub(super) fn placed((x, y): (f64, f64), content: Markup) -> Markup {
    html! { g transform={ "translate(" (round(x)) " " (round(y)) ")" } { (content) } }
}

pub(super) fn document(title: &str, (width, height): (f64, f64), content: Markup) -> Markup {
    let width = width.ceil();
    let height = height.ceil();
    html! {
        svg xmlns="http://www.w3.org/2000/svg" role="img" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            font-family="Helvetica, Arial, sans-serif" font-size=(FONT_SIZE) fill=(INK) {
            title { (title.replace(char::is_control, " ")) }
            rect width="100%" height="100%" fill="#fff" {}
            (content)
        }
    }
}

/// An axis that ends on round numbers.
pub(super) struct Scale {
    low: f64,
    high: f64,
    step: f64,
}

impl Scale {
    /// Holds 0 and all the `values`, in at most six steps.
    pub fn around(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = values.fold((0.0, 0.0), |(low, high), value| {
            (value.min(low), value.max(high))
        });
        let high = if high > low { high } else { 1.0 };
        let power = 10_f64.powf(((high - low) / 6.0).log10().floor());
        let rounded = |step: f64| Self {
            low: (low / step + 1e-9).floor() * step,
            high: (high / step - 1e-9).ceil() * step,
            step,
        };
        let mut scales = [1.0, 2.0, 5.0, 10.0]
            .into_iter()
            .map(|factor| rounded(factor * power));
        scales
            .find(|scale| scale.high - scale.low <= 6.01 * scale.step)
            .unwrap_or_else(|| rounded(20.0 * power))
    }

    /// From 0 at the low end to 1 at the high.
    pub fn place(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    pub fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let decimals = (-self.step.log10().floor()).max(0.0) as usize;
        let steps = (self.low / self.step).round() as i64..=(self.high / self.step).round() as i64;
        steps.map(move |count| {
            let value = count as f64 * self.step;
            (value, format!("{value:.decimals$}").replace('-', "−"))
        })
    }
}
