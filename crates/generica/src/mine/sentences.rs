//! The sentences of a passage, each with the prose before it.

use std::ops::Range;

use generica_english::segment;

use super::passage::{self, Passage};
use crate::prose::Block;

pub(crate) struct Sentences<'a> {
    passage: &'a Passage,
    /// The passage's blocks, after the prose that precedes it.
    prose: String,
    /// Where each block starts in `prose`.
    offsets: Vec<usize>,
}

/// A sentence or a heading.
pub(crate) struct Sentence<'a> {
    /// The index of its block in the passage.
    pub(super) index: usize,
    pub(super) block: &'a Block,
    /// Its bytes in the block.
    pub(super) range: Range<usize>,
    /// All up to its end.
    prose: &'a str,
}

impl<'a> Sentences<'a> {
    pub fn of(passage: &'a Passage) -> Self {
        let mut prose = passage.before.clone();
        let append = |block: &Block| {
            passage::append(&mut prose, block);
            prose.len() - block.text.len()
        };
        let offsets = passage.blocks.iter().map(append).collect();
        Self {
            passage,
            prose,
            offsets,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Sentence<'_>> {
        let blocks = self.passage.blocks.iter().zip(&self.offsets).enumerate();
        blocks.flat_map(move |(index, (block, offset))| {
            let sentence = move |range: Range<usize>| Sentence {
                index,
                block,
                prose: &self.prose[..offset + range.end],
                range,
            };
            segment::sentences(&block.text).into_iter().map(sentence)
        })
    }
}

impl<'a> Sentence<'a> {
    pub fn text(&self) -> &'a str {
        &self.block.text[self.range.clone()]
    }

    /// The prose before its byte `at`.
    pub(super) fn before(&self, at: usize) -> &'a str {
        &self.prose[..self.prose.len() - self.range.len() + at]
    }

    /// The characters of the document that some of its bytes came from.
    pub(super) fn source(&self, bytes: &Range<usize>) -> Range<usize> {
        (self.block).source(self.range.start + bytes.start..self.range.start + bytes.end)
    }

    /// Whether its byte `at` is within a quotation, which may have begun in an earlier sentence.
    pub(super) fn is_quoted(&self, at: usize) -> bool {
        ends_in_quotation(&self.block.text[..self.range.start + at])
    }
}

/// Whether a quotation that begins in `text` is still open at its end.
pub(super) fn ends_in_quotation(text: &str) -> bool {
    text.rfind('“') > text.rfind('”') || text.matches('"').count() % 2 == 1
}

/// The last whole characters that fit in `count` bytes.
pub(super) fn last_bytes(text: &str, count: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(count))..]
}
