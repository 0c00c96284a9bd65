//! The public API against known values.

use generica_english::inflect::{self, Number, VerbForm};
use generica_english::segment;
use generica_english::syntax::{self, Dependency, Lattice, Tag};
use generica_english::wordnet::{self, Pos, Synset};

fn slices(text: &str, ranges: Vec<std::ops::Range<usize>>) -> String {
    ranges
        .into_iter()
        .map(|range| &text[range])
        .collect::<Vec<_>>()
        .join("|")
}

fn synset(id: &str) -> Synset {
    Synset::from_id(id).unwrap_or_else(|| panic!("no sense {id}"))
}

#[test]
fn words_are_byte_ranges_of_the_text() {
    for (text, expected) in [
        ("Owls don’t blink.", "Owls|do|n’t|blink|."),
        ("Birds cannot swim", "Birds|can|not|swim"),
        ("A cat's warm-blooded body", "A|cat|'s|warm-blooded|body"),
        (
            "Piñatas\u{a0}hold 🍬, e.g. 1,000.5 (or so)...",
            "Piñatas|hold|🍬|,|e.g.|1,000.5|(|or|so|)|...",
        ),
        (
            "See https://example.org/a-b.",
            "See|https://example.org/a-b|.",
        ),
        (" \n", ""),
    ] {
        assert_eq!(slices(text, segment::words(text)), expected);
    }
}

#[test]
fn sentences_end_at_stops_but_not_at_abbreviations() {
    for (text, expected) in [
        ("Birds fly. Fish swim!", "Birds fly.|Fish swim!"),
        (
            "Dr. Ray grew E. coli at 3.5 C in the U.S. last year.",
            "Dr. Ray grew E. coli at 3.5 C in the U.S. last year.",
        ),
        (
            "birds fly. cats chase mice. do they? no",
            "birds fly.|cats chase mice.|do they?|no",
        ),
        (
            "e. coli, var. b, pears etc. grow... in 2 oz. jars",
            "e. coli, var. b, pears etc. grow... in 2 oz. jars",
        ),
        ("She said \"Go.\" They went.", "She said \"Go.\"|They went."),
        (
            "A heading\n\nA line\ngoes on.",
            "A heading|A line\ngoes on.",
        ),
    ] {
        assert_eq!(slices(text, segment::sentences(text)), expected);
    }
}

#[test]
fn a_letter_ends_a_sentence_unless_it_is_an_initial() {
    for expected in [
        "Lemons contain vitamin C.|Carrots contain carotene.",
        "Sailors lacked vitamin C.|Europeans knew it.",
        "Fish need water at 25 °C.|Goldfish tolerate cold.",
        "Geese fly in a V.|Ducks fly in lines.",
        "Kernels are written in C.|Scripts run slowly.",
        "Bison live in the U.S.|Most are farmed.",
        "They joined the U.S. Army and met U.S. Senators.",
        "John F. Kennedy read J. R. R. Tolkien and A. Smith.",
        "The author J. Brown met Mark T. Waters.",
        "J. Banks collected plants, says T. May.",
    ] {
        let text = expected.replace('|', " ");
        assert_eq!(slices(&text, segment::sentences(&text)), expected);
    }
}

#[test]
fn plurals_and_singulars_undo_each_other() {
    for (singular, plural) in [
        ("mouse", "mice"),
        ("fish", "fish"),
        ("aircraft", "aircraft"),
        ("goose", "geese"),
        ("mongoose", "mongooses"),
        ("woman", "women"),
        ("German", "Germans"),
        ("wolf", "wolves"),
        ("roof", "roofs"),
        ("potato", "potatoes"),
        ("bacterium", "bacteria"),
        ("colon", "colons"),
        ("monarch", "monarchs"),
        ("species", "species"),
        ("lens", "lenses"),
        ("cookie", "cookies"),
        ("bird of prey", "birds of prey"),
        ("mother-in-law", "mothers-in-law"),
        ("passer-by", "passers-by"),
        ("runner-up", "runners-up"),
        ("hanger-on", "hangers-on"),
        ("lay-by", "lay-bys"),
        ("cover-up", "cover-ups"),
        ("Canada goose", "Canada geese"),
        ("Model T", "Model Ts"),
        ("scissors", "scissors"),
        ("Canis familiaris", "Canis familiaris"),
        ("blorp", "blorps"),
    ] {
        assert_eq!(inflect::plural(singular), plural);
        assert_eq!(inflect::plural(plural), plural);
        assert_eq!(inflect::singular(plural), singular);
        assert_eq!(inflect::singular(singular), singular);
    }
}

#[test]
fn mass_nouns_are_told_from_count_nouns() {
    for noun in [
        "mercury",
        "coconut milk",
        "rice",
        "furniture",
        "livestock",
        "cheddar",
        "botany",
    ] {
        assert!(inflect::is_mass(noun), "{noun}");
    }
    for noun in [
        "chair",
        "penguin",
        "apple",
        "steam iron",
        "enzyme",
        "sheep",
        "oats",
    ] {
        assert!(!inflect::is_mass(noun), "{noun}");
    }
}

#[test]
fn verbs_take_their_usual_forms() {
    for forms in [
        ["fly", "flies", "flying", "flew", "flown"],
        ["have", "has", "having", "had", "had"],
        ["lay", "lays", "laying", "laid", "laid"],
        ["see", "sees", "seeing", "saw", "seen"],
        ["swim", "swims", "swimming", "swam", "swum"],
        ["run", "runs", "running", "ran", "run"],
        ["put", "puts", "putting", "put", "put"],
        ["work", "works", "working", "worked", "worked"],
        ["hop", "hops", "hopping", "hopped", "hopped"],
        ["echo", "echoes", "echoing", "echoed", "echoed"],
        [
            "take off",
            "takes off",
            "taking off",
            "took off",
            "taken off",
        ],
    ] {
        for (form, expected) in VerbForm::ALL.into_iter().zip(forms) {
            assert_eq!(inflect::conjugate(forms[0], form), expected);
            assert_eq!(inflect::verb_lemma(expected, form), forms[0]);
        }
    }
    assert_eq!(
        inflect::inflections("big", Pos::Adjective),
        ["big", "bigger", "biggest"]
    );
}

#[test]
fn articles_follow_sound_and_negation_agrees() {
    for (phrase, article) in [
        ("owl", "an"),
        ("unicorn", "a"),
        ("hour glass", "an"),
        ("", "a"),
    ] {
        assert_eq!(inflect::indefinite_article(phrase), article);
    }
    for (predicate, number, expected) in [
        ("can fly", Number::Plural, "cannot fly"),
        ("has stripes", Number::Plural, "do not have stripes"),
        ("bark", Number::Singular, "does not bark"),
        ("are solid", Number::Singular, "is not solid"),
        ("have been tamed", Number::Plural, "have not been tamed"),
        ("laid eggs", Number::Plural, "did not lay eggs"),
    ] {
        assert_eq!(inflect::negate(predicate, number), expected);
    }
}

#[test]
fn wordnet_gives_senses_and_their_taxonomy() {
    let bird = synset("bird.n.01");
    let penguin = synset("penguin.n.01");
    assert_eq!(wordnet::senses("Bird", Pos::Noun)[0], bird);
    assert!(
        bird.gloss()
            .starts_with("warm-blooded egg-laying vertebrates")
    );
    assert_eq!(
        (bird.lexicographer_file(), bird.frequency("bird")),
        ("noun.animal", 29)
    );
    assert_eq!(bird.hypernyms(), [synset("vertebrate.n.01")]);
    assert!(bird.descendants().contains(&(penguin, 4)));
    assert!(penguin.is_a(bird) && !bird.is_a(penguin));
    assert!(
        synset("fly.v.01")
            .hyponyms()
            .iter()
            .any(|way| way.lemmas().contains(&"soar"))
    );
    assert!(synset("nile.n.01").is_instance() && !bird.is_instance());
    assert_eq!(synset("model_t.n.1").lemmas(), ["Model T"]);
    assert_eq!(synset("whale.n.01").id(), "giant.n.04");
    assert_eq!(wordnet::antonyms("hot", Pos::Adjective), ["cold"]);
    assert_eq!(
        wordnet::base_forms("field mice", Pos::Noun),
        ["field mouse"]
    );
    for id in ["bird.n.00", "bird.n.99", "bird.x.01", "bird", ""] {
        assert_eq!(Synset::from_id(id), None, "{id}");
    }
}

#[test]
fn every_sampled_sense_is_found_by_its_id() {
    for pos in Pos::ALL {
        for sense in wordnet::lemmas(pos)
            .step_by(23)
            .flat_map(|lemma| wordnet::senses(lemma, pos))
        {
            assert_eq!(Synset::from_id(&sense.id()), Some(sense));
        }
    }
}

#[test]
fn a_sentence_gets_its_tags_and_tree() {
    let tokens = syntax::parse("Young owls can hunt small mice at night.");
    let found: Vec<_> = tokens
        .iter()
        .map(|t| (t.tag.name(), t.head, t.dependency.name()))
        .collect();
    let expected = [
        ("JJ", Some(1), "amod"),
        ("NNS", Some(3), "nsubj"),
        ("MD", Some(3), "aux"),
        ("VB", None, "root"),
        ("JJ", Some(5), "amod"),
        ("NNS", Some(3), "obj"),
        ("IN", Some(7), "case"),
        ("NN", Some(3), "obl"),
        (".", Some(3), "punct"),
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_constrained_tagging_obeys_and_scores_no_higher() {
    let lattice = Lattice::new("Dogs chase cats");
    let forced = lattice
        .best_where(|index, tag| index != 1 || tag == Tag::Noun)
        .unwrap();
    assert_eq!(
        (lattice.best().tags[1], forced.tags[1]),
        (Tag::PresentVerb, Tag::Noun)
    );
    assert!(forced.score < lattice.best().score);
    assert_eq!(lattice.best_where(|index, _| index != 2), None);
}

#[test]
fn any_text_gives_a_tree_and_no_panic() {
    let pieces = [
        "birds", "fly", " ", " ", "of", "-", "’s", "n't", ".", "İ", "ß", "🍬", "\n\n", "E", "1",
        "(", "_",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..1500 {
        let text: String = (0..random.usize(..14))
            .map(|_| match random.u8(..8) {
                0 => random.char(..).to_string(),
                _ => random.choice(pieces).unwrap().to_owned(),
            })
            .collect();
        let tokens = syntax::parse(&text);
        let roots = tokens
            .iter()
            .filter(|token| token.dependency == Dependency::Root)
            .count();
        assert_eq!(roots, tokens.len().min(1), "{text:?}");
        let visible = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '|', "");
        assert_eq!(
            visible(&slices(&text, segment::words(&text))),
            visible(&text)
        );
        assert_eq!(
            visible(&slices(&text, segment::sentences(&text))),
            visible(&text)
        );
        inflect::singular(&inflect::plural(&text));
        inflect::negate(&text, Number::Plural);
        inflect::indefinite_article(&text);
        for pos in Pos::ALL {
            inflect::inflections(&text, pos);
        }
    }
}

#[test]
fn the_assets_fit_in_eight_megabytes() {
    let assets = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets")).unwrap();
    let bytes: u64 = assets
        .map(|entry| entry.unwrap().metadata().unwrap().len())
        .sum();
    assert!(bytes < 8_000_000, "{bytes}");
}
