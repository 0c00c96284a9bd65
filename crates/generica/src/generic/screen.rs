//! Refuses input that is not an English statement, before any parsing.

use generica_english::wordnet::{self, Pos};
use generica_english::{inflect, segment};

use super::Unparsed;

const MAX_CHARACTERS: usize = 2000;

/// The closed classes, which WordNet leaves out or knows only as rare homographs.
const FUNCTION_WORDS: &str = "a an the this that these those all some no every each any both either \
    neither another such i you he she it we they me him her us them my your his its our their itself \
    themselves yourself something anything everything others who whom whose which what when where \
    why how and or but nor if because although unless whether while than as of in on at to for from \
    by with without into onto upon among amongst against between during since until toward towards \
    via per is are was were has have had do does did not n't 's 're 've 'll ca wo there";

pub fn is_function_word(lower: &str) -> bool {
    inflect::is_modal(lower) || FUNCTION_WORDS.split(' ').any(|word| word == lower)
}

/// The sentence and its closing punctuation, both trimmed.
pub fn split_closing_punctuation(text: &str) -> (&str, &str) {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let body = text.trim_end_matches(|c: char| segment::is_terminal(c) || c.is_whitespace());
    (body, &text[body.len()..])
}

/// Splits off the closing punctuation of a text that may be an English statement.
pub fn check(text: &str) -> Result<(&str, &str), Unparsed> {
    let characters = text.trim().chars().count();
    if characters > MAX_CHARACTERS {
        return Err(Unparsed::TooLong {
            characters,
            limit: MAX_CHARACTERS,
        });
    }
    let (body, closing) = split_closing_punctuation(unquote(text));
    let body = unquote(body);
    if !body.contains(char::is_alphanumeric) {
        return Err(Unparsed::Empty);
    }
    let words: Vec<String> = segment::words(body)
        .into_iter()
        .map(|range| segment::normalise(&body[range]))
        .collect();
    if !is_english(&words) {
        return Err(Unparsed::NotEnglish);
    }
    if (closing.contains('?') && segment::sentences(body).len() == 1) || opens_question(&words) {
        return Err(Unparsed::Question);
    }
    Ok((body, closing))
}

fn unquote(text: &str) -> &str {
    let quotes = ['"', '“', '”'];
    let inner = text
        .trim()
        .strip_prefix(quotes)
        .and_then(|rest| rest.strip_suffix(quotes));
    inner
        .filter(|inner| !inner.contains(quotes))
        .unwrap_or(text)
        .trim()
}

fn is_english(words: &[String]) -> bool {
    let is_known = |word: &str| {
        Pos::ALL
            .into_iter()
            .any(|pos| !wordnet::base_forms(word, pos).is_empty())
    };
    let (mut known, mut unknown) = (0, 0);
    for word in words
        .iter()
        .filter(|word| word.chars().all(char::is_alphabetic))
    {
        // Very short words are English abbreviations by chance: "la", "el", "des".
        if is_function_word(word) && word.len() > 1 || word.len() > 3 && is_known(word) {
            known += 1;
        } else if !is_known(word) {
            unknown += 1;
        } else if Pos::ALL
            .into_iter()
            .any(|pos| wordnet::frequency(word, pos) > 2)
            && word.len() > 2
        {
            known += 1;
        }
    }
    // A rare subject and object around a known verb still make an English sentence.
    let has_verb = words.get(1).is_some_and(|word| {
        let lemmas = wordnet::base_forms(word, Pos::Verb);
        word.len() > 2
            && lemmas
                .iter()
                .any(|lemma| wordnet::frequency(lemma, Pos::Verb) > 5)
    });
    known + usize::from(has_verb) >= unknown
}

fn opens_question(words: &[String]) -> bool {
    let [first, second, ..] = words else {
        return false;
    };
    match first.as_str() {
        "do" | "did" | "is" | "are" | "why" | "how" | "what" | "which" | "who" => true,
        // Not "Can openers ..." or "Does nurse fawns".
        "can" => wordnet::base_forms(&format!("can {second}"), Pos::Noun).is_empty(),
        "does" => matches!(second.as_str(), "a" | "an" | "the" | "every"),
        "could" | "should" | "would" => true,
        _ => false,
    }
}
