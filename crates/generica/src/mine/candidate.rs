//! The parser's part: finds sentences whose subject is a bare plural and whose verb is present.

use std::ops::Range;

use generica_english::inflect::{self, Countability};
use generica_english::segment;
use generica_english::syntax::Tag;
use generica_english::wordnet::{self, Pos};

use crate::generic::{
    Clause, Generic, MAX_CHARACTERS, Opening, Sentence, Word, split_closing_punctuation,
};

/// Words that make a subject something other than a bare plural. Most sentences start with one,
/// and so are never tagged.
const NOT_BARE: &[&str] = &[
    "the", "a", "an", "this", "that", "these", "those", "it", "its", "they", "their", "we", "our",
    "i", "my", "you", "your", "he", "his", "she", "her", "there", "here", "each", "every", "any",
    "both", "either", "neither", "another", "several", "much", "what", "which", "who", "why",
    "how", "others", "one",
];

/// Adjectives that pick some members out, as a determiner does. After a quantifier they are fine.
const SELECTING: &[&str] = &[
    "other",
    "such",
    "certain",
    "various",
    "numerous",
    "multiple",
    "more",
    "fewer",
    "less",
    "additional",
    "further",
    "countless",
    "only",
];

/// Nouns that count what follows "of", and name no kind.
const AMOUNTS: &[&str] = &[
    "dozens",
    "scores",
    "tens",
    "hundreds",
    "thousands",
    "millions",
    "billions",
    "trillions",
    "loads",
    "tons",
];

/// Words that make the main clause hold only on some occasion, so that it cannot stand alone.
const CONDITIONS: &[&str] = &[
    "if", "when", "whenever", "once", "unless", "until", "after", "before",
];

/// The most words that a phrase before the subject may have.
const LONGEST_OPENING: usize = 40;

/// A sentence that has the form of a generic, though perhaps not the meaning.
pub(super) struct Candidate {
    /// Its bytes in the sentence: all but quotation marks and a phrase before the subject.
    pub range: Range<usize>,
    pub generic: Generic,
}

impl Candidate {
    pub fn find(sentence: &str) -> Option<Self> {
        let inner = unwrap(sentence);
        let start = inner.end - sentence[inner.clone()].trim_start().len();
        let text = sentence[inner].trim();
        let range = start..start + text.len();
        let first = text
            .split(|c: char| !c.is_alphanumeric() && c != '-')
            .next()?;
        let may_be_quantifier = text
            .get(..6)
            .is_some_and(|a| a.eq_ignore_ascii_case("a lot "));
        let mut hopeless = NOT_BARE.iter().chain(CONDITIONS);
        if (hopeless.any(|word| word.eq_ignore_ascii_case(first)) && !may_be_quantifier)
            || text.chars().nth(MAX_CHARACTERS).is_some()
        {
            return None;
        }
        let (body, closing) = split_closing_punctuation(text);
        let is_closed = !closing.is_empty() || range.end < sentence.len();
        if body.is_empty() || closing.contains('?') || body.ends_with(':') {
            return None;
        }
        let tagged = Sentence::new(body);
        let own_words = tagged.words.clone();
        let bytes = tagged.lattice.words().to_vec();
        let mut tagged = Some(tagged);
        for start in clause_starts(&own_words) {
            let words = &own_words[start..];
            let opening = Opening::read(words);
            if !opening.fronted.is_empty() {
                continue;
            }
            if words.get(opening.subject)?.is_any(NOT_BARE) {
                return None;
            }
            if !has_plural_head(&words[opening.subject..]) {
                continue;
            }
            let offset = bytes[start].start;
            let parsed = match tagged.take_if(|_| start == 0) {
                Some(tagged) => Generic::parse_tagged(text, tagged),
                None => Generic::parse(&text[offset..]),
            };
            let Ok(generic) = parsed else {
                continue;
            };
            let clause = generic.clause();
            if !is_one_phrase(&clause) {
                continue;
            }
            let fits = is_bare_plural(&clause)
                && is_present(&clause)
                && is_surely_a_sentence(&clause, words, is_closed)
                && generic.bare().is_ok();
            let range = range.start + offset..range.end;
            return fits.then_some(Self { range, generic });
        }
        None
    }
}

/// The sentence without the quotation marks or brackets around it. Of `"Birds fly," she said`,
/// only the quotation is left.
fn unwrap(sentence: &str) -> Range<usize> {
    const PAIRS: [(char, char); 5] = [('"', '"'), ('“', '”'), ('‘', '’'), ('\'', '\''), ('(', ')')];
    for (opener, closer) in PAIRS {
        let Some(inner) = sentence.strip_prefix(opener) else {
            continue;
        };
        let start = opener.len_utf8();
        let closes = |&(at, _): &(usize, &str)| {
            inner[..at].ends_with(|c| c == ',' || segment::is_terminal(c))
                || split_closing_punctuation(&inner[at + closer.len_utf8()..])
                    .0
                    .is_empty()
        };
        match inner.match_indices(closer).find(closes) {
            Some((end, _)) => return start..start + inner[..end].trim_end_matches(',').len(),
            // The quotation goes on in the next sentence.
            None if !inner.contains(closer) || closer == '’' => return start..sentence.len(),
            None => {}
        }
    }
    // The quotation began in an earlier sentence.
    let unmatched = PAIRS.iter().find_map(|&(opener, closer)| {
        sentence
            .strip_suffix(closer)
            .filter(|rest| !rest.contains(opener) && rest.ends_with(segment::is_terminal))
    });
    0..unmatched.unwrap_or(sentence).len()
}

/// The words at which the main clause may start: the first and, if the sentence opens with a
/// phrase or a subordinate clause, each that follows a comma.
fn clause_starts(words: &[Word]) -> Vec<usize> {
    let Some(first) = words
        .iter()
        .position(|word| !word.is_any(&["but", "and", "yet", "so"]))
    else {
        return Vec::new();
    };
    let opening = Opening::read(words);
    if opening.fronted.is_empty() {
        if opening.subject > first {
            return vec![0];
        }
        let next = words.get(first + 1).map(|word| word.tag);
        match (words[first].tag, next) {
            (Tag::Preposition | Tag::To | Tag::WhAdverb, _)
            | (
                Tag::Participle | Tag::Gerund | Tag::Adverb | Tag::Adjective,
                Some(Tag::Preposition | Tag::To | Tag::Determiner | Tag::Comma),
            ) => {}
            // "Today birds ..."
            (Tag::Adverb, Some(next)) if next.is_noun() => return vec![first + 1],
            _ if opening.subject == first => return vec![0],
            _ => return vec![first],
        }
    }
    let mut depth = 0;
    let mut starts = Vec::new();
    for (index, pair) in words.windows(2).enumerate().take(LONGEST_OPENING) {
        depth += i32::from(pair[0].is("(")) - i32::from(pair[0].is(")"));
        let points_back = pair[0].is("in") && pair[1].is_any(&["this", "these", "that", "those"]);
        if pair[0].is(";") || pair[0].is_any(CONDITIONS) || points_back {
            break;
        }
        if depth == 0 && pair[0].is(",") && pair[1].tag != Tag::Conjunction {
            starts.push(index + 1);
        }
    }
    starts
}

fn may_be_plural(word: &Word) -> bool {
    word.tag.is_plural_noun()
        || inflect::is_plural(&word.lower)
        || inflect::countability(&word.lower) == Countability::Invariant
}

/// A quick look at the tags: whether a plural comes before anything that ends a noun phrase.
fn has_plural_head(words: &[Word]) -> bool {
    let ends_phrase = |word: &Word| {
        matches!(
            word.tag,
            Tag::Preposition | Tag::To | Tag::Determiner | Tag::Pronoun | Tag::Modal | Tag::Colon
        ) || word.opens_clause()
            || word.is_any(&["is", "are", "was", "were", "has", "have"])
    };
    words
        .iter()
        .take_while(|word| !ends_phrase(word))
        .any(may_be_plural)
}

/// Whether the subject's commas are those of a list or an aside. In "reptiles and mammals, cells"
/// they show that the subject has not begun yet.
fn is_one_phrase(clause: &Clause) -> bool {
    let mut depth = 0;
    let subject: Vec<_> = clause.words[clause.opening.subject..clause.verbs.start]
        .iter()
        .filter(|word| {
            depth += i32::from(word.is("(")) - i32::from(word.is(")"));
            depth == 0
        })
        .collect();
    let commas = subject.iter().filter(|word| word.is(",")).count();
    let commas_fit = match subject.iter().rposition(|word| word.is(",")) {
        None => true,
        Some(last) if last + 1 == subject.len() => {
            commas > 1
                || subject
                    .iter()
                    .any(|word| word.opens_clause() || word.is("as"))
        }
        Some(last) => {
            subject[last..]
                .iter()
                .any(|word| word.tag == Tag::Conjunction)
                || (last > 0
                    && !subject[last - 1].tag.is_noun()
                    && !subject[last + 1].tag.is_noun())
                || subject[last + 1].is_any(&["such", "like", "including"])
        }
    };
    depth == 0
        && commas_fit
        && clause.opening.fronted.is_empty()
        && !subject.iter().any(|word| word.is_any(&[":", ";", "|"]))
}

fn is_bare_plural(clause: &Clause) -> bool {
    let Clause {
        words,
        opening,
        head,
        verbs,
    } = *clause;
    let first = &words[opening.subject];
    let noun = &words[head];
    let is_quantified = !opening.determiner.is_empty();
    let determiner = &words[opening.determiner.clone()];
    let counts = matches!(determiner, [a, few] if a.is("a") && few.is("few"))
        || determiner
            .iter()
            .any(|word| !word.is("a") && word.is_any(NOT_BARE));
    let is_number = |word: &Word| word.tag == Tag::Numeral && !word.text.contains('-');
    let is_rough = |word: &Word| word.tag.is_adverb() || word.tag == Tag::Preposition;
    let mut phrase = words[opening.subject..=head].iter();
    let is_plural = if words[verbs.finite].tag == Tag::Modal {
        noun.tag.is_plural_noun() || inflect::is_plural(&noun.lower)
    } else {
        may_be_plural(noun)
            || (noun.tag.is_noun()
                && !noun.is_in_wordnet()
                && head == opening.subject
                && words[head + 1].tag != Tag::Conjunction)
    };
    // "Darwin's finches" are as definite as "his finches"; "birds' wings" are not.
    let has_owner = (opening.subject + 1..head)
        .any(|at| words[at].tag == Tag::Possessive && !may_be_plural(&words[at - 1]));
    // A modal shows no number, and in "Adding salts to water will ..." the subject is the adding.
    let is_action = words[verbs.finite].tag == Tag::Modal
        && first.tag == Tag::Gerund
        && !is_quantified
        && !wordnet::contains(&first.lower, Pos::Adjective);
    is_plural
        && !is_action
        && !counts
        && !has_owner
        && first.text.starts_with(char::is_alphanumeric)
        && !phrase.find(|word| !is_rough(word)).is_some_and(is_number)
        && !first.is_any(NOT_BARE)
        && (is_quantified || !first.is_any(SELECTING))
        && !noun.is_any(AMOUNTS)
        && !words[opening.subject..head].iter().any(|word| {
            matches!(
                word.tag,
                Tag::Determiner | Tag::PossessivePronoun | Tag::Pronoun
            )
        })
}

fn is_present(clause: &Clause) -> bool {
    let finite = &clause.words[clause.verbs.finite];
    matches!(finite.tag, Tag::PresentVerb | Tag::Modal) && !finite.is("would")
}

/// The search for a main verb assumes that there is one, which in running text is often false.
/// So its verb must be the tagger's own, unless the text is punctuated as a sentence and the
/// tagger saw no verb at all, as in "Sharks attack swimmers."
fn is_surely_a_sentence(clause: &Clause, own_tags: &[Word], is_closed: bool) -> bool {
    let finite = clause.verbs.finite;
    let Some(own) = own_tags.get(finite) else {
        return false;
    };
    let is_title = clause.words[finite].text.starts_with(char::is_uppercase);
    if is_title && !is_closed {
        return false;
    }
    // In "Studies included stroke and need for surgery" the verb came earlier, and was past.
    let mut subject = own_tags[clause.opening.subject..]
        .windows(2)
        .take(finite - clause.opening.subject)
        .take_while(|pair| {
            !pair[0].opens_clause()
                && !pair[0].is_any(&["(", ",", "that"])
                && pair[0].tag != Tag::Pronoun
        });
    let is_past = subject.any(|pair| {
        pair[0].tag == Tag::PastVerb && !matches!(pair[1].tag, Tag::Preposition | Tag::To)
    });
    if own.tag.is_finite() {
        return own.tag != Tag::PastVerb && (!is_past || own.is("are"));
    }
    let mut main_clause = own_tags.iter().take_while(|word| !word.opens_clause());
    is_closed
        && own_tags[0].tag != Tag::BaseVerb
        && own.can_be(Pos::Verb)
        && !main_clause.any(|word| word.tag.is_finite())
}
