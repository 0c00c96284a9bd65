//! Fleiss' κ, majority and MACE, on panels of raters whose skill is known.

use std::fmt::Write;

use generica::labels::{AnswerOptions, Answers, CombineOptions, Combined, Method};
use serde_json::Value;

/// Combines a row of answers for each item: a letter for each rater, or `-` for no answer.
fn combine<'a>(items: impl IntoIterator<Item = &'a str>, options: &CombineOptions) -> Combined {
    let (mut table, mut last) = ("item,rater,answer\n".to_owned(), 'b');
    for (item, answers) in items.into_iter().enumerate() {
        for (rater, answer) in answers.chars().enumerate() {
            last = last.max(answer);
            let answer = answer.to_string().replace('-', "");
            writeln!(table, "{item},rater-{rater:03},{answer}").unwrap();
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("answers.csv");
    std::fs::write(&path, table).unwrap();
    let mut reading = AnswerOptions::default();
    reading.answers = ('a'..=last).map(String::from).collect();
    let answers = Answers::read(&[path], &reading, &mut |warning| panic!("{warning}"));
    answers.unwrap().combine(options)
}

fn options(method: Method, drop_raters: bool) -> CombineOptions {
    let mut options = CombineOptions::default();
    (options.method, options.drop_raters) = (method, drop_raters);
    options
}

#[test]
fn kappa_matches_statsmodels() {
    let reference: Value = serde_json::from_str(include_str!("reference.json")).unwrap();
    for panel in reference["panels"].as_array().unwrap() {
        let items = panel["answers"].as_str().unwrap().split(' ');
        let kappa = combine(items, &CombineOptions::default()).report.kappa;
        assert!((kappa.unwrap() - panel["kappa"].as_f64().unwrap()).abs() < 1e-12);
    }
}

#[test]
fn kappa_weighs_items_alike_whatever_their_number_of_answers() {
    let kappa = |items: &str| {
        combine(items.split(' '), &CombineOptions::default())
            .report
            .kappa
    };
    // Agreement is 1, 1/3 and 1; the share of "a" is 1, 2/3 and 0. A lone answer says nothing.
    let (observed, by_chance) = (7.0 / 9.0, 41.0 / 81.0);
    let expected = (observed - by_chance) / (1.0 - by_chance);
    assert!((kappa("aa- aab -bb --a").unwrap() - expected).abs() < 1e-12);
    assert_eq!(kappa("aa aa"), None);
    assert_eq!(kappa("a- -b"), None);
}

#[derive(Clone, Copy, PartialEq)]
enum Planted {
    /// Knows the answer this often, and otherwise guesses.
    Honest(f64),
    Random,
    Constant,
}

/// The true classes and the answers, of which a share are `missing`.
fn panel(raters: &[Planted], classes: u8, missing: f64, seed: u64) -> (Vec<String>, Vec<String>) {
    let mut random = fastrand::Rng::with_seed(seed);
    let item = |_| {
        let truth = char::from(b'a' + random.u8(..classes));
        let answer = |rater: &Planted| match *rater {
            _ if random.f64() < missing => '-',
            Planted::Honest(skill) if random.f64() < skill => truth,
            Planted::Constant => 'a',
            _ => char::from(b'a' + random.u8(..classes)),
        };
        (
            truth.to_string(),
            raters.iter().map(answer).collect::<String>(),
        )
    };
    (0..300).map(item).unzip()
}

fn accuracy(combined: &Combined, truths: &[String]) -> f64 {
    let labels = combined.rows.iter().map(|(_, each)| each.answer.as_ref());
    let right = labels
        .zip(truths)
        .filter(|(label, truth)| label.is_some_and(|each| each.label == **truth));
    right.count() as f64 / truths.len() as f64
}

#[test]
fn mace_finds_planted_spammers_and_beats_the_majority() {
    use Planted::*;
    let raters = [
        Honest(0.9),
        Random,
        Honest(0.8),
        Constant,
        Random,
        Honest(0.85),
        Honest(0.75),
    ];
    for (seed, classes, missing) in [(1, 2, 0.0), (2, 2, 0.2), (3, 3, 0.0), (4, 5, 0.3)] {
        let (truths, items) = panel(&raters, classes, missing, seed);
        let by = |method, drop| combine(items.iter().map(String::as_str), &options(method, drop));
        let mace = by(Method::Mace, false);
        for (planted, found) in raters.iter().zip(&mace.report.raters) {
            let skill = if let Honest(skill) = planted {
                *skill
            } else {
                0.0
            };
            assert!(
                (found.competence.unwrap() - skill).abs() < 0.17,
                "{seed}: {found:?}"
            );
            assert_eq!(found.unreliable, skill == 0.0, "{seed}: {found:?}");
        }
        assert!(mace.report.kappa_reliable.unwrap() > mace.report.kappa.unwrap() + 0.3);
        let majority = accuracy(&by(Method::Majority, false), &truths);
        let mace = accuracy(&mace, &truths);
        println!("panel {seed}: MACE {mace:.3}, majority {majority:.3}");
        assert!(mace > majority.max(0.9), "{seed}: {mace} and {majority}");
    }
}

#[test]
fn the_rule_never_drops_more_than_half_of_a_poor_panel() {
    let (_, items) = panel(&[0.1, 0.2, 0.25, 0.3, 0.35].map(Planted::Honest), 3, 0.0, 5);
    let raters = combine(
        items.iter().map(String::as_str),
        &options(Method::Mace, true),
    )
    .report
    .raters;
    assert!(raters.iter().all(|rater| rater.competence < Some(0.5)));
    assert_eq!(raters.iter().filter(|rater| rater.unreliable).count(), 2);
}

#[test]
fn a_dropped_rater_has_no_vote() {
    use Planted::*;
    let (_, mut items) = panel(
        &[Honest(0.9), Honest(0.9), Honest(0.9), Constant],
        2,
        0.0,
        6,
    );
    items.splice(..0, ["b--a".to_owned(), "---a".to_owned()]);
    let first_two = |drop| {
        let combined = combine(
            items.iter().map(String::as_str),
            &options(Method::Majority, drop),
        );
        [0, 1].map(|row| {
            combined.rows[row]
                .1
                .answer
                .as_ref()
                .map(|each| each.label.clone())
        })
    };
    assert_eq!(first_two(false), [None, Some("a".into())]);
    assert_eq!(first_two(true), [Some("b".into()), None]);
}

#[test]
fn a_lone_rater_gives_the_labels_and_has_no_competence() {
    let combined = combine(["a", "b", "a", "-"], &options(Method::Mace, true));
    assert_eq!(
        accuracy(&combined, &["a", "b", "a", "a"].map(String::from)),
        0.75
    );
    let report = combined.report;
    assert_eq!(
        (
            report.raters[0].competence,
            report.unanswered,
            report.unlabelled
        ),
        (None, 1, 1)
    );
}

#[test]
fn hundreds_of_answers_to_one_item_do_not_underflow() {
    let items = ["aaab".repeat(200), "bbba".repeat(200)];
    let combined = combine(items.iter().map(String::as_str), &CombineOptions::default());
    assert_eq!(accuracy(&combined, &["a", "b"].map(String::from)), 1.0);
}
