//! Tags a sentence and cuts it into clauses, mending the tagger's usual slips on the way.

use generica_english::is_function_word;
use generica_english::syntax::Tag;
use generica_english::wordnet::{self, Pos};

use super::clauses::{self, Link, Span};
use super::subject;
use crate::generic::{Opening, Sentence, Word, main_verb};

/// `body` is a sentence without the stop that it may have been closed with.
pub(super) fn read(body: &str, is_closed: bool) -> (Sentence, Vec<Span>) {
    let mut tagged = Sentence::new(body);
    mend(&mut tagged.words, is_closed);
    let (spans, verbless) = clauses::split(&tagged.words);
    let doubtful = spans
        .iter()
        .find(|span| may_be_participle(&tagged.words, span));
    match verbless.or(doubtful.map(|span| span.start)) {
        Some(start) if find_verb(&mut tagged, start, is_closed) => {
            mend(&mut tagged.words, is_closed);
            let spans = clauses::split(&tagged.words).0;
            (tagged, spans)
        }
        _ => (tagged, spans),
    }
}

fn mend(words: &mut [Word], is_closed: bool) {
    let mut has_verb = false;
    for at in 0..words.len() {
        let word = &words[at];
        let follows_noun = at > 0 && words[at - 1].tag.is_noun() && !has_verb;
        let precedes_that = words.get(at + 1).is_some_and(|next| next.is("that"));
        // The tagger may take a rare word for a pronoun or a preposition.
        let is_rare =
            || word.text.len() > 6 && !is_function_word(&word.lower) && !word.is_in_wordnet();
        let tag = match word.tag {
            Tag::Pronoun | Tag::PossessivePronoun | Tag::Determiner if is_rare() => Tag::Adjective,
            Tag::Preposition if word.text.contains('-') => Tag::Noun,
            Tag::BaseVerb if follows_noun && !word.is("be") => Tag::PresentVerb,
            // "New research shows that"
            Tag::PluralNoun if follows_noun && precedes_that && clauses::may_say(word) => {
                Tag::ThirdSingularVerb
            }
            tag => tag,
        };
        has_verb |= tag.is_finite() || tag == Tag::BaseVerb;
        words[at].tag = tag;
    }
    if let Some(participle) = headline_passive(words).filter(|_| !is_closed) {
        words[participle].tag = Tag::PastVerb;
    }
}

/// The verb of "Coffee linked to longer life", which leaves out its "is".
pub(super) fn headline_passive(words: &[Word]) -> Option<usize> {
    let is_it = |pair: &[Word]| {
        pair[0].is_any(&["linked", "associated", "tied"]) && pair[1].is_any(&["to", "with"])
    };
    let is_verb =
        |word: &Word| is_present(word) && !word.can_be(Pos::Noun) || word.tag == Tag::Modal;
    (words.windows(2).position(is_it)).filter(|&at| at > 0 && !words.iter().any(is_verb))
}

fn is_present(word: &Word) -> bool {
    matches!(
        word.tag,
        Tag::Modal | Tag::PresentVerb | Tag::ThirdSingularVerb
    )
}

/// "People aged 30 or over are ...": what seems a past verb may only describe a bare subject.
fn may_be_participle(words: &[Word], span: &Span) -> bool {
    let [verb, next, rest @ ..] = &words[span.verb..] else {
        return false;
    };
    matches!(span.link, Link::Main | Link::Embedded)
        && verb.tag == Tag::PastVerb
        && !verb.is_any(&["was", "were", "had", "did", "said"])
        && matches!(
            next.tag,
            Tag::Preposition | Tag::To | Tag::Numeral | Tag::WhAdverb
        )
        && span.start < span.verb
        && subject::may_be_plural(&words[span.verb - 1])
        && words[span.start].tag != Tag::Determiner
        && rest.iter().any(is_present)
}

/// Retags a clause in which the tagger saw no verb, as in "Sharks attack swimmers". In running text
/// there often is none, so without a closing stop the word must be a verb more often than a noun.
fn find_verb(tagged: &mut Sentence, first: usize, is_closed: bool) -> bool {
    let own = tagged.words.clone();
    let is_order = first == 0 && own[0].tag == Tag::BaseVerb && is_function_word(&own[1].lower);
    // Either the subject is plural or the verb has an s, unless it is "The poor pay more".
    let shows_number =
        |word: &Word| subject::may_be_plural(word) || is_closed && word.lower.ends_with('s');
    if is_order || !(own[first..].iter().any(shows_number) || is_closed && own[first].is("the")) {
        return false;
    }
    let start = first + Opening::read(&own[first..]).subject;
    let uses = |word: &Word, pos| {
        let lemmas = wordnet::base_forms(&word.lower, pos).into_iter();
        lemmas.map(|lemma| wordnet::frequency(lemma, pos)).max()
    };
    let is_verb = |&at: &usize| {
        let (verb, noun) = (uses(&own[at], Pos::Verb), uses(&own[at], Pos::Noun));
        let mut subject = own[start + 1..at]
            .iter()
            .take_while(|it| !it.opens_clause());
        is_present(&own[at]) && !subject.clone().any(is_present)
            || verb.is_some()
                && !subject.any(|it| it.tag.is_finite())
                && (is_closed || verb > noun && at + 1 < own.len())
    };
    let is_found = main_verb::find(tagged, start, None)
        .filter(is_verb)
        .is_some();
    if !is_found {
        tagged.words = own;
    }
    is_found
}
