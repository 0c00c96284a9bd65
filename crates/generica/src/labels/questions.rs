//! Turns a row into what raters see of it.

use generica_tables::records::Record;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::RatingTask;
use super::scale::NO;
use crate::exemplars::Category;
use crate::generic::{Bare, Generic, NounPhrase, Polarity};
use crate::judge::normalize::matching_key;

/// Starts each id, and holds the version of the sheets.
pub(super) const ID_PREFIX: &str = "q1-";
/// No digits, which a spreadsheet could read as a number or a date, and no vowels.
const ID_LETTERS: &[u8; 16] = b"bcdfghjkmnprstvz";
const ID_LENGTH: usize = 12;
const GAP: &str = "___";

/// One row of a sheet.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Question {
    /// What came before the sentence.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub context: String,
    /// What the sentence is compared with.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub statement: String,
    pub sentence: String,
}

/// The two forms of a generic that an exception may contradict (Allaway et al. 2023, appendix B).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Form {
    /// "ALL K r P"
    All,
    /// "K r ONLY P"
    Only,
}

impl Question {
    /// The same question has the same id whichever system it came from, and so is asked once.
    pub fn id(&self, task: RatingTask) -> String {
        let fold = |text: &str| text.trim_end_matches('.').to_lowercase();
        let texts = [&self.context, &self.statement, &self.sentence].map(|text| fold(text));
        let digest = Sha256::digest(format!("{task}\0{}", texts.join("\0")));
        let letter = |byte: &u8| char::from(ID_LETTERS[usize::from(byte % 16)]);
        let letters: String = digest.iter().take(ID_LENGTH).map(letter).collect();
        format!("{ID_PREFIX}{letters}")
    }

    /// Whether a returned row still shows this question, as far as it shows any. Only ASCII
    /// counts, since a spreadsheet may have saved the rest in an encoding that loses it.
    pub fn is_shown_by(&self, record: &Record) -> bool {
        let key = |text: &str| matching_key(&text.replace(|c: char| !c.is_ascii(), "?"));
        [("statement", &self.statement), ("sentence", &self.sentence)]
            .iter()
            .all(|(name, own)| (record.get(name)).is_none_or(|shown| key(&shown) == key(own)))
    }
}

/// The questions about a row. There are none if an earlier round has settled it: an exemplar that
/// is not viable is not valid, and a characterizing generic needs no second pass.
pub(super) fn about(
    row: &Record,
    task: RatingTask,
) -> Result<Vec<(Option<Form>, Question)>, String> {
    let column = |name| row.get(name).unwrap_or_default().into_owned();
    let category = || row.get("category").map(|name| name.parse()).transpose();
    let is_unviable = RatingTask::Viability.scale().class(&column("viable")) == Some(NO);
    let ask = |statement: String, sentence: &str| Question {
        statement,
        sentence: as_sentence(sentence),
        ..Question::default()
    };
    let question = match task {
        RatingTask::Exception | RatingTask::Instantiation if is_unviable => return Ok(Vec::new()),
        RatingTask::Category2 if category()? == Some(Category::Characterizing) => {
            return Ok(Vec::new());
        }
        RatingTask::Exception => {
            let forms = forms(&column("generic"), category()?).into_iter();
            let ask = |(form, statement)| (Some(form), ask(statement, &column("exemplar")));
            return Ok(forms.map(ask).collect());
        }
        RatingTask::Instantiation => ask(as_sentence(&column("generic")), &column("exemplar")),
        RatingTask::Viability => ask(String::new(), &column("exemplar")),
        RatingTask::Category1 | RatingTask::Category2 | RatingTask::Prevalence => {
            ask(String::new(), &column("text"))
        }
        RatingTask::Quantifier => Question {
            context: row.context().unwrap_or_default().trim().to_owned(),
            ..ask(String::new(), &with_gap(&column("text"))?)
        },
    };
    Ok(vec![(None, question)])
}

/// With a capital and a period, so that no system is known by its punctuation.
fn as_sentence(text: &str) -> String {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let body = words.trim_end_matches(['.', ' ']);
    let period = if body.ends_with(['!', '?', '"', '”']) {
        ""
    } else {
        "."
    };
    generica_english::inflect::capitalise(body) + period
}

/// The forms that an exception to a generic of this category may contradict. The template is not
/// consulted, since that would show raters what the system meant to do.
fn forms(text: &str, category: Option<Category>) -> Vec<(Form, String)> {
    let Ok(frame) = Generic::parse(text).and_then(|generic| generic.frame()) else {
        let statement = format!("Without exception: {}", as_sentence(text));
        return vec![(Form::All, statement)];
    };
    let kind = frame.kind();
    let under = |quantifier: &str, polarity| {
        let subject = NounPhrase {
            text: format!("{quantifier} {}", kind.text),
            number: kind.number,
        };
        (Form::All, frame.sentence(&subject, polarity, None))
    };
    // "ALL birds cannot swim" is ambiguous, and "Birds cannot ONLY swim" says something else.
    if frame.is_denial() {
        return vec![under("NO", Polarity::Opposite)];
    }
    let only = format!(
        "{} ONLY {}.",
        frame.prompt(kind, Polarity::Same),
        frame.property(kind.number, Polarity::Same)
    );
    let all = under("ALL", Polarity::Same);
    let only = (Form::Only, only);
    match category {
        Some(Category::Principled) => vec![all],
        Some(Category::QuasiDefinitional) => vec![only],
        Some(Category::Characterizing) | None => vec![all, only],
    }
}

/// The sentence with a gap in place of its quantifier.
fn with_gap(text: &str) -> Result<String, String> {
    let last_word = text
        .split_whitespace()
        .rfind(|word| word.contains(char::is_alphanumeric));
    let bare = Generic::parse(text)
        .and_then(|generic| generic.bare())
        .or_else(|_| Bare::with_property(text, last_word.unwrap_or_default()))
        .map_err(|cause| cause.to_string())?;
    Ok(bare.variant(Some(GAP), false, false).text)
}
