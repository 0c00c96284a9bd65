//! Groups lines into paragraphs by their type, spacing and indents.
//!
//! A wrong break after a sentence costs little, and one inside it loses the sentence. So the
//! weaker signs count only where the words allow a break.

use std::collections::HashMap;

use super::commonest;
use super::lines::Printed;
use crate::{Paragraph, Role};

/// How many notes, captions and cells may interrupt a paragraph.
const LONGEST_INTERRUPTION: usize = 200;
/// In ems. What is narrower is a cell or a label.
const NARROWEST_LINE: f64 = 8.0;
/// In ems.
const WIDEST_INDENT: f64 = 4.0;
/// The most lines of a heading.
const LONGEST_HEADING: usize = 3;

/// A paragraph, or as much of one as lies in one column.
struct Group {
    lines: Vec<Printed>,
    is_item: bool,
    /// How far short of the margin its last line ends.
    room: f64,
}

impl Group {
    fn last(&self) -> &Printed {
        &self.lines[self.lines.len() - 1]
    }

    /// Whether it stops in mid-sentence, for want of room for the first word of `next`.
    fn is_open_to(&self, next: &Printed) -> bool {
        let last = self.last();
        !last.is_closed()
            && !last.line.text.ends_with([':', ';'])
            && last.right - last.left > NARROWEST_LINE * last.size
            && self.room < next.first_word_width + 2.0 * last.size
    }

    fn is_heading(&self, body_size: f64) -> bool {
        let last = self.last();
        self.lines.len() <= LONGEST_HEADING
            && !last.line.text.ends_with('.')
            && !self.lines[0].has_bullet
            && (last.size > 1.12 * body_size
                || last.size > 0.85 * body_size && self.lines.iter().all(|it| it.is_bold))
    }

    fn into_paragraph(mut self, body_size: f64) -> Paragraph {
        if self.is_item && !self.lines[0].has_bullet {
            self.lines[0].line.drop_first_word();
        }
        Paragraph {
            role: match self.is_item {
                _ if self.is_heading(body_size) => Role::Heading,
                true => Role::Item,
                false => Role::Paragraph,
            },
            number: None,
            lines: self.lines.into_iter().map(|it| it.line).collect(),
        }
    }
}

pub(super) fn of(lines: Vec<Printed>, body_size: f64) -> Vec<Paragraph> {
    let mut paragraphs: Vec<Group> = Vec::new();
    for group in groups(lines) {
        match interrupted(&paragraphs, &group, body_size) {
            Some(index) => {
                paragraphs[index].room = group.room;
                paragraphs[index].lines.extend(group.lines);
            }
            None => paragraphs.push(group),
        }
    }
    (paragraphs
        .into_iter()
        .map(|it| it.into_paragraph(body_size)))
    .collect()
}

/// Whether a word numbers an item, as "3." and "(b)" do, or is a dash.
pub(super) fn is_label(word: &str) -> bool {
    let label = word.trim_start_matches('(').strip_suffix(['.', ')']);
    ["-", "–", "*", "∗", "·"].contains(&word)
        || label.is_some_and(|label| {
            (1..=3).contains(&label.len()) && label.bytes().all(|byte| byte.is_ascii_digit())
                || label.len() == 1 && word.ends_with(')')
        })
}

fn groups(lines: Vec<Printed>) -> Vec<Group> {
    let spacing = usual_spacing(&lines);
    let rooms: Vec<f64> = (0..lines.len()).map(|index| room(&lines, index)).collect();
    let mut groups: Vec<Group> = Vec::new();
    for (line, room) in lines.into_iter().zip(rooms) {
        let label = line.line.text.split_once(' ').filter(|it| is_label(it.0));
        // A number or a dash can also come first by the chance of wrapping.
        let is_listed = groups.last().is_none_or(|group| !group.is_open_to(&line));
        let is_item = line.has_bullet || label.is_some() && is_listed;
        let goes_on = |group: &&mut Group| !is_item && goes_on(group, &line, &spacing);
        match groups.last_mut().filter(goes_on) {
            Some(group) => {
                group.room = room;
                group.lines.push(line);
            }
            None => groups.push(Group {
                lines: vec![line],
                is_item,
                room,
            }),
        }
    }
    groups
}

/// How far under `a` the line `b` is, in ems, if it is in the same column.
fn drop_to(a: &Printed, b: &Printed) -> Option<f64> {
    let drop = (b.baseline - a.baseline) / a.size;
    // A last word may be shorter than the indent above it.
    let is_under = b.left < a.right && a.left - b.left < WIDEST_INDENT * a.size || a.overlaps(b);
    (a.line.page == b.line.page && is_under && drop > 0.5).then_some(drop)
}

fn is_same_size(a: &Printed, b: &Printed) -> bool {
    (a.size - b.size).abs() < 0.07 * a.size
}

fn starts_in_lower_case(line: &Printed) -> bool {
    line.line.text.starts_with(char::is_lowercase)
}

/// For each size of type, in whole points, the usual drop from line to line inside a sentence.
fn usual_spacing(lines: &[Printed]) -> HashMap<i64, f64> {
    let mut drops = HashMap::<i64, Vec<(f64, usize)>>::new();
    for [a, b] in lines.array_windows() {
        if let Some(drop) = drop_to(a, b).filter(|&drop| drop < 3.0)
            && is_same_size(a, b)
            && !a.is_closed()
            && starts_in_lower_case(b)
        {
            let of_size = drops.entry(a.size.round() as i64).or_default();
            of_size.push((drop, a.line.text.len()));
        }
    }
    (drops.into_iter())
        .map(|(size, drops)| (size, commonest(drops.into_iter())))
        .collect()
}

/// How far short a line ends of the lines around it.
fn room(lines: &[Printed], index: usize) -> f64 {
    let line = &lines[index];
    let near = &lines[index.saturating_sub(3)..lines.len().min(index + 3)];
    let near = near.iter().filter(|it| {
        it.line.page == line.line.page
            && (it.left - line.left).abs() < WIDEST_INDENT * line.size
            && (it.baseline - line.baseline).abs() < 8.0 * line.size
            && is_same_size(line, it)
    });
    near.map(|it| it.right - line.right).fold(0.0, f64::max)
}

/// Whether `next` is the line under a group's last, in the same paragraph.
fn goes_on(group: &Group, next: &Printed, spacing: &HashMap<i64, f64>) -> bool {
    let last = group.last();
    let Some(drop) = drop_to(last, next) else {
        return false;
    };
    let usual = spacing.get(&(last.size.round() as i64)).unwrap_or(&1.3);
    let had_room = group.room > next.first_word_width + last.size;
    if !last.is_closed() && starts_in_lower_case(next) {
        let is_short = had_room && group.room > last.right - last.left;
        let slack = if had_room { 0.3 } else { 1.2 };
        return drop < usual + slack && !is_short && (last.size / next.size).ln().abs() < 0.25;
    }
    let is_indented = next.left - last.left > 0.6 * last.size;
    let is_hanging = group.is_item && group.lines.len() == 1;
    let starts_note = next
        .line
        .parts()
        .next()
        .is_some_and(|(_, is_raised)| is_raised);
    is_same_size(last, next)
        && last.is_bold == next.is_bold
        && drop < usual + 0.25
        && !had_room
        && !(last.is_closed() && (starts_note || is_indented && !is_hanging))
}

/// The paragraph that `group` is the rest of, after a new column, a new page or a figure.
fn interrupted(paragraphs: &[Group], group: &Group, body_size: f64) -> Option<usize> {
    let first = &group.lines[0];
    if group.is_item || group.is_heading(body_size) {
        return None;
    }
    let is_lower = starts_in_lower_case(first);
    let is_indented = (group.lines.get(1)).is_some_and(|it| first.left - it.left > 0.6 * it.size);
    let is_prose = group.lines.len() > 1 && first.right - first.left > NARROWEST_LINE * first.size
        || group.last().is_closed();
    let mut has_passed_figure = false;
    for (index, earlier) in paragraphs
        .iter()
        .enumerate()
        .rev()
        .take(LONGEST_INTERRUPTION)
    {
        let last = earlier.last();
        if first.line.page > last.line.page.map(|page| page + 1) {
            return None;
        }
        let is_alike = is_same_size(last, first) && !earlier.is_heading(body_size);
        let has_turned = last.line.page != first.line.page
            || first.baseline < last.baseline - last.size && first.left > last.right;
        let is_open = earlier.is_open_to(first) && (is_lower || !is_indented && !is_caption(first));
        let is_figure = is_caption(&earlier.lines[0]);
        if is_alike && is_open && !is_figure {
            return (has_turned || has_passed_figure && is_lower).then_some(index);
        }
        has_passed_figure |= is_figure;
        // Only a start in lower case shows that even text of the same size came between.
        let is_aside = last.size < 0.95 * first.size || is_figure || is_lower && is_prose;
        if !is_aside {
            return None;
        }
    }
    None
}

fn is_caption(line: &Printed) -> bool {
    let mut words = line.line.text.split(' ');
    let noun = words.next().unwrap_or_default().to_lowercase();
    ["figure", "fig.", "table"].contains(&&*noun)
        && words
            .next()
            .is_some_and(|it| it.starts_with(|c: char| c.is_numeric() || c.is_uppercase()))
        // "Figure 2 shows" is prose.
        && !words.next().is_some_and(|it| it.starts_with(char::is_lowercase))
}
