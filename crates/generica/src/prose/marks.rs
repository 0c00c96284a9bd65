//! What is printed in prose and is no part of it: citations, footnote marks and pictures.

use std::ops::Range;

use generica_english::segment;

const RAISED_DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
/// A raised number after fewer letters than this is a power: "m²", "km³".
const SHORTEST_ANNOTATED_WORD: usize = 4;
/// A plain number after a stop and fewer letters than this belongs to an abbreviation: "p.12".
const SHORTEST_LAST_WORD: usize = 3;

/// Whether square brackets around this are a reference or an editor's mark: "3", "4–6", "note 2".
pub fn is_citation(inner: &str) -> bool {
    let number = inner.trim_start_matches("note ").trim_start_matches('^');
    let is_numbers = number.starts_with(char::is_numeric)
        && number
            .chars()
            .all(|c| c.is_numeric() || ",;-–⁻ ".contains(c));
    let is_letter = inner.len() == 1 && inner.starts_with(char::is_lowercase) && inner != "s";
    is_numbers || is_letter || inner == "edit" || inner.ends_with(" needed") || inner.ends_with('?')
}

/// The bytes of a footnote's mark in the last word of `text`. The next word starts with `next`.
pub fn footnote(text: &str, next: Option<char>) -> Option<Range<usize>> {
    let is_sign = |c: char| c.is_ascii_digit() || RAISED_DIGITS.contains(&c) || "†‡*".contains(c);
    let is_punctuation = |c: char| segment::is_terminal(c) || ",;:".contains(c);
    let body = text.trim_end_matches(is_punctuation);
    let unmarked = body.trim_end_matches(|c| is_sign(c) || "(),-–⁻".contains(c));
    let mark = body[unmarked.len()..].trim_start_matches([',', ')']);
    if !mark.contains(is_sign) || mark.contains('(') != mark.ends_with(')') {
        return None;
    }
    let before = &body[..body.len() - mark.len()];
    // A page number, left over from "fish.[7]: 112".
    let cited = before.trim_end().strip_suffix(':');
    let before = cited
        .filter(|it| it.ends_with(segment::is_terminal))
        .unwrap_or(before);
    let word = before.trim_end_matches(|c| is_punctuation(c) || segment::is_closer(c));
    let punctuation = &before[word.len()..];
    let last = |class: fn(&char) -> bool| word.chars().rev().take_while(class).count();
    let is_footnote = if mark.contains(|c: char| c.is_ascii_digit() || c == '*') {
        punctuation.contains(segment::is_terminal)
            && last(|c| c.is_alphabetic()) >= SHORTEST_LAST_WORD
            && !next.is_some_and(char::is_lowercase)
    } else {
        punctuation.contains(is_punctuation)
            || last(|c| c.is_lowercase()) >= SHORTEST_ANNOTATED_WORD
    };
    is_footnote.then_some(before.len()..body.len())
}

/// Whether a superscript after `text` is a note's label that [`footnote`] would not find: one that
/// starts the note itself, or a letter.
pub fn is_raised_label(text: &str, raised: &str) -> bool {
    let letters = text.chars().rev().take_while(|c| c.is_lowercase()).count();
    let is_letter = raised.len() == 1 && raised.starts_with(char::is_lowercase);
    text.is_empty() && raised.chars().count() <= 3
        || is_letter && (letters >= SHORTEST_ANNOTATED_WORD || text.ends_with(['.', ',', ';', ':']))
}

/// A character as it looks in a superscript, so that "10⁶" does not become "106".
pub fn raised(c: char) -> char {
    match c {
        '+' => '⁺',
        '-' | '−' => '⁻',
        _ => c
            .to_digit(10)
            .map_or(c, |digit| RAISED_DIGITS[digit as usize]),
    }
}

/// Whether a character is an emoji or a dingbat, or part of one.
pub fn is_picture(c: char) -> bool {
    let is_accidental = matches!(c, '♭' | '♮' | '♯');
    !is_accidental
        && matches!(c, '\u{2600}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{fe0f}' | '\u{1f000}'..='\u{1faff}')
}
