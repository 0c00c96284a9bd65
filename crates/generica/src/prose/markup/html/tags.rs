//! Tags and their places in the source, and entities.

use std::ops::Range;

use html5gum::emitters::callback::{Callback, CallbackEmitter, CallbackEvent};
use html5gum::{Emitter, Span, State, StringReader, Tokenizer};

/// Elements whose content is no part of the running text.
const HIDDEN: &[&str] = &[
    "script", "style", "noscript", "template", "title", "nav", "footer", "menu", "pre", "svg",
    "math", "button", "select", "textarea", "iframe", "object", "canvas", "dialog", "del", "rt",
    "rp", "noembed", "noframes",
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
/// Pages hide these until a script has run, so their attributes hide nothing here.
const WHOLE_PAGE: &[&str] = &["html", "body"];
/// The longest name that an entity has.
const LONGEST_ENTITY: usize = 32;

pub(super) enum Token {
    Start(StartTag),
    End(String),
    /// A comment, doctype or processing instruction.
    Other,
}

#[derive(Default)]
pub(super) struct StartTag {
    pub name: String,
    /// Whether its name or an attribute keeps its content out of the prose.
    pub hides: bool,
    /// Whether it ends in `/>`.
    pub is_empty: bool,
}

type Located = (Token, Range<usize>);

/// Everything in some HTML but its text, with the bytes that it takes.
pub(super) struct Tokens<'a> {
    html: &'a str,
    tokenizer: Tokenizer<StringReader<'a>, CallbackEmitter<TagBuilder, Located, usize>>,
}

impl<'a> Tokens<'a> {
    /// `raw` is the element that `html` starts in, if its content is not markup.
    pub fn new(html: &'a str, raw: Option<&(String, State)>) -> Self {
        let mut emitter = CallbackEmitter::new(TagBuilder::default());
        emitter.set_last_start_tag(raw.map(|(name, _)| name.as_bytes()));
        let tokenizer = Tokenizer::new_with_emitter(html, emitter);
        Self { html, tokenizer }
    }

    /// Takes all up to the end tag of the open element for text.
    pub fn read_raw(&mut self, state: State) {
        self.tokenizer.set_state(state);
    }
}

impl Iterator for Tokens<'_> {
    type Item = Located;

    fn next(&mut self) -> Option<Located> {
        let Ok((token, bytes)) = self.tokenizer.next()?;
        let start = self.html.floor_char_boundary(bytes.start);
        Some((token, start..self.html.ceil_char_boundary(bytes.end)))
    }
}

/// Gathers the parts of a start tag, which the tokeniser reports one by one.
#[derive(Default)]
struct TagBuilder {
    tag: StartTag,
    start: usize,
    attribute: Vec<u8>,
}

impl Callback<Located, usize> for TagBuilder {
    fn handle_event(&mut self, event: CallbackEvent<'_>, span: Span<usize>) -> Option<Located> {
        match event {
            CallbackEvent::OpenStartTag { name } => {
                self.tag.name = String::from_utf8_lossy(name).into_owned();
                self.tag.hides = HIDDEN.contains(&&*self.tag.name);
                self.start = span.start;
            }
            CallbackEvent::AttributeName { name } => {
                self.tag.hides |= name == b"hidden";
                name.clone_into(&mut self.attribute);
            }
            CallbackEvent::AttributeValue { value } => {
                self.tag.hides |= attribute_hides(&self.attribute, value);
            }
            CallbackEvent::CloseStartTag { self_closing } => {
                let mut tag = std::mem::take(&mut self.tag);
                tag.hides &= !WHOLE_PAGE.contains(&&*tag.name);
                tag.is_empty = self_closing;
                return Some((Token::Start(tag), self.start..span.end));
            }
            CallbackEvent::EndTag { name } => {
                let name = String::from_utf8_lossy(name).into_owned();
                return Some((Token::End(name), span.start..span.end));
            }
            CallbackEvent::Comment { .. }
            | CallbackEvent::Doctype { .. }
            | CallbackEvent::ProcessingInstruction { .. } => {
                return Some((Token::Other, span.start..span.end));
            }
            CallbackEvent::String { .. } | CallbackEvent::Error(_) => {}
        }
        None
    }
}

fn attribute_hides(name: &[u8], value: &[u8]) -> bool {
    let text = || String::from_utf8_lossy(value);
    match name {
        b"role" => HIDDEN_ROLES.contains(&&*text()),
        b"aria-hidden" => value == b"true",
        b"style" => text().replace(' ', "").contains("display:none"),
        _ => false,
    }
}

/// What the entity at the start of `text` stands for, and its length. A bare "&" stands for itself.
pub(super) fn entity(text: &str) -> (String, usize) {
    let name = text[1..]
        .bytes()
        .take(LONGEST_ENTITY)
        .take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'#');
    let mut length = 1 + name.count();
    length += usize::from(text[length..].starts_with(';'));
    let decoded = Tokenizer::new(&text[..length]).find_map(|token| match token {
        Ok(html5gum::Token::String(bytes)) => Some(String::from_utf8_lossy(&bytes).into_owned()),
        _ => None,
    });
    let Some(mut decoded) = decoded else {
        return ("&".to_owned(), 1);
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
