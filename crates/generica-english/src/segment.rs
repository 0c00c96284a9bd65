//! Splits text into words and sentences, as byte ranges of the original.

use std::ops::Range;

use crate::abbreviation::{is_whole_word, letter_ends_sentence};

/// Abbreviations whose full stop does not end a sentence.
const ABBREVIATIONS: &[&str] = &[
    "mr", "mrs", "ms", "dr", "prof", "st", "mt", "jr", "sr", "vs", "cf", "approx", "inc", "ltd",
    "corp", "dept", "vol", "pp", "sp", "spp", "al", "ca", "jan", "feb", "aug", "sept", "oct",
    "nov", "dec",
];
const CLITICS: &[&str] = &["n't", "'s", "'re", "'ve", "'ll", "'d", "'m"];

/// The byte ranges of the words and punctuation marks of `text`.
///
/// Clitics are split as in the Penn Treebank ("do n't", "can not", "cat 's"); hyphenated words,
/// numbers and web addresses stay whole.
pub fn words(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        if is_space(first) {
            start += first.len_utf8();
            continue;
        }
        let length = if first.is_alphanumeric() {
            word_length(rest)
        } else {
            punctuation_length(rest, first)
        };
        let stem = stem_length(&rest[..length]);
        ranges.push(start..start + stem);
        if stem < length {
            ranges.push(start + stem..start + length);
        }
        start += length;
    }
    ranges
}

/// The byte ranges of the sentences of `text`. A blank line always ends one.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let words = words(text);
    let mut ranges = Vec::new();
    let mut start = None;
    let mut closed = false;
    for (index, range) in words.iter().enumerate() {
        let word = &text[range.clone()];
        let first = *start.get_or_insert(range.start);
        closed = word.chars().all(is_terminal) || (closed && word.chars().all(is_closer));
        let ends = words.get(index + 1).is_none_or(|next| {
            let gap = &text[range.end..next.start];
            // Who opens one sentence without a capital opens the next one so too.
            let is_casual_end = || {
                text[first..].starts_with(char::is_lowercase)
                    && matches!(word, "." | "!" | "?")
                    && is_whole_word(&text[words[index - 1].clone()])
            };
            let continues = text[next.clone()].starts_with(char::is_lowercase) && !is_casual_end();
            let is_last_letter = || {
                let before = text[first..range.end].strip_suffix('.');
                let before = before.filter(|before| before.ends_with(char::is_uppercase));
                before.is_some_and(|before| letter_ends_sentence(before, &text[next.start..]))
            };
            gap.matches('\n').count() > 1
                || (!gap.is_empty() && !continues && (closed || is_last_letter()))
        });
        if ends {
            ranges.push(first..range.end);
            start = None;
            closed = false;
        }
    }
    ranges
}

/// A word in lower case with plain apostrophes: the form in which words are compared.
pub fn normalise(word: &str) -> String {
    if word.is_ascii() && !word.contains('`') {
        return word.to_ascii_lowercase();
    }
    word.to_lowercase()
        .replace(is_apostrophe, "'")
        .replace(['“', '”'], "\"")
}

/// Whether `c` is a mark that can close a sentence.
pub fn is_terminal(c: char) -> bool {
    matches!(c, '.' | '!' | '?' | '…')
}

/// Whether `c` closes a quotation or a bracket.
pub fn is_closer(c: char) -> bool {
    matches!(c, '"' | '\'' | '”' | '’' | ')' | ']')
}

fn is_apostrophe(c: char) -> bool {
    matches!(c, '\'' | '’' | '‘' | '`')
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}')
}

fn word_length(text: &str) -> usize {
    if ["http://", "https://", "www."]
        .iter()
        .any(|p| text.starts_with(p))
    {
        let address = text.split(is_space).next().unwrap_or(text);
        return address.trim_end_matches(['.', ',', ')', '!', '?']).len();
    }
    let mut end = 0;
    let mut previous = ' ';
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let next = chars.peek().copied().unwrap_or(' ');
        let inside = match c {
            '-' | '‐' | '‑' | '.' | '&' | '_' | '@' => next.is_alphanumeric(),
            ',' | ':' | '/' => previous.is_ascii_digit() && next.is_ascii_digit(),
            '\u{300}'..='\u{36f}' | '\u{ad}' => true,
            _ => c.is_alphanumeric() || (is_apostrophe(c) && next.is_alphabetic()),
        };
        if !inside {
            break;
        }
        end += c.len_utf8();
        previous = c;
    }
    let owns_stop = text[end..].starts_with('.')
        && !text[end + 1..].trim_start().is_empty()
        && is_abbreviation(&text[..end]);
    end + usize::from(owns_stop)
}

fn is_abbreviation(word: &str) -> bool {
    let initials = word.split('.').all(|part| part.len() == 1 && part != "I")
        && word.starts_with(|c: char| c.is_uppercase() || (c.is_alphabetic() && word.len() > 1));
    initials
        || ABBREVIATIONS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(word))
}

fn punctuation_length(text: &str, first: char) -> usize {
    let rest = match first {
        '-' | '*' | '=' | '_' => text.trim_start_matches(first),
        _ if is_terminal(first) => text.trim_start_matches(is_terminal),
        _ => &text[first.len_utf8()..],
    };
    text.len() - rest.len()
}

/// The length of `word` without its clitic.
fn stem_length(word: &str) -> usize {
    if word.eq_ignore_ascii_case("cannot") {
        return "can".len();
    }
    if !word.contains(is_apostrophe) {
        return word.len();
    }
    let plain = normalise(word);
    CLITICS
        .iter()
        .find(|clitic| plain.ends_with(*clitic))
        .and_then(|clitic| word.char_indices().nth_back(clitic.len() - 1))
        .map(|(offset, _)| offset)
        .filter(|&offset| offset > 0)
        .unwrap_or(word.len())
}
