//! A clause of a sentence, with what it says of whom and on whose word.

use std::ops::Range;

use generica_english::segment;
use generica_english::syntax::Tag;

use super::clauses::{Link, Span};
use super::form::Form;
use super::sentences::{ends_in_quotation, last_bytes};
use super::tags;
use crate::generic::{
    MAX_CHARACTERS, Opening, Sentence, VerbGroup, Word, head_index, is_title, names_people, render,
};

const HEDGES: &[&str] = &[
    "may",
    "might",
    "could",
    "probably",
    "perhaps",
    "maybe",
    "possibly",
    "presumably",
    "apparently",
    "arguably",
    "potentially",
    "seemingly",
    "supposedly",
    "likely",
];
/// They hedge the verb that follows them with "to".
const HEDGES_WITH_TO: &[&str] = &[
    "tend", "tends", "seem", "seems", "appear", "appears", "likely", "unlikely", "thought",
    "believed", "said", "apt", "prone",
];
/// A phrase that opens with one of these limits the clause after it to some occasions.
const OCCASIONS: &[&str] = &["when", "whenever", "once", "until", "after", "before"];

/// How many bytes before a clause show what it is about.
const TOPIC_BYTES: usize = 1000;

/// A finite clause. Indices are into its own `words`, and bytes into its sentence.
pub(super) struct Clause {
    /// From its subject's quantifier to the end of its predicate.
    pub words: Vec<Word>,
    pub opening: Opening,
    /// The subject's head noun.
    pub head: usize,
    pub verbs: VerbGroup,
    pub link: Link,
    pub opens_sentence: bool,
    pub is_title: bool,
    pub bytes: Bytes,
    /// The words that embed it, or say when it holds.
    pub frame: Option<String>,
    pub hedge: Option<String>,
    /// Whether a phrase before it says where or of what it holds: "In mice".
    pub is_limited: bool,
    /// Whether its frame says only when it holds.
    pub is_occasional: bool,
    /// Whether a clause that it governs follows.
    pub embeds: bool,
    /// That of its subject, if it is a candidate: a claim in the present that may be about a kind.
    pub form: Option<Form>,
}

/// Where the parts of a clause are in its sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Bytes {
    pub clause: Range<usize>,
    pub subject: Range<usize>,
    /// The finite verb.
    pub verb: Range<usize>,
}

impl Clause {
    /// Those of a sentence or a heading, in the order of their verbs.
    pub fn all_in(sentence: &str) -> Vec<Self> {
        let body = sentence.trim_end_matches(|c: char| {
            segment::is_terminal(c) || c.is_whitespace() || matches!(c, '"' | '”' | '’')
        });
        let closing = &sentence[body.len()..];
        if !body.contains(' ') || sentence.chars().nth(MAX_CHARACTERS).is_some() {
            return Vec::new();
        }
        let (tagged, spans) = tags::read(body, !closing.is_empty());
        let is_statement = !closing.contains('?') && !body.ends_with(':');
        let clause = |span: &Span| {
            let mut clause = Self::new(sentence, &tagged, span, &spans)?;
            let is_asked = tagged
                .words
                .get(span.end)
                .is_some_and(|it| it.lower.contains('?'));
            let is_last = span.end == tagged.words.len();
            if is_asked || is_last && !is_statement {
                clause.form = None;
            }
            Some(clause)
        };
        spans.iter().filter_map(clause).collect()
    }

    fn new(sentence: &str, tagged: &Sentence, span: &Span, spans: &[Span]) -> Option<Self> {
        let (all, bytes) = (&tagged.words, tagged.lattice.words());
        // A relative clause has the noun before it as its subject.
        let start = match span.link {
            Link::Relative if span.start == span.verb => {
                (0..span.opener).rfind(|&at| all[at].tag.is_noun())?
            }
            _ => span.start.min(span.verb.checked_sub(1)?),
        };
        let mut words = all[start..span.end].to_vec();
        let mut opening = Opening::read(&words[..=span.verb - start]);
        if opening.subject >= span.verb - start {
            opening = Opening::default();
        }
        let verbs = VerbGroup::read(&mut words, opening.subject, span.verb - start)?;
        let head = opening.subject + head_index(&words[opening.subject..verbs.start]);

        let before = &all[span.opener.min(start)..start];
        let lead = before.iter().position(is_limiting).map(|at| &before[at..]);
        let is_framing = |word: &Word| word.is_any(OCCASIONS) || word.is("according");
        let frame = match &all[span.frame.clone()] {
            [] => lead.filter(|lead| lead.iter().any(is_framing)),
            frame => Some(frame),
        };
        let points_back =
            |pair: &[Word]| pair[0].is("in") && pair[1].is_any(&["this", "these", "that", "those"]);
        let is_supposed = before.iter().any(|word| word.is_any(&["if", "unless"]))
            || before.windows(2).any(points_back);
        let embeds = (spans.iter()).any(|other| {
            other.link == Link::Embedded && (span.verb..span.end).contains(&other.verb)
        });
        let finite = &words[verbs.finite];
        let is_candidate = span.is_claimed
            && span.start < span.verb
            && !is_supposed
            && !span.attributes(all)
            && !(embeds && span.says(all))
            && (finite.tag != Tag::PastVerb
                || !sentence.ends_with(segment::is_terminal)
                    && tags::headline_passive(all) == Some(span.verb))
            && !finite.is_any(&["would", "'d"])
            && (finite.lower != "may" || finite.text == "may" || is_title(sentence));

        let extent = bytes[start].start..bytes[span.end - 1].end;
        let mut clause = Self {
            hedge: hedge(before, &words, &verbs),
            frame: frame.map(|frame| render(frame).trim_matches([',', '"', '“', ' ']).to_owned()),
            is_limited: lead.is_some(),
            is_occasional: span.frame.is_empty() && before.iter().any(|it| it.is_any(OCCASIONS)),
            bytes: Bytes {
                clause: with_closing_marks(sentence, extent),
                subject: bytes[start + opening.subject].start..bytes[start + verbs.start - 1].end,
                verb: bytes[span.verb].clone(),
            },
            link: span.link,
            opens_sentence: start == 0
                || !all[start - 1].text.contains(char::is_alphanumeric) && !all[start - 1].is(","),
            is_title: is_title(sentence),
            form: None,
            embeds,
            words,
            opening,
            head,
            verbs,
        };
        clause.form = is_candidate.then(|| Form::of(&clause)).flatten();
        Some(clause)
    }

    /// Without its quantifier.
    pub fn subject(&self) -> &[Word] {
        &self.words[self.opening.subject..self.verbs.start]
    }

    /// `before` is the prose that precedes it.
    pub fn is_about_people(&self, before: &str) -> bool {
        let nearby = last_bytes(before, TOPIC_BYTES);
        // "Replacing nurses" is about the replacing.
        let is_action = self.form == Some(Form::Mass) && self.subject()[0].tag == Tag::Gerund;
        !is_action && names_people(self.subject(), self.head - self.opening.subject, nearby)
    }
}

/// A clause's bytes, with its stop and the end of any quotation that began in it.
fn with_closing_marks(sentence: &str, clause: Range<usize>) -> Range<usize> {
    let is_open = ends_in_quotation(&sentence[clause.clone()]);
    let mut rest = sentence[clause.end..].trim_start_matches(segment::is_terminal);
    if let Some(after) = rest.strip_prefix(['"', '”']).filter(|_| is_open) {
        rest = after.trim_start_matches(segment::is_terminal);
    }
    clause.start..sentence.len() - rest.len()
}

/// Whether a word before the subject opens a phrase, as opposed to joining the clause on.
fn is_limiting(word: &Word) -> bool {
    let joins = [
        "that", "because", "although", "though", "while", "whereas", "since", "as", "so",
    ];
    (matches!(word.tag, Tag::Preposition | Tag::WhAdverb | Tag::To) || word.tag.is_verb())
        && !word.is_any(&joins)
}

fn hedge(before: &[Word], words: &[Word], verbs: &VerbGroup) -> Option<String> {
    let rest = &words[verbs.finite..];
    let to = (rest.iter().take(verbs.end() - verbs.finite + 3)).position(|word| word.is("to"));
    let with_to = to.filter(|&at| at > 0 && rest[at - 1].is_any(HEDGES_WITH_TO));
    let adverbs = words[verbs.end()..]
        .iter()
        .take_while(|word| word.tag.is_adverb());
    let mut near = (before.iter().filter(|word| word.tag.is_adverb()))
        .chain(&words[..verbs.end()])
        .chain(adverbs);
    let single = near.find(|word| word.is_any(HEDGES) && !word.tag.is_noun());
    match (single, with_to) {
        (Some(word), _) if !word.is("likely") || with_to.is_none() => Some(word.lower.clone()),
        (_, Some(at)) => Some(format!("{} to", rest[at - 1].lower.trim_end_matches('s'))),
        _ => None,
    }
}
