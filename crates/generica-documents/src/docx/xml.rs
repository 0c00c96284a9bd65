//! Walks an XML part, without the elements that a reader of the final text does not see.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::Refusal;
use crate::limits::Deadline;

/// Tracked changes' earlier states, the second copy of a text box, and phonetic guides.
const UNSEEN: [&str; 7] = [
    "del",
    "moveFrom",
    "pPrChange",
    "rPrChange",
    "Fallback",
    "rt",
    "tabs",
];

/// Names lack their prefix.
pub(super) enum Node<'a> {
    Open(&'a str, &'a BytesStart<'a>),
    Close(&'a str),
    Text(&'a str),
    /// An element that was passed over whole.
    Unseen(&'a str),
}

pub(super) fn walk(
    xml: &str,
    deadline: Deadline,
    mut visit: impl FnMut(Node),
) -> Result<(), Refusal> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut depth = 0;
    loop {
        deadline.check()?;
        match reader.read_event().map_err(Refusal::damaged)? {
            Event::Start(tag) if UNSEEN.contains(&tag.local_name().as_ref()) => {
                reader.read_to_end(tag.name()).map_err(Refusal::damaged)?;
                visit(Node::Unseen(tag.local_name().as_ref()));
            }
            Event::Start(tag) => {
                depth += 1;
                visit(Node::Open(tag.local_name().as_ref(), &tag));
            }
            Event::End(tag) => {
                depth -= 1;
                visit(Node::Close(tag.local_name().as_ref()));
            }
            Event::Text(text) => visit(Node::Text(&text.xml10_content())),
            Event::CData(text) => visit(Node::Text(&text.xml10_content())),
            Event::GeneralRef(name) => {
                let entity = format!("&{};", name.xml10_content());
                visit(Node::Text(&unescape(&entity).map_err(Refusal::damaged)?));
            }
            Event::Eof if depth > 0 => return Err(Refusal::damaged("its XML ends early")),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

pub(super) fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = tag.attributes();
    let mut attributes = attributes.with_checks(false).map_while(Result::ok);
    let found = attributes.find(|it| it.key.local_name().as_ref() == name)?;
    Some(found.value.into_owned())
}
