//! Decides where a generated text ends.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::matcher::is_word;

pub(super) const STOPS: [char; 3] = ['.', '!', '?'];
const CLOSERS: [char; 8] = ['"', '\'', '”', '’', ')', ']', '!', '?'];
/// Abbreviations that a sentence goes on after, whatever the next word.
const LEADING_ABBREVIATIONS: [&str; 10] = [
    "Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mt", "vs", "e.g", "i.e",
];
/// Abbreviations that may also end a sentence, as single letters may.
const TRAILING_ABBREVIATIONS: [&str; 8] = ["etc", "Inc", "Jr", "Sr", "approx", "sp", "spp", "ft"];

/// What ends a text, besides the model's end-of-text token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Ending {
    /// A full stop, question mark or exclamation mark. The text has no line break.
    #[default]
    Sentence,
    /// A line break, which is left out.
    Line,
    /// Only the end-of-text token.
    Text,
}

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Continues,
    /// The finished text has this many bytes; any others only showed that it was over.
    Ends(usize),
    Forbidden,
}

impl Ending {
    /// What most often ends such a text.
    pub(super) fn mark(self) -> Option<&'static str> {
        match self {
            Self::Sentence => Some("."),
            Self::Line => Some("\n"),
            Self::Text => None,
        }
    }

    /// Judges `text`, which is generated from byte `generated` on and new from byte `new` on.
    pub(super) fn judge(self, text: &str, generated: usize, new: usize) -> Verdict {
        match self {
            Self::Text => Verdict::Continues,
            Self::Line => match text[new..].find('\n') {
                Some(offset) => Verdict::Ends(new + offset),
                None => Verdict::Continues,
            },
            Self::Sentence => {
                // A stop since the last word may have been waiting for what follows it.
                let last_word_end = text[..new].trim_end_matches(|each| !is_word(each)).len();
                let start = last_word_end.max(generated);
                for (offset, character) in text[start..].char_indices() {
                    if character == '\n' {
                        return Verdict::Forbidden;
                    }
                    if STOPS.contains(&character)
                        && let Some(end) = sentence_end(text, start + offset)
                    {
                        return Verdict::Ends(end);
                    }
                }
                Verdict::Continues
            }
        }
    }
}

/// Where the sentence ends, if the mark at byte `stop` is known to end it.
fn sentence_end(text: &str, stop: usize) -> Option<usize> {
    let before = &text[..stop];
    let following = text[stop + 1..].trim_start_matches(CLOSERS);
    if following.starts_with(|each: char| !each.is_whitespace()) {
        return None;
    }
    let in_word = |each| is_word(each) || matches!(each, '.' | '\'' | '’');
    let word = &before[before.trim_end_matches(in_word).len()..];
    let last_part = word.rsplit('.').next().unwrap_or(word);
    let ends = if !text[stop..].starts_with('.') || following.contains('\n') {
        true
    } else if word.ends_with('.') || LEADING_ABBREVIATIONS.contains(&word) {
        false
    } else if word.ends_with(char::is_numeric) {
        !following.is_empty()
    } else if last_part.chars().count() == 1 && last_part.starts_with(char::is_uppercase) {
        generica_english::letter_ends_sentence(before, following)
    } else if last_part.chars().count() == 1 || TRAILING_ABBREVIATIONS.contains(&word) {
        following.trim_start().starts_with(char::is_uppercase)
    } else {
        true
    };
    ends.then_some(text.len() - following.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_ends_at_a_stop_that_is_no_part_of_a_word() {
        for (old, new, finished) in [
            ("They fly", ".", Some("They fly.")),
            ("They fly", "?!\"", Some("They fly?!\"")),
            ("They fly", ".\n", Some("They fly.")),
            ("It is Bob's", ".", Some("It is Bob's.")),
            ("They fly", "...", None),
            ("They weigh 3", ".", None),
            ("They weigh 3.", "5", None),
            ("They weigh 3.5.", " But", Some("They weigh 3.5.")),
            ("Ask Dr", ".", None),
            ("Ask Dr.", " No", None),
            ("Birds, e.g.", " Emus", None),
            ("They carry E.", " coli", None),
            ("They need vitamin C.", " It", Some("They need vitamin C.")),
            ("They join the U.S.", " Army", None),
            ("Ask John F.", " Kennedy", None),
            ("In the U.S.", "\n", Some("In the U.S.")),
        ] {
            let text = format!("{old}{new}");
            let expected = finished.map_or(Verdict::Continues, |each| Verdict::Ends(each.len()));
            assert_eq!(
                Ending::Sentence.judge(&text, 0, old.len()),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn the_prompts_own_stop_ends_nothing() {
        assert_eq!(Ending::Sentence.judge("Go. We", 3, 3), Verdict::Continues);
    }

    #[test]
    fn a_line_break_ends_a_line_but_not_a_sentence() {
        assert_eq!(Ending::Line.judge("a. b\n", 0, 4), Verdict::Ends(4));
        assert_eq!(Ending::Sentence.judge("ab\n", 0, 2), Verdict::Forbidden);
        assert_eq!(Ending::Text.judge("ab.\n", 0, 2), Verdict::Continues);
    }
}
