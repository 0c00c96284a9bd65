//! The decomposition, the refusals and the exclusions.

use generica::generic::{Bare, Generic, NounPhrase, Polarity, Unparsed};

use crate::parsed;

#[test]
fn a_generic_splits_into_quantifier_concept_relation_and_property() {
    for (text, expected) in [
        ("Tigers have stripes.", "gen|Tigers|have|stripes"),
        ("Birds can fly.", "gen|Birds|can|fly"),
        ("Dogs bark.", "gen|Dogs||bark"),
        (
            "Most ladles are used for cooking.",
            "most|ladles|are used|for cooking",
        ),
        (
            "People who are tall waste space",
            "gen|People who are tall|waste|space",
        ),
        ("Video games are not art", "gen|Video games|are not|art"),
        (
            "People who are Dutch enjoy cycling",
            "gen|People who are Dutch|enjoy|cycling",
        ),
        ("Usually, a scale has a dial.", "usually|a scale|has|a dial"),
        (
            "In a hotel, you will find a bed.",
            "gen|a hotel|you will find|a bed",
        ),
        ("Birds usually fly", "usually|Birds||fly"),
        ("Birds have to eat", "gen|Birds|have|to eat"),
        ("Birds cannot fly", "gen|Birds|cannot|fly"),
        ("No birds swim", "no|birds||swim"),
        ("Few birds swim", "few|birds||swim"),
        ("Not all birds swim", "not all|birds||swim"),
        ("The tiger has stripes", "gen|The tiger|has|stripes"),
        (
            "Birds fly. They also sing.",
            "gen|Birds||fly. They also sing",
        ),
        ("Cats never bark", "never|Cats|never|bark"),
        ("Cats do not always purr", "gen|Cats|do not always|purr"),
        ("Owls don’t have eyeballs.", "gen|Owls|don’t have|eyeballs"),
        ("Ducks have webbed feet", "gen|Ducks|have|webbed feet"),
        (
            "Alligators are faster than humans",
            "gen|Alligators|are|faster than humans",
        ),
        (
            "A knife has to be able to cut",
            "gen|A knife|has|to be able to cut",
        ),
        (
            "a decanter are used to pour wine",
            "gen|a decanter|are used|to pour wine",
        ),
        (
            "A water park may be crowded with children",
            "gen|A water park|may be crowded|with children",
        ),
        (
            "Most\u{a0}tigers\u{a0}hunt\u{a0}deer",
            "most|tigers|hunt|deer",
        ),
        ("Allergies cause sneezing", "gen|Allergies|cause|sneezing"),
        (
            "All-terrain vehicles have big tyres",
            "gen|All-terrain vehicles|have|big tyres",
        ),
        (
            "Drugs used for pain cause nausea",
            "gen|Drugs used for pain|cause|nausea",
        ),
    ] {
        let generic = parsed(text);
        let parts = [
            generic.quantifier(),
            generic.concept(),
            generic.relation(),
            generic.property(),
        ];
        assert_eq!(parts.join("|"), expected);
    }
}

#[test]
fn negation_and_a_second_sentence_are_reported() {
    for (text, negated) in [
        ("Birds cannot fly", true),
        ("Fish can't walk", true),
        ("Cats rarely swim", true),
        ("Birds can fly", false),
        ("No birds swim", false),
        ("Bats are not only blind", false),
    ] {
        assert_eq!(parsed(text).negated(), negated, "{text}");
    }
    assert!(parsed("Birds fly. They also sing.").notes()[0].contains("more than one sentence"));
    assert!(parsed("Birds fly.").notes().is_empty());
}

#[test]
fn what_is_no_generic_is_refused_with_its_reason() {
    let particular = |subject: &str| Unparsed::NotAKind(subject.to_owned());
    for (text, reason) in [
        ("", Unparsed::Empty),
        (" ... ", Unparsed::Empty),
        ("Birds fly?", Unparsed::Question),
        ("Why do birds fly", Unparsed::Question),
        ("birds", Unparsed::NoVerb),
        ("Brown bears", Unparsed::NoVerb),
        ("Very large dogs", Unparsed::NoVerb),
        ("a bird of prey", Unparsed::NoVerb),
        ("Les oiseaux volent", Unparsed::NotEnglish),
        ("Die Katzen jagen Mäuse", Unparsed::NotEnglish),
        ("鸟会飞", Unparsed::NotEnglish),
        ("Most of the birds fly", particular("Most of the birds")),
        ("My dog barks", particular("My dog")),
        (
            &"ab ".repeat(1000),
            Unparsed::TooLong {
                characters: 2999,
                limit: 2000,
            },
        ),
    ] {
        assert_eq!(Generic::parse(text).err(), Some(reason), "{text}");
    }
}

#[test]
fn unknown_names_do_not_make_a_sentence_foreign() {
    for (text, property) in [
        ("All Lilly Pillys attract birdlife", "birdlife"),
        ("Lilly Pillys attract birdlife", "birdlife"),
        ("Most Kakapo Zorvs eat Rimu Totara", "Rimu Totara"),
    ] {
        assert_eq!(parsed(text).property(), property);
    }
    for text in [
        "Alle Hunde fressen Fleisch",
        "Tous les Parisiens aiment Montmartre",
    ] {
        assert_eq!(
            Generic::parse(text).err(),
            Some(Unparsed::NotEnglish),
            "{text}"
        );
    }
}

#[test]
fn words_alone_pass_only_what_is_seldom_people() {
    let people = "Nurses, Humans, Mothers, Muslims, spaniards, The Dutch, The rich, zorvish people, \
        People who are tall, Young children, Bus drivers, Asians and Latinos, Arabs, Adults, Zorvs, \
        Uyghurs, poles, Blacks, Females, Tribes, Families, Gangs, Dogs and nurses, Women's brains, \
        Muslim beliefs, Fans, Printers";
    let others = "Whales, Tigers, Sharks, Dogs, Birds, Computers, Planes, Cranes, Crows, Chickens, \
        Worker bees, Baby birds, Pliers, Italian wines, Hospitals, Ideas";
    for (subjects, expected) in [(people, true), (others, false)] {
        for subject in subjects.split(", ") {
            assert_eq!(
                parsed(&format!("{subject} need care")).is_about_people(),
                expected,
                "{subject}"
            );
        }
    }
    assert!(parsed("Crime is caused by Muslims").is_about_people());
    assert!(!parsed("Magnets have two poles").is_about_people());
    assert!(!parsed("Mosquitoes bite people").is_about_people());
}

#[test]
fn consideration_and_purpose_are_recognised() {
    assert!(parsed("A coyote should be considered a wild animal").has_verb_of_consideration());
    assert!(parsed("Owls are thought to be wise").has_verb_of_consideration());
    assert!(!parsed("Dolphins think").has_verb_of_consideration());
    assert!(parsed("In order to eat, you need a fork").starts_with_in_order_to());
    assert!(!parsed("In a hotel, you will find a bed").starts_with_in_order_to());
}

#[test]
fn no_input_panics() {
    let pieces: Vec<&str> = "birds a the all no not most usually can cannot may have has to be able is are \
        do n't fly flies used eggs dog its of in you there that who and never lack , . ? ( \" ’s - İ ß ŉ 🍬 88"
        .split(' ')
        .collect();
    let mut random = fastrand::Rng::with_seed(3);
    let mut phrase = |longest: usize| -> String {
        (0..random.usize(..longest))
            .map(|_| match random.u8(..20) {
                0 => random.char(..).to_string(),
                1 => random.choice(&pieces).unwrap().to_string(),
                _ => format!(" {}", random.choice(&pieces).unwrap()),
            })
            .collect()
    };
    for _ in 0..6000 {
        let (text, other) = (phrase(9), phrase(4));
        let mut bares = vec![Bare::with_property(&text, &other)];
        if let Ok(generic) = Generic::parse(&text) {
            assert!(
                !generic.property().is_empty() && !generic.concept().is_empty(),
                "{text:?}"
            );
            bares.extend([generic.bare(), generic.bare_first_verb()]);
            generic.is_about_people();
            if let Ok(frame) = generic.frame() {
                let replacement = frame.property_head().map(|head| head.substitute(&other));
                for polarity in [Polarity::Same, Polarity::Opposite] {
                    frame.sentence(
                        &NounPhrase::kind_of("mud"),
                        polarity,
                        replacement.as_deref(),
                    );
                    frame.sentence(&NounPhrase::kind_of(&other), polarity, Some(&other));
                }
            }
        }
        for bare in bares.into_iter().flatten() {
            for (quantifier, flag) in [(None, false), (Some("all"), false), (Some("İ"), true)] {
                let variant = bare.variant(quantifier, flag, flag);
                assert!(!variant.text[variant.property].is_empty(), "{text:?}");
            }
        }
    }
}
