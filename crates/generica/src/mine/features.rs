//! What the classifier sees of a clause: its grammar, its words and the prose before it.

use generica_english::inflect::{self, VerbForm};
use generica_english::is_function_word;
use generica_english::syntax::Tag;
use generica_english::wordnet::{self, Pos, Synset};

use super::clause::Clause;
use super::form::Form;
use super::sentences::last_bytes;
use crate::generic::{Word, render};

const PARTICIPANTS: &[&str] = &[
    "i", "me", "my", "we", "us", "our", "he", "him", "his", "she", "her",
];
const POINTING: &[&str] = &[
    "this",
    "these",
    "here",
    "now",
    "today",
    "tonight",
    "tomorrow",
    "yesterday",
    "currently",
    "already",
    "again",
    "still",
    "yet",
    "recently",
    "last",
    "next",
    "soon",
    "ago",
    "below",
    "above",
];

/// The most words that a short sentence has.
const SHORT: usize = 10;
/// The earlier prose counts in full only for a clause of this many words. It mostly shows the
/// genre, and "Birds can fly" is generic in any.
const FULL_LENGTH: f32 = 20.0;
/// How many bytes of the earlier prose are looked at.
pub(super) const LOOK_BACK: usize = 1500;
/// How many bytes just before a clause show its topic.
const NEARBY: usize = 300;
/// How many signs of the earlier prose are counted.
pub(super) const SIGNS: usize = 5;

/// The features of one clause.
#[derive(Clone, Default)]
pub struct Features {
    /// Those that are present or absent, sorted and each once.
    pub(super) names: Vec<String>,
    /// The clause's words, the same way.
    pub(super) words: Vec<String>,
    /// Those just before it.
    pub(super) nearby_words: Vec<String>,
    /// How far the earlier prose counts, up to 1.
    pub(super) trust: f32,
    /// How often the earlier prose addresses someone, tells a story, names, counts and generalises.
    pub(super) signs: [f32; SIGNS],
    /// How many words of it they were counted in.
    pub(super) earlier_words: f32,
}

impl Features {
    fn add(&mut self, name: &str, value: &str) {
        self.names.push([name, "=", value].concat());
    }

    fn add_if(&mut self, holds: bool, name: &str, value: &str) {
        if holds {
            self.add(name, value);
        }
    }
}

/// The features of a clause, which follows the prose `before`.
pub(super) fn of(clause: &Clause, before: &str) -> Features {
    let Clause { words, verbs, .. } = clause;
    let before = last_bytes(before, LOOK_BACK);
    let mut features = Features::default();
    let form = clause.form.map_or("none", Form::name);
    let aspect = aspect(clause);
    let determiner = render(&words[clause.opening.determiner.clone()]).to_lowercase();
    features.add("form", form);
    features.add("determiner", &determiner);
    features.add("aspect", aspect);
    features.add("form and aspect", &[form, aspect].join(" "));
    features.add("link", &format!("{:?}", clause.link));
    features.add_if(verbs.not.is_some(), "clause", "negated");
    features.add_if(clause.embeds, "clause", "embeds");
    features.add_if(clause.frame.is_some(), "clause", "framed");
    features.add_if(clause.hedge.is_some(), "clause", "hedged");
    features.add_if(!clause.opening.adverb.is_empty(), "clause", "frequent");
    if aspect == "progressive" {
        // On any topic it tells what is going on now, unless a word like "always" says otherwise.
        for word in &words[verbs.start..verbs.main] {
            features.add("progressive with", &word.lower);
        }
    } else {
        subject(clause, before, &mut features);
        verb(clause, aspect, &mut features);
        complement(clause, &mut features);
        features.words = vocabulary(&render(words));
    }
    // A short candidate has little but its form to go by, so its features weigh differently.
    if clause.form.is_some() && words.len() <= SHORT {
        let again = features.names.iter().map(|name| ["short ", name].concat());
        features.names.extend(Vec::from_iter(again));
    }
    features.names.sort_unstable();
    features.names.dedup();
    features.trust = match clause.form {
        Some(_) => (words.len() as f32 / FULL_LENGTH).min(1.0),
        None => 1.0,
    };
    features.nearby_words = vocabulary(last_bytes(before, NEARBY));
    count_signs(before, &mut features);
    features
}

/// The words of a text in lower case, sorted and each once.
pub(super) fn vocabulary(text: &str) -> Vec<String> {
    let words = text
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty());
    let mut words: Vec<_> = words.map(str::to_lowercase).collect();
    words.sort_unstable();
    words.dedup();
    words
}

fn count_signs(before: &str, features: &mut Features) {
    for sentence in before.split(['.', '!', '?', '\n']) {
        let words = sentence
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        for (index, word) in words.enumerate() {
            features.earlier_words += 1.0;
            let sign = match word {
                "I" | "we" | "We" | "my" | "My" | "our" | "Our" | "me" | "us" | "you" | "You"
                | "your" | "Your" => 0,
                "was" | "were" | "had" | "said" | "he" | "He" | "she" | "She" | "his" | "her" => 1,
                _ if index > 0 && word.starts_with(char::is_uppercase) => 2,
                _ if word.starts_with(|c: char| c.is_ascii_digit()) => 3,
                "are" | "is" | "can" | "may" | "usually" | "often" | "typically" => 4,
                _ => continue,
            };
            features.signs[sign] += 1.0;
        }
    }
}

fn first_sense(word: &Word, pos: Pos) -> Option<Synset> {
    let lemmas = wordnet::base_forms(&word.lower, pos).into_iter().rev();
    let lemma = lemmas.max_by_key(|lemma| wordnet::frequency(lemma, pos))?;
    wordnet::senses(lemma, pos).first().copied()
}

fn class(word: &Word, pos: Pos) -> &'static str {
    first_sense(word, pos).map_or("unknown", Synset::lexicographer_file)
}

/// The determiner that the noun last had, or else whether it came at all: after "a new implant",
/// "the implant" is that one.
fn last_mention<'a>(noun: &str, before: &'a str) -> &'a str {
    let Some(at) = before.rfind(noun) else {
        return "none";
    };
    let determiners = ["a", "an", "the", "this", "our", "my", "his", "her", "their"];
    let mut earlier = before[..at].split_whitespace().rev().take(4);
    let determiner = earlier.find_map(|word| {
        determiners
            .into_iter()
            .find(|it| it.eq_ignore_ascii_case(word))
    });
    determiner.unwrap_or("bare")
}

fn subject(clause: &Clause, before: &str, features: &mut Features) {
    let head = &clause.words[clause.head];
    let start = clause.opening.subject;
    let form = clause.form.map_or("none", Form::name);
    features.add("head", &head.lower);
    features.add("head tag", head.tag.name());
    features.add("first tag", clause.words[start].tag.name());
    if head.tag != Tag::Pronoun {
        let class = class(head, Pos::Noun);
        features.add("head class", class);
        features.add("form and head class", &[form, class].join(" "));
        features.add(
            "form and mention",
            &[form, last_mention(&head.lower, before)].join(" "),
        );
    }
    features.add_if(clause.verbs.start == start + 1, "subject", "one word");
    for (index, word) in clause
        .words
        .iter()
        .enumerate()
        .take(clause.verbs.start)
        .skip(start)
    {
        if index < clause.head {
            features.add("modifier", &word.lower);
            features.add("modifier tag", word.tag.name());
        } else if index > clause.head {
            features.add_if(is_function_word(&word.lower), "after head", &word.lower);
        }
        if index != clause.head {
            particulars(word, index, "subject", features);
        }
    }
}

fn aspect(clause: &Clause) -> &'static str {
    let group = &clause.words[clause.verbs.finite..=clause.verbs.main];
    let (main, auxiliaries) = group.split_last().expect("there is a main verb");
    match main.tag {
        // A candidate that seems past is a headline's passive.
        _ if group[0].tag == Tag::PastVerb => clause.form.map_or("past", |_| "passive"),
        _ if group.iter().any(|word| word.tag == Tag::Gerund) => "progressive",
        _ if auxiliaries
            .iter()
            .any(|word| word.is_any(&["have", "has", "'ve"])) =>
        {
            "perfect"
        }
        _ if group[0].tag == Tag::Modal => "modal",
        Tag::Participle => "passive",
        _ if main.verb_lemma() != "be" => "simple",
        _ if starts_with_action(&clause.words[clause.verbs.end()..]) => "progressive",
        _ => "copula",
    }
}

/// Whether what was tagged as an adjective after "are" is far more often a verb: "falling".
fn starts_with_action(words: &[Word]) -> bool {
    let Some(first) = words.first().filter(|word| word.lower.ends_with("ing")) else {
        return false;
    };
    let lemma = inflect::verb_lemma(&first.lower, VerbForm::Gerund);
    let otherwise = [Pos::Adjective, Pos::Noun].map(|pos| wordnet::frequency(&first.lower, pos));
    wordnet::frequency(&lemma, Pos::Verb) > 10 * (1 + otherwise[0].max(otherwise[1]))
        && !(words.iter().skip(1).find(|word| !word.tag.is_adjective()))
            .is_some_and(|next| next.tag.is_noun())
}

fn verb(clause: &Clause, aspect: &str, features: &mut Features) {
    let Clause { words, verbs, .. } = clause;
    let finite = &words[verbs.finite];
    let main = &words[verbs.main];
    let lemma = main.verb_lemma();
    features.add_if(finite.tag == Tag::Modal, "modal", &finite.lower);
    features.add("verb", &lemma);
    features.add("verb class", class(main, Pos::Verb));
    let head_class = class(&words[clause.head], Pos::Noun);
    features.add("head class and aspect", &[head_class, aspect].join(" "));
    features.add(
        "head and verb class",
        &[head_class, class(main, Pos::Verb)].join(" "),
    );
    for (index, word) in words.iter().enumerate().take(verbs.end()).skip(verbs.start) {
        features.add_if(word.tag.is_adverb(), "word", &word.lower);
        particulars(word, index, "predicate", features);
    }

    let mut rest = words[verbs.end()..].iter();
    let next = rest.find(|word| word.tag != Tag::Adverb || !word.lower.ends_with("ly"));
    let (word, tag) = next.map_or(("end", "end"), |next| (&next.lower, next.tag.name()));
    features.add("aspect and next tag", &[aspect, tag].join(" "));
    features.add("verb and next word", &[&lemma, word].join(" "));
}

fn complement(clause: &Clause, features: &mut Features) {
    let start = clause.verbs.end();
    let words = &clause.words[start..];
    // What follows the main clause says less about it.
    let length = (words.iter())
        .position(|word| word.opens_clause() || word.tag.is_finite() || word.is_any(&[";", ":"]))
        .unwrap_or(words.len());
    features.add("length", &(words.len() + 1).ilog2().to_string());
    for (index, word) in words.iter().enumerate() {
        let place = if index < length { "predicate" } else { "later" };
        particulars(word, start + index, place, features);
        features.add_if(word.tag.is_finite(), "later verb", word.tag.name());
        features.add_if(word.opens_clause(), "word", &word.lower);
        if index >= length {
            continue;
        }
        if word.tag.is_noun() {
            features.add("word", &inflect::singular(&word.lower));
            features.add("noun class", class(word, Pos::Noun));
            if words.get(index + 1).is_none_or(|next| !next.tag.is_noun()) {
                features.add("phrase", &phrase_kind(&words[..=index]));
            }
        } else {
            features.add("word", &word.lower);
        }
    }
}

/// How the noun that ends `words` is introduced: "object bare", "preposition the".
fn phrase_kind(words: &[Word]) -> String {
    let is_inside = |word: &&Word| word.tag.is_noun() || word.tag.is_adjective();
    let mut before = words.iter().rev().skip_while(is_inside).peekable();
    let determiner = before.next_if(|word| {
        matches!(
            word.tag,
            Tag::Determiner | Tag::PossessivePronoun | Tag::Numeral
        )
    });
    let determiner = match determiner {
        None => "bare",
        Some(word) if word.tag == Tag::Numeral => "number",
        Some(word) if word.is("an") => "a",
        Some(word) => &word.lower,
    };
    let role = match before.next() {
        Some(word) if word.is_any(&["in", "on", "at", "near", "outside", "by", "behind"]) => {
            "place"
        }
        Some(word) if matches!(word.tag, Tag::Preposition | Tag::To) => "oblique",
        _ => "object",
    };
    [role, determiner].join(" ")
}

/// Signs that a word is about a particular person, place or time.
fn particulars(word: &Word, index: usize, place: &str, features: &mut Features) {
    let is_name = index > 0 && word.tag.is_noun() && word.text.starts_with(char::is_uppercase);
    let is_year = word.text.len() == 4 && word.text.parse().is_ok_and(|year: u32| year > 1000);
    features.add_if(is_name, place, "name");
    features.add_if(is_year, place, "year");
    features.add_if(word.tag == Tag::Numeral, place, "number");
    features.add_if(word.tag == Tag::Currency, place, "money");
    features.add_if(word.is("the"), place, "the");
    features.add_if(word.is_any(PARTICIPANTS), place, "participant");
    features.add_if(word.is_any(&["you", "your"]), place, "you");
    features.add_if(word.is_any(POINTING), place, "pointing");
}
