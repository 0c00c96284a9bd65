//! Where a reader would look for a sentence.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::Serialize;

use crate::prose::Block;

/// Where something starts in a document. Each format has one of these numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Place {
    /// Its line in text, Markdown or HTML, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// Its page in a PDF, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
    /// Its paragraph in a docx file, from 1. Empty paragraphs are not counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paragraph: Option<usize>,
}

/// Counts the lines of a text as it streams by.
#[derive(Default)]
pub(crate) struct LineCounter {
    /// The first character and the place of each line that a block may yet need.
    starts: VecDeque<(usize, Place)>,
    characters: usize,
    breaks: usize,
    is_mid_line: bool,
    is_after_return: bool,
}

impl LineCounter {
    pub fn count(&mut self, text: &str) {
        for c in text.chars() {
            if c == '\r' || c == '\n' {
                self.breaks += usize::from(c == '\r' || !self.is_after_return);
                self.is_mid_line = false;
            } else if !self.is_mid_line && !c.is_whitespace() {
                let place = Place {
                    line: Some(self.breaks + 1),
                    ..Place::default()
                };
                self.starts.push_back((self.characters, place));
                self.is_mid_line = true;
            }
            self.is_after_return = c == '\r';
            self.characters += 1;
        }
    }

    /// Forgets the lines that end before a character.
    pub fn forget_before(&mut self, character: usize) {
        let started = self.starts.partition_point(|&(at, _)| at <= character);
        self.starts.drain(..started.saturating_sub(1));
    }

    /// Blocks must come in order.
    pub fn locate(&mut self, block: &mut Block) {
        let source = block.source(0..block.text.len());
        self.forget_before(source.start);
        let within = self.starts.iter().take_while(|&&(at, _)| at < source.end);
        block.places = within.copied().collect();
    }
}
