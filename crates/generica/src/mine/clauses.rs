//! Cuts a tagged sentence into its finite clauses, from left to right.
//!
//! A conjunction, a relative pronoun or a stop opens a clause, which waits for its verb. A verb
//! goes to the latest clause that waits, and otherwise looks back for where its own began.

use std::ops::Range;

use generica_english::syntax::Tag;
use generica_english::wordnet::{self, Pos};
use generica_english::{inflect, is_function_word};

use super::subject::{self, is_dash, is_opening_quote};
use crate::generic::Word;

/// They open a clause that is claimed as well.
const ASSERTING: &[&str] = &[
    "because", "although", "though", "whereas", "while", "whilst",
];
/// They open a clause that is only supposed or asked about.
const SUPPOSING: &[&str] = &["if", "unless", "whether", "lest"];
/// They open a clause or a mere phrase.
const PREPOSITIONS: &[&str] = &["since", "as", "after", "before", "until", "once"];
/// Verbs that take a clause with no "that", and whose own clause is only a frame.
const SAYING: &[&str] = &[
    "say",
    "tell",
    "claim",
    "argue",
    "report",
    "warn",
    "insist",
    "state",
    "add",
    "note",
    "write",
    "explain",
    "admit",
    "agree",
    "deny",
    "show",
    "find",
    "suggest",
    "reveal",
    "indicate",
    "prove",
    "confirm",
    "conclude",
    "demonstrate",
    "imply",
    "mean",
    "hint",
    "discover",
    "establish",
    "predict",
];
/// The same, but their own clause may generalise: "Teenagers think they know best".
const THINKING: &[&str] = &[
    "think", "believe", "know", "feel", "assume", "suppose", "suspect", "guess", "hope", "fear",
    "realise", "realize", "reckon", "doubt", "hear", "learn",
];

/// How a clause is tied to the rest of its sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    Main,
    /// By "and", "because", a semicolon or the like. It ends the clause before it.
    Joined,
    /// It is what is said or thought.
    Embedded,
    /// By "if", "when", "why" or the like.
    Supposed,
    Relative,
}

/// A finite clause. Indices are into the sentence's words.
#[derive(Clone, Debug)]
pub(super) struct Span {
    pub link: Link,
    /// Its first word, be that a conjunction.
    pub opener: usize,
    /// Where its subject starts, with any quantifier; `verb` if none was found.
    pub start: usize,
    pub verb: usize,
    pub end: usize,
    /// The words that embed it.
    pub frame: Range<usize>,
    /// False in and under a relative or supposed clause.
    pub is_claimed: bool,
}

/// The clauses of a sentence, in the order of their verbs, and the first word of a main or embedded
/// one that has no verb.
pub(super) fn split(words: &[Word]) -> (Vec<Span>, Option<usize>) {
    let mut splitter = Splitter {
        words,
        waiting: vec![Span::opened(Link::Main, 0, 0)],
        spans: Vec::new(),
    };
    let mut at = 0;
    while at < words.len() {
        at = splitter.read(at) + 1;
    }
    let Splitter {
        waiting, mut spans, ..
    } = splitter;
    for index in 0..spans.len() {
        spans[index].end = end(words, &spans, &spans[index]);
        if let Some(frame) = attribution(words, &spans, &spans[index]) {
            spans[index].frame = frame;
        }
    }
    let needs_verb = |span: &&Span| span.link == Link::Main || span.link == Link::Embedded;
    // A verb with no subject was most likely the subject: "We conclude that sleep loss ..."
    let unsound = spans.iter().filter(|span| span.start == span.verb);
    let verbless = unsound
        .chain(&waiting)
        .rfind(needs_verb)
        .map(|span| span.start);
    (spans, verbless.filter(|&start| start + 1 < words.len()))
}

impl Span {
    fn opened(link: Link, opener: usize, start: usize) -> Self {
        Self {
            link,
            opener,
            start,
            verb: start,
            end: start,
            frame: 0..0,
            is_claimed: !matches!(link, Link::Supposed | Link::Relative),
        }
    }

    /// The last verb of its group: "shown" in "have long shown".
    fn main_verb(&self, words: &[Word]) -> usize {
        let group = (self.verb..words.len())
            .take_while(|&at| at == self.verb || is_in_verb_group(&words[at - 1], &words[at]));
        group
            .filter(|&at| words[at].tag.is_verb())
            .last()
            .unwrap_or(self.verb)
    }

    /// Whether all that it does is report: "Critics argue".
    pub fn says(&self, words: &[Word]) -> bool {
        SAYING.contains(&&*words[self.main_verb(words)].verb_lemma())
    }

    /// Not so in the passive: "They are found in caves".
    fn reports(&self, words: &[Word]) -> bool {
        let main = self.main_verb(words);
        let is_passive = words[main].tag == Tag::Participle
            && words[self.verb..main]
                .iter()
                .any(|word| word.verb_lemma() == "be");
        is_reporting(&words[main]) && !is_passive
    }

    /// Whether it reports what came before it: "..., a survey has found".
    pub fn attributes(&self, words: &[Word]) -> bool {
        let next = words.get(self.main_verb(words) + 1);
        let is_done = |word: &Word| word.is_any(&[",", ";", "in", "on", "today", "yesterday"]);
        self.reports(words)
            && next.is_none_or(is_done)
            && words[..self.verb].iter().any(|it| it.is(","))
    }
}

fn is_in_verb_group(previous: &Word, word: &Word) -> bool {
    let is_auxiliary = || {
        previous.tag == Tag::Modal
            || previous.tag.is_adverb()
            || ["be", "have", "do"].contains(&&*previous.verb_lemma())
    };
    word.tag.is_adverb() || word.tag.is_verb() && !word.tag.is_finite() && is_auxiliary()
}

/// Whether a word can be a verb of saying, whatever its tag.
pub(super) fn may_say(word: &Word) -> bool {
    (wordnet::base_forms(&word.lower, Pos::Verb).iter()).any(|lemma| SAYING.contains(lemma))
}

fn is_reporting(word: &Word) -> bool {
    let lemma = word.verb_lemma();
    word.tag.is_verb() && (SAYING.contains(&&*lemma) || THINKING.contains(&&*lemma))
}

struct Splitter<'a> {
    words: &'a [Word],
    /// The clauses that have no verb yet, the innermost last.
    waiting: Vec<Span>,
    spans: Vec<Span>,
}

impl Splitter<'_> {
    /// Takes in the word at `at`, and returns the last word that it took.
    fn read(&mut self, at: usize) -> usize {
        let words = self.words;
        let word = &words[at];
        let is_in_subject = self.waiting.last().is_some_and(|span| span.start < at);
        let partner = |is_it: fn(&Word) -> bool| (at + 1..words.len()).find(|&i| is_it(&words[i]));
        let aside_end = match () {
            () if at > 0 && word.is("(") => partner(|word| word.is(")")),
            () if is_in_subject && is_dash(words, at) => {
                (at + 1..words.len()).find(|&i| is_dash(words, i))
            }
            () => None,
        };
        if let Some(end) = aside_end {
            return end;
        }
        if word.is_any(&[";", ":", "|"]) || word.tag == Tag::FullStop || is_dash(words, at) {
            self.stop(at);
        } else if word.tag.is_finite() {
            self.take_verb(at);
        } else if let Some(link) = self.link_at(at, is_in_subject) {
            // In "..., but once it rains, birds hide" the main clause is yet to come.
            let is_rejoined =
                at > 1 && words[at - 1].tag == Tag::Conjunction && words[at - 2].is(",");
            if is_rejoined && self.waiting.is_empty() && link != Link::Embedded {
                self.waiting.push(Span::opened(Link::Joined, at - 1, at));
            }
            let mut span = self.within(Span::opened(link, at, at + 1));
            if link == Link::Embedded {
                self.embed(&mut span);
            }
            self.waiting.push(span);
        }
        at
    }

    /// What kind of clause the word at `at` opens, if any.
    fn link_at(&self, at: usize, is_in_subject: bool) -> Option<Link> {
        let word = &self.words[at];
        let previous = at.checked_sub(1).map(|at| &self.words[at]);
        let follows = |lower: &[&str]| previous.is_some_and(|word| word.is_any(lower));
        if word.is("that") {
            return self.link_of_that(at);
        }
        Some(match word.tag {
            _ if word.is_any(ASSERTING) && !follows(&["a", "as"]) => Link::Joined,
            _ if word.is_any(SUPPOSING) => Link::Supposed,
            Tag::WhDeterminer | Tag::WhPronoun | Tag::WhPossessive => Link::Relative,
            // "Why teenagers need more sleep" takes it for granted that they do.
            Tag::WhAdverb if at == 0 && word.is_any(&["why", "how"]) => Link::Embedded,
            Tag::WhAdverb => Link::Supposed,
            Tag::Preposition if word.is_any(PREPOSITIONS) && !is_in_subject => match () {
                () if follows(&["such", "well"]) => return None,
                () if word.is("since") || word.is("as") && follows(&[","]) => Link::Joined,
                () => Link::Supposed,
            },
            _ => return None,
        })
    }

    fn link_of_that(&self, at: usize) -> Option<Link> {
        let words = self.words;
        let previous = words[..at].last()?;
        let next = words[at + 1..].iter().find(|word| !word.tag.is_adverb())?;
        if is_reporting(previous) && !is_function_word(&next.lower) {
            return Some(Link::Embedded);
        }
        if next.tag.is_finite() {
            let is_pronoun = previous.is_any(&[",", "and", "but"]) || previous.tag.is_finite();
            return (!is_pronoun).then_some(Link::Relative);
        }
        let is_determiner = words[at].tag == Tag::Determiner
            && !(is_reporting(previous)
                || previous.tag.is_noun()
                || previous.is_any(&["is", "seems", "appears"]));
        let is_result = words[at.saturating_sub(3)..at]
            .iter()
            .any(|word| word.is("so"));
        let is_told = || self.spans.last().is_some_and(|span| span.reports(words));
        Some(match () {
            () if is_determiner || next.is("of") => return None,
            () if is_result || previous.is_any(&["such", "provided"]) => Link::Supposed,
            () if previous.tag.is_noun() && !has_content(previous) && !is_told() => Link::Relative,
            () => Link::Embedded,
        })
    }

    /// The clause that a new one would stand in or beside.
    fn current(&self) -> Option<&Span> {
        let latest = self.spans.iter().rfind(|span| span.link != Link::Relative);
        self.waiting.last().or(latest)
    }

    fn within(&self, mut span: Span) -> Span {
        if let Some(outer) = self.current() {
            // "Since 1990" may yet turn out to be a phrase, and "when" ends at a comma.
            let is_closed = span.opener > 0 && self.words[span.opener - 1].is(",");
            span.is_claimed &= outer.is_claimed || is_closed && outer.link == Link::Supposed;
            span.frame = outer.frame.clone();
        }
        span
    }

    /// Gives `span` all from the start of the clause that governs it as its frame.
    fn embed(&self, span: &mut Span) {
        let outer = self.current();
        let is_second = span.opener > 0 && self.words[span.opener - 1].tag == Tag::Conjunction;
        if is_second && !span.frame.is_empty() {
            return;
        }
        let first = outer.map_or(0, |outer| match outer.frame.start {
            start if !outer.frame.is_empty() => start,
            _ => outer.start.min(outer.verb),
        });
        span.frame = first.min(span.opener)..span.start;
    }

    /// A semicolon, a colon or a dash.
    fn stop(&mut self, at: usize) {
        let mut span = Span::opened(Link::Joined, at, at + 1);
        let introduces =
            |span: &Span| span.reports(self.words) && at <= span.main_verb(self.words) + 4;
        let label = self.waiting.first().filter(|span| span.link == Link::Main);
        if !self.words[at].is(";") {
            if let Some(label) = label.filter(|_| self.spans.is_empty()) {
                span = Span::opened(Link::Embedded, at, at + 1);
                span.frame = label.start..at + 1;
            } else if self.words[at].is(":") && self.current().is_some_and(introduces) {
                span = self.within(Span::opened(Link::Embedded, at, at + 1));
                self.embed(&mut span);
            }
        }
        self.waiting = vec![span];
    }

    fn take_verb(&mut self, verb: usize) {
        let words = self.words;
        let previous = words[..verb].iter().rfind(|word| !word.tag.is_adverb());
        if previous.is_some_and(|word| word.tag == Tag::Conjunction) {
            // It shares the subject of an earlier verb.
            return;
        }
        if verb > 0 && self.spans.is_empty() && attribution_after(words, verb - 1).is_some() {
            // The claim before ", finds a study" has a verb of its own.
            return;
        }
        let after_verbs = self.spans.last().map_or(0, |span| span.verb + 1);
        while let Some(mut span) = self.waiting.pop() {
            let start = match span.link {
                Link::Relative => Some(span.start),
                _ => subject::start(words, span.start, verb, after_verbs),
            };
            // In "Although small, ants are strong" the conjunction opened no clause.
            let is_phrase = matches!(span.link, Link::Joined | Link::Supposed)
                && words[span.opener].text.starts_with(char::is_alphabetic)
                && start.is_none_or(|start| words[span.start..start].iter().any(|it| it.is(",")))
                && !self.waiting.is_empty();
            if is_phrase {
                continue;
            }
            if start.is_none() && span.start < after_verbs {
                self.waiting.push(span);
                break;
            }
            (span.start, span.verb) = (start.unwrap_or(verb), verb);
            return self.spans.push(span);
        }
        match self.unopened(verb) {
            Some(span) => self.spans.push(span),
            None => self.replace_participle(verb),
        }
    }

    /// The clause of a verb that none was waiting for.
    fn unopened(&self, verb: usize) -> Option<Span> {
        let words = self.words;
        let last = self.spans.last()?;
        let since = last.main_verb(words) + 1..verb;
        let find = |is_it: &dyn Fn(usize) -> bool| since.clone().rev().find(|&at| is_it(at));
        let joins =
            |at: usize| words[at].tag == Tag::Conjunction || words[at].is_any(&["so", "yet"]);
        let strong = find(&|at| joins(at) && (words[at - 1].is(",") || words[at].is("but")));
        // "Owls eat mice, voles, and shrews, hawks eat ..." is rarer than a list of subjects.
        let joint = strong.or_else(|| find(&|at| words[at].tag == Tag::Conjunction));
        let is_active = |at: usize| words[at].tag != Tag::Participle || at + 1 == since.start;
        let reporter = (last.verb..verb).rfind(|&at| is_reporting(&words[at]) && is_active(at));
        let comma = find(&|at| words[at].is(","));
        let is_attribution =
            comma.is_some() && Span::opened(Link::Joined, verb, verb).attributes(words);
        let mut span = match (joint, reporter) {
            _ if is_attribution => Span::opened(Link::Joined, comma?, comma? + 1),
            (_, Some(at))
                if joint.is_none_or(|joint| joint < at || strong.is_none() && joint == at + 2) =>
            {
                let is_addressee = |word: &&Word| word.is_any(&[",", "us", "me", "them"]);
                let start = at + 1 + words[at + 1..verb].iter().take_while(is_addressee).count();
                let mut span = self.within(Span::opened(Link::Embedded, start, start));
                self.embed(&mut span);
                span
            }
            (Some(at), _) if strong.is_some() => {
                let mut span = Span::opened(Link::Joined, at, at + 1);
                let outer = self.spans.iter().rfind(|span| span.is_claimed);
                if let Some(outer) = outer.filter(|_| !words[at].is_any(&["but", "yet"])) {
                    span.frame = outer.frame.clone();
                }
                span.is_claimed = self.waiting.is_empty();
                span
            }
            (Some(at), _) => self.within(Span::opened(Link::Joined, at, at + 1)),
            _ => match comma {
                Some(at) => Span::opened(Link::Joined, at, at + 1),
                None => {
                    let at = find(&|at| words[at].tag == Tag::Pronoun)?;
                    Span::opened(Link::Relative, at, at)
                }
            },
        };
        span.start = subject::start(words, span.start, verb, 0)?;
        span.verb = verb;
        subject::agrees(&words[span.start..verb], &words[verb]).then_some(span)
    }

    /// In "Drugs used for pain cause nausea" the first verb was none.
    fn replace_participle(&mut self, verb: usize) {
        let words = self.words;
        if let Some(last) = self.spans.last_mut()
            && words[last.verb].tag == Tag::PastVerb
            && !words[last.verb].is_any(&["was", "were", "had", "did"])
            && matches!(words[last.verb + 1].tag, Tag::Preposition | Tag::To)
        {
            last.verb = verb;
        }
    }
}

/// Whether a noun is one like "idea" or "sign", whose content a clause can give.
fn has_content(noun: &Word) -> bool {
    let senses = wordnet::senses(&inflect::singular(&noun.lower), Pos::Noun);
    let files = ["noun.cognition", "noun.communication", "noun.feeling"];
    (senses.first()).is_some_and(|sense| files.contains(&sense.lexicographer_file()))
}

/// Where `span` ends: at the next clause that is no part of it, or with its quotation.
fn end(words: &[Word], spans: &[Span], span: &Span) -> usize {
    let later = spans.iter().filter(|other| other.verb > span.verb);
    let cuts = later.filter_map(|other| match other.link {
        _ if other.start < span.start => Some(other.verb),
        _ if other.opener < span.verb => Some(other.start),
        Link::Joined if other.is_claimed || !span.is_claimed => Some(other.opener),
        _ => None,
    });
    let limit = cuts.min().unwrap_or(words.len()).max(span.verb + 1);
    let mut depth = 0;
    let ends = |&at: &usize| {
        let word = &words[at];
        let opens = word.is("(") || is_opening_quote(words, at);
        let closes = !opens && word.is_any(&[")", "\"", "“", "”"]);
        depth += i32::from(opens) - i32::from(closes);
        let is_stop = word.is_any(&[";", "|"]) || word.tag == Tag::FullStop;
        at > span.verb
            && (depth < 0 || depth == 0 && (is_stop || attribution_after(words, at).is_some()))
    };
    let mut end = (span.start..limit).find(ends).unwrap_or(limit);
    let is_loose = |at: usize| {
        words[at].is_any(&[",", ":", "even"])
            || words[at].tag == Tag::Conjunction
            || is_dash(words, at)
            || is_opening_quote(words, at)
    };
    while end > span.verb + 1 && end < words.len() && is_loose(end - 1) {
        end -= 1;
    }
    end
}

/// Where "according to" or "says Smith" starts, if it follows a comma or a dash at `at`.
fn attribution_after(words: &[Word], at: usize) -> Option<usize> {
    if !words[at].is(",") && !is_dash(words, at) {
        return None;
    }
    let first = (at + 1..words.len()).find(|&at| !words[at].is("\""))?;
    let word = &words[first];
    let is_inverted = word.tag != Tag::Gerund
        && (word.tag != Tag::Participle || word.is("said"))
        && may_say(word)
        && words.get(first + 1).is_some_and(|next| next.tag.is_noun() || next.tag.is_adjective() || next.tag == Tag::Determiner)
        // In "Graphs show trends, suggest causes and ..." it is one of a list.
        && (words[at + 1].is("\"") || !words[first..].iter().take(6).any(|it| it.is("and")));
    (word.is("according") || is_inverted).then_some(first)
}

/// The words after a clause that say whose claim it is: "researchers say".
fn attribution(words: &[Word], spans: &[Span], span: &Span) -> Option<Range<usize>> {
    if let Some(other) = spans
        .iter()
        .find(|it| it.start >= span.end && it.attributes(words))
    {
        return Some(other.start..other.main_verb(words) + 1);
    }
    let first = (span.end..words.len()).find_map(|at| attribution_after(words, at))?;
    let end = (first..words.len()).find(|&at| words[at].is_any(&[",", ";"]));
    Some(first..end.unwrap_or(words.len()))
}
