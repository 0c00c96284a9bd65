//! Drops running headers, footers, and the numbers of pages and lines.

use std::collections::HashMap;

use super::lines::Printed;

/// The share of a page, at its top and at its bottom, where they may be.
const MARGIN: f64 = 0.2;
/// The most rows of a header or a footer.
const ROWS: usize = 3;

/// The lines that share a baseline near the edge of a page.
struct Row {
    lines: Vec<usize>,
    baseline: f64,
    /// What a row on another page may have in common with it.
    traits: Vec<Trait>,
    /// Whether its number is that of its page, or it is nothing but a number.
    is_page_number: bool,
    /// Whether it is neither a sentence nor a heading.
    is_plain: bool,
}

impl Row {
    /// The whole points that count as its height.
    fn heights(&self) -> impl Iterator<Item = i64> {
        (-2..=2).map(|nudge| (self.baseline as i64).saturating_add(nudge))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Trait {
    Letters(String),
    /// A number at one of its ends, less that of its page.
    Offset(i64),
}

pub(super) fn remove(pages: &mut [Vec<Printed>], body_size: f64) {
    let edges: Vec<[Vec<Row>; 2]> = (pages.iter())
        .map(|page| [false, true].map(|is_bottom| edge(page, is_bottom, body_size)))
        .collect();
    let mut counts = HashMap::<(&Trait, i64), usize>::new();
    for row in edges.iter().flatten().flatten() {
        for it in &row.traits {
            *counts.entry((it, row.baseline as i64)).or_default() += 1;
        }
    }
    let recurs = |row: &&Row| {
        let count = |it| {
            row.heights()
                .filter_map(|y| counts.get(&(it, y)))
                .sum::<usize>()
        };
        row.is_page_number || row.traits.iter().any(|it| count(it) > 1)
    };
    // A first page's footer, or a short section's header, has only its height in common with others.
    let mut balance = HashMap::<i64, i64>::new();
    for row in edges.iter().flatten().flatten() {
        *balance.entry(row.baseline as i64).or_default() += if recurs(&row) { 1 } else { -1 };
    }
    let is_furniture = |row: &&Row| {
        recurs(row)
            || row.is_plain && row.heights().filter_map(|y| balance.get(&y)).sum::<i64>() > 0
    };
    for (page, edges) in pages.iter_mut().zip(&edges) {
        for row in edges
            .iter()
            .flat_map(|it| it.iter().take_while(is_furniture))
        {
            for &index in &row.lines {
                page[index].line.text.clear();
            }
        }
        page.retain(|it| !it.line.text.chars().all(|c| c.is_ascii_digit() || c == ' '));
    }
}

/// The rows in a margin, from the outside in, as far as the last that is set apart from the rest.
fn edge(page: &[Printed], is_bottom: bool, body_size: f64) -> Vec<Row> {
    let mut inward: Vec<usize> = (0..page.len()).collect();
    inward.sort_by(|&a, &b| page[a].baseline.total_cmp(&page[b].baseline));
    if is_bottom {
        inward.reverse();
    }
    let distance = |a: usize, b: usize| (page[a].baseline - page[b].baseline).abs();
    let rows = inward.chunk_by(|&a, &b| distance(a, b) < 0.4 * page[a].size);
    let rows: Vec<&[usize]> = rows.take(ROWS + 1).collect();
    let is_apart = |&index: &usize| {
        let line = &page[rows[index][0]];
        let depth = if is_bottom {
            1.0 - line.depth
        } else {
            line.depth
        };
        let next = rows.get(index + 1);
        // A page's only text is no header, unless it is at the very edge.
        depth < MARGIN
            && next.map_or(is_bottom || depth < 0.07, |next| {
                distance(rows[index][0], next[0]) > 1.6 * line.size.min(body_size)
            })
    };
    let count = (0..rows.len().min(ROWS))
        .rfind(is_apart)
        .map_or(0, |last| last + 1);
    (rows[..count]
        .iter()
        .map(|lines| row(page, lines, body_size)))
    .collect()
}

fn row(page: &[Printed], indices: &[usize], body_size: f64) -> Row {
    let mut lines: Vec<&Printed> = indices.iter().map(|&index| &page[index]).collect();
    lines.sort_by(|a, b| a.left.total_cmp(&b.left));
    let words = || lines.iter().flat_map(|it| it.line.text.split(' '));
    let letters = words().flat_map(str::chars).filter(|c| c.is_alphabetic());
    let letters = letters.collect::<String>().to_lowercase();
    let number = lines[0].line.page.unwrap_or_default() as i64;
    // Footnotes and headings are numbered too, and may keep pace with the pages.
    let is_plain = |it: &&&Printed| !it.is_closed() && it.size < 1.1 * body_size;
    let first = lines
        .first()
        .filter(is_plain)
        .and_then(|it| it.line.parts().next());
    let first = first.filter(|(_, is_raised)| !is_raised);
    let first = first.and_then(|(text, _)| text.split(' ').next());
    let last = lines.last().filter(is_plain).and(words().last());
    let numbers = [first, last].into_iter().flatten();
    let mut traits: Vec<Trait> = numbers
        .filter_map(|word| Some(Trait::Offset(i64::from(word.parse::<u32>().ok()?) - number)))
        .collect();
    traits.dedup();
    let is_roman = letters.len() < 6 && letters.chars().all(|c| "ivx".contains(c));
    let is_number = (is_roman || ["page", "pageof"].contains(&&*letters)) && !lines[0].is_closed();
    let is_page_number = is_number || traits.contains(&Trait::Offset(0));
    traits.push(Trait::Letters(letters));
    Row {
        lines: indices.to_vec(),
        baseline: lines[0].baseline,
        traits,
        is_page_number,
        is_plain: lines.iter().all(|it| is_plain(&it)),
    }
}
