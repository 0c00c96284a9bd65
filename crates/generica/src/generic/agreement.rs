//! Makes the words after a subject agree with another number.

use generica_english::inflect::{self, Countability, Number, VerbForm};
use generica_english::syntax::Tag;

use super::concept::head_index;
use super::words::Word;

/// The finite form of a verb.
pub fn finite_form(lemma: &str, is_past: bool, number: Number) -> String {
    match (lemma, is_past, number) {
        ("be", false, Number::Plural) => "are".to_owned(),
        ("be", true, Number::Plural) => "were".to_owned(),
        (_, true, _) => inflect::conjugate(lemma, VerbForm::Past),
        (_, false, Number::Singular) => inflect::conjugate(lemma, VerbForm::ThirdSingular),
        (_, false, Number::Plural) => lemma.to_owned(),
    }
}

/// Makes a finite verb agree, if it shows number at all.
pub fn agree_verb(verb: &mut Word, number: Number) {
    let shows_number = match verb.tag {
        Tag::PresentVerb => number == Number::Singular,
        Tag::ThirdSingularVerb => number == Number::Plural,
        _ => verb.is_any(&["was", "were"]),
    };
    if shows_number {
        verb.set(finite_form(
            &verb.verb_lemma(),
            verb.tag == Tag::PastVerb,
            number,
        ));
        verb.follows_space = true;
    }
}

/// Makes "that has wings", straight after a noun, agree with that noun.
pub fn agree_relative_clause(words: &mut [Word], number: Number) {
    if let [pronoun, rest @ ..] = words
        && pronoun.is_any(&["that", "which", "who"])
        && let Some(verb) = rest.iter_mut().find(|word| !word.tag.is_adverb())
    {
        agree_verb(verb, number);
    }
}

/// Changes a property that was said of a subject of the other number, to suit `number`.
pub fn agree_property(property: &mut [Word], main_verb: &Word, number: Number) {
    let is_linking = main_verb.is_any(&["considered", "called", "deemed"])
        || matches!(main_verb.verb_lemma().as_str(), "be" | "become");
    if matches!(property, [to, be, _, ..] if to.is("to") && be.is("be")) {
        agree_nominal(&mut property[2..], number);
    } else if is_linking {
        let adverbs = property
            .iter()
            .take_while(|word| word.tag == Tag::Adverb)
            .count();
        agree_nominal(&mut property[adverbs..], number);
    }
    agree_pronouns(property, number);
    for at in later_verbs(property) {
        agree_verb(&mut property[at], number);
    }
}

/// "An adult fish" and "adult fish"; "good conductors" and "a good conductor".
fn agree_nominal(words: &mut [Word], number: Number) {
    let Some(first) = words.first() else { return };
    let head = head_index(words);
    let modifies = |w: &Word| w.tag.pos().is_some() || w.is_any(&["a", "an", ",", "and"]);
    if !words[head].tag.is_noun() || !words[..head].iter().all(modifies) {
        return;
    }
    let noun = words[head].text.clone();
    // "A kind of tree" and "a lot of work" describe the whole kind, in either number.
    let is_partitive = words.get(head + 1).is_some_and(|next| next.is("of"))
        && words[head].is_any(&["kind", "type", "sort", "form", "lot", "part", "group"]);
    let singular = inflect::singular(&noun);
    if number == Number::Plural && first.is_any(&["a", "an"]) && head > 0 && !is_partitive {
        words[0].remove();
        if inflect::countability(&noun) != Countability::Mass {
            words[head].set(inflect::plural(&noun));
        }
    } else if number == Number::Singular && singular != noun && !first.is_any(&["a", "an"]) {
        words[head].set(singular);
        let article = inflect::indefinite_article(&words[0].text);
        words[0].text = format!("{article} {}", words[0].text);
    } else {
        return;
    }
    agree_relative_clause(&mut words[head + 1..], number);
}

/// Changes "its" or "their" for as long as nothing but the subject can be meant.
fn agree_pronouns(words: &mut [Word], number: Number) {
    const PRONOUNS: [[&str; 2]; 3] = [["its", "their"], ["itself", "themselves"], ["it", "they"]];
    let (old, new) = if number == Number::Plural {
        (0, 1)
    } else {
        (1, 0)
    };
    let mut is_possessed = false;
    for index in 0..words.len() {
        let word = &words[index];
        // "It" is the subject again only in a clause of its own: "if it is hungry".
        let is_subject = index > 0 && words[index - 1].opens_clause();
        if let Some(pair) = PRONOUNS[..2 + usize::from(is_subject)]
            .iter()
            .find(|p| word.is(p[old]))
        {
            words[index].set(pair[new]);
            is_possessed = true;
            if let Some(verb) = words.get_mut(index + 1).filter(|_| is_subject) {
                agree_verb(verb, number);
            }
        } else if word.tag.is_plural_noun() && number == Number::Singular && !is_possessed {
            // In "keep dogs in their kennels" the dogs have the kennels.
            return;
        }
    }
}

/// The verbs of a property that share the subject: "barks *and wags* its tail".
pub fn later_verbs(words: &[Word]) -> Vec<usize> {
    let is_open = |&at: &usize| !words[at - 1].opens_clause() && words[at - 1].tag != Tag::To;
    let is_joined = |&at: &usize| {
        let before = words[..at].iter().rfind(|word| !word.tag.is_adverb());
        (words[at].tag.is_finite() || words[at].tag == Tag::BaseVerb)
            && before.is_some_and(|word| matches!(word.tag, Tag::Conjunction | Tag::Comma))
    };
    (1..words.len())
        .take_while(is_open)
        .filter(is_joined)
        .collect()
}
