//! Finds the finite verb of the main clause.
//!
//! Left to itself, a tagger reads "Sharks attack swimmers" as a noun phrase. But a generic is a
//! subject and then a verb, so each word that could be that verb is tried in turn: the tagger
//! gives its best reading of that shape, and the likeliest reading wins.

use std::cell::LazyCell;

use generica_english::inflect::{self, Countability, VerbForm};
use generica_english::is_function_word;
use generica_english::syntax::{Dependency, Tag, Tagging};
use generica_english::wordnet::{self, Pos};

use super::concept;
use super::verb_group::VerbGroup;
use super::words::{Sentence, Word};

// Penalties, in the tagger's units.
/// The verb does not agree with the head of the subject.
const DISAGREEMENT: f32 = 40.0;
/// The verb is in the past, which in a generic is mostly a participle: "drugs used for ...".
const PAST_TENSE: f32 = 40.0;
/// WordNet does not have the verb.
const UNKNOWN_VERB: f32 = 25.0;
/// The verb is more likely a thing made of the subject: "Iron nails rust".
const MADE_OF: f32 = 100.0;
/// The dependency parser finds no subject for the verb.
const NO_SUBJECT: f32 = 10.0;
/// A reading that falls this far behind the tagger's own is no sentence.
const HOPELESS: f32 = 150.0;

/// The longest subject that is looked for, in words.
const MAX_SUBJECT: usize = 40;

/// The index of the verb whose subject starts at `subject`. Retags the sentence to match.
/// With `property`, only a verb whose property starts at that word will do.
pub fn find(sentence: &mut Sentence, subject: usize, property: Option<usize>) -> Option<usize> {
    let unconstrained = sentence.lattice.best().score;
    let prepositions: Vec<_> = sentence
        .words
        .iter()
        .map(|word| LazyCell::new(|| is_function_word(&word.lower) || word.is_in_wordnet()))
        .collect();
    let may_be_preposition = |index: usize| *prepositions[index];
    let mut readings = Vec::new();
    let mut least_cost = HOPELESS;
    for verb in (subject + 1..sentence.words.len()).take(MAX_SUBJECT) {
        if is_adjective_and_noun(&sentence.words, verb) || precedes_auxiliary(&sentence.words, verb)
        {
            continue;
        }
        for tag in finite_tags(&sentence.words[verb]) {
            let Some(reading) = reading(sentence, subject, verb, tag, may_be_preposition) else {
                continue;
            };
            let cost = unconstrained - reading.score;
            if cost > least_cost + NO_SUBJECT {
                continue;
            }
            let mut words = sentence.words.clone();
            words
                .iter_mut()
                .zip(&reading.tags)
                .for_each(|(word, &tag)| word.tag = tag);
            let own_property =
                || VerbGroup::read(&mut words.clone(), subject, verb).map(|verbs| verbs.property);
            if property.is_some() && own_property() != property {
                continue;
            }
            let Some(penalty) = penalty(&words[subject..], verb - subject) else {
                continue;
            };
            least_cost = least_cost.min(cost + penalty);
            readings.push((cost + penalty, verb, words, reading.tags));
        }
    }
    // A tree costs more than all the above, so it is built only where it can change the choice.
    readings.retain(|&(cost, ..)| cost <= least_cost + NO_SUBJECT);
    if readings.len() > 1 || least_cost + NO_SUBJECT >= HOPELESS {
        for (cost, verb, _, tags) in &mut readings {
            if !has_subject(sentence, tags, subject, *verb) {
                *cost += NO_SUBJECT;
            }
        }
    }
    let best = readings.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    let (_, verb, words, _) = best.filter(|&(cost, ..)| cost < HOPELESS)?;
    drop(prepositions);
    sentence.words = words;
    Some(verb)
}

/// The tags that the word could have as a finite verb.
fn finite_tags(word: &Word) -> Vec<Tag> {
    let lower = word.lower.as_str();
    match lower {
        "are" | "am" | "'re" | "'ve" => return vec![Tag::PresentVerb],
        "were" => return vec![Tag::PastVerb],
        "ca" | "wo" | "'ll" => return vec![Tag::Modal],
        "be" => return Vec::new(),
        _ if inflect::is_modal(lower) => return vec![Tag::Modal],
        _ => {}
    }
    let last_part = lower.rsplit('-').next().unwrap_or(lower);
    let lemmas = wordnet::base_forms(last_part, Pos::Verb);
    if lemmas.is_empty() {
        let is_plausible = word.tag.is_verb() || !word.is_in_wordnet();
        let is_word = word.text.chars().all(char::is_lowercase) && !is_function_word(lower);
        let tag = if lower.ends_with('s') {
            Tag::ThirdSingularVerb
        } else {
            Tag::PresentVerb
        };
        return Vec::from_iter((is_plausible && is_word).then_some(tag));
    }
    let has_form = |form: VerbForm| {
        lemmas
            .iter()
            .any(|lemma| inflect::conjugate(lemma, form) == last_part)
    };
    [Tag::PresentVerb, Tag::ThirdSingularVerb, Tag::PastVerb]
        .into_iter()
        .filter(|tag| tag.verb_form().is_some_and(has_form))
        .collect()
}

/// The best tagging in which the words from `subject` up to `verb` can be its subject.
fn reading(
    sentence: &Sentence,
    subject: usize,
    verb: usize,
    verb_tag: Tag,
    may_be_preposition: impl Fn(usize) -> bool,
) -> Option<Tagging> {
    let words = &sentence.words;
    let may_open_clause = |word: &Word| {
        word.opens_clause() || word.is_any(&["that", "which", "who", "i", "you", "we", "they", "("])
    };
    let clause = (subject + 1..verb).find(|&index| may_open_clause(&words[index]));
    sentence.lattice.best_where(|index, tag| match index {
        _ if index == verb => tag == verb_tag,
        _ if index < subject || index > verb => true,
        _ if matches!(tag, Tag::WhDeterminer | Tag::WhPronoun | Tag::WhAdverb) => {
            words[index].lower.starts_with("wh") || is_function_word(&words[index].lower)
        }
        _ if tag == Tag::Preposition => may_be_preposition(index),
        _ if clause.is_some_and(|clause| index > clause) => true,
        _ if index == subject && index + 1 == verb => {
            tag.is_noun()
                || matches!(
                    tag,
                    Tag::Gerund | Tag::Pronoun | Tag::Determiner | Tag::Existential
                )
        }
        _ => !tag.is_finite() && (tag != Tag::BaseVerb || index > 0 && words[index - 1].is("to")),
    })
}

/// What grammar has against `words[verb]` as the main verb; `None` if it rules it out.
fn penalty(words: &[Word], verb: usize) -> Option<f32> {
    let subject = &words[..verb];
    let verb_word = &words[verb];
    let last = subject
        .iter()
        .rfind(|word| !word.tag.is_adverb() || !word.can_be(Pos::Adverb))?;
    let open_clauses = subject
        .iter()
        .skip(1)
        .filter(|word| word.opens_clause())
        .count();
    let finite_verbs = subject.iter().filter(|word| word.tag.is_finite()).count();
    let needs_more = last.is_any(&[
        "a", "an", "the", "and", "or", "but", "to", "of", "their", "its",
    ]);
    let head = &subject[concept::head_index(subject)];
    let can_be_subject = head.can_be(Pos::Noun)
        || (!head.is_in_wordnet() && head.lower.contains(char::is_alphanumeric))
        || head.lower.ends_with("ing")
        || verb_word.is_any(&["is", "are"]) && head.is_in_wordnet()
        || subject[0].is_any(&["the", "those", "these"]);
    if open_clauses > finite_verbs || needs_more || !can_be_subject || is_one_noun(words, verb) {
        return None;
    }

    let is_plural = inflect::is_plural(&head.lower);
    let may_be_plural = is_plural
        || concept::is_coordinated(subject)
        || inflect::countability(&head.lower) == Countability::Invariant
        || !head.can_be(Pos::Noun)
        || (subject.len() == 2 && subject[0].is("the") && head.can_be(Pos::Adjective));
    let is_auxiliary = verb_word.is_any(&["is", "are", "has", "have", "do", "does"]);
    let grammar = match verb_word.tag {
        Tag::ThirdSingularVerb if is_plural && !is_auxiliary => DISAGREEMENT,
        Tag::ThirdSingularVerb if is_made_of(words, verb) => MADE_OF,
        Tag::PresentVerb if !may_be_plural && !is_auxiliary => DISAGREEMENT,
        Tag::PastVerb if !verb_word.is_any(&["was", "were", "had", "did"]) => PAST_TENSE,
        _ => 0.0,
    };
    let is_known = verb_word.can_be(Pos::Verb) || verb_word.tag == Tag::Modal;
    Some(grammar + if is_known { 0.0 } else { UNKNOWN_VERB })
}

/// Whether the tagger, left to itself, rightly sees an adjective before a noun: "large dogs".
fn is_adjective_and_noun(words: &[Word], at: usize) -> bool {
    let before = &words[at - 1];
    // "People who are old need care".
    let may_end_clause = words[..at].iter().any(Word::opens_clause);
    // "The rich need care".
    let stands_for_people = at > 1
        && words[at - 2].is("the")
        && wordnet::frequency(&words[at].lower, Pos::Verb)
            > wordnet::frequency(&words[at].lower, Pos::Noun);
    words[at].tag.is_noun()
        && !stands_for_people
        && !may_end_clause
        && before.tag.is_adjective()
        && !wordnet::is_always_capitalised(&before.lower)
        && wordnet::frequency(&before.lower, Pos::Adjective)
            > 2 * wordnet::frequency(&before.lower, Pos::Noun)
}

/// Whether a word that is surely finite comes next, as after "park" in "A water park may be".
fn precedes_auxiliary(words: &[Word], at: usize) -> bool {
    words
        .get(at + 1)
        .is_some_and(|next| next.tag == Tag::Modal || next.is_any(&["is", "are"]))
}

/// Whether a material and an artefact come before a last word that is more often a verb than a noun.
fn is_made_of(words: &[Word], verb: usize) -> bool {
    let [material, thing, next] = &words[verb - 1..] else {
        return false;
    };
    let is_in = |lemma: &str, file| {
        let senses = wordnet::senses(lemma, Pos::Noun);
        senses
            .iter()
            .take(2)
            .any(|it| it.lexicographer_file() == file)
    };
    is_in(&material.lower, "noun.substance")
        && is_in(&inflect::singular(&thing.lower), "noun.artifact")
        && wordnet::frequency(&next.lower, Pos::Verb) > wordnet::frequency(&next.lower, Pos::Noun)
}

/// Whether all the words are one plural noun of WordNet's, such as "brown bears".
fn is_one_noun(words: &[Word], verb: usize) -> bool {
    let [first, second] = words else { return false };
    let compound = format!("{} {}", first.lower, second.lower);
    words[verb].tag == Tag::ThirdSingularVerb
        && !inflect::is_mass(&first.lower)
        && !wordnet::base_forms(&compound, Pos::Noun).is_empty()
}

/// Whether, in the tree, the verb's clause has a subject that starts the sentence.
fn has_subject(sentence: &Sentence, tags: &[Tag], subject: usize, verb: usize) -> bool {
    use Dependency::{
        Auxiliary, ClausalSubject, Copula, PassiveAuxiliary, PassiveSubject, Subject,
    };
    let tree = sentence.lattice.parse(tags);
    let predicate = match tree[verb].dependency {
        Auxiliary | PassiveAuxiliary | Copula => tree[verb].head,
        _ => Some(verb),
    };
    let mut above = std::iter::successors(Some(&tree[subject]), |token| Some(&tree[token.head?]));
    above.any(|token| {
        token.head == predicate
            && matches!(token.dependency, Subject | PassiveSubject | ClausalSubject)
    })
}
