//! Finds required and banned phrases in a growing text: whole words, in any letter case.

use super::{Constraints, DecodeError};

/// A set of clauses, with a bit for each.
pub(super) type Clauses = u64;

const REQUIRED_ROOT: usize = 0;
const BANNED_ROOT: usize = 1;

/// Whether `character` is part of a word. Apostrophes and hyphens are not; combining accents are.
pub(super) fn is_word(character: char) -> bool {
    character.is_alphanumeric() || ('\u{300}'..='\u{36f}').contains(&character)
}

fn fold(text: &str) -> impl Iterator<Item = char> {
    let unify = |character| match character {
        '’' => '\'',
        'ς' => 'σ',
        _ if char::is_whitespace(character) => ' ',
        _ => character,
    };
    text.chars().flat_map(char::to_lowercase).map(unify)
}

/// `phrase` with single spaces between its words and none around them.
pub(super) fn tidy(phrase: &str) -> String {
    phrase.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[derive(Default)]
struct Node {
    children: Vec<(char, usize)>,
    /// The clauses that the phrase ending here meets.
    meets: Clauses,
    banned: bool,
}

/// The phrases of some constraints, as two trees of folded characters.
pub(super) struct Matcher {
    nodes: Vec<Node>,
}

/// What a [`Matcher`] has seen of one text.
#[derive(Clone, Debug, Default)]
pub(super) struct Reading {
    /// The nodes of the phrases that are under way, or complete but for a word boundary.
    partial: Vec<usize>,
    confirmed: Clauses,
    last: Option<char>,
    prompt_ends_in_word: bool,
}

impl Reading {
    /// The state before any generated text. Of the prompt, only its last character matters.
    pub fn after(prompt: &str) -> Self {
        Self {
            prompt_ends_in_word: prompt.ends_with(is_word),
            ..Self::default()
        }
    }
}

impl Matcher {
    pub fn new(constraints: &Constraints) -> Result<Self, DecodeError> {
        let bad = |cause: String| Err(DecodeError::BadConstraints(cause));
        let is_blank = |phrase: &String| phrase.trim().is_empty();
        if constraints.require.len() > Clauses::BITS as usize {
            let most = Clauses::BITS;
            let count = constraints.require.len();
            return bad(format!(
                "at most {most} clauses can be required, not {count}"
            ));
        }
        if constraints.ban.iter().any(is_blank) {
            return bad(format!("the ban {:?} has an empty phrase", constraints.ban));
        }
        let mut matcher = Self {
            nodes: vec![Node::default(), Node::default()],
        };
        for (index, clause) in constraints.require.iter().enumerate() {
            if clause.is_empty() || clause.iter().any(is_blank) {
                return bad(format!(
                    "required clause {} is {clause:?}; it needs one or more phrases, none of them empty",
                    index + 1
                ));
            }
            for phrase in clause {
                matcher.insert(REQUIRED_ROOT, phrase).meets |= 1 << index;
            }
        }
        for phrase in &constraints.ban {
            matcher.insert(BANNED_ROOT, phrase).banned = true;
        }
        Ok(matcher)
    }

    fn insert(&mut self, root: usize, phrase: &str) -> &mut Node {
        let mut node = root;
        for character in fold(&tidy(phrase)) {
            node = self.child(node, character).unwrap_or_else(|| {
                let child = self.nodes.len();
                self.nodes.push(Node::default());
                self.nodes[node].children.push((character, child));
                child
            });
        }
        &mut self.nodes[node]
    }

    fn child(&self, node: usize, character: char) -> Option<usize> {
        let mut children = self.nodes[node].children.iter();
        children.find(|each| each.0 == character).map(|each| each.1)
    }

    /// The state after `text` too, or `None` if a banned phrase has then occurred for good.
    pub fn read(&self, reading: &Reading, text: &str) -> Option<Reading> {
        let mut reading = reading.clone();
        for character in fold(text) {
            if character == ' ' && reading.last == Some(' ') {
                continue;
            }
            let at_boundary = !(is_word(character) && reading.last.is_some_and(is_word));
            if at_boundary {
                self.confirm(&mut reading)?;
            }
            // Letters joined to the prompt's last word meet no clause, but may still not spell a ban.
            let joined =
                reading.last.is_none() && reading.prompt_ends_in_word && is_word(character);
            let advance = |node: &mut usize| {
                let child = self.child(*node, character);
                child.map(|child| *node = child).is_some()
            };
            reading.partial.retain_mut(advance);
            for (root, may_begin) in [
                (REQUIRED_ROOT, at_boundary && !joined),
                (BANNED_ROOT, at_boundary),
            ] {
                if may_begin {
                    reading.partial.extend(self.child(root, character));
                }
            }
            reading.last = Some(character);
            if !is_word(character) {
                self.confirm(&mut reading)?;
            }
        }
        Some(reading)
    }

    fn confirm(&self, reading: &mut Reading) -> Option<()> {
        reading.confirmed = self.met(reading);
        (!self.ends_in_ban(reading)).then_some(())
    }

    /// The clauses that are met if the text's last word ends here.
    pub fn met(&self, reading: &Reading) -> Clauses {
        let partial = reading.partial.iter();
        partial.fold(reading.confirmed, |met, &node| met | self.nodes[node].meets)
    }

    /// Whether the text is banned unless its last word grows, as "ray" may grow into "rayon".
    pub fn ends_in_ban(&self, reading: &Reading) -> bool {
        reading.partial.iter().any(|&node| self.nodes[node].banned)
    }

    /// Whether `text` on its own has no banned phrase.
    pub fn allows(&self, text: &str) -> bool {
        self.read(&Reading::default(), text)
            .is_some_and(|reading| !self.ends_in_ban(&reading))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::tests::constraints;

    #[test]
    fn phrases_are_whole_words_in_any_case() {
        for (phrase, text, occurs) in [
            ("cat", " a cat", true),
            ("cat", " CAT, dog", true),
            ("cat", " cattle", false),
            ("cat", " bobcat", false),
            ("man", " a man's hat", true),
            ("man", " man-made", true),
            ("can't", " can’t", true),
            (" fly  south ", " fly \n south.", true),
            ("fly south", " fly fly south", true),
            ("fly south", " fly, south", false),
            ("Été", " éTÉ", true),
            ("cafe", " cafe\u{301}", false),
            ("(", " birds(all)", true),
            ("3.5", " 13.5", false),
        ] {
            let requiring = Matcher::new(&constraints(&[&[phrase]], &[])).unwrap();
            let reading = requiring.read(&Reading::default(), text).unwrap();
            assert_eq!(requiring.met(&reading) == 1, occurs, "{phrase} in {text}");
            let banning = Matcher::new(&constraints(&[], &[phrase])).unwrap();
            assert_eq!(banning.allows(text), !occurs, "{phrase} in {text}");
        }
    }

    #[test]
    fn letters_joined_to_the_prompt_meet_no_clause() {
        let matcher = Matcher::new(&constraints(&[&["fly"]], &["cup"])).unwrap();
        let read = |text| matcher.read(&Reading::after("butter"), text);
        assert_eq!(matcher.met(&read("fly.").unwrap()), 0);
        assert!(read("cup.").is_none());
    }
}
