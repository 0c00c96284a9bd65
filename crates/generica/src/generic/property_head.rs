//! The word that a property is about, and how to put another in its place.

use std::ops::Range;

use generica_english::inflect::{self, Countability, VerbForm};
use generica_english::syntax::Tag;
use generica_english::wordnet::{self, Pos};

use super::concept::head_index;
use super::predicate::Predicate;
use super::words::{Word, render};

/// Nouns that only measure or sort what follows "of": "a lot of *water*".
const PARTITIVES: &[&str] = &[
    "lot", "kind", "type", "sort", "form", "number", "variety", "amount", "pair", "piece",
    "plenty", "range", "set", "couple",
];

/// The head of a property: "eggs" in "lay small eggs", "hunting" in "are used for hunting".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PropertyHead {
    /// The word, or WordNet compound, as it stands in the property.
    pub text: String,
    /// Its lemma, in lower case.
    pub lemma: String,
    /// A noun, verb or adjective.
    pub pos: Pos,
    tag: Tag,
    follows_preposition: bool,
    before: Vec<String>,
    after: String,
}

impl PropertyHead {
    pub(super) fn of(predicate: &Predicate) -> Option<Self> {
        let words = property_words(predicate);
        let head = if predicate.verb_is_property {
            0
        } else {
            find_head(&words)?
        };
        let (lemma, pos) = lemma_of(&words[head])?;
        let (span, lemma) = compound(&words, head)
            .filter(|_| pos == Pos::Noun)
            .unwrap_or((head..head + 1, lemma));
        let space = words.get(span.end).is_some_and(|next| next.follows_space);
        Some(Self {
            text: render(&words[span.clone()]),
            lemma,
            pos,
            tag: words[head].tag,
            follows_preposition: matches!(words[0].tag, Tag::Preposition | Tag::To),
            before: render(&words[..span.start])
                .split_whitespace()
                .map(str::to_owned)
                .collect(),
            after: format!(
                "{}{}",
                if space { " " } else { "" },
                render(&words[span.end..])
            ),
        })
    }

    /// Whether it is a noun that nothing but its own modifiers precedes: not that of "in danger".
    pub(super) fn is_bare_noun(&self) -> bool {
        // The tagger takes "female" in "are female" for a noun.
        let is_quality = self.tag == Tag::Noun
            && self.before.is_empty()
            && wordnet::contains(&self.lemma, Pos::Adjective);
        self.pos == Pos::Noun && !self.follows_preposition && !is_quality
    }

    /// The whole property with another lemma for its head, inflected to fit, for a plural
    /// subject: "for hunting" and "stalk" give "for stalking"; "a dial" and "indicator" give
    /// "an indicator".
    pub fn substitute(&self, lemma: &str) -> String {
        let lemma = lemma.trim().replace('_', " ");
        let mut words = self.before.clone();
        let is_article = |word: &String| word == "a" || word == "an";
        let head = match self.pos {
            Pos::Verb => {
                let (verb, rest) = lemma.split_at(lemma.find(' ').unwrap_or(lemma.len()));
                let form = self.tag.verb_form().unwrap_or(VerbForm::Base);
                inflect::conjugate(&inflect::verb_lemma(verb, VerbForm::Base), form) + rest
            }
            Pos::Noun => {
                let is_mass = inflect::is_mass(&lemma);
                let takes_no_article = is_mass || inflect::is_plural(&lemma);
                // In "a lot of meat" the article is not the head's.
                let own = words
                    .iter()
                    .rposition(|word| word == "of")
                    .map_or(0, |of| of + 1);
                let article = (own..words.len()).rfind(|&at| is_article(&words[at]));
                let has_determiner = words[own..].iter().any(|word| is_determiner(word));
                if let Some(article) = article.filter(|_| takes_no_article) {
                    words.remove(article);
                }
                // A count noun cannot stand bare where a mass noun did: "eat meat", "eat insects".
                let was_bare_mass = !has_determiner
                    && inflect::countability(&self.lemma) != Countability::PluralOnly;
                let is_counted = inflect::countability(&lemma) != Countability::Either;
                if !is_mass && (self.tag.is_plural_noun() || (was_bare_mass && is_counted)) {
                    inflect::plural(&lemma)
                } else {
                    lemma
                }
            }
            _ if self.tag == Tag::Comparative => degree(&lemma, "er", "more"),
            _ if self.tag == Tag::Superlative => degree(&lemma, "est", "most"),
            _ => lemma,
        };
        if let Some(article) = words.last_mut().filter(|word| is_article(word)) {
            inflect::indefinite_article(&head).clone_into(article);
        }
        words.push(head);
        words.join(" ") + &self.after
    }
}

fn is_determiner(word: &str) -> bool {
    matches!(
        word,
        "a" | "an"
            | "the"
            | "their"
            | "its"
            | "your"
            | "every"
            | "each"
            | "another"
            | "one"
            | "this"
    )
}

fn degree(adjective: &str, ending: &str, adverb: &str) -> String {
    let mut forms = inflect::inflections(adjective, Pos::Adjective)
        .into_iter()
        .skip(1);
    forms
        .find(|form| form.ends_with(ending))
        .unwrap_or_else(|| format!("{adverb} {adjective}"))
}

/// The property as it is said of a plural subject.
fn property_words(predicate: &Predicate) -> Vec<Word> {
    let mut words = predicate.plural_complement();
    if predicate.verb_is_property {
        let mut verb = predicate.main_verb.clone();
        if verb.tag.is_finite() {
            verb.set(verb.verb_lemma());
            verb.tag = Tag::BaseVerb;
        }
        words.insert(0, verb);
    }
    // Taggers differ on "for hunting"; as an activity it has troponyms, and a regular form.
    if let [preposition, word, rest @ ..] = &mut words[..]
        && preposition.is_any(&["for", "by"])
        && word.lower.ends_with("ing")
        && word.can_be(Pos::Verb)
        && rest.first().is_none_or(|next| !next.tag.is_noun())
    {
        word.tag = Tag::Gerund;
    }
    words
}

/// Words that carry grammar rather than content: "to *be able* to swim".
fn is_light(word: &Word) -> bool {
    word.is_any(&[
        "be", "is", "are", "been", "being", "have", "has", "do", "able", "unable", "own", "least",
        "'s", "due",
    ])
}

fn lemma_of(word: &Word) -> Option<(String, Pos)> {
    let pos = word.tag.pos()?;
    let lemma = match pos {
        Pos::Noun => inflect::singular(&word.lower),
        Pos::Verb => word.verb_lemma(),
        Pos::Adjective if word.tag == Tag::Adjective => word.lower.clone(),
        Pos::Adjective => {
            let bases = wordnet::base_forms(&word.lower, pos)
                .into_iter()
                .filter(|base| *base != word.lower);
            bases
                .max_by_key(|base| wordnet::frequency(base, pos))
                .unwrap_or(&word.lower)
                .to_owned()
        }
        Pos::Adverb => return None,
    };
    Some((lemma, pos))
}

/// The first verb that starts a phrase, or else the head of the first noun or adjective phrase.
fn find_head(words: &[Word]) -> Option<usize> {
    let is_content =
        |word: &Word| word.tag.pos().is_some_and(|pos| pos != Pos::Adverb) && !is_light(word);
    let start = words.iter().position(is_content)?;
    let follows_marker = start > 0 && (words[start - 1].is_any(&["to", "for", "by", "be"]));
    if words[start].tag.is_verb() && follows_marker {
        return Some(start);
    }
    let head = start + head_index(&words[start..]);
    let is_one_phrase = words[start..head].iter().all(|word| {
        word.tag.pos().is_some()
            || matches!(
                word.tag,
                Tag::Conjunction | Tag::Comma | Tag::Numeral | Tag::Possessive
            )
    });
    if !words[head].tag.is_noun() || !is_one_phrase {
        return Some(start);
    }
    let is_partitive = PARTITIVES.contains(&inflect::singular(&words[head].lower).as_str())
        && words.get(head + 1).is_some_and(|next| next.is("of"));
    let inner = is_partitive
        .then(|| find_head(&words[head + 1..]))
        .flatten();
    // In "grass and roots" the first conjunct stands for the rest.
    let conjunct =
        (start..head).find(|&at| words[at].tag.is_noun() && words[at + 1].tag == Tag::Conjunction);
    Some(inner.map_or(conjunct.unwrap_or(head), |inner| head + 1 + inner))
}

/// The longest WordNet compound that ends at `head`, and its lemma.
fn compound(words: &[Word], head: usize) -> Option<(Range<usize>, String)> {
    (head.saturating_sub(3)..head)
        .filter(|&start| words[start].tag.pos().is_some())
        .find_map(|start| {
            let phrase = render(&words[start..=head]).to_lowercase();
            let lemma = [inflect::singular(&phrase), phrase]
                .into_iter()
                .find(|l| wordnet::contains(l, Pos::Noun))?;
            Some((start..head + 1, lemma))
        })
}
