//! Cuts a document into passages, which can be mined apart from each other.

use std::ops::Range;

use serde::Serialize;

use super::Miner;
use crate::prose::Block;
use crate::prose::markup::Failure;

/// Some paragraphs of one document, free of markup, with the text that precedes them.
///
/// What it serialises to identifies it, and is no stable format.
#[derive(Clone, Debug, Serialize)]
pub struct Passage {
    pub(super) doc_id: String,
    pub(super) starts_document: bool,
    /// As much of the earlier prose as a context can need.
    #[serde(skip)]
    pub(super) before: String,
    pub(super) blocks: Vec<Block>,
}

impl Passage {
    /// The name of its document.
    pub fn doc_id(&self) -> &str {
        &self.doc_id
    }

    /// Its text without markup, with an empty line after each paragraph.
    pub fn prose(&self) -> String {
        let texts = self.blocks.iter().map(|block| &*block.text);
        texts.flat_map(|text| [text, "\n\n"]).collect()
    }

    /// How many characters of the document precede its end.
    pub(crate) fn end(&self) -> usize {
        let end = |block: &Block| block.source(0..block.text.len()).end;
        self.blocks.last().map_or(0, end)
    }

    /// The bytes of a block that are `text`, and came from the document's character `start` on.
    pub(crate) fn find(&self, index: usize, text: &str, start: usize) -> Option<Range<usize>> {
        let block = &self.blocks[index];
        let places = block.text.match_indices(text);
        places
            .map(|(at, _)| at..at + text.len())
            .find(|bytes| !bytes.is_empty() && block.source(bytes.clone()).start == start)
    }

    pub(crate) fn starts_document(&self) -> bool {
        self.starts_document
    }

    pub(crate) fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub(crate) fn block_text(&self, index: usize) -> &str {
        &self.blocks[index].text
    }

    /// How many bytes of prose it has.
    pub(crate) fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.text.len()).sum()
    }
}

/// The passages of one document. Even an empty document has one.
pub(super) struct Passages {
    blocks: Box<dyn Iterator<Item = Result<Block, Failure>> + Send>,
    doc_id: String,
    context: usize,
    most_bytes: usize,
    /// `None` before the first passage.
    before: Option<String>,
    failure: Option<Failure>,
}

impl Passages {
    /// Each passage gets as much text before it as `miner` looks at.
    pub fn new(
        blocks: impl Iterator<Item = Result<Block, Failure>> + Send + 'static,
        doc_id: &str,
        miner: &Miner,
    ) -> Self {
        Self {
            blocks: Box::new(blocks),
            doc_id: doc_id.into(),
            context: miner.look_back(),
            most_bytes: miner.passage_bytes,
            before: None,
            failure: None,
        }
    }
}

impl Iterator for Passages {
    type Item = Result<Passage, Failure>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut blocks = Vec::new();
        let mut bytes = 0;
        while bytes < self.most_bytes && self.failure.is_none() {
            match self.blocks.next() {
                Some(Ok(block)) => {
                    bytes += block.text.len();
                    blocks.push(block);
                }
                Some(Err(failure)) => self.failure = Some(failure),
                None => break,
            }
        }
        let starts_document = self.before.is_none();
        let before = self.before.get_or_insert_default();
        if blocks.is_empty() && (!starts_document || self.failure.is_some()) {
            return self.failure.take().map(Err);
        }
        let mut prose = before.clone();
        for block in &blocks {
            append(&mut prose, block);
        }
        // One character more shows whether a context would start inside a word.
        let kept = last_characters(&prose, self.context.saturating_add(1)).to_owned();
        let before = std::mem::replace(before, kept);
        Some(Ok(Passage {
            doc_id: self.doc_id.clone(),
            starts_document,
            before,
            blocks,
        }))
    }
}

/// Adds a block to running prose, on a line of its own.
pub(super) fn append(prose: &mut String, block: &Block) {
    if !prose.is_empty() {
        prose.push(if block.continues { ' ' } else { '\n' });
    }
    prose.push_str(&block.text);
}

/// The last whole words of `prose` that fit in `characters`.
pub(super) fn context(prose: &str, characters: usize) -> &str {
    let prose = prose.trim_end();
    let tail = last_characters(prose, characters.saturating_add(1));
    if tail.chars().count() <= characters {
        return tail;
    }
    tail.split_once([' ', '\n']).map_or("", |(_, words)| words)
}

fn last_characters(text: &str, count: usize) -> &str {
    let start = text.char_indices().rev().take(count).last();
    &text[start.map_or(text.len(), |(at, _)| at)..]
}
