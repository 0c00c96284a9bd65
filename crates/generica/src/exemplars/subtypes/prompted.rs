//! Few-shot prompts for subtypes, one for each kind of concept. They show modifiers and stages of
//! life as well as named kinds.

use generica_english::wordnet::Synset;

use crate::exemplars::topic::Topic;

const ANIMAL: &str =
    "Kinds of pigs: wild boars, female pigs, newborn pigs, Tamworth pigs, farm pigs
Kinds of herons: male herons, night herons, young herons, egrets, injured herons
";
const OTHER_LIVING: &str =
    "Kinds of poplars: aspens, young poplars, black poplars, cottonwoods, dead poplars
Kinds of poppies: corn poppies, wilted poppies, poppy seedlings, opium poppies, wild poppies
";
const PLACE: &str =
    "Kinds of parks: national parks, city parks, playgrounds, small parks, abandoned parks
Kinds of caves: sea caves, ice caves, grottoes, flooded caves, deep caves
";
const TIME: &str =
    "Kinds of nights: summer nights, weeknights, moonless nights, long nights, polar nights
Kinds of holidays: bank holidays, school holidays, feast days, short holidays, religious holidays
";
const OTHER: &str = "Kinds of windows: sash windows, skylights, broken windows, stained glass windows, small windows
Kinds of jam: apricot jam, homemade jam, marmalade, sugar-free jam, spoiled jam
";

/// The example lines that suit the concept, whose sense has been chosen.
pub(in crate::exemplars) fn examples(topic: &Topic) -> &'static str {
    let is_any = |ids: &[&str]| {
        ids.iter()
            .filter_map(|id| Synset::from_id(id))
            .any(|above| topic.sense.is_some_and(|sense| sense.is_a(above)))
    };
    if is_any(&["animal.n.01"]) {
        ANIMAL
    } else if is_any(&["organism.n.01"]) {
        OTHER_LIVING
    } else if is_any(&["time_period.n.01", "time_unit.n.01"]) {
        TIME
    } else if topic.frame.is_locative()
        || is_any(&[
            "location.n.01",
            "building.n.01",
            "facility.n.01",
            "geological_formation.n.01",
            "body_of_water.n.01",
        ])
    {
        PLACE
    } else {
        OTHER
    }
}

/// A prompt that a list of the concept's subtypes should follow.
pub(in crate::exemplars) fn prompt(topic: &Topic) -> String {
    format!("{}Kinds of {}:", examples(topic), topic.kind_for_prompts())
}
