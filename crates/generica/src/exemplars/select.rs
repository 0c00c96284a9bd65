//! Chooses which exemplars to report: the best, with no near-duplicates.

use super::subtypes::content_words;
use super::{Exemplar, Template};
use crate::knowledge::senses_of;

/// Words of this length or more are the same if one letter apart, as "savory" and "savoury" are.
const LONG_WORD: usize = 6;

fn is_within(some: &[String], others: &[String]) -> bool {
    let is_same = |a: &String, b: &String| {
        a == b || (a.len().min(b.len()) >= LONG_WORD && strsim::levenshtein(a, b) <= 1)
    };
    some.iter()
        .all(|word| others.iter().any(|other| is_same(word, other)))
}

fn are_synonyms(a: &str, b: &str) -> bool {
    let commonest = |phrase| senses_of(phrase).into_iter().take(2).collect::<Vec<_>>();
    let others = commonest(b);
    commonest(a).iter().any(|sense| others.contains(sense))
}

/// Whether one phrase repeats the other: a respelling, a synonym, or the same with a modifier.
fn overlap(a: &str, b: &str) -> bool {
    let first = content_words(a);
    let second = content_words(b);
    let heads = a.rsplit_once(' ').zip(b.rsplit_once(' '));
    first.concat() == second.concat()
        || is_within(&first, &second)
        || is_within(&second, &first)
        || are_synonyms(a, b)
        || heads.is_some_and(|((before_a, a), (before_b, b))| {
            before_a == before_b && are_synonyms(a, b)
        })
}

fn is_near_duplicate(a: &Exemplar, b: &Exemplar) -> bool {
    let words = |exemplar: &Exemplar| content_words(&exemplar.text);
    if a.template != b.template && !(a.template.is_alternative() && b.template.is_alternative()) {
        return false;
    }
    match (a.template, &a.subtype, &b.subtype) {
        (Template::T4 | Template::T5, Some(first), Some(second)) => overlap(first, second),
        _ => {
            let said_of = |exemplar: &Exemplar| {
                let subject = exemplar
                    .subtype
                    .as_deref()
                    .map(content_words)
                    .unwrap_or_default();
                words(exemplar)
                    .into_iter()
                    .filter(|word| !subject.contains(word))
                    .collect::<Vec<_>>()
            };
            is_within(&said_of(a), &said_of(b)) || is_within(&said_of(b), &said_of(a))
        }
    }
}

/// Keeps the more confident, where one claim, with or without "can", is both an exception and an instantiation.
pub(super) fn dedup_sentences(exemplars: &mut Vec<Exemplar>) {
    exemplars.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let mut seen = std::collections::HashSet::new();
    exemplars.retain(|exemplar| {
        let mut words = content_words(&exemplar.text);
        words.retain(|word| !["can", "be", "is", "are"].contains(&word.as_str()));
        seen.insert(words)
    });
}

/// The `top` most confident of `exemplars`. With `leading`, exemplars of that template come first,
/// and the others are kept a third of the places.
pub(super) fn best(
    mut exemplars: Vec<Exemplar>,
    top: usize,
    leading: Option<Template>,
) -> Vec<Exemplar> {
    exemplars.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let mut distinct: Vec<Exemplar> = Vec::new();
    for exemplar in exemplars {
        if !distinct
            .iter()
            .any(|kept| is_near_duplicate(kept, &exemplar))
        {
            distinct.push(exemplar);
        }
    }
    let (mut first, others): (Vec<_>, Vec<_>) = distinct
        .into_iter()
        .partition(|exemplar| Some(exemplar.template) == leading);
    first.truncate(top - others.len().min(top / 3));
    first.into_iter().chain(others).take(top).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exemplars::Source;

    fn exemplar(
        template: Template,
        subtype: Option<&str>,
        said: &str,
        confidence: f64,
    ) -> Exemplar {
        let text = format!("{} {said}.", subtype.unwrap_or("Birds"));
        Exemplar {
            text,
            template,
            subtype: subtype.map(String::from),
            synset: None,
            property_subtype: None,
            source: Source::Lm,
            confidence,
        }
    }

    #[test]
    fn respellings_synonyms_and_narrower_names_overlap() {
        let same = [
            ("savory pies", "savoury pies"),
            ("step ladders", "stepladders"),
            ("penguins", "emperor penguins"),
            ("cougars", "pumas"),
            ("banner ads", "banner advertisements"),
        ];
        assert!(same.iter().all(|(a, b)| overlap(a, b) && overlap(b, a)));
        assert!(
            [
                ("emus", "rheas"),
                ("barn owls", "snowy owls"),
                ("cats", "rats")
            ]
            .iter()
            .all(|(a, b)| !overlap(a, b))
        );
    }

    #[test]
    fn one_claim_is_not_both_an_exception_and_an_instantiation() {
        let mut all = vec![
            exemplar(Template::T6, None, "sing", 0.6),
            exemplar(Template::T1, None, "can sing", 0.7),
            exemplar(Template::T3, None, "cannot sing", 0.5),
        ];
        dedup_sentences(&mut all);
        assert_eq!(
            all.iter().map(|each| each.template).collect::<Vec<_>>(),
            [Template::T1, Template::T3]
        );
    }

    #[test]
    fn the_leading_template_comes_first_and_leaves_room_for_others() {
        let lacking = [
            ("emus", 0.6),
            ("penguins", 0.9),
            ("king penguins", 0.8),
            ("kiwis", 0.7),
        ];
        let mut all: Vec<_> = lacking
            .map(|(name, confidence)| exemplar(Template::T4, Some(name), "cannot fly", confidence))
            .to_vec();
        all.extend([
            exemplar(Template::T1, None, "can swim", 0.95),
            exemplar(Template::T2, Some("ducks"), "can swim", 0.7),
        ]);
        let texts = |top| {
            best(all.clone(), top, Some(Template::T4))
                .into_iter()
                .map(|each| each.text)
                .collect::<Vec<_>>()
        };
        assert_eq!(texts(1), ["penguins cannot fly."]);
        assert_eq!(
            texts(3),
            [
                "penguins cannot fly.",
                "kiwis cannot fly.",
                "Birds can swim."
            ]
        );
        assert_eq!(texts(9).len(), 4);
    }
}
