//! The answers that a question allows, and the ways in which people spell them.

use unicode_normalization::UnicodeNormalization;

use super::LabelError;

pub(super) const YES: usize = 0;
pub(super) const NO: usize = 1;

const YES_WORDS: &[&str] = &["y", "true", "t", "1", "valid"];
const NO_WORDS: &[&str] = &["n", "false", "f", "0", "invalid"];
const UNCLEAR_WORDS: &[&str] = &["unclear", "huh", "?"];

/// The share of a kind that each answer stands for, as in Herbelot and Vecchi (2015).
pub(super) const SHARES: [(&str, f64); 5] = [
    ("all", 1.0),
    ("most", 0.95),
    ("some", 0.35),
    ("few", 0.05),
    ("none", 0.0),
];

/// The classes of answer, each with its other spellings.
#[derive(Clone, Debug)]
pub(super) struct Scale(Vec<(String, Vec<&'static str>)>);

impl Scale {
    fn of(classes: &[(&str, &[&'static str])]) -> Self {
        let class = |&(name, others): &(&str, &[&'static str])| (name.to_owned(), others.to_vec());
        Self(classes.iter().map(class).collect())
    }

    /// For exemplars, where a sentence that cannot be judged does not pass.
    pub fn yes_or_no() -> Self {
        let no = [NO_WORDS, UNCLEAR_WORDS, &["vague"]].concat();
        Self::of(&[("yes", YES_WORDS), ("no", &no)])
    }

    pub fn yes_no_or_unclear() -> Self {
        Self::of(&[
            ("yes", YES_WORDS),
            ("no", NO_WORDS),
            ("unclear", UNCLEAR_WORDS),
        ])
    }

    pub fn quantifiers() -> Self {
        Self::of(&[
            ("gen", &["generic", "bare"]),
            ("all", &[]),
            ("most", &[]),
            ("some", &[]),
            ("unclear", UNCLEAR_WORDS),
        ])
    }

    pub fn shares() -> Self {
        let others = |name| if name == "none" { &["no"][..] } else { &[] };
        Self::of(&SHARES.map(|(name, _)| (name, others(name))))
    }

    /// The user's own answers.
    pub fn custom(names: &[String]) -> Result<Self, LabelError> {
        let scale = Self(
            names
                .iter()
                .map(|name| (name.trim().to_owned(), vec![]))
                .collect::<Vec<_>>(),
        );
        let is_distinct = |(class, name): (usize, &String)| {
            !name.trim().is_empty() && scale.class(name) == Some(class)
        };
        if names.len() < 2 || !names.iter().enumerate().all(is_distinct) {
            return Err(LabelError::BadOption(
                "--answers takes two or more different answers, such as good,fair,bad".into(),
            ));
        }
        Ok(scale)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn name(&self, class: usize) -> &str {
        &self.0[class].0
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    pub fn is_yes_or_no(&self) -> bool {
        self.names().eq(["yes", "no"])
    }

    /// The class of an answer, whatever its letter case or closing punctuation.
    pub fn class(&self, answer: &str) -> Option<usize> {
        let answer = plain(answer);
        let is_named = |(name, others): &(String, Vec<&str>)| {
            plain(name) == answer || others.contains(&answer.as_str())
        };
        self.0.iter().position(is_named)
    }

    /// Why `answer` is refused.
    pub fn refusal(&self, answer: &str) -> String {
        let names = Vec::from_iter(self.names()).join(", ");
        let answer: String = answer.chars().take(60).collect();
        format!("unknown answer {answer:?}; the answers are {names}")
    }
}

/// The share that "all", "most" or the like stands for.
pub(crate) fn share_of_answer(answer: &str) -> Option<f64> {
    Some(SHARES[Scale::shares().class(answer)?].1)
}

/// Whether `answer` accepts an exemplar, in any of its spellings.
pub(crate) fn is_yes(answer: &str) -> Option<bool> {
    Some(Scale::yes_or_no().class(answer)? == YES)
}

pub(super) fn plain(answer: &str) -> String {
    // East Asian keyboards type digits and letters in full width.
    let answer = String::from_iter(answer.nfkc()).trim().to_lowercase();
    // Data frames and spreadsheets write 1 as "1.0" or "1,00".
    if let Ok(number) = answer.replace(',', ".").parse::<f64>() {
        return number.to_string();
    }
    let word = answer.trim_end_matches(['.', '!', '。']);
    // "Yes?" is a doubt, not a yes; only the paper's own "Huh?" ends so.
    if word == "huh?" { "huh" } else { word }.to_owned()
}
