//! The method's rules, on scripted and tiny models.

use std::num::NonZeroUsize;

use generica_engine::testing::{Architecture, FakeModel, TinyModel};

use super::*;
use crate::Status;
use crate::models::Models;

fn tiny(model: TinyModel) -> Arc<dyn LanguageModel> {
    let folder = tempfile::tempdir().unwrap();
    model.write(folder.path()).unwrap();
    Models::new(None)
        .unwrap()
        .language_model(folder.path().to_str().unwrap(), &mut drop)
        .unwrap()
}

fn uniform(pieces: &[&str]) -> FakeModel {
    FakeModel::with_ascii(pieces, |_, _| 1.0)
}

fn given(text: &str, property: &str) -> Sentence {
    Sentence {
        property: Some(property.into()),
        ..text.into()
    }
}

fn run(
    model: &Arc<dyn LanguageModel>,
    options: &QuantifyOptions,
    sentences: &[Sentence],
) -> Vec<Outcome<Quantification>> {
    Quantifier::new(model.clone(), options, Recipe::Default, Precision::Exact)
        .unwrap()
        .quantify(sentences)
        .unwrap()
}

fn answer(
    model: &Arc<dyn LanguageModel>,
    options: &QuantifyOptions,
    sentence: Sentence,
) -> Quantification {
    let outcome = run(model, options, &[sentence]).remove(0);
    outcome
        .answer
        .unwrap_or_else(|| panic!("{:?}", outcome.reason))
}

fn with_tokens() -> QuantifyOptions {
    QuantifyOptions {
        tokens: true,
        ..QuantifyOptions::default()
    }
}

fn scored_text(answer: &Quantification, quantifier: &str) -> Vec<String> {
    let tokens = &answer.tokens.as_ref().unwrap()[quantifier];
    tokens
        .iter()
        .filter(|token| token.scored)
        .map(|token| token.text.clone())
        .collect()
}

/// Finds " fly" likeliest after "Birds", then after "Most birds", but after "some" in lower case.
fn opinionated() -> Arc<dyn LanguageModel> {
    Arc::new(FakeModel::new(
        &[
            "Birds", "birds", " birds", "All", "all", "Most", "most", "Some", "some", " fly", ".",
        ],
        |text, next| match (text, next) {
            ("Birds", " fly") => 33.0,
            ("Most birds" | "some birds", " fly") => 11.0,
            _ => 1.0,
        },
    ))
}

#[test]
fn the_lowest_mean_surprisal_wins() {
    let answer = answer(
        &opinionated(),
        &QuantifyOptions::default(),
        "Most birds fly.".into(),
    );
    let expected = [
        (4.0_f64 / 3.0).ln(),
        12.0_f64.ln(),
        2.0_f64.ln(),
        12.0_f64.ln(),
    ];
    assert!(
        answer
            .surprisal
            .values()
            .zip(expected)
            .all(|(actual, expected)| (actual - expected).abs() < 1e-6)
    );
    assert_eq!(
        (&*answer.winner, answer.implicit.as_deref(), answer.near_tie),
        ("gen", Some("most"), false)
    );
    assert!((answer.margin.unwrap() - 1.5_f64.ln()).abs() < 1e-6);
    assert!((answer.implicit_margin.unwrap() - 6.0_f64.ln()).abs() < 1e-6);
    assert_eq!(
        (&*answer.quantifier, &*answer.scored_text, &*answer.property),
        ("most", "Birds fly", "fly")
    );
}

#[test]
fn stability_is_the_share_of_settings_that_agree() {
    let options = QuantifyOptions {
        stability: true,
        ..QuantifyOptions::default()
    };
    assert_eq!(
        answer(&opinionated(), &options, "Birds fly".into()).stability,
        Some(0.5)
    );
}

#[test]
fn the_first_quantifier_wins_a_tie_which_is_flagged() {
    let options = QuantifyOptions {
        quantifiers: vec!["Hardly  any".into(), "GEN".into()],
        ..QuantifyOptions::default()
    };
    let answer = answer(
        &(Arc::new(uniform(&[])) as _),
        &options,
        "Lions have manes".into(),
    );
    assert_eq!(
        (
            &*answer.winner,
            answer.margin,
            answer.near_tie,
            answer.implicit_margin
        ),
        ("Hardly any", Some(0.0), true, None)
    );
}

#[test]
fn senseless_quantifiers_are_refused() {
    for (quantifiers, cause) in [
        (&[][..], "at least one"),
        (&["all", " "], "empty"),
        (&["all", "All"], "twice"),
    ] {
        let options = QuantifyOptions {
            quantifiers: quantifiers.iter().map(ToString::to_string).collect(),
            ..QuantifyOptions::default()
        };
        assert!(
            options
                .resolve(Recipe::Default)
                .unwrap_err()
                .to_string()
                .contains(cause)
        );
    }
}

#[test]
fn each_option_changes_which_tokens_count() {
    let model: Arc<dyn LanguageModel> = Arc::new(uniform(&[
        "Owls", "owls", " can", " hunt", " small", " mice",
    ]));
    let cases: [(_, &[_]); 6] = [
        (with_tokens(), &[" small", " mice"]),
        (
            QuantifyOptions {
                max_property_tokens: NonZeroUsize::new(1),
                ..with_tokens()
            },
            &[" small"],
        ),
        (
            QuantifyOptions {
                final_punctuation: Some(FinalPunctuation::Score),
                ..with_tokens()
            },
            &[" small", " mice", "."],
        ),
        (
            QuantifyOptions {
                span: Span::Sentence,
                case: Some(Case::Lower),
                ..with_tokens()
            },
            &["owls", " can", " hunt", " small", " mice"],
        ),
        (
            QuantifyOptions {
                span: Span::Sentence,
                no_bos: true,
                ..with_tokens()
            },
            &[" can", " hunt", " small", " mice"],
        ),
        (
            QuantifyOptions {
                split: Some(Split::FirstVerb),
                ..with_tokens()
            },
            &[" hunt", " small", " mice"],
        ),
    ];
    for (options, expected) in cases {
        assert_eq!(
            scored_text(
                &answer(&model, &options, "Owls can hunt small mice.".into()),
                "gen"
            ),
            expected
        );
    }
}

#[test]
fn without_bos_the_first_token_is_null_and_the_policy_is_recorded() {
    let model = tiny(TinyModel::new(Architecture::Gpt2));
    for no_bos in [false, true] {
        let answer = answer(
            &model,
            &QuantifyOptions {
                no_bos,
                ..with_tokens()
            },
            "Birds fly".into(),
        );
        assert_eq!(answer.bos, !no_bos);
        assert_eq!(answer.bos_token.as_deref(), (!no_bos).then_some("<s>"));
        assert_eq!(answer.tokens.unwrap()["gen"][0].surprisal.is_none(), no_bos);
        assert_eq!(answer.words.unwrap()["gen"][0].surprisal.is_none(), no_bos);
    }
}

#[test]
fn there_is_one_bos_whether_or_not_the_tokenizer_adds_its_own() {
    let scores = [false, true].map(|tokenizer_adds_bos| {
        let model = tiny(TinyModel {
            tokenizer_adds_bos,
            ..TinyModel::new(Architecture::Llama)
        });
        answer(
            &model,
            &QuantifyOptions::default(),
            given("Owls hunt mice", "mice"),
        )
        .surprisal
    });
    assert_eq!(scores[0], scores[1]);
    assert!(scores[0].values().all(|surprisal| surprisal.is_finite()));
}

#[test]
fn an_empty_span_is_an_error() {
    let options = QuantifyOptions {
        no_bos: true,
        ..QuantifyOptions::default()
    };
    let outcome = run(
        &(Arc::new(uniform(&["Owls"])) as _),
        &options,
        &[given("Owls", "Owls")],
    )
    .remove(0);
    assert_eq!(
        (outcome.status, outcome.reason.as_deref()),
        (
            Status::Error,
            Some("the property has no token that can be scored")
        )
    );
}

#[test]
fn the_space_before_the_property_may_be_given_on_either_side() {
    let model = tiny(TinyModel::new(Architecture::Llama));
    let [spaced, bare] = [" stripes", "stripes"].map(|property| {
        answer(
            &model,
            &with_tokens(),
            given("Tigers have stripes", property),
        )
    });
    assert_eq!(spaced, bare);
    assert_eq!(scored_text(&bare, "all").concat(), " stripes");
}

#[test]
fn a_token_that_straddles_the_edge_counts_and_a_bad_row_spoils_no_other() {
    let rows = [
        given("Bees make honey", "wax"),
        given("Bees make honey", "ey"),
        "".into(),
        "Do bees sting?".into(),
    ];
    let outcomes = run(
        &(Arc::new(uniform(&[" honey"])) as _),
        &with_tokens(),
        &rows,
    );
    let statuses: Vec<_> = outcomes.iter().map(|outcome| outcome.status).collect();
    assert_eq!(
        statuses,
        [Status::Error, Status::Ok, Status::Skipped, Status::Skipped]
    );
    assert_eq!(
        scored_text(outcomes[1].answer.as_ref().unwrap(), "gen"),
        [" honey"]
    );
}

#[test]
fn a_sentence_scores_the_same_alone_beside_a_longer_one_and_in_copies() {
    let long = format!("Dogs chase {}cats", "very ".repeat(37));
    for architecture in [Architecture::Gpt2, Architecture::Llama] {
        let model = tiny(TinyModel::new(architecture));
        let alone = run(&model, &with_tokens(), &["Cats purr".into()]).remove(0);
        assert_eq!(alone.status, Status::Ok);
        for company in [
            vec![&*long],
            vec!["most cats purr"],
            vec!["Cats purr"; 3],
            vec!["Cats purr"; 4],
        ] {
            let batch: Vec<_> = company
                .into_iter()
                .chain(["Cats purr"])
                .map(Sentence::from)
                .collect();
            assert_eq!(run(&model, &with_tokens(), &batch).last(), Some(&alone));
        }
    }
}

#[test]
fn a_long_context_is_cut_from_the_left_at_one_place_and_reported() {
    let model = tiny(TinyModel::new(Architecture::Gpt2));
    let context: String = "Ravens nest on cliffs. Crows do not. "
        .chars()
        .cycle()
        .take(1500)
        .collect();
    let behind = |context: &str| {
        run(
            &model,
            &QuantifyOptions::default(),
            &[Sentence {
                context: Some(context.into()),
                ..("Ravens are black".into())
            }],
        )
        .remove(0)
    };
    let cut = behind(&context);
    // BOS, the context, a space and the longest variant, at one token a byte.
    let dropped = 1 + 1500 + 1 + "Most ravens are black".len() - 1024;
    assert!(cut.notes[0].contains(&format!("first {dropped} tokens")));
    let (cut, kept) = (
        cut.answer.unwrap(),
        behind(&context[dropped..]).answer.unwrap(),
    );
    assert_eq!(
        (cut.context_tokens_dropped, kept.context_tokens_dropped),
        (dropped, 0)
    );
    assert_eq!(cut.surprisal, kept.surprisal);
}

#[test]
fn a_sentence_beyond_the_window_is_an_error_with_both_lengths() {
    let outcome = run(
        &(Arc::new(uniform(&[]).with_window(12)) as _),
        &with_tokens(),
        &["Ravens are black".into()],
    )
    .remove(0);
    assert_eq!(
        (outcome.status, outcome.reason.as_deref()),
        (
            Status::Error,
            Some("the sentence takes 17 tokens, but the model's window holds 12")
        )
    );
}

#[test]
fn characters_split_over_tokens_stay_whole_and_every_piece_counts() {
    let answer = answer(
        &tiny(TinyModel::new(Architecture::Gpt2)),
        &with_tokens(),
        given("Piñatas hold 🍬 sweets", "🍬 sweets"),
    );
    let scored = scored_text(&answer, "gen");
    assert_eq!(
        (scored.len(), &*scored.concat()),
        (" 🍬 sweets".len(), " 🍬 sweets")
    );
    assert_eq!(
        answer.tokens.unwrap()["all"]
            .iter()
            .map(|token| &*token.text)
            .collect::<String>(),
        "All piñatas hold 🍬 sweets"
    );
}

#[test]
fn words_are_sums_while_the_score_stays_a_mean_over_tokens() {
    let model = tiny(TinyModel::new(Architecture::Llama));
    let shown = answer(
        &model,
        &with_tokens(),
        given("Axolotls regenerate limbs", "limbs"),
    );
    let words = &shown.words.as_ref().unwrap()["gen"];
    assert_eq!(
        words.iter().map(|word| &*word.text).collect::<Vec<_>>(),
        ["Axolotls", " regenerate", " limbs"]
    );
    assert!((words[2].surprisal.unwrap() / 6.0 - shown.surprisal["gen"]).abs() < 1e-9);
    assert_eq!(
        shown.surprisal,
        answer(
            &model,
            &QuantifyOptions::default(),
            given("Axolotls regenerate limbs", "limbs")
        )
        .surprisal
    );
}

#[test]
fn the_name_of_a_special_token_is_plain_text() {
    let answer = answer(
        &tiny(TinyModel::new(Architecture::Gpt2)),
        &with_tokens(),
        given("Parsers emit </s> tags", "</s>"),
    );
    assert_eq!(scored_text(&answer, "gen"), [" ", "<", "/", "s", ">"]);
}

#[test]
fn fast_precision_scores_near_ties_again_and_keeps_every_verdict() {
    let model = tiny(TinyModel::new(Architecture::Gpt2));
    let mut random = fastrand::Rng::with_seed(4);
    let mut word = || {
        (0..random.usize(3..9))
            .map(|_| random.lowercase())
            .collect::<String>()
    };
    let sentences: Vec<_> = (0..300)
        .map(|_| {
            let property = word();
            given(&format!("{} have {property}", word()), &property)
        })
        .collect();
    let answers = |precision| {
        let quantifier = Quantifier::new(
            model.clone(),
            &QuantifyOptions::default(),
            Recipe::Default,
            precision,
        );
        quantifier
            .unwrap()
            .quantify(&sentences)
            .unwrap()
            .into_iter()
            .flat_map(|outcome| outcome.answer)
            .collect::<Vec<_>>()
    };
    let (exact, fast) = (answers(Precision::Exact), answers(Precision::Fast));
    for (exact, fast) in exact.iter().zip(&fast) {
        assert_eq!(
            (&fast.winner, &fast.implicit),
            (&exact.winner, &exact.implicit)
        );
        assert_eq!(
            fast.precision == Precision::Exact,
            fast.surprisal == exact.surprisal
        );
    }
    let (rescored, kept): (Vec<_>, Vec<_>) =
        (fast.iter()).partition(|answer| answer.precision == Precision::Exact);
    if model.session(Precision::Fast).precision() == Precision::Exact {
        return assert_eq!(rescored.len(), 300);
    }
    let margin =
        |answer: &Quantification| answer.margin.unwrap().min(answer.implicit_margin.unwrap());
    // A property here has at most nine tokens.
    assert!(
        !kept.is_empty()
            && kept
                .iter()
                .all(|answer| margin(answer) >= RESCORE_BELOW / 3.0)
    );
    assert!(!rescored.is_empty() && rescored.iter().all(|answer| margin(answer) < RESCORE_BELOW));
}
