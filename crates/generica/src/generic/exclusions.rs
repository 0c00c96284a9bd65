//! The generics for which Allaway et al. (2023) make no exemplars, besides those about people.

use generica_english::syntax::Tag;

use super::Generic;

/// Verbs that report how a kind is regarded, and not how it is.
const VERBS_OF_CONSIDERATION: &[&str] = &[
    "consider", "think", "believe", "regard", "deem", "suppose", "suspect", "posit", "reckon",
    "presume", "assume", "perceive", "view",
];

impl Generic {
    /// Whether it says how the kind is regarded: "Coyotes are considered wild animals".
    pub fn has_verb_of_consideration(&self) -> bool {
        let verb = &self.words[self.verbs.main];
        let lemma = verb.verb_lemma();
        let is_passive = verb.tag == Tag::Participle;
        let takes_as = self
            .words
            .get(self.verbs.main + 1)
            .is_some_and(|next| next.is("as"));
        // "Dolphins think" is about dolphins; "dolphins are thought to ..." is about us.
        is_passive
            && !self.verbs.verb_is_property()
            && (VERBS_OF_CONSIDERATION.contains(&lemma.as_str()) || (lemma == "see" && takes_as))
    }

    /// Whether it opens with "In order to".
    pub fn starts_with_in_order_to(&self) -> bool {
        self.opening.states_purpose(&self.words)
    }
}
