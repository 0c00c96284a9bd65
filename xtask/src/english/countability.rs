//! Learns how each noun is counted, from its uses in WordNet's glosses and its place in WordNet.

use std::collections::HashSet;

use generica_english::inflect::Countability::{self, Count, Either, Invariant, Mass, PluralOnly};
use generica_english::inflect::{head_of, regular};
use generica_english::wordnet::Pos;

use super::database::Synset;
use super::morphology::Morphology;

/// Plurals with no ending.
const UNMARKED_PLURALS: &[&str] = &[
    "people",
    "cattle",
    "police",
    "vermin",
    "clergy",
    "folk",
    "kine",
    "townspeople",
    "personnel",
];

pub struct Classifier<'a> {
    pub morphology: &'a Morphology<'a>,
    pub irregular_plurals: HashSet<&'a str>,
}

impl Classifier<'_> {
    pub fn classify(&self, word: &str) -> Countability {
        let Some(sense) = self.morphology.main_sense(word) else {
            return Count;
        };
        let head = &word[head_of(word)];
        if head == word {
            return (self.by_form(word, sense))
                .or_else(|| self.by_absence(word, sense))
                .or_else(|| self.by_use(word).filter(|_| !is_creature(sense)))
                .unwrap_or_else(|| self.inherited(sense));
        }
        // A steam iron is counted although iron is not.
        let is_object = sense.file_name() == "noun.artifact" && !self.is_material(sense);
        match self.classify(head) {
            _ if !self.morphology.has(head, Pos::Noun) => self.inherited(sense),
            Mass | Either if (is_object || is_creature(sense)) && self.has_plural(head) => Count,
            Count | Either if sense.file_name() == "noun.substance" => Mass,
            of_head => of_head,
        }
    }

    /// Nouns that are plurals already, or look like them, or never change.
    fn by_form(&self, word: &str, sense: &Synset) -> Option<Countability> {
        let morphology = self.morphology;
        let uses = morphology.uses(word);
        let is_irregular_plural = self.irregular_plurals.contains(word) && !self.has_plural(word);
        if UNMARKED_PLURALS.contains(&word) || is_irregular_plural {
            return Some(PluralOnly);
        }
        let unchanging = [1, 2]
            .iter()
            .all(|&n| pluralizer::pluralize(word, n, false) == word);
        let senses = morphology.database.senses_of(word, Pos::Noun);
        let is_animal = senses
            .iter()
            .take(3)
            .any(|(sense, _)| sense.file_name() == "noun.animal");
        let is_nationality = sense.members.iter().all(|member| member.0 != word)
            && ["ish", "ch", "ss", "ese"]
                .iter()
                .any(|ending| word.ends_with(ending))
            && morphology.has(word, Pos::Adjective);
        let is_craft =
            word.len() > 5 && word.ends_with("craft") && sense.file_name() == "noun.artifact";
        if (unchanging && is_animal && !word.ends_with("us")) || is_nationality || is_craft {
            return Some(Invariant);
        }
        if !regular::seems_to_end_in_s(word) || self.has_plural(word) {
            return None;
        }
        let has_singular = morphology.has(&regular::remove_s(word), Pos::Noun);
        match sense.file_name() {
            _ if uses.counted > 2 && uses.counted * 4 > uses.bare => Some(Invariant),
            "noun.cognition" | "noun.act" if word.ends_with("ics") => Some(Mass),
            "noun.state" | "noun.communication" if unchanging || !has_singular => Some(Mass),
            _ if !has_singular && (word.ends_with("as") || word.ends_with("os")) => None,
            _ => Some(PluralOnly),
        }
    }

    /// A noun that is never seen in the plural is a mass noun, if it is common enough for that to
    /// tell. How common depends on what kind of thing it names.
    fn by_absence(&self, word: &str, sense: &Synset) -> Option<Countability> {
        let uses = self.morphology.uses(word);
        let senses = self.morphology.database.senses_of(word, Pos::Noun);
        let is_food = senses
            .iter()
            .any(|(sense, _)| sense.file_name() == "noun.food");
        let tells = match sense.file_name() {
            "noun.person" => false,
            "noun.animal" => uses.bare >= 5,
            "noun.state" | "noun.attribute" | "noun.feeling" | "noun.process" => true,
            "noun.act" | "noun.cognition" | "noun.phenomenon" => {
                uses.bare > 0 || word.ends_with("ing")
            }
            "noun.food" | "noun.plant" if is_food => uses.anywhere >= 4 || uses.bare > 0,
            _ => self.is_material(sense) || uses.bare >= 2,
        };
        (tells && !self.has_plural(word) && uses.counted * 3 <= uses.bare + 1).then_some(Mass)
    }

    fn by_use(&self, word: &str) -> Option<Countability> {
        let morphology = self.morphology;
        let bare = morphology.uses(word).bare;
        let counted =
            morphology.uses(word).counted + morphology.uses(&morphology.plural(word)).bare;
        match (bare * 100).checked_div(bare + counted)? {
            _ if bare < 3 && counted == 0 => None,
            65.. => Some(Mass),
            30.. => Some(Either),
            _ => Some(Count),
        }
    }

    /// A rare noun is counted like the nearest thing that it is a kind of: cheddar like cheese.
    fn inherited(&self, sense: &Synset) -> Countability {
        match sense.file_name() {
            // A chair is counted although furniture is not.
            "noun.artifact" if !self.is_material(sense) => return Count,
            "noun.animal" | "noun.person" | "noun.plant" => return Count,
            "noun.substance" => return Mass,
            _ => {}
        }
        let Some(parent) = self.parents(sense).into_iter().next() else {
            return Count;
        };
        let name = &parent.members[0].0;
        match self.by_use(&name[head_of(name)]) {
            // Fruit comes in pieces, unlike most foods that are named both ways.
            Some(Either) if sense.file_name() == "noun.food" && !name.contains("fruit") => Mass,
            Some(Either) => Count,
            Some(by_use) => by_use,
            None => self.inherited(parent),
        }
    }

    fn is_material(&self, sense: &Synset) -> bool {
        let is_stuff = |name: &str| matches!(name, "material" | "building material" | "drug");
        sense.members.iter().any(|member| is_stuff(&member.0))
            || self
                .parents(sense)
                .into_iter()
                .any(|parent| self.is_material(parent))
    }

    fn parents(&self, sense: &Synset) -> Vec<&Synset> {
        let database = self.morphology.database;
        let numbers = database.targets(sense, &["@"]);
        numbers
            .into_iter()
            .map(|number| &database.synsets[number as usize])
            .collect()
    }

    fn has_plural(&self, noun: &str) -> bool {
        self.morphology.uses(&self.morphology.plural(noun)).anywhere > 0
    }
}

fn is_creature(sense: &Synset) -> bool {
    matches!(sense.file_name(), "noun.animal" | "noun.person")
}
