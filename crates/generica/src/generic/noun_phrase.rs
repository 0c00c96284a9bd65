//! A phrase that names a kind, ready to be a subject.

use generica_english::inflect::{self, Number};
use generica_english::wordnet::{self, Pos};

/// A bare plural or mass phrase, in mid-sentence case.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NounPhrase {
    /// "birds of prey", "coconut milk"
    pub text: String,
    /// Singular for a mass phrase.
    pub number: Number,
}

impl NounPhrase {
    /// Names the kind that a lemma or a phrase stands for: "penguin" gives "penguins", and
    /// "mercury" stays. A leading article is dropped, and capitals are kept.
    pub fn kind_of(phrase: &str) -> Self {
        let mut words: Vec<&str> = phrase
            .split(|c: char| c.is_whitespace() || c == '_')
            .filter(|w| !w.is_empty())
            .collect();
        let is_article = |word: &str| matches!(word, "a" | "an" | "the" | "An" | "The");
        if words.len() > 1 && is_article(words[0]) {
            words.remove(0);
        }
        let text = words.join(" ");
        if inflect::is_plural(&text) || ends_head_early(&words) {
            return Self {
                text,
                number: Number::Plural,
            };
        }
        if inflect::is_mass(&text) && !is_animal_and_its_meat(&text) {
            return Self {
                text,
                number: Number::Singular,
            };
        }
        let plural = inflect::plural(&text);
        // A Latin name has no plural, and takes a singular verb.
        let is_latin = plural == text
            && inflect::plural(&text[inflect::head_of(&text)]) != text[inflect::head_of(&text)];
        Self {
            text: plural,
            number: if is_latin {
                Number::Singular
            } else {
                Number::Plural
            },
        }
    }
}

/// WordNet lists many a fish first as a food, but as a kind it is the animal.
fn is_animal_and_its_meat(noun: &str) -> bool {
    let files: Vec<_> = wordnet::senses(noun, Pos::Noun)
        .iter()
        .map(|sense| sense.lexicographer_file())
        .collect();
    files.first() == Some(&"noun.food") && files.contains(&"noun.animal")
}

/// Whether a plural is followed by a participle, as in "birds kept as pets".
fn ends_head_early(words: &[&str]) -> bool {
    let is_participle = |word: &str| {
        !word.ends_with('s')
            && wordnet::base_forms(word, Pos::Verb)
                .iter()
                .any(|lemma| *lemma != word)
    };
    !wordnet::contains(&words.join(" "), Pos::Noun)
        && words
            .windows(2)
            .any(|pair| inflect::is_plural(pair[0]) && is_participle(pair[1]))
}
