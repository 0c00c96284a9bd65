//! The part of a document that is held at once.

/// How many bytes of a document are held at once, unless one tag or code block needs more.
pub(crate) const WINDOW: usize = 256 << 10;

/// A part of a document, whose bytes can be located in the whole.
pub(super) struct Window<'a> {
    pub text: &'a str,
    /// Whether the document ends with it.
    pub is_last: bool,
    /// The byte that was last asked about.
    byte: usize,
    /// The characters of the document before that byte.
    characters: usize,
}

impl<'a> Window<'a> {
    /// `text` starts at character `start` of the document.
    pub fn new(text: &'a str, start: usize, is_last: bool) -> Self {
        Self {
            text,
            is_last,
            byte: 0,
            characters: start,
        }
    }

    /// How many characters of the document precede a byte of the window.
    pub fn position(&mut self, byte: usize) -> usize {
        if byte < self.byte {
            self.characters -= self.text[byte..self.byte].chars().count();
        } else {
            self.characters += self.text[self.byte..byte].chars().count();
        }
        self.byte = byte;
        self.characters
    }
}
