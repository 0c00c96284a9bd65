//! Narrower wordings of a clause, each of which can take its place in its sentence.

use generica_english::inflect;

use crate::generic::{Generic, NounPhrase, Number, Polarity, is_title, split_closing_punctuation};
use crate::mine::Mined;

pub(super) struct Rewording<'a> {
    claim: &'a Mined,
    /// `None` if the row is no clause.
    generic: Option<Generic>,
}

impl<'a> Rewording<'a> {
    pub fn of(claim: &'a Mined) -> Self {
        let generic = (claim.setting.bytes.as_ref()).and_then(|_| Generic::parse(&claim.text).ok());
        Self { claim, generic }
    }

    /// The clause under another quantifier.
    pub fn with(&self, quantifier: &str) -> Option<String> {
        let generic = self.generic.as_ref()?;
        let text = match generic.quantifier() {
            // These deny the predicate, which must now say so itself.
            "no" | "almost no" => {
                let frame = generic.frame().ok()?;
                let mut kind = frame.kind().clone();
                kind.text = format!("{quantifier} {}", kind.text);
                frame.sentence(&kind, Polarity::Same, None)
            }
            _ => {
                generic
                    .bare()
                    .ok()?
                    .variant(Some(quantifier), false, false)
                    .text
            }
        };
        Some(self.in_place(&text))
    }

    /// The same with room for exceptions.
    pub fn softened(&self) -> Option<String> {
        let text = &self.claim.text;
        let (word, softer) = match &*self.claim.quantifier {
            "always" => ("always", "usually"),
            "never" => ("never", "rarely"),
            "no" => ("no", "almost no"),
            _ => return self.with("most"),
        };
        let mut words: Vec<_> = text.split(' ').collect();
        *words.iter_mut().find(|it| it.eq_ignore_ascii_case(word))? = softer;
        Some(self.in_its_case(&words.join(" ")))
    }

    /// For a claim about people: of some of them or, if it compares, of their average.
    pub fn narrowed(&self) -> Vec<String> {
        let compares = self.claim.quantifier == "gen"
            && self
                .claim
                .text
                .split(' ')
                .any(|word| ["than", "more", "less", "fewer"].contains(&&*word.to_lowercase()));
        let bare = self
            .generic
            .as_ref()
            .filter(|_| compares)
            .and_then(|it| it.bare().ok());
        let average =
            bare.map(|it| self.in_place(&it.variant(Some("on average,"), false, false).text));
        average.into_iter().chain(self.with("some")).collect()
    }

    /// "Birds can fly, though penguins cannot".
    pub fn excepting(&self, kinds: &[NounPhrase]) -> Option<String> {
        let generic = self.generic.as_ref()?;
        let frame = generic.frame().ok()?;
        let number = if let [only] = kinds {
            only.number
        } else {
            Number::Plural
        };
        let opposite = frame.predicate(number, Polarity::Opposite);
        let words: Vec<_> = opposite.split(' ').collect();
        let is_auxiliary = inflect::is_modal(words[0]) || ["is", "are"].contains(&words[0]);
        let verb = match words
            .iter()
            .position(|word| ["not", "cannot"].contains(word))
        {
            Some(not) => words[..=not].join(" "),
            None if is_auxiliary => words[0].to_owned(),
            None if number == Number::Plural => "do".to_owned(),
            None => "does".to_owned(),
        };
        let names = Vec::from_iter(kinds.iter().map(|kind| &*kind.text)).join(" and ");
        let claim = frame.sentence(frame.kind(), Polarity::Same, None);
        let claim = split_closing_punctuation(&claim).0;
        Some(self.in_place(&format!("{claim}, though {names} {verb}")))
    }

    /// `sentence` with the clause's own connective, case and closing punctuation.
    fn in_place(&self, sentence: &str) -> String {
        let Mined {
            text,
            quantifier,
            setting,
            ..
        } = self.claim;
        let subject = (setting.bytes.as_ref()).map_or(0, |it| it.subject.start - it.clause.start);
        let is_connective = |word: &&str| {
            word.ends_with(',') && !quantifier.ends_with(&word.to_lowercase().replace(',', ""))
                || ["but", "and"].contains(&&*word.to_lowercase())
        };
        let connectives = text[..subject].split(' ').take_while(is_connective);
        let lead: String = connectives.flat_map(|word| [word, " "]).collect();
        let body = split_closing_punctuation(sentence).0;
        let body = if lead.is_empty() {
            body.to_owned()
        } else {
            inflect::decapitalise(body)
        };
        self.in_its_case(&[&lead, &body, split_closing_punctuation(text).1].concat())
    }

    fn in_its_case(&self, reworded: &str) -> String {
        let text = &self.claim.text;
        if is_title(text) {
            let own = |word: &str| text.split(' ').any(|it| it == word);
            let recase = |word: &str| {
                if own(word) {
                    word.to_owned()
                } else {
                    inflect::capitalise(word)
                }
            };
            return Vec::from_iter(reworded.split(' ').map(recase)).join(" ");
        }
        let setting = &self.claim.setting;
        let opens_sentence = setting.in_block().start == setting.sentence.start;
        let first = text.split(' ').next().unwrap_or_default();
        if inflect::decapitalise(first) != first || opens_sentence {
            inflect::capitalise(reworded)
        } else {
            inflect::decapitalise(reworded)
        }
    }
}
