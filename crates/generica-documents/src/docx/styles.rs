//! The few properties of paragraphs and runs that matter to their text.

use std::collections::HashMap;

use quick_xml::events::BytesStart;

use super::xml::{self, Node};
use crate::Refusal;
use crate::limits::Deadline;

/// Ends a circle of styles that are based on each other.
const LONGEST_ANCESTRY: usize = 20;

/// What is `None` is inherited.
#[derive(Clone, Default)]
pub(super) struct Properties {
    style: Option<String>,
    pub is_heading: Option<bool>,
    pub is_listed: Option<bool>,
    pub is_hidden: Option<bool>,
    pub is_raised: Option<bool>,
    pub is_note_mark: Option<bool>,
}

impl Properties {
    /// Takes in an element, if it is a property.
    pub fn set(&mut self, name: &str, tag: &BytesStart) {
        let value = || xml::attribute(tag, "val").unwrap_or_default();
        match name {
            "pStyle" | "rStyle" | "basedOn" => self.style = Some(value()),
            "outlineLvl" => self.is_heading = Some(value() != "9"),
            "numId" => self.is_listed = Some(value() != "0"),
            "vanish" => self.is_hidden = Some(!["0", "false", "off"].contains(&&*value())),
            "vertAlign" => self.is_raised = Some(value() == "superscript"),
            // Built-in styles have English names in every language.
            "name" => match value().to_lowercase().trim_end_matches(char::is_numeric) {
                "heading " | "title" | "subtitle" | "toc " => self.is_heading = Some(true),
                "footnote reference" | "endnote reference" => self.is_note_mark = Some(true),
                _ => {}
            },
            _ => {}
        }
    }
}

#[derive(Default)]
pub(super) struct Styles(HashMap<String, Properties>);

impl Styles {
    pub fn read(xml: &str, deadline: Deadline) -> Result<Self, Refusal> {
        let mut styles = HashMap::new();
        let mut open = None;
        xml::walk(xml, deadline, |node| match (node, &mut open) {
            (Node::Open("style", tag), _) => {
                open = xml::attribute(tag, "styleId").map(|id| (id, Properties::default()));
            }
            (Node::Open(name, tag), Some((_, properties))) => properties.set(name, tag),
            (Node::Close("style"), _) => styles.extend(open.take()),
            _ => {}
        })?;
        Ok(Self(styles))
    }

    /// A property as it is set directly, or else by the nearest style.
    pub fn get(&self, own: &Properties, property: fn(&Properties) -> Option<bool>) -> Option<bool> {
        std::iter::successors(Some(own), |it| self.0.get(it.style.as_ref()?))
            .take(LONGEST_ANCESTRY)
            .find_map(property)
    }
}
