//! Strings a page's glyphs into words, and those into lines that cross no gutter.

use std::collections::HashSet;
use std::f64::consts::FRAC_PI_2;

use hayro_font::kurbo::{Affine, Rect};
use unicode_normalization::UnicodeNormalization;

use super::content::{Content, Glyph};
use super::{UNKNOWN, commonest};
use crate::Line;

/// In ems, the narrowest gap between words, and between columns.
const WORD_GAP: f64 = 0.14;
const GUTTER: f64 = 0.9;
/// How many of seven rows must share a gap for it to be a gutter.
const GUTTER_ROWS: usize = 4;
/// A gap of this many ems needs no other line to show that it parts two texts.
const WIDE_GUTTER: f64 = 3.0;

/// A line as it lies on its page.
pub(super) struct Printed {
    pub line: Line,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    /// How far down the page it is, from 0 to 1.
    pub depth: f64,
    pub size: f64,
    pub is_bold: bool,
    pub first_word_width: f64,
    /// Whether a bullet was taken off its start.
    pub has_bullet: bool,
}

impl Printed {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.left < other.right && other.left < self.right
    }

    /// Whether it ends as a sentence does, but for any footnote's mark.
    pub fn is_closed(&self) -> bool {
        let parts = self.line.parts();
        let last = parts.filter(|(_, is_raised)| !is_raised);
        last.last().is_some_and(|(text, _)| {
            let text = text.trim_end_matches(['"', '”', '’', '\'', ')', ']', ' ']);
            text.ends_with(['.', '!', '?', '…'])
        })
    }
}

type Word = Vec<Glyph>;

pub(super) fn of(content: Content, page: usize) -> Vec<Printed> {
    let (glyphs, paper) = upright(content);
    let rows: Vec<Vec<Word>> = glyphs.chunk_by(is_on_one_row).map(words).collect();
    let mut seen = HashSet::new();
    let mut lines = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let near = &rows[index.saturating_sub(3)..rows.len().min(index + 4)];
        let gaps = row.windows(2).map(|pair| gap(&pair[0], &pair[1]));
        let narrowest = gaps.fold(WIDE_GUTTER / 2.0, f64::min);
        let is_joined = |a: &Word, b: &Word| match gap(a, b) {
            gap if gap < GUTTER || is_label(a) && gap < 2.0 * WIDE_GUTTER => true,
            // A justified line may have nothing but wide gaps.
            gap if gap > WIDE_GUTTER.max(2.5 * narrowest) => false,
            _ => near.iter().filter(|row| shares_gutter(row, a, b)).count() < GUTTER_ROWS,
        };
        let printed = row.chunk_by(is_joined).map(|it| print(it, page, paper));
        // Text that is drawn twice looks bold, or has a shadow.
        lines.extend(printed.filter(|it| {
            let key = |nudge: f64| {
                (
                    it.line.text.clone(),
                    (it.left / 20.0) as i64,
                    (it.baseline + nudge) as i64,
                )
            };
            !seen.contains(&key(-1.0)) && !seen.contains(&key(1.0)) && seen.insert(key(0.0))
        }));
    }
    lines
}

/// The glyphs that run in the page's main direction, and its paper, turned so that this is across.
fn upright(content: Content) -> (Vec<Glyph>, Rect) {
    let mut glyphs = content.glyphs;
    let quarters = |glyph: &Glyph| (glyph.angle / FRAC_PI_2).round().rem_euclid(4.0);
    let angle = FRAC_PI_2 * commonest(glyphs.iter().map(|glyph| (quarters(glyph), 1)));
    glyphs.retain(|glyph| (glyph.angle - angle).cos() > 0.98);
    let turn = Affine::rotate(-angle);
    for glyph in &mut glyphs {
        glyph.at = turn * glyph.at;
    }
    (glyphs, turn.transform_rect_bbox(content.paper))
}

fn is_on_one_row(a: &Glyph, b: &Glyph) -> bool {
    let (step, size) = (b.at - a.at, a.size.max(b.size));
    let is_drop_cap = a.size > 2.0 * b.size
        && (-a.size..0.0).contains(&step.y)
        && (step.x - a.width).abs() < b.size;
    is_drop_cap || step.y.abs() < 0.7 * size.min(1.5 * a.size.min(b.size)) && step.x > -size
}

fn words(row: &[Glyph]) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let mut is_spaced = true;
    for glyph in row {
        if glyph.text.trim().is_empty() {
            is_spaced |= glyph.width > 0.1 * glyph.size;
            continue;
        }
        let word = words.last_mut().filter(|_| !is_spaced);
        match word.filter(|word| gap(word, std::slice::from_ref(glyph)) < WORD_GAP) {
            Some(word) => add_to_word(word, glyph),
            None => words.push(vec![glyph.clone()]),
        }
        is_spaced = false;
    }
    words
}

/// A glyph that lies on the last one is its double, or one of them is an accent.
fn add_to_word(word: &mut Word, glyph: &Glyph) {
    let middle = |glyph: &Glyph| glyph.at.x + glyph.width / 2.0;
    let is_under = |last: &&mut Glyph| (middle(last) - middle(glyph)).abs() < glyph.width / 2.0;
    let accented = |letter: &Glyph, accent: &Glyph| {
        let mut accents = "`´ˆ˜¯˘˙¨˚˝ˇ¸".chars().zip(
            "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30a}\u{30b}\u{30c}\u{327}"
                .chars(),
        );
        let (_, mark) = accents.find(|(spacing, _)| accent.text.starts_with(*spacing))?;
        let letters = letter.text.replace('ı', "i");
        Some(Glyph {
            text: letters
                .chars()
                .chain([mark])
                .nfc()
                .collect::<String>()
                .into(),
            ..letter.clone()
        })
    };
    match word.last_mut().filter(is_under) {
        Some(last) if last.text == glyph.text => last.is_bold = true,
        Some(last) => match accented(glyph, last).or_else(|| accented(last, glyph)) {
            Some(letter) => *last = letter,
            None => word.push(glyph.clone()),
        },
        None => word.push(glyph.clone()),
    }
}

/// In ems.
fn gap(before: &[Glyph], after: &[Glyph]) -> f64 {
    let (a, b) = (&before[before.len() - 1], &after[0]);
    (b.at.x - a.at.x - a.width) / a.size.max(b.size)
}

/// Whether a row has a wide gap in line with that between two words.
fn shares_gutter(row: &[Word], before: &Word, after: &Word) -> bool {
    let next = row.partition_point(|word| word[0].at.x < before[before.len() - 1].at.x);
    let mut pairs = row[next.saturating_sub(1)..].windows(2).take(3);
    pairs.any(|pair| {
        let gaps = [
            gap(&pair[0], &pair[1]),
            gap(&pair[0], after),
            gap(before, &pair[1]),
        ];
        gaps.iter().all(|&gap| gap >= GUTTER)
    })
}

fn spell(word: &Word) -> String {
    word.iter().map(|glyph| &*glyph.text).collect()
}

/// Symbol fonts put their bullets among the private characters, or nowhere.
fn is_bullet(word: &Word) -> bool {
    let is_sign = |c| "•◦▪▫■□●○‣⁃➢➤►✓❖\u{7f}".contains(c) || ('\u{e000}'..='\u{f8ff}').contains(&c);
    matches!(&word[..], [glyph] if glyph.text.starts_with(|c| is_sign(c) || c == UNKNOWN))
}

/// Whether a word may be what marks an item of a list.
fn is_label(word: &Word) -> bool {
    is_bullet(word) || word.len() <= 5 && super::paragraphs::is_label(&spell(word))
}

fn print(words: &[Word], page: usize, paper: Rect) -> Printed {
    let glyphs = || words.iter().flatten();
    let size = commonest(glyphs().map(|glyph| (glyph.size, 1))).max(0.1);
    let ordinary = glyphs().filter(|glyph| (glyph.size - size).abs() < 0.1);
    let baseline = commonest(ordinary.map(|glyph| (glyph.at.y, 1)));
    let is_raised = |glyph: &Glyph| baseline - glyph.at.y > 0.2 * size && glyph.size < 1.05 * size;
    let has_bullet = words.len() > 1 && is_bullet(&words[0]);
    let mut line = Line::on_page(page);
    for word in &words[usize::from(has_bullet)..] {
        if !line.text.is_empty() {
            line.push(" ", false);
        }
        for glyph in word {
            line.push(&glyph.text, is_raised(glyph));
        }
    }
    let end = |word: &Word| word.last().map_or(0.0, |glyph| glyph.at.x + glyph.width);
    let left = words[0][0].at.x;
    let mut letters = glyphs().filter(|glyph| glyph.text.starts_with(char::is_alphabetic));
    Printed {
        line,
        left,
        right: words.last().map_or(left, end),
        baseline,
        depth: (baseline - paper.y0) / paper.height(),
        size,
        is_bold: letters.clone().next().is_some() && letters.all(|glyph| glyph.is_bold),
        first_word_width: end(&words[0]) - left,
        has_bullet,
    }
}
