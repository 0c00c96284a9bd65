//! The sentences that exemplars are made of.

use generica::generic::Polarity::{Opposite, Same};
use generica::generic::{Frame, NounPhrase, Number};

fn frame(text: &str) -> Frame {
    crate::parsed(text).frame().unwrap()
}

#[test]
fn a_frame_agrees_and_negates() {
    for (generic, subject, polarity, expected) in [
        ("Birds can fly", "penguin", Opposite, "Penguins cannot fly."),
        (
            "Birds cannot swim",
            "penguin",
            Opposite,
            "Penguins can swim.",
        ),
        ("Dogs bark", "basenji", Opposite, "Basenjis do not bark."),
        (
            "Metals conduct heat",
            "copper",
            Same,
            "Copper conducts heat.",
        ),
        (
            "Metals are solid",
            "mercury",
            Opposite,
            "Mercury is not solid.",
        ),
        (
            "Metals are good conductors",
            "silver",
            Same,
            "Silver is a good conductor.",
        ),
        (
            "A salmon is an adult fish",
            "sockeye",
            Same,
            "Sockeyes are adult fish.",
        ),
        (
            "Generally, a gun are used for hunting",
            "rifle",
            Same,
            "Rifles are used for hunting.",
        ),
        (
            "A tree sheds its leaves",
            "pine",
            Opposite,
            "Pines do not shed their leaves.",
        ),
        (
            "Metals keep their shape",
            "mercury",
            Opposite,
            "Mercury does not keep its shape.",
        ),
        (
            "Fish may be able to breathe air",
            "lungfish",
            Same,
            "Lungfish can breathe air.",
        ),
        (
            "Nuts may have to be peeled",
            "pecan",
            Same,
            "Pecans must be peeled.",
        ),
        (
            "Nuts may have to be peeled",
            "pecan",
            Opposite,
            "Pecans need not be peeled.",
        ),
        (
            "A knife may be used to cut",
            "cleaver",
            Same,
            "Cleavers can be used to cut.",
        ),
        (
            "A knife has to be able to cut",
            "toy",
            Opposite,
            "Toys do not have to be able to cut.",
        ),
        ("Cats never swim", "tiger", Same, "Tigers never swim."),
        ("Cats never swim", "tiger", Opposite, "Tigers swim."),
        (
            "Owls don’t migrate",
            "snowy owl",
            Opposite,
            "Snowy owls migrate.",
        ),
        (
            "Frogs have no tail",
            "tadpole",
            Opposite,
            "Tadpoles have a tail.",
        ),
        ("Worms lack eyes", "leech", Opposite, "Leeches have eyes."),
        (
            "No mammals lay eggs",
            "platypus",
            Opposite,
            "Platypuses lay eggs.",
        ),
        (
            "Dinosaurs laid eggs",
            "sauropod",
            Opposite,
            "Sauropods did not lay eggs.",
        ),
        (
            "In a hotel, you will find a bed.",
            "motel",
            Opposite,
            "In motels, you will not find a bed.",
        ),
        (
            "In winter, bears hibernate",
            "panda",
            Opposite,
            "In winter, pandas do not hibernate.",
        ),
    ] {
        assert_eq!(
            frame(generic).sentence(&NounPhrase::kind_of(subject), polarity, None),
            expected
        );
    }
}

#[test]
fn a_frame_gives_its_parts() {
    let dogs = frame("Dogs bark");
    assert_eq!(dogs.relation(Number::Singular, Same), "");
    assert_eq!(dogs.property(Number::Singular, Same), "barks");
    assert_eq!(dogs.predicate(Number::Singular, Opposite), "does not bark");
    assert_eq!(
        dogs.prompt(&NounPhrase::kind_of("pug"), Opposite),
        "Pugs do not"
    );

    let bears = frame("Young polar bears in zoos eat small fish");
    let head = bears.head();
    assert_eq!(bears.kind().text, "young polar bears in zoos");
    assert_eq!(head.lemma.as_deref(), Some("polar bear"));
    assert_eq!(
        [&head.before, &head.noun, &head.after],
        ["young", "bear", "in zoos"]
    );
    assert_eq!(frame("Crockery can break").kind().text, "crockery");
}

#[test]
fn concepts_and_phrases_are_named_as_kinds() {
    let kind = |text: &str, number| NounPhrase {
        text: text.to_owned(),
        number,
    };
    for (generic, expected) in [
        (
            "Usually, a hedge shears is used to trim",
            kind("hedge shears", Number::Plural),
        ),
        (
            "Coconut milk is sweet",
            kind("coconut milk", Number::Singular),
        ),
        ("Canada geese migrate", kind("Canada geese", Number::Plural)),
        ("A sheep eats grass", kind("sheep", Number::Plural)),
    ] {
        assert_eq!(frame(generic).kind(), &expected);
    }
    for (phrase, expected) in [
        ("male ducks", kind("male ducks", Number::Plural)),
        ("an ostrich", kind("ostriches", Number::Plural)),
        ("bird_of_prey", kind("birds of prey", Number::Plural)),
        (
            "birds kept as pets",
            kind("birds kept as pets", Number::Plural),
        ),
        ("Model T", kind("Model Ts", Number::Plural)),
        ("mercury", kind("mercury", Number::Singular)),
        (
            "Canis familiaris",
            kind("Canis familiaris", Number::Singular),
        ),
    ] {
        assert_eq!(NounPhrase::kind_of(phrase), expected);
    }
}

#[test]
fn the_head_of_a_property_can_be_replaced() {
    for (generic, lemma, substitute, expected) in [
        ("Fish lay eggs", "egg", "roe", "Fish lay roe."),
        ("Birds can fly", "fly", "soar", "Birds can soar."),
        ("Water flows", "flow", "gush", "Water gushes."),
        (
            "Guns are used for hunting",
            "hunt",
            "stalk",
            "Guns are used for stalking.",
        ),
        (
            "A scale has a dial",
            "dial",
            "indicator",
            "Scales have an indicator.",
        ),
        (
            "Cats eat a lot of meat",
            "meat",
            "sausage",
            "Cats eat a lot of sausages.",
        ),
        (
            "Bakers use baking powder",
            "baking powder",
            "yeast",
            "Bakers use yeast.",
        ),
        (
            "Hares are faster than dogs",
            "fast",
            "quick",
            "Hares are quicker than dogs.",
        ),
        ("Gold is a metal", "metal", "element", "Gold is an element."),
    ] {
        let frame = frame(generic);
        let head = frame.property_head().unwrap();
        assert_eq!(head.lemma, lemma);
        assert_eq!(
            frame.sentence(frame.kind(), Same, Some(&head.substitute(substitute))),
            expected
        );
    }
}

#[test]
fn a_restriction_is_denied_without_its_modal() {
    let mercury = NounPhrase::kind_of("mercury");
    for (generic, expected) in [
        ("Metals can only expand", "Mercury does not only expand."),
        (
            "Metals can only be found in ores",
            "Mercury is not only found in ores.",
        ),
    ] {
        assert_eq!(frame(generic).sentence(&mercury, Opposite, None), expected);
    }
}

#[test]
fn a_denial_covers_every_verb_that_shares_the_subject() {
    for (generic, subject, expected) in [
        (
            "Dogs bark and wag their tails",
            "basenji",
            "Basenjis do not both bark and wag their tails.",
        ),
        (
            "Metals conduct heat and reflect light",
            "mercury",
            "Mercury does not both conduct heat and reflect light.",
        ),
        (
            "Birds are small and have wings",
            "emu",
            "Emus are not small or do not have wings.",
        ),
        (
            "Ducks can fly and swim",
            "decoy",
            "Decoys cannot fly and swim.",
        ),
    ] {
        let denial = frame(generic).sentence(&NounPhrase::kind_of(subject), Opposite, None);
        assert_eq!(denial, expected);
    }
}
