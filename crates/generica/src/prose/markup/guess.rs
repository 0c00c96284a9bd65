//! Tells the markup of a text that has no file name.

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag};

use super::Markup;

/// How many bytes of a text are looked at.
pub(crate) const SAMPLE: usize = 64 << 10;

/// What only a web page starts with.
const PAGE_STARTS: [&str; 9] = [
    "<!doctype html",
    "<html",
    "<head",
    "<body",
    "<article",
    "<div",
    "<p>",
    "<p ",
    "<h1",
];
/// The tags that lay out a part of one.
const BLOCK_ENDS: [&str; 5] = ["</p>", "</div>", "</li>", "</td>", "</body>"];

/// Text among a few tags counts as Markdown, which reads them and also heeds blank lines.
pub(crate) fn markup(text: &str) -> Markup {
    let text = text.trim_start();
    let sample = &text[..text.floor_char_boundary(SAMPLE)];
    if sample.starts_with('<') {
        let sample = sample.to_ascii_lowercase();
        if PAGE_STARTS.iter().any(|start| sample.starts_with(start))
            || BLOCK_ENDS.iter().any(|end| sample.contains(end))
        {
            return Markup::Html;
        }
    }
    let is_marked = |(event, range): (Event, std::ops::Range<usize>)| {
        let source = &sample[range.clone()];
        match event {
            Event::Start(Tag::Emphasis | Tag::Strong) => {
                !sample[..range.start].ends_with(char::is_alphanumeric)
                    && source.contains(char::is_alphabetic)
            }
            Event::Start(Tag::Link { link_type, .. }) => link_type == LinkType::Inline,
            Event::Start(Tag::Heading { .. }) => source.starts_with('#'),
            // A row of tildes is a rule in plain text.
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => source.starts_with('`'),
            Event::Start(Tag::Image { .. } | Tag::Table(_)) => true,
            // Plain text may `quote' with a backtick.
            Event::Code(code) => !code.contains('\''),
            // "a <b and c> d" has an opening tag, but only markup has a closing one.
            Event::InlineHtml(tag) | Event::Html(tag) => {
                tag.contains("</") || tag.contains("/>") || tag.eq_ignore_ascii_case("<br>")
            }
            Event::Text(text) => source.starts_with('&') && *text != *source,
            _ => false,
        }
    };
    let events = || Parser::new_ext(sample, Options::ENABLE_TABLES).into_offset_iter();
    if sample.contains(['*', '_', '[', '#', '`', '|', '<', '&']) && events().any(is_marked) {
        Markup::Markdown
    } else {
        Markup::Text
    }
}
