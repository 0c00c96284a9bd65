//! The subject phrase: its head, and how to name it as a kind.

use generica_english::inflect::{self, Countability, Number};
use generica_english::syntax::Tag;
use generica_english::wordnet::{self, Pos};

use super::words::{Sentence, Word, render};
use super::{Generic, NounPhrase, Unparsed};

/// The concept "young polar bears in zoos", taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConceptHead {
    /// The longest WordNet noun that holds the head, in lower case: "polar bear".
    pub lemma: Option<String>,
    /// The head noun in the singular: "bear".
    pub noun: String,
    /// What precedes the lemma, or the noun if there is none: "young".
    pub before: String,
    /// What follows it: "in zoos".
    pub after: String,
}

impl ConceptHead {
    /// Whether the concept is narrower than its lemma: "male hormones".
    pub(crate) fn is_modified(&self) -> bool {
        !(self.before.is_empty() && self.after.is_empty())
    }

    /// Of a phrase that has at least one word.
    pub(super) fn of_phrase(phrase: &str) -> Self {
        Self::of(&Sentence::new(phrase).words)
    }

    pub(super) fn of(words: &[Word]) -> Self {
        let words: Vec<Word> = words
            .iter()
            .filter(|word| !word.is_removed())
            .cloned()
            .collect();
        let head = head_index(&words);
        let noun = singular_head(&words[head].text);
        let lemma_of = |start: usize, end: usize| {
            let mut phrase = words[start..end].to_vec();
            phrase[head - start].set(&noun);
            let forms = [render(&phrase), render(&words[start..end])];
            forms
                .into_iter()
                .find(|form| wordnet::contains(form, Pos::Noun))
        };
        let spans =
            (0..=head).flat_map(|start| (head + 1..=words.len()).map(move |end| (start, end)));
        let (lemma, start, end) = spans
            .filter(|(start, end)| end - start <= 5)
            .filter_map(|(start, end)| Some((lemma_of(start, end)?.to_lowercase(), start, end)))
            .max_by_key(|&(_, start, end)| end - start)
            .map_or((None, head, head + 1), |(lemma, start, end)| {
                (Some(lemma), start, end)
            });
        Self {
            lemma,
            noun,
            before: render(&words[..start]),
            after: render(&words[end..]),
        }
    }
}

/// The singular, unless that would turn a tool into its user: "pliers" are not people who ply.
fn singular_head(word: &str) -> String {
    let singular = inflect::singular(word);
    let is_only = |lemma: &str, file: &str| {
        let senses = wordnet::senses(lemma, Pos::Noun);
        !senses.is_empty()
            && senses
                .iter()
                .all(|sense| sense.lexicographer_file() == file)
    };
    if is_only(word, "noun.artifact") && is_only(&singular, "noun.person") {
        word.into()
    } else {
        singular
    }
}

/// The index of the head noun of a phrase that has at least one word.
pub fn head_index(words: &[Word]) -> usize {
    let mut head: Option<usize> = None;
    for (index, word) in words.iter().enumerate() {
        let continues = |head: usize| match word.tag {
            Tag::Possessive | Tag::Hyphen => true,
            _ if inflect::is_postpositive(&words[head].lower, &word.lower) => false,
            Tag::CloseQuote => words.get(index + 1).is_some_and(|next| next.tag.is_noun()),
            _ if word.tag.is_noun() => !word.is_any(&["today", "nowadays", "worldwide"]),
            // "Fruit eating bats" and "cat and dog owners" go on; "birds living in towns" has ended.
            Tag::Conjunction | Tag::Gerund | Tag::Participle | Tag::Adjective | Tag::Numeral => {
                let after_singular =
                    !words[head].tag.is_plural_noun() || words[index - 1].tag == Tag::Possessive;
                after_singular && words.get(index + 1).is_some_and(|next| next.tag.is_noun())
            }
            _ => false,
        };
        let opens_modifier = index > 0 && (word.tag == Tag::Preposition || word.opens_clause());
        if opens_modifier || head.is_some_and(|head| !continues(head)) {
            return head.unwrap_or(index - 1);
        }
        if word.tag.is_noun() {
            head = Some(index);
        }
    }
    head.unwrap_or(words.len() - 1)
}

/// Whether "and" joins nouns at the top of the phrase.
pub fn is_coordinated(words: &[Word]) -> bool {
    let mut top = words
        .iter()
        .take_while(|word| word.tag != Tag::Preposition && !word.opens_clause());
    top.any(|word| word.tag.is_noun()) && top.any(|word| word.is("and"))
}

/// Whether the phrase, which follows any quantifier, points at particular things.
pub fn is_particular(words: &[Word]) -> bool {
    let first = &words[0];
    let has_clause = words.get(1).is_some_and(Word::opens_clause);
    let is_pronoun = ["i", "you", "he", "she", "it", "we", "they", "there"]
        .contains(&first.lower.as_str())
        && (words.len() == 1 || !first.text.chars().all(char::is_uppercase));
    is_pronoun
        || first.is_any(&[
            "of", "this", "that", "these", "my", "your", "his", "her", "our", "their", "its",
        ])
        || (first.is("those") && !has_clause)
}

/// Whether WordNet knows the phrase only as the name of an individual: "Paris".
fn is_name(phrase: &str) -> bool {
    let senses = wordnet::senses(phrase, Pos::Noun);
    senses.first().is_some_and(|sense| sense.is_instance())
        && wordnet::is_always_capitalised(phrase)
        && !inflect::is_plural(phrase)
}

impl Generic {
    /// The number that the sentence's own verb has, or should have.
    pub(super) fn stated_number(&self) -> Number {
        let words = self.concept_words();
        let head = &words[head_index(words)];
        let is_singular =
            self.has_singular_determiner() || !(head.tag.is_plural_noun() || is_coordinated(words));
        match self.words[self.verbs.finite].tag {
            Tag::ThirdSingularVerb => Number::Singular,
            Tag::PresentVerb => Number::Plural,
            _ if is_singular && !inflect::is_plural(&head.lower) => Number::Singular,
            _ => Number::Plural,
        }
    }

    pub(super) fn has_singular_determiner(&self) -> bool {
        let determiner = &self.words[self.opening.determiner.clone()];
        determiner
            .last()
            .is_some_and(|word| word.is_any(&["every", "each"]))
            || self.concept_words()[0].is_any(&["a", "an"])
    }

    /// The concept's words as a bare plural or mass phrase, with its number.
    pub(super) fn as_kind(&self) -> Result<(Vec<Word>, Number), Unparsed> {
        let mut words = self.concept_words().to_vec();
        let head = head_index(&words);
        let not_a_kind = || {
            Unparsed::NotAKind(render(
                &self.words
                    [self.opening.determiner.start.min(self.concept.start)..self.concept.end],
            ))
        };
        let has_article = head > 0 && words[0].is_any(&["a", "an", "the"]);
        let is_definite = has_article && words[0].is("the");
        let is_plural = inflect::is_plural(&words[head].lower)
            || (words[head].tag.is_plural_noun() && !self.has_singular_determiner());
        let verb_is_plural = !self.is_locative && self.stated_number() == Number::Plural;
        if is_particular(&words) || (!has_article && !verb_is_plural && is_name(&render(&words))) {
            return Err(not_a_kind());
        }
        if has_article {
            words[0].remove();
        }
        if is_definite && !self.is_locative {
            // "The leaves of oaks" and "the Romans" are kinds; "all the birds" are some birds.
            let is_described =
                head + 1 < words.len() || wordnet::is_always_capitalised(&words[head].lower);
            if !self.opening.determiner.is_empty() || (is_plural && !is_described) {
                return Err(not_a_kind());
            }
            if self.names_people_by_adjective() {
                let people = format!("{} people", words[head].text);
                words[head].set(people);
                return Ok((words, Number::Plural));
            }
        }
        // In "Heating oils produces smoke" the subject is the heating.
        if words[0].lower.ends_with("ing")
            && head > 0
            && !verb_is_plural
            && is_plural
            && !self.is_locative
        {
            return Ok((words, Number::Singular));
        }
        if is_plural || (is_coordinated(&words) && !has_article) {
            return Ok((words, Number::Plural));
        }

        let taken_apart = ConceptHead::of(&words);
        let noun = taken_apart.lemma.as_deref().unwrap_or(&taken_apart.noun);
        let is_counted = match inflect::countability(noun) {
            _ if !words[head].tag.is_noun() && !has_article => false,
            Countability::Mass => false,
            _ if has_article || self.has_singular_determiner() => true,
            // The writer may know a plural that we do not: "Clostridia produce".
            _ if verb_is_plural
                && (words[head].tag != Tag::Noun || taken_apart.lemma.is_none()) =>
            {
                return Ok((words, Number::Plural));
            }
            Countability::Invariant | Countability::PluralOnly | Countability::Either => {
                verb_is_plural
            }
            // A bare singular is used as a mass noun, unless it is a slip: "Telephone has been used".
            Countability::Count => verb_is_plural || is_countable_thing(noun),
        };
        if !is_counted {
            return Ok((words, Number::Singular));
        }
        let plural = inflect::plural(&words[head].text);
        words[head].set(plural);
        super::agreement::agree_relative_clause(&mut words[head + 1..], Number::Plural);
        Ok((words, Number::Plural))
    }

    /// "The Dutch enjoy cycling", "The rich own yachts".
    fn names_people_by_adjective(&self) -> bool {
        matches!(self.concept_words(), [the, word] if the.is("the")
            && wordnet::contains(&word.lower, Pos::Adjective)
            && !inflect::is_plural(&word.lower)
            && (word.tag.is_adjective() || wordnet::frequency(&word.lower, Pos::Adjective) > 2 * wordnet::frequency(&word.lower, Pos::Noun) || wordnet::is_always_capitalised(&word.lower))
            && self.stated_number() == Number::Plural)
    }

    /// The concept as a kind in mid-sentence case, whole and taken apart.
    pub(super) fn kind_and_head(&self) -> Result<(NounPhrase, ConceptHead), Unparsed> {
        let (mut words, number) = self.as_kind()?;
        if self.concept.start == 0 && !words[0].is_removed() && !starts_with_name(&words) {
            let first = inflect::decapitalise(&words[0].text);
            words[0].set(first);
        }
        if words.len() > 1 && words[words.len() - 1].is(",") {
            words.pop();
        }
        Ok((
            NounPhrase {
                text: render(&words),
                number,
            },
            ConceptHead::of(&words),
        ))
    }
}

/// Whether the first words are a WordNet noun that has a capital: "Canada geese", "Great Danes".
fn starts_with_name(words: &[Word]) -> bool {
    (2..=words.len().min(4)).any(|length| wordnet::is_always_capitalised(&render(&words[..length])))
}

/// Whether a noun is an artefact or a creature, and never a stuff or a food.
pub fn is_countable_thing(noun: &str) -> bool {
    let senses = wordnet::senses(noun, Pos::Noun);
    let files: Vec<&str> = senses
        .iter()
        .map(|sense| sense.lexicographer_file())
        .collect();
    matches!(
        files.first(),
        Some(&("noun.artifact" | "noun.animal" | "noun.person"))
    ) && !files
        .iter()
        .any(|file| matches!(*file, "noun.food" | "noun.substance" | "noun.act"))
        && !wordnet::is_always_capitalised(noun)
        // These endings make collectives: "crockery", "earthenware".
        && !["ery", "ware"].iter().any(|ending| noun.ends_with(ending))
}
