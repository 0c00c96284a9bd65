//! The number of nouns and noun phrases.

use std::ops::Range;

use super::{Countability, regular, with_case_of};
use crate::wordnet::{self, INDEX, Pos};

/// Words that end the head of a noun phrase: "bird *of* prey".
const AFTER_HEAD: &[&str] = &[
    "of", "in", "on", "with", "without", "for", "from", "at", "to", "by", "under", "near", "that",
    "which", "who", "whose", "de", "au",
];

/// What follows a verb, or its doer, in a noun made of a phrasal verb: "lay-*by*", "runner-*up*".
const PARTICLES: &[&str] = &["by", "up", "down", "on", "off", "in", "out"];

/// The byte range of the head word of a noun phrase: "bird" in "large bird of prey".
pub fn head_of(phrase: &str) -> Range<usize> {
    let mut head = 0..0;
    let mut start = 0;
    for word in phrase.split(' ') {
        let follows_head = AFTER_HEAD.contains(&word)
            || word.starts_with('(')
            || is_postpositive(&phrase[head.clone()], word);
        if !head.is_empty() && follows_head {
            break;
        }
        if !word.is_empty() {
            head = start..start + word.len();
        }
        start += word.len() + 1;
    }
    // Inside a hyphenated word the head is last, but for "mother-in-law" and "man-of-war".
    let word = &phrase[head.clone()];
    let inner = ["-in-", "-of-"].iter().find_map(|link| word.find(link));
    let end = inner.or_else(|| doer(word)).unwrap_or(word.len());
    let last_part = word[..end].rfind('-').map_or(0, |hyphen| hyphen + 1);
    head.start + last_part..head.start + end
}

/// Whether `word` is an adjective that follows its `noun`, as in "notary public" and "attorneys
/// general". A "major general" is a general.
pub fn is_postpositive(noun: &str, word: &str) -> bool {
    const ADJECTIVES: &[&str] = &[
        "general", "public", "martial", "laureate", "apparent", "elect",
    ];
    if !ADJECTIVES.contains(&word) {
        return false;
    }
    let noun = noun.to_lowercase();
    let is_title = |noun: &str| {
        let senses = wordnet::senses(&format!("{noun} {word}"), Pos::Noun);
        let is_general_officer =
            |sense: &wordnet::Synset| sense.gloss().contains("general officer");
        !senses.is_empty() && !senses.iter().any(is_general_officer) && noun != "general"
    };
    wordnet::base_forms(&noun, Pos::Noun)
        .into_iter()
        .any(is_title)
}

/// The length of "runner" in "runner-up". In "cover-up" and "lay-by" the first part is the verb itself.
fn doer(word: &str) -> Option<usize> {
    let (first, particle) = word.split_once('-')?;
    let singular = first.strip_suffix('s').unwrap_or(first);
    let is_doer = PARTICLES.contains(&particle)
        && singular.ends_with("er")
        && !wordnet::contains(singular, Pos::Verb);
    is_doer.then_some(first.len())
}

/// How the head of a singular noun phrase is counted. Unknown nouns are count nouns.
pub fn countability(phrase: &str) -> Countability {
    let head = &phrase[head_of(phrase)];
    let listed = |word: &str| {
        let id = wordnet::word_id(word).filter(|_| wordnet::contains(word, Pos::Noun))?;
        Some(INDEX.countability[id as usize])
    };
    // The index knows a phrase by its last word, which in "notary public" is no noun.
    let is_title = phrase
        .split_once(' ')
        .is_some_and(|(noun, word)| is_postpositive(noun, word));
    (listed(phrase).filter(|_| !is_title))
        .or_else(|| listed(head))
        .unwrap_or(Countability::Count)
}

/// Whether a noun phrase is usually a mass term: "coconut milk".
pub fn is_mass(phrase: &str) -> bool {
    countability(phrase) == Countability::Mass && !is_plural(phrase)
}

/// Whether the head of a noun phrase can only be plural. "Sheep" can be singular, so it is not.
pub fn is_plural(phrase: &str) -> bool {
    let head = phrase[head_of(phrase)].to_lowercase();
    !is_binomial(phrase)
        && (countability(&head) == Countability::PluralOnly || singular_of(&head).is_some())
}

/// The plural of a noun phrase. Plurals and Latin binomials are left alone.
pub fn plural(phrase: &str) -> String {
    if is_plural(phrase) || is_binomial(phrase) {
        return phrase.to_owned();
    }
    change_head(phrase, |head| {
        let looks_plural = regular::seems_to_end_in_s(head) && is_mass(head);
        if countability(head) == Countability::Invariant || looks_plural {
            return None;
        }
        Some(
            match INDEX.plurals.binary_search_by_key(&head, |entry| entry.0) {
                Ok(row) => INDEX.plurals[row].1.to_owned(),
                Err(_) if head.len() == 1 || PARTICLES.contains(&head) => format!("{head}s"),
                Err(_) => regular::add_s(head),
            },
        )
    })
}

/// The singular of a noun phrase. Singulars and plurals that have none are left alone.
pub fn singular(phrase: &str) -> String {
    if is_binomial(phrase) {
        return phrase.to_owned();
    }
    change_head(phrase, singular_of)
}

fn change_head(phrase: &str, change: impl Fn(&str) -> Option<String>) -> String {
    let range = head_of(phrase);
    let head = &phrase[range.clone()];
    let mut changed = phrase.to_owned();
    if let Some(form) = change(&head.to_lowercase()).filter(|_| !head.is_empty()) {
        changed.replace_range(range, &with_case_of(head, &form));
    }
    changed
}

/// The singular of a lower-case word, if it is the plural of another.
fn singular_of(word: &str) -> Option<String> {
    let lemmas = wordnet::base_forms(word, Pos::Noun);
    if lemmas.is_empty() {
        return regular::seems_to_end_in_s(word).then(|| regular::remove_s(word));
    }
    // "Species", "physics" and "gas" are not plurals of "specie", "physic" and "Ga".
    if lemmas[0] == word && countability(word) != Countability::PluralOnly {
        return None;
    }
    let others = lemmas.into_iter().filter(|&lemma| lemma != word);
    let commonest = others
        .rev()
        .max_by_key(|lemma| wordnet::frequency(lemma, Pos::Noun));
    commonest.map(str::to_owned)
}

/// Whether a phrase is the Latin name of a species: a genus that WordNet has, then an epithet.
fn is_binomial(phrase: &str) -> bool {
    let Some((genus, epithet)) = phrase.split_once(' ') else {
        return false;
    };
    let is_taxon = |name: &str| {
        let senses = wordnet::senses(name, Pos::Noun);
        senses
            .iter()
            .any(|s| matches!(s.lexicographer_file(), "noun.animal" | "noun.plant"))
    };
    if !genus.starts_with(char::is_uppercase) || !epithet.starts_with(char::is_lowercase) {
        return false;
    }
    let is_english = |word: &str| {
        let lemmas = wordnet::base_forms(word, Pos::Noun);
        !word.eq_ignore_ascii_case(genus)
            && lemmas.iter().any(|l| !wordnet::is_always_capitalised(l))
    };
    let has_genus = is_taxon(&format!("genus {genus}"));
    let last = epithet.rsplit(' ').next().unwrap_or(epithet);
    let latin_ending = ["us", "a", "is", "um", "i", "ae", "ens", "o"]
        .iter()
        .any(|e| last.ends_with(e));
    let latin_genus = has_genus && wordnet::is_always_capitalised(genus);
    (has_genus && !is_english(last))
        || (is_taxon(phrase) && latin_ending && (latin_genus || !is_english(last)))
        || (has_genus && is_taxon(phrase) && !wordnet::contains(genus, Pos::Noun))
}
