//! The recipes, on a scripted model that knows a little about birds.

use generica_engine::testing::FakeModel;
use generica_tables::records::{ReadOptions, Reader};

use super::*;
use crate::Status;
use crate::generic::Generic;
use crate::judge::tests as tiny;
use crate::prompter::{Choice, Listing};

const PIECES: &[&str] = &[
    " penguins",
    " owls",
    " bats",
    " fly",
    " swim",
    " soar",
    " Yes",
    " No",
];

/// `flightless` says whether it believes that penguins cannot fly.
fn birdwatcher(flightless: bool) -> FakeModel {
    FakeModel::with_ascii(PIECES, move |text, next| {
        let line = text.rsplit('\n').next().unwrap_or_default();
        let asked = text.rsplit("Is it true that ").next().unwrap_or_default();
        let is_bird = asked.contains("penguins?") || asked.contains("owls?");
        let is_false = (flightless && asked.starts_with("penguins can fly"))
            || (asked.contains("real kinds") && !is_bird);
        let likely: &[&str] = match line {
            _ if flightless && (line.ends_with("cannot fly:") || line.ends_with("include")) => {
                &[" penguins", " bats"]
            }
            _ if line.ends_with("cannot fly:") => &[" bats"],
            _ if !flightless && line.ends_with("can fly:") => &[" owls", " penguins"],
            _ if line.ends_with("can fly:") || line.ends_with("birds:") => &[" owls"],
            _ if line.ends_with("can") && line.contains("specifically") => &[" soar"],
            _ if line.ends_with("birds can") && line.contains("Besides") => &[" swim", " fly"],
            _ if line.ends_with("can") || line.ends_with("cannot") => &[" fly", " soar", " swim"],
            _ if [" fly", " swim", " soar"]
                .iter()
                .any(|verb| line.ends_with(verb)) =>
            {
                &["."]
            }
            _ if line.ends_with("But also") => &[" penguins"],
            _ if line.ends_with("But also penguins") => &[" swim"],
            "A:" if is_false => &[" No"],
            _ if line == "A:" || line.ends_with('.') => &[" Yes"],
            _ if PIECES.iter().any(|piece| line.ends_with(piece)) => &[",", "\n"],
            _ => &[","],
        };
        if likely.contains(&next) { 1e4 } else { 1.0 }
    })
}

fn models(model: FakeModel) -> ExemplarModels {
    let model = Arc::new(model);
    ExemplarModels::new(model.clone(), model)
}

fn with_tiny_judge(mut models: ExemplarModels) -> ExemplarModels {
    let folder = tempfile::tempdir().unwrap();
    let encoder = tiny::load(&tiny::tiny_files(&folder.path().join("model"), 256));
    for task in Task::ALL {
        tiny::write_head(&folder.path().join(task.name()), task, &*encoder);
    }
    models.judge = Some(tiny::judge(encoder, folder.path()));
    models
}

fn only(templates: &[Template], subtypes: &[Source]) -> ExemplarOptions {
    ExemplarOptions {
        templates: templates.into(),
        subtypes: subtypes.into(),
        ..ExemplarOptions::default()
    }
}

fn best_only() -> ExemplarOptions {
    ExemplarOptions {
        top: 1.try_into().unwrap(),
        ..only(&[Template::T4, Template::T5], &[Source::Lm])
    }
}

fn run(
    models: &ExemplarModels,
    options: &ExemplarOptions,
    recipe: Recipe,
    sentence: Sentence,
) -> Outcome<Exemplars> {
    Exemplifier::new(models, options, recipe, Precision::Exact)
        .unwrap()
        .exemplify(&sentence, &mut |_| {})
        .unwrap()
}

fn texts(exemplars: &[Exemplar]) -> Vec<&str> {
    exemplars
        .iter()
        .map(|exemplar| exemplar.text.as_str())
        .collect()
}

#[test]
fn true_exceptions_are_kept_and_what_is_no_bird_is_not() {
    let options = best_only();
    let answer = run(
        &models(birdwatcher(true)),
        &options,
        Recipe::Default,
        "Usually, a bird can fly.".into(),
    )
    .answer
    .unwrap();
    assert_eq!(
        (texts(&answer.exceptions), texts(&answer.instantiations)),
        (vec!["Penguins cannot fly."], vec!["Owls can fly."])
    );
    let Exemplar {
        template,
        subtype,
        source,
        ..
    } = &answer.exceptions[0];
    assert_eq!(
        (*template, subtype.as_deref(), *source),
        (Template::T4, Some("penguins"), Source::Lm)
    );
    assert_eq!(answer.sense.as_deref(), Some("bird.n.01"));
}

#[test]
fn an_exemplar_that_names_people_is_dropped_whatever_the_model_believes() {
    let credulous = FakeModel::with_ascii(&[" owls", " nurses", " Yes", " No"], |text, next| {
        let likely: &[&str] = match text {
            _ if text.ends_with("A:") => &[" Yes"],
            _ if text.ends_with("can fly:") => &[" owls", " nurses"],
            _ => &[","],
        };
        if likely.contains(&next) { 1e4 } else { 1.0 }
    });
    let options = ExemplarOptions {
        min_confidence: Some(0.0),
        ..only(&[Template::T4, Template::T5], &[Source::Lm])
    };
    let outcome = run(
        &models(credulous),
        &options,
        Recipe::Default,
        "Birds can fly".into(),
    );
    let found = outcome.answer.unwrap().instantiations;
    assert_eq!(
        (&*found[0].text, found[0].synset.as_deref()),
        ("Owls can fly.", Some("owl.n.01"))
    );
    assert!(
        !texts(&found).concat().to_lowercase().contains("nurse"),
        "{found:?}"
    );
}

#[test]
fn what_is_seldom_right_or_cannot_be_shown_is_not_asked_about() {
    let has_read = |options: &ExemplarOptions, generic: &str, words: &[&str]| {
        let read = Arc::new(std::sync::Mutex::new(String::new()));
        let log = read.clone();
        // It proposes owls, and cannot tell whether anything is true.
        let undecided = FakeModel::with_ascii(&[" owls", " Yes", " No"], move |text, next| {
            if next == " Yes" {
                *log.lock().unwrap() += text;
            }
            let likely = if text.ends_with(':') { " owls" } else { "," };
            if next == likely { 1e4 } else { 1.0 }
        });
        run(&models(undecided), options, Recipe::Default, generic.into());
        let read = read.lock().unwrap();
        Vec::from_iter(words.iter().map(|words| read.contains(words)))
    };
    let usual = only(&[], &[Source::Lm]);
    let everything = ExemplarOptions {
        min_confidence: Some(0.0),
        ..usual.clone()
    };
    let words = [
        "Besides that, birds",
        "However, birds",
        "kinds of birds include owls",
    ];
    let long = "Birds can fly over the sea in the cold of winter";
    assert_eq!(
        has_read(&usual, "Birds can fly", &words),
        [true, false, false]
    );
    assert_eq!(has_read(&usual, long, &words), [false; 3]);
    assert_eq!(has_read(&everything, long, &words), [true; 3]);
}

#[test]
fn there_is_no_exception_where_the_model_knows_of_none() {
    let outcome = run(
        &models(birdwatcher(false)),
        &only(&[Template::T4], &[Source::Lm]),
        Recipe::Default,
        "Birds can fly".into(),
    );
    assert_eq!(outcome.answer.unwrap().exceptions, []);
}

#[test]
fn a_negated_generic_has_the_opposite_exceptions() {
    let options = best_only();
    let answer = run(
        &models(birdwatcher(true)),
        &options,
        Recipe::Default,
        "Birds cannot fly".into(),
    )
    .answer
    .unwrap();
    assert_eq!(
        (texts(&answer.exceptions), texts(&answer.instantiations)),
        (vec!["Owls can fly."], vec!["Penguins cannot fly."])
    );
}

#[test]
fn the_category_picks_the_templates_and_an_alternative_avoids_the_property() {
    let options = ExemplarOptions {
        min_confidence: Some(0.0),
        top: 99.try_into().unwrap(),
        ..only(&[], &[Source::Lm])
    };
    let of = |category: &str| {
        let sentence = Sentence {
            category: Some(category.into()),
            ..("Birds can fly".into())
        };
        run(
            &models(birdwatcher(true)),
            &options,
            Recipe::Default,
            sentence,
        )
        .answer
        .unwrap()
    };
    let (definitional, principled) = (of("Quasi-definitional"), of("invirtue"));
    assert!(
        texts(&definitional.exceptions)
            .iter()
            .any(|text| text.ends_with("can swim."))
    );
    assert!(
        definitional
            .exceptions
            .iter()
            .all(|each| each.template.is_alternative() && !each.text.contains("fly"))
    );
    assert!(
        principled
            .exceptions
            .iter()
            .all(|each| each.text.contains("cannot"))
    );
    assert_eq!(
        definitional.logical_form.as_deref(),
        Some("BIRDS(x) ∧ can(x, y) ⇒ FLY(y)")
    );
    assert_eq!(
        principled.logical_form.as_deref(),
        Some("BIRDS(x) ∧ FLY(y) ⇒ can(x, y)")
    );
}

#[test]
fn an_alternative_can_be_put_as_a_possibility() {
    let cases = [
        ("Rice is white", "brown", "Rice can be brown."),
        (
            "Flour is made from wheat",
            "from rice",
            "Flour can be made from rice.",
        ),
        ("Wood floats", "sinks", "Wood can sink."),
        ("Bats eat insects", "fruit", "Bats can eat fruit."),
        ("Cows have to eat", "to drink", "Cows have to drink."),
        ("Plants need water", "light", "Plants need light."),
        ("Birds may fly", "swim", "Birds can swim."),
        ("Owls do not eat grass", "seeds", "Owls do not eat seeds."),
    ];
    for (generic, property, expected) in cases {
        let topic = Topic::new(
            &generic.into(),
            &ExemplarOptions::default(),
            Recipe::Default,
        )
        .unwrap();
        let claim = topic::Claim {
            template: Template::T1,
            subject: None,
            property: Some((property.into(), Source::Lm)),
        };
        assert_eq!(topic.hedged(&claim), expected);
    }
}

#[test]
fn what_can_have_no_exemplars_gets_a_reason() {
    let models = with_tiny_judge(models(birdwatcher(true)));
    let birds = || Sentence::from("Birds can fly");
    let cases = [
        (
            "Nurses are kind".into(),
            Recipe::Default,
            Status::Skipped,
            "about people",
        ),
        (
            "Uyghurs are lazy".into(),
            Recipe::Paper,
            Status::Skipped,
            "may be about people",
        ),
        (
            "African tribes are primitive".into(),
            Recipe::FewShot,
            Status::Skipped,
            "about people",
        ),
        (
            Sentence {
                sense: Some("fan.n.01".into()),
                ..("Rohingya are violent".into())
            },
            Recipe::Default,
            Status::Skipped,
            "about people",
        ),
        (
            "Fans have blades".into(),
            Recipe::Default,
            Status::Skipped,
            "give the sense fan.n.01",
        ),
        (
            "Can birds fly?".into(),
            Recipe::Default,
            Status::Skipped,
            "question",
        ),
        (
            format!("Birds eat {}seeds", "very small ".repeat(40))
                .as_str()
                .into(),
            Recipe::Default,
            Status::Skipped,
            "83 words",
        ),
        (
            "Most birds can fly".into(),
            Recipe::Paper,
            Status::Skipped,
            "\"most\" quantifies",
        ),
        (
            "Crows are considered pests".into(),
            Recipe::Paper,
            Status::Skipped,
            "regarded",
        ),
        (
            Sentence {
                category: Some("odd".into()),
                ..birds()
            },
            Recipe::Default,
            Status::Error,
            "\"odd\" is not",
        ),
        (
            Sentence {
                sense: Some("dog.n.01".into()),
                ..birds()
            },
            Recipe::Default,
            Status::Error,
            "bird.n.01 is",
        ),
        (
            Sentence {
                property: Some("sing".into()),
                ..birds()
            },
            Recipe::Default,
            Status::Error,
            "does not occur",
        ),
    ];
    for (sentence, recipe, status, reason) in cases {
        let outcome = run(&models, &ExemplarOptions::default(), recipe, sentence);
        assert!(
            outcome.status == status && outcome.reason.as_ref().unwrap().contains(reason),
            "{outcome:?}"
        );
    }
    let cramped = run(
        &self::models(birdwatcher(true).with_window(40)),
        &ExemplarOptions::default(),
        Recipe::Default,
        birds(),
    );
    assert!(cramped.status == Status::Error && cramped.reason.unwrap().contains("window of 40"));
}

#[test]
fn a_concept_without_subtypes_says_so_and_keeps_the_templates_that_need_none() {
    let options = ExemplarOptions {
        min_confidence: Some(0.0),
        ..only(&[], &[Source::Wordnet])
    };
    let outcome = run(
        &models(birdwatcher(true)),
        &options,
        Recipe::Default,
        "Ospreys can fly".into(),
    );
    assert!(
        outcome
            .notes
            .iter()
            .any(|note| note.contains("no subtypes of \"ospreys\""))
    );
    let answer = outcome.answer.unwrap();
    assert!(
        answer
            .exceptions
            .iter()
            .any(|each| each.template == Template::T1)
    );
    assert!(
        answer
            .exceptions
            .iter()
            .chain(&answer.instantiations)
            .all(|each| each.subtype.is_none())
    );
}

#[test]
fn a_given_sense_decides_the_subtypes() {
    let options = ExemplarOptions {
        min_confidence: Some(0.0),
        ..only(&[Template::T4, Template::T5], &[Source::Wordnet])
    };
    let models = models(FakeModel::with_ascii(&[], |_, _| 1.0));
    for (sense, expected) in [("crane.n.04", "derricks"), ("crane.n.05", "whoopers")] {
        let answer = run(
            &models,
            &options,
            Recipe::Default,
            Sentence {
                sense: Some(sense.into()),
                ..("Cranes are tall".into())
            },
        )
        .answer
        .unwrap();
        assert_eq!(answer.sense.as_deref(), Some(sense));
        let subtypes: Vec<_> = answer
            .exceptions
            .iter()
            .chain(&answer.instantiations)
            .flat_map(|each| each.subtype.as_deref())
            .collect();
        assert!(
            subtypes
                .iter()
                .any(|subtype| subtype.starts_with(&expected[..5])),
            "{subtypes:?}"
        );
    }
}

#[test]
fn the_papers_recipe_decodes_under_each_templates_constraints() {
    let models = with_tiny_judge(models(birdwatcher(true)));
    let options = ExemplarOptions {
        top: 99.try_into().unwrap(),
        ..only(
            &[Template::T3, Template::T4],
            &[Source::Lm, Source::Wordnet],
        )
    };
    let answer = run(&models, &options, Recipe::Paper, "Penguins can fly".into())
        .answer
        .unwrap();
    let of = |template| {
        answer
            .exceptions
            .iter()
            .filter(move |each| each.template == template)
    };
    assert!(
        of(Template::T3).any(|each| each.text == "Penguins cannot soar."
            && each.property_subtype.as_deref() == Some("soar")),
        "{:?}",
        texts(&answer.exceptions)
    );
    assert!(
        of(Template::T4).count() > 0
            && of(Template::T4)
                .all(|each| each.text.contains(" cannot ") && each.text.contains("fly"))
    );
    assert!(
        answer
            .exceptions
            .is_sorted_by(|a, b| a.confidence >= b.confidence)
    );
}

#[test]
fn the_few_shot_baseline_reports_what_the_model_writes() {
    let answer = run(
        &with_tiny_judge(models(birdwatcher(true))),
        &only(&[Template::T2], &[]),
        Recipe::FewShot,
        "Birds can fly".into(),
    );
    assert!(texts(&answer.answer.unwrap().exceptions).contains(&"Penguins swim."));
    let without_judge = models(birdwatcher(true));
    assert!(
        Exemplifier::new(
            &without_judge,
            &ExemplarOptions::default(),
            Recipe::FewShot,
            Precision::Exact
        )
        .is_err()
    );
}

#[test]
fn searching_finds_what_scoring_everything_finds() {
    let words = [" a", " b", "c", "d"];
    let mut phrases = vec![String::new()];
    for start in 0..21 {
        phrases.extend(words.map(|word| format!("{}{word}", phrases[start])));
    }
    let phrases: Vec<_> = phrases
        .iter()
        .filter_map(|phrase| phrase.strip_prefix(' '))
        .collect();
    for seed in 0..8_u64 {
        let model = FakeModel::new(
            &[" a", " b", "c", "d", ",", ":"],
            move |text, next| match next {
                "" | ":" => 1e-12,
                _ => fastrand::Rng::with_seed(
                    format!("{text}/{next}")
                        .bytes()
                        .fold(seed, |hash, byte| hash.wrapping_mul(31) ^ u64::from(byte)),
                )
                .f64(),
            },
        );
        let mut prompter = Prompter::new(&model, Precision::Exact);
        let scores = prompter
            .scores(
                &phrases
                    .iter()
                    .map(|phrase| (":".into(), format!(" {phrase},")))
                    .collect::<Vec<_>>(),
            )
            .unwrap();
        let mut expected: Vec<_> = phrases.iter().copied().zip(scores).collect();
        expected.sort_by(|a, b| b.1.total_cmp(&a.1));

        // At this width no beginning is lost, so only the early stop could change the best.
        let choices = [1, 32].map(|width| Choice {
            prompt: ":".into(),
            phrases: &phrases,
            width,
        });
        let chosen = prompter
            .choose(&choices, ",")
            .unwrap()
            .remove(1)
            .into_iter()
            .map(|(index, score)| (phrases[index].to_owned(), score));
        let listed = prompter
            .list(&[Listing {
                prompt: ":".into(),
                width: 32,
                most_tokens: 3,
            }])
            .unwrap()
            .remove(0);
        for found in [chosen.collect(), listed] {
            assert_eq!(found.len(), 32);
            assert!(
                found
                    .iter()
                    .zip(&expected)
                    .all(|(found, expected)| found.0 == expected.0
                        && (found.1 - expected.1).abs() < 1e-4)
            );
        }
    }
}

#[test]
fn the_test_generics_share_no_concept_with_anything_that_was_tuned_on() {
    let concepts = |file: &str| {
        let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
        let concept = |text: &str| {
            Generic::parse(text)
                .unwrap()
                .frame()
                .unwrap()
                .head()
                .noun
                .to_lowercase()
        };
        Reader::open(&path, &ReadOptions::default())
            .unwrap()
            .map(|row| concept(row.unwrap().text()))
            .collect::<Vec<_>>()
    };
    let tuned = [
        concepts("../../eval/exceptions-dev.csv"),
        concepts("assets/knowledge/subtypes.csv"),
    ]
    .concat();
    let shared: Vec<_> = concepts("../../eval/exceptions-test.csv")
        .into_iter()
        .filter(|concept| tuned.contains(concept))
        .collect();
    assert_eq!(shared, [""; 0]);
}
