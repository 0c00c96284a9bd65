//! Rewords a claim's clause to the scope of its source.

use std::ops::Range;

use generica_english::inflect::{self, VerbForm};
use generica_english::syntax::Tag;

use super::Claim;
use super::population::Wider;
use super::sentence::{Word, span, within};

/// Some bytes of the claim's sentence, and what takes their place.
pub(super) type Edit = (Range<usize>, String);

/// The claim's predicate, unless an edit would jar: it is one of several, or in title case.
fn lone_predicate<'a>(claim: &Claim, words: &'a [Word]) -> Option<&'a [Word]> {
    let predicate = within(words, &(claim.verb.start..claim.clause.end));
    let has_second = predicate
        .windows(2)
        .any(|pair| pair[0].tag == Tag::Conjunction && pair[1].tag.is_finite());
    let between = within(
        words,
        &(claim.subject.end.min(claim.verb.start)..claim.verb.start),
    );
    let is_second = between.iter().any(|word| word.tag == Tag::Conjunction);
    let is_title_case = claim.sentence[claim.verb.clone()].starts_with(char::is_uppercase);
    (!has_second && !is_second && !is_title_case).then_some(predicate)
}

/// A predicate's verb as a lemma, whether "not" follows, and the bytes that say both.
fn take_apart(predicate: &[Word]) -> Option<(String, bool, Range<usize>)> {
    let verb = predicate.first()?;
    let is_negated = predicate.get(1).is_some_and(|it| it.is_in("not n't"));
    let length = 1 + usize::from(is_negated);
    if verb.tag == Tag::Modal || verb.is_in("do does") && is_negated {
        let main = predicate.get(length).filter(|it| it.tag == Tag::BaseVerb)?;
        return Some((main.lower.clone(), is_negated, span(&predicate[..=length])));
    }
    let lemma = match verb.lower.as_str() {
        "is" | "are" => "be".to_owned(),
        word if !word.starts_with(char::is_alphabetic) || word.ends_with("ed") => return None,
        word if word.ends_with('s') && !word.ends_with("ss") => {
            inflect::verb_lemma(word, VerbForm::ThirdSingular)
        }
        word => word.to_owned(),
    };
    Some((lemma, is_negated, span(&predicate[..length])))
}

pub(super) fn in_the_past(claim: &Claim, words: &[Word]) -> Option<Edit> {
    let predicate = lone_predicate(claim, words)?;
    let (lemma, is_negated, bytes) = take_apart(predicate)?;
    let is_plural = match predicate[0].lower.as_str() {
        "is" => false,
        "are" => true,
        _ => inflect::is_plural(&claim.sentence[claim.subject.clone()]),
    };
    let not = if is_negated { " not" } else { "" };
    let was = if is_plural { "were" } else { "was" };
    let past = match inflect::conjugate(&lemma, VerbForm::Past) {
        _ if lemma == "be" => format!("{was}{not}"),
        _ if is_negated => format!("did not {lemma}"),
        // "Cut" would still read as timeless.
        past if past == lemma => format!("{was} found to {lemma}"),
        past => past,
    };
    let is_dated = within(words, &claim.clause)
        .iter()
        .any(|it| it.is_in("now today currently"));
    (!is_dated).then_some((bytes, past))
}

pub(super) fn hedged(claim: &Claim, words: &[Word]) -> Option<Edit> {
    let (lemma, is_negated, bytes) = take_apart(lone_predicate(claim, words)?)?;
    let not = if is_negated { " not" } else { "" };
    Some((bytes, format!("may{not} {lemma}")))
}

pub(super) fn with_frequency(claim: &Claim, words: &[Word], adverb: &str) -> Option<Edit> {
    let predicate = lone_predicate(claim, words)?;
    let (_, is_negated, bytes) = take_apart(predicate)?;
    let edit = if predicate[0].is_in("is are") {
        (bytes.end..bytes.end, format!(" {adverb}"))
    } else {
        (bytes.start..bytes.start, format!("{adverb} "))
    };
    (!is_negated).then_some(edit)
}

/// Puts a quantifier before the claim's bare plural subject.
pub(super) fn quantified(claim: &Claim, words: &[Word], quantifier: &str) -> Option<Edit> {
    let first = within(words, &claim.subject).first()?;
    let is_bare =
        first.tag.pos().is_some() && inflect::is_plural(&claim.sentence[claim.subject.clone()]);
    let word = inflect::decapitalise(&claim.sentence[first.range.clone()]);
    is_bare.then(|| (first.range.clone(), format!("{quantifier} {word}")))
}

/// Says where a claim holds: "in mice", "in some cases".
pub(super) fn holding_in(claim: &Claim, words: &[Word], cases: &str) -> Edit {
    let Range { start, end } = claim.clause;
    let rest = within(words, &(claim.verb.end..end));
    // At the end of a long predicate it would attach to the wrong word.
    if rest
        .iter()
        .any(|it| it.tag.is_finite() || it.is_in(", in than"))
    {
        (start..start, format!("in {cases}, "))
    } else {
        (end..end, format!(" in {cases}"))
    }
}

pub(super) fn narrowed(
    claim: &Claim,
    words: &[Word],
    wider: &Wider,
    studied: &str,
) -> Option<Edit> {
    match wider {
        Wider::Everyone | Wider::Everywhere => Some(holding_in(claim, words, studied)),
        Wider::Others(_) => None,
        Wider::Group(group) => {
            let bytes = span(group.words);
            let fits =
                group.head.lower != "everyone" && !claim.sentence[bytes.end..].starts_with(" who");
            fits.then(|| (bytes, studied.to_owned()))
        }
    }
}

/// The clause with every edit made, unless two of them collide.
pub(super) fn apply(claim: &Claim, mut edits: Vec<Edit>) -> Option<String> {
    edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    let mut clause = String::new();
    let mut at = claim.clause.start;
    // The first word may no longer be first.
    let kept = |bytes: Range<usize>| {
        let text = claim.sentence.get(bytes.clone())?;
        Some(if bytes.start == 0 {
            inflect::decapitalise(text)
        } else {
            text.to_owned()
        })
    };
    for (bytes, text) in edits {
        clause += &kept(at..bytes.start)?;
        clause += &text;
        at = bytes.end;
    }
    clause += &kept(at..claim.clause.end)?;
    let opens_with_capital = claim.sentence[claim.clause.clone()].starts_with(char::is_uppercase);
    Some(if opens_with_capital {
        inflect::capitalise(&clause)
    } else {
        clause
    })
}
