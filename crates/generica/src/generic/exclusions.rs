//! The generics for which Allaway et al. (2023) make no exemplars.

use generica_english::inflect::{self, Number};
use generica_english::syntax::Tag;
use generica_english::wordnet::{self, Pos, Synset};

use super::Generic;
use super::concept::{ConceptHead, head_index};
use super::words::Word;

/// Verbs that report how a kind is regarded, and not how it is.
const VERBS_OF_CONSIDERATION: &[&str] = &[
    "consider", "think", "believe", "regard", "deem", "suppose", "suspect", "posit", "reckon",
    "presume", "assume", "perceive", "view",
];

/// Fewer tagged uses than this say little of which sense is meant.
const TELLING_FREQUENCY: u32 = 3;

impl Generic {
    /// Whether the concept is people: humans, or a profession, nationality, religion, kin or other
    /// group of them. A noun that can also be an animal or a thing ("tiger", "printer") counts
    /// only if it is clearly more often a person.
    pub fn is_about_people(&self) -> bool {
        let words = self.concept_words();
        let head = head_index(words);
        let mut conjuncts = words
            .split(|word| word.tag == Tag::Conjunction)
            .filter(|part| !part.is_empty());
        let is_plural = self.stated_number() == Number::Plural;
        if self.names_people_by_adjective()
            || words[0].is_any(&["those", "you", "everyone", "everybody"])
        {
            return true;
        }
        if !words[head].can_be(Pos::Noun) && !inflect::is_mass(&words[head].lower) {
            // An unknown noun is people if the sentence says so: "... who", "... are musicians".
            let property = &self.words[self.verbs.property..];
            let is_copular = self.words[self.verbs.main].verb_lemma() == "be";
            let is_adjective =
                wordnet::contains(&inflect::singular(&words[head].lower), Pos::Adjective);
            return words.get(head + 1).is_some_and(|next| next.is("who"))
                || (is_adjective && is_plural)
                || (is_copular
                    && property[0].tag != Tag::Preposition
                    && names_people(property, true));
        }
        (names_people(words, is_plural) && !self.names_device())
            || (super::concept::is_coordinated(words)
                && conjuncts.any(|part| names_people(part, is_plural)))
    }

    /// Whether a noun for a person is a device here. The signs are that it often is one, that an
    /// artefact modifies it ("wall fans"), and that it is said to be used or made.
    fn names_device(&self) -> bool {
        let head = ConceptHead::of(self.concept_words());
        let is_artefact = |sense: &Synset| sense.lexicographer_file() == "noun.artifact";
        let lemma = head.lemma.unwrap_or_default();
        let senses = wordnet::senses(&lemma, Pos::Noun);
        let is_often_device = senses
            .iter()
            .any(|sense| is_artefact(sense) && sense.frequency(&lemma) > 0);
        let modifier = head.before.rsplit(' ').next().unwrap_or("");
        let has_artefact = !wordnet::contains(modifier, Pos::Adjective)
            && wordnet::senses(modifier, Pos::Noun)
                .first()
                .is_some_and(is_artefact);
        let verb = &self.words[self.verbs.main];
        let is_used = verb.tag == Tag::Participle && verb.is_any(&["used", "made"]);
        // One sign is not enough: "bus drivers" are people, and so are "players" who "are used to" it.
        [is_often_device, has_artefact, is_used]
            .into_iter()
            .filter(|&sign| sign)
            .count()
            >= 2
    }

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

fn names_people(phrase: &[Word], is_plural: bool) -> bool {
    let head = ConceptHead::of(phrase);
    let noun = head.noun.to_lowercase();
    noun == "person"
        || head
            .lemma
            .is_some_and(|lemma| is_person_noun(&lemma, is_plural))
}

fn is_person_noun(lemma: &str, is_plural: bool) -> bool {
    let senses: Vec<Synset> = wordnet::senses(lemma, Pos::Noun)
        .into_iter()
        .filter(|s| !s.is_instance())
        .collect();
    let (people, others): (Vec<Synset>, Vec<Synset>) =
        senses.iter().partition(|sense| is_people(**sense));
    if people.is_empty() {
        return false;
    }
    let is_thing = |sense: &&Synset| {
        matches!(
            sense.lexicographer_file(),
            "noun.animal"
                | "noun.artifact"
                | "noun.plant"
                | "noun.food"
                | "noun.body"
                | "noun.substance"
                | "noun.object"
        )
    };
    let things: Vec<Synset> = others.iter().filter(is_thing).copied().collect();
    let frequency = |senses: &[Synset]| {
        senses
            .iter()
            .map(|sense| sense.frequency(lemma))
            .sum::<u32>()
    };
    // In the plural, "blacks" and "Germans" are people, though "black" is a colour and "German"
    // a language.
    // Dalmatians are dogs as well, and unlike Arabs they are a people with no subdivisions.
    let is_alive = |sense: &Synset| {
        matches!(
            sense.lexicographer_file(),
            "noun.animal" | "noun.plant" | "noun.food"
        )
    };
    let is_divided = is_people(senses[0]) && !senses[0].hyponyms().is_empty();
    let is_label = (wordnet::contains(lemma, Pos::Adjective)
        || wordnet::is_always_capitalised(lemma))
        && (is_divided || !things.iter().any(is_alive))
        && people.iter().any(|sense| !sense.lemmas().contains(&lemma));
    if is_label {
        return is_plural;
    }
    if frequency(&people) >= TELLING_FREQUENCY && frequency(&people) >= frequency(&others) {
        return true;
    }
    let leads = is_people(senses[0]) || (is_plural && wordnet::is_always_capitalised(lemma));
    leads && things.is_empty() && frequency(&people) >= frequency(&others)
}

fn is_people(sense: Synset) -> bool {
    let is_any = |ids: &[&str]| {
        ids.iter()
            .filter_map(|id| Synset::from_id(id))
            .any(|kind| sense.is_a(kind))
    };
    match sense.lexicographer_file() {
        "noun.person" => !is_any(&["imaginary_being.n.01", "spiritual_being.n.01"]),
        "noun.group" if sense.gloss().starts_with("a group of people") => true,
        _ => is_any(&[
            "person.n.01",
            "people.n.01",
            "homo.n.02",
            "ethnic_group.n.01",
        ]),
    }
}
