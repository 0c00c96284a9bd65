//! Turns a word from a model or a lexicon into a grammatical subject, or rejects it.

use generica_english::inflect::{self, Number};
use generica_english::is_function_word;
use generica_english::wordnet::{self, Pos, Synset};

use super::content_words;
use crate::exemplars::topic::Topic;
use crate::generic::NounPhrase;
use crate::knowledge::senses_of;

/// Words with which a phrase quantifies or restates the question, and names no kind.
const EVASIONS: &[&str] = &[
    "all",
    "any",
    "are",
    "certain",
    "few",
    "following",
    "is",
    "it",
    "many",
    "most",
    "no",
    "none",
    "not",
    "other",
    "others",
    "several",
    "some",
    "such",
    "that",
    "them",
    "these",
    "they",
    "this",
    "those",
    "various",
    "which",
    "who",
    "with",
    "without",
];
const ARTICLES: [&str; 3] = ["a", "an", "the"];

fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// A phrase ends at a period, which leaves the "Mt" of "Mt. Etna" on its own.
fn is_abbreviation(word: &str) -> bool {
    word.chars().count() < 2
        || (word.len() == 2 && is_capitalised(word) && word.ends_with(char::is_lowercase))
}

/// What a model wrote as a kind of the concept: "the barn owl", "digital", "Granny Smith".
pub(in crate::exemplars) fn from_model(written: &str, topic: &Topic) -> Option<NounPhrase> {
    let mut words: Vec<_> = written.split_whitespace().collect();
    let article = ARTICLES.into_iter().find(|article| {
        words
            .first()
            .is_some_and(|first| first.eq_ignore_ascii_case(article))
    });
    words.drain(..usize::from(article.is_some()));
    let text = as_common_noun(words.join(" "), topic);
    let words: Vec<_> = text.split_whitespace().collect();
    let last = *words.last()?;
    let is_evasive = |word: &&str| {
        EVASIONS
            .iter()
            .any(|evasion| word.eq_ignore_ascii_case(evasion))
    };
    // "I have a dog" is a sentence, but "can openers" are a kind.
    let first = words[0].to_lowercase();
    if words.iter().any(is_evasive)
        || (is_function_word(&first) && !inflect::is_modal(&first))
        || is_function_word(last)
        || is_abbreviation(last)
        || !last.ends_with(char::is_alphabetic)
    {
        return None;
    }
    let senses = senses_of(&text);
    let is_individual = is_capitalised(last)
        && senses
            .iter()
            .any(|sense| sense.is_instance() && (is_in_realm(*sense, topic) || is_place(topic)));
    let is_title = is_capitalised(last)
        && (article == Some("the") || has_head(&text, topic) || is_place_name(&text))
        && !inflect::is_plural(&text)
        && is_place(topic);
    let phrase = if is_individual || is_title || is_binomial(&text) {
        name(&text, article == Some("the") || takes_the(&text, topic))
    } else if inflect::is_plural(&text) {
        NounPhrase {
            text,
            number: Number::Plural,
        }
    } else if is_modifier(&text, &senses, article.is_some(), topic) {
        with_head(&text, topic)
    } else {
        kind(&text, topic)
    };
    // The model read the whole concept, so a name of another shape is whole: of male hormones, "testosterone".
    let whole = (!has_head(&phrase.text, topic)).then(|| phrase.clone());
    narrower(phrase, topic).map(|modified| whole.unwrap_or(modified))
}

/// An item of a list may have a capital without being a name: "Chlorine", among gases.
fn as_common_noun(text: String, topic: &Topic) -> String {
    let lower = text.to_lowercase();
    let mut senses = senses_of(&text);
    senses.retain(|&sense| is_in_realm(sense, topic));
    let is_common = |sense: &Synset| sense.lemmas().contains(&&*lower);
    if senses.first().is_some_and(is_common) {
        lower
    } else {
        text
    }
}

/// A lemma of a lexicon. `is_instance` says that it names an individual.
pub(in crate::exemplars) fn from_lexicon(
    lemma: &str,
    is_instance: bool,
    topic: &Topic,
) -> Option<NounPhrase> {
    let phrase = if is_instance || is_binomial(lemma) {
        name(lemma, takes_the(lemma, topic))
    } else {
        kind(lemma, topic)
    };
    narrower(phrase, topic)
}

/// `modifier` before the concept's head: "male ducks".
pub(in crate::exemplars) fn from_modifier(modifier: &str, topic: &Topic) -> Option<NounPhrase> {
    narrower(with_head(modifier, topic), topic)
        .filter(|_| !EVASIONS.contains(&modifier) && !ARTICLES.contains(&modifier))
}

/// The concept's head, as WordNet has it if it does.
pub(super) fn head(topic: &Topic) -> &str {
    topic
        .frame
        .head()
        .lemma
        .as_deref()
        .unwrap_or(&topic.frame.head().noun)
}

pub(in crate::exemplars) fn has_head(phrase: &str, topic: &Topic) -> bool {
    let noun = topic.frame.head().noun.to_lowercase();
    content_words(phrase)
        .last()
        .is_some_and(|last| last.ends_with(&noun))
}

/// Whether capitalised subtypes are likely to be individuals, like the Gobi, and not breeds or brands.
fn is_place(topic: &Topic) -> bool {
    topic.senses().iter().take(2).any(|sense| {
        sense
            .descendants()
            .iter()
            .any(|(below, _)| below.is_instance())
    })
}

/// Whether `sense` is the same sort of thing as the concept may be: an animal, a place, a food.
fn is_in_realm(sense: Synset, topic: &Topic) -> bool {
    topic
        .senses()
        .iter()
        .take(3)
        .any(|each| each.lexicographer_file() == sense.lexicographer_file())
}

/// "Mount Fuji", "Lake Chad": a class and then a name.
fn is_place_name(text: &str) -> bool {
    text.split_once(' ')
        .is_some_and(|(class, _)| ["Cape", "Fort", "Lake", "Loch", "Mount"].contains(&class))
}

/// A genus and a Latin epithet, which have no plural: "Primula veris".
fn is_binomial(text: &str) -> bool {
    text.split_once(' ').is_some_and(|(genus, epithet)| {
        is_capitalised(genus)
            && epithet.chars().all(char::is_lowercase)
            && wordnet::contains(&format!("genus {genus}"), Pos::Noun)
            && senses_of(epithet).is_empty()
    })
}

/// A name that ends in its class mostly has an article: "the Gobi Desert", but "Mexico City".
fn takes_the(name: &str, topic: &Topic) -> bool {
    const BARE: &[&str] = &[
        "Airport",
        "Beach",
        "Castle",
        "Cathedral",
        "City",
        "College",
        "Hospital",
        "Island",
        "Lake",
        "Palace",
        "Park",
        "Square",
        "Station",
        "Street",
        "University",
    ];
    has_head(name, topic) && !BARE.iter().any(|class| name.ends_with(class))
}

fn name(text: &str, takes_the: bool) -> NounPhrase {
    let number = if inflect::is_plural(text) && takes_the {
        Number::Plural
    } else {
        Number::Singular
    };
    NounPhrase {
        text: if takes_the {
            format!("the {text}")
        } else {
            text.into()
        },
        number,
    }
}

fn with_head(modifier: &str, topic: &Topic) -> NounPhrase {
    let number = topic.frame.kind().number;
    let head = if number == Number::Plural {
        inflect::plural(head(topic))
    } else {
        head(topic).into()
    };
    // "Starbucks Coffee" has the first word of "coffee shops" already.
    let (first, rest) = head.split_once(' ').unwrap_or_default();
    let repeats = (modifier.rsplit(' ').next()).is_some_and(|it| it.eq_ignore_ascii_case(first));
    NounPhrase {
        text: format!("{modifier} {}", if repeats { rest } else { &head }),
        number,
    }
}

fn kind(text: &str, topic: &Topic) -> NounPhrase {
    let ends_in_name = text.rsplit([' ', '-']).next().is_some_and(is_capitalised);
    match (has_head(text, topic), topic.frame.kind().number) {
        _ if inflect::is_plural(text) => NounPhrase::kind_of(text),
        (true, Number::Plural) => NounPhrase {
            text: inflect::plural(text),
            number: Number::Plural,
        },
        (true, Number::Singular) => NounPhrase {
            text: text.into(),
            number: Number::Singular,
        },
        // A name seldom has a good plural: "Angus cattle", not "Anguses".
        (false, _) if ends_in_name => with_head(text, topic),
        (false, _) => NounPhrase::kind_of(text),
    }
}

/// Whether a bare singular is short for a compound, as "digital" and "science" are in lists of
/// thermometers and museums, but "trout" is not in a list of salmon.
fn is_modifier(text: &str, senses: &[Synset], had_article: bool, topic: &Topic) -> bool {
    let concept = topic.senses();
    if had_article || has_head(text, topic) {
        return false;
    }
    if senses
        .iter()
        .any(|sense| concept.iter().any(|&above| sense.is_a(above)))
    {
        return !text.contains(' ')
            && wordnet::contains(text, Pos::Adjective)
            && wordnet::frequency(text, Pos::Noun) == 0;
    }
    wordnet::contains(text, Pos::Adjective)
        || wordnet::contains(&format!("{text} {}", head(topic)), Pos::Noun)
        || if senses.is_empty() {
            text.contains('-') && !text.contains(' ')
        } else {
            !senses.iter().any(|&sense| is_in_realm(sense, topic))
        }
}

/// `phrase` with the concept's own modifiers, unless it is the concept again or something broader.
fn narrower(mut phrase: NounPhrase, topic: &Topic) -> Option<NounPhrase> {
    let words = content_words(&phrase.text);
    let kind = content_words(&topic.frame.kind().text);
    let own = senses_of(&phrase.text);
    let concept = topic
        .sense
        .map_or_else(|| topic.senses(), |sense| vec![sense]);
    let is_below = |&sense: &Synset| {
        concept
            .iter()
            .any(|&each| sense != each && sense.is_a(each))
    };
    let is_broad = |&sense: &Synset| concept.iter().any(|each| each.is_a(sense));
    if words.iter().all(|word| kind.contains(word))
        || (own.iter().any(is_broad) && !own.iter().any(is_below))
    {
        return None;
    }
    let before = &topic.frame.head().before;
    let after = &topic.frame.head().after;
    let lacks = |modifier: &str| {
        !content_words(modifier)
            .iter()
            .all(|word| words.contains(word))
    };
    // Of garden hoses, "rubber hoses" means rubber garden hoses, unless WordNet knows it as a name.
    if let (Some((compounded, _)), Some((modifiers, noun))) =
        (head(topic).rsplit_once(' '), phrase.text.rsplit_once(' '))
    {
        let last_two = format!(
            "{} {noun}",
            modifiers.rsplit(' ').next().unwrap_or_default()
        );
        let is_shortened =
            has_head(noun, topic) && lacks(compounded) && senses_of(&last_two).is_empty();
        if is_shortened && !wordnet::contains(compounded, Pos::Adjective) {
            phrase.text = format!("{modifiers} {compounded} {noun}");
        }
    }
    if lacks(before) && !phrase.text.starts_with("the ") {
        // A noun stays beside the head it compounds with: "steel hedge shears", but "young barn owls".
        let compounds = has_head(&phrase.text, topic)
            && before
                .rsplit(' ')
                .next()
                .is_some_and(|word| !wordnet::contains(word, Pos::Adjective));
        phrase.text = match phrase.text.rsplit_once(' ').filter(|_| compounds) {
            Some((modifiers, head)) => format!("{modifiers} {before} {head}"),
            None => format!("{before} {}", phrase.text),
        };
    }
    if lacks(after) && topic.frame.kind().number == phrase.number {
        phrase.text = format!("{} {after}", phrase.text);
    }
    Some(phrase)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Recipe;
    use crate::exemplars::ExemplarOptions;

    #[test]
    fn what_models_write_becomes_a_subject_or_nothing() {
        let cases = [
            ("Owls hunt at night", "the barn owl", Some("barn owls")),
            ("Owls hunt at night", "snowy owls", Some("snowy owls")),
            ("Owls hunt at night", "all owls", None),
            ("Owls hunt at night", "owls that sleep", None),
            ("Owls hunt at night", "Owl", None),
            ("Owls hunt at night", "birds", None),
            ("Owls hunt at night", "the", None),
            ("Owls hunt at night", "I have a dog", None),
            ("Owls hunt at night", "owls of", None),
            (
                "Thermometers contain mercury",
                "digital",
                Some("digital thermometers"),
            ),
            ("Museums display art", "science", Some("science museums")),
            ("Salmon have gills", "trout", Some("trout")),
            (
                "Apples are red",
                "Golden Delicious",
                Some("Golden Delicious apples"),
            ),
            ("Oceans are warm", "Arctic Ocean", Some("the Arctic Ocean")),
            ("Volcanoes erupt", "Mt", None),
            ("Oaks have acorns", "Quercus robur", Some("Quercus robur")),
            (
                "Universities teach law",
                "Yale University",
                Some("Yale University"),
            ),
            ("Metals rust", "Cerium", Some("cerium")),
            (
                "Coffee shops sell tea",
                "Costa Coffee",
                Some("Costa Coffee shops"),
            ),
            (
                "Hedge shears rust",
                "steel shears",
                Some("steel hedge shears"),
            ),
            (
                "Garden hoses leak",
                "rubber hoses",
                Some("rubber garden hoses"),
            ),
            ("Volcanoes erupt", "Mount Vesuvius", Some("Mount Vesuvius")),
            ("Cities have parks", "Paris", Some("Paris")),
            ("Cities have parks", "Mexico City", Some("Mexico City")),
            ("Tea contains caffeine", "herbal", Some("herbal tea")),
            ("Young owls can fly", "barn owls", Some("young barn owls")),
            (
                "Male hormones build muscle",
                "testosterone",
                Some("testosterone"),
            ),
        ];
        for (generic, written, expected) in cases {
            let topic = Topic::new(
                &generic.into(),
                &ExemplarOptions::default(),
                Recipe::Default,
            )
            .unwrap();
            assert_eq!(
                from_model(written, &topic)
                    .map(|phrase| phrase.text)
                    .as_deref(),
                expected,
                "{written}"
            );
        }
    }
}
