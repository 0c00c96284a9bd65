//! Verdicts and summaries, from findings that are set by hand.

use generica_engine::testing::FakeModel;
use generica_english::wordnet::Synset;

use super::finding::Baseline;
use super::*;
use crate::Sentence;
use crate::train::Lessons;

fn statement(text: &str) -> Statement {
    Statement::of(&text.into()).unwrap()
}

/// Of an affirmative with this share, these log-odds of being accepted, and this baseline.
fn finding(share: f64, accepted: f64, baseline: f64) -> Finding {
    Finding {
        share: Prevalence::new(share, share, share),
        belief: Some(Belief::new(accepted, accepted)),
        baseline: Some(Baseline {
            share: baseline,
            group: "insects".into(),
        }),
        ..Finding::certain(true)
    }
}

fn ruling(text: &str, finding: &Finding, cases: Option<&Cases>) -> Ruling {
    finding
        .assessment(&statement(text), cases)
        .answer
        .unwrap()
        .ruling
}

#[test]
fn a_denial_is_turned_round_apart_from_its_share() {
    use Grounds::*;
    let of_kind = |accepted| Finding {
        is_of_kind: true,
        ..finding(0.5, accepted, 0.5)
    };
    for (finding, affirmed, denied) in [
        (finding(0.9, 4.0, 0.5), Some(Majority), Some(Rare)),
        (finding(0.05, -4.0, 0.1), Some(Rare), Some(Majority)),
        (
            finding(0.2, 3.0, 0.05),
            Some(Distinctive),
            Some(Commonplace),
        ),
        (
            finding(0.5, -3.0, 0.5),
            Some(Commonplace),
            Some(Commonplace),
        ),
        (of_kind(3.0), Some(Kind), Some(Rare)),
        (of_kind(-3.0), Some(Rare), Some(Kind)),
        (finding(0.9, 0.1, 0.5), None, None),
        (finding(0.9, -3.0, 0.5), None, None),
        (finding(0.2, 3.0, 0.9), None, None),
    ] {
        let grounds =
            ["Wasps sting", "Wasps do not sting"].map(|text| ruling(text, &finding, None).grounds);
        assert_eq!(grounds, [affirmed, denied], "{finding:?}");
    }
    let assessment = of_kind(3.0).assessment(&statement("Dodos are extinct"), None);
    assert_eq!(assessment.answer.unwrap().prevalence, None);
}

#[test]
fn a_member_inherits_unless_there_are_grounds_against_it() {
    let (holding, failing, open) = (
        finding(0.94, 4.0, 0.1),
        finding(0.03, -4.0, 0.1),
        finding(0.5, 0.0, 0.5),
    );
    let mut unknown = finding(0.03, -4.0, 0.1);
    unknown.share.unfamiliar = true;
    for (own, generic, expected) in [
        (&failing, Some(&holding), Some(false)),
        (&holding, Some(&failing), Some(true)),
        (&open, Some(&holding), Some(true)),
        (&open, Some(&open), None),
        (&unknown, Some(&holding), Some(true)),
        (&unknown, Some(&failing), Some(false)),
        (&unknown, None, None),
        (&failing, None, Some(false)),
    ] {
        let [own, generic] = [Some(own), generic].map(|it| {
            it.map(|it| Finding {
                is_settled: false,
                ..it.clone()
            })
        });
        let odds = inheritance::odds(&own.unwrap(), generic.as_ref());
        assert_eq!(odds.map(|odds| odds > 0.0), expected, "{generic:?}");
    }
}

#[test]
fn a_rare_sense_is_known_to_make_a_sentence_true() {
    let is_true = |text| taxonomy::is_true_in_some_sense(&statement(text));
    assert!(is_true("Boosters are rockets") && !is_true("Boosters are vegetables"));
}

#[test]
fn a_summary_is_about_what_was_typed() {
    let names = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    let birds = Cases {
        having: names(&["owls"]),
        lacking: names(&["penguins", "ostriches", "emus"]),
    };
    let bats = Cases {
        having: names(&["bats"]),
        lacking: Vec::new(),
    };
    let (most, none, few) = (
        finding(0.9, 4.0, 0.2),
        finding(0.03, -4.0, 0.2),
        finding(0.3, 3.0, 0.1),
    );
    for (text, finding, cases, expected) in [
        (
            "Birds can fly",
            &most,
            Some(&birds),
            "holds, of most; not of penguins or ostriches",
        ),
        (
            "Mammals fly",
            &none,
            Some(&bats),
            "does not hold, except of bats",
        ),
        ("Lions lay eggs", &none, None, "does not hold"),
        (
            "Mosquitoes carry malaria",
            &few,
            None,
            "holds, though of a minority, since few other insects do",
        ),
        (
            "Wasps are deadly",
            &few,
            None,
            "holds, though of a minority, since few other insects are",
        ),
        (
            "No birds can fly",
            &most,
            Some(&birds),
            "does not hold; “can fly” is true of most, such as owls",
        ),
        (
            "All birds can fly",
            &most,
            Some(&birds),
            "does not hold; “can fly” is true of most, but not of penguins or ostriches",
        ),
        (
            "All birds can fly",
            &most,
            None,
            "unsure; “can fly” is true of all or nearly all",
        ),
        (
            "No mammals fly",
            &none,
            None,
            "unsure; “fly” is true of few or none",
        ),
        (
            "No mammals fly",
            &none,
            Some(&bats),
            "does not hold; “fly” is true of a few, such as bats",
        ),
        (
            "Most lions do not lay eggs",
            &none,
            None,
            "holds; “do not lay eggs” is true of all or nearly all",
        ),
    ] {
        assert_eq!(
            ruling(text, finding, cases).summary,
            format!("{text}: {expected}.")
        );
    }
}

#[test]
fn a_quantifier_and_its_denial_never_agree_and_a_guess_is_never_sure() {
    let mut random = fastrand::Rng::with_seed(0);
    for _ in 0..200 {
        let mut finding = finding(random.f64(), 12.0 * random.f64() - 6.0, random.f64());
        let mut some = || Vec::from_iter(random.bool().then(|| "owls".to_owned()));
        let cases = Cases {
            having: some(),
            lacking: some(),
        };
        let cases = random.bool().then_some(&cases);
        for pair in [["Some", "No"], ["All", "Not all"], ["Many", "Few"]] {
            let rulings = pair.map(|word| ruling(&format!("{word} birds sing"), &finding, cases));
            let [first, second] = rulings.each_ref().map(|ruling| ruling.verdict);
            assert!(first != second || first == Verdict::Unsure, "{rulings:?}");
            assert_eq!(first == Verdict::Unsure, second == Verdict::Unsure);
            assert!(
                rulings
                    .iter()
                    .all(|it| Grounds::verdict(it.grounds) == it.verdict)
            );
        }
        finding.share.unfamiliar = true;
        for text in ["Birds sing", "Most birds sing", "Birds never sing"] {
            assert_eq!(ruling(text, &finding, cases).verdict, Verdict::Unsure);
        }
    }
}

#[test]
fn every_wording_comes_down_to_one_affirmative() {
    for (text, is_denied) in [
        ("A bat has legs.", false),
        ("No bats have legs", false),
        ("Bats dont have legs", true),
        ("Bats have no legs", true),
        ("Few bats do not have legs", true),
        ("Bats rarely have legs", true),
    ] {
        let statement = statement(text);
        assert_eq!(
            (&*statement.text, statement.is_denied),
            ("Bats have legs", is_denied),
            "{text}"
        );
    }
    let sense = Some("crane.n.04".into());
    let stated = Statement::of(&Sentence {
        sense,
        ..("Cranes cannot fly".into())
    })
    .unwrap();
    assert_eq!(stated.in_its_sense(), "Cranes (lifting devices) can fly");
}

#[test]
fn wordnet_settles_only_what_it_is_sure_of() {
    for (text, expected) in [
        ("Dolphins are fish", Some(false)),
        ("Spiders are not insects", Some(false)),
        ("Whales are mammals", Some(true)),
        ("A hammer is a tool", Some(true)),
        ("Birds are ducks", None),
        ("Pandas are bears", None),
        ("Crocodiles are carnivores", None),
        ("Toy dogs from China are mammals", None),
        ("Owls eat mice", None),
    ] {
        assert_eq!(taxonomy::settles(&statement(text)), expected, "{text}");
    }
}

#[test]
fn comparable_kinds_are_familiar_cousins() {
    let model = FakeModel::with_ascii(&[], |_, _| 1.0);
    let mosquito = Synset::from_id("mosquito.n.01").unwrap();
    let (group, kinds) = taxonomy::comparable(mosquito, model.tokenizer()).unwrap();
    let kinds: Vec<_> = kinds.iter().map(|kind| &*kind.text).collect();
    assert!(
        group == "insects" && kinds.contains(&"bees") && !kinds.contains(&"mosquitoes"),
        "{group}: {kinds:?}"
    );
}

#[test]
fn the_built_in_lessons_are_whole() {
    let Lessons {
        statements,
        subtypes,
        people,
    } = Lessons::built_in();
    assert!(statements.len() > 4000 && subtypes.len() > 2500 && people.len() > 1000);
}
