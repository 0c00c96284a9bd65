//! The prompts of the default recipe. Their examples share no concept with the test generics.

use generica_english::inflect::{self, Number};

use crate::exemplars::Template;
use crate::exemplars::template::Completion;
use crate::exemplars::topic::{Claim, Topic};
use crate::generic::Polarity;

pub(super) const LISTS: &str = "Musical instruments that have strings: violins, harps, cellos
Musical instruments that do not have strings: flutes, drums, trumpets
Pigs that do not give milk: male pigs, piglets
Windows that do not open: fixed windows, stained glass windows
";

const ALTERNATIVES: &str = "Planets have moons. Besides that, planets have rings.
Tennis is played on grass. Besides that, tennis is played on clay.
Pigs grunt. Besides that, piglets squeal.
";

const NARROWER: &str = "Pigs eat vegetables. More specifically, pigs eat turnips.
Flutes are made of metal. More specifically, flutes are made of silver.
Babies cry. More specifically, babies wail.
";

const NARROWER_DENIED: &str = "Pigs eat plants. However, pigs do not eat hemlock.
Flutes are made of metal. However, flutes are not made of lead.
";

/// The example lines of the prompts that `template` needs.
pub(super) fn preamble(template: Template) -> &'static str {
    match (template.shape().completion, template.shape().polarity) {
        (Completion::Property, _) => LISTS,
        (Completion::Alternative, _) => ALTERNATIVES,
        (Completion::PropertySubtype, Polarity::Same) => NARROWER,
        (Completion::PropertySubtype, Polarity::Opposite) => NARROWER_DENIED,
    }
}

/// "birds that cannot fly"
fn those_that(topic: &Topic, polarity: Polarity) -> String {
    let link = if topic.frame.is_locative() {
        "where"
    } else {
        "that"
    };
    format!(
        "{} {link} {}",
        topic.kind_for_prompts(),
        topic.frame.predicate(topic.frame.kind().number, polarity)
    )
}

/// A heading under which subtypes that have, or lack, the property are listed.
pub(super) fn list(topic: &Topic, polarity: Polarity) -> String {
    format!(
        "{LISTS}{}:",
        inflect::capitalise(&those_that(topic, polarity))
    )
}

/// A heading for familiar subtypes, whether or not they have the property.
pub(super) fn members(topic: &Topic) -> String {
    format!("{LISTS}Examples of {}:", topic.kind_for_prompts())
}

/// The same question as running text, which draws other answers from a model than a list does.
pub(super) fn exceptions_in_prose(topic: &Topic) -> String {
    let kind = topic.frame.kind();
    let lacking = those_that(topic, Polarity::Opposite);
    let include = if kind.number == Number::Plural {
        "include"
    } else {
        "includes"
    };
    if topic.frame.is_locative() || topic.frame.is_denial() {
        format!("Some {lacking} {include}")
    } else {
        format!(
            "Not all {} {}. Some {lacking} {include}",
            kind.text,
            topic.frame.predicate(kind.number, Polarity::Same)
        )
    }
}

/// The generic, then the claim's sentence up to its property.
pub(super) fn before_property(topic: &Topic, claim: &Claim) -> String {
    let shape = claim.template.shape();
    let connective = match (shape.completion, shape.polarity) {
        (Completion::Alternative, _) => "Besides that,",
        (_, Polarity::Same) => "More specifically,",
        (_, Polarity::Opposite) => "However,",
    };
    let opening = topic.opening(topic.subject(claim), shape.polarity);
    format!(
        "{}{} {connective} {opening}",
        preamble(claim.template),
        topic.generic()
    )
}
