//! A sentence ready to take a quantifier, and the variants that are scored.

use std::ops::Range;

use generica_english::inflect::{self, Number};
use generica_english::syntax::Tag;
use generica_english::{segment, spelling};

use super::words::{Word, render};
use super::{Generic, Unparsed, agreement, opening, screen};
use crate::outcome::Refusal;
use crate::prose::plain_sentence;

/// It also tells a later command that the row's `property` is no user's choice.
pub(crate) const FIRST_VERB_NOTE: &str = "the property is all that follows the first verb";

/// A sentence with a bare plural or mass subject, and the place of its property.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bare {
    quantifier: String,
    /// Without the quantifier and the closing punctuation.
    text: String,
    property: Range<usize>,
    closing_punctuation: String,
    /// Whether its first word stood inside the original, where its case already was right.
    starts_mid_sentence: bool,
    notes: Vec<String>,
}

/// A sentence to score.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    /// The whole sentence.
    pub text: String,
    /// The bytes to score: the property, the space before it, and closing punctuation if kept.
    pub property: Range<usize>,
}

impl Bare {
    /// Takes a sentence as it is, less its leading quantifier and closing punctuation, and the
    /// last occurrence of `property` in it. Nothing is parsed or rephrased.
    pub fn with_property(text: &str, property: &str) -> Result<Self, Unparsed> {
        let text = plain_sentence(text);
        let property = &*spelling::plain(property);
        let (body, closing) = screen::split_closing_punctuation(&text);
        if body.is_empty() {
            return Err(Unparsed::Empty);
        }
        let start = after_quantifier(body);
        let text = &body[start..];
        let property = place_of(property, text)?;
        let quantifier = if start == 0 {
            "gen"
        } else {
            body[..start].trim_end_matches([' ', ','])
        };
        Ok(Self {
            quantifier: quantifier.to_lowercase(),
            text: text.to_owned(),
            property,
            closing_punctuation: closing.to_owned(),
            starts_mid_sentence: start > 0,
            notes: Vec::new(),
        })
    }

    /// As [`Generic::bare`], with the property that a user chose. Choosing one is also the way to
    /// score what the parser cannot read, which is taken as typed if a quantifier can precede it.
    pub(crate) fn around(text: &str, property: &str) -> Result<Self, Refusal> {
        let rephrased = Generic::parse_towards(text, Some(property))
            .and_then(|generic| generic.bare_around(property));
        rephrased.or_else(|cause| {
            let typed = Self::with_property(text, property).map_err(Refusal::error)?;
            let first = typed.text.split(' ').next().unwrap_or_default();
            let is_unfit = match cause {
                Unparsed::OpensWithPhrase(_) | Unparsed::NotAKind(_) | Unparsed::NoVerb => {
                    generica_english::is_function_word(&first.to_lowercase())
                }
                _ => false,
            };
            if is_unfit {
                Err(Refusal::skipped(cause))
            } else {
                Ok(typed)
            }
        })
    }

    /// The sentence under a quantifier, or as a bare generic for `None`.
    pub fn variant(
        &self,
        quantifier: Option<&str>,
        lower_case: bool,
        keep_final_punctuation: bool,
    ) -> Variant {
        let quantifier = quantifier
            .map(str::trim)
            .filter(|quantifier| !quantifier.is_empty());
        let prefix = quantifier.map_or(String::new(), |q| inflect::capitalise(q) + " ");
        let recased = match quantifier {
            None => inflect::capitalise(&self.text),
            Some(_) if self.starts_mid_sentence => self.text.clone(),
            Some(_) => inflect::decapitalise(&self.text),
        };
        // Only the first character has changed, but perhaps in length.
        let shift = |at: usize| {
            prefix.len()
                + if at == 0 {
                    0
                } else {
                    at + recased.len() - self.text.len()
                }
        };
        let mut start = shift(self.property.start);
        let mut end = shift(self.property.end);
        let mut text = prefix + &recased;
        start -= text[..start]
            .chars()
            .next_back()
            .filter(|c| c.is_whitespace())
            .map_or(0, char::len_utf8);
        if keep_final_punctuation {
            if end == text.len() {
                end += self.closing_punctuation.len();
            }
            text += &self.closing_punctuation;
        }
        if lower_case {
            let [before, property, after] =
                [&text[..start], &text[start..end], &text[end..]].map(str::to_lowercase);
            (start, end) = (before.len(), before.len() + property.len());
            text = before + &property + &after;
        }
        Variant {
            text,
            property: start..end,
        }
    }

    /// The quantifier that was taken off the sentence, in lower case; "gen" if it had none.
    pub fn quantifier(&self) -> &str {
        &self.quantifier
    }

    /// The text that is scored, without the space before it.
    pub fn property(&self) -> &str {
        &self.text[self.property.clone()]
    }

    /// What a user should know about how the sentence was read and rephrased.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// The bytes of the last occurrence of `property` in `text`, which has no closing punctuation.
fn place_of(property: &str, text: &str) -> Result<Range<usize>, Unparsed> {
    let wanted = [
        property.trim(),
        screen::split_closing_punctuation(property).0,
    ];
    let find = |part: &&str| text.rfind(part).map(|at| at..at + part.len());
    let found = wanted.iter().filter(|part| !part.is_empty()).find_map(find);
    found.ok_or_else(|| Unparsed::PropertyAbsent(property.to_owned()))
}

/// The bytes that each of `words` has when they are rendered. A removed one has none.
fn spans(words: &[Word]) -> Vec<Range<usize>> {
    let mut end = 0;
    let span = |word: &Word| {
        let start = end + usize::from(word.follows_space && end > 0 && !word.is_removed());
        end = start + word.text.len();
        start..end
    };
    words.iter().map(span).collect()
}

/// What the bytes `place` of the `typed` words are in the `rephrased` ones. A word that has changed
/// counts whole.
fn moved(place: &Range<usize>, typed: &[Word], rephrased: &[Word]) -> Option<Range<usize>> {
    let pairs = spans(typed).into_iter().zip(spans(rephrased)).enumerate();
    let parts = pairs.filter_map(|(index, (old, new))| {
        let part = place.start.max(old.start)..place.end.min(old.end);
        if part.is_empty() || new.is_empty() {
            return None;
        }
        Some(if typed[index].text == rephrased[index].text {
            new.start + part.start - old.start..new.start + part.end - old.start
        } else {
            new
        })
    });
    parts.reduce(|first, last| first.start..last.end)
}

/// The byte at which a sentence goes on after its leading quantifier.
fn after_quantifier(body: &str) -> usize {
    let ranges: Vec<_> = segment::words(body).into_iter().take(5).collect();
    let word = |range: &Range<usize>| {
        let text = body[range.clone()].to_owned();
        Word {
            lower: segment::normalise(&text),
            text,
            tag: Tag::Noun,
            follows_space: true,
        }
    };
    let words: Vec<Word> = ranges.iter().map(word).collect();
    match opening::quantifier_length(&words) {
        0 => 0,
        length => ranges.get(length).map_or(0, |next| next.start),
    }
}

impl Generic {
    /// The sentence ready to take a quantifier: without its own, and with a singular concept
    /// made plural.
    pub fn bare(&self) -> Result<Bare, Unparsed> {
        self.bare_from(self.verbs.property)
    }

    /// As [`Self::bare`], but by the rule of Cilleruelo et al. (2025): the property is whatever
    /// follows the first word that is tagged as a verb, be it an auxiliary or in the subject.
    pub fn bare_first_verb(&self) -> Result<Bare, Unparsed> {
        let first =
            (self.opening.subject..self.verbs.finite).find(|&at| self.words[at].tag.is_verb());
        let after = first.unwrap_or(self.verbs.finite) + 1;
        let mut bare = self.bare_from(after.min(self.words.len() - 1))?;
        if bare.property != self.bare()?.property {
            bare.notes.push(FIRST_VERB_NOTE.into());
        }
        Ok(bare)
    }

    /// As [`Self::bare`], for a `property` that is a part of the sentence, as typed or as rephrased.
    pub(super) fn bare_around(&self, property: &str) -> Result<Bare, Unparsed> {
        let property = spelling::plain(&Vec::from_iter(property.split_whitespace()).join(" "));
        let (mut bare, words) = self.rephrased()?;
        let typed = &self.words[self.concept.start..];
        let place = place_of(&property, &render(typed)).ok();
        bare.property = match place.and_then(|place| moved(&place, typed, &words)) {
            Some(place) => place,
            None => place_of(&property, &bare.text)?,
        };
        Ok(bare)
    }

    fn bare_from(&self, property: usize) -> Result<Bare, Unparsed> {
        let (mut bare, words) = self.rephrased()?;
        let property = render(&words[property - self.concept.start..]);
        bare.property = bare.text.len() - property.len()..bare.text.len();
        Ok(bare)
    }

    /// The bare sentence with no property yet, and its words from the concept on.
    fn rephrased(&self) -> Result<(Bare, Vec<Word>), Unparsed> {
        if !self.opening.fronted.is_empty() {
            return Err(Unparsed::OpensWithPhrase(render(
                &self.words[self.opening.fronted.clone()],
            )));
        }
        let (kind, number) = self.as_kind()?;
        let mut words = self.words.clone();
        // A subject that already takes a quantifier is scored as written, slips and all.
        let has_article = kind[0].is_removed() || self.has_singular_determiner();
        let is_bare_singular =
            self.stated_number() == Number::Singular && self.opening.determiner.is_empty();
        if has_article || (is_bare_singular && render(&kind) != render(self.concept_words())) {
            words.splice(self.concept.clone(), kind);
            if number != self.stated_number() {
                self.agree(&mut words, number);
            }
        }
        let subject = self.concept.start;
        let is_rephrased = render(&words) != render(&self.words);
        if let Some(adverb) = self.verbs.frequency_adverb {
            words[adverb].remove();
        }

        let text = render(&words[subject..]);
        let mut notes = self.notes.clone();
        if is_rephrased {
            let rephrased = inflect::capitalise(&text);
            notes.push(format!(
                "rephrased as \"{rephrased}\", so that it can take a quantifier"
            ));
        }
        if self.verbs.not.is_some() {
            notes.push("\"All ... not\" is ambiguous between \"none\" and \"not all\"".to_owned());
        }
        let bare = Bare {
            quantifier: self.quantifier().to_owned(),
            property: 0..0,
            text,
            closing_punctuation: self.closing_punctuation.clone(),
            starts_mid_sentence: subject > 0 || words[subject].is_removed(),
            notes,
        };
        Ok((bare, words.split_off(subject)))
    }

    fn agree(&self, words: &mut [Word], number: Number) {
        agreement::agree_verb(&mut words[self.verbs.finite], number);
        let main_verb = &self.words[self.verbs.main];
        agreement::agree_property(&mut words[self.verbs.end()..], main_verb, number);
    }
}
