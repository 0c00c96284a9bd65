//! The variants that are scored.

use generica::generic::{Bare, Unparsed, Variant};

use crate::parsed;

/// The variant with its property in brackets.
fn marked(Variant { text, property }: Variant) -> String {
    format!(
        "{}[{}]{}",
        &text[..property.start],
        &text[property.clone()],
        &text[property.end..]
    )
}

#[test]
fn a_sentence_is_made_ready_for_a_quantifier() {
    for (text, expected, notes) in [
        ("Birds fly.", "All birds[ fly]", 0),
        ("Birds usually fly", "All birds[ fly]", 0),
        ("Birds are often small", "All birds are[ small]", 0),
        ("Cats never bark", "All cats never[ bark]", 0),
        ("Not all birds swim", "All birds[ swim]", 0),
        ("Birds cannot fly", "All birds cannot[ fly]", 1),
        ("The tiger has stripes", "All tigers have[ stripes]", 1),
        (
            "Usually, a scale has a dial.",
            "All scales have[ a dial]",
            1,
        ),
        ("A dog is a mammal", "All dogs are[ mammals]", 1),
        (
            "Every cat licks its fur and eats",
            "All cats lick[ their fur and eat]",
            1,
        ),
        (
            "A mouse that lives in a field eats seeds",
            "All mice that live in a field eat[ seeds]",
            1,
        ),
        (
            "an air pollution are caused by cars",
            "All air pollution is caused[ by cars]",
            1,
        ),
        ("Olive oil contains fat", "All olive oil contains[ fat]", 0),
        (
            "Most root vegetable are biennial",
            "All root vegetable are[ biennial]",
            0,
        ),
        ("Americans like pie", "All Americans like[ pie]", 0),
        ("DVDs hold films", "All DVDs hold[ films]", 0),
        ("Most Ridgebacks hunt", "All Ridgebacks[ hunt]", 0),
        ("Pianos have 88 keys!", "All pianos have[ 88 keys]", 0),
    ] {
        let bare = parsed(text).bare().unwrap();
        assert_eq!(marked(bare.variant(Some("all"), false, false)), expected);
        assert_eq!(bare.notes().len(), notes, "{text}");
    }
}

#[test]
fn what_cannot_take_a_quantifier_is_refused() {
    for (text, reason) in [
        (
            "In a hotel, you will find a bed.",
            Unparsed::OpensWithPhrase("In a hotel".into()),
        ),
        (
            "All the birds fly",
            Unparsed::NotAKind("All the birds".into()),
        ),
        ("Paris is big", Unparsed::NotAKind("Paris".into())),
    ] {
        assert_eq!(parsed(text).bare(), Err(reason));
    }
}

#[test]
fn case_and_closing_punctuation_are_options() {
    let bare = parsed("Some ticks carry Lyme disease.").bare().unwrap();
    assert_eq!(
        marked(bare.variant(None, false, false)),
        "Ticks carry[ Lyme disease]"
    );
    assert_eq!(
        marked(bare.variant(Some("most"), true, true)),
        "most ticks carry[ lyme disease.]"
    );
}

#[test]
fn a_given_property_is_scored_where_it_last_occurs() {
    for (text, property, expected) in [
        ("Most fish eat fish.", "fish", "Some fish eat[ fish.]"),
        ("Bees make honey.", "hon", "Some bees make[ hon]ey."),
        ("Bees make honey.", "ey", "Some bees make hon[ey.]"),
        ("Bees make honey.", "honey.", "Some bees make[ honey.]"),
        (
            "A scale usually has a dial",
            "a dial",
            "Some a scale usually has[ a dial]",
        ),
        ("Allergies itch", "Allergies", "Some[ allergies] itch"),
    ] {
        let bare = Bare::with_property(text, property).unwrap();
        assert_eq!(marked(bare.variant(Some("some"), false, true)), expected);
    }
    assert_eq!(
        Bare::with_property("Birds fly", "swim"),
        Err(Unparsed::PropertyAbsent("swim".into()))
    );
    assert_eq!(
        Bare::with_property("Birds fly", " "),
        Err(Unparsed::PropertyAbsent(" ".into()))
    );
}

#[test]
fn the_first_verb_rule_stops_at_any_verb() {
    for (text, property) in [
        ("Ladles are used for cooking", "used for cooking"),
        ("People who are Dutch enjoy cycling", "Dutch enjoy cycling"),
        ("Dogs bark", "bark"),
    ] {
        assert_eq!(parsed(text).bare_first_verb().unwrap().property(), property);
    }
}

#[test]
fn what_is_scored_has_plain_letters_and_its_apostrophes() {
    for (typed, expected) in [
        ("Puﬃns eat ﬁsh.", "Puffins eat fish"),
        ("Bats dont have feathers", "Bats don't have feathers"),
        ("Copper isa element.", "Copper is an element"),
        ("Pigs cant fly", "Pigs can't fly"),
        ("Roofs have a cant", "Roofs have a cant"),
        ("Cafés serve crème brûlée.", "Cafés serve crème brûlée"),
        ("A passer-by ignores buskers.", "Passers-by ignore buskers"),
    ] {
        let bare = crate::parsed(typed).bare().unwrap();
        assert_eq!(bare.variant(None, false, false).text, expected);
    }
}

#[test]
fn compounds_and_decorated_sentences_are_scored_in_plain_english() {
    for (text, expected) in [
        (
            "A notary public witnesses signatures.",
            "Most notaries public witness signatures",
        ),
        (
            "An attorney general advises governments.",
            "Most attorneys general advise governments",
        ),
        (
            "A major general commands a division.",
            "Most major generals command a division",
        ),
        ("**Birds can fly**", "Most birds can fly"),
        ("<b>Birds</b> can fly.", "Most birds can fly"),
        ("✅ Cats hate water. 😍", "Most cats hate water"),
        (
            "\u{1b}[32mCats\u{1b}[0m hate water.[3]",
            "Most cats hate water",
        ),
    ] {
        let bare = parsed(text).bare().unwrap();
        assert_eq!(bare.variant(Some("most"), false, false).text, expected);
    }
    for (text, concept) in [
        ("Iron nails rust.", "Iron nails"),
        ("Carbon traps heat.", "Carbon"),
    ] {
        assert_eq!(parsed(text).concept(), concept);
    }
}
