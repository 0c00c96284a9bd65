use generica_english::segment;

use super::WideningKind::{Hedge, Population, Quantifier, Tense};
use super::*;

const TRIAL: &str = "Memory declines with age, and exercise is widely recommended. \
    Dementia is a leading cause of disability. We tested whether exercise improves memory. \
    We studied 40 elderly men and measured their sleep. Memory improved in the exercise group. \
    Some participants reported knee pain.";

/// Compares a claim that is written "frame|subject|verb|rest", or without the frame.
fn compare(source: &str, claim: &str) -> Option<Comparison> {
    let parts: Vec<&str> = claim.split('|').collect();
    let (frame, parts) = parts.split_at(parts.len() - 3);
    let frame = frame.concat();
    let sentence = format!("{frame}{}.", parts.join(" ").trim_end());
    let subject = frame.len()..frame.len() + parts[0].len();
    let sentences = segment::sentences(source).into_iter();
    Source::new(sentences.map(|it| source[it].to_owned()).collect()).compare(&Claim {
        sentence: &sentence,
        clause: subject.start..sentence.len() - 1,
        verb: subject.end + 1..subject.end + 1 + parts[1].len(),
        subject,
    })
}

#[track_caller]
fn check(source: &str, claim: &str, kinds: &[WideningKind], suggestion: Option<&str>) {
    let comparison = compare(source, claim).expect("a pair");
    let found: Vec<_> = comparison.widenings.iter().map(|it| it.kind).collect();
    assert_eq!(
        (&found[..], comparison.suggestion.as_deref()),
        (kinds, suggestion)
    );
}

#[test]
fn a_past_result_is_put_back_in_the_past() {
    check(
        "Noise was associated with poor sleep.",
        "Noise|is|linked to poor sleep",
        &[Tense],
        Some("Noise was linked to poor sleep"),
    );
    check(
        "Zinc did not shorten colds.",
        "Zinc|does|not shorten colds",
        &[Tense],
        Some("Zinc did not shorten colds"),
    );
    check(
        "Helmets reduced injuries.",
        "Helmets|cut|injuries",
        &[Tense],
        Some("Helmets were found to cut injuries"),
    );
    check(
        "Green tea extract reduced weight gain by 20% and lowered blood glucose.",
        "Green tea|reduces|weight gain",
        &[Tense],
        Some("Green tea reduced weight gain"),
    );
}

#[test]
fn a_dropped_hedge_is_restored() {
    let suggestion = Some("Exercise may improve memory");
    check(
        "Exercise appears to improve memory.",
        "Exercise|improves|memory",
        &[Hedge],
        suggestion,
    );
    check(
        "The results suggest that exercise improved memory.",
        "Exercise|can|improve memory",
        &[Tense, Hedge],
        suggestion,
    );
}

#[test]
fn a_dropped_quantifier_is_restored() {
    check(
        "Some patients recover.",
        "Patients|recover|",
        &[Quantifier],
        Some("Some patients recover"),
    );
    check(
        "Owls often nest in barns.",
        "Owls|nest|in barns",
        &[Quantifier],
        Some("Owls often nest in barns"),
    );
    check(
        "The drug caused nausea in 30% of patients.",
        "The drug|causes|nausea",
        &[Tense, Quantifier],
        Some("The drug caused nausea in 30% of patients"),
    );
}

#[test]
fn a_widened_population_is_narrowed() {
    let source = "Fasting improves memory in mice.";
    let suggestion = Some("Fasting improves memory in mice");
    check(source, "Fasting|improves|memory", &[Population], suggestion);
    check(
        source,
        "Fasting|improves|memory in humans",
        &[Population],
        suggestion,
    );
    check(
        source,
        "Fasting|improves|memory in older people",
        &[Population],
        None,
    );
    check(
        "Owls hunt at night.",
        "Birds|hunt|at night",
        &[Population],
        Some("Owls hunt at night"),
    );
    check(
        "Rents are high in the Netherlands.",
        "Rents|are|high",
        &[Population],
        Some("Rents are high in the Netherlands"),
    );
}

#[test]
fn reasons_quote_the_source() {
    let comparison = compare(TRIAL, "Exercise|improves|memory").unwrap();
    let reasons: Vec<_> = comparison.widenings.iter().map(|it| &it.reason).collect();
    assert_eq!(
        comparison.source_text,
        "Memory improved in the exercise group."
    );
    assert_eq!(
        reasons,
        [
            "The source reports a past result (“improved”); this states it as a general truth.",
            "The source studied elderly men; this speaks of everyone.",
        ]
    );
    assert_eq!(
        comparison.suggestion.unwrap(),
        "Exercise improved memory in elderly men"
    );
}

#[test]
fn a_claim_that_keeps_the_scope_is_clean() {
    check(
        "Noise linked to poor sleep.",
        "Noise|linked|to poor sleep",
        &[],
        None,
    );
    check(TRIAL, "Exercise|may|improve memory in older men", &[], None);
    check(TRIAL, "Dementia|causes|disability", &[], None);
    check(
        "Salt may raise blood pressure.",
        "A study suggests that |salt|raises|blood pressure",
        &[],
        None,
    );
    check(
        "Smokers are more likely to cough.",
        "Smokers|cough|more",
        &[],
        None,
    );
    check(
        "Naps improved mood. We conclude that naps improve mood.",
        "Naps|improve|mood",
        &[],
        None,
    );
    check(
        "Naps improve mood in men and women.",
        "Naps|improve|mood",
        &[],
        None,
    );
}

#[test]
fn a_claim_that_the_source_never_makes_has_no_pair() {
    for claim in [
        "Exercise|improves|sleep",
        "Coffee|improves|memory",
        "Owls|hunt|",
    ] {
        for source in [TRIAL, "Exercise improved memory in mice.", ""] {
            assert!(compare(source, claim).is_none(), "{claim} in {source}");
        }
    }
}

#[test]
fn two_verbs_get_no_suggestion() {
    check(
        "Naps improved mood.",
        "Naps|improve|mood and can lower stress",
        &[Tense],
        None,
    );
}

#[test]
fn a_result_is_found_in_a_long_text() {
    let source = "The weather is mild, and exercise is popular. ".repeat(3000) + TRIAL;
    let comparison = compare(&source, "Exercise|boosts|memory").unwrap();
    assert_eq!(
        comparison.source_text,
        "Memory improved in the exercise group."
    );
}
