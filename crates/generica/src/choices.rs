//! What a row chooses for its sentence, as opposed to what an earlier command found.
//!
//! Results have the fields `property` and `sense`, which are also what a user steers a command with.
//! Fed back in, such a field chooses nothing unless it was edited.

use generica_english::wordnet::Synset;
use generica_tables::records::{Echoed, Record, generations};

use crate::generic::{Bare, FIRST_VERB_NOTE, Generic};

pub fn property(record: &Record) -> Option<String> {
    chosen(record, Echoed::PROPERTY, |_, property, earlier| {
        is_found_property(record, property, earlier)
    })
}

pub fn sense(record: &Record) -> Option<String> {
    chosen(record, Echoed::SENSE, |column, sense, _| {
        let gloss = record.get(&format!("{column}_gloss"));
        Synset::from_id(sense).is_some_and(|it| gloss.as_deref() == Some(it.gloss()))
    })
}

/// The user's latest choice. `is_found` is asked whether a command would have written a column's
/// value, given the choice before it.
fn chosen(
    record: &Record,
    column: Echoed,
    is_found: impl Fn(&str, &str, Option<&str>) -> bool,
) -> Option<String> {
    let lineage = column.lineage(record);
    let mut choice = lineage.given.and_then(|name| record.get(name));
    for name in lineage.written {
        let value = record.get(name);
        let edited = value.filter(|value| !is_found(name, value, choice.as_deref()));
        choice = edited.or(choice);
    }
    choice.map(String::from)
}

fn is_found_property(record: &Record, property: &str, choice: Option<&str>) -> bool {
    let has_note = |name| (record.get(name)).is_some_and(|notes| notes.contains(FIRST_VERB_NOTE));
    let is_after_first_verb = generations(record, "notes").into_iter().any(has_note);
    let is_of = |text: &str| {
        let is_scored = |bare: Bare| bare.property() == property;
        match choice {
            Some(choice) => choice == property || Bare::around(text, choice).is_ok_and(is_scored),
            None => Generic::parse(text).is_ok_and(|generic| {
                generic.property() == property
                    || generic.bare().is_ok_and(is_scored)
                    || (is_after_first_verb && generic.bare_first_verb().is_ok_and(is_scored))
            }),
        }
    };
    // The text may now be an exemplar, beside the generic whose property it is.
    is_of(record.text()) || record.get("generic").is_some_and(|generic| is_of(&generic))
}
