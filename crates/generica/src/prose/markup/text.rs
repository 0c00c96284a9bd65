//! Plain text. Its one puzzle is whether a line break ends a block or only wraps it.

use generica_english::wordnet::{self, Pos};
use generica_english::{inflect, is_function_word, segment};

use super::window::Window;
use crate::prose::marks;
use crate::prose::{Prose, Role};

/// No text is taken to be wrapped at fewer columns than this, until a sentence shows that it is.
const NARROWEST: usize = 40;
/// Nor at more than this.
const WIDEST: usize = 160;

#[derive(Default)]
pub(super) struct Reader {
    /// The characters of the last line, and of the longest in its block.
    last: usize,
    longest: usize,
    /// Whether a sentence of this block has gone on in lower case on a new line.
    is_wrapped: bool,
    /// Whether the last window ended inside a very long line.
    is_mid_line: bool,
}

impl Reader {
    /// Returns how many bytes it has read.
    pub fn read(&mut self, window: &mut Window, prose: &mut Prose) -> usize {
        let mut start = 0;
        while start < window.text.len() {
            let rest = &window.text[start..];
            let end = rest.find(['\n', '\r', '\u{c}', '\u{2028}', '\u{2029}']);
            let line = &rest[..end.unwrap_or(rest.len())];
            let ending = match &rest[line.len()..] {
                ending if ending.starts_with("\r\n") => 2,
                // Its "\n" may be in the next window.
                "\r" if !window.is_last => break,
                "" if !window.is_last && line.len() < char::MAX_LEN_UTF8 * WIDEST => break,
                ending => ending.chars().next().map_or(0, char::len_utf8),
            };
            let skipped = if self.is_mid_line {
                0
            } else {
                self.begin_line(line, prose)
            };
            prose.push(&line[skipped..], window.position(start + skipped));
            self.is_mid_line = ending == 0;
            if ending > 0 {
                prose.space(window.position(start + line.len()));
            }
            start += line.len() + ending;
        }
        start
    }

    /// Ends the block if `line` starts another, and returns how many of its bytes are no prose.
    pub fn begin_line(&mut self, line: &str, prose: &mut Prose) -> usize {
        let words = line.trim_start_matches(|c: char| c.is_whitespace() || c == '>');
        let length = line.trim_end().chars().take(WIDEST + 1).count();
        let last = std::mem::replace(&mut self.last, length);
        let indent = line.len() - words.len();
        let is_rule = words.len() > 2 && words.chars().all(|c| "=-_*~ ".contains(c));
        let width = self
            .longest
            .max(length)
            .max(if self.is_wrapped { 0 } else { NARROWEST });
        let first_word = words.split(' ').next().unwrap_or("");
        let had_room = last + 1 + first_word.chars().count() < width || last > WIDEST;
        // A number or a dash can also come first by the chance of wrapping.
        let is_mid_sentence = !had_room
            && prose.text().ends_with(char::is_alphabetic)
            && self.is_wrapped
            && prose.role() != Role::Item;
        let marker =
            marker_length(words).filter(|_| !is_mid_sentence || words.starts_with(['•', '*']));

        if is_rule && !prose.text().is_empty() && !prose.text().ends_with(segment::is_terminal) {
            prose.end_as_heading();
        } else if marker.is_some() {
            prose.start(Role::Item);
        } else if words.is_empty() || is_rule || self.ends_block(prose.text(), words, had_room) {
            prose.start(Role::Paragraph);
        } else if !prose.text().is_empty() {
            self.is_wrapped |= words.starts_with(char::is_lowercase);
            self.longest = self.longest.max(length);
            mend_hyphenation(first_word, prose);
            return indent;
        }
        self.longest = length;
        self.is_wrapped = false;
        if is_rule {
            line.len()
        } else {
            indent + marker.unwrap_or(0)
        }
    }

    fn ends_block(&self, block: &str, next: &str, had_room: bool) -> bool {
        let last_word = segment::normalise(block.rsplit(' ').next().unwrap_or(""));
        if last_word.ends_with([',', '-', ';']) || is_function_word(&last_word) {
            return false;
        }
        if next.starts_with(char::is_lowercase) {
            // Sentences typed one to a line, without capitals.
            return had_room && !self.is_wrapped && block.starts_with(char::is_lowercase);
        }
        let is_closed = block.ends_with(segment::is_terminal);
        let starts_with_capital = next
            .trim_start_matches(['"', '“'])
            .starts_with(char::is_uppercase);
        (had_room && (starts_with_capital || is_closed))
            || (!is_closed && !self.is_wrapped && starts_sentence(next))
    }
}

/// Whether a line starts with a capital that only the start of a sentence explains.
fn starts_sentence(line: &str) -> bool {
    let mut words = line.split(' ');
    let first = words.next().unwrap_or("");
    inflect::decapitalise(first) != first
        && first != "I"
        && (is_function_word(&first.to_lowercase()) || is_word(first))
        && words
            .next()
            .is_some_and(|second| second.starts_with(char::is_lowercase))
}

fn is_word(word: &str) -> bool {
    Pos::ALL
        .into_iter()
        .any(|pos| !wordnet::base_forms(word, pos).is_empty())
}

/// The bytes of a bullet, a number such as "12." or "(a)", or the signs before a heading.
fn marker_length(line: &str) -> Option<usize> {
    let (marker, _) = line.split_once([' ', '\t'])?;
    let label = marker.trim_start_matches('(').strip_suffix(['.', ')']);
    let is_number = label.is_some_and(|label| {
        (1..=3).contains(&label.len()) && label.bytes().all(|byte| byte.is_ascii_digit())
            || label.len() == 1 && marker.ends_with(')')
    });
    let is_bullet = marker
        .chars()
        .all(|c| "-*+•◦▪‣·–#".contains(c) || marks::is_picture(c));
    (is_number || is_bullet).then_some(marker.len())
}

/// Makes one word of "photo-" and "synthesis", and of "warm-" and "blooded".
pub(crate) fn mend_hyphenation(next: &str, prose: &mut Prose) {
    let last = prose.text().rsplit(' ').next().unwrap_or("");
    let Some(stem) = last
        .strip_suffix('-')
        .filter(|stem| stem.ends_with(char::is_alphabetic))
    else {
        return;
    };
    let rest = next.trim_end_matches(|c: char| !c.is_alphabetic());
    if ["and", "or"].contains(&rest) {
        return;
    }
    let is_letter = |c: char| c.is_alphabetic();
    let stem = stem.rsplit(|c| !is_letter(c)).next().unwrap_or("");
    let rest = rest.split(|c| !is_letter(c)).next().unwrap_or("");
    // The dictionary lacks many terms and names, but a compound's parts are words themselves.
    let is_known = |word: &str| is_word(word) || is_function_word(&word.to_lowercase());
    let is_compound = !rest.starts_with(char::is_lowercase) && !stem.ends_with(char::is_uppercase)
        || !is_known(&[stem, rest].concat())
            && (is_known(stem) || stem.ends_with(char::is_uppercase))
            && (is_known(rest) || rest.is_empty());
    prose.rejoin(usize::from(!is_compound));
}
