//! Markdown: prose is what is left without code, images, front matter and footnote marks.

use std::ops::Range;

use pulldown_cmark::{BrokenLink, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::window::{WINDOW, Window};
use super::{html, text};
use crate::prose::{Prose, Role};

#[derive(Default)]
pub(super) struct Reader {
    is_past_start: bool,
    /// Whether the last window ended inside a very long paragraph.
    is_mid_paragraph: bool,
    /// Whether no text has followed a paragraph's line break yet.
    is_after_break: bool,
    /// How many code blocks, images and the like are open.
    hidden: usize,
    /// Blocks of HTML share their state, since an element may span several.
    html: html::Reader,
    /// Where Markdown is only a guess, line breaks, indents and tildes mean what they do in plain text.
    pub as_typed: Option<text::Reader>,
}

impl Reader {
    /// Returns how many bytes it has read.
    pub fn read(&mut self, window: &mut Window, prose: &mut Prose) -> usize {
        let mut options = Options::ENABLE_TABLES
            | Options::ENABLE_OLD_FOOTNOTES
            | Options::ENABLE_STRIKETHROUGH
            | Options::ENABLE_TASKLISTS
            | Options::ENABLE_GFM
            | Options::ENABLE_HEADING_ATTRIBUTES;
        // The parser would take any text between two rules for front matter.
        if !self.is_past_start && window.text.starts_with(['-', '+']) {
            options |= Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
                | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
        }
        let (end, is_mid_paragraph) = if window.is_last {
            (window.text.len(), false)
        } else {
            safe_end(window.text, parse(window.text, options))
        };
        if end == 0 {
            return 0;
        }
        for (event, range) in parse(&window.text[..end], options) {
            match event {
                Event::Start(Tag::Paragraph) if std::mem::take(&mut self.is_mid_paragraph) => {}
                Event::End(TagEnd::Paragraph) if is_mid_paragraph => {
                    prose.space(window.position(end - 1));
                }
                _ => self.take(event, range, window, prose),
            }
        }
        self.is_past_start = true;
        self.is_mid_paragraph = is_mid_paragraph;
        end
    }

    fn take(&mut self, event: Event, range: Range<usize>, window: &mut Window, prose: &mut Prose) {
        let source = &window.text[range.clone()];
        let is_guess = self.as_typed.is_some();
        match event {
            Event::Start(Tag::CodeBlock(_)) if is_guess && !source.starts_with("```") => {}
            Event::End(TagEnd::CodeBlock) if self.hidden == 0 => prose.start(Role::Paragraph),
            Event::Start(
                Tag::CodeBlock(_) | Tag::MetadataBlock(_) | Tag::Image { .. } | Tag::Strikethrough,
            ) => self.hidden += 1,
            Event::End(
                TagEnd::CodeBlock
                | TagEnd::MetadataBlock(_)
                | TagEnd::Image
                | TagEnd::Strikethrough,
            ) => self.hidden -= 1,
            _ if self.hidden > 0 => {}
            Event::Start(Tag::HtmlBlock) => {
                let mut block = Window::new(source, window.position(range.start), true);
                self.html.read(&mut block, prose);
            }
            Event::Start(Tag::Heading { .. }) => prose.start(Role::Heading),
            Event::Start(Tag::Item | Tag::TableCell) => prose.start(Role::Item),
            // The first paragraph of an item keeps the item's role.
            Event::Start(Tag::Paragraph) if prose.text().is_empty() => {}
            Event::Start(Tag::Paragraph)
            | Event::End(
                TagEnd::Paragraph
                | TagEnd::Heading(_)
                | TagEnd::Item
                | TagEnd::TableCell
                | TagEnd::HtmlBlock,
            ) => prose.start(Role::Paragraph),
            // "2*3*4"
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis)
                if is_guess && window.text[..range.start].ends_with(char::is_alphanumeric) =>
            {
                let is_start = matches!(event, Event::Start(_));
                let at = if is_start { range.start } else { range.end - 1 };
                prose.push("*", window.position(at));
            }
            Event::Text(text) | Event::Code(text) => {
                let marker = self.begin_typed_line(&window.text[range.start..], prose);
                let start = window.position(range.start);
                // The marks around code count as part of it, so that a span never splits them.
                if *text == *source {
                    let marker = source.floor_char_boundary(marker);
                    prose.push(&source[marker..], window.position(range.start + marker))
                } else {
                    prose.push_spelled(&text, start..window.position(range.end))
                }
            }
            Event::SoftBreak | Event::HardBreak => {
                self.is_after_break = true;
                prose.space(window.position(range.start));
            }
            Event::InlineHtml(tag) if tag.to_ascii_lowercase().starts_with("<br") => {
                prose.space(window.position(range.start));
            }
            Event::InlineHtml(tag) if tag.starts_with("<sup") => prose.is_raised = true,
            Event::InlineHtml(tag) if tag.starts_with("</sup") => prose.is_raised = false,
            _ => {}
        }
    }

    /// If `rest` starts a line that is read as typed, returns how many of its bytes are no prose.
    fn begin_typed_line(&mut self, rest: &str, prose: &mut Prose) -> usize {
        let (role, is_first) = (prose.role(), prose.text().is_empty());
        let starts_line = std::mem::take(&mut self.is_after_break) || is_first;
        let reader = self.as_typed.as_mut();
        let Some(reader) = reader.filter(|_| starts_line && role != Role::Heading) else {
            return 0;
        };
        let line = rest.chars().take_while(|c| !"\r\n".contains(*c));
        let line: String = line.take(1000).filter(|c| !"*_`]".contains(*c)).collect();
        let marker = reader.begin_line(&line, prose);
        if is_first && marker == 0 {
            prose.start(role);
        }
        marker
    }
}

fn parse(text: &str, options: Options) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    // "[text][label]" is a link even if its label is defined in another window, but "[3][4]" is not.
    let resolve = move |link: BrokenLink| {
        let is_citation = text[link.span.start + 1..].starts_with(|c: char| c.is_ascii_digit());
        (link.link_type != LinkType::Shortcut && !is_citation).then(|| ("".into(), "".into()))
    };
    Parser::new_with_broken_link_callback(text, options, Some(resolve)).into_offset_iter()
}

/// How much of a window can be read without what follows, and whether that ends mid-paragraph.
/// It is all but the last block or list item, which may go on.
fn safe_end<'a>(
    text: &str,
    events: impl Iterator<Item = (Event<'a>, Range<usize>)>,
) -> (usize, bool) {
    let mut depth = 0;
    let mut last = 0;
    let mut is_paragraph = false;
    for (event, range) in events {
        match event {
            Event::Start(tag) => {
                if depth == 0 || (depth == 1 && matches!(tag, Tag::Item | Tag::Paragraph)) {
                    last = range.start;
                    is_paragraph = depth == 0 && tag == Tag::Paragraph;
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    match text[..last].rfind('\n') {
        Some(newline) => (newline + 1, false),
        None if is_paragraph && text.len() >= WINDOW => {
            // Between two plain words, no mark can take on a new meaning.
            let is_gap = |three: &[u8]| {
                three[0].is_ascii_lowercase() && three[1] == b' ' && three[2].is_ascii_lowercase()
            };
            text.as_bytes()
                .windows(3)
                .rposition(is_gap)
                .map_or((0, false), |at| (at + 2, true))
        }
        None => (0, false),
    }
}
