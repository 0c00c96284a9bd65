//! The tagged words of a sentence, which can be edited in place and written out again.

use generica_english::inflect::{self, VerbForm};
use generica_english::segment;
use generica_english::syntax::{Lattice, Tag};
use generica_english::wordnet::{self, Pos};

#[derive(Clone, Debug)]
pub struct Word {
    /// Empty once removed, so that edits never shift an index.
    pub text: String,
    pub lower: String,
    pub tag: Tag,
    pub follows_space: bool,
}

impl Word {
    pub fn is(&self, lower: &str) -> bool {
        self.lower == lower
    }

    pub fn is_any(&self, lower: &[&str]) -> bool {
        lower.contains(&self.lower.as_str())
    }

    pub fn is_removed(&self) -> bool {
        self.text.is_empty()
    }

    pub fn set(&mut self, text: impl Into<String>) {
        self.text = text.into();
        self.lower = segment::normalise(&self.text);
    }

    pub fn remove(&mut self) {
        self.set("");
    }

    pub fn can_be(&self, pos: Pos) -> bool {
        !wordnet::base_forms(&self.lower, pos).is_empty()
    }

    pub fn is_in_wordnet(&self) -> bool {
        Pos::ALL.into_iter().any(|pos| self.can_be(pos))
    }

    /// Its lemma as a verb, whatever its tag.
    pub fn verb_lemma(&self) -> String {
        match self.lower.as_str() {
            "'s" | "'re" | "'m" => "be".to_owned(),
            "'ve" => "have".to_owned(),
            word => inflect::verb_lemma(word, self.tag.verb_form().unwrap_or(VerbForm::Base)),
        }
    }

    /// Whether it opens a relative or subordinate clause.
    pub fn opens_clause(&self) -> bool {
        matches!(
            self.tag,
            Tag::WhDeterminer | Tag::WhPronoun | Tag::WhPossessive | Tag::WhAdverb
        ) || (self.tag == Tag::Preposition
            && self.is_any(&[
                "that", "if", "because", "while", "unless", "although", "whether",
            ]))
    }
}

/// Writes words out, with single spaces where the sentence had any.
pub fn render(words: &[Word]) -> String {
    let mut text = String::new();
    for word in words.iter().filter(|word| !word.is_removed()) {
        if word.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&word.text);
    }
    text
}

/// The words of a sentence, with the means to tag them otherwise.
pub struct Sentence {
    pub words: Vec<Word>,
    /// It has one more word: a full stop, so that tags do not depend on the writer's punctuation.
    pub lattice: Lattice,
}

impl Sentence {
    /// Tags a sentence that has no closing punctuation.
    pub fn new(body: &str) -> Self {
        let mut ranges = segment::words(body);
        ranges.push(body.len()..body.len() + 1);
        let mut text = format!("{body}.");
        if is_title(body) {
            text.make_ascii_lowercase();
        }
        let lattice = Lattice::with_words(&text, ranges);
        let ranges = &lattice.words()[..lattice.words().len() - 1];
        let words = (ranges.iter().zip(lattice.best().tags).enumerate())
            .map(|(index, (range, tag))| Word {
                text: body[range.clone()].to_owned(),
                lower: segment::normalise(&body[range.clone()]),
                tag,
                follows_space: index == 0 || ranges[index - 1].end < range.start,
            })
            .collect();
        Self { words, lattice }
    }
}

/// Whether capitals say nothing of names, since every word has one that a title would give it.
pub fn is_title(text: &str) -> bool {
    const SMALL: &[&str] = &[
        "a", "an", "the", "and", "or", "but", "nor", "as", "at", "by", "for", "from", "in", "into",
        "of", "on", "over", "than", "that", "to", "up", "via", "with",
    ];
    (text.split_whitespace())
        .all(|word| !word.starts_with(char::is_lowercase) || SMALL.contains(&word))
}
