//! What is said of a kind, as one of ConceptNet's relations and its object.

use generica_english::inflect;
use generica_english::syntax::Tag;

use crate::generic::{Frame, Number, Polarity};

/// How a predicate may open, by relation. The first that fits counts.
const OPENINGS: [(&str, &[&str]); 7] = [
    (
        "UsedFor",
        &[
            "are used for",
            "are used to",
            "are used as",
            "can be used for",
            "can be used to",
            "can be used as",
        ],
    ),
    (
        "MadeOf",
        &[
            "are made of",
            "are made from",
            "are made up of",
            "are composed of",
            "consist of",
        ],
    ),
    ("PartOf", &["are part of", "are parts of", "are a part of"]),
    (
        "AtLocation",
        &[
            "are located in",
            "are located at",
            "are located on",
            "are found in",
            "are found at",
            "are found on",
            "live in",
        ],
    ),
    ("HasA", &["contain", "possess"]),
    ("Causes", &["cause", "lead to"]),
    ("Desires", &["want", "desire", "like"]),
];

/// An affirmative predicate: "can fly" and "fly" are both `CapableOf` "fly".
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Property {
    pub relation: &'static str,
    pub object: String,
}

impl Property {
    /// `None` if the sentence has a condition outside its predicate: "In winter, bears sleep".
    pub fn of(frame: &Frame) -> Option<Self> {
        let opening = frame.prompt(frame.kind(), Polarity::Same);
        if !opening.starts_with(&inflect::capitalise(&frame.kind().text)) {
            return None;
        }
        let predicate = frame.predicate(Number::Plural, frame.affirmative());
        let after = |opening: &str| predicate.strip_prefix(opening)?.strip_prefix(' ');
        let listed = OPENINGS.iter().find_map(|&(relation, openings)| {
            Some((relation, openings.iter().find_map(|it| after(it))?))
        });
        let verb = frame.main_verb();
        let is_passive = verb.tag == Tag::Participle && verb.verb_lemma() != "be";
        let is_possession =
            |object: &&str| verb.verb_lemma() == "have" && !object.starts_with("to ");
        let (relation, object) = if let Some(listed) = listed {
            listed
        } else if let Some(action) = after("are").or(after("can be")).filter(|_| is_passive) {
            ("ReceivesAction", action)
        } else if let Some(action) = after("can").or(after("are able to")) {
            ("CapableOf", action)
        } else if let Some(object) = after("have").filter(is_possession) {
            ("HasA", object)
        } else if let Some(quality) = after("are").filter(|_| verb.verb_lemma() == "be") {
            (
                if frame.class().is_some() {
                    "IsA"
                } else {
                    "HasProperty"
                },
                quality,
            )
        } else {
            ("CapableOf", &*predicate)
        };
        let object = match relation {
            "IsA" => class_name(frame, object),
            _ => object.into(),
        };
        Some(Self { relation, object })
    }

    /// Its relation, or for a denial that with "Not" before it.
    pub fn relation(&self, is_negated: bool) -> String {
        format!("{}{}", if is_negated { "Not" } else { "" }, self.relation)
    }
}

/// Named as a kind is, so that the two meet in a graph: "small animal" for "small animals".
fn class_name(frame: &Frame, phrase: &str) -> String {
    let phrase = (["a ", "an "].iter())
        .find_map(|it| phrase.strip_prefix(it))
        .unwrap_or(phrase);
    match frame.class() {
        Some(head) if phrase.ends_with(&head.text) => {
            let modifiers = &phrase[..phrase.len() - head.text.len()];
            format!("{modifiers}{}", inflect::singular(&head.text))
        }
        _ => phrase.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generic::Generic;

    #[test]
    fn a_predicate_becomes_a_relation_and_its_object() {
        for (text, expected) in [
            ("Birds can fly", "CapableOf fly"),
            ("A bird does not fly", "CapableOf fly"),
            ("Ducks lay eggs", "CapableOf lay eggs"),
            ("Snakes have no legs", "HasA legs"),
            ("Tea contains caffeine", "HasA caffeine"),
            ("Owls have to hunt", "CapableOf have to hunt"),
            (
                "Whales have evolved from land animals",
                "CapableOf have evolved from land animals",
            ),
            ("A ceftriaxone is an antibiotic drug", "IsA antibiotic drug"),
            ("Mice are small animals", "IsA small animal"),
            ("Ducks are female", "HasProperty female"),
            ("Lemons are sour", "HasProperty sour"),
            ("Tigers are in danger", "HasProperty in danger"),
            ("Rice can be brown", "CapableOf be brown"),
            ("Apples are eaten raw", "ReceivesAction eaten raw"),
            ("Knives are used for cutting", "UsedFor cutting"),
            ("Glass is made from sand", "MadeOf sand"),
            ("Viruses cause disease", "Causes disease"),
            ("In winter, bears sleep", ""),
        ] {
            let property = Property::of(&Generic::parse(text).unwrap().frame().unwrap());
            let found = property.map(|it| format!("{} {}", it.relation, it.object));
            assert_eq!(found.unwrap_or_default(), expected, "{text}");
        }
    }
}
