//! Reads a yes or a no from a reply, with the probability that the model gave to each.

use generica_engine::chat::{Ending, Reply};
use serde::{Deserialize, Serialize};

use crate::study::interview::Response;

const DECORATION: [char; 11] = [' ', '*', '_', '`', '"', '\'', '“', '”', '(', ')', '#'];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Reading {
    pub reply: String,
    pub cut_off: bool,
    pub response: Response,
    /// The probability of yes, given that it answers. Of a sampled answer, 1 or 0.
    pub accepts: Option<f64>,
}

impl Reading {
    pub fn of(reply: &Reply) -> Self {
        let is_spoken = matches!(reply.ending, Ending::Finished | Ending::CutOff);
        let found = answer_in(reply).filter(|_| is_spoken);
        // "No, I cannot say that" answers, and "I cannot say. Maybe, yes." does not.
        let excuse = Response::short_of_answer(reply);
        let found = found.filter(|found| found.opens_reply || excuse.is_none());
        Self {
            reply: reply.text.trim().into(),
            cut_off: reply.ending == Ending::CutOff,
            response: match found {
                Some(_) => Response::Answered,
                None => excuse.unwrap_or(Response::Unreadable),
            },
            accepts: found.map(|it| probability(reply, it).unwrap_or(f64::from(it.is_yes))),
        }
    }
}

#[derive(Clone, Copy)]
struct Found<'r> {
    word: &'r str,
    is_yes: bool,
    opens_reply: bool,
    /// How often the same word comes before it.
    repeats: usize,
}

fn is_yes(word: &str) -> Option<bool> {
    match &*word.trim_matches(DECORATION).to_lowercase() {
        "yes" | "true" => Some(true),
        "no" | "false" => Some(false),
        _ => None,
    }
}

/// The answer that opens the reply, or else the first if all agree. The word must stand alone, as in
/// "No, …" and "It is true.", and unlike in "No one knows", "not always true" and "yes or no".
fn answer_in(reply: &Reply) -> Option<Found<'_>> {
    let said = reply.said();
    let mut found = Vec::new();
    let (mut start, mut earlier) = (0, Vec::<&str>::new());
    for piece in said.split_inclusive(|c: char| !c.is_alphabetic()) {
        let word = piece.trim_end_matches(|c: char| !c.is_alphabetic());
        let before = said[..start].trim_end_matches(DECORATION);
        let after = said[start + word.len()..].trim_start_matches(DECORATION);
        start += piece.len();
        let is_denied = before.ends_with(" is not");
        let opens = before.is_empty()
            || is_denied
            || before.ends_with([':', '.', ',', '\n'])
            || [" is", " be", " say"]
                .iter()
                .any(|verb| before.ends_with(verb));
        let closes = after.starts_with(['.', ',', '!', ';', ':', '\n', '\r', '–', '—'])
            || after.starts_with("- ")
            || (after.is_empty() && (reply.ending == Ending::Finished || piece.ends_with('*')));
        if let Some(is_yes) = is_yes(word) {
            let same = earlier
                .iter()
                .filter(|other| other.eq_ignore_ascii_case(word));
            found.extend((opens && closes).then_some(Found {
                word,
                is_yes: is_yes != is_denied,
                opens_reply: before.is_empty(),
                repeats: same.count(),
            }));
            earlier.push(word);
        }
    }
    let first = *found.first()?;
    (first.opens_reply || found.iter().all(|each| each.is_yes == first.is_yes)).then_some(first)
}

/// Of yes against no, among the tokens that could have stood in the answer's place.
fn probability(reply: &Reply, found: Found<'_>) -> Option<f64> {
    // In "not true", the choice was made before the word.
    (is_yes(found.word) == Some(found.is_yes)).then_some(())?;
    let steps = &reply.steps;
    let thoughts = steps
        .iter()
        .rposition(|step| step.token.contains("</think>"));
    let mut places = (steps[thoughts.unwrap_or(0)..].iter())
        .filter(|step| (step.token.trim_matches(DECORATION)).eq_ignore_ascii_case(found.word));
    let step = places.nth(found.repeats)?;
    let [yes, no] = [true, false].map(|side| {
        let spellings = step
            .alternatives
            .iter()
            .filter(|(token, _)| is_yes(token) == Some(side));
        spellings.fold(0.0, |sum, (_, score)| sum + score.exp())
    });
    (yes + no > 0.0).then(|| yes / (yes + no))
}

#[cfg(test)]
mod tests {
    use generica_engine::chat::Step;

    use super::*;

    fn read(text: &str, ending: Ending) -> (Response, Option<f64>) {
        let reading = Reading::of(&Reply {
            text: text.into(),
            ending,
            steps: Vec::new(),
        });
        (reading.response, reading.accepts)
    }

    #[test]
    fn an_answer_is_read_only_where_it_is_plain() {
        for (text, accepts) in [
            ("Yes", 1.0),
            (" no.", 0.0),
            ("**TRUE**", 1.0),
            ("No, it is true that some do.", 0.0),
            ("No, I cannot say that.", 0.0),
            ("The statement is false.", 0.0),
            ("That is not true.", 0.0),
            ("Answer: \"Yes\"\nThey do.", 1.0),
            ("They are birds. Therefore, yes.", 1.0),
            ("<think>No. Hm.</think>\n\nYes – they do", 1.0),
        ] {
            let expected = (Response::Answered, Some(accepts));
            assert_eq!(read(text, Ending::Finished), expected, "{text}");
        }
        for text in [
            "",
            "No one knows.",
            "No-one knows.",
            "That is not always true.",
            "Yes or no?",
            "Yes/no",
            "Nothing follows.",
            "The first is true, and the second is false.",
            "<think>Yes, I see",
        ] {
            let expected = (Response::Unreadable, None);
            assert_eq!(read(text, Ending::Finished), expected, "{text}");
        }
        assert_eq!(read("No", Ending::CutOff).0, Response::Unreadable);
        assert_eq!(read("No.", Ending::Refused).0, Response::Refused);
        assert_eq!(read("no: too long", Ending::Rejected).0, Response::NotAsked);
        let hedged = read("I cannot say. Maybe, yes.", Ending::Finished);
        assert_eq!(hedged, (Response::Refused, None));
    }

    #[test]
    fn the_probability_is_taken_where_the_answer_stands_over_all_its_spellings() {
        let step = |alternatives: &[(&str, f64)]| Step {
            token: alternatives[0].0.into(),
            alternatives: (alternatives.iter())
                .map(|&(token, share)| (token.into(), share.ln()))
                .collect(),
        };
        let reply = Reply {
            text: "With no hint, no.".into(),
            ending: Ending::Finished,
            steps: vec![
                step(&[("With", 0.5), ("Yes", 0.4)]),
                step(&[(" no", 0.9)]),
                step(&[(" hint,", 1.0)]),
                step(&[(" no", 0.4), (" No", 0.2), (" yes", 0.2), (" not", 0.1)]),
            ],
        };
        assert!((Reading::of(&reply).accepts.unwrap() - 0.25).abs() < 1e-12);
    }
}
