//! Converts between tokens and text in the middle of a sentence.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use generica_engine::{EngineError, Token, Tokenizer};

/// Some tokenizers add or drop a space at the start of a text, so everything is put after this.
const ANCHOR: &str = "a";
/// A character has at most four bytes.
const MOST_PARTIAL_TOKENS: usize = 3;

/// What some tokens add to a text.
#[derive(Clone)]
pub(super) enum Piece {
    Text(Rc<str>),
    /// The last character needs more bytes.
    Partial,
    /// A special token, or bytes that are not UTF-8.
    Invalid,
}

pub(super) struct Speller<'a> {
    tokenizer: &'a dyn Tokenizer,
    /// Empty if the tokenizer cannot write the anchor.
    anchor: Vec<Token>,
    pieces: RefCell<HashMap<Token, Piece>>,
}

impl<'a> Speller<'a> {
    pub fn new(tokenizer: &'a dyn Tokenizer) -> Self {
        Self {
            tokenizer,
            anchor: tokenizer.encode(ANCHOR).unwrap_or_default().tokens,
            pieces: RefCell::default(),
        }
    }

    /// What `tokens` add to a text that ends in a whole character.
    pub fn piece(&self, tokens: &[Token]) -> Result<Piece, EngineError> {
        let &[token] = tokens else {
            return self.decode(tokens);
        };
        if let Some(piece) = self.pieces.borrow().get(&token) {
            return Ok(piece.clone());
        }
        let piece = self.decode(tokens)?;
        self.pieces.borrow_mut().insert(token, piece.clone());
        Ok(piece)
    }

    fn decode(&self, tokens: &[Token]) -> Result<Piece, EngineError> {
        let anchored = self.tokenizer.decode(&[&self.anchor, tokens].concat())?;
        let text = match anchored.trim_start().strip_prefix(ANCHOR) {
            Some(text) if !self.anchor.is_empty() => text,
            _ => &anchored,
        };
        let whole = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
        Ok(
            if text.is_empty() || whole.contains(char::REPLACEMENT_CHARACTER) {
                Piece::Invalid
            } else if whole.len() == text.len() {
                Piece::Text(text.into())
            } else if tokens.len() <= MOST_PARTIAL_TOKENS {
                Piece::Partial
            } else {
                Piece::Invalid
            },
        )
    }

    /// The tokens of `text` straight after a word, if the tokenizer can write it.
    pub fn after_word(&self, text: &str) -> Option<Vec<Token>> {
        let anchor = if self.anchor.is_empty() { "" } else { ANCHOR };
        let tokens = self.alone(&format!("{anchor}{text}"))?;
        let own = tokens.strip_prefix(self.anchor.as_slice())?;
        (!own.is_empty()).then(|| own.to_vec())
    }

    /// The tokens of `text` on its own, if the tokenizer can write it.
    pub fn alone(&self, text: &str) -> Option<Vec<Token>> {
        let tokens = self.tokenizer.encode(text).ok()?.tokens;
        (!tokens.is_empty()).then_some(tokens)
    }
}
