//! Where a clause's subject starts, past any phrase that opens the clause.

use generica_english::inflect::{self, Countability};
use generica_english::syntax::Tag;

use crate::generic::{Opening, Word, head_index, is_coordinated};

/// Unlike "physically" in "physically active people", these are no part of a subject.
const SENTENCE_ADVERBS: &[&str] = &[
    "consequently",
    "accordingly",
    "similarly",
    "additionally",
    "conversely",
    "finally",
    "fortunately",
    "unfortunately",
    "clearly",
    "obviously",
    "apparently",
    "actually",
    "certainly",
    "interestingly",
    "importantly",
    "surprisingly",
    "currently",
    "ultimately",
    "possibly",
    "probably",
];

/// The first word of the subject of `verb`, with its quantifier, in a clause that starts at
/// `first`. A clause that opens this one has its verb before `after_verbs`.
pub(super) fn start(
    words: &[Word],
    mut first: usize,
    verb: usize,
    after_verbs: usize,
) -> Option<usize> {
    // An adverb of frequency stays, and so does a "however" that opens the sentence.
    let is_kept = |at: usize| {
        let opening = Opening::read(&words[at..=verb]);
        opening.subject > 0 && (at == 0 || opening.adverb.len() + opening.determiner.len() > 0)
    };
    let is_lead = |at: usize| {
        let word = &words[at];
        let modifies_next = matches!(words[at + 1].tag, Tag::Participle | Tag::Adjective)
            && word.lower.ends_with("ly")
            && !word.is_any(SENTENCE_ADVERBS);
        // A quotation that ends within the subject is part of it.
        let is_quote = |word: &Word| word.is_any(&["\"", "'"]);
        let is_quoted_term = is_quote(word) && words[at + 1..verb].iter().any(is_quote);
        !word.text.contains(char::is_alphanumeric) && !is_quoted_term
            || word.is_any(&["yet", "so", "or"])
            || at > 0 && word.tag == Tag::Conjunction
            || word.tag.is_adverb() && !modifies_next && !is_kept(at)
    };
    while first < verb && is_lead(first) {
        first += 1;
    }
    if first == verb {
        return None;
    }
    if is_subject(&words[first..=verb]) {
        return Some(first);
    }
    let mut depth = 0;
    let mut is_comma = |&at: &usize| {
        depth += i32::from(words[at].is("(")) - i32::from(words[at].is(")"));
        depth == 0 && words[at].is(",") && words[at + 1].tag != Tag::Conjunction
    };
    let is_clause = words[first].opens_clause() || words[first].tag == Tag::Preposition;
    let is_late = |at: usize| !is_clause || at >= after_verbs;
    if let Some(comma) = (first..verb).find(|at| is_comma(at) && is_late(*at)) {
        return start(words, comma + 1, verb, 0);
    }
    // "In winter most birds fly south."
    (first + 2..verb).rev().find(|&at| {
        let opens = matches!(words[at].tag, Tag::Determiner | Tag::Pronoun)
            || words[at].is_any(&["most", "many", "few"]);
        let is_after_noun = words[at - 1].tag.is_noun() || words[at - 1].tag == Tag::Numeral;
        opens && is_after_noun && is_late(at)
    })
}

/// Whether all but the last of `words`, which is a verb, are one subject.
fn is_subject(words: &[Word]) -> bool {
    let opening = Opening::read(words);
    let subject = &words[opening.subject..words.len() - 1];
    let Some(first) = subject.first() else {
        return false;
    };
    let next = subject.get(1).map(|word| word.tag);
    let has_comma = subject.iter().any(|word| word.is(","));
    let opens_phrase = match (first.tag, next) {
        (_, None) => false,
        (Tag::Preposition | Tag::To | Tag::WhAdverb, _) => !first.is("of"),
        (Tag::Participle, _) if has_comma => true,
        // "Using light, plants make ...", but "Mixing oil, salt and flour makes ...".
        (Tag::Gerund, _) if has_comma => words[words.len() - 1].tag == Tag::PresentVerb,
        (Tag::Participle | Tag::Adverb | Tag::Adjective, Some(Tag::Preposition | Tag::To)) => {
            has_comma
        }
        _ => false,
    };
    opening.fronted.is_empty() && !opens_phrase && commas_fit(subject)
}

/// Whether the commas are those of a list or an aside. In "reptiles and mammals, cells" they show
/// that the subject has not begun yet.
fn commas_fit(subject: &[Word]) -> bool {
    let mut depth = 0;
    let outside = subject.iter().filter(|word| {
        depth += i32::from(word.is("(")) - i32::from(word.is(")"));
        depth == 0
    });
    let mut subject: Vec<_> = outside.collect();
    while subject.pop_if(|word| word.tag.is_adverb()).is_some() {}
    let Some(last) = subject.iter().rposition(|word| word.is(",")) else {
        return true;
    };
    let Some(next) = subject.get(last + 1) else {
        return (subject[..last].iter())
            .any(|word| word.is_any(&[",", "as"]) || word.opens_clause());
    };
    subject[last..]
        .iter()
        .any(|word| word.tag == Tag::Conjunction)
        || (last > 0 && subject[last - 1].tag.is_adjective() && !next.tag.is_noun())
        || next.is_any(&["such", "like", "including"])
}

pub(super) fn may_be_plural(word: &Word) -> bool {
    word.tag.is_plural_noun()
        || inflect::is_plural(&word.lower)
        || inflect::countability(&word.lower) == Countability::Invariant
}

/// Whether a verb can have this subject, which is not empty.
pub(super) fn agrees(subject: &[Word], verb: &Word) -> bool {
    let head = &subject[head_index(subject)];
    match verb.tag {
        _ if !head.tag.is_noun() => subject.len() == 1 || subject[0].tag != Tag::Preposition,
        Tag::PresentVerb => may_be_plural(head) || is_coordinated(subject),
        Tag::ThirdSingularVerb => !inflect::is_plural(&head.lower) || subject[0].tag == Tag::Gerund,
        _ => true,
    }
}

/// A hyphen counts only with spaces around it.
pub(super) fn is_dash(words: &[Word], at: usize) -> bool {
    let is_spaced = words[at].follows_space && words.get(at + 1).is_some_and(|it| it.follows_space);
    matches!(&*words[at].text, "—" | "--") || is_spaced && matches!(&*words[at].text, "-" | "–")
}

pub(super) fn is_opening_quote(words: &[Word], at: usize) -> bool {
    let is_before_word = words.get(at + 1).is_some_and(|next| !next.follows_space);
    words[at].text == "“" || words[at].text == "\"" && words[at].follows_space && is_before_word
}
