//! HTML: prose is the visible text outside scripts, code, forms and a site's navigation.
//!
//! No library gives both source offsets and HTML's tree, so two share the work: `html5gum` says
//! where each tag is, and `html5ever` which elements are open there.

mod charset;
mod tags;
mod tree;

use std::ops::Range;

pub(super) use self::charset::declared_encoding;
use self::tags::{StartTag, Token, Tokens};
use self::tree::Tree;
use super::window::Window;
use crate::prose::{Prose, Role};

/// Elements that a sentence runs through.
const INLINE: &[&str] = &[
    "a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i",
    "img", "ins", "kbd", "mark", "math", "nobr", "q", "rb", "rp", "rt", "ruby", "s", "samp",
    "script", "small", "span", "strong", "style", "sub", "sup", "svg", "time", "tt", "u", "var",
    "wbr",
];

#[derive(Default)]
pub(super) struct Reader {
    tree: Tree,
    /// The open element whose content is not markup, as a script's is not, and how to read that.
    raw: Option<(String, html5gum::State)>,
    /// The name of the hidden element that opened last. Its end tag ends no block.
    hidden: Option<String>,
    /// Whether nothing but white space has followed a `<br>`.
    follows_break: bool,
    role: Role,
}

impl Reader {
    /// Returns how many bytes it has read.
    pub fn read(&mut self, window: &mut Window, prose: &mut Prose) -> usize {
        let html = window.text;
        let mut tokens = Tokens::new(html, self.raw.as_ref());
        let mut read = 0;
        loop {
            if let Some((_, state)) = self.raw {
                tokens.read_raw(state);
            }
            let Some((token, range)) = tokens.next() else {
                break;
            };
            // Text is whatever lies between tokens, which no normalising of the tokeniser's can shift.
            let start = range.start.max(read);
            self.text(read..start, window, prose);
            if matches!(token, Token::Other) && range.end == html.len() && !window.is_last {
                // A comment may have been cut short.
                return start;
            }
            match token {
                Token::Start(tag) => self.start_tag(tag, window.position(start), prose),
                Token::End(name) => self.end_tag(&name, prose),
                Token::Other => {}
            }
            read = range.end.max(start);
        }
        let end = if window.is_last {
            html.len()
        } else if self.raw.is_some() {
            read
        } else {
            read + certain_text(&html[read..])
        };
        self.text(read..end, window, prose);
        end
    }

    fn start_tag(&mut self, tag: StartTag, at: usize, prose: &mut Prose) {
        let opened = self.tree.open(&tag.name, tag.hides);
        if opened.is_in_view {
            self.start_element(&tag.name, at, prose);
            self.hidden = (tag.hides && !tag.is_empty).then(|| tag.name.clone());
        }
        if tag.is_empty {
            // As in XHTML. By HTML's rules a `<title/>` would swallow the page.
            self.tree.close(&tag.name);
            prose.is_raised &= tag.name != "sup";
        } else {
            self.raw = opened.raw_state.map(|state| (tag.name, state));
        }
    }

    fn start_element(&mut self, name: &str, at: usize, prose: &mut Prose) {
        match name {
            "br" => {
                if std::mem::replace(&mut self.follows_break, true) {
                    prose.start(self.role);
                }
                return prose.space(at);
            }
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "th" => self.role = Role::Heading,
            "li" | "td" | "dd" | "dt" => self.role = Role::Item,
            "sup" => return prose.is_raised = true,
            _ if INLINE.contains(&name) => return,
            _ => {}
        }
        prose.start(self.role);
    }

    fn end_tag(&mut self, name: &str, prose: &mut Prose) {
        self.raw = None;
        self.tree.close(name);
        prose.is_raised &= name != "sup";
        if !self.tree.is_in_view() {
            return;
        }
        let was_hidden = self.hidden.take().is_some_and(|hidden| hidden == name);
        if !was_hidden && !INLINE.contains(&name) && name != "br" {
            self.role = Role::Paragraph;
            prose.start(self.role);
        }
    }

    /// Adds text from its source, so that each entity is placed exactly.
    fn text(&mut self, range: Range<usize>, window: &mut Window, prose: &mut Prose) {
        let text = &window.text[range.clone()];
        if text.is_empty() || !self.tree.shows(text) {
            return;
        }
        let words = text.trim_start();
        if !words.is_empty()
            && std::mem::take(&mut self.follows_break)
            && break_ends_block(prose.text(), words)
        {
            prose.start(self.role);
        }
        let mut rest = text;
        while !rest.is_empty() {
            let position = window.position(range.end - rest.len());
            let length = if rest.starts_with('&') {
                let (decoded, length) = tags::entity(rest);
                prose.push_spelled(&decoded, position..position + length);
                length
            } else {
                let length = rest.find('&').unwrap_or(rest.len());
                prose.push(&rest[..length], position);
                length
            };
            rest = &rest[length..];
        }
    }
}

/// Whether a single `<br>` between these texts is more than a wrapped line.
fn break_ends_block(before: &str, after: &str) -> bool {
    let last_word = before.rsplit(' ').next().unwrap_or("");
    let goes_on = last_word.ends_with(',') || generica_english::is_function_word(last_word);
    after.starts_with(char::is_uppercase) && !goes_on
}

/// How many bytes of a window's `tail` the next window cannot show to be a tag or an entity.
fn certain_text(tail: &str) -> usize {
    let mut brackets = tail.match_indices('<').map(|(at, _)| at);
    let tag = brackets.find(|at| !tail[at + 1..].starts_with(' '));
    tag.or_else(|| tail.rfind([' ', '\n'])).unwrap_or(0)
}
