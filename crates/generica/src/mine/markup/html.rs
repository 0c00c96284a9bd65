//! HTML: prose is the visible text outside scripts, code, forms and a site's navigation.

use std::ops::Range;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Token, Tokenizer, naive_next_state};

use super::Window;
use crate::mine::prose::{Prose, Role};

/// Elements whose content is no part of the running text.
const HIDDEN: &[&str] = &[
    "script", "style", "noscript", "template", "title", "nav", "footer", "menu", "pre", "svg",
    "math", "button", "select", "textarea", "iframe", "object", "canvas", "dialog", "del", "rt",
];
/// The ARIA roles of the same.
const HIDDEN_ROLES: &[&str] = &[
    "navigation",
    "banner",
    "contentinfo",
    "search",
    "menu",
    "dialog",
];
/// Elements that a sentence runs through.
const INLINE: &[&str] = &[
    "a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i",
    "img", "ins", "kbd", "mark", "math", "nobr", "q", "rt", "ruby", "s", "samp", "script", "small",
    "span", "strong", "style", "sub", "sup", "svg", "time", "tt", "u", "var", "wbr",
];
/// Elements that have no end tag, or need none. They never hide what follows, which could
/// otherwise be the whole page.
const UNCLOSED: &[&str] = &[
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track",
    "wbr", "body", "html", "head",
];
/// Elements that the next of their name, or the end of what holds them, closes.
const SELF_ENDING: &[&str] = &["p", "li", "dd", "dt", "td", "th", "tr"];

enum Piece {
    Start {
        name: String,
        hides: bool,
        is_empty: bool,
    },
    End(String),
    Text,
}

impl Piece {
    /// How to read on if this opens an element whose content is not markup, as a script's is not.
    /// XHTML's `<title/>` has no content.
    fn raw_state(&self) -> Option<State> {
        match self {
            Self::Start {
                name,
                is_empty: false,
                ..
            } => naive_next_state(name.as_bytes()),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Reader {
    /// The outermost hidden element, and how many of its name are open.
    hidden: Option<(String, usize)>,
    /// Whether nothing but white space has followed a `<br>`.
    follows_break: bool,
    role: Role,
}

impl Reader {
    /// Returns how many bytes it has read.
    pub fn read(&mut self, window: &mut Window, prose: &mut Prose) -> usize {
        let mut pieces = pieces(window.text);
        let end = if window.is_last {
            window.text.len()
        } else {
            drop_unfinished(&mut pieces, window.text)
        };
        for (piece, range) in pieces {
            match (piece, &mut self.hidden) {
                (
                    Piece::Start {
                        name,
                        is_empty: false,
                        ..
                    },
                    Some((hidden, open)),
                ) if name == *hidden && !SELF_ENDING.contains(&&*name) => *open += 1,
                (Piece::End(name), Some((hidden, open))) if name == *hidden && *open > 1 => {
                    *open -= 1
                }
                (Piece::End(name), Some((hidden, _))) if name == *hidden => self.hidden = None,
                (piece, Some((hidden, _))) if !ends_implicitly(hidden, &piece) => {}
                (
                    Piece::Start {
                        name,
                        hides,
                        is_empty,
                    },
                    _,
                ) => {
                    self.open(&name, window.position(range.start), prose);
                    let hides = (hides || HIDDEN.contains(&&*name))
                        && !is_empty
                        && !UNCLOSED.contains(&&*name);
                    self.hidden = hides.then_some((name, 1));
                }
                (Piece::End(name), _) => {
                    self.hidden = None;
                    if !INLINE.contains(&&*name) && name != "br" {
                        self.role = Role::Paragraph;
                        prose.start(self.role);
                    }
                }
                (Piece::Text, _) => self.text(range, window, prose),
            }
        }
        end
    }

    fn open(&mut self, name: &str, at: usize, prose: &mut Prose) {
        match name {
            "br" => {
                if std::mem::replace(&mut self.follows_break, true) {
                    prose.start(self.role);
                }
                return prose.space(at);
            }
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "th" => self.role = Role::Heading,
            "li" | "td" | "dd" | "dt" => self.role = Role::Item,
            _ if INLINE.contains(&name) => return,
            _ => {}
        }
        prose.start(self.role);
    }

    /// Adds text from its source, so that each entity is placed exactly.
    fn text(&mut self, range: Range<usize>, window: &mut Window, prose: &mut Prose) {
        let mut start = range.start;
        let words = window.text[range.clone()].trim_start();
        if !words.is_empty() && std::mem::take(&mut self.follows_break) {
            let last_word = prose.text().rsplit(' ').next().unwrap_or("");
            let goes_on = last_word.ends_with(',') || crate::generic::is_function_word(last_word);
            if words.starts_with(char::is_uppercase) && !goes_on {
                prose.start(self.role);
            }
        }
        while start < range.end {
            let rest = &window.text[start..range.end];
            let position = window.position(start);
            let length = match rest.find('&') {
                Some(0) => {
                    let (decoded, length) = entity(rest);
                    prose.push_spelled(&decoded, position..position + length);
                    length
                }
                next => {
                    let plain = &rest[..next.unwrap_or(rest.len())];
                    prose.push(plain, position);
                    plain.len()
                }
            };
            start += length;
        }
    }
}

fn ends_implicitly(hidden: &str, piece: &Piece) -> bool {
    match piece {
        Piece::Start { name, .. } => SELF_ENDING.contains(&hidden) && name == hidden,
        Piece::End(name) => {
            ["body", "main"].contains(&&**name)
                || SELF_ENDING.contains(&hidden)
                    && ["div", "ul", "ol", "dl", "table", "section", "article"].contains(&&**name)
        }
        Piece::Text => false,
    }
}

/// What the entity at the start of `text` stands for, and its length. A bare "&" stands for itself.
fn entity(text: &str) -> (String, usize) {
    let name = text[1..]
        .bytes()
        .take(32)
        .take_while(|&b| b.is_ascii_alphanumeric() || b == b'#');
    let mut length = 1 + name.count();
    length += usize::from(text[length..].starts_with(';'));
    let mut decoded = match Tokenizer::new(&text[..length])
        .flatten()
        .find(|token| matches!(token, Token::String(_)))
    {
        Some(Token::String(decoded)) => String::from_utf8_lossy(&decoded).into_owned(),
        _ => return ("&".to_owned(), 1),
    };
    // What the tokeniser left as it was, as in "R&D" or "&copy2020", is ordinary text.
    while decoded.chars().nth(1).is_some()
        && decoded.as_bytes().last() == text.as_bytes().get(length - 1)
    {
        decoded.pop();
        length -= 1;
    }
    (decoded, length)
}

/// The tags and the text between them, with their bytes.
fn pieces(html: &str) -> Vec<(Piece, Range<usize>)> {
    let string = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let (mut name, mut attribute, mut hides, mut start) = (String::new(), Vec::new(), false, 0);
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        match event {
            CallbackEvent::OpenStartTag { name: opened } => {
                (name, hides, start) = (string(opened), false, span.start)
            }
            CallbackEvent::AttributeName { name } => {
                hides |= name == b"hidden";
                name.clone_into(&mut attribute);
            }
            CallbackEvent::AttributeValue { value } => {
                hides |= match &attribute[..] {
                    b"role" => HIDDEN_ROLES.contains(&&*string(value)),
                    b"aria-hidden" => value == b"true",
                    b"style" => string(value).replace(' ', "").contains("display:none"),
                    _ => false,
                };
            }
            CallbackEvent::CloseStartTag { self_closing } => {
                let name = std::mem::take(&mut name);
                return Some((
                    Some(Piece::Start {
                        name,
                        hides,
                        is_empty: self_closing,
                    }),
                    start..span.end,
                ));
            }
            CallbackEvent::EndTag { name } => {
                return Some((Some(Piece::End(string(name))), span.start..span.end));
            }
            CallbackEvent::Comment { .. }
            | CallbackEvent::Doctype { .. }
            | CallbackEvent::ProcessingInstruction { .. } => {
                return Some((None, span.start..span.end));
            }
            _ => {}
        }
        None
    });
    let mut tokens = Tokenizer::new_with_emitter(html, emitter);
    // Text is whatever lies between the tags, which no normalising of the tokeniser's can shift.
    let (mut pieces, mut end) = (Vec::new(), 0);
    while let Some(Ok((piece, range))) = tokens.next() {
        if let Some(state) = piece.as_ref().and_then(Piece::raw_state) {
            tokens.set_state(state);
        }
        let start = html.floor_char_boundary(range.start).max(end);
        pieces.push((Piece::Text, end..start));
        end = html.ceil_char_boundary(range.end).max(start);
        pieces.extend(piece.map(|piece| (piece, start..end)));
    }
    pieces.push((Piece::Text, end..html.len()));
    pieces
}

/// Takes off what the next window may show to be something else, and returns where that starts.
fn drop_unfinished(pieces: &mut Vec<(Piece, Range<usize>)>, html: &str) -> usize {
    let tail = pieces.pop().expect("text ends the pieces").1;
    let is_raw = pieces
        .last()
        .is_some_and(|(piece, _)| piece.raw_state().is_some());
    if is_raw {
        return pieces.pop().map_or(0, |(_, tag)| tag.start);
    }
    if tail.is_empty() {
        // A comment may have been cut short.
        return pieces.last().map_or(0, |(_, range)| range.end);
    }
    let text = &html[tail.clone()];
    let opens_tag = |&(at, _): &(usize, &str)| !text[at + 1..].starts_with(' ');
    let sure = text.match_indices('<').find(opens_tag).map(|(at, _)| at);
    let end = tail.start + sure.or_else(|| text.rfind([' ', '\n'])).unwrap_or(0);
    pieces.push((Piece::Text, tail.start..end));
    end
}
